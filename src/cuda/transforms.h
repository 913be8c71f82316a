/* How transforms are cut into rounds and legs: see operators/fourier.h. */
#ifndef SWM_CUDA_TRANSFORMS_H
#define SWM_CUDA_TRANSFORMS_H

#include "cuda/radices.h"
#include "cuda/runtime/module.h"
#include "cuda/traits.h"

/* ---- In tiles, with any sinks: kernels/transforms.cuh ---- */

/* Whether every card has room for that. */
bool swm_fits_any_tile(const swm_operator *op);
/* That share a row of the pass. */
int swm_transform_threads(const swm_pass *pass);
/* For one of the pass's operators. */
swm_rounds swm_rounds_in_tile(const swm_pass *pass, const swm_operator *op);
/* The values that one takes in shared memory. */
int64_t swm_padded_points(const swm_operator *op, bool pads);

/* ---- Else in legs, each a launch of kernels/legs.cu, with only stores for sinks ---- */

enum { SWM_MOST_LEGS = 6 };

typedef struct swm_leg {
    swm_rounds rounds;
    int done;
    bool is_inverse;
    bool turns_back;        /* it weighs its results, and does the first leg of their inverse too */
    int inner_at, outer_at; /* among the twiddles: those of its rounds, and its own */
    int shared_bytes;
} swm_leg;

/* A convolution goes out through its legs, and comes back through them in reverse. */
typedef struct swm_legs {
    int count;
    swm_leg of[SWM_MOST_LEGS];
    int64_t twiddles;
} swm_legs;

bool swm_goes_in_legs(const swm_gpu *gpu, const swm_pass *pass);
swm_legs swm_legs_for(const swm_operator *op);

/* Whether it is a convolution that takes two blocks of real values as the parts of one. */
static inline bool swm_legs_pair_blocks(const swm_operator *op) {
    return !op->footprint.is_block && op->input != op->work;
}

/* For either way. NULL if memory ran out; free it with swm_free. */
void *swm_make_twiddles(const swm_gpu *gpu, const swm_pass *pass, const swm_operator *op,
                        int threads, int64_t *bytes);

#endif
