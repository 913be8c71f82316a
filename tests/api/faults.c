/* Takes a plan, a run and a stream through their lives while things fail under them.
 *
 *   faults          fails the Nth allocation, for every N, once and from then on; and sees that an
 *                   open stream makes none
 *   faults once     one go, for the stand-in GPU to fail; status 1 is an error that was reported
 *   faults tables   the same, with a job that has tables, carries and a memo on the device */
#include <sweepmill.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RECORDS = 6, SAMPLES = 2, RECORD = 2 * SAMPLES, PAIRS = 0, TOTAL = 1 };

static const int16_t input[RECORDS][SAMPLES] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}, {11, 12}};
static const int32_t pairs_expected[RECORDS / 2][SAMPLES] = {{4, 6}, {12, 14}, {20, 22}};
static const int64_t total_expected = 78;

static swm_error error;
static _Atomic long allocations, held, first_failing, last_failing, released;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if ((call) != SWM_OK) return false;                                                        \
    } while (0)

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "faults: %s, failing allocation %ld\n", what, first_failing);
    exit(2);
}

static bool fails(bool is_new) {
    const long n = ++allocations;
    if (n >= first_failing && n <= last_failing) return true;
    held += is_new;
    return false;
}

/* The linker sends the library's allocations here. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__real_swm_allocate(int64_t bytes);
void *__real_swm_allocate_block(int64_t bytes);
void *__real_swm_reallocate(void *memory, int64_t bytes);
void __real_swm_free(void *memory);

void *__wrap_swm_allocate(int64_t bytes) { return fails(true) ? NULL : __real_swm_allocate(bytes); }

void *__wrap_swm_allocate_block(int64_t bytes) {
    return fails(true) ? NULL : __real_swm_allocate_block(bytes);
}

void *__wrap_swm_reallocate(void *memory, int64_t bytes) {
    return fails(!memory) ? NULL : __real_swm_reallocate(memory, bytes);
}

void __wrap_swm_free(void *memory) {
    held -= memory != NULL;
    __real_swm_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static bool run(const swm_plan *plan) {
    int32_t pairs[RECORDS / 2][SAMPLES] = {{0}};
    int64_t total = 0;
    swm_buffer outputs[] = {{pairs, SWM_HOST, RECORDS / 2, 0}, {&total, SWM_HOST, 1, 0}};
    TRY(swm_run(plan, input, outputs, NULL, &error));
    require(!memcmp(pairs, pairs_expected, sizeof pairs) && total == total_expected, "a wrong run");
    return true;
}

static bool run_or_recover(const swm_plan *plan) {
    if (run(plan)) return true;
    const char *rule = getenv("STANDIN_FAIL");
    const bool is_lasting = last_failing > first_failing || (rule && strchr(rule, '+'));
    require(is_lasting || run(plan), "a failed run spoilt the plan");
    return false;
}

static bool use_stream(swm_stream *stream) {
    int32_t pairs[RECORDS / 2][SAMPLES] = {{0}};
    int64_t total = 0;
    swm_buffer buffer = {pairs, SWM_HOST, RECORDS / 2, 0};
    TRY(swm_stream_push(stream, input, RECORD + 1, SWM_HOST, SWM_FOREVER, &error));
    TRY(swm_stream_push(stream, (const char *)input[1] + 1, sizeof input - RECORD - 1, SWM_HOST,
                        SWM_FOREVER, &error));
    TRY(swm_stream_snapshot(stream, TOTAL, &(swm_buffer){&total, SWM_HOST, 1, 0}, NULL, &error));
    require(total == total_expected, "a wrong snapshot");
    TRY(swm_stream_finish(stream, &error));
    TRY(swm_stream_wait(stream, SWM_EVENT_IDLE, SWM_FOREVER, &error));
    TRY(swm_stream_read(stream, PAIRS, &buffer, NULL, &error));
    require(!memcmp(pairs, pairs_expected, sizeof pairs), "a wrong read");
    return true;
}

static void count_release(void *user, const void *data) {
    (void)user;
    (void)data;
    released++;
}

static bool stream(const swm_plan *plan) {
    const swm_stream_options options = {sizeof options, 2, 1, NULL, count_release, NULL};
    swm_stream *opened = NULL;
    released = 0;
    TRY(swm_stream_open(plan, &options, &opened, &error));
    const bool has_worked = use_stream(opened);
    swm_counters counters = SWM_COUNTERS_INIT;
    swm_stream_counters(opened, &counters);
    swm_stream_close(opened);
    require(released == counters.buffers_pushed, "a buffer was never released");
    return has_worked;
}

static bool plan_for(const char *text, int64_t records, swm_plan **plan) {
    const swm_layout layout = swm_layout_dense(SWM_I16, records, SAMPLES);
    swm_options options = SWM_OPTIONS_INIT;
    options.threads = 1;
    options.chunk = 4;
    const char *device = getenv("SWEEPMILL_TEST_DEVICE");
    TRY(swm_device_parse(device ? device : "cpu", &options.device, &error));
    return swm_plan_create(text, &layout, &options, plan, &error) == SWM_OK;
}

static bool live_once(void) {
    swm_plan *plan = NULL;
    if (!plan_for("accumulate(2) | { pairs: cast(i32), total: sum }", RECORDS, &plan)) return false;
    const bool has_worked = run_or_recover(plan) && stream(plan);
    swm_plan_destroy(plan);
    return has_worked;
}

/* The sides lag behind each other by different amounts, and sum to the input but at its edges. */
static bool join_endlessly(void) {
    enum { PUSHES = 100 };
    swm_plan *plan = NULL;
    swm_stream *opened = NULL;
    if (!plan_for("x + movmax(13, records, reflect) - movmax(41, records, mirror)"
                  "+ shift(-6, records, nearest) - shift(-12, records, nearest) | cast(i32) | sum",
                  SWM_UNKNOWN, &plan))
        return false;
    TRY(swm_stream_open(plan, NULL, &opened, &error));
    int64_t total = 0;
    swm_buffer buffer = {&total, SWM_HOST, 1, 0};
    allocations = 0;
    for (int i = 0; i < PUSHES; i++) {
        TRY(swm_stream_push(opened, input, sizeof input, SWM_HOST, SWM_FOREVER, &error));
        if (i % 10 == 0) TRY(swm_stream_snapshot(opened, 0, &buffer, NULL, &error));
    }
    TRY(swm_stream_finish(opened, &error));
    TRY(swm_stream_wait(opened, SWM_EVENT_IDLE, SWM_FOREVER, &error));
    TRY(swm_stream_read(opened, 0, &buffer, NULL, &error));
    require(total == (PUSHES + 1) * total_expected - RECORDS * INT64_C(23), "a wrong join");
    /* A GPU may have to compile a kernel for a job of an unusual shape. */
    require(allocations == 0 || swm_plan_device(plan) != SWM_DEVICE_CPU, "a stream allocated");
    swm_stream_close(opened);
    swm_plan_destroy(plan);
    return true;
}

/* Transforms along both axes, by chirps too, with frames and a filter. Their tables are the plan's.
 */
static bool transform_endlessly(void) {
    enum { PUSHES = 20 };
    swm_plan *plan = NULL;
    swm_stream *opened = NULL;
    if (!plan_for("mix(0.1, records) | fir([1, 2], records, method=fft) | fft(records, 4)"
                  "| psd(23, records) | mean",
                  SWM_UNKNOWN, &plan))
        return false;
    TRY(swm_stream_open(plan, NULL, &opened, &error));
    float means[SAMPLES] = {0};
    swm_buffer buffer = {means, SWM_HOST, 1, 0};
    allocations = 0;
    for (int i = 0; i < PUSHES; i++) {
        TRY(swm_stream_push(opened, input, sizeof input, SWM_HOST, SWM_FOREVER, &error));
        TRY(swm_stream_snapshot(opened, 0, &buffer, NULL, &error));
    }
    TRY(swm_stream_finish(opened, &error));
    TRY(swm_stream_wait(opened, SWM_EVENT_IDLE, SWM_FOREVER, &error));
    require(means[0] > 0 && means[1] > 0, "an empty spectrum");
    require(allocations == 0 || swm_plan_device(plan) != SWM_DEVICE_CPU, "a spectrum allocated");
    swm_stream_close(opened);
    swm_plan_destroy(plan);
    return true;
}

/* An integrator, a filter that looks ahead and a sum, of which only the plan allocates. */
static bool filter_endlessly(void) {
    enum { PUSHES = 40 };
    swm_plan *plan = NULL;
    swm_stream *opened = NULL;
    if (!plan_for("iir([1, -1, 0, 1, -1, 0], records) | lowpass(0.2, records, 2, true)"
                  "| unwrap(records, 99) | cast(i16) > 0 | cumsum(records) | max",
                  SWM_UNKNOWN, &plan))
        return false;
    TRY(swm_stream_open(plan, NULL, &opened, &error));
    int64_t count = 0;
    swm_buffer buffer = {&count, SWM_HOST, 1, 0};
    allocations = 0;
    for (int i = 0; i < PUSHES; i++)
        TRY(swm_stream_push(opened, input, sizeof input, SWM_HOST, SWM_FOREVER, &error));
    TRY(swm_stream_snapshot(opened, 0, &buffer, NULL, &error));
    TRY(swm_stream_finish(opened, &error));
    TRY(swm_stream_wait(opened, SWM_EVENT_IDLE, SWM_FOREVER, &error));
    TRY(swm_stream_read(opened, 0, &buffer, NULL, &error));
    require(count == (int64_t)PUSHES * RECORDS, "a wrong recurrence");
    require(allocations == 0 || swm_plan_device(plan) != SWM_DEVICE_CPU, "a recurrence allocated");
    swm_stream_close(opened);
    swm_plan_destroy(plan);
    return true;
}

/* ---- Every kind of stage that owns memory ---- */

enum { ROWS = 48, COLUMNS = 12, RESULT_BYTES = 1 << 14 };

static const char with_tables[] =
    "fft(samples) | real | cumsum(records) | movsum(600, records, zero)";
static const char *const other_jobs[] = {
    with_tables,
    "psd(22ms, time, window=flattop) | crop(50Hz, 200Hz, frequency) | mean(records)",
    "hilbert(samples) | abs | fir([1, 2, 3], samples, method=fft) | interp([0.5, 3])",
    "bandpass(50Hz, 200Hz, time, zero_phase=true) | unwrap(samples) | peaks(0, axis=records)",
    "x - median(samples) | movmedian(5, records) | shift(3 - argmax(samples), samples)",
    "x - median(records) | histogram2(min(samples), max(samples), 4, -9, 9)",
    "majority | resize(9, 5) | gaussian(2m, distance)",
};
static const char *job_text;

static bool stream_rows(const swm_plan *plan, const int16_t *rows, swm_buffer *result) {
    swm_stream *opened = NULL;
    TRY(swm_stream_open(plan, NULL, &opened, &error));
    const long before = allocations;
    swm_status status = SWM_OK;
    for (int64_t row = 0; status == SWM_OK && row < ROWS; row += ROWS / 2)
        status = swm_stream_push(opened, rows + row * COLUMNS, sizeof *rows * COLUMNS * ROWS / 2,
                                 SWM_HOST, SWM_FOREVER, &error);
    if (status == SWM_OK) status = swm_stream_finish(opened, &error);
    if (status == SWM_OK) status = swm_stream_wait(opened, SWM_EVENT_IDLE, SWM_FOREVER, &error);
    if (status == SWM_OK) status = swm_stream_read(opened, 0, result, NULL, &error);
    require(allocations == before || swm_plan_device(plan) != SWM_DEVICE_CPU, "a stream allocated");
    swm_stream_close(opened);
    return status == SWM_OK;
}

static bool live_through_job(void) {
    static int16_t rows[ROWS * COLUMNS];
    static double results[RESULT_BYTES / sizeof(double)];
    for (int i = 0; i < ROWS * COLUMNS; i++) rows[i] = (int16_t)(i * i % 13);
    const swm_layout layout = swm_layout_dense(SWM_I16, ROWS, COLUMNS);
    swm_options options = SWM_OPTIONS_INIT;
    options.threads = 1;
    options.rulers[SWM_RECORDS] = (swm_ruler){SWM_SECONDS, 0, 1e-3};
    options.rulers[SWM_SAMPLES] = (swm_ruler){SWM_METRES, 0, 2};
    options.axis_names[SWM_SAMPLES] = "place";
    options.has_nodata = strstr(job_text, "resize");
    const char *device = getenv("SWEEPMILL_TEST_DEVICE");
    swm_plan *plan = NULL;
    TRY(swm_device_parse(device ? device : "cpu", &options.device, &error));
    TRY(swm_plan_create(job_text, &layout, &options, &plan, &error));
    const int64_t capacity = RESULT_BYTES / swm_plan_output(plan, 0)->record_bytes;
    swm_buffer ran = {results, SWM_HOST, capacity, 0}, streamed = ran;
    const bool has_worked =
        swm_run(plan, rows, &ran, NULL, &error) == SWM_OK && stream_rows(plan, rows, &streamed);
    require(!has_worked || (ran.records > 0 && streamed.records == ran.records), "a short result");
    swm_plan_destroy(plan);
    return has_worked;
}

static long fail_each_allocation(bool (*live)(void)) {
    first_failing = last_failing = 0;
    require(live(), error.message);
    const long kept = held; /* for the life of the process */
    allocations = 0;
    require(live(), "a second go failed");
    const long count = allocations;
    for (long n = 0; n < 2 * count; n++) {
        allocations = 0;
        first_failing = n / 2 + 1;
        last_failing = n % 2 ? count : first_failing;
        require(!live() && error.status == SWM_ERROR_MEMORY, "no error");
        require(held == kept, "a leak");
    }
    return count;
}

int main(int argc, char **argv) {
    job_text = with_tables;
    if (!(argc > 1 && strcmp(argv[1], "tables") == 0 ? live_through_job() : live_once())) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    if (argc > 1) return 0;
    require(join_endlessly(), error.message);
    require(transform_endlessly(), error.message);
    require(filter_endlessly(), error.message);
    long count = fail_each_allocation(live_once);
    /* The stand-in GPU is slow to compile, and the first job has most of what a GPU adds. */
    const char *device = getenv("SWEEPMILL_TEST_DEVICE");
    const bool is_on_gpu = device && strcmp(device, "cpu") != 0;
    for (size_t i = 0; i < (is_on_gpu ? 1 : sizeof other_jobs / sizeof *other_jobs); i++) {
        job_text = other_jobs[i];
        count += fail_each_allocation(live_through_job);
    }
    printf("%ld allocations failed cleanly\n", count);
    return 0;
}
