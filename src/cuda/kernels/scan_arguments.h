/* What the host tells kernels/scans.cu: compiled as C on one side and by NVRTC on the other. */
#ifndef SWM_CUDA_KERNELS_SCAN_ARGUMENTS_H
#define SWM_CUDA_KERNELS_SCAN_ARGUMENTS_H

#include "cuda/kernels/arguments.h"
#include "math/scans.h"

enum {
    SWM_SCAN_RUN_BYTES = 128,    /* that a thread scans at once */
    SWM_SCAN_PADDING_BYTES = 16, /* after them, which keeps wide accesses on different banks */
    SWM_SCAN_THREADS = 64, /* in most blocks, so that few lines spread over all multiprocessors */
    SWM_CHAIN_RADIX = 16,
    SWM_LONGEST_SEGMENT = 1 << 25 /* so the steps that a warp spans fit an int */
};

typedef struct swm_step_range {
    i64 first, stop;
} swm_step_range;

/* A line is a channel of a sample, or of a row: line = channel * places + place. Step t of a line
 * is at the index origin + t along the axis, or going backwards origin - t. The steps are cut into
 * segments, and an item is one segment of one line. */
typedef struct swm_scan_arguments {
    swm_pass_arguments pass;
    swm_scan scan;
    i64 places, lines;
    i64 origin, steps;
    swm_step_range loaded, stored;
    i64 segments, segment_steps;
    i64 skipped;        /* at the start of each segment, where only its summary is wanted */
    i32 warps_go_along; /* a warp's items are neighbouring segments; else neighbouring lines */
    /* Along samples, runs are aligned with the results by a lead, which grows by `lead_step` from
     * one line in memory to the next. A warp's rows lie `row_gap` apart, a power of two, so that
     * they have the same lead. */
    i64 first_lead, lead_step;
    i32 row_gap;
    i64 warps_across; /* that hold the rows of a channel */

    /* Each is NULL, or a table of states, in which word w of part p of a line is at
     * (w * lines + line) * parts + p. `starts` and `ends` have a table for each segment. */
    const swm_word *carry; /* before the first segment, unless that starts afresh */
    const swm_word *starts;
    swm_word *ends;
    swm_word *last_end;   /* in place of those, after the last segment */
    swm_word *carry_copy; /* since last_end may be the carry's own table */
    i32 starts_steady;    /* of a first segment that starts afresh */

    /* A zero-phase filter's forward results: those at the index `between_first` lie here. */
    char *between;
    i64 between_first, between_pitch;

    /* Joins the summaries in `ends`, of which those `chain_stride` apart make one level. */
    i64 chain_stride;
    i32 chains_down;
} swm_scan_arguments;

#endif
