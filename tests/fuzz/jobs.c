#include "jobs.h"

#include "fuzzer.h"
#include "pipelines.h"

#include "base/sizes.h"
#include "base/types.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 1 << 17, MOST_BYTES = 8 << 20, FEW_RECORDS = 100, FIRST_CHUNK = 192 };

typedef struct settings {
    uint8_t type, lengths[3], stretch, order, gaps[3], reversed, seed, chunk, threads, flags, codes;
} settings;

enum { IS_FRAMED = 1, IS_PLANAR = 2, IS_SWAPPED = 4 | 8, IS_UNFUSED = 16 | 32 | 64 };

static bool has(const settings *given, int flags) { return (given->flags & flags) == flags; }

static int64_t gap_of(uint8_t gap) { return gap < 128 ? 0 : gap % 32; }

/* Lays the axes inside each other in any order, with gaps, and some of them backwards. */
static void shuffle_strides(const settings *given, swm_layout *layout) {
    static const int orders[][3] = {{2, 1, 0}, {1, 2, 0}, {2, 0, 1}, {0, 1, 2}, {0, 2, 1}};
    const int64_t lengths[] = {layout->shape.records, layout->shape.channels,
                               layout->shape.samples};
    int64_t *strides[] = {&layout->record_stride, &layout->channel_stride, &layout->sample_stride};
    int64_t extent = swm_type_bytes(layout->shape.type);
    for (int i = 0; i < 3; i++) {
        const int axis = orders[given->order % SWM_COUNT(orders)][i];
        const int64_t stride = extent + (i || given->order > 200 ? gap_of(given->gaps[i]) : 0);
        *strides[axis] = (given->reversed >> 2 * axis) % 4 ? stride : -stride;
        extent = stride * swm_max(lengths[axis], 1);
    }
}

static bool describe_input(const settings *given, bool is_for_stream, swm_layout *layout) {
    const swm_type type = (swm_type)(given->type % SWM_INPUT_TYPES);
    const swm_framing framing = {.size = sizeof framing,
                                 .channels = given->lengths[1] < 160 ? 0 : given->lengths[1] % 9,
                                 .planar = has(given, IS_PLANAR),
                                 .big_endian = has(given, IS_SWAPPED),
                                 .header = gap_of(given->gaps[0]),
                                 .footer = gap_of(given->gaps[1])};
    const int64_t samples = swm_max((given->lengths[2] << given->stretch % 10) / 8, 1);
    const int64_t records = swm_min((given->lengths[0] << given->stretch / 10 % 8) / 8,
                                    MOST_VALUES / samples / swm_max(framing.channels, 1));
    if (swm_layout_framed(type, records, samples, &framing, layout, NULL)) return false;
    if (!is_for_stream && type != SWM_I12P && !has(given, IS_FRAMED))
        shuffle_strides(given, layout);
    return true;
}

static swm_options describe_options(const settings *given) {
    swm_options options = SWM_OPTIONS_INIT;
    const char *device = getenv("SWEEPMILL_TEST_DEVICE");
    assert(swm_device_parse(device ? device : "cpu", &options.device, NULL) == SWM_OK);
    options.input = options.device == SWM_DEVICE_CPU ? SWM_HOST : SWM_ON_GPU;
    options.memory = MOST_BYTES;
    options.chunk = given->chunk < FIRST_CHUNK ? 0 : given->chunk - FIRST_CHUNK + 1;
    options.threads = 1 + given->threads % 3;
    options.unfused = has(given, IS_UNFUSED);
    return options;
}

/* Each code is common in input_bytes, if the type is narrow. */
static void describe_codes(const settings *given, swm_type type, swm_options *options) {
    options->has_nodata = given->codes % 4 == 0;
    options->nodata = !swm_type_is_integer(type) && given->codes & 4 ? NAN
                      : swm_type_bits(type) == 16                    ? 0x3c3c
                                                                     : 0x3c;
    options->is_packed = given->codes >= 224;
    options->scale = 0.5;
    options->offset = 30;
}

bool read_job(const uint8_t *data, size_t size, bool is_for_stream, job *read) {
    const settings *given = (const settings *)data;
    if (size < sizeof *given || size - sizeof *given >= sizeof read->text) return false;
    *read = (job){.options = describe_options(given), .seed = given->seed * 256U + given->threads};
    memcpy(read->text, given + 1, size - sizeof *given);
    if (!describe_input(given, is_for_stream, &read->layout)) return false;
    describe_codes(given, swm_type_decoded(read->layout.shape.type), &read->options);
    return true;
}

int64_t capacity_of(const swm_output *output) {
    return output->shape.records == SWM_UNKNOWN ? FEW_RECORDS : output->shape.records;
}

static bool is_small(const swm_plan *plan) {
    for (int o = 0; o < swm_plan_output_count(plan); o++) {
        const swm_output *output = swm_plan_output(plan, o);
        if (swm_times(capacity_of(output), output->record_bytes) > MOST_BYTES) return false;
    }
    return true;
}

swm_plan *plan_job(const job *work) {
    swm_plan *plan = NULL;
    swm_error error;
    const swm_status status =
        swm_plan_create(work->text, &work->layout, &work->options, &plan, &error);
    if (status == SWM_ERROR_DEVICE) fprintf(stderr, "%s\n%s\n", work->text, error.message);
    assert(status != SWM_ERROR_DEVICE);
    if (plan && getenv("FUZZ_EXPLAIN")) fputs(swm_plan_explain(plan), stderr);
    if (plan && is_small(plan)) return plan;
    swm_plan_destroy(plan);
    return NULL;
}

void normalise_floats(char *values, int64_t bytes, swm_type type) {
    if (swm_type_real(type) == SWM_F32)
        for (float *x = (float *)values; (char *)x < values + bytes; x++)
            *x = isnan(*x) ? NAN : *x + 0.0F;
    if (swm_type_real(type) == SWM_F64)
        for (double *x = (double *)values; (char *)x < values + bytes; x++)
            *x = isnan(*x) ? NAN : *x + 0.0;
}

/* As floats these are never NaN. */
char *input_bytes(int64_t count) {
    uint8_t *bytes = malloc((size_t)count + 1);
    assert(bytes);
    for (uint64_t i = 0, state = 1; i < (uint64_t)count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        bytes[i] = (uint8_t)(state >> 56 & 0x87) + 0x3b;
    }
    return (char *)bytes;
}

/* Joins go wrong between blocks, so they get short records of real values, a few at a time. */
static void suit_joins(settings *given) {
    given->type = given->type % 16 ? given->type % SWM_CF32 : SWM_I12P;
    given->stretch = (uint8_t)(10 * (given->stretch % 5));
    if (given->chunk % 4)
        given->chunk = (uint8_t)(FIRST_CHUNK + given->chunk / 4 % (given->chunk % 4 > 1 ? 4 : 64));
}

size_t fuzz_example(uint8_t input[FUZZ_EXAMPLE_BYTES], unsigned *seed) {
    const bool has_joins = rand_r(seed) % 2;
    if (has_joins) suit_joins((settings *)input);
    char *text = (char *)input + sizeof(settings);
    return (size_t)((has_joins ? write_joins : write_pipeline)(text, seed) - (char *)input);
}
