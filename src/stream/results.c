/* Both ends of a stream's queues of results: the executor's destination, and reading. */
#include "stream/stream.h"

#include "base/error.h"
#include "base/pool.h"
#include "base/sizes.h"

#include <math.h>
#include <string.h>

enum { TASK_BYTES = 1 << 18 };

static char *results_at(const swm_stream *stream, int output, int64_t position) {
    return (char *)stream->workspace + stream->memory.outputs[output].offset +
           position * stream->engine->program->graph.outputs[output].record_bytes;
}

static bool must_stop(const swm_stream *stream) {
    return stream->is_closing || stream->failure.status != SWM_OK;
}

/* In the monitor. The reader's copy from the segment may only be queued so far. */
static swm_status reclaim(swm_stream *stream, swm_result_queue *queue, swm_error *error) {
    const swm_backend *backend = &stream->engine->backend;
    swm_event *event = swm_queue_segment(queue, queue->reclaimed++)->event;
    return event ? backend->transport->follow(backend, stream->kernels, event, error) : SWM_OK;
}

static swm_status wait_for_room(swm_stream *stream, swm_result_queue *queue, int64_t records,
                                swm_error *error) {
    while (!swm_queue_has_room(queue, records)) {
        if (must_stop(stream)) return swm_fail(error, SWM_CANCELLED, "the stream was closed");
        if (queue->reclaimed < queue->read) {
            SWM_TRY(reclaim(stream, queue, error));
        } else if (stream->snapshot) {
            swm_stream_take_snapshot(stream, true);
        } else {
            if (!stream->is_stalled) swm_monitor_wake(&stream->monitor);
            stream->is_stalled = true;
            swm_monitor_wait(&stream->monitor, INFINITY);
        }
    }
    return SWM_OK;
}

static swm_status reserve(void *self, int output, int64_t records, void **room, swm_error *error) {
    swm_stream *stream = self;
    swm_result_queue *queue = &stream->outputs[output].queue;
    swm_monitor_enter(&stream->monitor);
    const swm_status status = wait_for_room(stream, queue, records, error);
    *room = results_at(stream, output, swm_queue_position(queue, records));
    swm_monitor_leave(&stream->monitor);
    return status;
}

static swm_status commit(void *self, int output, int64_t records, swm_batch batch,
                         swm_error *error) {
    swm_stream *stream = self;
    const swm_backend *backend = &stream->engine->backend;
    swm_result_queue *queue = &stream->outputs[output].queue;
    swm_status status = SWM_OK;
    swm_monitor_enter(&stream->monitor);
    if (records) {
        swm_segment *segment = swm_queue_add(queue, records, batch);
        if (segment->event)
            status = backend->transport->record(backend, segment->event, stream->kernels, error);
        /* Results that no event announces can never be read. */
        if (status != SWM_OK) queue->written--;
    }
    stream->outputs[output].is_ending = batch.ended;
    swm_monitor_announce(&stream->monitor);
    return status;
}

static bool cancelled(void *self) {
    swm_stream *stream = self;
    swm_monitor_enter(&stream->monitor);
    const bool stops = must_stop(stream);
    swm_monitor_leave(&stream->monitor);
    return stops;
}

swm_destination swm_stream_destination(swm_stream *stream) {
    return (swm_destination){reserve, commit, cancelled, stream};
}

bool swm_stream_has_results(const swm_stream *stream) {
    for (int o = 0; o < stream->engine->program->graph.output_count; o++) {
        const swm_stream_output *output = &stream->outputs[o];
        if (output->queue.read < output->queue.written || output->has_ended > output->end_was_read)
            return true;
    }
    return false;
}

typedef struct host_copy {
    char *to;
    const char *from;
    int64_t bytes;
} host_copy;

/* Unlike swm_copy_bytes, this leaves the results in the caches, for the reader to use next. */
static void copy_task(void *context, int64_t index, int worker) {
    (void)worker;
    const host_copy *copy = context;
    const int64_t start = index * TASK_BYTES;
    memcpy(copy->to + start, copy->from + start, (size_t)swm_min(TASK_BYTES, copy->bytes - start));
}

static swm_status copy_out(const swm_stream *stream, int output, const swm_segment *segment,
                           int64_t count, const swm_buffer *buffer, swm_error *error) {
    const swm_backend *backend = &stream->engine->backend;
    const swm_transport *transport = backend->transport;
    const int64_t bytes = stream->engine->program->graph.outputs[output].record_bytes;
    if (bytes == 0) return SWM_OK;
    char *to = (char *)buffer->data + buffer->records * bytes;
    const char *from = results_at(stream, output, segment->position + segment->taken);
    if (!segment->event) { /* one thread cannot copy as fast as many compute */
        swm_parallel(backend->threads, swm_divide_up(count * bytes, TASK_BYTES), copy_task,
                     &(host_copy){to, from, count * bytes});
        return SWM_OK;
    }

    const bool stays = buffer->place == SWM_ON_GPU;
    swm_queue queue = stays ? stream->options.cuda_stream : stream->downloads;
    SWM_TRY(transport->follow(backend, queue, segment->event, error));
    SWM_TRY(transport->copy(backend, to, from, count * bytes, queue, error));
    SWM_TRY(transport->record(backend, segment->event, queue, error));
    return stays ? SWM_OK : transport->wait_for_event(backend, segment->event, error);
}

/* In the monitor: the segment that the buffer takes next, or NULL. */
static swm_segment *next_segment(swm_result_queue *queue, const swm_buffer *buffer,
                                 swm_batch *batch) {
    if (queue->read == queue->written || buffer->records == buffer->capacity) return NULL;
    swm_segment *segment = swm_queue_segment(queue, queue->read);
    const int64_t first = segment->first + segment->taken;
    if (buffer->records == 0) *batch = (swm_batch){first, segment->terms, false};
    return first == batch->first + buffer->records && segment->terms == batch->terms ? segment
                                                                                     : NULL;
}

swm_status swm_stream_take_results(swm_stream *stream, int output, swm_buffer *buffer,
                                   swm_batch *batch, swm_error *error) {
    swm_stream_output *state = &stream->outputs[output];
    swm_result_queue *queue = &state->queue;
    swm_error cause;
    swm_status status = SWM_OK;
    buffer->records = 0;
    *batch = (swm_batch){0};
    swm_monitor_enter(&stream->monitor);
    for (swm_segment *segment = NULL; (segment = next_segment(queue, buffer, batch));) {
        const int64_t count =
            swm_min(segment->count - segment->taken, buffer->capacity - buffer->records);
        segment->is_sealed = true;
        swm_monitor_leave(&stream->monitor);
        status = copy_out(stream, output, segment, count, buffer, &cause);
        swm_monitor_enter(&stream->monitor);
        if (status != SWM_OK) break;
        buffer->records += count;
        segment->taken += count;
        if (segment->taken < segment->count) continue;
        queue->read++;
        if (stream->is_stalled) swm_monitor_wake(&stream->monitor);
        stream->is_stalled = false;
    }
    if (status != SWM_OK) swm_stream_fail(stream, &cause);
    if (status != SWM_OK || queue->read == queue->written) {
        if (status != SWM_OK || buffer->records == 0) status = swm_stream_status(stream, error);
        state->end_was_read = batch->ended = state->has_ended && status == SWM_OK;
    }
    swm_monitor_leave(&stream->monitor);
    return status;
}
