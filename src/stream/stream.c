/* Opens and closes a stream. */
#include "stream/stream.h"

#include "base/error.h"
#include "system/memory.h"

static swm_status allocate_books(swm_stream *stream, swm_error *error) {
    const swm_engine *engine = stream->engine;
    const int outputs = engine->program->graph.output_count;
    stream->executor_memory = swm_allocate(swm_executor_bytes(engine, &stream->memory));
    stream->requests =
        swm_allocate(swm_stream_request_capacity(stream) * (int64_t)sizeof(swm_request));
    stream->holds = swm_allocate(stream->options.queue_depth * (int64_t)sizeof(swm_hold));
    stream->loans = swm_allocate(stream->memory.route.lent_buffers * (int64_t)sizeof(swm_loan));
    stream->outputs = swm_allocate(outputs * (int64_t)sizeof(swm_stream_output));
    if (!stream->executor_memory || !stream->requests || !stream->holds || !stream->loans ||
        !stream->outputs)
        return swm_out_of_memory(error);
    for (int o = 0; o < outputs; o++)
        stream->outputs[o].queue.capacity = stream->memory.outputs[o].capacity;
    return SWM_OK;
}

static int event_count(const swm_stream *stream) {
    if (!swm_engine_has_gpu(stream->engine) || !stream->holds || !stream->outputs) return 0;
    return stream->options.queue_depth + stream->engine->program->graph.output_count * SWM_SEGMENTS;
}

/* Those of the holds, then those of each output's segments. */
static swm_event **event_at(swm_stream *stream, int index) {
    if (index < stream->options.queue_depth) return &stream->holds[index].event;
    index -= stream->options.queue_depth;
    return &swm_queue_segment(&stream->outputs[index / SWM_SEGMENTS].queue, index)->event;
}

static swm_status allocate_on_device(swm_stream *stream, swm_error *error) {
    const swm_backend *backend = &stream->engine->backend;
    const swm_transport *transport = backend->transport;
    const swm_memory_plan *memory = &stream->memory;
    SWM_TRY(
        transport->allocate(backend, SWM_ON_GPU, memory->device_bytes, &stream->workspace, error));
    if (memory->pinned_bytes)
        SWM_TRY(
            transport->allocate(backend, SWM_PINNED, memory->pinned_bytes, &stream->pinned, error));
    if (!swm_engine_has_gpu(stream->engine)) return SWM_OK;
    for (int i = 0; i < event_count(stream); i++)
        SWM_TRY(transport->create_event(backend, event_at(stream, i), error));
    SWM_TRY(transport->create_queue(backend, &stream->kernels, error));
    return transport->create_queue(backend, &stream->downloads, error);
}

static swm_status start(swm_stream *stream, swm_error *error) {
    SWM_TRY(swm_engine_plan_stream(stream->engine, stream->options.lent_buffers, &stream->memory,
                                   error));
    SWM_TRY(allocate_books(stream, error));
    SWM_TRY(allocate_on_device(stream, error));
    stream->executor = (swm_executor){.engine = stream->engine,
                                      .memory = &stream->memory,
                                      .workspace = stream->workspace,
                                      .queue = stream->kernels,
                                      .destination = swm_stream_destination(stream),
                                      .error = error};
    swm_executor_start(&stream->executor, stream->executor_memory);
    SWM_TRY(swm_uploader_open(&stream->uploader, &stream->executor, stream->pinned));
    stream->executor.error = &stream->work_error;
    if (swm_thread_start(&stream->worker, swm_stream_work, stream) &&
        swm_thread_start(&stream->releaser, swm_stream_release, stream))
        return SWM_OK;
    return swm_fail(error, SWM_ERROR_MEMORY, "the system has no more threads for a stream");
}

swm_status swm_stream_create(const swm_engine *engine, const swm_stream_options *options,
                             swm_stream **stream, swm_error *error) {
    swm_stream *made = swm_allocate(sizeof *made);
    if (!made) return swm_out_of_memory(error);
    *made = (swm_stream){.engine = engine,
                         .options = *options,
                         .monitor = SWM_MONITOR_INIT,
                         .counters = SWM_COUNTERS_INIT};
    const swm_status status = start(made, error);
    if (status == SWM_OK)
        *stream = made;
    else
        swm_stream_destroy(made);
    return status;
}

static void free_on_device(swm_stream *stream) {
    const swm_backend *backend = &stream->engine->backend;
    const swm_transport *transport = backend->transport;
    swm_uploader_close(&stream->uploader);
    for (int i = 0; i < event_count(stream) && *event_at(stream, i); i++) {
        /* The caller's CUDA stream may still be reading results. */
        (void)transport->wait_for_event(backend, *event_at(stream, i), NULL);
        transport->destroy_event(backend, *event_at(stream, i));
    }
    if (stream->kernels) transport->destroy_queue(backend, stream->kernels);
    if (stream->downloads) transport->destroy_queue(backend, stream->downloads);
    if (stream->workspace) transport->free(backend, SWM_ON_GPU, stream->workspace);
    if (stream->pinned) transport->free(backend, SWM_PINNED, stream->pinned);
}

void swm_stream_destroy(swm_stream *stream) {
    if (swm_thread_is_lost(&stream->worker)) return;
    swm_monitor_enter(&stream->monitor);
    stream->is_closing = true;
    swm_monitor_announce(&stream->monitor);
    swm_thread_join(&stream->worker);
    swm_thread_join(&stream->releaser);

    free_on_device(stream);
    swm_memory_plan_release(&stream->memory);
    swm_free(stream->executor_memory);
    swm_free(stream->requests);
    swm_free(stream->holds);
    swm_free(stream->loans);
    swm_free(stream->outputs);
    swm_free(stream);
}
