#ifndef SWM_CPU_OPERATORS_VARIETY_H
#define SWM_CPU_OPERATORS_VARIETY_H

#include "cpu/worker.h"

swm_rows_maker swm_count_variety;

/* For a window of `size`: the columns of a tile, where about `values` fit one, and the bytes that
 * each cell may take in a buffer beyond those of its value. */
int64_t swm_variety_columns(int64_t size, int64_t values);
int64_t swm_variety_cell_bytes(int64_t size);

#endif
