/* A libFuzzer harness for the voice measures. Add -mavx2 -mfma, or AVX-512's flags, for the wider vectors.
 *
 *   clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Icsrc \
 *       tests/fuzz/voice_kernels.c csrc/[a-z]*.c -lm -o voice_kernels && ./voice_kernels -max_total_time=60
 *
 * Every array and the scratch are exactly as long as the header asks, so that a stray access is caught.
 */
#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "edgevoice.h"

#define MOST_FLOATS (1 << 16)

static const uint8_t *input, *input_end;
static void *blocks[32];
static int block_count;

static uint32_t next_byte(void) { return input < input_end ? *input++ : 0; }

static uint32_t next_word(void) {
    uint32_t word = 0;
    for (int i = 0; i < 4; i++) word = word << 8 | next_byte();
    return word;
}

/* Mostly from `low` to `high`, and now and then anything at all. */
static int32_t next_int(int32_t low, int32_t high) {
    if (next_byte() > 250) return (int32_t)next_word();
    uint32_t high_byte = next_byte();
    return low + (int32_t)((high_byte << 8 | next_byte()) % (uint32_t)(high - low + 1));
}

static float next_float(float low, float high) {
    static const float awkward[] = {NAN, INFINITY, -INFINITY, 0, 3e38f, -3e38f, 1e-42f, -1};
    uint32_t kind = next_byte();
    if (kind < 240) return low + (high - low) * (float)next_byte() / 255;
    if (kind < 248) return awkward[kind - 240];
    uint32_t bits = next_word();
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A size beyond all reason gets no memory: a kernel that accepts it will be caught reading. */
static int64_t sane(int64_t count) { return count < 0 || count > MOST_FLOATS ? 0 : count; }

static void *allocate(int64_t count, size_t size) { return blocks[block_count++] = calloc(sane(count), size); }

/* A short pattern, repeated: that makes periodic signals, and keeps inputs small. */
static float *next_floats(int64_t count, float low, float high) {
    float *values = allocate(count, sizeof(float));
    int64_t pattern = 1 + next_byte() % 48;
    for (int64_t n = 0; n < sane(count); n++) values[n] = n < pattern ? next_float(low, high) : values[n - pattern];
    if (sane(count)) {
        int64_t odd_one = next_word() % count;
        values[odd_one] = next_float(low, high);
    }
    return values;
}

static int32_t *next_ints(int64_t count, int32_t low, int32_t high) {
    int32_t *values = allocate(count, sizeof(int32_t));
    for (int64_t n = 0; n < sane(count); n++) values[n] = next_int(low, high);
    return values;
}

static int32_t position_of(int32_t bin, int32_t length) {
    return length <= 8 ? bin : bin % 8 * (length / 8) + position_of(bin / 8, length / 8);
}

static float *turns(int32_t rows, int32_t columns, int32_t first_column, double step) {
    float *table = allocate(2 * (int64_t)rows * columns, sizeof(float)), *at = table;
    for (int32_t row = 0; row < rows; row++) {
        for (int32_t column = first_column; column < first_column + columns; column++) {
            *at++ = (float)cos(step * row * column);
            *at++ = (float)sin(step * row * column);
        }
    }
    return table;
}

/* The tables are always right for their size: the package makes them, and never reads them from a file. */
static const ev_fft *next_fft(void) {
    int32_t size = 16 << next_byte() % 6, *position = allocate(size / 2, sizeof(int32_t));
    for (int32_t bin = 0; bin < size / 2; bin++) position[bin] = position_of(bin, size / 2);
    ev_fft *fft = allocate(1, sizeof *fft);
    *fft = (ev_fft){size, turns(size / 16, 7, 1, -4 * M_PI / size), turns(size / 4 + 1, 1, 1, -2 * M_PI / size),
                    position};
    if (next_byte() == 255) fft->size = (int32_t)(next_word() | 1);
    return fft;
}

static const ev_cosine_transform *next_cosine(void) {
    ev_cosine_transform *cosine = allocate(1, sizeof *cosine);
    cosine->fft = next_fft();
    cosine->turns = turns(cosine->fft->size % 2 ? 0 : cosine->fft->size / 2 + 1, 1, 1, M_PI / cosine->fft->size);
    return cosine;
}

static ev_scratch scratch;

static ev_scratch *grown_scratch(void) {
    scratch.capacity_bytes = scratch.needed_bytes;
    scratch.memory = blocks[block_count++] = malloc(scratch.capacity_bytes);
    memset(scratch.memory, 0xff, scratch.capacity_bytes); /* NaN, which shows if it is read before it is written */
    return &scratch;
}

#define SUCCEEDS(kernel, ...)                                                                                      \
    (kernel(__VA_ARGS__, &scratch) == EV_NEED_SCRATCH && kernel(__VA_ARGS__, grown_scratch()) == EV_OK)

static void check_finite(const float *values, int64_t count) {
    for (int64_t n = 0; n < count; n++) assert(isfinite(values[n]));
}

#define CHECK(kernel, output_count, ...)                                                                           \
    do {                                                                                                           \
        float *output = allocate(output_count, sizeof(float));                                                     \
        if (SUCCEEDS(kernel, __VA_ARGS__, output)) check_finite(output, output_count);                             \
    } while (0)

static void fuzz_pitch(const ev_grid *grid) {
    ev_pitch_plan plan = {.window_samples = next_int(0, 200), .midpoint_taps = next_floats(8, -0.7f, 0.7f)};
    plan.shortest_period = next_float(1, 30);
    plan.longest_period = next_float(1, 200);
    plan.voicing_threshold = next_float(0, 1);
    plan.silence_peak = next_float(0, 1);
    plan.octave_cost = next_float(0, 0.1f);
    plan.jump_cost = next_float(0, 1);
    plan.voicing_change_cost = next_float(0, 1);
    CHECK(ev_pitch, 6 * (int64_t)grid->frame_count, &plan, grid);
    scratch = (ev_scratch){0};
    const float *lags = next_floats(grid->frame_count, 0, 250);
    CHECK(ev_peak_near, grid->frame_count, &plan, grid, lags);
}

static void fuzz_warp(const ev_grid *grid) {
    ev_warp_plan plan = {.phase_count = next_int(0, 9), .block_samples = next_int(0, 40)};
    plan.taps = next_floats((int64_t)plan.phase_count * EV_WARP_TAPS, -1, 1);
    const int64_t count = (int64_t)grid->frame_count * plan.block_samples;
    const float *speeds = next_floats(grid->frame_count, 0, 5);
    if (sane(count) && sane((int64_t)plan.phase_count * EV_WARP_TAPS))
        ev_warp(&plan, grid->samples, grid->sample_count, speeds, grid->frame_count, allocate(count, sizeof(float)),
                &scratch);
}

static void fuzz_survey(const ev_grid *grid) {
    const float depth_share = next_float(0, 0.1f);
    const int32_t depth_count = next_int(0, 90);
    ev_survey(grid->samples, grid->sample_count, depth_share, depth_count, allocate(1, sizeof(ev_extremes)),
              allocate(2 * (int64_t)depth_count, sizeof(int32_t)), &scratch);
}

static void fuzz_resample(const ev_grid *grid) {
    ev_resample_plan plan = {.forward = next_fft()};
    plan.inverse = next_fft();
    plan.hop_samples = next_int(0, 40);
    plan.lead_samples = next_int(0, 40);
    plan.bin_count = next_int(0, 20);
    plan.gains = next_floats(plan.bin_count, 0, 1);
    plan.block_outputs = next_int(0, 40);
    plan.first_points = next_ints(plan.block_outputs, 0, 8);
    plan.tap_count = next_int(0, 8);
    plan.taps = next_floats((int64_t)plan.block_outputs * plan.tap_count, -1, 1);
    const int64_t count = next_word() % 1500;
    float *out = allocate(count, sizeof(float));
    if (sane((int64_t)plan.block_outputs * plan.tap_count))
        (void)SUCCEEDS(ev_resample, &plan, grid->samples, grid->sample_count, out, count);
}

static void fuzz_harmonicity(const ev_grid *grid) {
    ev_harmonicity_plan plan = {.fft = next_fft()};
    plan.window_samples = next_int(0, 140);
    plan.window = next_floats(plan.window_samples, 0, 1);
    plan.window_slope = next_floats(plan.window_samples, -1, 1);
    plan.longest_period = next_int(0, 200);
    plan.band_count = next_int(0, 3);
    plan.band_bins = next_ints(2 * (int64_t)plan.band_count, 0, 66);
    const float *periods = next_floats(grid->frame_count, 0, 250);
    CHECK(ev_harmonicity, (plan.band_count + (int64_t)1) * grid->frame_count, &plan, grid, periods);
}

static void fuzz_pulses(const ev_grid *grid) {
    ev_pulse_guide guide = {.periods = next_floats(grid->frame_count, -30, 225), .frame_count = grid->frame_count};
    guide.first_centre = next_float(0, 100);
    guide.hop_samples = next_float(0, 100);
    guide.longest_period = next_int(0, 200);
    guide.faintest_peak = next_float(0, 1);
    int32_t capacity = next_byte(), count;
    double *times = allocate(capacity, sizeof(double));
    float *amplitudes = allocate(capacity, sizeof(float));
    if (!SUCCEEDS(ev_pulses, &guide, grid->samples, grid->sample_count, capacity, times, amplitudes, &count))
        return;
    check_finite(amplitudes, count);
    for (int32_t n = 0; n < count; n++)
        assert(times[n] < grid->sample_count && (n ? times[n] > times[n - 1] : times[n] >= 0));
}

static void fuzz_cpps(const ev_grid *grid) {
    ev_cpps_plan plan = {.fft = next_fft()};
    plan.cosine = next_cosine();
    plan.window_samples = next_int(0, 260);
    plan.window = next_floats(plan.window_samples, 0, 1);
    plan.pre_emphasis = next_float(0, 1);
    plan.averaged_windows = next_int(0, 5);
    plan.step_samples = next_int(0, 40);
    plan.smoothing_reach = next_int(0, 40);
    plan.first_peak_bin = next_int(0, 20);
    plan.last_peak_bin = next_int(0, 66);
    CHECK(ev_cpps, grid->frame_count, &plan, grid);
}

static void fuzz_spectral_noise(const ev_grid *grid) {
    ev_noise_plan plan = {.fft = next_fft()};
    plan.cosine = next_cosine();
    plan.window_periods = next_float(0, 12);
    plan.longest_window = next_int(0, 520);
    plan.first_bin = next_int(0, 20);
    plan.end_bin = next_int(0, 130);
    const float *periods = next_floats(grid->frame_count, 0, 100);
    CHECK(ev_cepstral_hnr, grid->frame_count, &plan, grid, periods);
    scratch = (ev_scratch){0};
    CHECK(ev_nne, grid->frame_count, &plan, grid, periods);
}

static void fuzz_gne(const ev_grid *grid) {
    ev_gne_plan plan = {.fft = next_fft()};
    plan.envelope_fft = next_fft();
    plan.lpc_order = next_int(0, 66);
    plan.lpc_samples = next_int(0, 130);
    plan.lpc_window = next_floats(plan.lpc_samples, 0, 1);
    plan.compared_points = next_int(0, 33);
    plan.longest_lag = next_float(0, 1.1f);
    plan.band_count = next_int(1, 6);
    plan.band_bins = next_int(0, 33);
    plan.first_bins = next_ints(plan.band_count, -1, 40);
    plan.band_weights = next_floats((int64_t)plan.band_count * plan.band_bins, 0, 1);
    plan.least_separation = next_int(0, 3);
    CHECK(ev_gne, (int64_t)grid->frame_count + 1, &plan, grid);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const fuzzers[])(const ev_grid *) = {fuzz_pitch, fuzz_harmonicity, fuzz_pulses,
                                                       fuzz_warp,  fuzz_survey,      fuzz_resample,
                                                       fuzz_cpps,  fuzz_gne,         fuzz_spectral_noise};
    input = data;
    input_end = data + size;
    scratch = (ev_scratch){0};
    uint32_t chosen = next_byte() % (sizeof fuzzers / sizeof *fuzzers);
    ev_grid grid = {.frame_count = (int32_t)(next_byte() % 40) - 1};
    grid.sample_count = (int32_t)(next_word() % 1500) - 1;
    grid.centres = next_ints(grid.frame_count, -50, 1550);
    grid.samples = next_floats(grid.sample_count, -1, 1);
    fuzzers[chosen](&grid);
    while (block_count) free(blocks[--block_count]);
    return 0;
}
