/* What the planner and the back ends need to know of scans, beyond math/scans.h. */
#ifndef SWM_OPERATORS_SCAN_H
#define SWM_OPERATORS_SCAN_H

#include "operators/operator.h"

#define SWM_NEVER_FORGETS (INT64_C(1) << 62)

/* A filter has at most so many powers, since no axis is longer than 2 to that. */
enum { SWM_MOST_POWERS = 48 };

/* `scan` outlives it. `length` is that of the axis, or SWM_UNKNOWN. */
swm_operator swm_scan_operator(swm_type type, int axis, const swm_scan *scan, int64_t length);

static inline int swm_words_of(const swm_scan *scan) {
    return swm_state_words(scan->kind, scan->section_count);
}

/* swm_scan_join for a table of states, in which word w of a line is at w * lines + line. */
void swm_join_states(const swm_scan *scan, const swm_word *before, swm_word *summaries,
                     int64_t lines, int64_t length);

/* The indices that a zero-phase filter goes over to make some results. They pass the ends of the
 * axis by its padding. `length` may be SWM_ENDLESS. */
static inline swm_range swm_padded_reach(const swm_operator *op, swm_range results,
                                         int64_t length) {
    const int64_t padding = swm_min(op->scan->padding, length - 1), reach = op->footprint.after;
    return (swm_range){swm_max(results.first - reach, -padding),
                       swm_min(results.stop + reach, length + padding)};
}

/* decay.c: sets a filter's `memory` and its powers, which it writes to room for SWM_MOST_POWERS.
 * What it has forgotten comes to at most `tolerance` of the greatest input. False if memory ran
 * out. */
bool swm_find_decay(swm_scan *filter, f64 *powers, f64 tolerance);

#endif
