/* A CUDA graph replays a run's kernels long after the call, and they read the plan's vectors and a
 * workspace. So a plan lasts until its caller and every such graph have let go of it. */
#include "api/api.h"

#include "base/error.h"
#include "exec/run.h"
#include "system/memory.h"

void swm_plan_let_go(swm_plan *plan) {
    if (--plan->holders > 0) return;
    if (plan->engine.downloaded.pinned_bytes) swm_drop_spare_staging();
    swm_engine_release(&plan->engine);
    swm_program_destroy(plan->program);
    swm_free(plan->explanation.chars);
    swm_free(plan);
}

/* What a graph holds for one captured run. */
typedef struct capture {
    swm_plan *plan;
    void *workspace;
    struct capture *next;
} capture;

/* The driver tells of a graph's end where no memory may be freed, so that waits for a later call.
 */
static _Atomic(capture *) ended_captures;

static void note_end(void *context) {
    capture *ended = context;
    ended->next = ended_captures;
    while (!atomic_compare_exchange_weak(&ended_captures, &ended->next, ended)) continue;
}

static void free_capture(capture *held) {
    const swm_backend *backend = &held->plan->engine.backend;
    backend->transport->free(backend, SWM_ON_GPU, held->workspace);
    swm_plan_let_go(held->plan);
    swm_free(held);
}

void swm_free_ended_captures(void) {
    for (capture *next = NULL, *held = atomic_exchange(&ended_captures, NULL); held; held = next) {
        next = held->next;
        free_capture(held);
    }
}

static swm_status hold_for_graph(capture *held, void *graph, swm_run_options *options,
                                 swm_error *error) {
    const swm_backend *backend = &held->plan->engine.backend;
    const int64_t bytes = swm_engine_workspace(&held->plan->engine);
    if (bytes && !options->workspace) {
        SWM_TRY(backend->transport->allocate(backend, SWM_ON_GPU, bytes, &held->workspace, error));
        options->workspace = held->workspace;
    }
    return backend->transport->watch_graph(backend, graph, note_end, held, error);
}

swm_status swm_prepare_for_capture(const swm_plan *plan, const swm_buffer *outputs,
                                   swm_run_options *options, swm_error *error) {
    const swm_backend *backend = &plan->engine.backend;
    void *graph = NULL;
    if (swm_engine_has_gpu(&plan->engine) && options->cuda_stream)
        SWM_TRY(backend->transport->capturing_graph(backend, options->cuda_stream, &graph, error));
    if (!graph) return SWM_OK;
    const char *obstacle = swm_run_waits_for(&plan->engine, outputs, options);
    SWM_REQUIRE(!obstacle, error,
                "a CUDA graph cannot capture a run with %s, since the host has to wait for the GPU",
                obstacle);
    swm_free_ended_captures();
    capture *held = swm_allocate(sizeof *held);
    if (!held) return swm_out_of_memory(error);
    held->plan = (swm_plan *)plan;
    held->plan->holders++;
    const swm_status status = hold_for_graph(held, graph, options, error);
    if (status != SWM_OK) free_capture(held);
    return status;
}
