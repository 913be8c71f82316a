#include "exec/engine.h"

#include "base/error.h"
#include "base/pool.h"
#include "base/sizes.h"
#include "system/memory.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct size_name {
    char chars[32];
} size_name;

/* Rounded up, and in the form that a budget is given in. */
static size_name name_of(int64_t bytes) {
    size_name name;
    int unit = 0;
    for (bytes = swm_divide_up(bytes, 1024); bytes >= 10000 && unit < 3; unit++)
        bytes = swm_divide_up(bytes, 1024);
    (void)snprintf(name.chars, sizeof name.chars, "%" PRId64 "%c", bytes, "KMGT"[unit]);
    return name;
}

/* A sentence to add to an error, if a look-ahead could be made shorter. */
static bool advise(const swm_program *program, char *advice, size_t size) {
    for (int p = 0; p < program->pass_count; p++) {
        const swm_operator *op = swm_operator_along(&program->passes[p], SWM_RECORDS);
        if (op->is->saving)
            (void)snprintf(advice, size,
                           ". It has %s that looks ahead by %" PRId64
                           " records: give it more memory, %s",
                           op->is->noun, op->footprint.after, op->is->saving);
    }
    return *advice;
}

static swm_status check_budget(const swm_engine *engine, int64_t minimum, bool is_for_stream,
                               swm_error *error) {
    if (minimum >= SWM_TOO_LARGE / 2)
        return swm_fail(error, SWM_ERROR_BUDGET, "this job needs more memory than any machine has");
    char advice[256] = "";
    const bool looks_ahead = advise(engine->program, advice, sizeof advice);
    if (engine->limits.memory && minimum > engine->limits.memory)
        return swm_fail(error, SWM_ERROR_BUDGET,
                        "a memory budget of %" PRId64 " bytes is below this job's minimum of %s%s",
                        engine->limits.memory, name_of(minimum).chars, advice);
    /* Otherwise the stream might run for hours before its look-ahead has filled the memory. */
    if (looks_ahead && is_for_stream && !engine->limits.memory &&
        minimum > (swm_engine_has_gpu(engine) ? engine->limits.device_memory / 3 * 4
                                              : swm_host_memory_bytes()))
        return swm_fail(error, SWM_ERROR_BUDGET,
                        "the device has less memory than this job's minimum of %s%s",
                        name_of(minimum).chars, advice);
    return SWM_OK;
}

/* Some is left for modules, and for the caller's outputs. */
static swm_status limit_to_free_memory(const swm_backend *backend, swm_limits *limits,
                                       swm_error *error) {
    int64_t available = 0;
    SWM_TRY(backend->transport->available_bytes(backend, &available, error));
    limits->device_memory = available / 4 * 3;
    return SWM_OK;
}

static swm_route stream_route(const swm_engine *engine, const swm_frame *frame, int lent_buffers) {
    const bool has_gpu = swm_engine_has_gpu(engine);
    return (swm_route){.is_stream = true,
                       .is_host_bound = has_gpu && engine->input != SWM_ON_GPU,
                       .stages_uploads = has_gpu && engine->input == SWM_HOST,
                       .lent_buffers = lent_buffers,
                       .frame = *frame};
}

static swm_status plan_memory(const swm_engine *engine, const swm_route *route,
                              swm_memory_plan *made, int64_t *minimum, swm_error *error) {
    int64_t least = 0;
    SWM_TRY(swm_memory_plan_make(made, engine->program, &engine->backend, route, &engine->limits,
                                 &least, error));
    *minimum = swm_max(*minimum, least);
    return SWM_OK;
}

static swm_status plan_runs(swm_engine *engine, swm_error *error) {
    const swm_layout *layout = &engine->program->graph.input;
    swm_route route = {.is_whole = true, .frame.geometry = swm_geometry_of(layout)};
    if (swm_engine_has_gpu(engine) && engine->input != SWM_ON_GPU) {
        route = (swm_route){.is_host_bound = true,
                            .frame = swm_frame_for_array(layout, &engine->is_gathered)};
        route.stages_uploads = engine->input == SWM_HOST || engine->is_gathered;
    }
    SWM_TRY(plan_memory(engine, &route, &engine->in_place, &engine->minimum, error));
    if (!swm_engine_has_gpu(engine)) return SWM_OK;
    route.downloads = true;
    return plan_memory(engine, &route, &engine->downloaded, &engine->minimum, error);
}

/* A sparse view of an array would make a stream of mostly waste, which should not set the
 * minimum of its runs. */
static bool suits_streams(const swm_layout *layout, swm_frame *frame) {
    return swm_frame_of(layout, frame) &&
           (layout->shape.records == SWM_UNKNOWN ||
            frame->bytes <= 2 * swm_record_bytes(&layout->shape) + 65536);
}

typedef struct preparation {
    swm_engine *engine;
    const swm_memory_plan *usual;
} preparation;

static swm_status prepare_runner(void *context, int64_t p, swm_error *error) {
    swm_engine *engine = ((preparation *)context)->engine;
    const swm_memory_plan *usual = ((preparation *)context)->usual;
    const swm_pass *pass = &engine->program->passes[p];
    swm_geometry sources[SWM_PASS_INPUTS];
    for (int i = 0; i < pass->input_count; i++) {
        const int source = pass->inputs[i].source;
        sources[i] = source ? usual->sources[source].buffer.geometry : usual->route.frame.geometry;
    }
    return swm_runner_prepare(&engine->runners[p], &engine->backend, pass, sources,
                              usual->passes[p].rows, error);
}

/* A GPU compiles its kernels, which is worth doing side by side. */
static swm_status prepare_runners(swm_engine *engine, const swm_memory_plan *usual,
                                  swm_error *error) {
    const int count = engine->program->pass_count;
    engine->runners = swm_allocate(count * (int64_t)sizeof(swm_runner));
    if (!engine->runners) return swm_out_of_memory(error);
    return swm_attempt_all(swm_engine_has_gpu(engine) ? engine->backend.threads : 1, count,
                           prepare_runner, &(preparation){engine, usual}, error);
}

/* `stream` gets the memory plan of a usual stream, if there is one. */
static swm_status prepare(swm_engine *engine, swm_memory_plan *stream, swm_error *error) {
    const swm_layout *layout = &engine->program->graph.input;
    const bool is_endless = layout->shape.records == SWM_UNKNOWN;
    if (!is_endless) SWM_TRY(plan_runs(engine, error));
    swm_frame frame;
    if (suits_streams(layout, &frame)) {
        const swm_route route = stream_route(engine, &frame, 1);
        SWM_TRY(plan_memory(engine, &route, stream, &engine->minimum, error));
        engine->stream_bytes = swm_memory_plan_bytes(stream);
        engine->stream_block = frame.bytes ? stream->block_bytes / frame.bytes * frame.records : 0;
    } else if (is_endless) {
        return swm_engine_plan_stream(engine, 0, stream, error);
    }
    SWM_TRY(check_budget(engine, engine->minimum, is_endless, error));
    return prepare_runners(engine, is_endless ? stream : swm_engine_usual_run(engine), error);
}

swm_status swm_engine_prepare(swm_engine *engine, const swm_program *program,
                              const swm_backend *backend, const swm_options *options,
                              swm_error *error) {
    *engine = (swm_engine){.program = program,
                           .backend = *backend,
                           .input = options->input,
                           .limits = {options->memory, SWM_TOO_LARGE, options->chunk}};
    SWM_TRY(limit_to_free_memory(backend, &engine->limits, error));
    swm_memory_plan stream = {0};
    const swm_status status = prepare(engine, &stream, error);
    swm_memory_plan_release(&stream);
    return status;
}

void swm_engine_release(swm_engine *engine) {
    for (int p = 0; engine->runners && p < engine->program->pass_count; p++)
        swm_runner_release(&engine->runners[p]);
    swm_free(engine->runners);
    if (engine->kept.workspace)
        engine->backend.transport->free(&engine->backend, SWM_ON_GPU, engine->kept.workspace);
    swm_memory_plan_release(&engine->in_place);
    swm_memory_plan_release(&engine->downloaded);
    *engine = (swm_engine){0};
}

const swm_memory_plan *swm_engine_usual_run(const swm_engine *engine) {
    return engine->in_place.route.is_host_bound ? &engine->downloaded : &engine->in_place;
}

swm_status swm_engine_plan_stream(const swm_engine *engine, int lent_buffers, swm_memory_plan *made,
                                  swm_error *error) {
    swm_frame frame;
    if (!swm_frame_of(&engine->program->graph.input, &frame))
        return swm_fail(error, SWM_ERROR_ARGUMENT,
                        "a stream needs each record's header and values to lie within its "
                        "record_stride, or channels to follow each other at channel_stride");
    swm_limits limits = engine->limits;
    SWM_TRY(limit_to_free_memory(&engine->backend, &limits, error));
    for (;; lent_buffers /= 2) {
        const swm_route route = stream_route(engine, &frame, lent_buffers);
        int64_t minimum = 0;
        SWM_TRY(swm_memory_plan_make(made, engine->program, &engine->backend, &route, &limits,
                                     &minimum, error));
        if (lent_buffers <= 1 || !limits.memory || minimum <= limits.memory)
            return check_budget(engine, minimum, true, error);
        swm_memory_plan_release(made);
    }
}

void swm_engine_explain(const swm_engine *engine, swm_text *text) {
    for (int p = 0; p < engine->program->pass_count; p++) {
        if (!engine->runners[p].kernel) continue;
        swm_text_add(text, "  pass %d: ", p + 1);
        engine->backend.compute->describe(engine->runners[p].kernel, text);
        swm_text_add(text, "\n");
    }
    swm_text_add(text, "memory: minimum %s", name_of(engine->minimum).chars);
    if (engine->limits.memory)
        swm_text_add(text, ", budget %s", name_of(engine->limits.memory).chars);
    if (engine->program->graph.input.shape.records != SWM_UNKNOWN)
        swm_text_add(text, "; a run on an array uses %s",
                     name_of(swm_memory_plan_bytes(swm_engine_usual_run(engine))).chars);
    if (engine->stream_bytes)
        swm_text_add(text, "; a stream uses %s, in blocks of %" PRId64 " records",
                     name_of(engine->stream_bytes).chars, engine->stream_block);
    swm_text_add(text, "\n");
}
