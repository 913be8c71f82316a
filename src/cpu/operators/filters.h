/* Filters of many taps, with a result for each input. They are bound by arithmetic, so several
 * results are made at once, from values that are loaded once. */
#ifndef SWM_CPU_OPERATORS_FILTERS_H
#define SWM_CPU_OPERATORS_FILTERS_H

#include "cpu/worker.h"

static inline bool swm_is_dense_filter(const swm_operator *op) {
    return op->taps && op->footprint.step == 1 && op->footprint.terms >= SWM_MANY_TAPS;
}

/* As swm_slide_flat, for a tile of one row in the operator's work type. */
void swm_filter_flat(swm_worker *worker, const swm_term_table *taps, swm_tile *tile, int64_t width,
                     int64_t results);

/* Gives an area of results along records. */
void swm_filter_lines(swm_worker *worker, const swm_term_table *taps, swm_area area,
                      swm_tile *tile);

#endif
