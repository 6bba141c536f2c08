/* libFuzzer harness for the cepstra, contour, mixture, codebook and HMM kernels. Every array has exactly the
 * size that the header promises, so a sanitizer sees any stray access. docs/architecture.md gives the command. */
#include <stdlib.h>
#include <string.h>

#include "edgevoice.h"

static const uint8_t *input;
static size_t input_size, input_position, allocation_count;
static void *allocations[32];
static ev_scratch scratch;

static uint8_t next_byte(void) { return input[input_position++ % input_size]; }

/* From -1, so that invalid sizes come up too. */
static int32_t next_size(int32_t most) {
    int32_t high = next_byte();
    return (high * 256 + next_byte()) % (most + 2) - 1;
}

static size_t times(int64_t a, int64_t b) { return a > 0 && b > 0 ? (size_t)(a * b) : 0; }

static void *zeros(size_t count, size_t bytes_each) { return allocations[allocation_count++] = calloc(count, bytes_each); }

/* Either modest values, or arbitrary bits with their NaN, infinities and denormals. */
static float *floats(size_t count) {
    float *values = zeros(count, sizeof(float));
    const int is_wild = next_byte() % 4 == 0;
    for (size_t i = 0; i < count; i++) {
        if (is_wild)
            for (size_t byte = 0; byte < sizeof(float); byte++) ((uint8_t *)(values + i))[byte] = next_byte();
        else
            values[i] = (float)(int8_t)next_byte() / 8;
    }
    return values;
}

#define CALL(kernel, ...)                                     \
    while (kernel(__VA_ARGS__, &scratch) == EV_NEED_SCRATCH) { \
        scratch.memory = zeros(scratch.needed_bytes, 1);      \
        scratch.capacity_bytes = scratch.needed_bytes;        \
    }

static void fuzz_cepstra(void) {
    ev_fft fft = {.size = (2 << next_byte() % 10) + (next_byte() == 255)};
    fft.twiddles = floats(fft.size / 16 * 14);
    fft.unit_circle = floats((fft.size / 4 + 1) * 2);
    int32_t *position = zeros(fft.size / 2, sizeof(int32_t));
    for (int32_t k = 0; k < fft.size / 2; k++) position[k] = k;
    fft.position = position;

    ev_cepstra_plan plan = {.fft = &fft, .frame_samples = next_size(fft.size + 1), .hop_samples = next_size(40)};
    plan.filter_count = next_size(6), plan.coefficient_count = next_size(6), plan.lpc_order = next_size(66);
    int32_t *bins = zeros(times(plan.filter_count, 2), sizeof(int32_t));
    size_t weight_count = 0;
    for (size_t i = 0; i < times(plan.filter_count, 2); i++) {
        bins[i] = next_size(fft.size / 3);
        weight_count += times(bins[i], i % 2);
    }
    plan.filter_bins = bins, plan.filter_weights = floats(weight_count), plan.power_floor = 1e-10f;
    plan.window = floats(times(plan.frame_samples, 1));
    plan.projection = next_byte() % 4 ? floats(times(plan.coefficient_count, plan.filter_count)) : NULL;
    const int32_t frames = next_size(35);
    const int64_t sample_count = (int64_t)times(frames - 1, plan.hop_samples) + plan.frame_samples + next_size(2);
    float *samples = floats(times(sample_count, 1)), *moments = next_byte() % 4 ? floats(times(frames, 3)) : NULL;
    float *cepstra = floats(times(frames, plan.coefficient_count));
    CALL(ev_cepstra, &plan, samples, sample_count, frames, cepstra, moments);
}

static void fuzz_contours(void) {
    const int32_t rows = next_size(4), frames = next_size(1100), reach = next_size(17);
    float *contours = floats(times(rows, frames)), *deltas = floats(times(rows, frames));
    double *means = zeros(times(rows, 1), sizeof(double));
    CALL(ev_deltas, contours, rows, frames, reach, deltas);
    CALL(ev_contour_means, contours, rows, frames, reach % 2, means);
}

static void fuzz_mixtures_and_codebooks(void) {
    ev_mixtures mixtures = {.mixture_count = next_size(3), .component_count = next_size(6)};
    const int32_t features = mixtures.feature_count = next_size(9), frames = next_size(600);
    const size_t components = times(mixtures.mixture_count, mixtures.component_count);
    mixtures.scales_and_offsets = floats(2 * times(components, features));
    mixtures.log_constants = floats(components);
    float *contours = floats(times(features, frames)), *by_mixture = floats(times(mixtures.mixture_count, frames));
    double *counts = zeros(components, sizeof(double)), total = 0;
    double *sums = zeros(2 * times(components, features), sizeof(double));
    const float *occupancy = next_byte() % 2 ? by_mixture : NULL;
    CALL(ev_mixture_statistics, &mixtures, contours, frames, occupancy, counts, sums, &total);
    CALL(ev_mixture_log_likelihoods, &mixtures, contours, frames, by_mixture);

    float *codewords = floats(times(components, features)), *distances = floats(times(frames, 1));
    int32_t *symbols = zeros(times(frames, 1), sizeof(int32_t));
    double *cell_sums = occupancy ? zeros(times(components, features), sizeof(double)) : NULL;
    CALL(ev_nearest_codewords, codewords, (int32_t)components, features, contours, frames, symbols, distances, cell_sums);
}

static void fuzz_chains(void) {
    const int32_t states = next_size(20), count = next_size(3);
    ev_chain chain = {.state_count = states, .log_start = floats(times(states, 1))};
    chain.log_transitions = floats(times(states, states));
    int32_t *lengths = zeros(times(count, 1), sizeof(int32_t)), frames = next_byte() == 255;
    for (int32_t i = 0; i < count; i++) frames += lengths[i] = next_size(280);
    int32_t *columns = next_byte() % 2 ? zeros(times(frames, 1), sizeof(int32_t)) : NULL;
    const int32_t column_count = columns ? next_size(40) : frames + next_size(1);
    for (int32_t t = 0; columns && t < frames; t++) columns[t] = next_byte() % (column_count > 0 ? column_count : 1);
    if (columns && frames > 0 && next_byte() == 255) columns[frames - 1] = next_size(50);
    ev_sequences sequences = {count, lengths, frames, columns, column_count, floats(times(states, column_count))};

    double *likelihoods = zeros(times(count, 1), sizeof(double)), *starts = zeros(times(states, 1), sizeof(double));
    double *moves = zeros(times(states, states), sizeof(double));
    float *occupancy = floats(times(states, column_count));
    int32_t *path = zeros(times(frames, 1), sizeof(int32_t));
    CALL(ev_hmm_best_states, &chain, &sequences, path);
    scratch = (ev_scratch){0};
    CALL(ev_hmm_log_likelihoods, &chain, &sequences, likelihoods);
    CALL(ev_hmm_statistics, &chain, &sequences, likelihoods, occupancy, starts, moves);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static void (*const targets[])(void) = {fuzz_cepstra, fuzz_contours, fuzz_mixtures_and_codebooks, fuzz_chains};
    if (!size) return 0;
    input = bytes, input_size = size, input_position = 0, scratch = (ev_scratch){0};
    targets[next_byte() % 4]();
    while (allocation_count) free(allocations[--allocation_count]);
    return 0;
}
