/* The median of each window along an axis, or of all of it. */
#include "operators/operator.h"

#include <inttypes.h>

static void describe(const swm_operator *op, swm_text *text) {
    swm_text_add(text, "%smedian of %" PRId64 " %s", op->removes_axis ? "" : "moving ",
                 op->footprint.terms, swm_operator_axis_name(op));
}

static bool match(const swm_operator *a, const swm_operator *b) {
    return a->skips_nan == b->skips_nan && a->removes_axis == b->removes_axis;
}

swm_operator swm_median_operator(swm_type type, int axis, swm_footprint footprint, bool skips_nan) {
    static const swm_operator_class class = {SWM_OPERATOR_MEDIAN, "a window", describe,
                                             .match = match};
    enum { SELECTION_EFFORT = 16 };
    swm_operator op =
        swm_operator_of(&class, 1U << axis, footprint,
                        (swm_combination){.input = type, .work = type, .output = type});
    const double depth = log2((double)footprint.terms);
    op.effort = footprint.is_block ? SELECTION_EFFORT : 2 * depth * depth;
    op.removes_axis = footprint.is_block;
    /* A lone term is its own median, even if it is missing. */
    op.skips_nan = skips_nan && footprint.terms > 1;
    return op;
}
