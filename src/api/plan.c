/* Plans, and runs on whole arrays. */
#include "api/api.h"

#include "base/error.h"
#include "system/memory.h"
#include "system/threads.h"

#include "exec/run.h"

#include <inttypes.h>

enum { MOST_THREADS = 1024 };

const char *swm_version(void) { return SWM_VERSION; }

static swm_status read_options(const swm_options *given, swm_options *options, swm_error *error) {
    *options = (swm_options)SWM_OPTIONS_INIT;
    SWM_TRY(swm_read_grown_struct(options, given, offsetof(swm_options, split_above), "swm_options",
                                  error));
    SWM_REQUIRE(options->device >= SWM_DEVICE_AUTO, error, "there is no device %d",
                options->device);
    SWM_REQUIRE((unsigned)options->input <= SWM_ON_GPU, error, "%d is no swm_place",
                (int)options->input);
    SWM_REQUIRE(options->input != SWM_ON_GPU || options->device != SWM_DEVICE_CPU, error,
                "the input lies on a GPU, where the CPU cannot read it: copy it to the host first");
    SWM_REQUIRE(options->memory >= 0 && options->chunk >= 0 && options->split_above >= 0, error,
                "the memory budget, the chunk and split_above cannot be negative");
    SWM_REQUIRE(options->threads >= 0 && options->threads <= MOST_THREADS, error,
                "the threads must be from 1 to 1,024, or 0 for every core, not %d",
                options->threads);
    SWM_REQUIRE(options->bindings || !options->binding_count, error, "the bindings are NULL");
    if (options->threads == 0) options->threads = swm_core_count();
    return SWM_OK;
}

static swm_status prepare_on(swm_plan *plan, int device, const swm_options *options,
                             swm_error *error) {
    swm_backend backend;
    SWM_TRY(swm_open_backend(device, options->threads, &backend, error));
    SWM_TRY(
        swm_program_fuse(plan->program, options->unfused ? NULL : backend.compute->fusion, error));
    return swm_engine_prepare(&plan->engine, plan->program, &backend, options, error);
}

static swm_status explain(swm_plan *plan, const swm_layout *given, const char *reason,
                          swm_error *error) {
    const swm_backend *backend = &plan->engine.backend;
    swm_text *text = &plan->explanation;
    if (swm_plan_input(plan)->shape.records != given->shape.records)
        swm_text_add(text,
                     "split: the input is one long record, so its samples count as records\n");
    swm_program_explain(plan->program, text);
    if (swm_engine_has_gpu(&plan->engine))
        swm_text_add(text, "device: cuda:%d (%s): %s\n", backend->device, backend->name, reason);
    else
        swm_text_add(text, "device: cpu (%s, %d thread%s): %s\n", backend->name, backend->threads,
                     backend->threads == 1 ? "" : "s", reason);
    swm_engine_explain(&plan->engine, text);
    return text->failed ? swm_out_of_memory(error) : SWM_OK;
}

static swm_status build(swm_plan *plan, const char *pipeline, const swm_layout *layout,
                        const swm_options *options, swm_error *error) {
    SWM_TRY(swm_program_create(pipeline, layout, options, &plan->program, error));
    const char *reason = NULL;
    const int device = swm_choose_device(plan->program, options, &reason);
    const bool was_moved = options->device == SWM_DEVICE_AUTO && device != SWM_DEVICE_CPU &&
                           options->input != SWM_ON_GPU;
    swm_status status = prepare_on(plan, device, options, error);
    if (status != SWM_OK && was_moved) {
        swm_engine_release(&plan->engine);
        reason = "a GPU would be faster, but could not take the job; device cuda says why";
        status = prepare_on(plan, SWM_DEVICE_CPU, options, error);
    }
    return status == SWM_OK ? explain(plan, layout, reason, error) : status;
}

swm_status swm_plan_create(const char *pipeline, const swm_layout *input,
                           const swm_options *options, swm_plan **plan, swm_error *error) {
    SWM_REQUIRE(plan, error, "the pointer for the plan is NULL");
    *plan = NULL;
    SWM_REQUIRE(pipeline, error, "the pipeline's text is NULL");
    swm_layout layout;
    swm_options settings;
    SWM_TRY(swm_read_layout(input, &layout, error));
    SWM_TRY(read_options(options, &settings, error));
    swm_plan *made = swm_allocate(sizeof *made);
    if (!made) return swm_out_of_memory(error);
    made->holders = 1;
    swm_free_ended_captures();
    const swm_status status = build(made, pipeline, &layout, &settings, error);
    if (status == SWM_OK)
        *plan = made;
    else
        swm_plan_destroy(made);
    return status;
}

void swm_plan_destroy(swm_plan *plan) {
    if (plan) swm_plan_let_go(plan);
    swm_free_ended_captures();
}

int swm_plan_device(const swm_plan *plan) { return plan->engine.backend.device; }

const swm_layout *swm_plan_input(const swm_plan *plan) { return &plan->program->graph.input; }

const char *swm_plan_explain(const swm_plan *plan) { return plan->explanation.chars; }

int swm_plan_output_count(const swm_plan *plan) { return plan->program->graph.output_count; }

const swm_output *swm_plan_output(const swm_plan *plan, int index) {
    const swm_program *program = plan->program;
    return index >= 0 && index < program->graph.output_count ? &program->graph.outputs[index]
                                                             : NULL;
}

int64_t swm_plan_workspace(const swm_plan *plan) { return swm_engine_workspace(&plan->engine); }

static swm_status check_run(const swm_plan *plan, const void *input, const swm_buffer *outputs,
                            swm_error *error) {
    SWM_REQUIRE(plan && outputs, error, "the plan or its outputs are NULL");
    const swm_shape *shape = &plan->program->graph.input.shape;
    SWM_REQUIRE(shape->records != SWM_UNKNOWN, error,
                "a run needs a plan with a number of records; one without is for streams");
    SWM_REQUIRE(input || !shape->records || !swm_record_bytes(shape), error, "the input is NULL");
    for (int o = 0; o < plan->program->graph.output_count; o++) {
        const int64_t records = plan->program->graph.outputs[o].shape.records;
        SWM_TRY(swm_check_buffer(&plan->engine, o, &outputs[o],
                                 records == SWM_UNKNOWN ? 0 : records, error));
    }
    return SWM_OK;
}

swm_status swm_run(const swm_plan *plan, const void *input, swm_buffer *outputs,
                   const swm_run_options *options, swm_error *error) {
    swm_run_options settings = SWM_RUN_OPTIONS_INIT;
    swm_counters counters = SWM_COUNTERS_INIT;
    SWM_TRY(swm_read_struct(&settings, options, "swm_run_options", error));
    SWM_TRY(swm_read_struct(&counters, settings.counters, "swm_counters", error));
    SWM_TRY(check_run(plan, input, outputs, error));
    SWM_TRY(swm_prepare_for_capture(plan, outputs, &settings, error));
    SWM_TRY(swm_engine_run(&plan->engine, input, outputs, &settings, error));
    for (int o = 0; o < plan->program->graph.output_count; o++)
        if (outputs[o].records > outputs[o].capacity)
            return swm_fail(error, SWM_FULL,
                            "output %d has %" PRId64 " peaks, but room for only %" PRId64, o,
                            outputs[o].records, outputs[o].capacity);
    return SWM_OK;
}
