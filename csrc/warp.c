/* Playback at a changing speed. Each sample has its own filter, so here the lanes hold taps, not frames. */
#include "frames.h"

#define TAPS_BEFORE (EV_WARP_TAPS / 2 - 1)
#define FRACTION_BITS 32

INLINE float filtered(const float *stretch, const float *taps) {
    vec sum = {0};
    for (int tap = 0; tap < EV_WARP_TAPS; tap += LANES) sum += load(stretch + tap) * load(taps + tap);
    return sum_lanes(sum);
}

static float filtered_at_an_end(const float *samples, int32_t sample_count, int64_t start, const float *taps) {
    float sum = 0;
    for (int tap = 0; tap < EV_WARP_TAPS; tap++)
        if (within(start + tap, 0, sample_count - 1)) sum += samples[start + tap] * taps[tap];
    return sum;
}

ev_status ev_warp(const ev_warp_plan *plan, const float *samples, int32_t sample_count, const float *speeds,
                  int32_t block_count, float *warped, ev_scratch *scratch) {
    (void)scratch;
    if (!within(plan->phase_count, 1, 1 << 16) || !within(plan->block_samples, 1, MAX_FRAME_SAMPLES) ||
        sample_count < 0 || !within((int64_t)block_count * plan->block_samples, 0, MAX_FRAMES / 4))
        return EV_BAD_ARGUMENT;
    FLUSH_DENORMALS();

    const uint64_t phase_count = (uint64_t)plan->phase_count;
    uint64_t position = 0; /* in fixed point, which gathers no rounding error */
    for (int32_t block = 0; block < block_count; block++) {
        const int64_t step = (int64_t)(vclamp(splat(speeds[block]), 0.25f, 4)[0] * (float)(1ll << FRACTION_BITS));
        for (const float *end = warped + plan->block_samples; warped < end; position += (uint64_t)step) {
            const int64_t start = (int64_t)(position >> FRACTION_BITS) - TAPS_BEFORE;
            const float *taps = plan->taps + ((uint32_t)position * phase_count >> FRACTION_BITS) * EV_WARP_TAPS;
            *warped++ = within(start, 0, (int64_t)sample_count - EV_WARP_TAPS)
                            ? filtered(samples + start, taps)
                            : filtered_at_an_end(samples, sample_count, start, taps);
        }
    }
    return EV_OK;
}
