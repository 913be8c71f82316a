/* Checks results past 2^31 and 2^32 values, on SWEEPMILL_TEST_DEVICE. The input is a short random
 * pattern that is mapped over and over, so only an output takes much host memory: 2.2 GB. */
#include <sweepmill.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The pattern's length has an odd factor, so an offset that wraps round reads other values. */
#define PATTERN (INT64_C(257) << 16)
#define INPUT (258 * PATTERN)
#define SPIKE ((INT64_C(1) << 32) + 1234567)

static swm_error error;
static int device = SWM_DEVICE_CPU, failures;
static uint8_t *values;
static int64_t pattern_sum;

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "huge: %s\n", what);
    exit(1);
}

static void check(swm_status status) { require(status == SWM_OK, error.message); }

static void make_input(void) {
    const int file = memfd_create("pattern", 0);
    values = mmap(NULL, INPUT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(file >= 0 && ftruncate(file, PATTERN) == 0 && values != MAP_FAILED, "no memory");
    for (int64_t at = 0; at < INPUT; at += PATTERN)
        require(mmap(values + at, PATTERN, PROT_READ | PROT_WRITE,
                     MAP_FIXED | (at ? MAP_PRIVATE : MAP_SHARED), file, 0) != MAP_FAILED,
                "no mapping");
    uint64_t state = 1;
    for (int64_t i = 0; i < PATTERN; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        pattern_sum += values[i] = (uint8_t)(state >> 57);
    }
    values[SPIKE] = 255;
}

static int64_t sum_of_first(int64_t count) {
    int64_t sum = count / PATTERN * pattern_sum + 255 - values[SPIKE % PATTERN];
    for (int64_t i = 0; i < count % PATTERN; i++) sum += values[i];
    return sum;
}

typedef struct array {
    const void *data;
    swm_place place;
    int64_t records, samples;
} array;

/* The result is on the host, and to be freed. */
static void *run(const char *text, array input) {
    const swm_layout layout = swm_layout_dense(SWM_U8, input.records, input.samples);
    swm_options options = SWM_OPTIONS_INIT;
    options.device = device;
    options.input = input.place;
    swm_plan *plan = NULL;
    check(swm_plan_create(text, &layout, &options, &plan, &error));
    const swm_output *about = swm_plan_output(plan, 0);
    const int64_t bytes = about->shape.records * about->record_bytes;
    void *result = malloc((size_t)bytes);
    require(result, "no memory");
    swm_buffer output = {result, input.place, about->shape.records, 0};
    if (input.place == SWM_ON_GPU)
        check(swm_memory_allocate(device, SWM_ON_GPU, bytes, &output.data, &error));
    check(swm_run(plan, input.data, &output, NULL, &error));
    if (input.place == SWM_ON_GPU) {
        check(swm_memory_copy(device, result, output.data, bytes, &error));
        check(swm_device_wait(device, NULL, &error));
        swm_memory_free(device, SWM_ON_GPU, output.data);
    }
    swm_plan_destroy(plan);
    return result;
}

static void report(const char *text, array input, bool is_right) {
    printf("%s %" PRId64 " x %" PRId64 " on the %s: %s\n", is_right ? "ok   " : "WRONG",
           input.records, input.samples, input.place == SWM_ON_GPU ? "GPU" : "host", text);
    fflush(stdout);
    failures += !is_right;
}

static void check_integer(const char *text, array input, int64_t index, int64_t expected) {
    int64_t *result = run(text, input);
    report(text, input, result[index] == expected);
    free(result);
}

static void check_pairs(array input) {
    const char *text = "accumulate(2, max)";
    uint8_t *result = run(text, input);
    bool is_right = true;
    for (int64_t i = input.records / 2 * input.samples - 1; i >= 0; i -= 997) {
        const uint8_t *first = values + i + i / input.samples * input.samples;
        is_right &= result[i] == (*first > first[input.samples] ? *first : first[input.samples]);
    }
    report(text, input, is_right);
    free(result);
}

static void check_shape(array input) {
    const int64_t record = SPIKE / input.samples, sample = SPIKE % input.samples;
    const int64_t sum = sum_of_first(input.records * input.samples);
    check_integer("sum", input, 0, sum);
    check_integer("argmax", input, 0, SPIKE);
    if (input.records < 1000000) check_integer("argmax(samples)", input, record, sample);
    if (input.samples < 1000000) {
        check_integer("argmax(records)", input, sample, record);
        check_integer("accumulate(1000, tail=keep) | sum", input, 0, sum);
    }
    if (input.records > 1) check_pairs(input);
}

static void check_shapes(const void *data, swm_place place) {
    const int64_t widths[] = {1, 3, 45001, INPUT / 2, INPUT};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
        check_shape((array){data, place, INPUT / widths[i], widths[i]});
}

int main(void) {
    const char *name = getenv("SWEEPMILL_TEST_DEVICE");
    if (name) check(swm_device_parse(name, &device, &error));
    make_input();
    if (device == SWM_DEVICE_CPU) {
        check_shapes(values, SWM_HOST);
    } else {
        void *copy = NULL;
        check(swm_memory_allocate(device, SWM_ON_GPU, INPUT, &copy, &error));
        check(swm_memory_copy(device, copy, values, INPUT, &error));
        check_shapes(copy, SWM_ON_GPU);
        swm_memory_free(device, SWM_ON_GPU, copy);
        check_shape((array){values, SWM_HOST, INPUT / 45001, 45001});
    }
    return failures > 0;
}
