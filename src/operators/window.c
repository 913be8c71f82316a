/* Groups and moving windows: a sum, mean, min or max of neighbours, with no weights. */
#include "base/types.h"
#include "operators/operator.h"

#include <inttypes.h>

static void describe(const swm_operator *op, swm_text *text) {
    swm_text_add(text, "%s%s of %" PRId64, op->footprint.is_group ? "" : "moving ",
                 swm_reduction_name(op->reduction), op->footprint.terms);
    if (op->paired_terms) swm_text_add(text, " and of %" PRId64, op->paired_terms);
    swm_text_add(text, " %s", swm_operator_axis_name(op));
}

static bool can_follow(const swm_operator *down, const swm_operator *across) {
    const int64_t terms = across->footprint.terms;
    if (down->axes != SWM_AXIS_RECORDS || across->footprint.edge == SWM_EDGE_WRAP) return false;
    if (down->footprint.is_group) return terms <= SWM_SHORT_WINDOW;
    return down->is == across->is && down->footprint.terms <= SWM_FUSED_RECORD_WINDOW &&
           terms <= SWM_FUSED_SAMPLE_WINDOW;
}

/* Windows that end at the same input can share all that they keep of the earlier ones. */
static bool pair(const swm_operator *a, const swm_operator *b, swm_operator *both) {
    const swm_footprint *f = &a->footprint, *g = &b->footprint;
    *both = f->terms > g->terms ? *a : *b;
    both->paired_terms = swm_min(f->terms, g->terms);
    both->output = swm_type_complex(a->output == SWM_F32 ? SWM_F32 : SWM_F64);
    return a->is == b->is && a->axes == b->axes && a->reduction == b->reduction &&
           a->work == b->work && a->output == b->output &&
           a->output == swm_type_real(both->output) && f->after == g->after && f->edge == g->edge &&
           f->terms != g->terms;
}

swm_operator swm_group_operator(swm_combination how, int64_t terms, bool keeps_tail) {
    static const swm_operator_class group = {SWM_OPERATOR_GROUP, "a group", .describe = describe};
    swm_footprint footprint = swm_window_footprint(terms, 0, terms, SWM_EDGE_VALID);
    footprint.is_group = true;
    footprint.keeps_tail = keeps_tail;
    return swm_operator_of(&group, SWM_AXIS_RECORDS, footprint, how);
}

swm_operator swm_window_operator(swm_combination how, int axis, swm_footprint footprint) {
    static const swm_operator_class window = {SWM_OPERATOR_WINDOW, "a window", describe,
                                              .can_follow = can_follow, .pair = pair};
    return swm_operator_of(&window, 1U << axis, footprint, how);
}
