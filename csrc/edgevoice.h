/* The kernels of edgevoice. build.py compiles them once per instruction set, each into its own library.
 *
 * The caller owns all memory, and no kernel keeps a pointer or any state. Plans are only read, so threads
 * may share them; each thread needs its own scratch. No array needs to be aligned.
 * "Contours" are float arrays [feature][frame]: each feature's values over time lie side by side.
 */
#ifndef EDGEVOICE_H
#define EDGEVOICE_H

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define EV_API __declspec(dllexport)
#else
#define EV_API __attribute__((visibility("default")))
#endif

typedef enum {
    EV_OK = 0,
    EV_BAD_ARGUMENT = 1, /* A size or index is out of range. The outputs mean nothing. */
    EV_NEED_SCRATCH = 2  /* Nothing was written. Call again with scratch->needed_bytes of scratch. */
} ev_status;

/* Working memory. Its contents mean nothing between calls. */
typedef struct {
    void *memory;
    size_t capacity_bytes;
    size_t needed_bytes;
} ev_scratch;

/* How many frames this library handles at once. */
EV_API int32_t ev_lane_count(void);

/* The most lanes that this processor and its operating system can run: 4, 8 (AVX2) or 16 (AVX-512). */
EV_API int32_t ev_processor_lane_count(void);

/* ---- The waveform ---- */

/* The level in dB of each whole frame of `frame_pieces` pieces, each of which loses its own mean first.
 * levels_db: [sample_count / (piece_samples * frame_pieces)]. A fainter or non-finite frame gets floor_db. */
EV_API ev_status ev_frame_levels(const float *samples, int64_t sample_count, int32_t piece_samples,
                                 int32_t frame_pieces, float floor_db, float *levels_db, ev_scratch *scratch);

typedef struct {
    float lowest, highest;
    float lowest_step, highest_step; /* from one sample to the next */
    int32_t sharpest_at;             /* the first of the five samples whose fourth difference is largest */
} ev_extremes;

/* Of at least one finite sample. To crest_counts[2][depth_count] it adds the samples at each depth under the
 * highest one, then over the lowest. Each depth spans `depth_share` of that extreme's distance from zero. */
EV_API ev_status ev_survey(const float *samples, int32_t sample_count, float depth_share, int32_t depth_count,
                           ev_extremes *extremes, int32_t *crest_counts, ev_scratch *scratch);

/* ---- Spectra ---- */

/* Tables for a real transform of `size` points, or a complex one of half as many. */
typedef struct {
    int32_t size;             /* a power of two, 16 to 65536 */
    const float *twiddles;    /* [size / 16][7][2]: exp(-2 pi i j m / (size / 2)) for m = 1 to 7 */
    const float *unit_circle; /* [size / 4 + 1][2]: exp(-2 pi i k / size) */
    const int32_t *position;  /* [size / 2]: where the in-place transform leaves bin k */
} ev_fft;

/* Resampling goes block by block. A block is forward->size / 2 samples, and comes back from its spectrum as
 * inverse->size / 2 points, between which the outputs are interpolated. */
typedef struct {
    const ev_fft *forward;
    const ev_fft *inverse;
    int32_t hop_samples;  /* from one block to the next; as long as block_outputs at the new rate */
    int32_t lead_samples; /* how far the first block starts before the samples */
    int32_t bin_count;
    const float *gains; /* [bin_count]; higher bins are dropped */
    int32_t block_outputs;
    const int32_t *first_points; /* [block_outputs]: the first point that each output weighs */
    int32_t tap_count;
    const float *taps; /* [block_outputs][tap_count] */
} ev_resample_plan;

/* Writes out[out_count], as if there were silence on both sides of the samples. */
EV_API ev_status ev_resample(const ev_resample_plan *plan, const float *samples, int64_t sample_count, float *out,
                             int64_t out_count, ev_scratch *scratch);

typedef struct {
    int32_t frame_samples; /* at most fft->size */
    int32_t hop_samples;
    const float *window; /* [frame_samples] */
    const ev_fft *fft;
    int32_t filter_count;
    const int32_t *filter_bins;  /* [filter_count][2]: each filter's first bin and number of bins */
    const float *filter_weights; /* every filter's weights, end to end */
    float power_floor;           /* under the logarithm; above zero */
    int32_t is_linear;           /* leaves the logarithm out */
    int32_t coefficient_count;
    const float *projection; /* [coefficient_count][filter_count]: a DCT makes MFCC; NULL is the identity */
    int32_t lpc_order;       /* 0 takes moments of the windowed frame; 1 to 64, of its LPC residual */
} ev_cepstra_plan;

/* Projected log filter energies of `frame_count` frames, which must all lie within the samples.
 * cepstra: [coefficient_count][frame_count]. moments: NULL, or [3][frame_count] for the variance, skewness
 * and kurtosis. A silent frame has skewness 0 and kurtosis 0. A non-finite sample gives NaN cepstra. */
EV_API ev_status ev_cepstra(const ev_cepstra_plan *plan, const float *samples, int64_t sample_count,
                            int32_t frame_count, float *cepstra, float *moments, ev_scratch *scratch);

/* ---- Contours ---- */

/* Writes each contour's mean to means[contour_count], and subtracts it in place if `subtract` is set. */
EV_API ev_status ev_contour_means(float *contours, int32_t contour_count, int32_t frame_count,
                                  int32_t subtract, double *means, ev_scratch *scratch);

/* Regression slopes over `reach` frames each side, repeating the end frames. deltas has the contours' shape. */
EV_API ev_status ev_deltas(const float *contours, int32_t contour_count, int32_t frame_count, int32_t reach,
                           float *deltas, ev_scratch *scratch);

/* ---- Gaussian mixtures and codebooks ---- */

/* Several diagonal mixtures of one size: the classes of a GMM, or the states of an HMM. A component's
 * weighted log density is log_constant - sum(z * z), where z = x * scale + offset for each feature. */
typedef struct {
    int32_t mixture_count;
    int32_t component_count; /* in each mixture */
    int32_t feature_count;
    const float *scales_and_offsets; /* [mixture][component][feature][2] */
    const float *log_constants;      /* [mixture][component], finite */
} ev_mixtures;

/* log_likelihoods: [mixture_count][frame_count]. */
EV_API ev_status ev_mixture_log_likelihoods(const ev_mixtures *mixtures, const float *contours,
                                            int32_t frame_count, float *log_likelihoods, ev_scratch *scratch);

/* The expectation step. occupancy[mixture][frame] weighs each frame; NULL weighs all by 1.
 * With r a component's share of that weight, this adds sum(r) to counts[mixture][component], sum(r z) and
 * sum(r z z) to moments[mixture][component][feature][2], and the weighted log-likelihood to *log_likelihood. */
EV_API ev_status ev_mixture_statistics(const ev_mixtures *mixtures, const float *contours, int32_t frame_count,
                                       const float *occupancy, double *counts, double *moments,
                                       double *log_likelihood, ev_scratch *scratch);

/* Each frame's nearest of codewords[codeword_count][feature_count], and the squared distance to it.
 * Unless it is NULL, each frame is also added to its codeword's row of sums[codeword_count][feature_count]. */
EV_API ev_status ev_nearest_codewords(const float *codewords, int32_t codeword_count, int32_t feature_count,
                                      const float *contours, int32_t frame_count, int32_t *symbols,
                                      float *squared_distances, double *sums, ev_scratch *scratch);

/* ---- Hidden Markov models ---- */

/* Natural logarithms, all finite: write -1e30 for a probability of zero. */
typedef struct {
    int32_t state_count;          /* 1 to 256 */
    const float *log_start;       /* [state] */
    const float *log_transitions; /* [from][to] */
} ev_chain;

/* Sequences laid end to end. Each frame takes its emissions from one column of a table: a discrete model has
 * a column for each symbol, and a continuous one a column for each frame. */
typedef struct {
    int32_t sequence_count;
    const int32_t *lengths; /* [sequence_count], each above zero */
    int32_t frame_count;    /* the sum of the lengths */
    const int32_t *columns; /* [frame_count], or NULL if frame t takes column t */
    int32_t column_count;
    const float *log_emissions; /* [state][column_count] */
} ev_sequences;

/* The forward algorithm. log_likelihoods: [sequence_count]. */
EV_API ev_status ev_hmm_log_likelihoods(const ev_chain *chain, const ev_sequences *sequences,
                                        double *log_likelihoods, ev_scratch *scratch);

/* Forward-backward, in which a start or transition probability under 1e-12 counts as 1e-12. Writes the
 * expected visits to occupancy[state][column_count], and adds to start_counts[state] and
 * transition_counts[from][to]. */
EV_API ev_status ev_hmm_statistics(const ev_chain *chain, const ev_sequences *sequences, double *log_likelihoods,
                                   float *occupancy, double *start_counts, double *transition_counts,
                                   ev_scratch *scratch);

/* Viterbi: the likeliest path through each sequence. states: [frame_count]. */
EV_API ev_status ev_hmm_best_states(const ev_chain *chain, const ev_sequences *sequences, int32_t *states,
                                    ev_scratch *scratch);

/* ---- Voice measures ---- */

/* Frames by their centres. A frame that would cross an end of the samples slides inwards, so the samples
 * must be at least as long as one frame. Whatever the samples and periods hold, every output is finite. */
typedef struct {
    const float *samples;
    int32_t sample_count;
    const int32_t *centres; /* [frame_count], in samples; any values will do */
    int32_t frame_count;
} ev_grid;

typedef struct {
    int32_t window_samples;   /* how many are compared at each lag; at least 4 */
    float shortest_period;    /* in samples; at least 2 */
    float longest_period;     /* in samples; a frame is window_samples + longest_period + 24 long at most */
    const float *midpoint_taps; /* [8]: one side of the filter that reads halfway between two samples */
    float voicing_threshold;  /* the correlation at which voiced and unvoiced are equally likely */
    float silence_peak;       /* frames that peak below about this lean towards unvoiced; above zero */
    float octave_cost;        /* per frame and octave under the highest pitch */
    float jump_cost;          /* per octave between neighbouring frames */
    float voicing_change_cost;
} ev_pitch_plan;

/* Tracks the period by normalised cross-correlation. track: [6][frame_count], holding
 *   the period in samples (where unvoiced, the likeliest one), the correlation at that period,
 *   1 if voiced or else 0, the highest peak of the correlation at any lag, the largest absolute sample,
 *   and the lag of that highest peak. */
EV_API ev_status ev_pitch(const ev_pitch_plan *plan, const ev_grid *grid, float *track, ev_scratch *scratch);

/* The highest peak of the same correlation, 0 to 1, within 3 samples of each of lags[frame_count]. So a track
 * made at a low rate can be measured at a high one. A frame is as long as ev_pitch's. heights: [frame_count]. */
EV_API ev_status ev_peak_near(const ev_pitch_plan *plan, const ev_grid *grid, const float *lags, float *heights,
                              ev_scratch *scratch);

typedef struct {
    int32_t window_samples;    /* at most fft->size / 2 */
    const float *window;       /* [window_samples] */
    const float *window_slope; /* [window_samples]: its change per sample */
    const ev_fft *fft;         /* used as a complex transform, so bins are rate / (size / 2) apart */
    int32_t longest_period;    /* in samples; a frame is window_samples + longest_period long at most */
    int32_t band_count;
    const int32_t *band_bins; /* [band_count][2]: first bin and end bin, within 1 to fft->size / 4 */
} ev_harmonicity_plan;

/* In each band, the normalised correlation of two windows one period apart. Each of periods[frame_count], in
 * samples, is first moved by up to one sample to where the windows agree best.
 * harmonicity: [band_count + 1][frame_count]. Its last row holds the periods so moved. */
EV_API ev_status ev_harmonicity(const ev_harmonicity_plan *plan, const ev_grid *grid, const float *periods,
                                float *harmonicity, ev_scratch *scratch);

enum { EV_WARP_TAPS = 32 };

typedef struct {
    int32_t phase_count;   /* 1 to 65536 */
    const float *taps;     /* [phase_count][EV_WARP_TAPS]: row p reads (p + 0.5) / phase_count past tap 15 */
    int32_t block_samples; /* 1 to 65536 */
} ev_warp_plan;

/* Plays the samples at a changing speed. Each sample of a block lies speeds[block] input samples, held between
 * 1/4 and 4, after the last. Beyond the input lies silence. warped: [block_count][block_samples]. */
EV_API ev_status ev_warp(const ev_warp_plan *plan, const float *samples, int32_t sample_count, const float *speeds,
                         int32_t block_count, float *warped, ev_scratch *scratch);

typedef struct {
    const float *periods; /* [frame_count], in samples; 0 where unvoiced */
    int32_t frame_count;
    double first_centre;    /* in samples. Every frame's centre must lie within the samples. */
    double hop_samples;
    int32_t longest_period; /* periods are held between 4 samples and this */
    float faintest_peak;    /* a cycle whose samples all lie under this is no pulse */
} ev_pulse_guide;

/* Finds one instant in each glottal cycle, by matching each cycle with its neighbour. Writes up to `capacity`
 * rising times, in samples, and the Hann-weighted RMS over a fifth of the period either side of each. That is
 * 0 for the first and last pulse and beside a gap. The samples must hold no DC. */
EV_API ev_status ev_pulses(const ev_pulse_guide *guide, const float *samples, int32_t sample_count,
                           int32_t capacity, double *times, float *amplitudes, int32_t *count, ev_scratch *scratch);

/* Tables for the transform of a real, even sequence of 2 * fft->size points. */
typedef struct {
    const ev_fft *fft;
    const float *turns; /* [fft->size / 2 + 1][2]: exp(i pi n / fft->size) */
} ev_cosine_transform;

typedef struct {
    int32_t window_samples; /* at most fft->size */
    const float *window;    /* [window_samples] */
    float pre_emphasis;
    const ev_fft *fft;
    const ev_cosine_transform *cosine; /* its size, at most fft->size / 2, is the last bin used */
    int32_t averaged_windows;          /* a frame is this many windows, step_samples apart, and one more sample */
    int32_t step_samples;
    int32_t smoothing_reach; /* in bins of quefrency, to each side */
    int32_t first_peak_bin, last_peak_bin;
} ev_cpps_plan;

/* The smoothed power cepstrum's peak over its Theil trend line. prominence_db: [frame_count]. */
EV_API ev_status ev_cpps(const ev_cpps_plan *plan, const ev_grid *grid, float *prominence_db, ev_scratch *scratch);

/* For noise measures whose window is a number of periods long. */
typedef struct {
    float window_periods;
    int32_t longest_window; /* in samples, under fft->size. A frame is one sample longer. */
    const ev_fft *fft;
    const ev_cosine_transform *cosine; /* HNR only. Its size, at most fft->size / 2, is the last bin used. */
    int32_t first_bin, end_bin;        /* the band that is measured */
} ev_noise_plan;

/* De Krom's cepstral harmonics-to-noise ratio. periods, in samples, and hnr_db are [frame_count]. */
EV_API ev_status ev_cepstral_hnr(const ev_noise_plan *plan, const ev_grid *grid, const float *periods,
                                 float *hnr_db, ev_scratch *scratch);

/* Kasuya's normalised noise energy. periods, in samples, and nne_db are [frame_count]. */
EV_API ev_status ev_nne(const ev_noise_plan *plan, const ev_grid *grid, const float *periods, float *nne_db,
                        ev_scratch *scratch);

typedef struct {
    const ev_fft *fft; /* a frame is fft->size + lpc_order long */
    int32_t lpc_order;
    int32_t lpc_samples;        /* at most fft->size */
    const float *lpc_window;    /* [lpc_samples] */
    const ev_fft *envelope_fft; /* used as a complex transform: each envelope has size / 2 points */
    int32_t compared_points;    /* from the middle of each envelope; a multiple of 4 */
    float longest_lag;          /* in those points; at most 1 */
    int32_t band_count;
    int32_t band_bins;         /* the width of every band; at most envelope_fft->size / 2 */
    const int32_t *first_bins; /* [band_count] */
    const float *band_weights; /* [band_count][band_bins] */
    int32_t least_separation;  /* between the numbers of two bands that are compared */
} ev_gne_plan;

/* Michaelis's glottal-to-noise excitation ratio, 0 to 1. gne: [frame_count + 1]. The last value is that of all
 * frames together, as if their envelopes were joined end to end. */
EV_API ev_status ev_gne(const ev_gne_plan *plan, const ev_grid *grid, float *gne, ev_scratch *scratch);

#endif
