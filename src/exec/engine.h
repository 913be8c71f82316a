/* A program made ready for one device: its kernels, and the memory plans of its runs. */
#ifndef SWM_EXEC_ENGINE_H
#define SWM_EXEC_ENGINE_H

#include "exec/memory_plan.h"
#include "exec/runner.h"

typedef struct swm_engine {
    const swm_program *program;
    swm_backend backend;
    swm_place input;
    swm_limits limits;
    int64_t minimum;     /* of the budget */
    swm_runner *runners; /* for each pass */
    bool is_gathered;    /* an array on the host is made dense on its way to the GPU */
    swm_memory_plan in_place, downloaded; /* of runs, by where the outputs lie */
    int64_t stream_bytes; /* of a usual stream, or 0 if this is no plan for streams */
    int64_t stream_block;
    struct {
        void *workspace;
        _Atomic bool is_taken;
    } kept; /* from one run to the next: the one thing that a run changes */
} swm_engine;

/* Release it even on failure. It must not move afterwards. */
swm_status swm_engine_prepare(swm_engine *engine, const swm_program *program,
                              const swm_backend *backend, const swm_options *options,
                              swm_error *error);
void swm_engine_release(swm_engine *engine);

static inline bool swm_engine_has_gpu(const swm_engine *engine) {
    return engine->backend.device != SWM_DEVICE_CPU;
}

/* The memory plan of a run whose outputs lie where its input does. */
const swm_memory_plan *swm_engine_usual_run(const swm_engine *engine);
/* Release it even on failure. */
swm_status swm_engine_plan_stream(const swm_engine *engine, int lent_buffers, swm_memory_plan *made,
                                  swm_error *error);
/* The tiles, the blocks and the memory. */
void swm_engine_explain(const swm_engine *engine, swm_text *text);

#endif
