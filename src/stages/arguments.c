/* Matches a call's arguments with its stage's parameters, and reads them. */
#include "stages/missing.h"

bool swm_is_given(const swm_call *call, const char *name) {
    return swm_parameter_of(call, name).given != NULL;
}

/* ---- Matching ---- */

static int list_parameters(swm_call *call) {
    const swm_branch *usage = swm_parse(call->nodes->script, call->stage->info.usage);
    int count = 0;
    for (const swm_term *a = usage ? usage->terms->parts : NULL; a; a = a->next)
        call->parameters[count++] = a->label.length ? (swm_parameter){a->label, NULL, a}
                                                    : (swm_parameter){a->name, NULL, NULL};
    return count;
}

static int place_of(const swm_call *call, swm_span name) {
    for (int i = 0; i < SWM_MOST_PARAMETERS; i++)
        if (swm_spans_match(call->parameters[i].name, name)) return i;
    return -1;
}

static void misplaced(swm_call *call, swm_span place, const char *fault) {
    swm_script_fail(call->nodes->script, SWM_ERROR_PIPELINE, place, "%s: %s; write %s",
                    call->stage->info.name, fault, call->stage->info.usage);
}

void swm_match_arguments(swm_call *call) {
    const int count = list_parameters(call);
    int position = 0;
    bool has_named = false;
    for (const swm_term *a = call->term->parts; a; a = a->next) {
        const bool is_named = a->label.length > 0;
        const int place = is_named ? place_of(call, a->label) : position++;
        if (place < 0)
            misplaced(call, a->label, "there is no argument of this name");
        else if (has_named && !is_named)
            misplaced(call, a->whole, "an argument after a named one needs its name too");
        else if (place >= count)
            misplaced(call, a->whole, "too many arguments");
        else if (call->parameters[place].given)
            misplaced(call, a->label, "this argument is given twice");
        else
            call->parameters[place].given = a;
        has_named = has_named || is_named;
    }
}

/* ---- Numbers and words ---- */

/* NULL after a failure. */
static const swm_term *argument_of(swm_call *call, const char *name) {
    const swm_parameter parameter = swm_parameter_of(call, name);
    const swm_term *argument = parameter.given ? parameter.given : parameter.preset;
    if (!argument) swm_reject(call, name, "%s is missing; write %s", name, call->stage->info.usage);
    return swm_failed(call) ? NULL : argument;
}

swm_value swm_read_value(swm_call *call, const char *name) {
    const swm_term *argument = argument_of(call, name);
    if (!argument) return (swm_value){SWM_VALUE_NUMBER, .number = swm_number_of(1)};
    swm_value value = call->lowering->evaluate(call->lowering, argument, call->given);
    if (value.kind == SWM_VALUE_DATA) value.data = swm_missing_as_nan(call->nodes, value.data);
    if (value.kind == SWM_VALUE_DATA && swm_is_peak_table(value.data.node))
        swm_reject(call, name, "%s cannot be a table of peaks", name);
    call->nodes->place = call->term->whole;
    return value;
}

bool swm_is_a_word(swm_call *call, const char *name) {
    const swm_term *argument = argument_of(call, name);
    return !argument || swm_is_word(argument);
}

swm_number swm_read_number(swm_call *call, const char *name) {
    const swm_term *argument = argument_of(call, name);
    if (argument && argument->kind == SWM_TERM_NUMBER) return argument->number;
    if (argument && argument->kind == SWM_TERM_QUANTITY)
        swm_reject(call, name, "%s takes no unit; only a length, a range or a frequency does",
                   name);
    swm_reject(call, name, "%s must be a number; write %s", name, call->stage->info.usage);
    return swm_number_of(1);
}

swm_number swm_read_level(swm_call *call, const char *name) {
    const swm_number level = swm_read_number(call, name);
    if (!isnan(level.real)) return level;
    swm_reject(call, name, "nothing compares with nan; write a number for %s", name);
    return swm_number_of(1);
}

int64_t swm_read_integer(swm_call *call, const char *name, int64_t lowest, int64_t highest) {
    const swm_number n = swm_read_number(call, name);
    if (n.is_integer && n.integer >= lowest && n.integer <= highest) return n.integer;
    if (highest == INT64_MAX)
        swm_reject(call, name, "%s must be a whole number, %" PRId64 " or more", name, lowest);
    swm_reject(call, name, "%s must be a whole number from %" PRId64 " to %" PRId64, name, lowest,
               highest);
    return lowest;
}

int swm_read_choice(swm_call *call, const char *name, const char *choices) {
    const swm_term *argument = argument_of(call, name);
    if (!argument) return 0;
    if (!swm_is_word(argument)) swm_reject(call, name, "%s must be one of: %s", name, choices);
    const int choice = swm_word_index(argument->whole, choices);
    if (choice < 0) swm_script_unknown(call->nodes->script, name, argument->whole, choices);
    return choice < 0 ? 0 : choice;
}

swm_binding swm_read_vector(swm_call *call, const char *name) {
    const swm_term *argument = argument_of(call, name);
    if (argument && !argument->has_call && argument->kind != SWM_TERM_NUMBER &&
        argument->kind != SWM_TERM_QUANTITY) {
        const swm_binding vector = swm_read_value(call, name).vector;
        if (!swm_failed(call)) return vector;
    }
    swm_reject(call, name, "%s must be written as [1, 2, 1], or as @name for a bound array", name);
    return (swm_binding){0};
}
