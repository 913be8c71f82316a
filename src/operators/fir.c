/* Filters whose results each combine their own terms: with weights, or in steps so long that
 * neighbouring windows share little. */
#include "base/types.h"
#include "operators/operator.h"

#include <inttypes.h>
#include <string.h>

/* From these on, transforms are quicker on every device: along samples, and along records. */
enum { LONG_FILTER = 128, LONG_FILTER_DOWN = 513 };

static void describe(const swm_operator *op, swm_text *text) {
    const swm_footprint *f = &op->footprint;
    if (f->terms == 1 && !op->taps) {
        swm_text_add(text, "one of every %" PRId64 " %s", f->step, swm_operator_axis_name(op));
        return;
    }
    swm_text_add(text, "%s %s of %" PRId64 " %s", op->taps ? "weighted" : "moving",
                 swm_reduction_name(op->reduction), f->terms, swm_operator_axis_name(op));
    if (f->step > 1) swm_text_add(text, " in steps of %" PRId64, f->step);
    if (op->taps &&
        f->terms / f->step >= (op->axes == SWM_AXIS_SAMPLES ? LONG_FILTER : LONG_FILTER_DOWN))
        swm_text_add(text, " (fir with method=fft would be quicker)");
}

static bool match(const swm_operator *a, const swm_operator *b) {
    if (!a->taps || !b->taps) return a->taps == b->taps;
    return memcmp(a->taps, b->taps,
                  (size_t)(a->footprint.terms * swm_type_bytes(swm_type_real(a->work)))) == 0;
}

static bool is_short(const swm_operator *op) {
    return op->taps && op->footprint.step == 1 && op->footprint.terms <= SWM_FUSED_FIR &&
           op->footprint.edge != SWM_EDGE_WRAP;
}

static bool can_follow(const swm_operator *down, const swm_operator *across) {
    return down->is == across->is && down->axes == SWM_AXIS_RECORDS && is_short(down) &&
           is_short(across);
}

swm_operator swm_fir_operator(swm_combination how, int axis, swm_footprint footprint,
                              const void *taps) {
    static const swm_operator_class fir = {SWM_OPERATOR_FIR, "a window", describe, match,
                                           .can_follow = can_follow};
    swm_operator op = swm_operator_of(&fir, 1U << axis, footprint, how);
    op.taps = taps;
    op.effort = (double)footprint.terms / (double)footprint.step;
    return op;
}
