/* The HMM recursions that work in logarithms: Viterbi, and the forward algorithm for sparse chains. */
#include "markov.h"

int32_t longest_valid_sequence(const ev_chain *chain, const ev_sequences *sequences) {
    if (!within(chain->state_count, 1, MAX_STATES) || !within(sequences->frame_count, 1, MAX_FRAMES) ||
        !within(sequences->column_count, sequences->columns ? 1 : sequences->frame_count, MAX_FRAMES))
        return 0;
    int64_t total = 0;
    int32_t longest = 0;
    for (int32_t i = 0; i < sequences->sequence_count; i++) {
        if (sequences->lengths[i] < 1) return 0;
        total += sequences->lengths[i];
        longest = max_int(longest, sequences->lengths[i]);
    }
    int32_t strays = 0;
    for (int32_t t = 0; sequences->columns && t < sequences->frame_count; t++)
        strays |= (uint32_t)sequences->columns[t] >= (uint32_t)sequences->column_count;
    return total == sequences->frame_count && !strays ? longest : 0;
}

/* Writes each state's log score for arriving from `previous`: by its best path, noting where that came from,
 * or by all paths if came_from is NULL. */
static void arrive(const ev_chain *chain, const float *previous, vec *scores, ivec *came_from) {
    const int32_t state_count = chain->state_count;
    for (int32_t to = 0; to < state_count; to += LANES) {
        const float *transitions = chain->log_transitions + to;
        vec best = splat(4 * LOG_ZERO), total = {0};
        ivec best_source = {0};
        for (int32_t from = 0; from < state_count; from++) {
            vec score = previous[from] + load_some(transitions + from * state_count, state_count - to);
            best_source = choose_int(score > best, (ivec){0} + from, best_source);
            best = vmax(score, best);
        }
        if (came_from) {
            came_from[to / LANES] = best_source;
        } else {
            for (int32_t from = 0; from < state_count; from++)
                total += vexp(previous[from] + load_some(transitions + from * state_count, state_count - to) - best);
            best += vlog(vmax(total, splat(1)));
        }
        scores[to / LANES] = best;
    }
}

/* Runs one sequence. Leaves the last frame's scores in `previous`, less the returned offset, so that the
 * best is zero. `came_from` is NULL, or has a row of state vectors for each frame. */
static double run(const ev_chain *chain, const ev_sequences *sequences, int32_t first, int32_t length,
                  float *previous, vec *scores, ivec *came_from) {
    const size_t state_count = chain->state_count;
    double offset = 0;
    for (int32_t t = 0; t < length; t++) {
        if (t) arrive(chain, previous, scores, came_from ? came_from + (size_t)t * vectors_for(chain->state_count) : NULL);
        const float *arrivals = t ? as_floats(scores) : chain->log_start;
        const float *emissions = sequences->log_emissions + column_at(sequences, first + t);
        float peak = 4 * LOG_ZERO;
        for (size_t state = 0; state < state_count; state++) {
            previous[state] = arrivals[state] + emissions[state * sequences->column_count];
            peak = previous[state] > peak ? previous[state] : peak;
        }
        for (size_t state = 0; state < state_count; state++) previous[state] -= peak;
        offset += peak;
    }
    return offset;
}

ev_status log_domain_likelihoods(const ev_chain *chain, const ev_sequences *sequences, double *log_likelihoods,
                                 ev_scratch *scratch) {
    arena memory = open_arena(scratch);
    float *previous = take_floats(&memory, chain->state_count);
    vec *scores = take_vectors(&memory, vectors_for(chain->state_count));
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;

    for (int32_t i = 0, first = 0; i < sequences->sequence_count; first += sequences->lengths[i++]) {
        double offset = run(chain, sequences, first, sequences->lengths[i], previous, scores, NULL);
        vec total = {0};
        for (int32_t state = 0; state < chain->state_count; state++) total += vexp(splat(previous[state]));
        log_likelihoods[i] = offset + vlog(vmax(total, splat(1)))[0];
    }
    return EV_OK;
}

ev_status ev_hmm_best_states(const ev_chain *chain, const ev_sequences *sequences, int32_t *states,
                             ev_scratch *scratch) {
    const int32_t longest = longest_valid_sequence(chain, sequences);
    if (!longest) return EV_BAD_ARGUMENT;
    const size_t row_vectors = vectors_for(chain->state_count);
    arena memory = open_arena(scratch);
    float *previous = take_floats(&memory, chain->state_count);
    vec *scores = take_vectors(&memory, row_vectors);
    ivec *came_from = (ivec *)take_vectors(&memory, longest * row_vectors);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;

    for (int32_t i = 0, first = 0; i < sequences->sequence_count; first += sequences->lengths[i++]) {
        run(chain, sequences, first, sequences->lengths[i], previous, scores, came_from);
        int32_t state = 0;
        for (int32_t other = 1; other < chain->state_count; other++)
            if (previous[other] > previous[state]) state = other;
        for (int32_t t = sequences->lengths[i] - 1; t > 0; t--) {
            states[first + t] = state;
            state = came_from[t * row_vectors + state / LANES][state % LANES];
        }
        states[first] = state;
    }
    return EV_OK;
}
