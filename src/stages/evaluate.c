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
        if (i < 64 && options->section_bindings >> i & 1 && !lowering->takes_rows)
            reject(lowering, name,
                   "@%.*s has rows of six, which only iir takes; give one row or one column",
                   SWM_QUOTE(name));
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

static void count_stage(swm_lowering *lowering, const swm_term *term) {
    if (++lowering->stage_count > MOST_STAGES)
        reject(lowering, term->name,
               "a pipeline has at most %d stages, each sign of a formula counting as one",
               MOST_STAGES);
}

static swm_value end_stage(swm_value result) {
    if (result.kind == SWM_VALUE_DATA) ((swm_node *)result.data.node)->ends_stage = true;
    return result;
}

static swm_value evaluate_operation(swm_lowering *lowering, const swm_term *term, swm_data x) {
    count_stage(lowering, term);
    const swm_value left = swm_evaluate(lowering, term->parts, x);
    const swm_value right = swm_evaluate(lowering, term->parts->next, x);
    return end_stage(swm_lower_operation(lowering, term, left, right));
}

static swm_value evaluate_call(swm_lowering *lowering, const swm_term *term, swm_data x) {
    if (!term->parts && swm_span_is(term->name, "x")) return of_data(x);
    count_stage(lowering, term);
    return end_stage(of_data(swm_lower_stage(lowering, term, x)));
}

swm_value swm_evaluate(swm_lowering *lowering, const swm_term *term, swm_data x) {
    if (lowering->nodes.script->status != SWM_OK) return of_data(x);
    switch (term->kind) {
    case SWM_TERM_NUMBER: return (swm_value){SWM_VALUE_NUMBER, .number = term->number};
    case SWM_TERM_QUANTITY:
        reject(lowering, term->whole,
               "this takes no unit; only a length, a range or a frequency does");
        return of_data(x);
    case SWM_TERM_VECTOR:
        return (swm_value){SWM_VALUE_VECTOR, .vector = {"", SWM_F64, term->length, term->vector}};
    case SWM_TERM_BINDING:
        return (swm_value){SWM_VALUE_VECTOR, .vector = find_binding(lowering, term->name)};
    case SWM_TERM_CHAIN:
        for (const swm_term *link = term->parts; link; link = link->next)
            x = swm_evaluate_data(lowering, link, x);
        return of_data(x);
    case SWM_TERM_OPERATION: return evaluate_operation(lowering, term, x);
    default: return evaluate_call(lowering, term, x);
    }
}

swm_data swm_evaluate_data(swm_lowering *lowering, const swm_term *term, swm_data x) {
    if (!term->has_call)
        reject(lowering, term->whole,
               "this formula has no data in it; write a stage, such as max(samples), or x for the "
               "data, as in x * 2");
    return swm_evaluate(lowering, term, x).data;
}
