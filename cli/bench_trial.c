#include "bench_trial.h"

#include "bench_reference.h"
#include "bench_timing.h"
#include "bench_vectors.h"
#include "system/memory.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_OUTPUTS = 32, ALIGNMENT = 4096, MOST_COPIES = 1024 };
/* A larger result is compared in this many parts, from its start to its end. */
enum { PARTS = 16, PART_BYTES = 256 << 10 };

static int64_t aligned(int64_t bytes) { return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

static bool is_on_gpu(const bench *shared, const trial *each) {
    return shared->options.device != SWM_DEVICE_CPU && each->what.route == RESIDENT;
}

/* Going through this much memory leaves nothing of its start in a cache. */
static int64_t rotation_bytes(void) { return greatest(512 * MEBIBYTE, 4 * swm_last_cache_bytes()); }

static swm_status create_plan(const bench *shared, const trial *each, swm_options options,
                              swm_plan **plan, swm_error *error) {
    options.bindings = shared->options.bindings;
    options.binding_count = shared->options.binding_count;
    options.has_nodata = each->what.has_nodata;
    options.nodata = each->what.nodata;
    return plan_with_vectors(each->what.pipeline, &each->layout, options, plan, error);
}

swm_status plan_trial(const bench *shared, trial *each) {
    const bench_case *what = &each->what;
    swm_framing framing = shared->framing;
    if (what->channels) {
        framing.channels = what->channels;
        framing.planar = true;
    }
    TRY(swm_layout_framed(what->type, what->records, what->samples, &framing, &each->layout,
                          &each->error));
    swm_options options = shared->options;
    options.input = is_on_gpu(shared, each)      ? SWM_ON_GPU
                    : what->route == FROM_PINNED ? SWM_PINNED
                                                 : SWM_HOST;
    if (what->route == HOST_ON_CPU) options.device = SWM_DEVICE_CPU;
    if (what->route == HOST_ON_AUTO) options.device = SWM_DEVICE_AUTO;
    if (what->memory) options.memory = what->memory;
    if (what->threads) options.threads = what->threads;
    TRY(create_plan(shared, each, options, &each->plan, &each->error));
    if (what->is_swept && swm_plan_output(each->plan, 0)->shape.records == 0)
        return SWM_ERROR_PIPELINE;
    each->input_bytes = what->records * each->layout.record_stride;
    each->pitch = aligned(each->input_bytes + shared->offset);
    each->copies = what->stays_cached || what->route != RESIDENT
                       ? 1
                       : least((rotation_bytes() - 1) / each->pitch + 1, MOST_COPIES);
    return SWM_OK;
}

/* The calls of one plan. Each copy of the outputs is `results_pitch` bytes. */
typedef struct calls {
    const trial *trial;
    const swm_plan *plan;
    const char *input;
    room *results;
    int64_t capacities[MOST_OUTPUTS];
    int64_t results_pitch, copies, turn;
    swm_buffer outputs[MOST_OUTPUTS];
} calls;

static swm_status call_once(void *context, swm_error *error) {
    calls *run = context;
    const int64_t turn = run->turn++ % run->copies;
    char *data = run->results->data + turn * run->results_pitch;
    for (int i = 0; i < swm_plan_output_count(run->plan); i++) {
        run->outputs[i] = (swm_buffer){data, run->results->place, run->capacities[i], 0};
        data += aligned(run->capacities[i] * swm_plan_output(run->plan, i)->record_bytes);
    }
    return swm_run(run->plan, run->input + turn * run->trial->pitch, run->outputs, NULL, error);
}

/* Makes the first call. A table gets room for twice what `known` has found it to need. */
static swm_status start_calls(calls *run, const swm_buffer *known, swm_error *error) {
    run->results_pitch = run->turn = 0;
    for (int i = 0; i < swm_plan_output_count(run->plan); i++) {
        const swm_output *output = swm_plan_output(run->plan, i);
        run->capacities[i] = output->shape.records == SWM_UNKNOWN ? 2 * known[i].records + 64
                                                                  : output->shape.records;
        run->results_pitch += aligned(run->capacities[i] * output->record_bytes);
    }
    TRY(grow_room(run->results, run->copies * run->results_pitch, error));
    return call_once(run, error);
}

/* A GPU is held against the CPU, and the CPU against its unfused plan on one thread. */
static swm_status compute_expected(const bench *shared, calls *reference, swm_error *error) {
    const trial *each = reference->trial;
    swm_options options = SWM_OPTIONS_INIT;
    options.device = SWM_DEVICE_CPU;
    options.unfused = shared->options.device == SWM_DEVICE_CPU;
    options.threads = options.unfused ? 1 : 0;
    swm_plan *plan = NULL;
    TRY(create_plan(shared, each, options, &plan, error));
    reference->plan = plan;
    swm_status status = start_calls(reference, reference->outputs, error);
    if (status == SWM_FULL) status = start_calls(reference, reference->outputs, error);
    swm_plan_destroy(plan);
    return status;
}

/* Whether the last stage is `db`. */
static bool gives_decibels(const char *pipeline) {
    const char *bar = strrchr(pipeline, '|'), *last = bar ? bar + 1 : pipeline;
    return strcmp(last + strspn(last, " "), "db") == 0;
}

/* A transform's error is in step with its usual amplitude, which in a bin near zero is any number
 * of decibels. So those are compared as amplitudes. */
static double compared_value(const void *values, swm_type type, int64_t index, bool are_decibels) {
    const double value = value_at(values, type, index);
    return are_decibels ? exp(value * (M_LN10 / 20)) : value;
}

/* The index of the first value that differs by more than rounding explains, or -1. */
static int64_t first_difference(const void *got, const void *wanted, swm_type type, int64_t count,
                                const bench_case *what) {
    if (memcmp(got, wanted, (size_t)(count * type_bytes(type))) == 0) return -1;
    const double tolerance = type_kind(type) == 'f' && !what->is_exact ? 1e-4 : 0;
    const bool are_decibels = gives_decibels(what->pipeline);
    double usual = 0;
    for (int64_t i = 0; i < count; i++) {
        const double size = fabs(compared_value(wanted, type, i, are_decibels));
        if (isfinite(size)) usual += size / (double)count;
    }
    for (int64_t i = 0; i < count; i++) {
        const double a = compared_value(got, type, i, are_decibels);
        const double b = compared_value(wanted, type, i, are_decibels);
        const double gap = fabs(what->gives_angles ? remainder(a - b, 2 * M_PI) : a - b);
        if (a != b && !(isnan(a) && isnan(b)) && !(gap <= tolerance * (fabs(b) + usual))) return i;
    }
    return -1;
}

static swm_status compare_output(int device, const bench_case *what, const swm_output *output,
                                 const swm_buffer *got, const swm_buffer *wanted,
                                 swm_error *error) {
    static double part[PART_BYTES / sizeof(double)];
    if (got->records != wanted->records)
        return bad_file(error, "wrong result: %" PRId64 " records instead of %" PRId64,
                        got->records, wanted->records);
    const swm_type type = part_type(output->shape.type);
    const int64_t size = type_bytes(type);
    const int64_t skipped = what->gives_angles ? output->record_bytes / size : 0;
    const int64_t values = wanted->records * output->record_bytes / size - skipped;
    const int64_t count = least(values, PART_BYTES / size);
    for (int i = 0; count && i < (count < values ? PARTS : 1); i++) {
        const int64_t first = skipped + (values - count) * i / (PARTS - 1);
        const char *expected = (const char *)wanted->data + first * size;
        TRY(swm_memory_copy(device, part, (char *)got->data + first * size, count * size, error));
        if (device != SWM_DEVICE_CPU) TRY(swm_device_wait(device, NULL, error));
        const int64_t wrong = first_difference(part, expected, type, count, what);
        if (wrong >= 0)
            return bad_file(error, "wrong result: value %" PRId64 " is %.9g instead of %.9g",
                            first + wrong, value_at(part, type, wrong),
                            value_at(expected, type, wrong));
    }
    return SWM_OK;
}

/* Two plans on the CPU often use the same kernel, so plain loops check it as well. */
static swm_status check_results(const bench *shared, trial *each, const calls *run,
                                const calls *reference) {
    for (int i = 0; i < swm_plan_output_count(each->plan); i++) {
        const swm_output *output = swm_plan_output(each->plan, i);
        TRY(compare_output(run->results->device, &each->what, output, &run->outputs[i],
                           &reference->outputs[i], &each->error));
        if (shared->options.device != SWM_DEVICE_CPU) continue;
        /* The loops know only the vectors that the benchmarks make. */
        const bool has_own_vectors =
            shared->options.binding_count && strchr(each->what.pipeline, '@');
        if (!has_own_vectors && has_reference(&each->what, &each->layout, output))
            TRY(check_against_reference(&each->what, &each->layout, run->input, output,
                                        &run->outputs[i], &each->error));
        else
            each->lacks_reference = true;
    }
    return SWM_OK;
}

static swm_status place_input(bench *shared, trial *each, const supply *values,
                              const char **input) {
    *input = (is_on_gpu(shared, each) ? values->gpu.data : values->host.data) + shared->offset;
    if (each->what.route != FROM_PINNED) return SWM_OK;
    TRY(grow_room(&shared->pinned_input, each->pitch, &each->error));
    memcpy(shared->pinned_input.data, values->host.data, (size_t)each->pitch);
    *input = shared->pinned_input.data + shared->offset;
    return SWM_OK;
}

swm_status run_trial(bench *shared, trial *each) {
    swm_error *error = &each->error;
    supply *values = &shared->supplies[supply_kind(&each->what)];
    TRY(fill_supply(values, &each->what, shared->options.device, shared->options.threads, error));
    calls reference = {.trial = each,
                       .input = values->host.data + shared->offset,
                       .results = &shared->expected,
                       .copies = 1};
    TRY(compute_expected(shared, &reference, error));

    room *results = is_on_gpu(shared, each) ? &shared->gpu_results : &shared->host_results;
    calls run = {.trial = each, .plan = each->plan, .results = results, .copies = each->copies};
    TRY(place_input(shared, each, values, &run.input));
    TRY(start_calls(&run, reference.outputs, error));
    TRY(check_results(shared, each, &run, &reference));
    each->moved_bytes = (double)each->input_bytes;
    for (int i = 0; i < swm_plan_output_count(each->plan); i++)
        each->moved_bytes +=
            (double)(run.outputs[i].records * swm_plan_output(each->plan, i)->record_bytes);
    /* The first write to host memory pays for its pages. */
    while (results->place == SWM_HOST && run.turn < run.copies) TRY(call_once(&run, error));
    const double budget = each->what.is_swept ? 0 : is_on_gpu(shared, each) ? 0.05 : 0.25;
    return time_call(&(timed_call){results->device, call_once, &run}, budget, &each->seconds,
                     error);
}
