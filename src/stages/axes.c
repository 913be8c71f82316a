/* Arguments that name an axis, or are measured along one. */
#include "stages/stage.h"
#include "stages/units.h"

#include <stdio.h>
#include <string.h>

#define AXIS_WORDS "records channels samples"
#define UNIT_WORDS "time frequency distance wavenumber" /* in the order of swm_unit */

static const char *const unit_names[] = {[SWM_SECONDS] = "seconds",
                                         [SWM_HERTZ] = "Hz",
                                         [SWM_METRES] = "metres",
                                         [SWM_PER_METRE] = "1/m"};

/* A ruler that was worked out from a file's coordinates is not exact. A place this near to an
 * index is on it. */
static const double margin = 1e-3;

static const swm_meaning *meaning_of(const swm_call *call, int axis) {
    return swm_has_axis(swm_data_shape(call).axes, axis) ? call->data.meanings[axis]
                                                         : &swm_no_meaning;
}

static int first_of(unsigned axes) { return __builtin_ctz(axes); }

static unsigned axes_in(const swm_call *call, swm_unit unit) {
    unsigned found = 0;
    for (int axis = 0; axis < SWM_AXES; axis++)
        if (meaning_of(call, axis)->ruler.unit == unit) found |= 1U << axis;
    return found;
}

/* `unit` is the one that the input's axis would need. */
static void ask_for_step(swm_call *call, const char *name, const char *problem, int axis,
                         swm_unit unit) {
    const swm_meaning *m = meaning_of(call, axis);
    const char *given = swm_axis_name(m->made_of ? first_of(m->made_of) : axis),
               *step = unit == SWM_METRES || unit == SWM_PER_METRE ? "2m" : "1ms";
    swm_reject(call, name,
               "%s%s%.200s; give the input's step, as with --step %s=%s, or steps= in Python",
               problem, m->fault ? ": " : "", m->fault ? m->fault : "", given, step);
}

/* ---- Names ---- */

/* The axis that a user most likely takes to be in this unit. */
static int likely_axis(const swm_call *call, swm_unit unit) {
    const int usual = unit == SWM_SECONDS ? SWM_RECORDS : SWM_SAMPLES;
    const bool is_free =
        swm_length(call, usual) != 1 && meaning_of(call, usual)->ruler.unit == SWM_NO_UNIT;
    const int other = swm_transposed_axis(usual);
    return is_free || !swm_has_axis(swm_data_shape(call).axes, other) ? usual : other;
}

static void reject_name(swm_call *call, swm_span word, swm_unit unit) {
    if (unit != SWM_NO_UNIT) {
        char problem[64];
        (void)snprintf(problem, sizeof problem, "no axis is in %s here", unit_names[unit]);
        if (swm_is_frequency(unit))
            swm_reject(call, "axis", "%s; put a transform first, such as rfft(%s)", problem,
                       unit == SWM_HERTZ ? "time" : "distance");
        for (int axis = 0; axis < SWM_AXES; axis++)
            if (call->lowering->options->rulers[axis].unit == unit)
                swm_reject(call, "axis",
                           "%s; put this stage before the one that removes or transforms it",
                           problem);
        ask_for_step(call, "axis", problem, likely_axis(call, unit), unit);
    }
    char known[256] = "records samples channels";
    for (int axis = 0; axis < SWM_AXES; axis++) {
        const swm_meaning *m = meaning_of(call, axis);
        const char *name = m->name                        ? m->name
                           : m->ruler.unit == SWM_SECONDS ? "time"
                           : m->ruler.unit == SWM_METRES  ? "distance"
                                                          : "records";
        const size_t length = strlen(known);
        if (swm_word_index(swm_span_of(name), known) < 0)
            (void)snprintf(known + length, sizeof known - length, " %.40s", name);
    }
    swm_script_unknown(call->nodes->script, "axis", word, known);
}

static int find_axis(swm_call *call, swm_span word) {
    const int place = swm_word_index(word, AXIS_WORDS);
    if (place >= 0) return place;
    unsigned found = 0;
    for (int axis = 0; axis < SWM_AXES; axis++) {
        const char *name = meaning_of(call, axis)->name;
        if (name && swm_span_is(word, name)) found |= 1U << axis;
    }
    const swm_unit unit = (swm_unit)(swm_word_index(word, UNIT_WORDS) + 1);
    if (__builtin_popcount(found) != 1 && unit != SWM_NO_UNIT && axes_in(call, unit))
        found = axes_in(call, unit);
    if (!found) reject_name(call, word, unit);
    if (__builtin_popcount(found) > 1)
        swm_reject(call, "axis", "'%.*s' could be the %s or the %s here; write one of those",
                   SWM_QUOTE(word), swm_axis_name(first_of(found)),
                   swm_axis_name(first_of(found & (found - 1))));
    return found ? first_of(found) : SWM_RECORDS;
}

static int read_axis(swm_call *call, bool takes_channels) {
    const swm_term *given = swm_parameter_of(call, "axis").given;
    if (!given)
        swm_reject(call, "", "the axis, records or samples, is missing; write %s",
                   call->stage->info.usage);
    else if (!swm_is_word(given))
        swm_reject(call, "axis", "axis must be one of: records samples%s",
                   takes_channels ? " channels" : "");
    if (!given || swm_failed(call)) return SWM_RECORDS;
    const int axis = find_axis(call, given->whole);
    if (axis == SWM_CHANNELS && !takes_channels)
        swm_reject(call, "axis",
                   "only reductions and crop work along channels; write records or samples");
    swm_need_axis(call, axis);
    return swm_failed(call) ? SWM_RECORDS : axis;
}

int swm_read_axis(swm_call *call) { return read_axis(call, false); }

int swm_read_any_axis(swm_call *call) { return read_axis(call, true); }

/* ---- Separate channels ---- */

void swm_need_signal(swm_call *call, int axis, const char *instead) {
    if (meaning_of(call, axis)->is_separate)
        swm_reject(
            call, "axis",
            "the %s are separate channels here, and this would treat them as one signal; %s. "
            "If they are one, say so with --samples, --transpose or --step samples=",
            swm_axis_name(axis), instead);
}

int swm_read_signal_axis(swm_call *call) {
    const int axis = swm_read_axis(call), other = swm_transposed_axis(axis);
    char instead[64];
    (void)snprintf(instead, sizeof instead, "work along %s%s", swm_axis_name(other),
                   axes_in(call, SWM_SECONDS) == 1U << other ? ", also called time" : "");
    swm_need_signal(call, axis, instead);
    return axis;
}

/* ---- Quantities ---- */

/* NULL unless the argument has a unit. */
static const swm_term *quantity_of(const swm_call *call, const char *name) {
    const swm_term *given = swm_parameter_of(call, name).given;
    return given && given->kind == SWM_TERM_QUANTITY && !swm_failed(call) ? given : NULL;
}

bool swm_has_unit(const swm_call *call, const char *name) { return quantity_of(call, name); }

/* The ruler that a quantity is measured with; a frequency is in the inverse of its unit. */
static swm_ruler ruler_for(swm_call *call, const char *name, int axis, bool is_frequency) {
    const swm_term *quantity = swm_parameter_of(call, name).given;
    if (axis == SWM_GIVEN_AXIS) axis = swm_read_any_axis(call);
    swm_need_axis(call, axis);
    const swm_meaning *m = meaning_of(call, axis);
    const swm_unit own = m->ruler.unit, wanted = is_frequency ? swm_inverse_unit(own) : own;
    if (own == SWM_NO_UNIT) {
        char problem[128];
        (void)snprintf(problem, sizeof problem, "%.*s has a unit, but the %s have none here",
                       SWM_QUOTE(quantity->whole), swm_axis_name(axis));
        if (!m->made_of)
            swm_reject(call, name, "%s, which no --step can give them; write a plain number",
                       problem);
        ask_for_step(call, name, problem, axis, quantity->unit);
    } else if (quantity->unit != wanted) {
        swm_reject(call, name, "the %s are in %s here, so %s must be in %s, or a plain number",
                   swm_axis_name(axis), unit_names[own], name, unit_names[wanted]);
    }
    return swm_failed(call) ? (swm_ruler){quantity->unit, 0, 1} : m->ruler;
}

static double snapped(double index) {
    return fabs(index - round(index)) <= margin + fabs(index) * 1e-14 ? round(index) : index;
}

double swm_read_extent(swm_call *call, const char *name, int axis) {
    const swm_term *quantity = quantity_of(call, name);
    if (!quantity) return swm_read_number(call, name).real;
    const double steps = quantity->number.real / fabs(ruler_for(call, name, axis, false).step);
    return fabs(snapped(steps) - steps) <= 1e-6 * fabs(steps) ? snapped(steps) : steps;
}

int64_t swm_read_length(swm_call *call, const char *name, int axis, int64_t longest) {
    const swm_term *quantity = quantity_of(call, name);
    if (!quantity) return swm_read_integer(call, name, 1, longest);
    const swm_ruler ruler = ruler_for(call, name, axis, false);
    const double steps = quantity->number.real / fabs(ruler.step);
    const swm_number length = swm_number_of(round(steps));
    if (length.is_integer && length.integer >= 1 && length.integer <= longest)
        return length.integer;
    swm_reject(call, name, "%.*s is %.6g steps of %s, and %s must be from 1 to %" PRId64 " steps",
               SWM_QUOTE(quantity->whole), steps,
               swm_write_quantity(fabs(ruler.step), ruler.unit).chars, name, longest);
    return 1;
}

double swm_read_frequency(swm_call *call, const char *name, swm_ruler *rate) {
    const swm_term *quantity = quantity_of(call, name);
    *rate = (swm_ruler){SWM_NO_UNIT, 0, 1};
    if (!quantity) return swm_read_number(call, name).real;
    /* A rate is most often a round number, and its step is not. */
    *rate =
        (swm_ruler){quantity->unit, 0, 1 / fabs(ruler_for(call, name, SWM_GIVEN_AXIS, true).step)};
    return quantity->number.real / rate->step;
}

void swm_need_same_kind(swm_call *call, const char *first, const char *second) {
    const bool has_unit = swm_has_unit(call, first);
    if (has_unit != swm_has_unit(call, second))
        swm_reject(call, has_unit ? second : first,
                   "%s has a unit and %s has none; give both a unit, or neither",
                   has_unit ? first : second, has_unit ? second : first);
}

/* ---- Ranges ---- */

/* A plain number is taken beside one with a unit only where it cannot be misread. */
static double read_bound(swm_call *call, const char *name, int axis, double origin) {
    const swm_term *quantity = quantity_of(call, name);
    if (quantity) {
        ruler_for(call, name, axis, false);
        return quantity->number.real;
    }
    const double plain = swm_read_number(call, name).real;
    if (!isinf(plain) && (plain != 0 || origin != 0)) swm_need_same_kind(call, "start", "stop");
    return plain;
}

/* The indices whose coordinates lie from the start to below the stop. */
static swm_crop range_with_units(swm_call *call, int axis) {
    const swm_meaning *m = meaning_of(call, axis);
    const bool is_absolute = swm_is_frequency(m->ruler.unit);
    const swm_ruler ruler =
        is_absolute ? m->ruler : (swm_ruler){m->ruler.unit, 0, fabs(m->ruler.step)};
    const double start = read_bound(call, "start", axis, ruler.start),
                 stop = read_bound(call, "stop", axis, ruler.start);
    if (m->period != 0)
        swm_reject(call, "",
                   "the frequencies of the %s are not one rising run, so they take no range; write "
                   "center=true in the transform, and along records use frame or psd for groups",
                   swm_axis_name(axis));
    if (!is_absolute && start < 0)
        swm_reject(call, "start", "a range in %s counts from the first of the %s; write 0 or more",
                   ruler.unit ? unit_names[ruler.unit] : "", swm_axis_name(axis));
    if (stop <= start)
        swm_reject(call, "stop", "the range is %s; write a stop above the start",
                   stop < start ? "reversed" : "empty");
    if (swm_failed(call)) return (swm_crop){axis, 0, 1, 0};
    const double from = snapped((start - ruler.start) / ruler.step),
                 to = snapped((stop - ruler.start) / ruler.step), most = (double)SWM_ENDLESS;
    const bool rises = ruler.step > 0;
    const swm_crop range = {axis, (int64_t)fmin(fmax(rises ? ceil(from) : floor(to) + 1, 0), most),
                            (int64_t)fmin(fmax(rises ? ceil(to) : floor(from) + 1, 0), most), 0};
    const int64_t length = swm_length(call, axis);
    const bool is_beyond = range.start >= length && length != SWM_UNKNOWN && axis != SWM_RECORDS;
    if (range.stop > range.start && !is_beyond) return range;
    char last[48] = "", origin[96] = "";
    if (length > 0)
        (void)snprintf(
            last, sizeof last, " to %s",
            swm_write_quantity(swm_ruler_at(ruler, (double)(length - 1)), ruler.unit).chars);
    if (ruler.start != m->ruler.start)
        (void)snprintf(origin, sizeof origin,
                       ", since a range counts from the first, which is at %s",
                       swm_write_quantity(m->ruler.start, ruler.unit).chars);
    swm_reject(call, "", "the range is empty: the %s lie every %s from %s%s%s", swm_axis_name(axis),
               swm_write_quantity(ruler.step, ruler.unit).chars,
               swm_write_quantity(ruler.start, ruler.unit).chars, last, origin);
    return range;
}

static swm_crop range_of_indices(swm_call *call, int axis) {
    const int64_t start = swm_read_integer(call, "start", 0, INT64_MAX);
    const bool is_open = swm_read_number(call, "stop").real == INFINITY;
    const int64_t stop = is_open ? INT64_MAX : swm_read_integer(call, "stop", 0, INT64_MAX);
    const int64_t length = swm_length(call, axis);
    if (stop <= start)
        swm_reject(call, "stop", "the range is %s; write a stop above the start, %" PRId64,
                   stop < start ? "reversed" : "empty", start);
    /* Too few records are the input's doing, and give an empty result. */
    if (axis != SWM_RECORDS && start >= length)
        swm_reject(call, "start", "the range is empty; write a start below the %" PRId64 " %s",
                   length, swm_axis_name(axis));
    return (swm_crop){axis, start, stop, 0};
}

swm_crop swm_read_range(swm_call *call, int axis) {
    const swm_crop range = swm_has_unit(call, "start") || swm_has_unit(call, "stop")
                               ? range_with_units(call, axis)
                               : range_of_indices(call, axis);
    const int64_t length = swm_length(call, axis);
    const int64_t stop = swm_min(range.stop, length == SWM_UNKNOWN ? SWM_ENDLESS : length);
    return (swm_crop){axis, swm_min(range.start, stop), stop, 0};
}
