/* Linear prediction of one frame in each lane. */
#ifndef EV_LPC_H
#define EV_LPC_H

#include "kernel.h"

#define MAX_LPC_ORDER 64

#define LAGS_AT_ONCE 8

/* products[lag] = the sum of a[n] * b[n + lag] for n under `length`. LAGS_AT_ONCE must divide lag_count. */
void correlate_lags(const vec *a, const vec *b, int32_t length, int32_t lag_count, vec *restrict products);

/* Fits the inverse filter[0 to order] to a windowed frame, by the autocorrelation method. filter[0] is 1. */
void fit_inverse_filter(const vec *frame, int32_t length, int32_t order, vec *filter);

/* residual[n] = the sum of filter[k] * signal[n - k]. `order` vectors before `signal` must be readable. */
void apply_inverse_filter(const vec *filter, int32_t order, const vec *signal, int32_t length,
                          vec *restrict residual);

#endif
