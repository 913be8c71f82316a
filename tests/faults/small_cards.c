/* Every pass has a tiling that fits the shared memory of any card, however its input lies. */
#include "../fuzz/pipelines.h"

#include "base/sizes.h"
#include "base/types.h"
#include "cuda/cuda.h"
#include "cuda/tiling.h"
#include "cuda/transforms.h"
#include "plan/program.h"

#include <stdio.h>
#include <stdlib.h>

/* The widest values, through the longest windows that are fused, into the largest accumulators. */
static const char *const hungry[] = {
    "movsum(33, records, mirror) | movmin(33, samples, reflect)",
    "movmean(17, records) | movmean(33, samples) | { a: std(records), b: std(samples), c: real }",
    "movsum(32, records) | std(records)",
    "movsum(64, records)",
    "accumulate(32) | movsum(512, samples) | std(records)",
    "{ a: histogram(999, 0, 1), b: histogram(999, 0, 2), c: histogram(999, 0, 3), d: cast(cf64) }",
    "movsum(16, records) | { a: histogram(9, 0, 1), b: histogram(9, 0, 2), c: std(records) }",
    "cast(cf64) | movsum(32, records)",
    "cast(cf64) | movsum(512, samples)",
    "transpose | cast(cf64)",
    "(x - mean(samples)) / std(samples) | cast(cf64)",
    "x > mean(samples)",
    "x / max(samples) | { a: histogram(999, 0, 1), b: std(samples), c: x }",
    "x - movmean(512, samples, wrap) | cast(cf64)",
    "variety(5) | cast(cf64)",
    "resize(9,99) | {a: histogram(9, 0, 1), b: histogram(9, 0, 2), c: std(records), d: cast(cf64)}",
    "fft(samples, 8192) | power | { a: histogram(999, 0, 1), b: std(records), c: std(samples) }",
    "cast(f64) | rfft(samples, 8192, hann) | abs | histogram(999, 0, 1)",
    "cast(cf64) | fft(samples, 4096) | conj | ifft(samples) | std(records)",
    "psd(16384, samples) | mean(records)",
    "hilbert(samples) | abs | argmax(samples)",
    "fir([1, 2, 3], samples, reflect, method=fft) | histogram(999, 0, 1)",
    "majority(5) | cast(cf64)",
    "majority(63) | { a: histogram(999, 0, 1), b: std(records), c: cast(cf64) }",
    "variety(45) | { a: std(samples), b: std(records) }",
    "movsum(33, records) | movsum(33, samples) | { a: std(records), b: cast(cf64) }",
    "gaussian(5, records) | gaussian(5, samples) | { a: std(records), b: cast(cf64) }",
    "gaussian(2, records) | gaussian(2, samples) | { a: std(records), b: std(samples) }",
    "gaussian(5, samples) | { a: std(records), b: cast(cf64) }",
    "decimate(9, records) | { a: std(records), b: cast(cf64) }",
    "gaussian(99, samples) | { a: std(records), b: cast(cf64) }",
    "movmax(4096, samples, zero) | { a: std(samples), b: cast(cf64) }",
    "movmean(2048, samples, reflect) | { a: histogram(9999, 0, 1), b: cast(cf64) }",
    "movsum(1024, samples, reflect) | cast(cf64)",
    "movsum(999, records) | { a: std(records), b: cast(cf64) }",
    "resize(99, 3000) | { a: std(records), b: cast(cf64) }",
};

/* KiB of shared memory for a block on sm_75, which has least, and on sm_86 and sm_90. */
static const int cards[] = {64, 99, 227};

static long tilings, misfits;

static void check_pass(const swm_pass *pass, const char *text, unsigned *seed) {
    const int value = swm_type_bytes(pass->inputs[0].encoding);
    const bool is_down = rand_r(seed) % 4 == 0;
    const int64_t sample_stride =
        is_down ? 4096L * value : value * pass->channels << rand_r(seed) % 3 / 2;
    swm_job job = {0};
    for (int i = 0; i < pass->input_count; i++)
        job.inputs[i] = (swm_view){.record_stride = is_down ? value : pass->samples * sample_stride,
                                   .channel_stride = value,
                                   .sample_stride = sample_stride};
    const swm_access access = swm_access_of(pass, &job);
    for (int card = 0; card < SWM_COUNT(cards); card++) {
        const int kibibytes = cards[card];
        const swm_gpu gpu = {.multiprocessors = 14,
                             .threads_per_multiprocessor = 1024,
                             .shared_bytes_per_block = kibibytes << 10,
                             .shared_bytes_per_multiprocessor = kibibytes << 10};
        if (swm_goes_in_legs(&gpu, pass)) continue;
        const int needed =
            swm_choose_tiling(&gpu, pass, &access, swm_max(swm_most_job_rows(pass), 1))
                .shared_bytes;
        tilings++;
        if (needed <= gpu.shared_bytes_per_block || misfits++ >= 20) continue;
        printf("'%s', in a pass over %lld x %lld %s, needs %d bytes of a card's %dK\n", text,
               (long long)pass->records, (long long)pass->samples,
               swm_type_name(pass->inputs[0].encoding), needed, kibibytes);
    }
}

static int64_t random_length(unsigned *seed) {
    const int bound = 2 << rand_r(seed) % 16;
    return rand_r(seed) % 3 ? 1 + rand_r(seed) % bound : bound;
}

static void check(const char *text, unsigned *seed) {
    const swm_type type = (swm_type)(rand_r(seed) % SWM_INPUT_TYPES);
    const int64_t records = random_length(seed);
    swm_layout layout = swm_layout_dense(type, records, random_length(seed));
    if (rand_r(seed) % 3 == 0) {
        layout.shape.axes |= SWM_AXIS_CHANNELS;
        layout.shape.channels = 2 + rand_r(seed) % 20;
    }
    swm_options options = SWM_OPTIONS_INIT;
    options.device = SWM_DEVICE_CUDA;
    options.has_nodata = rand_r(seed) % 4 == 0;
    swm_program *program = NULL;
    if (swm_program_create(text, &layout, &options, &program, NULL) != SWM_OK) return;
    if (swm_program_fuse(program, &swm_cuda_fusion, NULL) != SWM_OK) program->pass_count = 0;
    for (const swm_pass *pass = program->passes; pass < program->passes + program->pass_count;
         pass++)
        if (pass->sinks[0].kind != SWM_SINK_PEAKS && !swm_pass_is_hollow(pass))
            check_pass(pass, text, seed);
    swm_program_destroy(program);
}

int main(void) {
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        char text[2000];
        *write_pipeline(text, &seed) = '\0';
        check(text, &seed);
        check(hungry[round % SWM_COUNT(hungry)], &seed);
    }
    printf("%ld of %ld tilings do not fit\n", misfits, tilings);
    return misfits > 0 || tilings < 20000;
}
