/* Missing values need almost nothing of the back ends. A sum skips them by adding up pairs of a
 * value and its weight, which is 0 where it is missing. An extreme skips them by comparing ranks,
 * of which theirs always loses. */
#ifndef SWM_STAGES_MISSING_H
#define SWM_STAGES_MISSING_H

#include "stages/stage.h"

/* The same data with NaN for its missing values, in the working float if they had another code. */
swm_data swm_missing_as_nan(swm_nodes *nodes, swm_data data);
/* `x` in a float type, and NaN wherever `a` or `b` is. */
const swm_node *swm_nan_where(swm_nodes *nodes, swm_type type, const swm_node *x, const swm_node *a,
                              const swm_node *b);

/* How a stage combines values, whatever their type. */
typedef struct swm_combiner {
    /* Makes the data the result of one or more operators, or of a sink. */
    void (*add)(swm_call *call, const struct swm_combiner *self, swm_reduction reduction);
    const void *parameters;
    int64_t terms;       /* of each result of an operator with no weights; else 0 */
    bool has_weights;    /* which add up to 1. It is asked for their SWM_SUM, and gives a mean */
    bool has_zero_edge;  /* whose zeros are not missing */
    double least_weight; /* a result is missing unless the values that it has weigh more */
} swm_combiner;

/* Combines the data, and skips its missing values if it has any. */
void swm_combine(swm_call *call, const swm_combiner *combiner, swm_reduction reduction);

/* A combiner's `add` whose parameters are a swm_sink, of which it fills in the fold. If that has
 * the output type f64, a mean is given in double precision. */
void swm_add_fold(swm_call *call, const swm_combiner *self, swm_reduction reduction);

#endif
