/* Smoothed cepstral peak prominence. */
#include "fft.h"
#include "frames.h"

#define MAX_AVERAGED 1024
/* Values that span 60 dB are placed to within 0.004 dB. */
#define MEDIAN_HALVINGS 13

typedef struct {
    vec *frame, *work, *cepstrum, *sum;
} buffers;

static void add_power_cepstrum(const ev_cpps_plan *plan, const vec *frame, vec mean, const buffers *b) {
    const int32_t length = plan->window_samples, size = plan->fft->size, last = plan->cosine->fft->size;
    vec *restrict work = b->work, *restrict cepstrum = b->cepstrum, *restrict sum = b->sum;
    const float *window = plan->window;
#pragma GCC unroll 4
    for (int32_t n = 0; n < length; n++) work[n] = (frame[n] - mean) * window[n];
    clear_vectors(work + length, size - length);
    power_spectrum(plan->fft, work, cepstrum);
#pragma GCC unroll 4
    for (int32_t k = 0; k <= last; k++) cepstrum[k] = vlog(cepstrum[k] + 1e-30f);
    cosine_transform(plan->cosine, cepstrum, work);
#pragma GCC unroll 4
    for (int32_t q = 0; q <= last; q++) sum[q] += cepstrum[q] * cepstrum[q];
}

static void sum_power_cepstra(const ev_cpps_plan *plan, int32_t frame_samples, const buffers *b) {
    vec *frame = b->frame, total = {0};
#pragma GCC unroll 4
    for (int32_t n = 0; n + 1 < frame_samples; n++) frame[n] = frame[n + 1] - plan->pre_emphasis * frame[n];
    clear_vectors(b->sum, plan->cosine->fft->size + 1);
#pragma GCC unroll 4
    for (int32_t n = 0; n < plan->window_samples; n++) total += frame[n];
    for (int32_t window = 0; window < plan->averaged_windows; window++) {
        for (int32_t n = 0; window && n < plan->step_samples; n++, frame++)
            total += frame[plan->window_samples] - *frame;
        add_power_cepstrum(plan, frame, total / (float)plan->window_samples, b);
    }
}

/* The mean from `reach` bins before to `reach` bins after, so the two outermost count half. Each is summed
 * afresh: a running sum would keep the rounding error of the huge first bins. */
static void smooth_to_decibels(const vec *power, int32_t count, int32_t reach, vec *restrict level_db) {
    for (int32_t q = 0; q < count; q++) {
        const int32_t first = max_int(q - reach, 0), last = min_int(q + reach, count - 1);
        vec total = 0.5f * (power[first] + power[last]);
        for (int32_t k = first + 1; k < last; k++) total += power[k];
        level_db[q] = decibels(total * (1.0f / (float)(last - first)));
    }
}

/* Sorting branches differently in each lane, but halving the range and counting does not. */
static vec median(const vec *values, int32_t count) {
    vec low = values[0], high = values[0];
    for (int32_t n = 1; n < count; n++) {
        low = vmin(values[n], low);
        high = vmax(values[n], high);
    }
    for (int halving = 0; halving < MEDIAN_HALVINGS; halving++) {
        vec middle = 0.5f * (low + high);
        ivec under = {0};
#pragma GCC unroll 4
        for (int32_t n = 0; n < count; n++) under -= values[n] <= middle;
        ivec is_above = under > (count - 1) / 2;
        high = choose(is_above, middle, high);
        low = choose(is_above, low, middle);
    }
    return 0.5f * (low + high);
}

/* Theil's incomplete method: the median slope between points half the range apart, then the median intercept. */
static vec trend_at(const vec *level_db, int32_t count, vec position, vec *restrict work) {
    const int32_t pairs = count / 2, gap = count - pairs;
    for (int32_t n = 0; n < pairs; n++) work[n] = level_db[n + gap] - level_db[n];
    vec slope = median(work, pairs) / (float)gap;
    for (int32_t n = 0; n < count; n++) work[n] = level_db[n] - slope * (float)n;
    return median(work, count) + slope * position;
}

static vec highest_point(const vec *level_db, int32_t first, int32_t last, vec *position) {
    vec highest = splat(-1e30f), offset;
    *position = (vec){0};
    for (int32_t q = first; q <= last; q++) {
        const vec *at = level_db + q;
        ivec is_peak = (at[0] > at[-1]) & (at[0] >= at[1]);
        vec height = choose(is_peak, parabola_top(at[-1], at[0], at[1], 0.5f, &offset), at[0]);
        *position = choose(height > highest, choose(is_peak, offset, (vec){0}) + (float)q, *position);
        highest = vmax(height, highest);
    }
    return highest;
}

static bool plan_is_valid(const ev_cpps_plan *plan) {
    const int32_t last_bin = plan->cosine->fft->size;
    return fft_is_valid(plan->fft) && fft_is_valid(plan->cosine->fft) && last_bin <= plan->fft->size / 2 &&
           within(plan->window_samples, 2, plan->fft->size) && within(plan->averaged_windows, 1, MAX_AVERAGED) &&
           within(plan->step_samples, 1, MAX_FRAME_SAMPLES) && within(plan->smoothing_reach, 1, MAX_AVERAGED) &&
           plan->first_peak_bin >= 1 && within(plan->last_peak_bin, plan->first_peak_bin, last_bin - 1);
}

ev_status ev_cpps(const ev_cpps_plan *plan, const ev_grid *grid, float *prominence_db, ev_scratch *scratch) {
    if (!plan_is_valid(plan)) return EV_BAD_ARGUMENT;
    const int32_t length = plan->window_samples + (plan->averaged_windows - 1) * plan->step_samples + 1;
    const int32_t size = plan->fft->size, bin_count = plan->cosine->fft->size + 1;
    if (!grid_is_valid(grid, length)) return EV_BAD_ARGUMENT;
    arena memory = open_arena(scratch);
    buffers b;
    b.frame = take_vectors(&memory, length);
    b.work = take_vectors(&memory, size + 2);
    b.cepstrum = take_vectors(&memory, size / 2 + 1);
    b.sum = take_vectors(&memory, bin_count);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    for (int32_t first = 0; first < grid->frame_count; first += LANES) {
        load_centred_frames(grid, first, length, b.frame);
        sum_power_cepstra(plan, length, &b);
        vec *level_db = b.cepstrum, position;
        smooth_to_decibels(b.sum, bin_count, plan->smoothing_reach, level_db);
        vec peak_db = highest_point(level_db, plan->first_peak_bin, plan->last_peak_bin, &position);
        vec trend_db = trend_at(level_db, bin_count, position, b.work);
        store_some(prominence_db + first, peak_db - trend_db, grid->frame_count - first);
    }
    return EV_OK;
}
