/* Matches a call's arguments with its stage's parameters, and reads them. */
#include "stages/stage.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static int place_of(const swm_site *site, swm_span name) {
    for (int i = 0; i < SWM_MOST_PARAMETERS && name.length; i++)
        if (swm_spans_match(site->parameters[i].name, name)) return i;
    return -1;
}

static swm_parameter parameter_of(const swm_site *site, const char *name) {
    const int place = place_of(site, swm_span_of(name));
    return place < 0 ? (swm_parameter){0} : site->parameters[place];
}

bool swm_is_given(const swm_site *site, const char *name) {
    return parameter_of(site, name).given != NULL;
}

void swm_reject(swm_site *site, const char *name, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const swm_argument *given = parameter_of(site, name).given;
    swm_script_fail(site->script, SWM_ERROR_PIPELINE, given ? given->value : site->call->whole,
                    "%s: %s", site->stage->info.name, cause);
}

/* ---- Matching ---- */

static int list_parameters(swm_site *site) {
    const swm_branch *usage = swm_parse(site->script, site->stage->info.usage);
    int count = 0;
    for (const swm_argument *a = usage ? usage->calls->arguments : NULL; a; a = a->next)
        site->parameters[count++] = a->name.length ? (swm_parameter){a->name, NULL, a}
                                                   : (swm_parameter){a->value, NULL, NULL};
    return count;
}

static void misplaced(swm_site *site, swm_span place, const char *fault) {
    swm_script_fail(site->script, SWM_ERROR_PIPELINE, place, "%s: %s; write %s",
                    site->stage->info.name, fault, site->stage->info.usage);
}

void swm_match_arguments(swm_site *site) {
    const int count = list_parameters(site);
    int position = 0;
    bool has_named = false;
    for (const swm_argument *a = site->call->arguments; a; a = a->next) {
        const bool is_named = a->name.length > 0;
        const int place = is_named ? place_of(site, a->name) : position++;
        if (place < 0)
            misplaced(site, a->name, "there is no argument of this name");
        else if (has_named && !is_named)
            misplaced(site, a->value, "an argument after a named one needs its name too");
        else if (place >= count)
            misplaced(site, a->value, "too many arguments");
        else if (site->parameters[place].given)
            misplaced(site, a->name, "this argument is given twice");
        else
            site->parameters[place].given = a;
        has_named = has_named || is_named;
    }
}

/* ---- Numbers and words ---- */

/* NULL after a failure. */
static const swm_argument *argument_of(swm_site *site, const char *name) {
    const swm_parameter parameter = parameter_of(site, name);
    const swm_argument *argument = parameter.given ? parameter.given : parameter.preset;
    if (!argument) swm_reject(site, name, "%s is missing; write %s", name, site->stage->info.usage);
    return swm_failed(site) ? NULL : argument;
}

swm_number swm_read_number(swm_site *site, const char *name) {
    const swm_argument *argument = argument_of(site, name);
    if (argument && argument->kind == SWM_ARGUMENT_NUMBER) return argument->number;
    swm_reject(site, name, "%s must be a number; write %s", name, site->stage->info.usage);
    return swm_number_of(1);
}

swm_number swm_read_level(swm_site *site, const char *name) {
    const swm_number level = swm_read_number(site, name);
    if (!isnan(level.real)) return level;
    swm_reject(site, name, "nothing compares with nan; write a number for %s", name);
    return swm_number_of(1);
}

int64_t swm_read_integer(swm_site *site, const char *name, int64_t lowest, int64_t highest) {
    const swm_number n = swm_read_number(site, name);
    if (n.is_integer && n.integer >= lowest && n.integer <= highest) return n.integer;
    if (highest == INT64_MAX)
        swm_reject(site, name, "%s must be a whole number, %" PRId64 " or more", name, lowest);
    swm_reject(site, name, "%s must be a whole number from %" PRId64 " to %" PRId64, name, lowest,
               highest);
    return lowest;
}

int swm_read_choice(swm_site *site, const char *name, const char *choices) {
    const swm_argument *argument = argument_of(site, name);
    if (!argument) return 0;
    if (argument->kind != SWM_ARGUMENT_WORD)
        swm_reject(site, name, "%s must be one of: %s", name, choices);
    const int choice = swm_word_index(argument->value, choices);
    if (choice < 0) swm_script_unknown(site->script, name, argument->value, choices);
    return choice < 0 ? 0 : choice;
}

unsigned swm_read_axis(swm_site *site) {
    if (!swm_is_given(site, "axis"))
        swm_reject(site, "", "the axis, records or samples, is missing; write %s",
                   site->stage->info.usage);
    const bool is_samples = swm_read_choice(site, "axis", "records samples");
    const unsigned axis = is_samples ? SWM_AXIS_SAMPLES : SWM_AXIS_RECORDS;
    swm_need_axis(site, axis);
    return axis;
}

void swm_read_range(swm_site *site, unsigned axis, int64_t *start, int64_t *stop) {
    *start = swm_read_integer(site, "start", 0, INT64_MAX);
    *stop = swm_read_integer(site, "stop", 0, INT64_MAX);
    const int64_t length = swm_length(site, axis);
    if (*stop <= *start)
        swm_reject(site, "stop", "the range is %s; write a stop above the start, %" PRId64,
                   *stop < *start ? "reversed" : "empty", *start);
    /* Too few records are the input's doing, and give an empty result. */
    if (axis == SWM_AXIS_SAMPLES && *start >= length)
        swm_reject(site, "start", "the range is empty; write a start below the %" PRId64 " samples",
                   length);
    *stop = swm_min(*stop, length == SWM_UNKNOWN ? SWM_ENDLESS : length);
    *start = swm_min(*start, *stop);
}

/* ---- Vectors ---- */

static swm_binding find_binding(swm_site *site, const char *name, swm_span sought) {
    for (size_t i = 0; i < site->options->binding_count; i++) {
        const swm_binding *binding = &site->options->bindings[i];
        if (!binding->name || !swm_span_is(sought, binding->name)) continue;
        if ((unsigned)binding->type < SWM_VALUE_TYPES && binding->length >= 0 &&
            (binding->values || binding->length == 0))
            return *binding;
        swm_script_fail(site->script, SWM_ERROR_ARGUMENT, sought,
                        "a bound array needs values, of a type from u8 to cf64");
    }
    swm_reject(site, name,
               "no array is bound to @%.*s; bind one with --array %.*s=FILE, with arrays= in "
               "Python or with a swm_binding in C",
               SWM_QUOTE(sought), SWM_QUOTE(sought));
    return (swm_binding){0};
}

swm_binding swm_read_vector(swm_site *site, const char *name) {
    const swm_argument *argument = argument_of(site, name);
    if (argument && argument->kind == SWM_ARGUMENT_VECTOR)
        return (swm_binding){name, SWM_F64, argument->length, argument->vector};
    if (argument && argument->kind == SWM_ARGUMENT_BINDING)
        return find_binding(site, name, argument->value);
    swm_reject(site, name, "%s must be written as [1, 2, 1], or as @name for a bound array", name);
    return (swm_binding){0};
}

static double real_at(const char *values, swm_type type, int64_t index) {
    swm_scalar value = {0};
    memcpy(&value, values + index * swm_type_bytes(type), (size_t)swm_type_bytes(type));
    switch (type) {
    case SWM_U8: return value.u8;
    case SWM_I8: return value.i8;
    case SWM_U16: return value.u16;
    case SWM_I16: return value.i16;
    case SWM_U32: return value.u32;
    case SWM_I32: return value.i32;
    case SWM_I64: return (double)value.i64;
    case SWM_F32: return value.f32;
    default: return value.f64;
    }
}

void *swm_vector_as(swm_site *site, swm_binding vector, swm_type type) {
    const int bytes = swm_type_bytes(type), part_bytes = swm_type_bytes(swm_type_real(type));
    const int parts = swm_type_is_complex(vector.type) ? 2 : 1;
    char *values = swm_script_allocate(site->script, swm_times(vector.length, bytes));
    for (int64_t i = 0; values && i < vector.length; i++)
        for (int64_t part = 0; part < parts; part++) {
            const double x = real_at(vector.values, swm_type_real(vector.type), i * parts + part);
            const swm_scalar value = swm_float_scalar(swm_type_real(type), x);
            memcpy(values + i * bytes + part * part_bytes, &value, (size_t)part_bytes);
        }
    return values;
}
