#include "exec/run.h"

#include "base/error.h"
#include "base/sizes.h"
#include "exec/download.h"
#include "exec/upload.h"
#include "system/memory.h"

#include <stdatomic.h>
#include <string.h>

enum { KEPT_WORKSPACE_BYTES = 1 << 20 };

/* Pinning memory takes longer than most runs, so the process keeps the last run's. */
typedef struct staging {
    swm_backend backend;
    int64_t bytes;
    void *data;
} staging;

static _Atomic(staging *) spare_staging;

static void free_staging(staging *memory) {
    if (memory && memory->data)
        memory->backend.transport->free(&memory->backend, SWM_PINNED, memory->data);
    swm_free(memory);
}

void swm_drop_spare_staging(void) { free_staging(atomic_exchange(&spare_staging, NULL)); }

static swm_status take_staging(const swm_backend *backend, int64_t bytes, staging **memory,
                               swm_error *error) {
    *memory = atomic_exchange(&spare_staging, NULL);
    if (*memory && (*memory)->backend.device == backend->device && (*memory)->bytes >= bytes)
        return SWM_OK;
    free_staging(*memory);
    *memory = swm_allocate(sizeof(staging));
    if (!*memory) return swm_out_of_memory(error);
    (*memory)->backend = *backend;
    SWM_TRY(backend->transport->allocate(backend, SWM_PINNED, bytes, &(*memory)->data, error));
    (*memory)->bytes = bytes;
    return SWM_OK;
}

typedef struct run {
    swm_executor executor;
    swm_buffer *outputs;
    const swm_run_options *options;
    swm_downloader *downloader; /* NULL if all outputs lie on the device */
} run;

static bool is_downloaded(const run *r, int output) {
    return r->downloader && r->outputs[output].place != SWM_ON_GPU;
}

/* Where the next results go. NULL if they have no bytes or do not fit. */
static char *destination(const run *r, int output, int64_t records) {
    const swm_buffer *buffer = &r->outputs[output];
    const int64_t record_bytes = r->executor.engine->program->graph.outputs[output].record_bytes;
    if (records == 0 || record_bytes == 0 || buffer->records + records > buffer->capacity)
        return NULL;
    return (char *)buffer->data + buffer->records * record_bytes;
}

static swm_status reserve(void *self, int output, int64_t records, void **room, swm_error *error) {
    (void)error;
    const run *r = self;
    *room = destination(r, output, records);
    if (!*room || !is_downloaded(r, output)) return SWM_OK;
    return swm_downloader_reserve(r->downloader, output, room);
}

static swm_status commit(void *self, int output, int64_t records, swm_batch batch,
                         swm_error *error) {
    (void)batch;
    (void)error;
    const run *r = self;
    char *to = destination(r, output, records);
    r->outputs[output].records += records;
    if (!to || !is_downloaded(r, output)) return SWM_OK;
    return swm_downloader_send(r->downloader, output, to, r->outputs[output].place,
                               records *
                                   r->executor.engine->program->graph.outputs[output].record_bytes);
}

static bool cancelled(void *self) {
    const swm_run_options *options = ((const run *)self)->options;
    return options->cancelled && options->cancelled(options->user);
}

static swm_status feed_whole(swm_executor *executor, const char *input) {
    const swm_layout *layout = &executor->engine->program->graph.input;
    return swm_executor_feed(executor, input ? input + layout->header : NULL, layout->shape.records,
                             true);
}

static swm_status feed_with_transfers(run *r, swm_uploader *uploader, const char *input,
                                      char *pinned) {
    swm_executor *executor = &r->executor;
    const swm_route *route = &executor->memory->route;
    if (r->downloader) SWM_TRY(swm_downloader_open(r->downloader, executor, pinned));
    if (route->is_whole || route->frame.bytes == 0) {
        SWM_TRY(feed_whole(executor, input));
    } else {
        SWM_TRY(swm_uploader_open(uploader, executor, pinned));
        SWM_TRY(swm_uploader_send_array(uploader, input));
        SWM_TRY(swm_uploader_flush(uploader));
        SWM_TRY(swm_executor_feed(executor, NULL, 0, true));
    }
    if (r->downloader) SWM_TRY(swm_downloader_flush(r->downloader));
    const swm_backend *backend = &executor->engine->backend;
    return backend->transport->wait_for_queue(backend, executor->queue, executor->error);
}

static swm_status run_with_transfers(run *r, const char *input) {
    const swm_memory_plan *memory = r->executor.memory;
    swm_uploader uploader = {0};
    swm_downloader downloader = {0};
    staging *pinned = NULL;
    swm_status status = SWM_OK;
    if (memory->pinned_bytes)
        status = take_staging(&r->executor.engine->backend, memory->pinned_bytes, &pinned,
                              r->executor.error);
    r->downloader = memory->route.downloads ? &downloader : NULL;
    if (status == SWM_OK)
        status = feed_with_transfers(r, &uploader, input, pinned ? pinned->data : NULL);
    r->downloader = NULL;
    swm_uploader_close(&uploader);
    swm_downloader_close(&downloader);
    if (pinned) free_staging(atomic_exchange(&spare_staging, pinned));
    return status;
}

static swm_status run_executor(run *r, const char *input) {
    const swm_route *route = &r->executor.memory->route;
    SWM_TRY(route->is_whole && !route->downloads ? feed_whole(&r->executor, input)
                                                 : run_with_transfers(r, input));
    swm_counters *counters = r->options->counters;
    if (!counters) return SWM_OK;
    *counters = (swm_counters){.size = counters->size, .records_in = r->executor.held.stop};
    return swm_executor_count(&r->executor, counters);
}

static swm_status run_in_workspace(run *r, const char *input) {
    swm_executor *executor = &r->executor;
    _Alignas(swm_progress) char small[8192];
    const int64_t bytes = swm_executor_bytes(executor->engine, executor->memory);
    void *memory =
        bytes <= (int64_t)sizeof small ? memset(small, 0, (size_t)bytes) : swm_allocate(bytes);
    if (!memory) return swm_out_of_memory(executor->error);
    swm_executor_start(executor, memory);
    const swm_status status = run_executor(r, input);
    if (memory != small) swm_free(memory);
    return status;
}

static const swm_memory_plan *memory_plan_for(const swm_engine *engine, const swm_buffer *outputs) {
    for (int o = 0; swm_engine_has_gpu(engine) && o < engine->program->graph.output_count; o++)
        if (outputs[o].place != SWM_ON_GPU) return &engine->downloaded;
    return &engine->in_place;
}

const char *swm_run_waits_for(const swm_engine *engine, const swm_buffer *outputs,
                              const swm_run_options *options) {
    const swm_route *route = &memory_plan_for(engine, outputs)->route;
    if (!route->is_whole || route->downloads) return "data on the host";
    const swm_program *program = engine->program;
    for (const swm_pass *pass = program->passes; pass < program->passes + program->pass_count;
         pass++)
        for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++) {
            if (sink->kind == SWM_SINK_PEAKS) return "peaks";
            if (sink->kind == SWM_SINK_HISTOGRAM && options->counters)
                return "a histogram with counters";
        }
    return NULL;
}

int64_t swm_engine_workspace(const swm_engine *engine) {
    const int64_t bytes = swm_engine_usual_run(engine)->device_bytes;
    return bytes ? bytes + SWM_ALIGNMENT : 0;
}

/* A GPU's pool takes as long as a launch. Its default stream is never captured or destroyed, and
 * has one order for all threads, so there the last run's workspace can serve the next. */
static bool takes_kept_workspace(const run *r) {
    swm_engine *engine = (swm_engine *)r->executor.engine;
    return swm_engine_has_gpu(engine) && !r->executor.queue &&
           r->executor.memory == &engine->in_place &&
           engine->in_place.device_bytes <= KEPT_WORKSPACE_BYTES &&
           !atomic_exchange(&engine->kept.is_taken, true);
}

static swm_status run_in_kept_workspace(run *r, const char *input) {
    swm_engine *engine = (swm_engine *)r->executor.engine;
    const swm_backend *backend = &engine->backend;
    swm_status status = SWM_OK;
    if (!engine->kept.workspace)
        status = backend->transport->allocate(backend, SWM_ON_GPU, engine->in_place.device_bytes,
                                              &engine->kept.workspace, r->executor.error);
    r->executor.workspace = engine->kept.workspace;
    if (status == SWM_OK) status = run_in_workspace(r, input);
    engine->kept.is_taken = false;
    return status;
}

swm_status swm_engine_run(const swm_engine *engine, const char *input, swm_buffer *outputs,
                          const swm_run_options *options, swm_error *error) {
    const swm_backend *backend = &engine->backend;
    run r = {.executor = {.engine = engine,
                          .memory = memory_plan_for(engine, outputs),
                          .queue = swm_engine_has_gpu(engine) ? options->cuda_stream : NULL,
                          .destination = {reserve, commit, cancelled, &r},
                          .error = error},
             .outputs = outputs,
             .options = options};
    for (int o = 0; o < engine->program->graph.output_count; o++) outputs[o].records = 0;

    const int64_t bytes = r.executor.memory->device_bytes;
    if (bytes == 0) return run_in_workspace(&r, input);
    if (options->workspace && bytes + SWM_ALIGNMENT <= swm_engine_workspace(engine)) {
        r.executor.workspace =
            (char *)options->workspace + -(uintptr_t)options->workspace % SWM_ALIGNMENT;
        return run_in_workspace(&r, input);
    }
    if (takes_kept_workspace(&r)) return run_in_kept_workspace(&r, input);
    void *borrowed = NULL;
    SWM_TRY(backend->transport->borrow(backend, bytes, r.executor.queue, &borrowed, error));
    r.executor.workspace = borrowed;
    const swm_status status = run_in_workspace(&r, input);
    backend->transport->give_back(backend, borrowed, r.executor.queue);
    return status;
}
