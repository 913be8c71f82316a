#include "base/arena.h"

#include "system/memory.h"

#include <stddef.h>

struct swm_arena {
    swm_arena *older;
    int64_t bytes; /* of this allocation and all older ones */
    max_align_t data[];
};

void *swm_arena_allocate(swm_arena **arena, int64_t bytes) {
    swm_arena *newest = swm_allocate((int64_t)sizeof *newest + bytes);
    if (!newest) return NULL;
    newest->older = *arena;
    newest->bytes = swm_arena_bytes(*arena) + (int64_t)sizeof *newest + bytes;
    *arena = newest;
    return newest->data;
}

int64_t swm_arena_bytes(const swm_arena *arena) { return arena ? arena->bytes : 0; }

void swm_arena_free(swm_arena *arena) {
    while (arena) {
        swm_arena *older = arena->older;
        swm_free(arena);
        arena = older;
    }
}
