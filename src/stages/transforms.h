/* Transforms of any length, from operators that take only smooth ones. */
#ifndef SWM_STAGES_TRANSFORMS_H
#define SWM_STAGES_TRANSFORMS_H

#include "stages/stage.h"

typedef struct swm_fourier_request {
    int axis;
    int64_t terms; /* of each block, which is padded to `length` */
    int64_t length;
    int64_t kept;        /* of the results */
    bool is_inverse;     /* it does not divide by the length */
    const cf64 *weights; /* NULL, or one for each term */
} swm_fourier_request;

/* Makes the data its transform, in the complex working float. */
void swm_add_transform(swm_call *call, swm_fourier_request request);
/* A FIR in steps of 1 for the complex working float, with taps in the order of the values that they
 * weigh. */
swm_operator swm_fast_fir(swm_call *call, int axis, swm_footprint footprint, const double *taps);

/* Room for values that are needed only while a stage is lowered: free it with swm_free. After a
 * failure, NULL. */
cf64 *swm_spare_values(swm_call *call, int64_t count);

#endif
