/* A stream has two threads of its own. The worker takes requests in order and drives the executor;
 * the releaser waits until the device is done with each pushed buffer, and hands it back. How the
 * work is cut depends on the requests alone, never on timing. */
#ifndef SWM_STREAM_STREAM_H
#define SWM_STREAM_STREAM_H

#include "exec/upload.h"
#include "stream/queue.h"
#include "system/threads.h"

/* Room in the ring of requests for those that are not pushes. */
enum { SWM_SPARE_REQUESTS = 1024 };

typedef struct swm_request {
    enum { SWM_REQUEST_PUSH, SWM_REQUEST_GAP, SWM_REQUEST_RESET, SWM_REQUEST_FINISH } kind;
    int64_t number; /* of lost records, or of an output */
} swm_request;

/* A buffer from its push to its release. */
typedef struct swm_hold {
    const void *data;
    int64_t bytes;
    swm_place place;
    int loan; /* or -1 */
    double since;
    swm_event *event; /* on a GPU: of its filling, then of its last reading */
} swm_hold;

typedef enum swm_loan { SWM_LOAN_FREE, SWM_LOAN_LENT, SWM_LOAN_PUSHED } swm_loan;

typedef struct swm_stream_output {
    swm_result_queue queue;
    /* The end is made known with the counters, when the request that reached it is done. */
    bool is_ending, has_ended, end_was_read;
} swm_stream_output;

typedef struct swm_snapshot {
    int output;
    void *results;
    int64_t *terms;
    swm_error *error;
    int64_t after; /* so many requests */
    swm_status status;
    bool is_done;
} swm_snapshot;

struct swm_stream {
    /* Fixed once open. */
    const swm_engine *engine;
    swm_stream_options options;
    swm_memory_plan memory;
    void *workspace, *pinned;
    swm_queue kernels, downloads;
    swm_thread worker, releaser;

    /* The worker's own. */
    swm_executor executor;
    swm_uploader uploader;
    void *executor_memory;
    swm_error work_error;

    /* The monitor guards the rest. */
    swm_monitor monitor;
    swm_request *requests;
    int64_t requested, worked;
    swm_hold *holds;
    int64_t sent;  /* buffers that the worker is done with; `counters` has the pushed ones */
    int64_t freed; /* buffers whose place in the queue is free; their callback comes next */
    swm_loan *loans;
    swm_stream_output *outputs;
    swm_snapshot *snapshot;
    swm_counters counters;
    int64_t next_record, frame_offset; /* where the next push begins */
    swm_error failure;
    bool is_finished, is_stalled, is_closing, has_stopped;
};

/* ---- stream.c ---- */

/* The options have been checked. */
swm_status swm_stream_create(const swm_engine *engine, const swm_stream_options *options,
                             swm_stream **stream, swm_error *error);
void swm_stream_destroy(swm_stream *stream);

static inline int64_t swm_stream_request_capacity(const swm_stream *stream) {
    return stream->options.queue_depth + SWM_SPARE_REQUESTS + 1; /* a finish always fits */
}

static inline swm_hold *swm_stream_hold(const swm_stream *stream, int64_t buffer) {
    return &stream->holds[buffer % stream->options.queue_depth];
}

/* ---- failure.c ---- */

/* In the monitor: SWM_OK, or the failure that stopped the stream. */
swm_status swm_stream_status(const swm_stream *stream, swm_error *error);
/* In the monitor: stops the stream, unless an earlier failure has. */
void swm_stream_fail(swm_stream *stream, const swm_error *cause);

/* ---- worker.c ---- */

void *swm_stream_work(void *argument);
void *swm_stream_release(void *argument);
/* For the worker, in the monitor: takes the snapshot that a caller waits for. */
void swm_stream_take_snapshot(swm_stream *stream, bool is_stalled);

/* ---- results.c ---- */

swm_destination swm_stream_destination(swm_stream *stream);
/* In the monitor: whether a read would give results, or an end that it has not given before. */
bool swm_stream_has_results(const swm_stream *stream);
/* The arguments have been checked. */
swm_status swm_stream_take_results(swm_stream *stream, int output, swm_buffer *buffer,
                                   swm_batch *batch, swm_error *error);

#endif
