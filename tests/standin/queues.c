/* Streams, whose work is put off until something waits for it, so that a missing wait shows. */
#include "standin.h"

#include <stdlib.h>
#include <string.h>

/* A real stream's queue is bounded too. */
enum { MOST_PENDING = 1024 };

struct CUstream_st {
    standin_work *first, *last;
    long queued, done;
    bool is_destroyed;
    CUstream next;
};

static struct CUstream_st default_stream;
static CUstream streams = &default_stream;

/* The handles 0, 1 and 2 name default streams. */
static CUstream resolve(CUstream stream) {
    if ((uintptr_t)stream <= 2) return &default_stream;
    if (stream->is_destroyed) standin_abort("a stream is used after it was destroyed");
    return stream;
}

CUstream standin_create_stream(void) {
    CUstream stream = standin_allocate(sizeof *stream);
    stream->next = streams;
    streams = stream;
    return stream;
}

void standin_destroy_stream(CUstream stream) { resolve(stream)->is_destroyed = true; }

standin_mark standin_end_of(CUstream stream) {
    stream = resolve(stream);
    return (standin_mark){stream, stream->queued};
}

bool standin_is_reached(standin_mark mark) {
    return !mark.stream || mark.stream->done >= mark.position;
}

static void *checked(const void *address, size_t bytes) {
    if (standin_place_of(address) != PAGEABLE && !standin_is_mapped(address, bytes))
        standin_abort("a copy or fill of %zu bytes at %p is outside any allocation", bytes,
                      address);
    return (void *)address;
}

static void advance(standin_mark mark);

static void perform(const standin_work *work) {
    switch (work->kind) {
    case LAUNCH: standin_run(&work->launch); break;
    case COPY:
        memcpy(checked(work->to, work->bytes), checked(work->from, work->bytes), work->bytes);
        break;
    case FILL: memset(checked(work->to, work->bytes), work->value, work->bytes); break;
    case FOLLOW: advance(work->awaited); break;
    case FREE: standin_unmap(ON_DEVICE, work->to); break;
    }
}

static void advance(standin_mark mark) {
    while (!standin_is_reached(mark)) {
        standin_work *work = mark.stream->first;
        perform(work);
        mark.stream->first = work->next;
        mark.stream->done++;
        free(work->owned);
        free(work);
    }
}

void standin_reach(standin_mark mark) {
    if (standin_is_reached(mark)) return;
    standin_expose_device(true);
    advance(mark);
    standin_expose_device(false);
}

void standin_finish_all(void) {
    for (CUstream stream = streams; stream; stream = stream->next)
        standin_reach((standin_mark){stream, stream->queued});
}

void standin_enqueue(CUstream stream, standin_work work) {
    stream = resolve(stream);
    standin_work *queued = standin_allocate(sizeof *queued);
    *queued = work;
    if (stream->first)
        stream->last->next = queued;
    else
        stream->first = queued;
    stream->last = queued;
    stream->queued++;
    standin_reach((standin_mark){stream, stream->queued - MOST_PENDING});
}
