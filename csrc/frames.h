/* Cuts samples into frames, one frame in each lane. */
#ifndef EV_FRAMES_H
#define EV_FRAMES_H

#include "kernel.h"

INLINE bool frames_fit(int64_t sample_count, int32_t frame_count, int32_t frame_samples, int32_t hop_samples) {
    return within(frame_count, 1, MAX_FRAMES) && frame_samples > 0 && hop_samples > 0 &&
           (int64_t)(frame_count - 1) * hop_samples + frame_samples <= sample_count;
}

/* Points each lane at its frame, from frame `first` on. Spare lanes repeat the last frame. */
INLINE void point_at_frames(const float *samples, int32_t hop_samples, int32_t first, int32_t frame_count,
                            const float *rows[LANES]) {
    for (int lane = 0; lane < LANES; lane++)
        rows[lane] = samples + (int64_t)min_int(first + lane, frame_count - 1) * hop_samples;
}

#define MAX_FRAME_SAMPLES (1 << 16)

INLINE bool grid_is_valid(const ev_grid *grid, int32_t frame_samples) {
    return within(grid->frame_count, 1, MAX_FRAMES) &&
           within(frame_samples, 1, min_int(MAX_FRAME_SAMPLES, grid->sample_count));
}

INLINE int32_t centre_of(const ev_grid *grid, int32_t frame) {
    return min_int(max_int(grid->centres[min_int(frame, grid->frame_count - 1)], 0), grid->sample_count);
}

/* Points each lane at `length` samples around its frame's centre. A stretch that would cross an end of the
 * samples slides inwards. Spare lanes repeat the last frame. */
INLINE void point_around_centres(const ev_grid *grid, int32_t first, ivec length, const float *rows[LANES]) {
    for (int lane = 0; lane < LANES; lane++) {
        int32_t start = centre_of(grid, first + lane) - length[lane] / 2;
        rows[lane] = grid->samples + min_int(max_int(start, 0), grid->sample_count - length[lane]);
    }
}

/* The Hann window, for positions from -1 to 1, and zero beyond them. */
INLINE vec hann(vec position) {
    vec square = vmin(position * position, splat(1));
    vec cosine =
        (1.0f - square) * (1.0f + square * (-0.23369869f + square * (0.01995310f + square * -0.00085637f)));
    return cosine * cosine;
}

/* frame[n][lane] = rows[lane][n] * window[n], or unweighted if window is NULL. Returns each frame's sum. */
INLINE vec load_frames(const float *const rows[LANES], const float *restrict window, int32_t length,
                       vec *restrict frame) {
    vec sum = {0};
    int32_t n = 0;
    for (; n + 4 <= length; n += 4) {
        vec columns[4];
        load_four_columns(rows, n, columns);
        for (int i = 0; i < 4; i++) frame[n + i] = columns[i] *= window ? window[n + i] : 1.0f;
        sum += (columns[0] + columns[1]) + (columns[2] + columns[3]);
    }
    for (; n < length; n++) sum += frame[n] = load_column(rows, n) * (window ? window[n] : 1.0f);
    return sum;
}

/* Loads `length` samples around each centre, unweighted. Returns each frame's mean. */
INLINE vec load_centred_frames(const ev_grid *grid, int32_t first, int32_t length, vec *restrict frame) {
    const float *rows[LANES];
    point_around_centres(grid, first, (ivec){0} + length, rows);
    return load_frames(rows, NULL, length, frame) / (float)length;
}

INLINE void clear_vectors(vec *vectors, int64_t count) {
    /* A zero that the compiler can see would turn the loop into a call to memset, which is not linked. */
    volatile float hidden_zero = 0;
    const vec zero = splat(hidden_zero);
#pragma GCC unroll 4
    for (int64_t n = 0; n < count; n++) vectors[n] = zero;
}

#endif
