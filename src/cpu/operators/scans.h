/* Scans. A tile is turned, if need be, so that its lines are its columns, and each real part of a
 * value has a line of its own.
 *
 * With too few lines for all threads, tasks also cut the scan's axis into pieces. A first round of
 * tasks then summarises the pieces, and those summaries are chained. A zero-phase filter needs
 * none: each stretch starts early and ends late, by as much as the filter remembers. */
#ifndef SWM_CPU_OPERATORS_SCANS_H
#define SWM_CPU_OPERATORS_SCANS_H

#include "cpu/worker.h"
#include "operators/scan.h"

static inline bool swm_is_scan_pass(const swm_pass *pass) {
    return pass->operator_count > 0 && pass->operators[0].is->kind == SWM_OPERATOR_SCAN;
}

swm_rows_maker swm_make_scan, swm_make_zero_phase;

/* For the job's summaries. If this is not 0, or the job only summarises, there is a first round. */
int64_t swm_summary_bytes(const swm_work *work);
/* Of the worker's task, in its batch and channel. */
void swm_summarise_task(swm_worker *worker);
/* After the first round, and after the second. */
void swm_chain_summaries(const swm_work *work);
void swm_hand_on_carry(const swm_work *work);

/* ---- scan_tiles.c ---- */

/* Sets a tiling's rows, columns and panel, and gives the bytes that a worker keeps. */
int64_t swm_shape_scan_tiles(const swm_pass *pass, swm_tiling *tiling);
/* The results that a zero-phase filter makes at once, along its axis. */
int64_t swm_stretch_of(const swm_pass *pass, const swm_tiling *tiling);
void swm_demand_scan(const swm_pass *pass, swm_demands *demands);
/* At least swm_summary_bytes, for any job of so many rows. */
int64_t swm_most_summary_bytes(const swm_pass *pass, const swm_demands *demands, int workers,
                               int64_t rows);

#endif
