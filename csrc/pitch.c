/* Pitch: peaks of the normalised cross-correlation as candidates, then the best path through them. */
#include "frames.h"
#include "lpc.h"

#define CANDIDATES 7
#define UNVOICED CANDIDATES
#define STATES (CANDIDATES + 1)
#define TAPS 8         /* on each side of a midpoint */
#define NEAR_LAGS 24   /* around a known lag: a peak within NEAR_REACH of it, and the taps beyond that */
#define NEAR_REACH 3
#define ABSENT (-1e3f) /* the score of an empty place among the candidates */
#define OCTAVES_PER_NEPER 1.44269504f

enum { PERIOD, CORRELATION, VOICED, BEST_CORRELATION, PEAK, BEST_LAG };

/* One batch of frames. Candidates are sorted, best first. */
typedef struct {
    vec score[STATES], period[CANDIDATES];
} candidates;

static vec centre_and_find_peak(vec *frame, int32_t length, vec mean) {
    vec peak = {0};
#pragma GCC unroll 4
    for (int32_t n = 0; n < length; n++) peak = vmax(vabs(frame[n] -= mean), peak);
    return vmin(peak, splat(1e30f));
}

/* Divides by the sizes of what was compared: a window with `own_energy`, and those that start at frame + lag. */
static void normalise(vec *correlation, int32_t lag_count, vec own_energy, const vec *frame, int32_t window,
                      vec energy) {
    vec most = energy, scale = 1.0f / vsqrt(own_energy + 1e-30f);
    for (int32_t lag = 0; lag < lag_count; lag++) {
        /* The running sum keeps the rounding errors of the loudest stretch that it has passed. */
        most = vmax(energy, most);
        correlation[lag] *= scale / vsqrt(vmax(energy, most * 1e-4f + 1e-30f));
        energy += frame[lag + window] * frame[lag + window] - frame[lag] * frame[lag];
    }
}

/* Fills correlation[-TAPS to lag_count), mirrored about lag zero. */
static void normalised_correlation(const vec *frame, int32_t window, int32_t lag_count, vec *correlation) {
    correlate_lags(frame, frame, window, lag_count, correlation);
    normalise(correlation, lag_count, correlation[0], frame, window, correlation[0]);
    for (int lag = 1; lag <= TAPS; lag++) correlation[-lag] = correlation[lag];
}

INLINE vec midpoint_after(const vec *at, const float *taps) {
    vec sums[2] = {{0}};
    for (int i = 0; i < TAPS; i++) sums[i % 2] += (at[-i] + at[i + 1]) * taps[i];
    return sums[0] + sums[1];
}

/* The top of the quartic through five points half a lag apart. A parabola would cap HNR near 30 dB. */
INLINE vec refine_peak(const vec *at, const float *taps, vec *offset) {
    vec before = midpoint_after(at - 1, taps), after = midpoint_after(at, taps);
    vec near_odd = after - before, far_odd = at[1] - at[-1];
    vec near_even = after + before - 2.0f * at[0], far_even = at[1] + at[-1] - 2.0f * at[0];
    vec c1 = near_odd * (2.0f / 3) - far_odd * (1.0f / 12), c2 = near_even * (2.0f / 3) - far_even * (1.0f / 24);
    vec c3 = far_odd * (1.0f / 12) - near_odd * (1.0f / 6), c4 = far_even * (1.0f / 24) - near_even * (1.0f / 6);
    vec step = -0.5f / vmin(c2, splat(-1e-12f)), u = vclamp(c1 * step, -1.2f, 1.2f);
    u = vclamp((c1 + u * u * (3.0f * c3 + 4.0f * c4 * u)) * step, -1.2f, 1.2f);
    *offset = 0.5f * u;
    vec height = vclamp(at[0] + u * (c1 + u * (c2 + u * (c3 + u * c4))), 0, 2);
    return vmin(height, 2.0f - height); /* interpolation can overshoot 1 */
}

INLINE void insert_candidate(candidates *found, vec score, vec period) {
    for (int place = 0; place < CANDIDATES; place++) {
        vec held_score = found->score[place], held_period = found->period[place];
        ivec better = score > held_score;
        found->score[place] = choose(better, score, held_score);
        found->period[place] = choose(better, period, held_period);
        score = choose(better, held_score, score);
        period = choose(better, held_period, period);
    }
}

INLINE vec octaves_under_top(const ev_pitch_plan *plan, vec period) {
    return vlog(period * (1 / plan->shortest_period)) * OCTAVES_PER_NEPER;
}

/* Returns the highest peak at any lag, within the range of pitches or not. */
static vec find_candidates(const ev_pitch_plan *plan, const vec *correlation, candidates *restrict found,
                           vec *best_lag) {
    vec highest = {0}, offset;
    *best_lag = splat(plan->longest_period);
    for (int place = 0; place < CANDIDATES; place++) {
        found->score[place] = splat(ABSENT);
        found->period[place] = splat(__builtin_sqrtf(plan->shortest_period * plan->longest_period));
    }
    for (int32_t lag = 2; lag <= (int32_t)plan->longest_period + 1; lag++) {
        const vec *at = correlation + lag;
        ivec is_peak = (at[0] > vmax(at[-1], (vec){0})) & (at[0] >= at[1]);
        if (!any_lane(is_peak)) continue;
        vec height = choose(is_peak, refine_peak(at, plan->midpoint_taps, &offset), (vec){0});
        *best_lag = choose(height > highest, (float)lag + offset, *best_lag);
        highest = vmax(height, highest);
        /* A voice right at either end of the range wobbles across it, and must not drop an octave. */
        vec period = (float)lag + offset;
        is_peak &= period >= 0.98f * plan->shortest_period;
        vec score = height - plan->octave_cost * octaves_under_top(plan, period);
        insert_candidate(found, choose(is_peak, score, splat(ABSENT)), period);
    }
    return highest;
}

/* Viterbi's search. Leaves each frame's best predecessors in came_from[frame][state]; returns the last state. */
static int search_paths(const ev_pitch_plan *plan, const candidates *batches, int32_t frame_count,
                        uint8_t *came_from) {
    float total[STATES] = {0}, earlier_octave[STATES] = {0};
    vec octaves[CANDIDATES];
    int best_state = 0;
    for (int32_t t = 0; t < frame_count; t++) {
        const candidates *batch = batches + t / LANES;
        if (t % LANES == 0)
            for (int state = 0; state < CANDIDATES; state++)
                octaves[state] = octaves_under_top(plan, batch->period[state]);
        float octave[STATES] = {0}, reached[STATES];
        int32_t origin[STATES];
        for (int state = 0; state < CANDIDATES; state++) octave[state] = octaves[state][t % LANES];
        for (int state = 0; state < STATES; state++) {
            reached[state] = total[UNVOICED] - (state == UNVOICED ? 0 : plan->voicing_change_cost);
            origin[state] = UNVOICED;
        }
        for (int from = 0; from < CANDIDATES; from++) {
            for (int state = 0; state < STATES; state++) {
                float jump = plan->jump_cost * __builtin_fabsf(octave[state] - earlier_octave[from]);
                float offer = total[from] - (state == UNVOICED ? plan->voicing_change_cost : jump);
                origin[state] = offer > reached[state] ? from : origin[state];
                reached[state] = offer > reached[state] ? offer : reached[state];
            }
        }
        best_state = 0;
        for (int state = 0; state < STATES; state++) {
            came_from[(size_t)t * STATES + state] = (uint8_t)origin[state];
            reached[state] += batch->score[state][t % LANES];
            if (reached[state] > reached[best_state]) best_state = state;
        }
        /* Totals stay near zero, where single precision still tells them apart after ten minutes. */
        for (int state = 0; state < STATES; state++) {
            total[state] = t ? reached[state] - reached[best_state] : batch->score[state][0];
            earlier_octave[state] = octave[state];
        }
    }
    return best_state;
}

static void write_path(const ev_pitch_plan *plan, const candidates *batches, const uint8_t *came_from, int state,
                       int32_t frame_count, float *track) {
    float *periods = track + PERIOD * (size_t)frame_count;
    float *correlations = track + CORRELATION * (size_t)frame_count;
    for (int32_t t = frame_count - 1; t >= 0; t--) {
        int place = state == UNVOICED ? 0 : state;
        periods[t] = batches[t / LANES].period[place][t % LANES];
        correlations[t] = batches[t / LANES].score[place][t % LANES];
        track[VOICED * (size_t)frame_count + t] = state != UNVOICED;
        state = came_from[(size_t)t * STATES + state];
    }
    for (int32_t t = 0; t < frame_count; t += LANES) {
        vec cost = plan->octave_cost * octaves_under_top(plan, load_some(periods + t, frame_count - t));
        store_some(correlations + t, vclamp(load_some(correlations + t, frame_count - t) + cost, 0, 1),
                   frame_count - t);
    }
}

static bool plan_is_valid(const ev_pitch_plan *plan) {
    return within(plan->window_samples, 4, MAX_FRAME_SAMPLES) && plan->shortest_period >= 2 &&
           plan->longest_period >= plan->shortest_period && plan->longest_period <= MAX_FRAME_SAMPLES;
}

ev_status ev_pitch(const ev_pitch_plan *plan, const ev_grid *grid, float *track, ev_scratch *scratch) {
    if (!plan_is_valid(plan)) return EV_BAD_ARGUMENT;
    const int32_t lag_count =
        ((int32_t)plan->longest_period + 1 + TAPS + LAGS_AT_ONCE) / LAGS_AT_ONCE * LAGS_AT_ONCE;
    const int32_t length = plan->window_samples + lag_count, frame_count = grid->frame_count;
    if (!grid_is_valid(grid, length)) return EV_BAD_ARGUMENT;
    arena memory = open_arena(scratch);
    vec *frame = take_vectors(&memory, length);
    vec *mirrored = take_vectors(&memory, TAPS + lag_count);
    candidates *batches =
        (candidates *)take_vectors(&memory, sizeof(candidates) / sizeof(vec) * vectors_for(frame_count));
    uint8_t *came_from = (uint8_t *)take_floats(&memory, (size_t)frame_count * STATES / sizeof(float));
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    for (int32_t first = 0; first < frame_count; first += LANES) {
        candidates *found = batches + first / LANES;
        vec peak = centre_and_find_peak(frame, length, load_centred_frames(grid, first, length, frame));
        normalised_correlation(frame, plan->window_samples, lag_count, mirrored + TAPS);
        vec best_lag, highest = find_candidates(plan, mirrored + TAPS, found, &best_lag);
        found->score[UNVOICED] = plan->voicing_threshold + vmax(2.0f - peak / plan->silence_peak, (vec){0});
        store_some(track + BEST_CORRELATION * (size_t)frame_count + first, highest, frame_count - first);
        store_some(track + PEAK * (size_t)frame_count + first, peak, frame_count - first);
        store_some(track + BEST_LAG * (size_t)frame_count + first, best_lag, frame_count - first);
    }
    write_path(plan, batches, came_from, search_paths(plan, batches, frame_count, came_from), frame_count, track);
    return EV_OK;
}

static vec energy_of(const vec *frame, int32_t length) {
    vec energy = {0};
#pragma GCC unroll 4
    for (int32_t n = 0; n < length; n++) energy += frame[n] * frame[n];
    return energy;
}

ev_status ev_peak_near(const ev_pitch_plan *plan, const ev_grid *grid, const float *lags, float *heights,
                       ev_scratch *scratch) {
    if (!plan_is_valid(plan)) return EV_BAD_ARGUMENT;
    const int32_t window = plan->window_samples, late_length = window + NEAR_LAGS;
    const int32_t longest = max_int((int32_t)plan->longest_period, NEAR_LAGS), length = late_length + longest;
    if (!grid_is_valid(grid, length)) return EV_BAD_ARGUMENT;
    arena memory = open_arena(scratch);
    vec *early = take_vectors(&memory, window + late_length), *late = early + window;
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    for (int32_t first = 0; first < grid->frame_count; first += LANES) {
        const int32_t left = grid->frame_count - first;
        const ivec lag = to_int(vclamp(load_some(lags + first, left) + 0.5f, NEAR_LAGS / 2, (float)longest));
        const float *rows[LANES];
        point_around_centres(grid, first, (ivec){0} + length, rows);
        vec sum = load_frames(rows, NULL, window, early);
        for (int lane = 0; lane < LANES; lane++) rows[lane] += lag[lane] - NEAR_LAGS / 2;
        sum += load_frames(rows, NULL, late_length, late);
        const vec mean = sum / (float)(window + late_length);
#pragma GCC unroll 4
        for (int32_t n = 0; n < window + late_length; n++) early[n] -= mean;
        vec correlation[NEAR_LAGS], highest = {0}, offset;
        correlate_lags(early, late, window, NEAR_LAGS, correlation);
        normalise(correlation, NEAR_LAGS, energy_of(early, window), late, window, energy_of(late, window));
        for (int step = -NEAR_REACH; step <= NEAR_REACH; step++) {
            const vec *at = correlation + NEAR_LAGS / 2 + step;
            ivec is_peak = (at[0] > at[-1]) & (at[0] >= at[1]);
            highest = vmax(choose(is_peak, refine_peak(at, plan->midpoint_taps, &offset), at[0]), highest);
        }
        store_some(heights + first, vmin(highest, splat(1)), left);
    }
    return EV_OK;
}
