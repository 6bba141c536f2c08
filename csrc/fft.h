/* Fourier transforms of one signal in each lane. */
#ifndef EV_FFT_H
#define EV_FFT_H

#include "kernel.h"

#define PI 3.14159265f

typedef struct __attribute__((may_alias)) {
    vec re, im;
} cvec;

INLINE cvec complex_add(cvec a, cvec b) { return (cvec){a.re + b.re, a.im + b.im}; }
INLINE cvec complex_subtract(cvec a, cvec b) { return (cvec){a.re - b.re, a.im - b.im}; }
INLINE cvec complex_rotate(cvec a, const float by[2]) {
    return (cvec){a.re * by[0] - a.im * by[1], a.re * by[1] + a.im * by[0]};
}
INLINE cvec complex_multiply(cvec a, cvec b) {
    return (cvec){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
INLINE cvec conjugate(cvec a) { return (cvec){a.re, -a.im}; }
INLINE vec complex_power(cvec a) { return a.re * a.re + a.im * a.im; }

/* exp(i angle), good to 1e-7 for angles within 0.8 of zero. */
INLINE cvec small_turn(vec angle) {
    vec square = angle * angle;
    vec cosine_tail = 1.0f / 24 - square * (1.0f / 720 - square * (1.0f / 40320));
    vec sine_tail = 1.0f / 120 - square * (1.0f / 5040 - square * (1.0f / 362880));
    return (cvec){1.0f - square * (1.0f / 2 - square * cosine_tail),
                  angle * (1.0f - square * (1.0f / 6 - square * sine_tail))};
}

INLINE bool fft_is_valid(const ev_fft *fft) {
    return within(fft->size, 16, 65536) && (fft->size & (fft->size - 1)) == 0;
}

/* Forward transform of fft->size / 2 complex points, in place. Bin k ends at data[fft->position[k]]. */
void complex_fft(const ev_fft *fft, cvec *data);

/* Squared magnitudes of bins 0 to fft->size / 2. The fft->size points of `signal` are overwritten. */
void power_spectrum(const ev_fft *fft, vec *restrict signal, vec *restrict power);

/* Twice bins 0 to fft->size / 2. The fft->size points of `signal` are overwritten. */
void doubled_spectrum(const ev_fft *fft, vec *restrict signal, cvec *restrict bins);

/* The transform of a real, even sequence of 2 * size points, where size is plan->fft->size, at half the usual
 * cost. Points 0 to size of `values` become bins 0 to size. `work` holds 2 * size + 2 vectors. */
void cosine_transform(const ev_cosine_transform *plan, vec *restrict values, vec *restrict work);

#endif
