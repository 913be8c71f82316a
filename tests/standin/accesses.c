/* Checks each access of a kernel: its bounds, whether a GPU could reach it, and in shared memory
 * whether a barrier parts it from other threads' accesses. */
#include "standin.h"

#include <string.h>

enum { MOST_SHARED_BYTES = 256 << 10, COPY_BYTES = 16, MOST_COPIES = 256 };

typedef struct visit {
    unsigned barriers;
    unsigned short warp_barriers, thread;
} visit;

typedef struct history {
    visit write, read;
} history;

typedef struct pending_copies {
    int count;
    struct {
        void *shared;
        const void *global;
    } copies[MOST_COPIES];
} pending_copies;

/* Shared memory is aligned to 16 bytes and no more. */
static _Alignas(32) char shared_space[16 + MOST_SHARED_BYTES];
static char *const shared = shared_space + 16;
static history histories[MOST_SHARED_BYTES];
static pending_copies pending[MOST_THREADS];

char *standin_shared(void) { return shared; }

void standin_begin_block(void) { standin_poison(shared, standin_now.launch->shared_bytes); }

static bool lies_in(const void *address, size_t bytes, const void *start, size_t size) {
    const size_t offset = (uintptr_t)address - (uintptr_t)start;
    return offset <= size && bytes <= size - offset;
}

static bool is_shared(const void *address, size_t bytes) {
    return lies_in(address, bytes, shared, standin_now.launch->shared_bytes);
}

static bool races_with(visit earlier) {
    if (earlier.barriers != standin_now.barriers || earlier.thread == standin_now.thread)
        return false;
    return earlier.thread / WARP != standin_now.thread / WARP ||
           earlier.warp_barriers == (unsigned short)standin_now.warp_barriers;
}

static void visit_shared(const char *address, size_t bytes, bool is_write) {
    const visit now = {standin_now.barriers, (unsigned short)standin_now.warp_barriers,
                       (unsigned short)standin_now.thread};
    history *first = &histories[address - shared];
    for (history *byte = first; byte < first + bytes; byte++) {
        const bool is_after_write = races_with(byte->write);
        if (is_after_write || (is_write && races_with(byte->read)))
            standin_fault("race: %s byte %td of shared memory, which thread %u %s, with no barrier",
                          is_write ? "writes" : "reads", byte - histories,
                          is_after_write ? byte->write.thread : byte->read.thread,
                          is_after_write ? "wrote" : "read");
        if (is_write)
            byte->write = now;
        else if (!races_with(byte->read))
            byte->read = now;
    }
}

static void check_global(const void *address, size_t bytes, const char *verb) {
    if (standin_is_mapped(address, bytes)) return;
    const ptrdiff_t offset = (const char *)address - shared;
    if (offset > -MOST_SHARED_BYTES && offset < MOST_SHARED_BYTES)
        standin_fault("%s %zu bytes at %td in shared memory of %u", verb, bytes, offset,
                      standin_now.launch->shared_bytes);
    standin_fault("%s %zu bytes at %p, %s", verb, bytes, address,
                  standin_place_of(address) == PAGEABLE ? "which is not the GPU's memory"
                                                        : "outside any allocation");
}

static void check_aligned(const void *address, size_t bytes) {
    if ((uintptr_t)address % bytes) standin_fault("%p is misaligned for %zu bytes", address, bytes);
}

static bool is_constant(const void *address, size_t bytes) {
    const standin_kernel *kernel = standin_now.launch->function->kernel;
    return lies_in(address, bytes, standin_now.launch->arguments, kernel->argument_bytes) ||
           lies_in(address, bytes, kernel->module_start,
                   (size_t)(kernel->module_end - kernel->module_start));
}

void standin_read(const void *address, size_t bytes) {
    if (lies_in(address, bytes, standin_now.stack, STACK_BYTES) || is_constant(address, bytes))
        return;
    if (is_shared(address, bytes))
        visit_shared(address, bytes, false);
    else
        check_global(address, bytes, "reads");
}

void standin_write(const void *address, size_t bytes) {
    if (lies_in(address, bytes, standin_now.stack, STACK_BYTES)) return;
    if (is_shared(address, bytes))
        visit_shared(address, bytes, true);
    else
        check_global(address, bytes, "writes");
}

void standin_load_global(void *to, const void *from, size_t bytes) {
    check_aligned(from, bytes);
    check_global(from, bytes, "loads");
    standin_write(to, bytes);
    memcpy(to, from, bytes);
}

void standin_atomic_add(void *counter, unsigned long long amount, size_t bytes) {
    check_aligned(counter, bytes);
    /* Like reads, atomic additions race with writes and not with each other. */
    if (is_shared(counter, bytes))
        visit_shared(counter, bytes, false);
    else
        check_global(counter, bytes, "adds to");
    if (bytes == sizeof amount)
        *(unsigned long long *)counter += amount;
    else
        *(unsigned *)counter += (unsigned)amount;
}

void standin_start_copy(void *to, const void *global) {
    pending_copies *own = &pending[standin_now.thread];
    check_aligned(to, COPY_BYTES);
    check_aligned(global, COPY_BYTES);
    check_global(global, COPY_BYTES, "copies");
    if (!is_shared(to, COPY_BYTES)) standin_fault("copies to outside shared memory");
    visit_shared(to, COPY_BYTES, true);
    standin_poison(to, COPY_BYTES);
    if (own->count == MOST_COPIES) standin_finish_copies();
    own->copies[own->count].shared = to;
    own->copies[own->count++].global = global;
}

void standin_finish_copies(void) {
    pending_copies *own = &pending[standin_now.thread];
    for (int i = 0; i < own->count; i++) {
        visit_shared(own->copies[i].shared, COPY_BYTES, true);
        memcpy(own->copies[i].shared, own->copies[i].global, COPY_BYTES);
    }
    own->count = 0;
}
