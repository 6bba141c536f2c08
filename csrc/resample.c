/* Changes the sample rate by overlap-save: a sharp filter in the spectrum, a change of rate by a power of two on
 * the way back, and a short interpolation to the rate that is wanted. The filter is real and even, so one block of
 * samples can ride in the real part of a lane and another in its imaginary part. */
#include "fft.h"
#include "frames.h"

#define BLOCKS_A_PASS (2 * LANES)

static bool plan_is_valid(const ev_resample_plan *plan) {
    if (!fft_is_valid(plan->forward) || !fft_is_valid(plan->inverse)) return false;
    const int32_t points = plan->forward->size / 2, inverse_points = plan->inverse->size / 2;
    if (!within(plan->hop_samples, 1, points) || !within(plan->lead_samples, 0, points) ||
        !within(plan->bin_count, 1, min_int(points, inverse_points) / 2) ||
        !within(plan->block_outputs, 1, MAX_FRAME_SAMPLES) || !within(plan->tap_count, 1, inverse_points))
        return false;
    for (int32_t j = 0; j < plan->block_outputs; j++)
        if (!within(plan->first_points[j], 0, inverse_points - plan->tap_count)) return false;
    return true;
}

/* A block that crosses an end of the samples is copied to `spare`, with silence beyond that end. */
static const float *block_at(const float *samples, int64_t count, int64_t start, int32_t length, float *spare) {
    if (start >= 0 && start + length <= count) return samples + start;
    clear_vectors((vec *)spare, vectors_for(length));
    const int64_t end = start + length < count ? start + length : count;
    for (int64_t n = start < 0 ? 0 : start; n < end; n += LANES)
        store_some(spare + n - start, load_some(samples + n, (int32_t)(end - n)), (int32_t)(end - n));
    return spare;
}

static void load_blocks(const float *const rows[BLOCKS_A_PASS], int32_t points, cvec *restrict signal) {
    for (int32_t n = 0; n < points; n += 4) {
        vec real[4], imaginary[4];
        load_four_columns(rows, n, real);
        load_four_columns(rows + LANES, n, imaginary);
        for (int i = 0; i < 4; i++) signal[n + i] = (cvec){real[i], imaginary[i]};
    }
}

/* Swapping positive and negative frequencies makes the next forward transform an inverse one. */
static void filter_spectrum(const ev_resample_plan *plan, const cvec *restrict spectrum, cvec *restrict kept) {
    const int32_t points = plan->forward->size / 2, inverse_points = plan->inverse->size / 2;
    const int32_t *position = plan->forward->position;
    clear_vectors((vec *)(kept + plan->bin_count), 2 * (inverse_points - 2 * plan->bin_count + 1));
    kept[0] = (cvec){spectrum->re * plan->gains[0], spectrum->im * plan->gains[0]};
    for (ptrdiff_t k = 1; k < plan->bin_count; k++) {
        const cvec positive = spectrum[position[k]], negative = spectrum[position[points - k]];
        const float gain = plan->gains[k];
        kept[k] = (cvec){negative.re * gain, negative.im * gain};
        kept[inverse_points - k] = (cvec){positive.re * gain, positive.im * gain};
    }
}

static void interpolate(const ev_resample_plan *plan, const cvec *restrict signal, cvec *restrict outputs) {
    const float *taps = plan->taps;
    for (int32_t j = 0; j < plan->block_outputs; j++, taps += plan->tap_count) {
        const cvec *points = signal + plan->first_points[j];
        cvec sum = {{0}, {0}};
#pragma GCC unroll 2
        for (ptrdiff_t i = 0; i < plan->tap_count; i++) {
            sum.re += points[i].re * taps[i];
            sum.im += points[i].im * taps[i];
        }
        outputs[j] = sum;
    }
}

/* The transposing load turns LANES outputs of every block into one vector a block. */
static void store_blocks(const cvec *outputs, int32_t block_outputs, float *out, int64_t count) {
    for (int32_t j = 0; j < block_outputs; j += LANES) {
        const float *rows[LANES];
        for (int lane = 0; lane < LANES; lane++) rows[lane] = (const float *)(outputs + j + lane);
        for (int32_t block = 0; block < BLOCKS_A_PASS; block += 4) {
            vec columns[4];
            load_four_columns(rows, block, columns);
            for (int i = 0; i < 4; i++) {
                const int64_t at = (int64_t)(block + i) * block_outputs + j;
                if (at + LANES <= count && j + LANES <= block_outputs) store(out + at, columns[i]);
                else if (at < count)
                    store_some(out + at, columns[i], min_int(block_outputs - j, count - at < LANES ? count - at : LANES));
            }
        }
    }
}

ev_status ev_resample(const ev_resample_plan *plan, const float *samples, int64_t sample_count, float *out,
                      int64_t out_count, ev_scratch *scratch) {
    if (!plan_is_valid(plan) || sample_count < 0 || out_count < 0) return EV_BAD_ARGUMENT;
    const int32_t points = plan->forward->size / 2, inverse_points = plan->inverse->size / 2;
    const int32_t most_points = max_int(max_int(points, inverse_points), plan->block_outputs + LANES);
    arena memory = open_arena(scratch);
    cvec *signal = (cvec *)take_vectors(&memory, 2 * (size_t)most_points);
    cvec *filtered = (cvec *)take_vectors(&memory, 2 * (size_t)most_points);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    const int64_t block_count = (out_count + plan->block_outputs - 1) / plan->block_outputs;
    for (int64_t first = 0; first < block_count; first += BLOCKS_A_PASS) {
        const float *rows[BLOCKS_A_PASS];
        for (int i = 0; i < BLOCKS_A_PASS; i++) {
            const int64_t start = (first + i) * plan->hop_samples - plan->lead_samples;
            float *spare = (float *)filtered + (size_t)i * points;
            rows[i] = first + i < block_count ? block_at(samples, sample_count, start, points, spare) : rows[0];
        }
        load_blocks(rows, points, signal);
        complex_fft(plan->forward, signal);
        filter_spectrum(plan, signal, filtered);
        complex_fft(plan->inverse, filtered);
        for (int32_t n = 0; n < inverse_points; n++) signal[n] = filtered[plan->inverse->position[n]];
        interpolate(plan, signal, filtered);
        const int64_t done = first * plan->block_outputs;
        store_blocks(filtered, plan->block_outputs, out + done, out_count - done);
    }
    return EV_OK;
}
