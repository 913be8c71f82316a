/* The CPU has one kind of memory and works at once, so its queues and events are all NULL. */
#include "cpu/transport.h"

#include "base/error.h"
#include "cpu/cpu.h"
#include "cpu/kernels/loops.h"
#include "system/memory.h"
#include "system/threads.h"

#include <string.h>

/* Chosen once, since choosing reads the environment. */
static const swm_move_loops *moves;
static void choose_moves(void) { moves = swm_cpu_loops()->moves; }

void swm_cpu_stream_bytes(char *to, const char *from, int64_t bytes) {
    static swm_once once;
    swm_do_once(&once, choose_moves);
    moves->stream(&(swm_move){.to = to, .from = from, .lines = 1, .count = bytes, .size = 1},
                  &(swm_prefetcher){0});
    moves->fence();
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static swm_status allocate(const swm_backend *backend, swm_place place, int64_t bytes, void **data,
                           swm_error *error) {
    *data = swm_allocate_block(bytes);
    return *data ? SWM_OK : swm_out_of_memory(error);
}

static void free_memory(const swm_backend *backend, swm_place place, void *data) { swm_free(data); }

static swm_status borrow(const swm_backend *backend, int64_t bytes, swm_queue queue, void **data,
                         swm_error *error) {
    return allocate(backend, SWM_ON_GPU, bytes, data, error);
}

static void give_back(const swm_backend *backend, void *data, swm_queue queue) { swm_free(data); }

static swm_status copy(const swm_backend *backend, void *to, const void *from, int64_t bytes,
                       swm_queue queue, swm_error *error) {
    if (bytes) memcpy(to, from, (size_t)bytes);
    return SWM_OK;
}

/* Only an allocation can tell. */
static swm_status available_bytes(const swm_backend *backend, int64_t *bytes, swm_error *error) {
    *bytes = SWM_ENDLESS;
    return SWM_OK;
}

static swm_status create_queue(const swm_backend *backend, swm_queue *queue, swm_error *error) {
    *queue = NULL;
    return SWM_OK;
}

static void destroy_queue(const swm_backend *backend, swm_queue queue) {}

static swm_status wait_for_queue(const swm_backend *backend, swm_queue queue, swm_error *error) {
    return SWM_OK;
}

static swm_status create_event(const swm_backend *backend, swm_event **event, swm_error *error) {
    *event = NULL;
    return SWM_OK;
}

static void destroy_event(const swm_backend *backend, swm_event *event) {}

static swm_status record(const swm_backend *backend, swm_event *event, swm_queue queue,
                         swm_error *error) {
    return SWM_OK;
}

static swm_status follow(const swm_backend *backend, swm_queue queue, swm_event *event,
                         swm_error *error) {
    return SWM_OK;
}

static swm_status has_happened(const swm_backend *backend, swm_event *event, bool *happened,
                               swm_error *error) {
    *happened = true;
    return SWM_OK;
}

static swm_status wait_for_event(const swm_backend *backend, swm_event *event, swm_error *error) {
    return SWM_OK;
}

// NOLINTEND(misc-unused-parameters)

const swm_transport swm_cpu_transport = {
    .allocate = allocate,
    .free = free_memory,
    .borrow = borrow,
    .give_back = give_back,
    .copy = copy,
    .available_bytes = available_bytes,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .wait_for_queue = wait_for_queue,
    .create_event = create_event,
    .destroy_event = destroy_event,
    .record = record,
    .follow = follow,
    .has_happened = has_happened,
    .wait_for_event = wait_for_event,
};
