#include "lpc.h"

/* White noise 50 dB down keeps the recursion stable in single precision. */
#define NOISE_FLOOR 1e-5f

static vec correlate(const vec *a, const vec *b, int32_t length) {
    vec sums[4] = {{0}};
    int32_t n = 0;
    for (; n + 4 <= length; n += 4)
        for (int i = 0; i < 4; i++) sums[i] += a[n + i] * b[n + i];
    for (; n < length; n++) sums[0] += a[n] * b[n];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void correlate_lags(const vec *a, const vec *b, int32_t length, int32_t lag_count, vec *restrict products) {
    for (int32_t lag = 0; lag < lag_count; lag += LAGS_AT_ONCE) {
        vec sums[LAGS_AT_ONCE] = {{0}};
        const vec *near = a, *far = b + lag;
        for (; near + 4 <= a + length; near += 4, far += 4)
#pragma GCC unroll 4
            for (int n = 0; n < 4; n++)
#pragma GCC unroll 8
                for (int i = 0; i < LAGS_AT_ONCE; i++) sums[i] += near[n] * far[n + i];
        for (; near < a + length; near++, far++)
            for (int i = 0; i < LAGS_AT_ONCE; i++) sums[i] += *near * far[i];
        for (int i = 0; i < LAGS_AT_ONCE; i++) products[lag + i] = sums[i];
    }
}

void fit_inverse_filter(const vec *frame, int32_t length, int32_t order, vec *filter) {
    vec correlation[MAX_LPC_ORDER + 1];
    vec error = correlate(frame, frame, length) * (1 + NOISE_FLOOR);
    for (int32_t lag = 1; lag <= order; lag++)
        correlation[lag] = correlate(frame, frame + min_int(lag, length), length - lag);
    filter[0] = splat(1);
    for (int32_t step = 1; step <= order; step++) {
        vec unexplained = {0};
        for (int32_t k = 0; k < step; k++) unexplained += filter[k] * correlation[step - k];
        vec reflection = -unexplained / vmax(error, splat(1e-30f));
        filter[step] = (vec){0};
        for (int32_t k = 0; k <= step / 2; k++) {
            vec near = filter[k], far = filter[step - k];
            filter[k] = near + reflection * far;
            filter[step - k] = far + reflection * near;
        }
        error *= 1.0f - reflection * reflection;
    }
}

void apply_inverse_filter(const vec *filter, int32_t order, const vec *signal, int32_t length,
                          vec *restrict residual) {
    int32_t n = 0;
    for (; n + 8 <= length; n += 8) {
        vec sums[8];
        for (int i = 0; i < 8; i++) sums[i] = filter[0] * signal[n + i];
        for (int32_t k = 1; k <= order; k++)
            for (int i = 0; i < 8; i++) sums[i] += filter[k] * signal[n + i - k];
        for (int i = 0; i < 8; i++) residual[n + i] = sums[i];
    }
    for (; n < length; n++) {
        vec sum = filter[0] * signal[n];
        for (int32_t k = 1; k <= order; k++) sum += filter[k] * signal[n - k];
        residual[n] = sum;
    }
}
