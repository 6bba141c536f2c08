/* Vector quantisation. The nearest codeword c to x is the one with the largest x.c - c.c / 2. */
#include "kernel.h"

#define MAX_CODEBOOK_SIDE 65536
/* Vectors of frames handled together, so that each codeword value is loaded once for them all. */
#define GROUP 2

typedef struct {
    vec closeness[GROUP];
    ivec symbol[GROUP];
} nearest;

INLINE void try_codewords(const float *codewords, const float *half_norms, size_t feature_count,
                          const vec *features, int32_t first, int count, nearest *best) {
    vec closeness[4][GROUP];
    for (int i = 0; i < count; i++)
        for (int g = 0; g < GROUP; g++) closeness[i][g] = splat(-half_norms[first + i]);
    for (size_t d = 0; d < feature_count; d++)
        for (int i = 0; i < count; i++)
            for (int g = 0; g < GROUP; g++)
                closeness[i][g] += features[d * GROUP + g] * codewords[(first + i) * feature_count + d];
    for (int i = 0; i < count; i++) {
        for (int g = 0; g < GROUP; g++) {
            ivec closer = closeness[i][g] > best->closeness[g];
            best->symbol[g] = choose_int(closer, (ivec){0} + (first + i), best->symbol[g]);
            best->closeness[g] = choose(closer, closeness[i][g], best->closeness[g]);
        }
    }
}

ev_status ev_nearest_codewords(const float *codewords, int32_t codeword_count, int32_t feature_count,
                               const float *contours, int32_t frame_count, int32_t *symbols,
                               float *squared_distances, double *sums, ev_scratch *scratch) {
    if (!within(codeword_count, 1, MAX_CODEBOOK_SIDE) || !within(feature_count, 1, MAX_CODEBOOK_SIDE) ||
        !within(frame_count, 1, MAX_FRAMES))
        return EV_BAD_ARGUMENT;
    const size_t width = feature_count;
    arena memory = open_arena(scratch);
    vec *features = take_vectors(&memory, width * GROUP);
    float *half_norms = take_floats(&memory, codeword_count);
    if (!scratch_suffices(&memory)) return EV_NEED_SCRATCH;
    FLUSH_DENORMALS();

    for (size_t k = 0; k < (size_t)codeword_count; k++) {
        float norm = 0;
        for (size_t d = 0; d < width; d++) norm += codewords[k * width + d] * codewords[k * width + d];
        half_norms[k] = norm / 2;
    }
    for (int32_t first = 0; first < frame_count; first += GROUP * LANES) {
        nearest best;
        vec norms[GROUP] = {{0}};
        for (int g = 0; g < GROUP; g++) {
            const int32_t start = min_int(first + g * LANES, frame_count);
            best.closeness[g] = splat(-3e38f);
            best.symbol[g] = (ivec){0};
            for (size_t d = 0; d < width; d++) {
                vec value = features[d * GROUP + g] = load_some(contours + d * frame_count + start, frame_count - start);
                norms[g] += value * value;
            }
        }
        int32_t k = 0;
        for (; k + 4 <= codeword_count; k += 4) try_codewords(codewords, half_norms, width, features, k, 4, &best);
        for (; k < codeword_count; k++) try_codewords(codewords, half_norms, width, features, k, 1, &best);

        for (int g = 0; g < GROUP; g++) {
            const int32_t start = min_int(first + g * LANES, frame_count), left = frame_count - start;
            store_some(squared_distances + start, vmax(splat(0), norms[g] - 2 * best.closeness[g]), left);
            for (int lane = 0; lane < LANES; lane++)
                if (lane < left) symbols[start + lane] = best.symbol[g][lane];
        }
        for (int32_t t = 0; sums && t < min_int(GROUP * LANES, frame_count - first); t++) {
            double *row = sums + symbols[first + t] * width;
            for (size_t d = 0; d < width; d++) row[d] += ((const float *)features)[d * GROUP * LANES + t];
        }
    }
    return EV_OK;
}
