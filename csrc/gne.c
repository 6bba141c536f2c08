/* Glottal-to-noise excitation: a glottal closure excites all bands at once, and turbulence does not. */
#include "fft.h"
#include "frames.h"
#include "lpc.h"

#define MAX_BANDS 64
#define LAGS 3 /* one envelope point early, none, and one late */

/* The sums for a batch of frames are each band's energy, then LAGS products for each pair of bands. */
static int32_t sum_count(const ev_gne_plan *plan) {
    const int32_t lower_bands = plan->band_count - plan->least_separation;
    return plan->band_count + LAGS * lower_bands * (lower_bands + 1) / 2;
}

static void whitened_spectrum(const ev_gne_plan *plan, vec *restrict frame, vec mean, vec *restrict work,
                              cvec *restrict bins) {
    const int32_t size = plan->fft->size, order = plan->lpc_order;
    vec filter[MAX_LPC_ORDER + 1];
#pragma GCC unroll 4
    for (int32_t n = 0; n < size + order; n++) frame[n] -= mean;
    const vec *middle = frame + order + (size - plan->lpc_samples) / 2;
#pragma GCC unroll 4
    for (int32_t n = 0; n < plan->lpc_samples; n++) work[n] = middle[n] * plan->lpc_window[n];
    fit_inverse_filter(work, plan->lpc_samples, order, filter);
    apply_inverse_filter(filter, order, frame + order, size, work);
    doubled_spectrum(plan->fft, work, bins);
}

/* A band moved down to zero keeps its Hilbert envelope, so a short transform gives that at a low rate. The forward
 * transform turns time round, but in every band alike. Writes the compared points and one more at each end,
 * less their mean, and returns the energy of the compared ones. */
static vec band_envelope(const ev_gne_plan *plan, const cvec *bins, int32_t band, cvec *restrict work,
                         vec *restrict envelope, vec *mean) {
    const int32_t points = plan->envelope_fft->size / 2, count = plan->compared_points, width = plan->band_bins;
    const float *weights = plan->band_weights + (size_t)band * width;
    const int32_t *position = plan->envelope_fft->position + (points - count) / 2 - 1;
    bins += plan->first_bins[band];
#pragma GCC unroll 4
    for (int32_t k = 0; k < width; k++) work[k] = (cvec){bins[k].re * weights[k], bins[k].im * weights[k]};
    clear_vectors((vec *)(work + width), 2 * (points - width));
    complex_fft(plan->envelope_fft, work);
    vec total = {0}, energy = {0};
#pragma GCC unroll 4
    for (int32_t n = 0; n < count + 2; n++) total += envelope[n] = vsqrt(complex_power(work[position[n]]));
    const vec level = *mean = total / (float)(count + 2);
#pragma GCC unroll 4
    for (int32_t n = 0; n < count + 2; n++) envelope[n] -= level;
#pragma GCC unroll 4
    for (int32_t n = 1; n <= count; n++) energy += envelope[n] * envelope[n];
    return energy;
}

static void lagged_products(const vec *low, const vec *high, int32_t count, vec *restrict products) {
    vec sums[2][LAGS] = {{{0}}};
    for (const vec *end = low + count; low < end; low += 4, high += 4)
#pragma GCC unroll 4
        for (int n = 0; n < 4; n++)
            for (int lag = 0; lag < LAGS; lag++) sums[n % 2][lag] += low[n + 1] * high[n + lag];
    for (int lag = 0; lag < LAGS; lag++) products[lag] = sums[0][lag] + sums[1][lag];
}

/* Adds to the sums what constant envelopes at these levels would give, `weight` times. */
static void add_levels(const ev_gne_plan *plan, const vec *levels, vec weight, vec *restrict sums) {
    vec *products = sums + plan->band_count;
    for (int32_t low = 0; low < plan->band_count; low++) {
        sums[low] += weight * levels[low] * levels[low];
        for (int32_t high = low + plan->least_separation; high < plan->band_count; high++)
            for (int lag = 0; lag < LAGS; lag++) *products++ += weight * levels[low] * levels[high];
    }
}

static vec best_correlation(const ev_gne_plan *plan, const vec *sums) {
    const vec *products = sums + plan->band_count;
    vec scales[MAX_BANDS], best = {0}, offset;
    for (int32_t band = 0; band < plan->band_count; band++) scales[band] = 1.0f / vsqrt(sums[band] + 1e-30f);
    for (int32_t low = 0; low < plan->band_count; low++) {
        for (int32_t high = low + plan->least_separation; high < plan->band_count; high++, products += LAGS) {
            vec scale = scales[low] * scales[high];
            vec top = parabola_top(products[0] * scale, products[1] * scale, products[2] * scale, plan->longest_lag,
                                   &offset);
            best = vmax(top, best);
        }
    }
    return vmin(best, splat(1));
}

static bool plan_is_valid(const ev_gne_plan *plan) {
    if (!fft_is_valid(plan->fft) || !fft_is_valid(plan->envelope_fft) ||
        !within(plan->lpc_order, 1, MAX_LPC_ORDER) || !within(plan->lpc_samples, 1, plan->fft->size) ||
        !within(plan->band_count, 2, MAX_BANDS) ||
        !within(plan->compared_points, 2, plan->envelope_fft->size / 2 - 2) || plan->compared_points % 4 ||
        !within(plan->band_bins, 1, plan->envelope_fft->size / 2) ||
        !within(plan->least_separation, 1, plan->band_count - 1) ||
        !(plan->longest_lag >= 0 && plan->longest_lag <= 1))
        return false;
    for (int32_t band = 0; band < plan->band_count; band++)
        if (!within(plan->first_bins[band], 0, plan->fft->size / 2 + 1 - plan->band_bins)) return false;
    return true;
}

ev_status ev_gne(const ev_gne_plan *plan, const ev_grid *grid, float *gne, ev_scratch *scratch) {
    if (!plan_is_valid(plan) || !grid_is_valid(grid, plan->fft->size + plan->lpc_order)) return EV_BAD_ARGUMENT;
    const int32_t size = plan->fft->size, length = size + plan->lpc_order, stride = plan->compared_points + 2;
    const int32_t band_count = plan->band_count, count = sum_count(plan);
    arena memory = open_arena(scratch);
    vec *work = take_vectors(&memory, max_int(size, plan->envelope_fft->size));
    cvec *bins = (cvec *)take_vectors(&memory, size + 2);
    vec *envelopes = take_vectors(&memory, max_int(band_count * stride, length));
    vec *sums = take_vectors(&memory, count), *pooled = take_vectors(&memory, count);
    vec *means = take_vectors(&memory, band_count), *pooled_means = take_vectors(&memory, band_count);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    const float points = (float)plan->compared_points;
    clear_vectors(pooled, count);
    clear_vectors(pooled_means, band_count);
    for (int32_t first = 0; first < grid->frame_count; first += LANES) {
        const int32_t left = grid->frame_count - first;
        const ivec in_use = lane_indices() < left;
        vec *frame = envelopes; /* which are made only once it is spent */
        vec *products = sums + band_count;
        whitened_spectrum(plan, frame, load_centred_frames(grid, first, length, frame), work, bins);
        for (int32_t band = 0; band < band_count; band++) {
            sums[band] = band_envelope(plan, bins, band, (cvec *)work, envelopes + band * stride, means + band);
            pooled_means[band] += choose(in_use, means[band], (vec){0});
        }
        for (int32_t low = 0; low < band_count; low++)
            for (int32_t high = low + plan->least_separation; high < band_count; high++, products += LAGS)
                lagged_products(envelopes + low * stride, envelopes + high * stride, plan->compared_points,
                                products);
        store_some(gne + first, best_correlation(plan, sums), left);
        /* Taken together, the frames get their own means back and lose the common one. */
        add_levels(plan, means, splat(points), sums);
        for (int32_t n = 0; n < count; n++) pooled[n] += choose(in_use, sums[n], (vec){0});
    }
    for (int32_t n = 0; n < count; n++) pooled[n] = splat(sum_lanes(pooled[n]));
    for (int32_t band = 0; band < band_count; band++) means[band] = splat(sum_lanes(pooled_means[band]));
    add_levels(plan, means, splat(-points / (float)grid->frame_count), pooled);
    gne[grid->frame_count] = best_correlation(plan, pooled)[0];
    return EV_OK;
}
