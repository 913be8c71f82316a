/* Operators on a square window round each cell. */
#ifndef SWM_CPU_OPERATORS_NEIGHBOURHOOD_H
#define SWM_CPU_OPERATORS_NEIGHBOURHOOD_H

#include "cpu/worker.h"

swm_rows_maker swm_count_variety, swm_find_majority;

/* For a window of `size`: the columns of a tile, where about `values` fit one. */
int64_t swm_neighbourhood_columns(int64_t size, int64_t values);
/* The bytes that each cell may take in a buffer, if that is more than its value's. */
int64_t swm_cell_bytes(const swm_operator *op);

/* A tile of values, keys or names, and where it lies. */
typedef struct swm_cells {
    swm_tile tile;
    swm_area area;
    swm_neighbours neighbours;
} swm_cells;

static inline const swm_neighbourhood *swm_window_of(const swm_worker *worker) {
    return &worker->pass->operators[0].neighbourhood;
}

static inline int swm_size_class(const swm_tile *tile) {
    return __builtin_ctzll((u64)swm_size_of(tile->type));
}

/* cells.c. Reads those of the area's windows that lie within the array. */
void swm_read_cells(swm_worker *worker, swm_area area, swm_cells *cells);
void swm_make_keys(swm_worker *worker, swm_cells *cells);
/* Names each key of a dense tile by 1 + the place of its first cell, and a blank by 0, as u32. */
void swm_name_keys(swm_worker *worker, swm_cells *cells);

#endif
