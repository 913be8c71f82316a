/* The results of one output that wait to be read: a ring of records, described by a ring of
 * segments. This keeps the books; the stream does the locking and the copying. */
#ifndef SWM_STREAM_QUEUE_H
#define SWM_STREAM_QUEUE_H

#include "plan/backend.h"

enum { SWM_SEGMENTS = 64 };

/* Neighbouring results with neighbouring indices and the same terms. */
typedef struct swm_segment {
    int64_t first, terms;
    int64_t position, count; /* in records */
    int64_t taken;
    bool is_sealed;   /* a reader has seen it, so it may not grow */
    swm_event *event; /* on a GPU: of its last writing, then of its last reading */
} swm_segment;

typedef struct swm_result_queue {
    int64_t capacity;
    int64_t end; /* the position after the newest result */
    /* Segments in the order of their lives. One that was read is kept until its room is needed, so
     * that only then must the kernels wait for the reader's copy. */
    int64_t reclaimed, read, written;
    swm_segment segments[SWM_SEGMENTS];
} swm_result_queue;

static inline swm_segment *swm_queue_segment(swm_result_queue *queue, int64_t index) {
    return &queue->segments[index % SWM_SEGMENTS];
}

/* Where the next `count` results go. It does not depend on what has been read. */
int64_t swm_queue_position(const swm_result_queue *queue, int64_t count);
bool swm_queue_has_room(swm_result_queue *queue, int64_t count);
/* Gives the segment, new or grown, that holds them. */
swm_segment *swm_queue_add(swm_result_queue *queue, int64_t count, swm_batch batch);

#endif
