/* Operators on a square window round each cell. */
#ifndef SWM_CPU_OPERATORS_NEIGHBOURHOOD_H
#define SWM_CPU_OPERATORS_NEIGHBOURHOOD_H

#include "cpu/worker.h"

swm_rows_maker swm_count_variety, swm_find_majority;

/* The columns of a tile, where about `values` fit one, and its least rows. */
int64_t swm_neighbourhood_columns(const swm_operator *op, int64_t values);
int64_t swm_neighbourhood_rows(const swm_operator *op);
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

static inline u64 swm_key_at(const char *data, swm_type type) {
    switch (swm_size_of(type)) {
    case 1: return *(const u8 *)data;
    case 2: return *(const u16 *)data;
    case 4: return *(const u32 *)data;
    default: return *(const u64 *)data;
    }
}

static inline u64 swm_hash_key(u64 key, int bits) {
    return (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* cells.c. Reads those of the area's windows that lie within the array. */
void swm_read_cells(swm_worker *worker, swm_area area, swm_cells *cells);
void swm_make_keys(swm_worker *worker, swm_cells *cells);
/* Names each key of a dense tile by 1 + the place of its first cell, and a blank by 0, as u32. */
void swm_name_keys(swm_worker *worker, swm_cells *cells);

enum { SWM_MOST_CLASSES = 256 };

/* The byte keys that occur in a tile, but for the blank. */
typedef struct swm_classes {
    int count;
    u8 keys[SWM_MOST_CLASSES];
    u32 places[SWM_MOST_CLASSES]; /* by key: of a cell that has it */
} swm_classes;

/* classes.c. Makes a dense tile's keys bytes, unless there are too many. */
bool swm_list_classes(swm_worker *worker, swm_cells *cells, swm_classes *classes);
/* Variety as u16, from keys that fill out all windows. */
swm_tile swm_count_classes(swm_worker *worker, swm_area area, const swm_cells *cells,
                           const swm_classes *classes);
/* The commonest key in each window that has one; on a tie, the first in the list. There must be
 * fewer than SWM_MOST_CLASSES. */
swm_tile swm_elect_classes(swm_worker *worker, swm_area area, const swm_cells *cells,
                           const swm_classes *classes);

#endif
