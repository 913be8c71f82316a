/* Cuts a pass into parts that different machines can run. A part is a box of the pass's rows,
 * channels and row samples; it reads a box of each input's source, which is taken as already
 * transposed. Each axis is cut on its own. Nothing here is public. */
#ifndef SWM_PLAN_PART_H
#define SWM_PLAN_PART_H

#include "plan/pass.h"

typedef struct swm_part {
    swm_range along[SWM_AXES];
} swm_part;

/* How much there is to share out. The rows of a peak table are SWM_UNKNOWN. A pass with no values
 * to read has 0 along some axis, and so no parts. */
int64_t swm_part_total(const swm_pass *pass, int axis);
/* No part may be shorter than this, unless it is the whole axis. */
int64_t swm_part_least(const swm_pass *pass, int axis);
/* The input whose cuts the parts should follow: the first that does not repeat along the axis, or
 * else the main one. */
int swm_part_guide(const swm_pass *pass, int axis);
/* The cut that best follows a cut of the guide's source at `index`. */
int64_t swm_part_cut(const swm_pass *pass, int axis, int64_t index);
/* What a range reads of an input's source, its overlap with its neighbours included. */
swm_range swm_part_reach(const swm_pass *pass, const swm_input *input, int axis, swm_range range);
/* The records that an input has in all, or SWM_ENDLESS. */
int64_t swm_part_input_records(const swm_pass *pass, const swm_input *input);

/* The results of a sink that a range bears on; along records, if it keeps state, its slots. Those
 * of a cycle wrap round past its end. A slot gives swm_slot_records results. */
swm_range swm_part_results(const swm_pass *pass, const swm_sink *sink, int axis, swm_range range);
/* Where other parts may bear on the same results, a part gives slots of accumulators instead. This
 * is the size of a slot, or 0 if the part gives the results themselves. */
int64_t swm_part_slot_bytes(const swm_pass *pass, const swm_sink *sink, const swm_part *part);
/* How many values went into each accumulator of a part's slot. */
int64_t swm_part_terms(const swm_sink *sink, const swm_part *part, int64_t slot);

/* A pass over just the reach of a part. Rows keep their numbers; channels and samples start from 0.
 * It points into itself, so it must not be moved. */
typedef struct swm_narrow_pass {
    swm_pass pass;
    swm_op ops[SWM_PASS_OPS];
    int op_count;
    /* A SAMPLES sink has become an ALL sink, for the sake of its state: each row needs a job. */
    bool goes_row_by_row;
} swm_narrow_pass;

void swm_part_narrow(const swm_pass *pass, const swm_part *part, swm_narrow_pass *narrow);
/* Makes the indices in the arg accumulators that a narrow pass gave count along the whole pass. */
void swm_part_widen_accumulators(const swm_pass *pass, const swm_sink *sink, const swm_part *part,
                                 void *accumulators);

#endif
