/* The vector layer. A kernel is written as scalar code over `vec`, with one frame in each lane. */
#ifndef EV_VECTOR_H
#define EV_VECTOR_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

#define INLINE static inline __attribute__((always_inline, unused))

typedef float vec __attribute__((vector_size(4 * LANES), may_alias));
typedef int32_t ivec __attribute__((vector_size(4 * LANES), may_alias)); /* also masks: a true lane is -1 */
typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));
typedef float unaligned_vec __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

INLINE int32_t min_int(int32_t a, int32_t b) { return a < b ? a : b; }
INLINE int32_t max_int(int32_t a, int32_t b) { return a > b ? a : b; }
INLINE int32_t vectors_for(int32_t count) { return (int32_t)(((int64_t)count + LANES - 1) / LANES); }

INLINE vec splat(float value) { return value - (vec){0}; }
INLINE vec load(const float *from) { return *(const unaligned_vec *)from; }
INLINE void store(float *to, vec value) { *(unaligned_vec *)to = value; }

/* Reads up to `count` floats; lanes past them are zero. */
INLINE vec load_some(const float *from, int32_t count) {
    if (count >= LANES) return load(from);
    float padded[LANES] = {0};
    for (int lane = 0; lane < LANES; lane++)
        if (lane < count) padded[lane] = from[lane];
    return load(padded);
}

INLINE void store_some(float *to, vec value, int32_t count) {
    if (count >= LANES) {
        store(to, value);
        return;
    }
    float padded[LANES];
    store(padded, value);
    for (int lane = 0; lane < LANES; lane++)
        if (lane < count) to[lane] = padded[lane];
}

INLINE ivec lane_indices(void) {
    ivec indices = {0};
    for (int lane = 0; lane < LANES; lane++) indices[lane] = lane;
    return indices;
}

INLINE ivec choose_int(ivec mask, ivec yes, ivec no) { return (mask & yes) | (~mask & no); }
INLINE vec choose(ivec mask, vec yes, vec no) { return (vec)choose_int(mask, (ivec)yes, (ivec)no); }
INLINE vec to_float(ivec value) { return __builtin_convertvector(value, vec); }
INLINE vec vabs(vec value) { return (vec)((ivec)value & 0x7fffffff); }
/* Both give `b` where either is NaN. */
INLINE vec vmax(vec a, vec b) { return choose(a > b, a, b); }
INLINE vec vmin(vec a, vec b) { return choose(a < b, a, b); }

/* NaN becomes `lowest`, so the result is safe to turn into an index. */
INLINE vec vclamp(vec value, float lowest, float highest) {
    return vmin(vmax(value, splat(lowest)), splat(highest));
}
INLINE ivec to_int(vec value) { return __builtin_convertvector(value, ivec); }

/* The nearest whole number, for values within 2^22 of zero. */
INLINE vec vround(vec value) { return (value + 12582912.0f) - 12582912.0f; }

INLINE vec vsqrt(vec value) {
    for (int lane = 0; lane < LANES; lane++) value[lane] = __builtin_sqrtf(value[lane]);
    return value;
}

/* Natural logarithm of positive normal numbers, good to 2e-7 relative. */
INLINE vec vlog(vec value) {
    const int32_t root_half_bits = 0x3f3504f3;
    ivec offset_bits = (ivec)((uvec)value - (uint32_t)root_half_bits);
    vec mantissa = (vec)((offset_bits & 0x007fffff) + root_half_bits); /* from sqrt(1/2) to sqrt(2) */
    vec ratio = (mantissa - 1.0f) / (mantissa + 1.0f), square = ratio * ratio;
    vec atanh_series = 2.0f + square * (2.0f / 3 + square * (2.0f / 5 + square * (2.0f / 7)));
    return to_float(offset_bits >> 23) * 0.69314718f + ratio * atanh_series;
}

/* exp of values up to 88, good to 4e-6 relative and better near zero. Under -87, and for NaN, it gives 0. */
INLINE vec vexp(vec value) {
    const float rounder = 12582912.0f; /* 1.5 * 2^23: adding it leaves the nearest integer in the low bits */
    vec rounded = value * 1.44269504f + rounder;
    vec rest = value - (rounded - rounder) * 0.69314718f;
    vec series = 1.0f / 24 + rest * (1.0f / 120 + rest * (1.0f / 720));
    series = 1.0f + rest * (1.0f + rest * (0.5f + rest * (1.0f / 6 + rest * series)));
    return (vec)((ivec)((uvec)series + ((uvec)rounded << 23)) & (value > -87.0f));
}

/* 10 log10 of a power. Zero, infinity and NaN give finite values. */
INLINE vec decibels(vec power) { return vlog(vclamp(power, 1e-30f, 1e30f)) * 4.3429448f; }

/* The height of the parabola through three points, at its top or at most `reach` from the middle point. */
INLINE vec parabola_top(vec before, vec middle, vec after, float reach, vec *offset) {
    vec slope = 0.5f * (after - before), bend = 2.0f * middle - before - after;
    *offset = vclamp(slope / vmax(bend, splat(1e-20f)), -reach, reach);
    return middle + *offset * (slope - 0.5f * bend * *offset);
}

/* ---- The only code that differs by width: moving between four-float pieces and whole vectors ---- */

typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

#if LANES == 4
#define EACH_QUAD(a, b, c, d) a, b, c, d
INLINE vec join_quads(const float *const rows[], int32_t at) { return *(const quad *)(rows[0] + at); }
INLINE quad fold_to_quad(vec value) { return value; }
#else
typedef float octet __attribute__((vector_size(32)));
INLINE octet join_two_quads(const float *const rows[], int32_t at) {
    quad low = *(const quad *)(rows[0] + at), high = *(const quad *)(rows[4] + at);
    return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
}
INLINE quad fold_octet(octet value) {
    return __builtin_shufflevector(value, value, 0, 1, 2, 3) + __builtin_shufflevector(value, value, 4, 5, 6, 7);
}
#define QUAD_AT(base, i) (base + (i) % 4 + (i) / 4 * LANES)
#define ONE_QUAD(base, a, b, c, d) QUAD_AT(base, a), QUAD_AT(base, b), QUAD_AT(base, c), QUAD_AT(base, d)
#if LANES == 8
#define EACH_QUAD(...) ONE_QUAD(0, __VA_ARGS__), ONE_QUAD(4, __VA_ARGS__)
INLINE vec join_quads(const float *const rows[], int32_t at) { return join_two_quads(rows, at); }
INLINE quad fold_to_quad(vec value) { return fold_octet(value); }
#else
#define EACH_QUAD(...) \
    ONE_QUAD(0, __VA_ARGS__), ONE_QUAD(4, __VA_ARGS__), ONE_QUAD(8, __VA_ARGS__), ONE_QUAD(12, __VA_ARGS__)
INLINE vec join_quads(const float *const rows[], int32_t at) {
    return __builtin_shufflevector(join_two_quads(rows, at), join_two_quads(rows + 8, at), 0, 1, 2, 3, 4, 5, 6,
                                   7, 8, 9, 10, 11, 12, 13, 14, 15);
}
INLINE quad fold_to_quad(vec value) {
    return fold_octet(__builtin_shufflevector(value, value, 0, 1, 2, 3, 4, 5, 6, 7) +
                      __builtin_shufflevector(value, value, 8, 9, 10, 11, 12, 13, 14, 15));
}
#endif
#endif

INLINE float sum_lanes(vec value) {
    quad folded = fold_to_quad(value);
    return (folded[0] + folded[2]) + (folded[1] + folded[3]);
}

INLINE bool any_lane(ivec mask) { return sum_lanes(to_float(mask)) != 0; }

/* The transposing load: columns[n][lane] = rows[lane][at + n] for n from 0 to 3. */
INLINE void load_four_columns(const float *const rows[LANES], int32_t at, vec columns[4]) {
    vec a = join_quads(rows, at), b = join_quads(rows + 1, at);
    vec c = join_quads(rows + 2, at), d = join_quads(rows + 3, at);
    vec ab_low = __builtin_shufflevector(a, b, EACH_QUAD(0, 4, 1, 5));
    vec ab_high = __builtin_shufflevector(a, b, EACH_QUAD(2, 6, 3, 7));
    vec cd_low = __builtin_shufflevector(c, d, EACH_QUAD(0, 4, 1, 5));
    vec cd_high = __builtin_shufflevector(c, d, EACH_QUAD(2, 6, 3, 7));
    columns[0] = __builtin_shufflevector(ab_low, cd_low, EACH_QUAD(0, 1, 4, 5));
    columns[1] = __builtin_shufflevector(ab_low, cd_low, EACH_QUAD(2, 3, 6, 7));
    columns[2] = __builtin_shufflevector(ab_high, cd_high, EACH_QUAD(0, 1, 4, 5));
    columns[3] = __builtin_shufflevector(ab_high, cd_high, EACH_QUAD(2, 3, 6, 7));
}

INLINE vec load_column(const float *const rows[LANES], int32_t at) {
    vec column = {0};
    for (int lane = 0; lane < LANES; lane++) column[lane] = rows[lane][at];
    return column;
}

#endif
