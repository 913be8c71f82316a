/* Works out what a term of the text comes to: a number, a vector, or a node of data. */
#include "stages/stage.h"

enum { MOST_STAGES = 256 };

#define reject(lowering, place, ...)                                                               \
    swm_script_fail((lowering)->nodes.script, SWM_ERROR_PIPELINE, place, __VA_ARGS__)

static swm_binding find_binding(swm_lowering *lowering, swm_span name) {
    const swm_options *options = lowering->options;
    for (size_t i = 0; i < options->binding_count; i++) {
        const swm_binding *binding = &options->bindings[i];
        if (!binding->name || !swm_span_is(name, binding->name)) continue;
        if ((unsigned)binding->type < SWM_VALUE_TYPES && binding->length >= 0 &&
            (binding->values || binding->length == 0))
            return *binding;
        swm_script_fail(lowering->nodes.script, SWM_ERROR_ARGUMENT, name,
                        "a bound array needs values, of a type from u8 to cf64");
    }
    reject(lowering, name,
           "no array is bound to @%.*s; bind one with --array %.*s=FILE, with arrays= in "
           "Python or with a swm_binding in C",
           SWM_QUOTE(name), SWM_QUOTE(name));
    return (swm_binding){0};
}

static swm_value of_data(swm_data data) { return (swm_value){SWM_VALUE_DATA, .data = data}; }

/* For a stage or an operation. */
static swm_value lower(swm_lowering *lowering, const swm_term *term, swm_data x) {
    if (++lowering->stage_count > MOST_STAGES)
        reject(lowering, term->name,
               "a pipeline has at most %d stages, each sign of a formula counting as one",
               MOST_STAGES);
    swm_value result = of_data(x);
    if (term->kind == SWM_TERM_CALL) {
        result.data = swm_lower_stage(lowering, term, x);
    } else {
        const swm_value left = swm_evaluate(lowering, term->parts, x);
        result =
            swm_lower_operation(lowering, term, left, swm_evaluate(lowering, term->parts->next, x));
    }
    if (result.kind == SWM_VALUE_DATA) ((swm_node *)result.data.node)->ends_stage = true;
    return result;
}

swm_value swm_evaluate(swm_lowering *lowering, const swm_term *term, swm_data x) {
    if (lowering->nodes.script->status != SWM_OK) return of_data(x);
    switch (term->kind) {
    case SWM_TERM_NUMBER: return (swm_value){SWM_VALUE_NUMBER, .number = term->number};
    case SWM_TERM_VECTOR:
        return (swm_value){SWM_VALUE_VECTOR, .vector = {"", SWM_F64, term->length, term->vector}};
    case SWM_TERM_BINDING:
        return (swm_value){SWM_VALUE_VECTOR, .vector = find_binding(lowering, term->name)};
    case SWM_TERM_CHAIN:
        for (const swm_term *link = term->parts; link; link = link->next)
            x = swm_evaluate_data(lowering, link, x);
        return of_data(x);
    default:
        return !term->parts && swm_span_is(term->name, "x") ? of_data(x) : lower(lowering, term, x);
    }
}

swm_data swm_evaluate_data(swm_lowering *lowering, const swm_term *term, swm_data x) {
    if (!term->has_call)
        reject(lowering, term->whole,
               "this formula has no data in it; write a stage, such as max(samples), or x for the "
               "data, as in x * 2");
    return swm_evaluate(lowering, term, x).data;
}
