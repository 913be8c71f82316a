/* Which inputs each result of an operator takes, and with what weights. */
#ifndef SWM_CPU_OPERATORS_TERMS_H
#define SWM_CPU_OPERATORS_TERMS_H

#include "cpu/tiling.h"

/* The terms of the results from `first` on. */
typedef struct swm_term_table {
    const swm_operator *op;
    int64_t first;
    const swm_range *ranges; /* NULL if they follow from the footprint's step */
    const char *weights;     /* or NULL; padded */
    int64_t pitch;           /* from one result's weights to the next */
} swm_term_table;

static inline swm_range swm_terms_of(const swm_term_table *taps, int64_t result) {
    if (taps->ranges) return taps->ranges[result - taps->first];
    const swm_footprint *f = &taps->op->footprint;
    const int64_t first = result * f->step - f->before;
    return (swm_range){first, first + f->terms};
}

/* The weights of a result from its term number `term` on, or NULL. */
static inline const char *swm_weights_of(const swm_term_table *taps, int64_t result, int64_t term) {
    if (!taps->weights) return NULL;
    return taps->weights + (result - taps->first) * taps->pitch +
           term * swm_size_of(swm_type_real(taps->op->work));
}

/* Whether results do not come in whole steps, so that each needs its own entry in a table. */
static inline bool swm_needs_table(const swm_operator *op) { return op->footprint.per > 1; }

static inline bool swm_has_small_table(const swm_operator *op) {
    return swm_needs_table(op) && op->footprint.terms <= 16;
}

/* resize.c, for operators that need a table */
int64_t swm_table_bytes(const swm_operator *op, int64_t results);
/* Whether the table of all results is small enough to work out beforehand. */
bool swm_keeps_table(const swm_operator *op);
/* Works out results [first, first + count), in swm_table_bytes of memory. */
swm_term_table swm_fill_table(const swm_operator *op, int64_t first, int64_t count, char *memory);
/* False for two resizes that are quicker in passes of their own. */
bool swm_cpu_resizes_fuse(const swm_operator *down, const swm_operator *across);

#endif
