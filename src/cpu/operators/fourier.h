/* Complex transforms of the rows of a tile. */
#ifndef SWM_CPU_OPERATORS_FOURIER_H
#define SWM_CPU_OPERATORS_FOURIER_H

#include "cpu/worker.h"

/* Rows up to this long lie side by side in the vectors. Longer ones are cut into legs of such
 * transforms, whose two strips stay in L1. */
enum { SWM_LONGEST_LEG = 256 };

/* NULL if memory ran out. Free it with swm_free. */
swm_fourier *swm_plan_fourier(swm_type type, int64_t length, bool is_inverse, int threads);
/* The tile has the plan's type and length. Rows longer than a leg may have `weights`, a real one
 * for each part of a value. */
void swm_transform_rows(swm_worker *worker, const swm_fourier *plan, const char *weights,
                        swm_tile *tile);

#endif
