/* Works out expressions on tiles, one op at a time. */
#ifndef SWM_CPU_EXPRESSION_H
#define SWM_CPU_EXPRESSION_H

#include "cpu/worker.h"

/* For rows of `samples`. It takes its ops from the kernel's. False if memory ran out. */
bool swm_prepare_expression(swm_kernel *kernel, swm_expression expression, int64_t samples,
                            swm_cpu_expression *prepared);
/* The buffers that it needs, beyond what a plain chain of formulas does. */
int swm_expression_buffers(swm_expression expression);

/* The tile enters, and is replaced by the result for all of the area. */
void swm_evaluate_tile(swm_worker *worker, const swm_cpu_expression *expression, swm_area area,
                       swm_tile *tile);
/* Gives what leaves level 0. */
swm_rows_maker swm_read_tile;

#endif
