/* Device and pinned memory. Allocations lie apart and no address is used twice, so an access
 * beyond one, or after it is freed, finds nothing. */
#include "standin.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { GAP = 64 << 10 };
static const size_t ARENA_BYTES = (size_t)1 << 37;

typedef struct arena {
    char *start;
    size_t used;
} arena;

typedef struct allocation {
    char *data;
    size_t bytes;
    struct allocation *next;
} allocation;

static arena arenas[ON_DEVICE + 1];
static allocation *allocations;
static size_t device_bytes;
static bool is_device_exposed;

static size_t padded(size_t bytes) { return (bytes / GAP + 2) * GAP; }

static void protect(void *start, size_t bytes, bool is_open) {
    if (bytes && mprotect(start, bytes, is_open ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
        standin_abort("could not protect memory");
}

void standin_expose_device(bool is_exposed) {
    is_device_exposed = is_exposed;
    protect(arenas[ON_DEVICE].start, arenas[ON_DEVICE].used, is_exposed);
}

size_t standin_total_bytes(void) { return (size_t)standin_setting("STANDIN_MEMORY", 2L << 30); }
size_t standin_free_bytes(void) { return standin_total_bytes() - device_bytes; }

void *standin_map(standin_place place, size_t bytes) {
    arena *space = &arenas[place];
    if (place == ON_DEVICE && bytes > standin_free_bytes()) return NULL;
    if (bytes > ARENA_BYTES || space->used + padded(bytes) > ARENA_BYTES) return NULL;
    if (!space->start)
        space->start =
            mmap(NULL, ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (space->start == MAP_FAILED) standin_abort("could not reserve addresses");
    allocation *made = standin_allocate(sizeof *made);
    *made = (allocation){space->start + space->used + GAP, bytes, allocations};
    allocations = made;
    space->used += padded(bytes);
    protect(made->data, bytes, true);
    standin_poison(made->data, bytes);
    if (place == ON_DEVICE) {
        protect(made->data, bytes, is_device_exposed);
        device_bytes += bytes;
    }
    return made->data;
}

void standin_unmap(standin_place place, const void *data) {
    allocation **link = &allocations;
    while (*link && (*link)->data != data) link = &(*link)->next;
    allocation *found = *link;
    if (!found || standin_place_of(data) != place)
        standin_abort("%p is freed twice, or as the wrong kind of memory", data);
    (void)madvise(found->data, found->bytes, MADV_DONTNEED);
    protect(found->data, found->bytes, false);
    if (place == ON_DEVICE) device_bytes -= found->bytes;
    *link = found->next;
    free(found);
}

standin_place standin_place_of(const void *address) {
    for (standin_place place = PINNED; place <= ON_DEVICE; place++)
        if ((uintptr_t)address - (uintptr_t)arenas[place].start < arenas[place].used) return place;
    return PAGEABLE;
}

bool standin_is_mapped(const void *address, size_t bytes) {
    for (const allocation *each = allocations; each; each = each->next) {
        const size_t offset = (uintptr_t)address - (uintptr_t)each->data;
        if (offset < each->bytes) return bytes <= each->bytes - offset;
    }
    return false;
}
