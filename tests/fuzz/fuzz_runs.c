/* An input is a layout, options and a pipeline. If that makes a plan, it runs twice on
 * SWEEPMILL_TEST_DEVICE: with its input, outputs and workspace starting at a fence, and then ending
 * at one and holding other rubbish. Both runs must give the same bits. */
#include "fenced.h"
#include "fuzzer.h"
#include "pipelines.h"

#include "base/sizes.h"
#include "base/types.h"
#include "plan/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 1 << 17, MOST_BYTES = 8 << 20, PEAK_ROWS = 100 };

typedef struct settings {
    uint8_t type, lengths[3], stretch, order, gaps[3], reversed, lead, chunk, threads, flags;
} settings;

enum { IS_FRAMED = 1, IS_PLANAR = 2, IS_SWAPPED = 4 | 8, IS_UNFUSED = 16 | 32 | 64 };

int64_t fuzz_accepted;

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

static bool describe_input(const settings *given, swm_layout *layout) {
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
    if (type != SWM_I12P && !has(given, IS_FRAMED)) shuffle_strides(given, layout);
    return true;
}

static swm_options describe_options(const settings *given) {
    swm_options options = SWM_OPTIONS_INIT;
    const char *device = getenv("SWEEPMILL_TEST_DEVICE");
    assert(swm_device_parse(device ? device : "cpu", &options.device, NULL) == SWM_OK);
    options.input = options.device == SWM_DEVICE_CPU ? SWM_HOST : SWM_DEVICE;
    options.memory = MOST_BYTES;
    options.chunk = given->chunk < 192 ? 0 : given->chunk - 180;
    options.threads = 1 + given->threads % 3;
    options.unfused = has(given, IS_UNFUSED);
    return options;
}

/* The bytes from the lowest value to the highest, and where the first lies among them. */
static int64_t span_of(const swm_layout *layout, int64_t *first) {
    const swm_shape *shape = &layout->shape;
    const int64_t per_byte = shape->type == SWM_I12P ? 2 : 1;
    const int64_t reaches[] = {(shape->records - 1) * layout->record_stride * per_byte,
                               (shape->channels - 1) * layout->channel_stride,
                               (shape->samples - 1) * layout->sample_stride};
    int64_t below = 0, above = 0;
    for (int axis = 0; axis < 3; axis++) {
        below += swm_max(-reaches[axis], 0);
        above += swm_max(reaches[axis], 0);
    }
    *first = below / per_byte;
    return shape->records ? (below + above) / per_byte + swm_type_bytes(shape->type) : 0;
}

static int64_t capacity_of(const swm_output *output) {
    return output->shape.records == SWM_UNKNOWN ? PEAK_ROWS : output->shape.records;
}

static bool is_small(const swm_plan *plan) {
    for (int o = 0; o < swm_plan_output_count(plan); o++) {
        const swm_output *output = swm_plan_output(plan, o);
        if (swm_times(capacity_of(output), output->record_bytes) > MOST_BYTES) return false;
    }
    return true;
}

/* Bytes that as floats are neither NaN nor infinite, for the bits of a NaN are not promised. */
static fenced make_input(int device, int64_t bytes, int lead) {
    const fenced input = fenced_create(device, bytes, lead, 0);
    uint8_t *values = malloc((size_t)bytes + 1);
    assert(values);
    for (uint64_t i = 0, state = 1; i < (uint64_t)bytes; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        values[i] = (uint8_t)(state >> 56 & 0x87) + 0x3b;
    }
    fenced_write(&input, values);
    free(values);
    return input;
}

typedef struct outcome {
    swm_status status;
    swm_buffer buffers[SWM_MOST_OUTPUTS];
    char *values[SWM_MOST_OUTPUTS];
} outcome;

static outcome run(const swm_plan *plan, const swm_layout *layout, int lead, int rubbish) {
    const int device = swm_plan_device(plan), count = swm_plan_output_count(plan);
    int64_t first = 0;
    const fenced input = make_input(device, span_of(layout, &first), lead);
    const fenced workspace = fenced_create(device, swm_plan_workspace(plan), lead, rubbish);
    fenced outputs[SWM_MOST_OUTPUTS];
    outcome got = {0};
    for (int o = 0; o < count; o++) {
        const swm_output *output = swm_plan_output(plan, o);
        outputs[o] = fenced_create(device, capacity_of(output) * output->record_bytes,
                                   lead * swm_type_bits(output->shape.type) / 8, rubbish);
        got.buffers[o] = (swm_buffer){outputs[o].data, device >= 0 ? SWM_DEVICE : SWM_HOST,
                                      capacity_of(output), 0};
    }
    swm_run_options options = SWM_RUN_OPTIONS_INIT;
    options.workspace = workspace.data;
    swm_error error;
    got.status = swm_run(plan, input.data + first - layout->header, got.buffers, &options, &error);
    if (got.status > SWM_FULL) fprintf(stderr, "%s\n", error.message);
    assert(got.status <= SWM_FULL);
    for (int o = 0; o < count; o++) {
        got.values[o] = fenced_read(&outputs[o]);
        fenced_destroy(&outputs[o]);
    }
    fenced_destroy(&workspace);
    fenced_destroy(&input);
    return got;
}

static void run_twice(const swm_plan *plan, const swm_layout *layout, int lead) {
    const outcome x = run(plan, layout, 0, 0xff), y = run(plan, layout, lead, 0x5a);
    assert(x.status == y.status);
    for (int o = 0; o < swm_plan_output_count(plan); o++) {
        const swm_output *output = swm_plan_output(plan, o);
        const int64_t records = x.buffers[o].records;
        assert(records == y.buffers[o].records);
        assert(records == output->shape.records || output->columns);
        assert(records > capacity_of(output) ||
               memcmp(x.values[o], y.values[o], (size_t)(records * output->record_bytes)) == 0);
        free(x.values[o]);
        free(y.values[o]);
    }
    fuzz_accepted++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const settings *given = (const settings *)data;
    swm_layout layout;
    if (size < sizeof *given || !describe_input(given, &layout)) return 0;
    const swm_options options = describe_options(given);
    char *text = strndup((const char *)(given + 1), size - sizeof *given);
    swm_plan *plan = NULL;
    swm_error error;
    const swm_status status = swm_plan_create(text, &layout, &options, &plan, &error);
    if (status == SWM_ERROR_DEVICE) fprintf(stderr, "%s\n%s\n", text, error.message);
    assert(status != SWM_ERROR_DEVICE);
    if (plan && getenv("FUZZ_EXPLAIN")) fputs(swm_plan_explain(plan), stderr);
    if (plan && is_small(plan)) run_twice(plan, &layout, 1 + given->lead % 16);
    swm_plan_destroy(plan);
    free(text);
    return 0;
}

size_t fuzz_example(uint8_t input[FUZZ_EXAMPLE_BYTES], unsigned *seed) {
    return (size_t)(write_pipeline((char *)input + sizeof(settings), seed) - (char *)input);
}
