#include "base/arena.h"

#include "base/memory.h"

#include <stddef.h>

struct swm_arena {
    swm_arena *older;
    max_align_t data[];
};

void *swm_arena_allocate(swm_arena **arena, int64_t bytes) {
    swm_arena *newest = swm_allocate((int64_t)sizeof *newest + bytes);
    if (!newest) return NULL;
    newest->older = *arena;
    *arena = newest;
    return newest->data;
}

void swm_arena_free(swm_arena *arena) {
    while (arena) {
        swm_arena *older = arena->older;
        swm_free(arena);
        arena = older;
    }
}
