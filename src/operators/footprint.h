/* A footprint says which inputs along an axis an operator reads for each result. It is all that
 * streams, the memory plan and Dask know of an operator. */
#ifndef SWM_OPERATORS_FOOTPRINT_H
#define SWM_OPERATORS_FOOTPRINT_H

#include "base/sizes.h"
#include "math/indexing.h"

/* There are `per` results for every `step` inputs. Result j reads from input
 * (j * step - before) / per to input (j * step + after) / per, both rounded down. A window of 5
 * round each value has step = per = 1 and before = after = 2. */
typedef struct swm_footprint {
    int64_t step, per, before, after;
    int64_t terms; /* the most inputs that a result reads */
    swm_edge edge;
    /* 0, or the number of inputs that it was made for. It then stops short at their ends. */
    int64_t length;
    /* For each value across the axis, the state that a result hands on to the next. If there is
     * any, results have to be made in order. */
    int64_t carry_bytes;
    /* Results count the inputs that they hold, so lost inputs only make one smaller. */
    bool is_group;
    bool keeps_tail; /* a last short group gives a result */
    /* Each `step` inputs are one block, whose `per` results read all of it and nothing else. */
    bool is_block;
    bool skips_gaps;     /* a result whose inputs are not all there is left out */
    bool is_indivisible; /* along samples, a part of a record gives no part of the results */
} swm_footprint;

/* For a window of `terms` that begins `before` each `step`-th input. */
static inline swm_footprint swm_window_footprint(int64_t terms, int64_t before, int64_t step,
                                                 swm_edge edge) {
    if (edge == SWM_EDGE_VALID) before = 0;
    return (swm_footprint){
        step, 1, before, terms - 1 - before, terms, edge, .is_indivisible = edge == SWM_EDGE_WRAP};
}

static inline swm_footprint swm_block_footprint(int64_t inputs, int64_t results) {
    return (swm_footprint){
        inputs, results,          (results - 1) * inputs, results * inputs - 1,
        inputs, .is_block = true, .skips_gaps = true,     .is_indivisible = true};
}

/* The inputs from one result to the next. */
static inline double swm_footprint_ratio(const swm_footprint *f) {
    return (double)f->step / (double)f->per;
}

/* `before` and `after`, widened by what a mirrored edge folds back from the other side. */
int64_t swm_footprint_behind(const swm_footprint *f);
int64_t swm_footprint_ahead(const swm_footprint *f);

/* The results of so many inputs. If more may follow, only those that no later input can change. */
int64_t swm_footprint_results(const swm_footprint *f, int64_t inputs, bool has_ended);
/* The inputs that some results read, of `inputs` in all, which may be SWM_ENDLESS. */
swm_range swm_footprint_reach(const swm_footprint *f, swm_range results, int64_t inputs);
/* Wherever they begin, so many results read at most this many neighbouring inputs. */
int64_t swm_footprint_span(const swm_footprint *f, int64_t results);
/* The results by which so many more inputs advance it, rounded up. */
int64_t swm_footprint_advance(const swm_footprint *f, int64_t inputs);

#endif
