/* A fold gathers its terms in lanes, which vector loops can update, and empties those into
 * accumulators now and then. */
#ifndef SWM_CPU_SINKS_LANES_H
#define SWM_CPU_SINKS_LANES_H

#include "cpu/sinks/accumulators.h"
#include "cpu/worker.h"

enum { SWM_FULL_LINE = 256 /* shorter rows are laid side by side */ };

static inline const swm_fold *swm_fold_of(const swm_worker *worker, int sink) {
    return &worker->pass->sinks[sink].fold;
}

static inline swm_reduction swm_lane_reduction(const swm_fold *fold) {
    return fold->reduction == SWM_MEAN ? SWM_SUM : fold->reduction;
}

void swm_open_fold(swm_worker *worker, int sink);
/* Of the integers, std has loops only for i64, which an f64 cannot hold. */
void swm_make_foldable(swm_worker *worker, const swm_fold *fold, swm_tile *tile);
/* Takes in the rows of `lines`, as the terms from number `term` on. They begin at lane `first`,
 * which is 0 unless a lane is only a value. */
void swm_add_lines(swm_worker *worker, int sink, int64_t first, const swm_tile *lines,
                   int64_t term);
int64_t swm_repeats_for(int64_t columns, int64_t rows);
/* Joins `repeats` neighbouring sets of `count` lanes into the first. */
void swm_join_lanes(swm_worker *worker, int sink, int64_t repeats, int64_t count);
/* The results of lanes that hold all their terms, in order. `first` is as for swm_add_lines. */
swm_tile swm_results_of_lanes(swm_worker *worker, int sink, int64_t first, int64_t count,
                              int64_t terms);
/* Merges accumulators into the job's state and results, as its accumulators from number `first` on.
 */
void swm_deliver(const swm_work *work, int sink, int64_t first, const char *accumulators,
                 int64_t count);
/* Merges sets of `count` partial accumulators, in order, into the first. */
const char *swm_merge_partials(const swm_work *work, int sink, int64_t sets, int64_t count);
/* Whether the tile may have values that lanes cannot take: missing ones in a std, or f64 so large
 * or small that they would overflow or be lost. */
bool swm_is_odd(swm_worker *worker, int sink, const swm_tile *tile);
/* Whether real values are odd only in that some may be missing. */
bool swm_only_skips(swm_worker *worker, int sink, const swm_tile *tile);

#endif
