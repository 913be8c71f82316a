/* Stages whose results depend on all values before them: filters, cumsum and unwrap. */
#include "base/error.h"
#include "operators/scan.h"
#include "stages/butterworth.h"
#include "stages/stage.h"
#include "stages/units.h"
#include "system/memory.h"

#include <float.h>

/* The data has its result's type already. */
static void add_scan(swm_call *call, int axis, const swm_scan *scan) {
    const swm_scan *kept = swm_script_copy(call->nodes->script, scan, sizeof *scan, 0);
    if (!swm_failed(call))
        swm_add_operator(
            call, swm_scan_operator(swm_data_type(call), axis, kept, swm_length(call, axis)));
}

/* ---- Filters ---- */

static void add_filter(swm_call *call, int axis, swm_scan *filter) {
    if (swm_failed(call)) return;
    swm_script *script = call->nodes->script;
    const int64_t order = INT64_C(2) * filter->section_count, bytes = order * order * 8;
    f64 *powers = swm_allocate(SWM_MOST_POWERS * bytes);
    /* Below the rounding of the results, so that no seam shows where the axis was cut. */
    if (powers && swm_find_decay(filter, powers, call->data.working == SWM_F32 ? 1e-8 : 1e-13))
        filter->powers = swm_script_copy(script, powers, filter->power_count * bytes, 0);
    else
        script->status = swm_out_of_memory(script->error);
    swm_free(powers);
    if (filter->padding && filter->memory > SWM_LONGEST_WINDOW &&
        swm_length(call, axis) == SWM_UNKNOWN)
        swm_reject(call, "zero_phase",
                   "this filter would have to look ahead by over %d records; raise its lowest cut, "
                   "decimate first, or write zero_phase=false",
                   SWM_LONGEST_WINDOW);
    swm_convert(call, swm_float_type(call));
    add_scan(call, axis, filter);
}

static double read_cut(swm_call *call, const char *name) {
    swm_ruler rate;
    const double cut = swm_read_frequency(call, name, &rate), lowest = 1e-12;
    /* Half of a rate that was rounded is still half of it. */
    if (rate.unit != SWM_NO_UNIT && !(cut >= lowest && cut < 0.5 - lowest))
        swm_reject(call, name, "%s must be from %s to below %s, which is half the rate here", name,
                   swm_write_quantity(lowest * rate.step, rate.unit).chars,
                   swm_write_quantity(rate.step / 2, rate.unit).chars);
    if (!(cut >= lowest && cut < 0.5))
        swm_reject(call, name,
                   "%s is in cycles for each record or sample, so it must be from %g to below 0.5, "
                   "which is half the rate; divide a frequency by the rate, as in 50/48000, or "
                   "give it a unit, as in 50Hz",
                   name, lowest);
    return cut;
}

static void butterworth(swm_call *call, swm_band band) {
    const bool has_band = band == SWM_BANDPASS || band == SWM_BANDSTOP;
    if (has_band && swm_is_given(call, "low") && swm_is_given(call, "high"))
        swm_need_same_kind(call, "low", "high");
    const double low = read_cut(call, has_band ? "low" : "cut"),
                 high = has_band ? read_cut(call, "high") : 0;
    if (has_band && low >= high) swm_reject(call, "high", "high must be above low; swap the two");
    const int axis = swm_read_signal_axis(call);
    const int order = (int)swm_read_integer(call, "order", 1, SWM_MOST_SECTIONS);
    swm_scan filter = {SWM_SCAN_FILTER, .starts_steady = true};
    /* As SciPy pads: by three times the taps of the filter's whole numerator. */
    if (swm_read_choice(call, "zero_phase", "false true"))
        filter.padding = INT64_C(3) * (order * (has_band ? 2 : 1) + 1);
    if (!swm_failed(call)) swm_design_butterworth(&filter, band, order, low, high);
    add_filter(call, axis, &filter);
}

static void lowpass(swm_call *call) { butterworth(call, SWM_LOWPASS); }
static void highpass(swm_call *call) { butterworth(call, SWM_HIGHPASS); }
static void bandpass(swm_call *call) { butterworth(call, SWM_BANDPASS); }
static void bandstop(swm_call *call) { butterworth(call, SWM_BANDSTOP); }

/* The size of the greater root of z^2 + a1 z + a2. */
static double pole_radius(double a1, double a2) {
    const double discriminant = a1 * a1 - 4 * a2;
    return discriminant < 0 ? sqrt(a2) : (fabs(a1) + sqrt(discriminant)) / 2;
}

/* From b0, b1, b2, a0, a1, a2, in powers of z. */
static swm_section read_section(swm_call *call, const f64 *given, int number) {
    long double c[6];
    for (int i = 0; i < 6; i++) {
        c[i] = (long double)given[i] / given[3];
        if (!isfinite((double)c[i]))
            swm_reject(call, "sections",
                       "the values of section %d must be finite, and its a0 must not be 0", number);
    }
    const long double at_one = 1 + c[4] + c[5], at_minus_one = 1 - c[4] + c[5],
                      rounding = 4 * DBL_EPSILON;
    if (at_one < -rounding || at_minus_one < -rounding || c[5] > 1 + rounding)
        swm_reject(call, "sections",
                   "section %d is unstable: it has a pole of size %.12g, outside the unit circle; "
                   "each section is b0, b1, b2, a0, a1, a2, with SciPy's signs and all its digits",
                   number, pole_radius((double)c[4], (double)c[5]));
    /* A pole that only rounding has moved outside goes back onto the circle. */
    const double a2 = (double)fmaxl(at_one, 0), a1 = fmax((double)(2 + c[4]), a2);
    return (swm_section){(double)c[0], (double)(2 * c[0] + c[1]), (double)(c[0] + c[1] + c[2]), a1,
                         a2};
}

static void iir(swm_call *call) {
    call->lowering->takes_rows = true;
    const swm_binding vector = swm_read_vector(call, "sections");
    call->lowering->takes_rows = false;
    if (vector.length < 1 || vector.length % 6 || vector.length / 6 > SWM_MOST_SECTIONS ||
        swm_type_is_complex(vector.type))
        swm_reject(call, "sections",
                   "give six real values, b0, b1, b2, a0, a1, a2, for each of up to %d sections; "
                   "there are %" PRId64,
                   SWM_MOST_SECTIONS, vector.length);
    const int axis = swm_read_signal_axis(call);
    const f64 *values = swm_vector_as(call->nodes->script, vector, SWM_F64);
    swm_scan filter = {.kind = SWM_SCAN_FILTER};
    for (; !swm_failed(call) && filter.section_count < vector.length / 6;
         filter.section_count++, values += 6)
        filter.sections[filter.section_count] =
            read_section(call, values, filter.section_count + 1);
    add_filter(call, axis, &filter);
}

/* ---- Sums ---- */

static void cumsum(swm_call *call) {
    const int axis = swm_read_axis(call);
    swm_convert(call, swm_reduced_type(call, SWM_SUM, INT64_MAX));
    const swm_type real = swm_type_real(swm_data_type(call));
    add_scan(call, axis,
             &(swm_scan){real == SWM_F32   ? SWM_SCAN_SUM
                         : real == SWM_F64 ? SWM_SCAN_COMPENSATED_SUM
                                           : SWM_SCAN_INTEGER_SUM,
                         .memory = SWM_NEVER_FORGETS});
}

static void unwrap(swm_call *call) {
    const int axis = swm_read_signal_axis(call);
    const double period =
        swm_is_given(call, "period") ? swm_read_number(call, "period").real : 2 * M_PI;
    if (!(period > 0 && isnormal(period)))
        swm_reject(call, "period", "the period must be a finite number above 0");
    swm_need_real(call);
    swm_convert(call, swm_float_type(call));
    add_scan(call, axis,
             &(swm_scan){SWM_SCAN_UNWRAP, .memory = SWM_NEVER_FORGETS, .period = period,
                         .inverse_period = 1 / period});
}

#define BAD_VALUE_HELP                                                                             \
    "A NaN or an infinity makes the results NaN for as long as the filter remembers, which "       \
    "explain prints. The result is in the working float."
#define BUTTERWORTH_HELP                                                                           \
    "As scipy.signal.butter, of an order up to 16. Cuts have a unit, as in 50Hz, or are in "       \
    "cycles for each record or sample, "                                                           \
    "so below 0.5. It starts as if the first value had always been there. zero_phase=true "        \
    "filters forwards and backwards, as scipy.signal.sosfiltfilt, on an endless stream "           \
    "too. " BAD_VALUE_HELP

const swm_stage_row swm_recurrence_stages[] = {
    {{"lowpass", "lowpass(cut, axis, order=4, zero_phase=false)", "A Butterworth low-pass filter",
      BUTTERWORTH_HELP},
     .lower = lowpass},
    {{"highpass", "highpass(cut, axis, order=4, zero_phase=false)",
      "A Butterworth high-pass filter", BUTTERWORTH_HELP},
     .lower = highpass},
    {{"bandpass", "bandpass(low, high, axis, order=4, zero_phase=false)",
      "A Butterworth band-pass filter", BUTTERWORTH_HELP},
     .lower = bandpass},
    {{"bandstop", "bandstop(low, high, axis, order=4, zero_phase=false)",
      "A Butterworth band-stop filter", BUTTERWORTH_HELP},
     .lower = bandstop},
    {{"iir", "iir(sections, axis)", "A recursive filter of second-order sections",
      "As scipy.signal.sosfilt, from rest. Each of up to 16 sections is b0, b1, b2, a0, a1, a2, in "
      "one list or as the rows of a bound array. Poles may lie on the unit circle, but not "
      "outside. " BAD_VALUE_HELP},
     .lower = iir},
    {{"cumsum", "cumsum(axis)", "The sum of all values so far",
      "As numpy.cumsum. Integers give i64, and float sums do not drift."},
     .lower = cumsum},
    {{"unwrap", "unwrap(axis, period)", "Takes the jumps out of a phase",
      "Subtracts the whole periods jumped so far, which are counted exactly. The period is 2 pi "
      "unless it is given. A step to or from NaN counts none. The result is in the working float."},
     .lower = unwrap},
    {.lower = NULL}};
