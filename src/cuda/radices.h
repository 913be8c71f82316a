/* The rounds of a transform that some threads hold in their registers: see kernels/rounds.cuh. */
#ifndef SWM_CUDA_RADICES_H
#define SWM_CUDA_RADICES_H

#include "operators/fourier.h"

typedef struct swm_rounds {
    int length, threads;
    swm_factors radices;
    bool pads; /* it wants a gap in shared memory after each line of banks */
} swm_rounds;

/* In a leg, a warp's lanes have different transforms, so they never meet in a bank. */
swm_rounds swm_choose_rounds(int length, int threads, int value_bytes, bool is_leg);
/* The most values that a thread has at once. */
int swm_held_values(const swm_rounds *rounds);

#endif
