/* The methods of swm_method, on tiles that hold all their terms, edges included. */
#ifndef SWM_CPU_METHODS_H
#define SWM_CPU_METHODS_H

#include "cpu/worker.h"

/* ---- taps.c ---- */

/* Works out the terms of results [first, first + count) of a resize, in swm_weights_bytes. */
swm_term_table swm_resize_taps(const swm_slide *slide, int64_t first, int64_t count, char *memory);

static inline swm_range swm_terms_of(const swm_term_table *taps, int64_t result) {
    if (taps->ranges) return taps->ranges[result - taps->first];
    const int64_t first = result * taps->slide->step - taps->slide->before;
    return (swm_range){first, first + taps->slide->terms};
}

/* The weights of a result from its term number `term` on, or NULL. */
static inline const char *swm_weights_of(const swm_term_table *taps, int64_t result, int64_t term) {
    if (!taps->weights) return NULL;
    return taps->weights + (result - taps->first) * taps->pitch +
           term * swm_size_of(swm_type_real(taps->slide->work));
}

/* ---- methods.c. Each leaves a tile that owns its buffer. ---- */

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

/* Whether summing so many terms one after another could lose more than is promised. */
static inline bool swm_is_long_sum(const swm_slide *slide, int64_t terms) {
    if (swm_join_of(slide->reduction) != SWM_SUM || swm_type_is_integer(slide->work)) return false;
    return terms > (swm_type_real(slide->work) == SWM_F32 ? 128 : 4096);
}

#endif
