/* Cepstra and higher-order moments, which share one pass of framing. */
#include "fft.h"
#include "frames.h"
#include "lpc.h"

#define MAX_FILTERS 1024

typedef struct {
    vec variance, skewness, kurtosis;
} frame_moments;

static frame_moments central_moments(const vec *frame, int32_t length, vec sum) {
    vec mean = sum / (float)length, second[2] = {{0}}, third[2] = {{0}}, fourth[2] = {{0}};
#pragma GCC unroll 2
    for (int32_t n = 0; n + 2 <= length; n += 2) {
        for (int i = 0; i < 2; i++) {
            vec centred = frame[n + i] - mean, square = centred * centred;
            second[i] += square;
            third[i] += square * centred;
            fourth[i] += square * square;
        }
    }
    vec last = (frame[length - 1] - mean) * (float)(length % 2);
    vec variance = (second[0] + second[1] + last * last) / (float)length;
    vec inverse = choose(variance > 1e-18f, 1.0f / variance, (vec){0});
    return (frame_moments){
        variance,
        (third[0] + third[1] + last * last * last) / (float)length * inverse * vsqrt(inverse),
        (fourth[0] + fourth[1] + last * last * last * last) / (float)length * inverse * inverse,
    };
}

static frame_moments residual_moments(const vec *frame, int32_t length, int32_t order, vec *residual) {
    vec filter[MAX_LPC_ORDER + 1], sum = {0};
    fit_inverse_filter(frame, length, order, filter);
    /* The first outputs would be predicted from samples outside the frame. */
    apply_inverse_filter(filter, order, frame + order, length - order, residual);
    for (int32_t n = 0; n < length - order; n++) sum += residual[n];
    return central_moments(residual, length - order, sum);
}

INLINE vec weighted_sum(const vec *values, const float *weights, int32_t count) {
    vec sums[4] = {{0}};
    for (const vec *end = values + (count & ~3); values < end; values += 4, weights += 4)
        for (int i = 0; i < 4; i++) sums[i] += values[i] * (*(const quad *)weights)[i];
    for (int i = 0; i < 3; i++)
        if (i < (count & 3)) sums[i] += values[i] * weights[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void filter_energies(const ev_cepstra_plan *plan, const vec *power, vec *energies) {
    const float *weights = plan->filter_weights;
    for (int32_t filter = 0; filter < plan->filter_count; filter++) {
        int32_t first_bin = plan->filter_bins[2 * filter], bin_count = plan->filter_bins[2 * filter + 1];
        energies[filter] = weighted_sum(power + first_bin, weights, bin_count);
        weights += bin_count;
    }
    /* Adding zero times the energy keeps a non-finite one from passing as a number. */
    for (int32_t filter = 0; filter < plan->filter_count; filter++) {
        const vec floored = vmax(energies[filter], splat(plan->power_floor));
        energies[filter] = (plan->is_linear ? floored : vlog(floored)) + 0.0f * energies[filter];
    }
}

static bool plan_is_valid(const ev_cepstra_plan *plan) {
    if (!fft_is_valid(plan->fft) || !within(plan->frame_samples, 2, plan->fft->size) ||
        !within(plan->filter_count, 1, MAX_FILTERS) || !within(plan->coefficient_count, 1, MAX_FILTERS) ||
        (!plan->projection && plan->coefficient_count != plan->filter_count) ||
        !within(plan->lpc_order, 0, min_int(MAX_LPC_ORDER, plan->frame_samples - 1)))
        return false;
    for (int32_t filter = 0; filter < plan->filter_count; filter++) {
        int64_t first_bin = plan->filter_bins[2 * filter], bin_count = plan->filter_bins[2 * filter + 1];
        if (first_bin < 0 || !within(bin_count, 0, plan->fft->size / 2 + 1 - first_bin)) return false;
    }
    return true;
}

ev_status ev_cepstra(const ev_cepstra_plan *plan, const float *samples, int64_t sample_count, int32_t frame_count,
                     float *cepstra, float *moments, ev_scratch *scratch) {
    if (!plan_is_valid(plan) || !frames_fit(sample_count, frame_count, plan->frame_samples, plan->hop_samples))
        return EV_BAD_ARGUMENT;
    const int32_t length = plan->frame_samples, fft_size = plan->fft->size;
    arena memory = open_arena(scratch);
    vec *frame = take_vectors(&memory, fft_size);
    vec *power = take_vectors(&memory, fft_size / 2 + 1);
    vec *energies = take_vectors(&memory, plan->filter_count);
    vec *residual = take_vectors(&memory, plan->lpc_order ? length : 0);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    for (int32_t first = 0; first < frame_count; first += LANES) {
        const int32_t left = frame_count - first;
        const float *rows[LANES];
        point_at_frames(samples, plan->hop_samples, first, frame_count, rows);
        vec sum = load_frames(rows, plan->window, length, frame);
        if (moments) {
            frame_moments found = plan->lpc_order ? residual_moments(frame, length, plan->lpc_order, residual)
                                                  : central_moments(frame, length, sum);
            store_some(moments + first, found.variance, left);
            store_some(moments + frame_count + first, found.skewness, left);
            store_some(moments + 2 * (size_t)frame_count + first, found.kurtosis, left);
        }
        clear_vectors(frame + length, fft_size - length);
        power_spectrum(plan->fft, frame, power);
        filter_energies(plan, power, energies);
        for (size_t row = 0; row < (size_t)plan->coefficient_count; row++) {
            const float *weights = plan->projection ? plan->projection + row * plan->filter_count : NULL;
            vec value = weights ? weighted_sum(energies, weights, plan->filter_count) : energies[row];
            store_some(cepstra + row * frame_count + first, value, left);
        }
    }
    return EV_OK;
}
