#include "bench_cases.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char workload_names[] =
    "accumulate movpower mean variety max resize box transpose chain skinny "
    "formulas spectra recurrences floors missing sweep length, and on a GPU pulses and host";

#define MAIN_JOB "accumulate(2) | cast(f32)"
#define BOTH_CUTS "{ a: max(records), b: max(samples) }"
#define LESS_MEAN "x - mean(samples)"
#define LESS_MOVING_MEAN "x - movmean(51, samples, reflect)"
#define DISCRIMINATOR "x * (shift(1, records) | conj) | phase"
#define CHAIN "accumulate(4) | abs | movmean(32, samples) | max(samples)"
#define SPECTRUM_AND_PEAKS                                                                         \
    "baseline(0, 256) | accumulate(4) | threshold(40) | "                                          \
    "{ spectrum: sum(records), events: peaks(60) }"
#define SPECTROMETER "fft(samples, window=hann) | power | accumulate(64)"
#define SPECTROGRAM "fft(samples, window=hann) | power | db"
#define TOMOGRAPHY                                                                                 \
    "x - @dark | interp(@k) | x * @w | fft(samples) | crop(0, 1024, samples) | power | db"
#define RANGE_DOPPLER                                                                              \
    "fft(samples, window=hann) | fft(records, 128, hann) | power | sum(channels) | db"
#define ZERO_PHASE "bandpass(0.01, 0.15, records, zero_phase=true)"
#define STA_LTA                                                                                    \
    "power | movmean(20, records, zero, align=end) / movmean(250, records, zero, align=end)"
#define FIVE_REDUCTIONS                                                                            \
    "{ a: sum(samples), b: mean(samples), c: std(samples), d: max(samples), e: argmax(samples) }"
#define PULSE_HEIGHTS "peaks(200) | histogram(1024, 0, 4096, of=height)"
#define BURSTS "peaks(200, axis=records)"

#define CASE(WORKLOAD, PIPELINE, TYPE, RECORDS, SAMPLES, ...)                                      \
    { WORKLOAD, PIPELINE, SWM_##TYPE, RECORDS, SAMPLES, .target = __VA_ARGS__ }
#define SKINNY(RECORDS, SAMPLES, TARGET)                                                           \
    CASE("skinny", "max(records)", I16, RECORDS, SAMPLES, TARGET),                                 \
        CASE("skinny", "max(samples)", I16, RECORDS, SAMPLES, TARGET)
#define AUTO_MEAN(SAMPLES)                                                                         \
    CASE("host", "mean", F32, 1, SAMPLES, 0, .route = HOST_ON_CPU, .stays_cached = true),          \
        CASE("host", "mean", F32, 1, SAMPLES, 90, .route = HOST_ON_AUTO, .stays_cached = true,     \
             .yardstick = OF_ANCHOR)
#define GPU_TRANSFORM(LENGTH, TARGET)                                                              \
    CASE("spectra", "fft(samples)", CF32, (1 << 27) / (LENGTH), LENGTH, TARGET)
#define CPU_TRANSFORM(LENGTH)                                                                      \
    CASE("spectra", "fft(samples)", CF32, (1 << 23) / (LENGTH), LENGTH, 0, .threads = 1,           \
         .peer = "FFTW", .times_peer = 0.75)
#define CPU_RECURRENCE(PIPELINE, RECORDS, SAMPLES, PEER, ...)                                      \
    CASE("recurrences", PIPELINE, F32, RECORDS, SAMPLES, 0, .threads = 1, .peer = PEER,            \
         .times_peer = __VA_ARGS__)
#define EITHER_AXIS(START, TARGET)                                                                 \
    CASE("floors", START ", samples)", F32, 6000, 44000, TARGET),                                  \
        CASE("floors", START ", records)", F32, 65536, 4096, TARGET)
#define ANY_PEER "the best peer"
#define EXACT_SUMS .data = COARSE, .is_exact = true

static const bench_case gpu_cases[] = {
    CASE("accumulate", MAIN_JOB, I16, 20000, 45000, 95),
    CASE("accumulate", MAIN_JOB, I16, 40000, 45000, 95),
    CASE("accumulate", "accumulate(8) | cast(f32)", I16, 20000, 45000, 95),
    CASE("accumulate", "accumulate(3) | cast(f32)", I16, 19998, 45001, 95),
    CASE("movpower", "power | movsum(16, records)", CF32, 8192, 1024, 70),
    CASE("movpower", "power | movsum(16, records)", CF32, 65536, 2048, 85),
    CASE("movpower", "power | movsum(256, records)", CF32, 65536, 2048, 80),
    CASE("mean", "mean", F32, 1, 1 << 29, 98),
    CASE("mean", "mean", F32, 1, 6400000, 50),
    CASE("variety", "variety", I32, 16384, 16384, 50, .data = CLASSES),
    CASE("variety", "variety", I32, 16383, 16383, 50, .data = CLASSES),
    CASE("variety", "variety", U8, 16384, 16384, 35, .data = CLASSES),
    CASE("max", "max(records)", F32, 1023, 32768, 88),
    CASE("max", "max(samples)", F32, 1023, 32768, 88),
    CASE("max", "max(records)", I16, 20000, 45000, 95),
    CASE("max", "max(samples)", I16, 20000, 45000, 95),
    CASE("max", BOTH_CUTS, F32, 1023, 32768, 80),
    CASE("max", BOTH_CUTS, I16, 20000, 45000, 90),
    CASE("max", "argmax(samples)", F32, 1023, 32768, 85),
    CASE("max", "argmax(samples)", I16, 20000, 45000, 85),
    CASE("resize", "resize(256, 1024)", F32, 1023, 32768, 50),
    CASE("resize", "resize(256, 1024, lanczos)", F32, 1023, 32768, 50),
    CASE("resize", "resize(256, 1024, box)", F32, 1023, 32768, 60),
    CASE("resize", "resize(1024, 1024)", F32, 16384, 16384, 65),
    CASE("resize", "resize(1024, 1024, lanczos)", F32, 16384, 16384, 65),
    CASE("resize", "resize(1024, 1024, box)", F32, 16384, 16384, 85),
    CASE("box", "movmean(31, records)", F32, 8192, 32768, 85),
    CASE("box", "movmean(31, samples)", F32, 8192, 32768, 85),
    CASE("transpose", "transpose", F32, 20000, 45000, 88),
    CASE("transpose", "transpose", I16, 20000, 45000, 88),
    CASE("chain", CHAIN, I16, 20000, 45000, 90),
    SKINNY(1 << 27, 3, 80),
    SKINNY(12000001, 33, 80),
    SKINNY(1000003, 401, 80),
    SKINNY(3, 1 << 27, 80),
    SKINNY(33, 12000001, 80),
    CASE("pulses", SPECTRUM_AND_PEAKS, I16, 20000, 45000, 50, .data = PULSES),
    CASE("host", CHAIN, I16, 20000, 45000, 90, .route = FROM_PINNED, .yardstick = OF_LINK),
    CASE("host", CHAIN, I16, 20000, 45000, 60, .route = FROM_PAGEABLE, .yardstick = OF_LINK),
    CASE("host", MAIN_JOB, I16, 40000, 45000, 0, .route = FROM_PAGEABLE),
    CASE("host", MAIN_JOB, I16, 40000, 45000, 90, .route = FROM_PAGEABLE, .yardstick = OF_ANCHOR,
         .memory = 256 * MEBIBYTE),
    AUTO_MEAN(1000),
    AUTO_MEAN(1000000),
    AUTO_MEAN(1000000000),
    CASE("formulas", LESS_MEAN, F32, 262144, 1000, 70),
    CASE("formulas", LESS_MEAN, F32, 65536, 4096, 70),
    CASE("formulas", LESS_MEAN, F32, 16384, 16384, 70),
    CASE("formulas", LESS_MOVING_MEAN, F32, 65536, 4096, 70),
    CASE("formulas", DISCRIMINATOR, CF32, 65536, 2048, 70, .gives_angles = true),
    CASE("spectra", SPECTROMETER, CF32, 100000, 4096, 85),
    CASE("spectra", SPECTROMETER, CI16, 100000, 4096, 50),
    CASE("spectra", "rfft(samples, window=hann) | power | accumulate(100, mean)", I16, 200000, 2048,
         35),
    CASE("spectra", "rfft(samples) | power | mean(records)", I16, 10000, 45000, 15),
    CASE("spectra", SPECTROGRAM, CF32, 100000, 4096, 85),
    CASE("spectra", SPECTROGRAM, CI16, 100000, 4096, 65),
    CASE("spectra", "fft(samples) | x * @h | ifft(samples)", CF32, 100000, 4096, 70),
    CASE("spectra", "hilbert(samples) | abs", F32, 65536, 4096, 60),
    CASE("spectra", TOMOGRAPHY, I16, 200000, 2048, 35),
    CASE("spectra", RANGE_DOPPLER, CI16, 262144, 256, 20, .channels = 4),
    CASE("spectra", "mix(0.1, records) | decimate(8, records)", CF32, 1 << 27, 1, 45),
    CASE("spectra", "fir(@taps, samples, method=fft)", F32, 6000, 44000, 45),
    GPU_TRANSFORM(64, 90),
    GPU_TRANSFORM(256, 90),
    GPU_TRANSFORM(1000, 90),
    GPU_TRANSFORM(1024, 90),
    GPU_TRANSFORM(4096, 90),
    GPU_TRANSFORM(16384, 70),
    GPU_TRANSFORM(65536, 42),
    GPU_TRANSFORM(1 << 20, 42),
    GPU_TRANSFORM(45000, 28),
    GPU_TRANSFORM(4099, 7),
    CASE("recurrences", "bandpass(0.01, 0.15, records)", F32, 65536, 4096, 70),
    CASE("recurrences", "bandpass(0.01, 0.15, samples)", F32, 65536, 4096, 55),
    CASE("recurrences", ZERO_PHASE, F32, 65536, 4096, 35),
    CASE("recurrences", "lowpass(0.05, records)", F32, 1 << 27, 1, 40),
    CASE("recurrences", "cumsum(records)", F32, 65536, 4096, 80, EXACT_SUMS),
    CASE("recurrences", "cumsum(samples)", F32, 65536, 4096, 80, EXACT_SUMS),
    CASE("recurrences", "cumsum(records)", F32, 1 << 27, 1, 0, EXACT_SUMS),
    CASE("recurrences", "unwrap(records)", F32, 65536, 4096, 75, .data = COARSE),
    CASE("recurrences", "unwrap(samples)", F32, 65536, 4096, 75, .data = COARSE),
    CASE("recurrences", "x - median(samples)", F32, 65536, 4096, 35),
    CASE("recurrences", "movmedian(5, samples)", F32, 65536, 4096, 70),
    CASE("recurrences", "movmedian(31, samples)", F32, 65536, 4096, 15),
    CASE("recurrences", STA_LTA, F32, 65536, 4096, 60),
    CASE("recurrences", BURSTS, I16, 65536, 4096, 0, .data = PULSES),
    CASE("floors", "resize(16384, 16384)", F32, 8192, 8192, 50),
    CASE("floors", "resize(15000, 15000)", U8, 16384, 16384, 50),
};

static const bench_case cpu_cases[] = {
    CASE("accumulate", MAIN_JOB, I16, 4000, 45000, 90),
    CASE("movpower", "power | movsum(16, records)", CF32, 8192, 1024, 60),
    CASE("mean", "mean", F32, 1, 6400000, 120, .stays_cached = true),
    CASE("variety", "variety", I32, 8192, 8192, 45, .data = CLASSES),
    CASE("max", BOTH_CUTS, I16, 4000, 45000, 80),
    CASE("max", BOTH_CUTS, F32, 1023, 32768, 80),
    CASE("resize", "resize(256, 1024, lanczos)", F32, 1023, 32768, 40),
    CASE("box", "movmean(31, records)", F32, 1023, 32768, 60),
    CASE("box", "movmean(31, samples)", F32, 1023, 32768, 60),
    CASE("transpose", "transpose", I16, 4000, 45000, 55),
    CASE("chain", CHAIN, I16, 4000, 45000, 60),
    SKINNY(1 << 24, 3, 40),
    CASE("formulas", LESS_MEAN, F32, 8192, 4096, 0),
    CASE("formulas", LESS_MOVING_MEAN, F32, 8192, 4096, 0),
    CASE("formulas", DISCRIMINATOR, CF32, 8192, 1024, 0, .gives_angles = true),
    CPU_TRANSFORM(1024),
    CPU_TRANSFORM(4096),
    CPU_TRANSFORM(16384),
    CPU_TRANSFORM(65536),
    CPU_TRANSFORM(45000),
    CASE("spectra", "rfft(samples, window=hann) | power | sum(records)", I16, 8192, 2048, 0,
         .threads = 1, .peer = "SciPy", .times_peer = 4),
    CPU_RECURRENCE("bandpass(0.01, 0.15, records)", 2048, 4096, "SciPy", 5),
    CPU_RECURRENCE("bandpass(0.01, 0.15, samples)", 2048, 4096, "SciPy", 3),
    CPU_RECURRENCE(ZERO_PHASE, 2048, 4096, "SciPy", 1),
    CPU_RECURRENCE("lowpass(0.05, records)", 1 << 23, 1, "SciPy", 1),
    CPU_RECURRENCE("cumsum(records)", 2048, 4096, ANY_PEER, 1, EXACT_SUMS),
    CPU_RECURRENCE("cumsum(samples)", 2048, 4096, ANY_PEER, 1, EXACT_SUMS),
    CPU_RECURRENCE("cumsum(records)", 1 << 23, 1, NULL, 0, EXACT_SUMS),
    CPU_RECURRENCE("unwrap(records)", 2048, 4096, ANY_PEER, 1, .data = COARSE),
    CPU_RECURRENCE("unwrap(samples)", 2048, 4096, ANY_PEER, 1, .data = COARSE),
    CPU_RECURRENCE("x - median(samples)", 2048, 4096, ANY_PEER, 1),
    CPU_RECURRENCE("movmedian(5, samples)", 2048, 4096, ANY_PEER, 1),
    CPU_RECURRENCE("movmedian(31, samples)", 2048, 4096, "bottleneck", 2),
    CPU_RECURRENCE(STA_LTA, 2048, 4096, ANY_PEER, 1),
    CASE("recurrences", BURSTS, I16, 2048, 4096, 0, .data = PULSES, .threads = 1),
    CASE("floors", "resize(2048, 2048)", F32, 1024, 1024, 0),
    CASE("floors", "resize(1875, 1875)", U8, 2048, 2048, 0),
};

/* As on a GPU. A resize names its shape, so those are in each device's own table. */
static const bench_case floors[] = {
    CASE("floors", "variety(5)", U8, 16384, 16384, 20, .data = TWELVE_CLASSES),
    CASE("floors", "variety(7)", U8, 16384, 16384, 15, .data = TWELVE_CLASSES),
    CASE("floors", "variety(15)", U8, 16384, 16384, 7, .data = TWELVE_CLASSES),
    EITHER_AXIS("fir(@taps64", 50),
    EITHER_AXIS("fir(@taps255", 18),
    EITHER_AXIS("fir(@taps", 4.5),
    CASE("floors", "decimate(10, samples)", I16, 6000, 44000, 35),
    CASE("floors", "decimate(10, records)", I16, 65536, 4096, 35),
    CASE("floors", "decimate(8, records)", CF32, 1 << 27, 1, 35),
    EITHER_AXIS("gaussian(3", 50),
    CASE("floors", "gaussian(2, records) | gaussian(2, samples)", F32, 16384, 16384, 50),
    CASE("floors", "gaussian(2, samples) | gaussian(2, records)", F32, 16384, 16384, 50),
    CASE("floors", "movmean(25, records) | movmean(25, samples)", F32, 16384, 16384, 50),
    CASE("floors", "movmean(25, samples) | movmean(25, records)", F32, 16384, 16384, 50),
    CASE("floors", "histogram(256, 0, 256)", U8, 65536, 4096, 40),
    CASE("floors", "histogram(1024, -32768, 32768)", I16, 65536, 4096, 50),
    CASE("floors", "histogram(256, -2, 2)", F32, 65536, 4096, 50),
    CASE("floors", "histogram(65536, -32768, 32768)", I16, 65536, 4096, 12),
    CASE("floors", "multiply(@w) | sum(samples) | cycle(8)", I16, 65536, 4096, 50),
    CASE("floors", "baseline(0, 200) | max(samples)", I16, 262144, 1000, 50),
    CASE("floors", FIVE_REDUCTIONS, F32, 65536, 4096, 50),
    CASE("floors", "peaks(200, axis=samples)", I16, 65536, 4096, 50, .data = PULSES),
    CASE("floors", PULSE_HEIGHTS, I16, 65536, 4096, 20, .data = DENSE_PULSES),
    EITHER_AXIS("movmean(2000", 50),
};

static const char *const swept_pipelines[] = {
    "accumulate(4)", "sum(records)",        "sum(samples)",        "max(records)",
    "max(samples)",  "movsum(16, records)", "movsum(16, samples)", NULL};
static const char *const long_pipelines[] = {"accumulate(8) | cast(f32)", "sum(records)",
                                             "max(samples)", NULL};
static const char *const skipping_pipelines[] = {"mean",
                                                 "max(records)",
                                                 "argmax(samples)",
                                                 "std(samples)",
                                                 "accumulate(8, mean)",
                                                 "movmean(31, records)",
                                                 "movmean(31, samples)",
                                                 "movmax(31, samples)",
                                                 NULL};

swm_status add_case(case_list *list, bench_case added, swm_error *error) {
    bench_case *cases = realloc(list->cases, (size_t)(list->count + 1) * sizeof added);
    if (!cases) return no_memory(error);
    cases[list->count++] = added;
    list->cases = cases;
    return SWM_OK;
}

/* Every split of a power of two into records and samples, and one sample more and fewer. */
static swm_status add_shapes(case_list *list, const char *pipeline, bool on_gpu, swm_error *error) {
    static const swm_type types[] = {SWM_I16, SWM_F32};
    const int64_t values = on_gpu ? 1 << 28 : 1 << 25;
    bench_case shape = {"sweep", pipeline, .target = on_gpu ? 60 : 30, .is_swept = true};
    for (size_t i = 0; i < COUNT(types); i++) {
        shape.type = types[i];
        for (shape.records = 1; shape.records <= values; shape.records *= 2) {
            const int64_t even = values / shape.records;
            for (shape.samples = greatest(even - 1, 1); shape.samples <= even + 1; shape.samples++)
                TRY(add_case(list, shape, error));
        }
    }
    return SWM_OK;
}

static swm_status add_lengths(case_list *list, const char *pipeline, bool on_gpu,
                              swm_error *error) {
    static const int multiples[] = {2, 5, 10, 20};
    const int64_t shortest = on_gpu ? 20000 : 2000;
    bench_case length = CASE("length", pipeline, I16, shortest, 45000, 0);
    TRY(add_case(list, length, error));
    length.target = 90;
    length.yardstick = OF_ANCHOR;
    for (size_t i = 0; i < COUNT(multiples); i++) {
        length.records = shortest * multiples[i];
        TRY(add_case(list, length, error));
    }
    return SWM_OK;
}

/* With missing values a job may take 1.3 times as long. */
static swm_status add_missing(case_list *list, const char *pipeline, bool on_gpu,
                              swm_error *error) {
    bench_case job = CASE("missing", pipeline, F32, on_gpu ? 65536 : 8192, 4096, 0);
    TRY(add_case(list, job, error));
    job.target = 77;
    job.yardstick = OF_ANCHOR;
    job.has_nodata = true;
    job.nodata = NAN;
    return add_case(list, job, error);
}

/* The CPU gets a sixteenth of the records, and no targets. A job with a low floor waits for
 * arithmetic, so it may as well stay cached, which spares many slow calls. */
static swm_status add_floors(case_list *list, bool on_gpu, swm_error *error) {
    for (size_t i = 0; i < COUNT(floors); i++) {
        bench_case job = floors[i];
        if (!on_gpu) {
            job.records /= 16;
            job.stays_cached = job.target < 50;
            job.target = 0;
        }
        TRY(add_case(list, job, error));
    }
    return SWM_OK;
}

static bool is_usual(const char *workload) {
    return strcmp(workload, "spectra") != 0 && strcmp(workload, "recurrences") != 0 &&
           strcmp(workload, "floors") != 0;
}

swm_status add_workload(case_list *list, const char *name, const char *pipeline, bool on_gpu,
                        swm_error *error) {
    const char *const chosen[] = {pipeline, NULL};
    const int count_before = list->count;
    if (name && strcmp(name, "sweep") == 0)
        for (const char *const *text = pipeline ? chosen : swept_pipelines; *text; text++)
            TRY(add_shapes(list, *text, on_gpu, error));
    if (name && strcmp(name, "length") == 0)
        for (const char *const *text = pipeline ? chosen : long_pipelines; *text; text++)
            TRY(add_lengths(list, *text, on_gpu, error));
    if (name && strcmp(name, "missing") == 0)
        for (const char *const *text = pipeline ? chosen : skipping_pipelines; *text; text++)
            TRY(add_missing(list, *text, on_gpu, error));
    if (name && strcmp(name, "floors") == 0) TRY(add_floors(list, on_gpu, error));
    const bench_case *table = on_gpu ? gpu_cases : cpu_cases;
    for (size_t i = 0; i < (on_gpu ? COUNT(gpu_cases) : COUNT(cpu_cases)); i++)
        if (name ? strcmp(name, table[i].workload) == 0 : is_usual(table[i].workload))
            TRY(add_case(list, table[i], error));
    if (list->count > count_before) return SWM_OK;
    return bad_call(error, "there is no workload '%s' for the %s; the workloads are %s", name,
                    on_gpu ? "GPU" : "CPU", workload_names);
}

void print_cases(const case_list *list) {
    static const char *const routes[] = {"resident", "pinned", "pageable", "cpu", "auto"};
    static const char *const yardsticks[] = {"copy", "link", "plain row"};
    puts("workload\tpipeline\ttype\trecords\tsamples\troute\tmemory\tcached\ttarget\tof"
         "\tchannels\tthreads\tmissing\tpeer\ttimes peer");
    for (const bench_case *each = list->cases; each < list->cases + list->count; each++)
        printf("%s\t%s\t%s\t%" PRId64 "\t%" PRId64 "\t%s\t%" PRId64 "\t%d\t%g\t%s\t%" PRId64
               "\t%d\t%d\t%s\t%g\n",
               each->workload, each->pipeline, swm_type_name(each->type), each->records,
               each->samples, routes[each->route], each->memory, each->stays_cached, each->target,
               yardsticks[each->yardstick], each->channels, each->threads, each->has_nodata,
               each->peer ? each->peer : "", each->times_peer);
}
