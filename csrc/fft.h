/* Fourier transforms of one signal in each lane. */
#ifndef EV_FFT_H
#define EV_FFT_H

#include "kernel.h"

typedef struct __attribute__((may_alias)) {
    vec re, im;
} cvec;

INLINE cvec complex_add(cvec a, cvec b) { return (cvec){a.re + b.re, a.im + b.im}; }
INLINE cvec complex_subtract(cvec a, cvec b) { return (cvec){a.re - b.re, a.im - b.im}; }
INLINE cvec complex_rotate(cvec a, const float by[2]) {
    return (cvec){a.re * by[0] - a.im * by[1], a.re * by[1] + a.im * by[0]};
}
INLINE vec complex_power(cvec a) { return a.re * a.re + a.im * a.im; }

INLINE bool fft_is_valid(const ev_fft *fft) {
    return within(fft->size, 16, 65536) && (fft->size & (fft->size - 1)) == 0;
}

/* Forward transform of fft->size / 2 complex points, in place. Bin k ends at data[fft->position[k]]. */
void complex_fft(const ev_fft *fft, cvec *data);

/* Squared magnitudes of bins 0 to fft->size / 2. The fft->size points of `signal` are overwritten. */
void power_spectrum(const ev_fft *fft, vec *restrict signal, vec *restrict power);

#endif
