/* The calls on a stream. Each checks its arguments, then acts in the stream's monitor. */
#include "api/api.h"

#include "base/error.h"
#include "base/sizes.h"
#include "stream/stream.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_DEPTH = 16, MOST_BUFFERS = 65536, ALL_EVENTS = 2 * SWM_EVENT_STALLED - 1 };

static swm_status check_stream(const swm_stream *stream, swm_error *error) {
    SWM_REQUIRE(stream, error, "the stream is NULL");
    SWM_REQUIRE(!swm_thread_is_lost(&stream->worker), error,
                "a stream does not work in a forked child: open another there");
    return SWM_OK;
}

/* Gives what `call` gives, made in the monitor of `stream`. */
#define RETURN_IN_MONITOR(call)                                                                    \
    do {                                                                                           \
        SWM_TRY(check_stream(stream, error));                                                      \
        swm_monitor_enter(&stream->monitor);                                                       \
        const swm_status status = (call);                                                          \
        swm_monitor_leave(&stream->monitor);                                                       \
        return status;                                                                             \
    } while (0)

swm_status swm_stream_open(const swm_plan *plan, const swm_stream_options *options,
                           swm_stream **stream, swm_error *error) {
    SWM_REQUIRE(stream, error, "the pointer for the stream is NULL");
    *stream = NULL;
    SWM_REQUIRE(plan, error, "the plan is NULL");
    swm_stream_options settings = SWM_STREAM_OPTIONS_INIT;
    SWM_TRY(swm_read_struct(&settings, options, "swm_stream_options", error));
    SWM_REQUIRE((unsigned)settings.queue_depth <= MOST_BUFFERS &&
                    (unsigned)settings.lent_buffers <= MOST_BUFFERS,
                error, "the queue's depth and the lent buffers must be from 0 to 65,536");
    if (settings.queue_depth == 0)
        settings.queue_depth = (int)swm_max(DEFAULT_DEPTH, settings.lent_buffers);
    return swm_stream_create(&plan->engine, &settings, stream, error);
}

void swm_stream_close(swm_stream *stream) {
    if (stream) swm_stream_destroy(stream);
}

static int free_loan(const swm_stream *stream) {
    for (int loan = 0; loan < stream->memory.route.lent_buffers; loan++)
        if (stream->loans[loan] == SWM_LOAN_FREE) return loan;
    return -1;
}

static bool has_request_room(const swm_stream *stream) {
    return stream->requested - stream->worked < swm_stream_request_capacity(stream) - 1;
}

static unsigned events_of(const swm_stream *stream) {
    const swm_counters *counters = &stream->counters;
    const bool has_room = has_request_room(stream) &&
                          counters->buffers_pushed - stream->freed < stream->options.queue_depth;
    return (has_room ? SWM_EVENT_ROOM : 0U) | (free_loan(stream) >= 0 ? SWM_EVENT_LENDING : 0U) |
           (swm_stream_has_results(stream) ? SWM_EVENT_RESULTS : 0U) |
           (counters->buffers_released == counters->buffers_pushed ? SWM_EVENT_FREE : 0U) |
           (stream->worked == stream->requested ? SWM_EVENT_IDLE : 0U) |
           (stream->is_stalled ? SWM_EVENT_STALLED : 0U);
}

/* `late` and `what` are the status and the message for a wait that ends first. */
static swm_status await(swm_stream *stream, unsigned events, double timeout, swm_status late,
                        const char *what, swm_error *error) {
    SWM_REQUIRE(!isnan(timeout), error, "the timeout is NaN");
    const double deadline = timeout < 0 ? (double)INFINITY : swm_now() + timeout;
    for (;;) {
        SWM_TRY(swm_stream_status(stream, error));
        if (events_of(stream) & events) return SWM_OK;
        if (!swm_monitor_wait(&stream->monitor, deadline)) return swm_fail(error, late, "%s", what);
    }
}

swm_status swm_stream_wait(swm_stream *stream, unsigned events, double timeout, swm_error *error) {
    SWM_REQUIRE(events && events <= ALL_EVENTS, error, "%u is no set of SWM_EVENT_* values",
                events);
    RETURN_IN_MONITOR(await(stream, events, timeout, SWM_TIMED_OUT, "the wait timed out", error));
}

static swm_status check_unfinished(const swm_stream *stream, swm_error *error) {
    SWM_TRY(swm_stream_status(stream, error));
    SWM_REQUIRE(!stream->is_finished, error, "the stream's input has already finished");
    return SWM_OK;
}

static void request(swm_stream *stream, swm_request what) {
    stream->requests[stream->requested++ % swm_stream_request_capacity(stream)] = what;
    swm_monitor_wake(&stream->monitor);
}

static swm_status request_if_room(swm_stream *stream, swm_request what, swm_error *error) {
    if (!has_request_room(stream))
        return swm_fail(error, SWM_FULL, "too many gaps and resets are queued: read the results");
    request(stream, what);
    return SWM_OK;
}

/* `slack` records may follow the layout's last one, in its frame. */
static swm_status check_more_records(const swm_stream *stream, int64_t more, int64_t slack,
                                     swm_error *error) {
    const swm_shape *shape = &stream->engine->program->graph.input.shape;
    const int64_t stop = swm_plus(stream->next_record, more);
    SWM_REQUIRE(shape->records == SWM_UNKNOWN || stop <= shape->records + slack, error,
                "the input goes on past the %" PRId64 " records that were planned for",
                shape->records);
    SWM_REQUIRE(swm_times(stop, swm_max(shape->samples, 1)) < SWM_ENDLESS, error,
                "the input goes on past 2^60 samples");
    return SWM_OK;
}

static char *lent_buffer(const swm_stream *stream, int loan) {
    const swm_memory_plan *memory = &stream->memory;
    return (char *)stream->pinned + memory->lent_offset + loan * memory->upload_pitch;
}

static swm_status find_loan(const swm_stream *stream, swm_hold *hold, swm_error *error) {
    const swm_memory_plan *memory = &stream->memory;
    if (memory->route.lent_buffers == 0) return SWM_OK;
    const uintptr_t offset = (uintptr_t)hold->data - (uintptr_t)lent_buffer(stream, 0);
    if (offset >= (uintptr_t)(memory->route.lent_buffers * memory->upload_pitch)) return SWM_OK;
    hold->loan = (int)((int64_t)offset / memory->upload_pitch);
    hold->place = SWM_PINNED;
    SWM_REQUIRE(stream->loans[hold->loan] == SWM_LOAN_LENT, error,
                "a lent buffer is pushed once; borrow it again first");
    SWM_REQUIRE(hold->bytes <= memory->block_bytes - (int64_t)offset % memory->upload_pitch, error,
                "the push goes past the end of a lent buffer");
    return SWM_OK;
}

static swm_status push(swm_stream *stream, swm_hold hold, double timeout, swm_error *error) {
    const swm_backend *backend = &stream->engine->backend;
    const swm_frame *frame = &stream->memory.route.frame;
    SWM_TRY(check_unfinished(stream, error));
    SWM_TRY(swm_check_place(stream->engine, hold.place, error));
    SWM_TRY(find_loan(stream, &hold, error));
    SWM_REQUIRE(frame->bytes || !hold.bytes, error, "the input's records have no bytes to push");
    const int64_t bytes = swm_plus(stream->frame_offset, hold.bytes);
    const int64_t records = swm_times(bytes / swm_max(frame->bytes, 1), frame->records);
    SWM_TRY(check_more_records(stream, records, frame->records - 1, error));
    SWM_TRY(
        await(stream, SWM_EVENT_ROOM, timeout, SWM_FULL, "the queue of buffers is full", error));
    SWM_TRY(check_unfinished(stream, error)); /* another thread may have finished it meanwhile */

    swm_hold *place = swm_stream_hold(stream, stream->counters.buffers_pushed);
    hold.event = place->event;
    hold.since = swm_now();
    if (hold.place == SWM_ON_GPU)
        SWM_TRY(
            backend->transport->record(backend, hold.event, stream->options.cuda_stream, error));
    *place = hold;
    if (hold.loan >= 0) stream->loans[hold.loan] = SWM_LOAN_PUSHED;
    stream->counters.buffers_pushed++;
    stream->next_record += records;
    stream->frame_offset = bytes % swm_max(frame->bytes, 1);
    request(stream, (swm_request){SWM_REQUEST_PUSH, 0});
    return SWM_OK;
}

swm_status swm_stream_push(swm_stream *stream, const void *data, int64_t bytes, swm_place place,
                           double timeout, swm_error *error) {
    SWM_REQUIRE(bytes >= 0 && (data || !bytes), error,
                "a push needs data and a size of at least 0");
    const swm_hold hold = {.data = data, .bytes = bytes, .place = place, .loan = -1};
    RETURN_IN_MONITOR(push(stream, hold, timeout, error));
}

static swm_status borrow(swm_stream *stream, void **data, int64_t *bytes, double timeout,
                         swm_error *error) {
    SWM_TRY(check_unfinished(stream, error));
    SWM_REQUIRE(stream->options.lent_buffers, error, "the stream was opened with no lent_buffers");
    SWM_TRY(await(stream, SWM_EVENT_LENDING, timeout, SWM_FULL, "no lent buffer is free", error));
    const int loan = free_loan(stream);
    stream->loans[loan] = SWM_LOAN_LENT;
    *data = lent_buffer(stream, loan);
    *bytes = stream->memory.block_bytes;
    return SWM_OK;
}

swm_status swm_stream_borrow(swm_stream *stream, void **data, int64_t *bytes, double timeout,
                             swm_error *error) {
    SWM_REQUIRE(data && bytes, error, "the pointers for the buffer and its size are NULL");
    RETURN_IN_MONITOR(borrow(stream, data, bytes, timeout, error));
}

static swm_status gap(swm_stream *stream, int64_t records, swm_error *error) {
    SWM_TRY(check_unfinished(stream, error));
    if (records == 0) return SWM_OK;
    char obstacle[64];
    if (swm_find_gap_obstacle(stream->engine->program, obstacle, sizeof obstacle))
        return swm_fail(error, SWM_ERROR_PIPELINE,
                        "%s has no right answer across lost records: finish this stream and open "
                        "another",
                        obstacle);
    SWM_TRY(check_more_records(stream, records, 0, error));
    SWM_TRY(request_if_room(stream, (swm_request){SWM_REQUEST_GAP, records}, error));
    stream->next_record += records;
    stream->frame_offset = 0;
    return SWM_OK;
}

swm_status swm_stream_gap(swm_stream *stream, int64_t records, swm_error *error) {
    SWM_REQUIRE(records >= 0, error, "a gap cannot be negative");
    RETURN_IN_MONITOR(gap(stream, records, error));
}

static swm_status finish(swm_stream *stream, swm_error *error) {
    SWM_TRY(swm_stream_status(stream, error));
    if (!stream->is_finished) request(stream, (swm_request){SWM_REQUEST_FINISH, 0});
    stream->is_finished = true;
    return SWM_OK;
}

swm_status swm_stream_finish(swm_stream *stream, swm_error *error) {
    RETURN_IN_MONITOR(finish(stream, error));
}

swm_status swm_stream_read(swm_stream *stream, int output, swm_buffer *buffer, swm_batch *batch,
                           swm_error *error) {
    SWM_TRY(check_stream(stream, error));
    SWM_TRY(swm_check_buffer(stream->engine, output, buffer, 0, error));
    swm_batch unwanted;
    return swm_stream_take_results(stream, output, buffer, batch ? batch : &unwanted, error);
}

static swm_status check_running(const swm_stream *stream, int output, swm_error *error) {
    const swm_program *program = stream->engine->program;
    SWM_REQUIRE(output >= 0 && output < program->graph.output_count, error,
                "there is no output %d: the plan has %d", output, program->graph.output_count);
    SWM_REQUIRE(stream->memory.outputs[output].has_running_result, error,
                "output %d has no running result: it must come from a reduction along records, a "
                "cycle or a histogram",
                output);
    return SWM_OK;
}

static swm_status snapshot(swm_stream *stream, swm_snapshot *wish, swm_buffer *buffer) {
    swm_error *error = wish->error;
    SWM_TRY(check_running(stream, wish->output, error));
    const int64_t records = stream->engine->program->graph.outputs[wish->output].shape.records;
    SWM_REQUIRE(
        records != SWM_UNKNOWN, error,
        "a peak table has no snapshot: give the values that it searches a branch of their own");
    SWM_TRY(swm_check_buffer(stream->engine, wish->output, buffer, records, error));
    while (stream->snapshot) swm_monitor_wait(&stream->monitor, INFINITY);
    wish->results = buffer->data;
    wish->after = stream->requested;
    stream->snapshot = wish;
    swm_monitor_wake(&stream->monitor);
    while (!wish->is_done && !stream->has_stopped) swm_monitor_wait(&stream->monitor, INFINITY);
    if (wish->is_done) {
        buffer->records = wish->status == SWM_OK ? records : 0;
        return wish->status;
    }
    stream->snapshot = NULL;
    swm_monitor_wake(&stream->monitor);
    return swm_stream_status(stream, error);
}

swm_status swm_stream_snapshot(swm_stream *stream, int output, swm_buffer *buffer, int64_t *terms,
                               swm_error *error) {
    SWM_REQUIRE(buffer, error, "the snapshot's buffer is NULL");
    /* The caller's earlier kernels may still be using the buffer. */
    if (stream && buffer->place == SWM_ON_GPU)
        SWM_TRY(
            swm_device_wait(stream->engine->backend.device, stream->options.cuda_stream, error));
    swm_snapshot wish = {.output = output, .terms = terms, .error = error};
    RETURN_IN_MONITOR(snapshot(stream, &wish, buffer));
}

static swm_status reset(swm_stream *stream, int output, swm_error *error) {
    SWM_TRY(check_unfinished(stream, error));
    SWM_TRY(check_running(stream, output, error));
    return request_if_room(stream, (swm_request){SWM_REQUEST_RESET, output}, error);
}

swm_status swm_stream_reset(swm_stream *stream, int output, swm_error *error) {
    RETURN_IN_MONITOR(reset(stream, output, error));
}

void swm_stream_counters(swm_stream *stream, swm_counters *counters) {
    if (check_stream(stream, NULL) != SWM_OK || !counters || counters->size < sizeof *counters)
        return;
    const size_t size = counters->size;
    swm_monitor_enter(&stream->monitor);
    *counters = stream->counters;
    swm_monitor_leave(&stream->monitor);
    counters->size = size;
}
