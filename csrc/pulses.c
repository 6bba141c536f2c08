/* Glottal pulses, for jitter and shimmer. Each follows from the last, so here the lanes hold lags, not frames. */
#include "frames.h"

#define SHORTEST_PERIOD 4
#define NEAREST_LAG 0.8f /* in periods */
#define FARTHEST_LAG 1.25f
#define LEAST_MATCH 0.3f
#define LEAST_MATCH_OUTSIDE 0.7f /* for the one pulse allowed beyond a voiced stretch */
#define AMPLITUDE_REACH 0.2
#define LAGS_PER_PASS (4 * LANES)

typedef struct {
    const ev_pulse_guide *guide;
    const float *samples;
    int32_t sample_count, capacity, count;
    double *times;
    float *stretch, *matches; /* scratch */
} search;

typedef struct {
    int32_t first_frame, last_frame;
    double start, end;
} voiced_run;

INLINE float hold(float value, float lowest, float highest) {
    return value > lowest ? (value < highest ? value : highest) : lowest;
}

/* Also for times a little before the first sample. */
INLINE int64_t floor_of(double time) { return (int64_t)(time + 4 * MAX_FRAME_SAMPLES) - 4 * MAX_FRAME_SAMPLES; }

/* `length` samples from `start`, after which LAGS_PER_PASS more may be read. Beyond the recording lies silence. */
static const float *stretch_at(const search *s, int64_t start, int32_t length) {
    if (start >= 0 && start + length + LAGS_PER_PASS <= s->sample_count) return s->samples + start;
    for (int32_t n = 0; n < length + LAGS_PER_PASS; n++)
        s->stretch[n] = within(start + n, 0, s->sample_count - 1) ? s->samples[start + n] : 0;
    return s->stretch;
}

static float period_at(const ev_pulse_guide *guide, const voiced_run *run, double time) {
    double place = (time - guide->first_centre) / guide->hop_samples;
    place = place < run->first_frame ? run->first_frame : place > run->last_frame ? run->last_frame : place;
    int32_t frame = (int32_t)place;
    float before = guide->periods[frame], after = guide->periods[min_int(frame + 1, run->last_frame)];
    return hold(before + (after - before) * (float)(place - frame), SHORTEST_PERIOD, (float)guide->longest_period);
}

static double loudest_instant(const search *s, double around, float period) {
    const int64_t start = floor_of(around - period / 2) - 1;
    const int32_t length = (int32_t)period + 4;
    const float *x = stretch_at(s, start, length);
    int32_t loudest = 1;
    for (int32_t n = 2; n < length - 1; n++)
        if (__builtin_fabsf(x[n]) > __builtin_fabsf(x[loudest])) loudest = n;
    vec sign = splat(x[loudest] < 0 ? -1.0f : 1.0f), offset;
    parabola_top(sign * x[loudest - 1], sign * x[loudest], sign * x[loudest + 1], 0.5f, &offset);
    return (double)(start + loudest) + offset[0];
}

/* Fills matches[lag] with the normalised correlation of `cycle` and others + lag. Returns whether it is audible. */
static bool match_cycle(const search *s, const float *cycle, int32_t length, const float *others,
                        int32_t lag_count) {
    vec own_energy = {0}, other_energy = {0};
    ivec audible = {0};
    for (int32_t n = 0; n < length; n += LANES) {
        ivec inside = lane_indices() < length - n;
        vec own = choose(inside, load(cycle + n), (vec){0}), other = choose(inside, load(others + n), (vec){0});
        own_energy += own * own;
        other_energy += other * other;
        audible |= vabs(own) > s->guide->faintest_peak;
    }
    float *matches = s->matches, energy = sum_lanes(other_energy);
    const float own_size = __builtin_sqrtf(sum_lanes(own_energy)), rounding = 1e-4f * energy;
    for (int32_t lag = 0; lag < lag_count + LAGS_PER_PASS; lag++) {
        matches[lag] = energy;
        if (lag < lag_count) energy += others[lag + length] * others[lag + length] - others[lag] * others[lag];
    }
    for (int32_t lag = 0; lag < lag_count; lag += LAGS_PER_PASS) {
        vec products[LAGS_PER_PASS / LANES] = {{0}};
#pragma GCC unroll 4
        for (int32_t n = 0; n < length; n++)
            for (int i = 0; i < LAGS_PER_PASS / LANES; i++)
                products[i] += load(others + lag + n + i * LANES) * cycle[n];
        for (int i = 0; i < LAGS_PER_PASS / LANES; i++) {
            float *at = matches + lag + i * LANES;
            store(at, products[i] / (vsqrt(vmax(load(at), splat(rounding))) * own_size + 1e-30f));
        }
    }
    return any_lane(audible);
}

/* Moves `time` one cycle forwards (direction 1) or backwards (-1). Returns how well the two cycles match. */
static float step_one_cycle(const search *s, double *time, float period, int direction) {
    const int64_t start = floor_of(*time - period / 2 + 0.5);
    const int32_t length = (int32_t)(floor_of(*time + period / 2 + 0.5) - start) + 1;
    const int32_t nearest = (int32_t)(NEAREST_LAG * period), farthest = (int32_t)(FARTHEST_LAG * period) + 1;
    const int32_t lag_count = farthest - nearest + 1, first_lag = direction > 0 ? nearest : -farthest;
    const float *cycle = direction > 0 ? stretch_at(s, start, length + farthest)
                                       : stretch_at(s, start - farthest, length + farthest) + farthest;
    const bool audible = match_cycle(s, cycle, length, cycle + first_lag, lag_count);
    const float *matches = s->matches;
    int32_t best = 0;
    float best_match = 0;
    for (int32_t lag = 1; lag < lag_count - 1; lag++)
        if (matches[lag] > best_match && matches[lag] >= matches[lag - 1] && matches[lag] >= matches[lag + 1])
            best_match = matches[best = lag];
    if (!best) {
        *time += direction * period;
        return 0;
    }
    vec offset;
    vec top = parabola_top(splat(matches[best - 1]), splat(best_match), splat(matches[best + 1]), 0.5f, &offset);
    *time += (double)(first_lag + best) + offset[0];
    return audible ? top[0] : 0;
}

/* A cycle that an end of the recording cuts short would be mistimed. */
static void keep(search *s, double time, float period, double last_of_earlier_run) {
    const bool is_whole = time >= period / 2 && time + period / 2 <= s->sample_count;
    if (is_whole && time > last_of_earlier_run + NEAREST_LAG * period && s->count < s->capacity)
        s->times[s->count++] = time;
}

static void follow_pulses(search *s, const voiced_run *run, double time, int direction,
                          double last_of_earlier_run) {
    for (bool inside = true; inside;) {
        const float period = period_at(s->guide, run, time), match = step_one_cycle(s, &time, period, direction);
        inside = direction > 0 ? time <= run->end : time >= run->start;
        if (match > (inside ? LEAST_MATCH : LEAST_MATCH_OUTSIDE)) keep(s, time, period, last_of_earlier_run);
    }
}

/* Works outwards from the middle, where the voice is steadiest. */
static void search_run(search *s, const voiced_run *run) {
    const double middle = (run->start + run->end) / 2, earlier = s->count ? s->times[s->count - 1] : -1e9;
    const float period = period_at(s->guide, run, middle);
    const double anchor = loudest_instant(s, middle, period);
    const int32_t first = s->count;
    keep(s, anchor, period, earlier);
    follow_pulses(s, run, anchor, -1, earlier);
    for (int32_t low = first, high = s->count - 1; low < high; low++, high--) {
        double held = s->times[low];
        s->times[low] = s->times[high];
        s->times[high] = held;
    }
    follow_pulses(s, run, anchor, 1, earlier);
}

static float pulse_amplitude(const search *s, const double *time) {
    const double before = time[0] - time[-1], after = time[1] - time[0], longest = 2.0 * s->guide->longest_period;
    if (before > longest || after > longest) return 0;
    const int64_t start = floor_of(*time - AMPLITUDE_REACH * before);
    const int32_t length = (int32_t)(AMPLITUDE_REACH * (before + after)) + 2;
    const float *x = stretch_at(s, start, length);
    const vec rise = splat((float)(1 / (AMPLITUDE_REACH * before)));
    const vec fall = splat((float)(1 / (AMPLITUDE_REACH * after)));
    vec energy = {0}, weights = {0};
    for (int32_t n = 0; n < length; n += LANES) {
        vec distance = to_float(lane_indices() + n) + (float)((double)start - *time);
        vec weight = hann(distance * choose(distance < 0, rise, fall)), weighted = weight * load(x + n);
        energy += weighted * weighted;
        weights += weight * weight;
    }
    return __builtin_sqrtf(hold(sum_lanes(energy) / sum_lanes(weights), 0, 1e30f));
}

ev_status ev_pulses(const ev_pulse_guide *guide, const float *samples, int32_t sample_count, int32_t capacity,
                    double *times, float *amplitudes, int32_t *count, ev_scratch *scratch) {
    if (!within(guide->frame_count, 1, MAX_FRAMES) ||
        !within(guide->longest_period, SHORTEST_PERIOD, MAX_FRAME_SAMPLES / 2) || capacity < 0 ||
        !(guide->hop_samples >= 1 && guide->hop_samples <= MAX_FRAME_SAMPLES && guide->first_centre >= 0 &&
          guide->first_centre + (guide->frame_count - 1) * guide->hop_samples <= sample_count))
        return EV_BAD_ARGUMENT;
    arena memory = open_arena(scratch);
    search s = {guide, samples, sample_count, capacity, 0, times, NULL, NULL};
    s.stretch = take_floats(&memory, 3 * guide->longest_period + 8 + LAGS_PER_PASS);
    s.matches = take_floats(&memory, guide->longest_period + 8 + LAGS_PER_PASS);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    for (int32_t frame = 0; frame < guide->frame_count; frame++) {
        if (!(guide->periods[frame] > 0)) continue;
        const int32_t first = frame;
        while (frame + 1 < guide->frame_count && guide->periods[frame + 1] > 0) frame++;
        search_run(&s, &(voiced_run){first, frame, guide->first_centre + (first - 0.5) * guide->hop_samples,
                                     guide->first_centre + (frame + 0.5) * guide->hop_samples});
    }
    for (int32_t pulse = 0; pulse < s.count; pulse++)
        amplitudes[pulse] = within(pulse, 1, s.count - 2) ? pulse_amplitude(&s, times + pulse) : 0;
    *count = s.count;
    return EV_OK;
}
