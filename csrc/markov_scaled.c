/* Forward and backward recursions on rescaled probabilities, which need no exp or log between frames.
 * Single precision is safe while every state can be reached with a probability of at least 1e-12. */
#include "markov.h"

#define LOG_SMALLEST_PROBABILITY -27.631f
#define FRAMES_PER_PARTIAL_SUM 256

/* A "row" holds one value for each state, in row_vectors vectors whose spare lanes are zero. */
typedef struct {
    int32_t state_count;
    size_t row_vectors;
    vec *start;        /* one row */
    vec *leaving;      /* a row for each state: where it goes */
    vec *entering;     /* a row for each state: where it is reached from */
    vec *emissions;    /* a row for each column, divided by its largest value */
    float *log_peaks;  /* for each column, the log of that value */
    vec *forward;      /* rows, each scaled by the total of the row before */
    float *totals;     /* each frame's sum over its forward row */
} trellis;

static trellis take_trellis(arena *memory, const ev_chain *chain, const ev_sequences *sequences, int32_t longest,
                            size_t forward_rows) {
    trellis lattice = {.state_count = chain->state_count, .row_vectors = vectors_for(chain->state_count)};
    lattice.start = take_vectors(memory, lattice.row_vectors);
    lattice.leaving = take_vectors(memory, lattice.row_vectors * chain->state_count);
    lattice.entering = take_vectors(memory, lattice.row_vectors * chain->state_count);
    lattice.emissions = take_vectors(memory, lattice.row_vectors * sequences->column_count);
    lattice.log_peaks = take_floats(memory, sequences->column_count);
    lattice.forward = take_vectors(memory, lattice.row_vectors * forward_rows);
    lattice.totals = take_floats(memory, longest);
    return lattice;
}

static void exp_row(const float *logs, int32_t count, vec *row) {
    for (int32_t i = 0; i < count; i += LANES) {
        vec probability = vexp(vmax(load_some(logs + i, count - i), splat(LOG_SMALLEST_PROBABILITY)));
        row[i / LANES] = choose(lane_indices() < count - i, probability, splat(0));
    }
}

static void fill_tables(const trellis *lattice, const ev_chain *chain, const ev_sequences *sequences) {
    const size_t state_count = chain->state_count, row_vectors = lattice->row_vectors;
    const size_t row_floats = row_vectors * LANES;
    const int32_t column_count = sequences->column_count;
    exp_row(chain->log_start, chain->state_count, lattice->start);
    for (size_t from = 0; from < state_count; from++)
        exp_row(chain->log_transitions + from * state_count, chain->state_count, lattice->leaving + from * row_vectors);
    for (size_t to = 0; to < state_count; to++)
        for (size_t from = 0; from < row_floats; from++)
            as_floats(lattice->entering)[to * row_floats + from] =
                from < state_count ? as_floats(lattice->leaving)[from * row_floats + to] : 0;

    for (int32_t first = 0; first < column_count; first += LANES) {
        const int32_t count = min_int(LANES, column_count - first);
        const float *logs = sequences->log_emissions + first;
        vec *rows = lattice->emissions + first * row_vectors, peak = load_some(logs, count);
        for (size_t state = 1; state < state_count; state++) peak = vmax(load_some(logs + state * column_count, count), peak);
        store(lattice->log_peaks + first, peak);
        for (int32_t lane = 0; lane < count; lane++) rows[(lane + 1) * row_vectors - 1] = (vec){0};
        for (size_t state = 0; state < state_count; state++) {
            float scaled[LANES];
            store(scaled, vexp(load_some(logs + state * column_count, count) - peak));
            for (int32_t lane = 0; lane < count; lane++) as_floats(rows)[lane * row_floats + state] = scaled[lane];
        }
    }
}

/* One vector of the product of a row and a matrix of rows. Two chains of sums halve the latency. */
INLINE vec times_matrix(const float *row, const vec *matrix, size_t state_count, size_t row_vectors) {
    vec even = row[0] * matrix[0], odd = {0};
    for (size_t i = 1; i + 1 < state_count; i += 2) {
        odd += row[i] * matrix[i * row_vectors];
        even += row[i + 1] * matrix[(i + 1) * row_vectors];
    }
    if (state_count % 2 == 0) odd += row[state_count - 1] * matrix[(state_count - 1) * row_vectors];
    return even + odd;
}

/* Returns the sequence's log-likelihood. Frame t's row is kept at t & row_mask: 1 keeps two rows, -1 all. */
INLINE double forward_rows(const trellis *lattice, const ev_sequences *sequences, int32_t first, int32_t length,
                           int32_t row_mask, size_t row_vectors) {
    double log_likelihood = 0;
    float scale = 1, *previous = NULL;
    for (int32_t t = 0; t < length; t++) {
        const size_t column = column_at(sequences, first + t);
        vec *row = lattice->forward + (t & row_mask) * row_vectors, total = {0};
        for (size_t v = 0; v < row_vectors; v++) {
            vec arrivals = t ? times_matrix(previous, lattice->leaving + v, lattice->state_count, row_vectors)
                             : lattice->start[v];
            total += row[v] = arrivals * lattice->emissions[column * row_vectors + v] * scale;
        }
        previous = as_floats(row);
        lattice->totals[t] = sum_lanes(total);
        scale = 1 / lattice->totals[t];
        log_likelihood += lattice->log_peaks[column];
    }
    for (int32_t t = 0; t < length; t += LANES)
        log_likelihood += sum_lanes(vlog(choose(lane_indices() < length - t, load(lattice->totals + t), splat(1))));
    return log_likelihood;
}

static double run_forward(const trellis *lattice, const ev_sequences *sequences, int32_t first, int32_t length,
                          int32_t row_mask) {
    if (lattice->row_vectors == 1) return forward_rows(lattice, sequences, first, length, row_mask, 1);
    return forward_rows(lattice, sequences, first, length, row_mask, lattice->row_vectors);
}

static bool is_dense(const ev_chain *chain) {
    bool dense = true;
    for (int32_t i = 0; i < chain->state_count; i++) dense &= chain->log_start[i] >= LOG_SMALLEST_PROBABILITY;
    for (int32_t i = 0; i < chain->state_count * chain->state_count; i++)
        dense &= chain->log_transitions[i] >= LOG_SMALLEST_PROBABILITY;
    return dense;
}

ev_status ev_hmm_log_likelihoods(const ev_chain *chain, const ev_sequences *sequences, double *log_likelihoods,
                                 ev_scratch *scratch) {
    const int32_t longest = longest_valid_sequence(chain, sequences);
    if (!longest) return EV_BAD_ARGUMENT;
    FLUSH_DENORMALS();
    if (!is_dense(chain)) return log_domain_likelihoods(chain, sequences, log_likelihoods, scratch);
    arena memory = open_arena(scratch);
    const trellis lattice = take_trellis(&memory, chain, sequences, longest, 2);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;

    fill_tables(&lattice, chain, sequences);
    for (int32_t i = 0, first = 0; i < sequences->sequence_count; first += sequences->lengths[i++])
        log_likelihoods[i] = run_forward(&lattice, sequences, first, sequences->lengths[i], 1);
    return EV_OK;
}

typedef struct {
    vec *backward, *onward; /* one row each */
    vec *visits;            /* a row for each column */
    vec *moves;             /* a row for each state, still to be multiplied by its transitions */
    double *start_counts, *transition_counts;
} tally;

static void flush_moves(const trellis *lattice, const tally *counts) {
    const size_t state_count = lattice->state_count, row_floats = lattice->row_vectors * LANES;
    for (size_t from = 0; from < state_count; from++)
        for (size_t to = 0; to < state_count; to++)
            counts->transition_counts[from * state_count + to] +=
                as_floats(counts->moves)[from * row_floats + to] * as_floats(lattice->leaving)[from * row_floats + to];
    for (size_t v = 0; v < state_count * lattice->row_vectors; v++) counts->moves[v] = (vec){0};
}

INLINE void run_backward(const trellis *lattice, const ev_sequences *sequences, int32_t first, int32_t length,
                         const tally *counts, size_t row_vectors) {
    const size_t state_count = lattice->state_count;
    vec *backward = counts->backward, *onward = counts->onward;
    for (int32_t t = length - 1; t >= 0; t--) {
        const size_t column = column_at(sequences, first + t);
        const float scale = 1 / lattice->totals[t];
        vec *row = lattice->forward + t * row_vectors;
        for (size_t v = 0; v < row_vectors; v++) {
            row[v] *= scale;
            backward[v] = t == length - 1 ? splat(1)
                                          : times_matrix(as_floats(onward), lattice->entering + v, state_count, row_vectors);
            counts->visits[column * row_vectors + v] += row[v] * backward[v];
        }
        for (size_t from = 0; t < length - 1 && from < state_count; from++)
            for (size_t v = 0; v < row_vectors; v++) counts->moves[from * row_vectors + v] += as_floats(row)[from] * onward[v];
        for (size_t v = 0; v < row_vectors; v++) onward[v] = backward[v] * (lattice->emissions[column * row_vectors + v] * scale);
        if (t % FRAMES_PER_PARTIAL_SUM == 0) flush_moves(lattice, counts);
    }
    for (size_t state = 0; state < state_count; state++)
        counts->start_counts[state] += as_floats(lattice->forward)[state] * as_floats(backward)[state];
}

ev_status ev_hmm_statistics(const ev_chain *chain, const ev_sequences *sequences, double *log_likelihoods,
                            float *occupancy, double *start_counts, double *transition_counts,
                            ev_scratch *scratch) {
    const int32_t longest = longest_valid_sequence(chain, sequences);
    if (!longest) return EV_BAD_ARGUMENT;
    const size_t state_count = chain->state_count, column_count = sequences->column_count;
    arena memory = open_arena(scratch);
    const trellis lattice = take_trellis(&memory, chain, sequences, longest, longest);
    const size_t row_vectors = lattice.row_vectors;
    tally counts = {.start_counts = start_counts, .transition_counts = transition_counts};
    counts.backward = take_vectors(&memory, row_vectors);
    counts.onward = take_vectors(&memory, row_vectors);
    counts.visits = take_vectors(&memory, row_vectors * column_count);
    counts.moves = take_vectors(&memory, row_vectors * state_count);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    fill_tables(&lattice, chain, sequences);
    for (size_t v = 0; v < row_vectors * column_count; v++) counts.visits[v] = (vec){0};
    for (size_t v = 0; v < row_vectors * state_count; v++) counts.moves[v] = (vec){0};
    for (int32_t i = 0, first = 0; i < sequences->sequence_count; first += sequences->lengths[i++]) {
        log_likelihoods[i] = run_forward(&lattice, sequences, first, sequences->lengths[i], -1);
        if (row_vectors == 1)
            run_backward(&lattice, sequences, first, sequences->lengths[i], &counts, 1);
        else
            run_backward(&lattice, sequences, first, sequences->lengths[i], &counts, row_vectors);
    }
    for (size_t column = 0; column < column_count; column++)
        for (size_t state = 0; state < state_count; state++)
            occupancy[state * column_count + column] = as_floats(counts.visits + column * row_vectors)[state];
    return EV_OK;
}
