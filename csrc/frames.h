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

/* frame[n][lane] = rows[lane][n] * window[n], or unweighted if window is NULL. Returns each frame's sum. */
INLINE vec load_frames(const float *const rows[LANES], const float *restrict window, int32_t length,
                       vec *restrict frame) {
    vec sum = {0};
    int32_t n = 0;
    for (; n + 4 <= length; n += 4) {
        vec columns[4];
        load_four_columns(rows, n, columns);
        for (int i = 0; i < 4; i++) frame[n + i] = columns[i] = window ? columns[i] * window[n + i] : columns[i];
        sum += (columns[0] + columns[1]) + (columns[2] + columns[3]);
    }
    for (; n < length; n++) sum += frame[n] = load_column(rows, n) * (window ? window[n] : 1.0f);
    return sum;
}

INLINE void clear_vectors(vec *vectors, int64_t count) {
    for (int64_t n = 0; n < count; n++) vectors[n] = (vec){0};
}

#endif
