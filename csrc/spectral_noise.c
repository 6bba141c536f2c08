/* De Krom's HNR and Kasuya's NNE. Both look between the harmonics of a window a number of periods long. */
#include "fft.h"
#include "frames.h"

#define SHORTEST_PERIOD 4
#define HAMMING_PEDESTAL 0.08f
#define MAIN_LOBE_BINS 2.0f   /* half its width, for a Hamming window that fills the transform */
#define RAHMONIC_LEEWAY 0.15f /* how far from the tracked period the first rahmonic may lie, as a share of it */

static bool arguments_are_valid(const ev_noise_plan *plan, const ev_grid *grid, int32_t last_bin) {
    return fft_is_valid(plan->fft) && last_bin <= plan->fft->size / 2 && plan->first_bin >= 1 &&
           within(plan->end_bin, plan->first_bin, (int64_t)last_bin + 1) &&
           within(plan->longest_window, 1, plan->fft->size - 1) && grid_is_valid(grid, plan->longest_window + 1) &&
           plan->window_periods >= 1 && plan->window_periods * SHORTEST_PERIOD <= (float)plan->longest_window;
}

INLINE vec load_periods(const ev_noise_plan *plan, const float *periods, int32_t count) {
    return vclamp(load_some(periods, count), SHORTEST_PERIOD, (float)plan->longest_window / plan->window_periods);
}

/* All lanes load the longest stretch that any needs, and each lays its own window over that. */
static void windowed_power(const ev_noise_plan *plan, const ev_grid *grid, int32_t first, vec period,
                           float pedestal, vec *restrict frame, vec *restrict power) {
    const ivec half_length = to_int(period * (0.5f * plan->window_periods));
    int32_t length = 1;
    for (int lane = 0; lane < LANES; lane++) length = max_int(length, 2 * half_length[lane] + 1);
    const float *rows[LANES];
    point_around_centres(grid, first, (ivec){0} + length, rows);
    load_frames(rows, NULL, length, frame);
    vec distance = {0};
    for (int lane = 0; lane < LANES; lane++) {
        int32_t centre = max_int(centre_of(grid, first + lane), half_length[lane]);
        distance[lane] =
            (float)(rows[lane] - grid->samples - min_int(centre, grid->sample_count - 1 - half_length[lane]));
    }
    const vec scale = 2.0f / (period * plan->window_periods), reach = to_float(half_length);
    for (int32_t n = 0; n < length; n++, distance += 1.0f) {
        vec weight = pedestal + (1 - pedestal) * hann(distance * scale);
        frame[n] = choose(vabs(distance) <= reach, frame[n] * weight, (vec){0});
    }
    clear_vectors(frame + length, plan->fft->size - length);
    power_spectrum(plan->fft, frame, power);
}

/* Silence counts as all noise. */
INLINE vec noise_share_db(vec noise, vec total) {
    return decibels(vclamp(choose(total > 1e-24f, noise / total, splat(1)), 1e-10f, 1));
}

/* ---- De Krom ---- */

static vec first_rahmonic(const vec *cepstrum, int32_t last, vec expected) {
    vec highest = {0}, before = {0}, after = {0}, found = expected, offset;
    const vec leeway = RAHMONIC_LEEWAY * expected;
    for (int32_t q = 2; q < last; q++) {
        ivec is_near = vabs(expected - (float)q) <= leeway, is_higher = is_near & (cepstrum[q] > highest);
        highest = choose(is_higher, cepstrum[q], highest);
        before = choose(is_higher, cepstrum[q - 1], before);
        after = choose(is_higher, cepstrum[q + 1], after);
        found = choose(is_higher, splat((float)q), found);
    }
    parabola_top(before, highest, after, 0.5f, &offset);
    return found + offset;
}

/* Zeroes all but the runs of positive values that touch a multiple of `spacing`. */
static void keep_rahmonics(vec *cepstrum, int32_t last, vec spacing, ivec *restrict reached) {
    const vec per_bin = 1.0f / spacing;
    ivec inside = {0};
    for (int32_t q = 0; q <= last; q++) {
        vec multiple = (float)q * per_bin;
        cepstrum[q] = choose(multiple > 0.5f, cepstrum[q], (vec){0}); /* below lies the spectral envelope */
        reached[q] = inside = (inside | (vabs(multiple - vround(multiple)) < per_bin)) & (cepstrum[q] > 0);
    }
    inside = (ivec){0};
    for (int32_t q = last; q >= 0; q--) {
        inside = (inside | reached[q]) & (cepstrum[q] > 0);
        cepstrum[q] = choose(inside, cepstrum[q], (vec){0});
    }
}

/* The noise spectrum is the log spectrum less its ripple, lowered to the ripple's trough between each two
 * harmonics. */
static vec noise_under_ripple(const ev_noise_plan *plan, const vec *power, const vec *ripple, int32_t last,
                              vec harmonics_per_bin, vec *restrict trough_so_far) {
    const float scale = 0.5f / (float)last; /* of the transform there and back */
    ivec gap = (ivec){0} - 1;
    vec trough = {0}, noise = {0};
    for (int32_t k = 0; k <= last; k++) {
        ivec this_gap = to_int((float)k * harmonics_per_bin);
        trough_so_far[k] = trough = choose(this_gap == gap, vmin(ripple[k], trough), ripple[k]);
        gap = this_gap;
    }
    for (int32_t k = last; k >= plan->first_bin; k--) {
        ivec this_gap = to_int((float)k * harmonics_per_bin);
        trough = choose(this_gap == gap, trough, trough_so_far[k]);
        gap = this_gap;
        if (k < plan->end_bin) noise += power[k] * vexp((trough - ripple[k]) * scale);
    }
    return noise;
}

ev_status ev_cepstral_hnr(const ev_noise_plan *plan, const ev_grid *grid, const float *periods, float *hnr_db,
                          ev_scratch *scratch) {
    const int32_t size = plan->fft->size, last = plan->cosine->fft->size;
    if (!fft_is_valid(plan->cosine->fft) || !arguments_are_valid(plan, grid, last)) return EV_BAD_ARGUMENT;
    arena memory = open_arena(scratch);
    vec *work = take_vectors(&memory, size + 2);
    vec *power = take_vectors(&memory, size / 2 + 1);
    vec *cepstrum = take_vectors(&memory, last + 1);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    for (int32_t first = 0; first < grid->frame_count; first += LANES) {
        const int32_t left = grid->frame_count - first;
        vec period = load_periods(plan, periods + first, left), total = {0};
        windowed_power(plan, grid, first, period, 0, work, power);
        for (int32_t k = plan->first_bin; k < plan->end_bin; k++) total += power[k];
        /* Under this floor lies only rounding error, which differs between processors. */
        for (int32_t k = 0; k <= last; k++) cepstrum[k] = vlog(power[k] + (total * 1e-11f + 1e-30f));
        cosine_transform(plan->cosine, cepstrum, work);
        vec spacing = first_rahmonic(cepstrum, last, period * (2.0f * (float)last / (float)size));
        keep_rahmonics(cepstrum, last, spacing, (ivec *)work);
        cosine_transform(plan->cosine, cepstrum, work);
        vec noise = noise_under_ripple(plan, power, cepstrum, last, spacing / (float)(2 * last), work);
        store_some(hnr_db + first, -noise_share_db(noise, total), left);
    }
    return EV_OK;
}

/* ---- Kasuya ---- */

/* A peak's noise is known once the valley after it has ended, so its bins wait until then. */
static vec noise_from_valleys(const ev_noise_plan *plan, const vec *power, vec harmonics_per_bin) {
    const float lobe = MAIN_LOBE_BINS / plan->window_periods;
    const vec zero = {0};
    vec noise = zero, waiting_bins = zero, valley_power = zero, valley_bins = zero, earlier_mean = zero;
    for (int32_t k = 0; k <= plan->fft->size / 2; k++) {
        vec harmonic = (float)k * harmonics_per_bin;
        ivec is_peak = vabs(harmonic - vround(harmonic)) < lobe, ends_valley = is_peak & (valley_bins > 0);
        vec mean = valley_power / vmax(valley_bins, splat(1));
        noise +=
            choose(ends_valley, waiting_bins * 0.5f * (choose(earlier_mean > 0, earlier_mean, mean) + mean), zero);
        earlier_mean = choose(ends_valley, mean, earlier_mean);
        waiting_bins = choose(ends_valley, zero, waiting_bins);
        valley_power = choose(is_peak, zero, valley_power + power[k]);
        valley_bins = choose(is_peak, zero, valley_bins + 1.0f);
        if (!within(k, plan->first_bin, plan->end_bin - 1)) continue;
        noise += choose(is_peak, zero, power[k]);
        waiting_bins -= to_float(is_peak);
    }
    return noise + waiting_bins * earlier_mean;
}

ev_status ev_nne(const ev_noise_plan *plan, const ev_grid *grid, const float *periods, float *nne_db,
                 ev_scratch *scratch) {
    const int32_t size = plan->fft->size;
    if (!arguments_are_valid(plan, grid, size / 2)) return EV_BAD_ARGUMENT;
    arena memory = open_arena(scratch);
    vec *frame = take_vectors(&memory, size);
    vec *power = take_vectors(&memory, size / 2 + 1);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    for (int32_t first = 0; first < grid->frame_count; first += LANES) {
        const int32_t left = grid->frame_count - first;
        vec period = load_periods(plan, periods + first, left), total = {0};
        windowed_power(plan, grid, first, period, HAMMING_PEDESTAL, frame, power);
        for (int32_t k = plan->first_bin; k < plan->end_bin; k++) total += power[k];
        store_some(nne_db + first, noise_share_db(noise_from_valleys(plan, power, period / (float)size), total),
                   left);
    }
    return EV_OK;
}
