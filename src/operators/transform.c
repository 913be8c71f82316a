/* Fourier transforms of blocks, and long filters by way of them. */
#include "base/types.h"
#include "operators/operator.h"

#include <inttypes.h>
#include <string.h>

static void describe_transform(const swm_operator *op, swm_text *text) {
    swm_text_add(text, "%s transform of %" PRId64 " %s",
                 op->transform.is_inverse ? "inverse"
                 : op->input != op->work  ? "real"
                                          : "forward",
                 op->transform.length, swm_operator_axis_name(op));
}

static void describe_convolution(const swm_operator *op, swm_text *text) {
    swm_text_add(text, "weighted sum of %" PRId64 " %s by transforms of %" PRId64,
                 op->footprint.terms, swm_operator_axis_name(op), op->transform.length);
}

static bool are_equal(const void *a, const void *b, int64_t count, swm_type type) {
    return a && b ? memcmp(a, b, (size_t)(count * swm_type_bytes(type))) == 0 : a == b;
}

static bool match(const swm_operator *first, const swm_operator *second) {
    const swm_transform *a = &first->transform, *b = &second->transform;
    const swm_footprint *f = &first->footprint;
    return a->length == b->length && a->is_inverse == b->is_inverse &&
           a->has_complex_taps == b->has_complex_taps &&
           are_equal(first->taps, second->taps, f->terms,
                     a->has_complex_taps ? first->work : swm_type_real(first->work)) &&
           are_equal(a->after, b->after, f->is_block ? f->per : a->length, first->work);
}

/* It takes whole records, as frames and other transforms give them. */
static bool can_follow(const swm_operator *first, const swm_operator *second) {
    return first->is->reshape ||
           (first->is == second->is && first->axes == second->axes && first->work == second->input);
}

static double steps_for_each_value(int64_t length) { return 2 * log2((double)length); }

swm_operator swm_transform_operator(swm_type input, int axis, swm_footprint block,
                                    swm_transform transform, const void *taps) {
    static const swm_operator_class class = {SWM_OPERATOR_TRANSFORM, "a transform",
                                             describe_transform, match, .can_follow = can_follow};
    const swm_type work = swm_type_complex(swm_type_real(input));
    swm_operator op =
        swm_operator_of(&class, 1U << axis, block, (swm_combination){SWM_SUM, input, work, work});
    op.transform = transform;
    op.taps = taps;
    op.effort = steps_for_each_value(transform.length) * (double)transform.length /
                (double)block.step / (input == work ? 1 : 2);
    return op;
}

swm_operator swm_convolution_operator(swm_type type, int axis, swm_footprint footprint,
                                      swm_transform transform) {
    static const swm_operator_class class = {SWM_OPERATOR_CONVOLUTION, "a window",
                                             describe_convolution, .match = match};
    swm_operator op = swm_operator_of(
        &class, 1U << axis, footprint,
        (swm_combination){SWM_SUM, type, swm_type_complex(swm_type_real(type)), type});
    const int64_t length = transform.length;
    op.transform = transform;
    op.effort =
        2 * steps_for_each_value(length) * (double)length / (double)(length - footprint.terms + 1);
    return op;
}
