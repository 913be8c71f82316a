#include "stream/queue.h"

#include "exec/memory_plan.h"

int64_t swm_queue_position(const swm_result_queue *queue, int64_t count) {
    return queue->end + count <= queue->capacity ? queue->end : 0;
}

bool swm_queue_has_room(swm_result_queue *queue, int64_t count) {
    if (queue->written == queue->reclaimed) return true;
    if (queue->written - queue->reclaimed == SWM_SEGMENTS) return false;
    const int64_t oldest = swm_queue_segment(queue, queue->reclaimed)->position;
    if (oldest >= queue->end) return queue->end + count <= oldest;
    return queue->end + count <= queue->capacity || count <= oldest;
}

swm_segment *swm_queue_add(swm_result_queue *queue, int64_t count, swm_batch batch) {
    const int64_t position = swm_queue_position(queue, count);
    queue->end = position + count;
    swm_segment *last = swm_queue_segment(queue, queue->written + SWM_SEGMENTS - 1);
    /* A segment stays a part of the ring, so that one can be read while the next is written. */
    if (queue->written > queue->read && !last->is_sealed && last->terms == batch.terms &&
        last->position + last->count == position && last->first + last->count == batch.first &&
        last->count + count <= queue->capacity / SWM_RING) {
        last->count += count;
        return last;
    }
    swm_segment *next = swm_queue_segment(queue, queue->written++);
    *next = (swm_segment){batch.first, batch.terms, position, count, 0, false, next->event};
    return next;
}
