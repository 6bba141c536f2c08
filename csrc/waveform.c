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
