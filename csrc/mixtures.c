/* Diagonal Gaussian mixtures: likelihoods, and the statistics that re-estimate them. */
#include "kernel.h"

#define MAX_FEATURES 1024
#define MAX_COMPONENTS 65536
/* Statistics are summed in single precision over this many vectors of frames, then in double. */
#define CHUNK_VECTORS 32

static bool is_valid(const ev_mixtures *mixtures, int32_t frame_count) {
    return within(frame_count, 1, MAX_FRAMES) && within(mixtures->feature_count, 1, MAX_FEATURES) &&
           within(mixtures->mixture_count, 1, MAX_COMPONENTS) &&
           within(mixtures->component_count, 1, MAX_COMPONENTS / mixtures->mixture_count);
}

INLINE void score_components(const ev_mixtures *mixtures, const vec *features, size_t first, int count,
                             vec *restrict log_densities) {
    const size_t feature_count = mixtures->feature_count;
    const float *parameters = mixtures->scales_and_offsets + first * feature_count * 2;
    vec sums[4] = {{0}};
    size_t d = 0;
    for (; d + 4 <= feature_count; d += 4) {
        for (int i = 0; i < count; i++) {
            const quad *pairs = (const quad *)(parameters + (i * feature_count + d) * 2);
#pragma GCC unroll 4
            for (int j = 0; j < 4; j++) {
                vec z = features[d + j] * pairs[j / 2][j % 2 * 2] + pairs[j / 2][j % 2 * 2 + 1];
                sums[i] += z * z;
            }
        }
    }
    for (; d < feature_count; d++) {
        for (int i = 0; i < count; i++) {
            const float *pair = parameters + (i * feature_count + d) * 2;
            vec z = features[d] * pair[0] + pair[1];
            sums[i] += z * z;
        }
    }
    for (int i = 0; i < count; i++) log_densities[first + i] = mixtures->log_constants[first + i] - sums[i];
}

/* Scores one vector of frames, from `first` on, against every component of every mixture. */
static void score_frames(const ev_mixtures *mixtures, const float *contours, int32_t frame_count, int32_t first,
                         vec *features, vec *log_densities) {
    for (size_t d = 0; d < (size_t)mixtures->feature_count; d++)
        features[d] = load_some(contours + d * frame_count + first, frame_count - first);
    const size_t total = (size_t)mixtures->mixture_count * mixtures->component_count;
    size_t component = 0;
    for (; component + 4 <= total; component += 4) score_components(mixtures, features, component, 4, log_densities);
    for (; component < total; component++) score_components(mixtures, features, component, 1, log_densities);
}

/* Returns log(sum(exp(terms))), and leaves each term as a multiple of the largest, which sum to *total. */
INLINE vec log_sum_exp(vec *terms, int32_t count, vec *total) {
    vec peak = terms[0];
    for (int32_t i = 1; i < count; i++) peak = vmax(terms[i], peak);
    vec sum = {0};
    for (int32_t i = 0; i < count; i++) sum += terms[i] = vexp(terms[i] - peak);
    *total = vmax(sum, splat(1));
    return peak + vlog(*total);
}

ev_status ev_mixture_log_likelihoods(const ev_mixtures *mixtures, const float *contours, int32_t frame_count,
                                     float *log_likelihoods, ev_scratch *scratch) {
    if (!is_valid(mixtures, frame_count)) return EV_BAD_ARGUMENT;
    const size_t mixture_count = mixtures->mixture_count, component_count = mixtures->component_count;
    arena memory = open_arena(scratch);
    vec *features = take_vectors(&memory, mixtures->feature_count);
    vec *terms = take_vectors(&memory, mixture_count * component_count);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    for (int32_t first = 0; first < frame_count; first += LANES) {
        score_frames(mixtures, contours, frame_count, first, features, terms);
        for (size_t mixture = 0; mixture < mixture_count; mixture++) {
            vec total, value = log_sum_exp(terms + mixture * component_count, (int32_t)component_count, &total);
            store_some(log_likelihoods + mixture * frame_count + first, value, frame_count - first);
        }
    }
    return EV_OK;
}

/* Adds one component's sums over a chunk, for `count` features. Chunk arrays are [row][CHUNK_VECTORS]. */
INLINE void add_moments(const vec *features, const vec *shares, int32_t vector_count, const float *parameters,
                        int count, double *moments) {
    vec firsts[4] = {{0}}, seconds[4] = {{0}};
    for (int32_t v = 0; v < vector_count; v++) {
        for (int i = 0; i < count; i++) {
            vec z = features[i * CHUNK_VECTORS + v] * parameters[2 * i] + parameters[2 * i + 1];
            vec weighted = z * shares[v];
            firsts[i] += weighted;
            seconds[i] += weighted * z;
        }
    }
    for (int i = 0; i < count; i++) {
        moments[2 * i] += sum_lanes(firsts[i]);
        moments[2 * i + 1] += sum_lanes(seconds[i]);
    }
}

static void add_chunk(const ev_mixtures *mixtures, const vec *features, const vec *shares, int32_t vector_count,
                      double *counts, double *moments) {
    const size_t feature_count = mixtures->feature_count;
    for (size_t component = 0; component < (size_t)mixtures->mixture_count * mixtures->component_count; component++) {
        const vec *own_shares = shares + component * CHUNK_VECTORS;
        const float *parameters = mixtures->scales_and_offsets + component * feature_count * 2;
        double *sums = moments + component * feature_count * 2;
        vec count = {0};
        for (int32_t v = 0; v < vector_count; v++) count += own_shares[v];
        counts[component] += sum_lanes(count);
        size_t d = 0;
        for (; d + 4 <= feature_count; d += 4)
            add_moments(features + d * CHUNK_VECTORS, own_shares, vector_count, parameters + 2 * d, 4, sums + 2 * d);
        for (; d < feature_count; d++)
            add_moments(features + d * CHUNK_VECTORS, own_shares, vector_count, parameters + 2 * d, 1, sums + 2 * d);
    }
}

ev_status ev_mixture_statistics(const ev_mixtures *mixtures, const float *contours, int32_t frame_count,
                                const float *occupancy, double *counts, double *moments, double *log_likelihood,
                                ev_scratch *scratch) {
    if (!is_valid(mixtures, frame_count)) return EV_BAD_ARGUMENT;
    const size_t mixture_count = mixtures->mixture_count, component_count = mixtures->component_count;
    const size_t feature_count = mixtures->feature_count;
    arena memory = open_arena(scratch);
    vec *features = take_vectors(&memory, feature_count);
    vec *terms = take_vectors(&memory, mixture_count * component_count);
    vec *chunk_features = take_vectors(&memory, feature_count * CHUNK_VECTORS);
    vec *chunk_shares = take_vectors(&memory, mixture_count * component_count * CHUNK_VECTORS);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    for (int32_t chunk = 0; chunk < frame_count; chunk += CHUNK_VECTORS * LANES) {
        const int32_t vector_count = min_int(CHUNK_VECTORS, vectors_for(frame_count - chunk));
        vec chunk_log_likelihood = {0};
        for (int32_t v = 0; v < vector_count; v++) {
            const int32_t first = chunk + v * LANES, left = frame_count - first;
            score_frames(mixtures, contours, frame_count, first, features, terms);
            for (size_t d = 0; d < feature_count; d++) chunk_features[d * CHUNK_VECTORS + v] = features[d];
            for (size_t mixture = 0; mixture < mixture_count; mixture++) {
                const size_t own = mixture * component_count;
                vec total, weight = occupancy ? load_some(occupancy + mixture * frame_count + first, left)
                                              : choose(lane_indices() < left, splat(1), splat(0));
                chunk_log_likelihood += weight * log_sum_exp(terms + own, (int32_t)component_count, &total);
                for (size_t i = own; i < own + component_count; i++)
                    chunk_shares[i * CHUNK_VECTORS + v] = terms[i] * (weight / total);
            }
        }
        *log_likelihood += sum_lanes(chunk_log_likelihood);
        add_chunk(mixtures, chunk_features, chunk_shares, vector_count, counts, moments);
    }
    return EV_OK;
}
