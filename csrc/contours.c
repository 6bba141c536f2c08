/* Operations along time: means and deltas. */
#include "kernel.h"

#define MAX_DELTA_REACH 16
/* Single-precision sums move into a double this often, so that a long take loses nothing. */
#define FRAMES_PER_PARTIAL_SUM 1024

static double sum_contour(const float *contour, int32_t frame_count) {
    double total = 0;
    for (int32_t first = 0; first < frame_count; first += FRAMES_PER_PARTIAL_SUM) {
        int32_t end = min_int(frame_count, first + FRAMES_PER_PARTIAL_SUM);
        vec partial = {0};
        int32_t t = first;
        for (const float *at = contour + t; t + 4 * LANES <= end; t += 4 * LANES, at += 4 * LANES)
            partial += (load(at) + load(at + LANES)) + (load(at + 2 * LANES) + load(at + 3 * LANES));
        for (; t < end; t += LANES) partial += load_some(contour + t, end - t);
        total += sum_lanes(partial);
    }
    return total;
}

ev_status ev_contour_means(float *contours, int32_t contour_count, int32_t frame_count, int32_t subtract,
                           double *means, ev_scratch *scratch) {
    (void)scratch;
    if (contour_count < 0 || !within(frame_count, 1, MAX_FRAMES)) return EV_BAD_ARGUMENT;
    for (size_t row = 0; row < (size_t)contour_count; row++)
        means[row] = sum_contour(contours + row * frame_count, frame_count) / frame_count;
    for (size_t row = 0; subtract && row < (size_t)contour_count; row++) {
        float *contour = contours + row * frame_count, mean = (float)means[row];
        for (int32_t t = 0; t < frame_count; t += LANES)
            store_some(contour + t, load_some(contour + t, frame_count - t) - mean, frame_count - t);
    }
    return EV_OK;
}

ev_status ev_deltas(const float *contours, int32_t contour_count, int32_t frame_count, int32_t reach,
                    float *deltas, ev_scratch *scratch) {
    if (contour_count < 0 || !within(frame_count, 1, MAX_FRAMES) || !within(reach, 1, MAX_DELTA_REACH))
        return EV_BAD_ARGUMENT;
    arena memory = open_arena(scratch);
    float *padded = take_floats(&memory, (size_t)frame_count + 2 * MAX_DELTA_REACH + LANES);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    float *centre = padded + MAX_DELTA_REACH;
    const float scale = 3.0f / (float)(reach * (reach + 1) * (2 * reach + 1));
    for (size_t row = 0; row < (size_t)contour_count; row++) {
        const float *contour = contours + row * frame_count;
        for (int32_t t = -MAX_DELTA_REACH; t < 0; t++) centre[t] = contour[0];
        for (int32_t t = 0; t < frame_count; t++) centre[t] = contour[t];
        for (int32_t t = 0; t < MAX_DELTA_REACH + LANES; t++) centre[frame_count + t] = contour[frame_count - 1];
        for (int32_t t = 0; t < frame_count; t += LANES) {
            vec slope = {0};
            for (int32_t k = 1; k <= reach; k++) slope += (load(centre + t + k) - load(centre + t - k)) * (float)k;
            store_some(deltas + row * frame_count + t, slope * scale, frame_count - t);
        }
    }
    return EV_OK;
}
