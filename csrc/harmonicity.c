/* Band-wise harmonicity, from the cross-spectrum of two windows one period apart. */
#include "fft.h"
#include "frames.h"

#define MAX_BANDS 1024

typedef struct {
    cvec cross;
    vec early_power, late_power;
} bin_pair;

/* The early window becomes the real part and the late one the imaginary part, so one transform serves both.
 * The late window also moves by the period's fraction, so that the two cover the same part of the cycle. */
static void load_window_pair(const ev_harmonicity_plan *plan, const ev_grid *grid, int32_t first, ivec whole,
                             vec fraction, vec *restrict frames, cvec *restrict packed) {
    const int32_t length = plan->window_samples;
    const float *rows[LANES];
    point_around_centres(grid, first, whole + length, rows);
    vec early_sum = load_frames(rows, NULL, length, frames);
    for (int lane = 0; lane < LANES; lane++) rows[lane] += whole[lane];
    vec mean = (early_sum + load_frames(rows, NULL, length, frames + length)) / (float)(2 * length);
#pragma GCC unroll 4
    for (int32_t n = 0; n < length; n++)
        packed[n] = (cvec){(frames[n] - mean) * plan->window[n],
                           (frames[length + n] - mean) * (plan->window[n] - fraction * plan->window_slope[n])};
    clear_vectors((vec *)(packed + length), plan->fft->size - 2 * length);
}

static void separate_windows(const ev_fft *fft, const cvec *packed, bin_pair *restrict bins) {
    const int32_t points = fft->size / 2;
    for (int32_t k = 1; k < points / 2; k++) {
        cvec up = packed[fft->position[k]], down = packed[fft->position[points - k]];
        cvec early = {up.re + down.re, up.im - down.im}, late = {up.im + down.im, down.re - up.re};
        bins[k] = (bin_pair){complex_multiply(conjugate(early), late), complex_power(early), complex_power(late)};
    }
}

/* Advances the late window by `shift` samples. Returns Newton's step towards the best shift. */
static vec advance_late_window(bin_pair *bins, int32_t points, vec shift) {
    const float bin_angle = 2 * PI / (float)points;
    cvec step = small_turn(shift * bin_angle), turn = step;
    vec slope = {0}, curvature = {0};
    for (int32_t k = 1; k < points / 2; k++) {
        cvec cross = bins[k].cross = complex_multiply(bins[k].cross, turn);
        slope -= cross.im * (float)k;
        curvature += cross.re * ((float)k * (float)k);
        turn = complex_multiply(turn, step);
    }
    return choose(curvature > 0, vclamp(slope / (curvature * bin_angle), -1, 1), (vec){0});
}

static vec band_correlation(const bin_pair *bins, const int32_t band[2]) {
    vec cross = {0}, early = {0}, late = {0};
    for (int32_t k = band[0]; k < band[1]; k++) {
        cross += bins[k].cross.re;
        early += bins[k].early_power;
        late += bins[k].late_power;
    }
    return vclamp(cross / (vsqrt(early) * vsqrt(late) + 1e-30f), -1, 1);
}

static bool plan_is_valid(const ev_harmonicity_plan *plan) {
    if (!fft_is_valid(plan->fft) || !within(plan->window_samples, 2, plan->fft->size / 2) ||
        !within(plan->longest_period, 1, MAX_FRAME_SAMPLES) || !within(plan->band_count, 1, MAX_BANDS))
        return false;
    for (const int32_t *band = plan->band_bins; band < plan->band_bins + 2 * plan->band_count; band += 2)
        if (band[0] < 1 || !within(band[1], band[0], plan->fft->size / 4)) return false;
    return true;
}

ev_status ev_harmonicity(const ev_harmonicity_plan *plan, const ev_grid *grid, const float *periods,
                         float *harmonicity, ev_scratch *scratch) {
    if (!plan_is_valid(plan) || !grid_is_valid(grid, plan->window_samples + plan->longest_period))
        return EV_BAD_ARGUMENT;
    const int32_t points = plan->fft->size / 2, frame_count = grid->frame_count;
    arena memory = open_arena(scratch);
    cvec *packed = (cvec *)take_vectors(&memory, 2 * points);
    vec *frames = take_vectors(&memory, 2 * points);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    bin_pair *bins = (bin_pair *)frames; /* which are spent by then */
    for (int32_t first = 0; first < frame_count; first += LANES) {
        const int32_t left = frame_count - first;
        vec period = vclamp(load_some(periods + first, left), 1, (float)plan->longest_period);
        ivec whole = to_int(period + 0.5f);
        vec fraction = period - to_float(whole);
        load_window_pair(plan, grid, first, whole, fraction, frames, packed);
        complex_fft(plan->fft, packed);
        separate_windows(plan->fft, packed, bins);
        vec step = advance_late_window(bins, points, fraction);
        advance_late_window(bins, points, step);
        store_some(harmonicity + (size_t)plan->band_count * frame_count + first, period + step, left);
        for (size_t band = 0; band < (size_t)plan->band_count; band++)
            store_some(harmonicity + band * frame_count + first, band_correlation(bins, plan->band_bins + 2 * band),
                       left);
    }
    return EV_OK;
}
