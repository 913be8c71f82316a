/* The methods of swm_method, on tiles that hold all their terms, edges included. Each leaves a tile
 * that owns its buffer. */
#ifndef SWM_CPU_METHODS_H
#define SWM_CPU_METHODS_H

#include "cpu/worker.h"

/* Takes the tile as a sequence of `items`, each of `width` values, and leaves `results` such. */
void swm_slide_flat(swm_worker *worker, const swm_term_table *taps, swm_tile *tile, int64_t items,
                    int64_t width, int64_t results);

/* The tile's first column is input `first`. Leaves `results` along each row. */
void swm_slide_runs(swm_worker *worker, const swm_term_table *taps, swm_tile *tile, int64_t first,
                    swm_range results);

/* Rows of results that grow as their terms come in. */
typedef struct swm_sums {
    const swm_term_table *taps;
    swm_range results; /* those that are still open */
    int64_t first;     /* the result in the tile's first row */
    swm_tile tile;
    char *settled; /* for long float sums; then the tile holds what is not in here yet */
} swm_sums;

swm_sums swm_open_sums(swm_worker *worker, const swm_term_table *taps, swm_range results,
                       int64_t columns);
/* Takes in and frees a tile whose first row is input `first`. */
void swm_add_to_sums(swm_worker *worker, swm_sums *sums, swm_tile *tile, int64_t first);
swm_tile swm_close_sums(swm_worker *worker, swm_sums *sums);

static inline swm_reduction swm_join_of(swm_reduction reduction) {
    return reduction == SWM_MEAN ? SWM_SUM : reduction;
}

/* With `is_long`, a sum of floats carries extra precision. */
static inline swm_window_loop *swm_window_loop_for(const swm_worker *worker, const swm_operator *op,
                                                   bool is_long) {
    const swm_line_loops *loops = worker->loops->lines;
    const swm_reduction join = swm_join_of(op->reduction);
    const swm_type real = swm_type_real(op->work);
    return is_long && join == SWM_SUM && !swm_type_is_integer(real) ? loops->long_sum[real]
                                                                    : loops->window[join][real];
}

/* For a ring that holds, or will be given, all but the last of a window's lines. */
static inline void swm_open_window(swm_worker *worker, int64_t terms, int64_t pitch) {
    char *slots = worker->scratch + worker->tiling->ring;
    worker->window = (swm_window){.blocks = {slots, slots + terms / 2 * pitch},
                                  .sizes = {terms / 2, terms - 1 - terms / 2},
                                  .prefix = worker->scratch + worker->tiling->prefix,
                                  .is_fresh = true};
}

/* Whether summing so many terms one after another could lose more than is promised. */
static inline bool swm_is_long_sum(const swm_operator *op, int64_t terms) {
    if (swm_join_of(op->reduction) != SWM_SUM || swm_type_is_integer(op->work)) return false;
    return terms > (swm_type_real(op->work) == SWM_F32 ? 128 : 4096);
}

#endif
