/* Many allocations that are freed together. */
#ifndef SWM_BASE_ARENA_H
#define SWM_BASE_ARENA_H

#include <stdint.h>

/* NULL is an empty arena. */
typedef struct swm_arena swm_arena;

/* Zeroed, or NULL. */
void *swm_arena_allocate(swm_arena **arena, int64_t bytes);
int64_t swm_arena_bytes(const swm_arena *arena);
void swm_arena_free(swm_arena *arena);

#endif
