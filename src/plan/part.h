/* Cuts a pass into parts that different machines can run. A part is a box of the pass's rows,
 * channels and row samples; it reads a box of the source, which is taken as already transposed.
 * Each axis is cut on its own. Nothing here is public. */
#ifndef SWM_PLAN_PART_H
#define SWM_PLAN_PART_H

#include "plan/pass.h"

typedef enum swm_part_axis {
    SWM_PART_ROWS,
    SWM_PART_CHANNELS,
    SWM_PART_SAMPLES,
    SWM_PART_AXES
} swm_part_axis;

typedef struct swm_range {
    int64_t first, stop;
} swm_range;

typedef struct swm_part {
    swm_range along[SWM_PART_AXES];
} swm_part;

static inline int64_t swm_range_length(swm_range range) { return range.stop - range.first; }

/* How much there is to share out. The rows of a peak table are SWM_UNKNOWN. */
int64_t swm_part_total(const swm_pass *pass, swm_part_axis axis);
/* No part may be shorter than this, unless it is the whole axis. */
int64_t swm_part_least(const swm_pass *pass, swm_part_axis axis);
/* The cut that best follows a cut of the source at `index`. */
int64_t swm_part_cut(const swm_pass *pass, swm_part_axis axis, int64_t index);
/* What a range reads of the source, its overlap with its neighbours included. */
swm_range swm_part_reach(const swm_pass *pass, swm_part_axis axis, swm_range range);
/* The results of a sink that a range bears on. Those of a cycle wrap round past its end. */
swm_range swm_part_results(const swm_pass *pass, const swm_sink *sink, swm_part_axis axis,
                           swm_range range);

/* Where other parts may bear on the same results, a part gives accumulators instead: a slot of them
 * for each result record. This is the size of a slot, or 0 if the part gives the results
 * themselves. */
int64_t swm_part_slot_bytes(const swm_pass *pass, const swm_sink *sink, const swm_part *part);
/* How many values went into each accumulator of a part's slot. */
int64_t swm_part_terms(const swm_sink *sink, const swm_part *part, int64_t slot);
/* How a sink's accumulators are merged and finished. */
swm_fold swm_part_fold(const swm_sink *sink);

/* A pass over just the reach of a part. Rows keep their numbers; channels and samples start from 0.
 * It points into itself, so it must not be moved. */
typedef struct swm_narrow_pass {
    swm_pass pass, baseline;
    swm_op ops[SWM_PASS_OPS];
    int op_count;
    /* A SAMPLES sink has become an ALL sink, for the sake of its accumulators: each row needs a
     * job. */
    bool goes_row_by_row;
} swm_narrow_pass;

void swm_part_narrow(const swm_pass *pass, const swm_part *part, swm_narrow_pass *narrow);
/* Makes the indices in the arg accumulators that a narrow pass gave count along the whole pass. */
void swm_part_widen_accumulators(const swm_pass *pass, const swm_sink *sink, const swm_part *part,
                                 void *accumulators);

#endif
