/* The rounds of a transform that some threads hold in their registers: see kernels/rounds.cuh. */
#ifndef SWM_CUDA_RADICES_H
#define SWM_CUDA_RADICES_H

#include "operators/fourier.h"

typedef struct swm_rounds {
    int length, threads;
    swm_factors radices;
    bool pads; /* it wants a gap in shared memory after each line of banks */
    /* The orders of its terms and of its results: see kernels/order.cuh. */
    int term_span, result_span;
} swm_rounds;

/* For a row of a tile. Its spans are those of its first and last rounds, but results that end in
 * shared memory are plain. `last_radix` is 0 to leave that free. */
swm_rounds swm_choose_rounds(int length, int threads, int value_bytes, int last_radix,
                             bool ends_in_memory);
/* For a leg, whose order is plain. A warp's lanes have different transforms, so they never meet in
 * a bank. */
swm_rounds swm_choose_leg_rounds(int length, int threads, int value_bytes);
/* How many of a thread's values begin below `count`, in an order of that span. */
int swm_groups_below(int64_t count, int span, int threads);
/* Those that hold a thread's terms, and then its results. */
int swm_own_values(const swm_rounds *rounds);
/* The most values that a thread has at once. */
int swm_held_values(const swm_rounds *rounds);

#endif
