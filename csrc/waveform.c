/* Passes over the bare waveform: its levels, its extremes and its steps. */
#include "kernel.h"

#define MAX_PIECE_SAMPLES (1 << 16)

/* Sums are taken about the first sample, so that DC costs no precision. */
INLINE float variance_of(const float *samples, int32_t count) {
    const float pivot = samples[0];
    vec sums[2] = {{0}}, squares[2] = {{0}};
    const float *at = samples, *end = samples + count;
#pragma GCC unroll 2
    for (; end - at >= 2 * LANES; at += 2 * LANES) {
        for (int i = 0; i < 2; i++) {
            vec offset = load(at + i * LANES) - pivot;
            sums[i] += offset;
            squares[i] += offset * offset;
        }
    }
    float sum = sum_lanes(sums[0] + sums[1]), square = sum_lanes(squares[0] + squares[1]);
    for (; at < end; at++) {
        sum += *at - pivot;
        square += (*at - pivot) * (*at - pivot);
    }
    return (square - sum * sum / (float)count) / (float)count;
}

ev_status ev_frame_levels(const float *samples, int64_t sample_count, int32_t piece_samples, int32_t frame_pieces,
                          float floor_db, float *levels_db, ev_scratch *scratch) {
    (void)scratch;
    if (sample_count < 0 || !within(piece_samples, 1, MAX_PIECE_SAMPLES) || !within(frame_pieces, 1, 64))
        return EV_BAD_ARGUMENT;
    FLUSH_DENORMALS();
    for (int64_t left = sample_count / (piece_samples * frame_pieces); left > 0; left--) {
        float power = 0;
        for (int32_t piece = 0; piece < frame_pieces; piece++, samples += piece_samples)
            power += variance_of(samples, piece_samples);
        float level_db = decibels(splat(power / (float)frame_pieces))[0];
        *levels_db++ = power < __builtin_inff() && level_db > floor_db ? level_db : floor_db;
    }
    return EV_OK;
}

typedef struct {
    vec lowest, highest, lowest_step, highest_step, sharpest;
    ivec sharpest_at;
} lane_extremes;

/* x[i] holds the samples that lie i places on from `at`. */
INLINE void join_extremes(lane_extremes *so_far, const vec x[5], ivec at) {
    const vec step = x[1] - x[0], sharpness = vabs(x[0] + x[4] - 4.0f * (x[1] + x[3]) + 6.0f * x[2]);
    so_far->lowest = vmin(x[0], so_far->lowest);
    so_far->highest = vmax(x[0], so_far->highest);
    so_far->lowest_step = vmin(step, so_far->lowest_step);
    so_far->highest_step = vmax(step, so_far->highest_step);
    so_far->sharpest_at = choose_int(sharpness > so_far->sharpest, at, so_far->sharpest_at);
    so_far->sharpest = vmax(sharpness, so_far->sharpest);
}

static ev_extremes extremes_of(const float *samples, int32_t count) {
    lane_extremes lanes = {splat(samples[0]), splat(samples[0]), {0}, {0}, {0}, {0}};
    ivec at = lane_indices();
    int32_t n = 0;
    for (; n <= count - LANES - 4; n += LANES, at += LANES) {
        const float *x = samples + n;
        join_extremes(&lanes, (vec[]){load(x), load(x + 1), load(x + 2), load(x + 3), load(x + 4)}, at);
    }
    for (; n < count; n++) { /* the last sample is repeated, and what that sharpens is not counted */
        vec x[5];
        for (int i = 0; i < 5; i++) x[i] = splat(samples[min_int(n + i, count - 1)]);
        if (n + 4 >= count) x[2] = splat(0), x[3] = -x[1], x[4] = -x[0];
        join_extremes(&lanes, x, (ivec){0} + n);
    }
    ev_extremes found = {samples[0], samples[0], 0, 0, 0};
    float sharpest = 0;
    for (int lane = 0; lane < LANES; lane++) {
        if (lanes.lowest[lane] < found.lowest) found.lowest = lanes.lowest[lane];
        if (lanes.highest[lane] > found.highest) found.highest = lanes.highest[lane];
        if (lanes.lowest_step[lane] < found.lowest_step) found.lowest_step = lanes.lowest_step[lane];
        if (lanes.highest_step[lane] > found.highest_step) found.highest_step = lanes.highest_step[lane];
        if (lanes.sharpest[lane] > sharpest) {
            sharpest = lanes.sharpest[lane];
            found.sharpest_at = lanes.sharpest_at[lane];
        }
    }
    return found;
}

ev_status ev_survey(const float *samples, int32_t sample_count, float depth_share, int32_t depth_count,
                    ev_extremes *extremes, int32_t *crest_counts, ev_scratch *scratch) {
    (void)scratch;
    if (!within(sample_count, 1, MAX_FRAMES) || !within(depth_count, 1, MAX_PIECE_SAMPLES) || !(depth_share > 0))
        return EV_BAD_ARGUMENT;
    FLUSH_DENORMALS();
    *extremes = extremes_of(samples, sample_count);

    const vec highest = splat(extremes->highest), lowest = splat(extremes->lowest);
    const float least_share = 1 - depth_share * (float)depth_count;
    for (int32_t n = 0; n < sample_count; n += LANES) {
        const vec x = load_some(samples + n, sample_count - n);
        const ivec is_high = x > highest * least_share, is_crest = is_high | (x < lowest * least_share);
        if (!any_lane(is_crest)) continue;
        const vec depth = (1.0f - x / choose(is_high, highest, lowest)) / depth_share;
        const ivec slot = to_int(vclamp(depth, 0, (float)depth_count - 1)) + (~is_high & depth_count);
        for (int lane = 0; lane < LANES; lane++) crest_counts[slot[lane]] -= is_crest[lane];
    }
    return EV_OK;
}
