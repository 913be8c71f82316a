/* A tile passes through several loops, and memory would idle during all but the first. So loops
 * fetch the source of the next tile as they go, at a pace that spreads it over all of them. */
#ifndef SWM_CPU_KERNELS_PREFETCH_H
#define SWM_CPU_KERNELS_PREFETCH_H

#include <stdint.h>

/* Credit and pace count sixteenths of a byte. */
enum { SWM_CACHE_LINE = 64, SWM_FETCH_BYTES = 256, SWM_CREDIT_PER_BYTE = 16 };

/* Zeroed, it fetches nothing. The addresses are a guess, and need not be valid. */
typedef struct swm_prefetcher {
    uintptr_t at, stop;          /* what is left of this line */
    int64_t step;                /* from one piece of a line to the next */
    int64_t lines, pitch, bytes; /* this one included */
    int64_t credit, pace;
    int64_t effort; /* spent on this tile, which sets the pace of the next */
} swm_prefetcher;

/* `effort` is about the number of cycles that the caller's next piece of work takes. */
static inline __attribute__((always_inline)) void swm_prefetch(swm_prefetcher *ahead,
                                                               int64_t effort) {
    ahead->effort += effort;
    ahead->credit += effort * ahead->pace;
    while (ahead->credit > 0) {
        /* Into L2 only: in L1 it would push out the tile at hand. */
        const char *at = (const char *)ahead->at; // NOLINT(performance-no-int-to-ptr)
        __builtin_prefetch(at, 0, 2);
        __builtin_prefetch(at + 64, 0, 2);
        __builtin_prefetch(at + 128, 0, 2);
        __builtin_prefetch(at + 192, 0, 2);
        ahead->credit -= (int64_t)SWM_FETCH_BYTES * SWM_CREDIT_PER_BYTE;
        ahead->at += (uintptr_t)ahead->step;
        if (__builtin_expect(ahead->at < ahead->stop, 1)) continue;
        if (--ahead->lines == 0) ahead->pace = ahead->credit = 0;
        ahead->stop += (uintptr_t)ahead->pitch;
        ahead->at = (ahead->stop - (uintptr_t)ahead->bytes) & -(uintptr_t)SWM_CACHE_LINE;
    }
}

#endif
