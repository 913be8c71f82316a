/* The two threads of a stream. */
#include "stream/stream.h"

#include "base/error.h"

#include <math.h>

static swm_status take_on_gpu(swm_stream *stream, const swm_hold *hold) {
    const swm_backend *backend = &stream->engine->backend;
    const swm_transport *transport = backend->transport;
    swm_error *error = &stream->work_error;
    if (hold->place != SWM_ON_GPU) {
        SWM_TRY(swm_uploader_send(&stream->uploader, hold->data, hold->bytes, hold->place));
        return transport->record(backend, hold->event, stream->uploader.uploads, error);
    }
    SWM_TRY(transport->follow(backend, stream->kernels, hold->event, error));
    SWM_TRY(swm_uploader_feed(&stream->uploader, hold->data, hold->bytes));
    return transport->record(backend, hold->event, stream->kernels, error);
}

static swm_status take_buffer(swm_stream *stream) {
    const swm_hold *hold = swm_stream_hold(stream, stream->sent);
    SWM_TRY(swm_engine_has_gpu(stream->engine)
                ? take_on_gpu(stream, hold)
                : swm_uploader_feed(&stream->uploader, hold->data, hold->bytes));
    swm_monitor_enter(&stream->monitor);
    stream->sent++;
    swm_monitor_announce(&stream->monitor);
    return swm_uploader_flush(&stream->uploader);
}

static swm_status finish(swm_stream *stream) {
    const swm_backend *backend = &stream->engine->backend;
    /* Records of no bytes cannot be pushed, so they count as having come. */
    const int64_t declared = stream->engine->program->graph.input.shape.records;
    const bool are_empty = stream->memory.route.frame.bytes == 0 && declared != SWM_UNKNOWN;
    SWM_TRY(swm_executor_feed(&stream->executor, NULL,
                              are_empty ? declared - stream->executor.held.stop : 0, true));
    return backend->transport->wait_for_queue(backend, stream->kernels, &stream->work_error);
}

static swm_status carry_out(swm_stream *stream, swm_request request, swm_counters *counters) {
    if (request.kind == SWM_REQUEST_PUSH) return take_buffer(stream);
    if (request.kind == SWM_REQUEST_RESET)
        return swm_executor_reset(&stream->executor, (int)request.number);
    counters->bytes_left_over += stream->uploader.partial_bytes;
    stream->uploader.partial_bytes = 0;
    if (request.kind == SWM_REQUEST_FINISH) return finish(stream);
    counters->records_lost += request.number;
    return swm_executor_skip(&stream->executor, request.number);
}

static void publish(swm_stream *stream, const swm_counters *counters) {
    stream->counters.records_in = stream->executor.held.stop - counters->records_lost;
    stream->counters.records_lost = counters->records_lost;
    stream->counters.records_left_over = counters->records_left_over;
    stream->counters.bytes_left_over = counters->bytes_left_over;
    stream->counters.values_outside = counters->values_outside;
    for (int o = 0; o < stream->engine->program->graph.output_count; o++)
        stream->outputs[o].has_ended = stream->outputs[o].is_ending;
    stream->worked++;
}

/* Entered and left in the monitor. */
static void work_on_request(swm_stream *stream) {
    const swm_request request =
        stream->requests[stream->worked % swm_stream_request_capacity(stream)];
    swm_counters counters = stream->counters;
    swm_monitor_leave(&stream->monitor);
    swm_status status = carry_out(stream, request, &counters);
    if (status == SWM_OK) status = swm_executor_count(&stream->executor, &counters);
    swm_monitor_enter(&stream->monitor);
    if (status == SWM_OK)
        publish(stream, &counters);
    else
        swm_stream_fail(stream, &stream->work_error);
    swm_monitor_wake(&stream->monitor);
}

void swm_stream_take_snapshot(swm_stream *stream, bool is_stalled) {
    swm_snapshot *snapshot = stream->snapshot;
    swm_monitor_leave(&stream->monitor);
    stream->executor.error = snapshot->error;
    const swm_status status = swm_executor_snapshot(&stream->executor, snapshot->output, is_stalled,
                                                    snapshot->results, snapshot->terms);
    stream->executor.error = &stream->work_error;
    swm_monitor_enter(&stream->monitor);
    snapshot->status = status;
    snapshot->is_done = true;
    stream->snapshot = NULL;
    swm_monitor_wake(&stream->monitor);
}

/* After a failure too, no buffer is released while the GPU may read it. */
static void settle(const swm_stream *stream) {
    const swm_backend *backend = &stream->engine->backend;
    (void)backend->transport->wait_for_queue(backend, stream->uploader.uploads, NULL);
    (void)backend->transport->wait_for_queue(backend, stream->kernels, NULL);
}

void *swm_stream_work(void *argument) {
    swm_stream *stream = argument;
    swm_monitor_enter(&stream->monitor);
    while (!stream->is_closing && stream->failure.status == SWM_OK) {
        if (stream->snapshot && stream->snapshot->after <= stream->worked)
            swm_stream_take_snapshot(stream, false);
        else if (stream->worked < stream->requested)
            work_on_request(stream);
        else
            swm_monitor_wait(&stream->monitor, INFINITY);
    }
    swm_monitor_leave(&stream->monitor);
    settle(stream);
    swm_monitor_enter(&stream->monitor);
    stream->has_stopped = true;
    swm_monitor_announce(&stream->monitor);
    return NULL;
}

/* Entered and left in the monitor. Its place is free before the caller hears of it, so that a
 * buffer can be pushed again the moment that it is released. */
static void release_next(swm_stream *stream) {
    const swm_backend *backend = &stream->engine->backend;
    const swm_hold hold = *swm_stream_hold(stream, stream->freed);
    swm_error error = {0};
    swm_monitor_leave(&stream->monitor);
    const bool has_failed =
        hold.event && backend->transport->wait_for_event(backend, hold.event, &error) != SWM_OK;

    swm_monitor_enter(&stream->monitor);
    if (has_failed) swm_stream_fail(stream, &error);
    while (has_failed && !stream->has_stopped) swm_monitor_wait(&stream->monitor, INFINITY);
    stream->counters.longest_hold = fmax(stream->counters.longest_hold, swm_now() - hold.since);
    stream->freed++;
    if (hold.loan >= 0) stream->loans[hold.loan] = SWM_LOAN_FREE;
    if (stream->options.released) {
        swm_monitor_leave(&stream->monitor);
        stream->options.released(stream->options.user, hold.data);
        swm_monitor_enter(&stream->monitor);
    }
    stream->counters.buffers_released++;
    swm_monitor_wake(&stream->monitor);
}

void *swm_stream_release(void *argument) {
    swm_stream *stream = argument;
    swm_monitor_enter(&stream->monitor);
    while (!stream->has_stopped || stream->freed < stream->counters.buffers_pushed) {
        if (stream->has_stopped || stream->freed < stream->sent)
            release_next(stream);
        else
            swm_monitor_wait(&stream->monitor, INFINITY);
    }
    swm_monitor_leave(&stream->monitor);
    return NULL;
}
