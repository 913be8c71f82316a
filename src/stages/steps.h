/* A stage is lowered to a few steps, each one primitive, which the planner packs into passes. */
#ifndef SWM_STAGES_STEPS_H
#define SWM_STAGES_STEPS_H

#include "stages/primitives.h"
#include "stages/syntax.h"

typedef enum swm_step_kind {
    SWM_STEP_OP,
    SWM_STEP_BASELINE, /* takes the means for a PER_RECORD op, which is one of the next two steps */
    SWM_STEP_CROP,
    SWM_STEP_TRANSPOSE,
    SWM_STEP_SLIDE,
    SWM_STEP_VARIETY,
    /* These end a pass. */
    SWM_STEP_REDUCE,
    SWM_STEP_GROUPS,
    SWM_STEP_CYCLE,
    SWM_STEP_HISTOGRAM,
    SWM_STEP_PEAKS
} swm_step_kind;

typedef struct swm_step {
    swm_step_kind kind;
    bool begins_stage;
    swm_shape result;
    unsigned axes;       /* CROP and SLIDE: one of SWM_AXIS_*; REDUCE: one or two */
    int64_t start, stop; /* CROP, BASELINE */
    swm_op op;           /* OP; for BASELINE, a conversion before the mean, if it has a formula */
    swm_slide slide;
    swm_variety variety;
    swm_fold fold;   /* BASELINE, REDUCE, GROUPS, CYCLE */
    int64_t period;  /* GROUPS, CYCLE */
    bool keeps_tail; /* GROUPS, and the SLIDE of a group */
    swm_bins bins;
    int peak_column; /* HISTOGRAM: as a sink's */
    swm_peaks peaks;
} swm_step;

/* What is known of the data between two stages. */
typedef struct swm_flow {
    swm_shape shape;
    swm_type working; /* the working float: SWM_F32 or SWM_F64 */
    swm_grid record_grid, sample_grid;
    bool is_table;      /* of peaks, */
    swm_shape searched; /* which were found in data of this shape */
} swm_flow;

swm_flow swm_flow_of(swm_shape input);

/* The titles of a peak table's columns. */
extern const char *const swm_peak_columns[SWM_PEAK_COLUMNS];

enum { SWM_STAGE_STEPS = 3 };

/* Checks a call against the flow, which it moves on, and writes at most SWM_STAGE_STEPS steps.
 * Returns their number. */
int swm_lower(swm_script *script, const swm_call *call, const swm_options *options, swm_flow *flow,
              swm_step *steps);

#endif
