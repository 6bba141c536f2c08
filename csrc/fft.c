/* Radix-8 decimation in frequency: in place and depth first, so that a small L1 cache holds the work. */
#include "fft.h"

#define ROOT_HALF 0.70710678f

INLINE cvec times_minus_i(cvec a) { return (cvec){a.im, -a.re}; }

INLINE void dft4(cvec a, cvec b, cvec c, cvec d, cvec out[4]) {
    cvec even_sum = complex_add(a, c), even_difference = complex_subtract(a, c);
    cvec odd_sum = complex_add(b, d), odd_difference = times_minus_i(complex_subtract(b, d));
    out[0] = complex_add(even_sum, odd_sum);
    out[1] = complex_add(even_difference, odd_difference);
    out[2] = complex_subtract(even_sum, odd_sum);
    out[3] = complex_subtract(even_difference, odd_difference);
}

/* Transforms eight points `stride` apart, then rotates outputs 1 to 7 unless twiddles is NULL. */
INLINE void butterfly8(cvec *x, ptrdiff_t stride, const float *restrict twiddles) {
    cvec even[4], odd[4];
    dft4(x[0], x[2 * stride], x[4 * stride], x[6 * stride], even);
    dft4(x[stride], x[3 * stride], x[5 * stride], x[7 * stride], odd);
    odd[1] = (cvec){(odd[1].re + odd[1].im) * ROOT_HALF, (odd[1].im - odd[1].re) * ROOT_HALF};
    odd[2] = times_minus_i(odd[2]);
    odd[3] = (cvec){(odd[3].im - odd[3].re) * ROOT_HALF, (odd[3].re + odd[3].im) * -ROOT_HALF};
#pragma GCC unroll 4
    for (int m = 0; m < 4; m++) {
        cvec low = complex_add(even[m], odd[m]), high = complex_subtract(even[m], odd[m]);
        x[m * stride] = twiddles && m ? complex_rotate(low, twiddles + 2 * (m - 1)) : low;
        x[(m + 4) * stride] = twiddles ? complex_rotate(high, twiddles + 2 * (m + 3)) : high;
    }
}

INLINE void radix8_pass(cvec *data, int32_t piece_length, const float *twiddles, ptrdiff_t twiddle_step) {
    butterfly8(data, piece_length, NULL);
    for (int32_t j = 1; j < piece_length; j++) butterfly8(data + j, piece_length, twiddles + j * twiddle_step);
}

/* The last two passes of a transform whose length is 2 or 4 times a power of 8. */
static void transform16(cvec *data, const float *twiddles, ptrdiff_t twiddle_step) {
    radix8_pass(data, 2, twiddles, twiddle_step);
#pragma GCC unroll 8
    for (int m = 0; m < 8; m++) {
        cvec even = data[2 * m], odd = data[2 * m + 1];
        data[2 * m] = complex_add(even, odd);
        data[2 * m + 1] = complex_subtract(even, odd);
    }
}

static void transform32(cvec *data, const float *twiddles, ptrdiff_t twiddle_step) {
    radix8_pass(data, 4, twiddles, twiddle_step);
#pragma GCC unroll 8
    for (cvec *x = data; x < data + 32; x += 4) dft4(x[0], x[1], x[2], x[3], x);
}

static void transform(cvec *data, int32_t length, const float *twiddles, ptrdiff_t twiddle_step) {
    const int32_t piece_length = length / 8;
    radix8_pass(data, piece_length, twiddles, twiddle_step);
    for (cvec *piece = data; piece < data + length; piece += piece_length) {
        if (piece_length == 8) butterfly8(piece, 1, NULL);
        else if (piece_length == 16) transform16(piece, twiddles, 8 * twiddle_step);
        else if (piece_length == 32) transform32(piece, twiddles, 8 * twiddle_step);
        else transform(piece, piece_length, twiddles, 8 * twiddle_step);
    }
}

void complex_fft(const ev_fft *fft, cvec *data) {
    const int32_t length = fft->size / 2, twiddle_step = 14;
    if (length == 8) butterfly8(data, 1, NULL);
    else if (length == 16) transform16(data, fft->twiddles, twiddle_step);
    else if (length == 32) transform32(data, fft->twiddles, twiddle_step);
    else transform(data, length, fft->twiddles, twiddle_step);
}

/* A real signal's even and odd samples were transformed as one complex signal. This separates them into twice
 * bin k, and twice the conjugate of bin size / 2 - k. */
INLINE void separate_bins(cvec low, cvec high, const float rotation[2], cvec *lower_bin, cvec *upper_bin) {
    cvec even = {low.re + high.re, low.im - high.im};
    cvec odd = complex_rotate((cvec){low.im + high.im, high.re - low.re}, rotation);
    *lower_bin = complex_add(even, odd);
    *upper_bin = complex_subtract(even, odd);
}

void power_spectrum(const ev_fft *fft, vec *restrict signal, vec *restrict power) {
    cvec *packed = (cvec *)signal, lower, upper;
    const int32_t half = fft->size / 2, *position = fft->position;
    const float *unit_circle = fft->unit_circle;
    complex_fft(fft, packed);
    power[0] = (packed->re + packed->im) * (packed->re + packed->im);
    power[half] = (packed->re - packed->im) * (packed->re - packed->im);
    for (ptrdiff_t k = 1; k <= half / 2; k++) {
        separate_bins(packed[position[k]], packed[position[half - k]], unit_circle + 2 * k, &lower, &upper);
        power[k] = complex_power(lower) * 0.25f;
        power[half - k] = complex_power(upper) * 0.25f;
    }
}

void doubled_spectrum(const ev_fft *fft, vec *restrict signal, cvec *restrict bins) {
    cvec *packed = (cvec *)signal, lower, upper;
    const int32_t half = fft->size / 2, *position = fft->position;
    const float *unit_circle = fft->unit_circle;
    complex_fft(fft, packed);
    bins[0] = (cvec){2.0f * (packed->re + packed->im), {0}};
    bins[half] = (cvec){2.0f * (packed->re - packed->im), {0}};
    for (ptrdiff_t k = 1; k <= half / 2; k++) {
        separate_bins(packed[position[k]], packed[position[half - k]], unit_circle + 2 * k, &lower, &upper);
        bins[k] = lower;
        bins[half - k] = conjugate(upper);
    }
}

/* Folds the sequence so that a real transform of half the length gives the even bins, and the steps between
 * the odd ones. */
void cosine_transform(const ev_cosine_transform *plan, vec *restrict values, vec *restrict work) {
    const int32_t size = plan->fft->size;
    const float *turns = plan->turns;
    cvec *bins = (cvec *)(work + size);
    vec odd_bin = 0.5f * (values[0] - values[size]);
    work[0] = 0.5f * (values[0] + values[size]);
    for (ptrdiff_t n = 1; n <= size / 2; n++) {
        vec mean = 0.5f * (values[n] + values[size - n]), difference = values[n] - values[size - n];
        odd_bin += difference * turns[2 * n];
        work[n] = mean - difference * turns[2 * n + 1];
        work[size - n] = mean + difference * turns[2 * n + 1];
    }
    doubled_spectrum(plan->fft, work, bins);
    odd_bin *= 2.0f;
    for (ptrdiff_t k = 0; k < size / 2; k++) {
        values[2 * k] = bins[k].re;
        values[2 * k + 1] = odd_bin -= bins[k].im;
    }
    values[size] = bins[size / 2].re;
}
