#include "operators/operator.h"

static const swm_operator_class none = {.kind = SWM_OPERATOR_NONE};

const swm_operator swm_no_operator = {&none, .footprint = {.step = 1, .per = 1, .terms = 1}};

static bool footprints_match(const swm_footprint *a, const swm_footprint *b) {
    return a->step == b->step && a->per == b->per && a->before == b->before &&
           a->after == b->after && a->edge == b->edge && a->keeps_tail == b->keeps_tail;
}

bool swm_operators_match(const swm_operator *a, const swm_operator *b) {
    return a->is == b->is && a->axes == b->axes && footprints_match(&a->footprint, &b->footprint) &&
           a->reduction == b->reduction && a->work == b->work && a->output == b->output &&
           (!a->is->match || a->is->match(a, b));
}

bool swm_can_follow(const swm_operator *first, const swm_operator *second) {
    return second->axes == SWM_AXIS_SAMPLES && second->is->can_follow &&
           second->is->can_follow(first, second);
}
