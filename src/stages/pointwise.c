/* Stages that give one result for each value. */
#include "stages/missing.h"

#include <stdio.h>

/* For the stages that are the formula of their own name, on floats. */
static void float_formula(swm_call *call) {
    swm_convert(call, swm_float_type(call));
    swm_apply(call, call->stage->info.name, NULL, NULL);
}

static void complex_formula(swm_call *call) {
    swm_convert(call, swm_type_complex(call->data.working));
    swm_apply(call, call->stage->info.name, NULL, NULL);
}

/* A complex value is missing if either part is NaN, and so then is each of its parts. */
static void one_part(swm_call *call) {
    if (call->data.has_missing && swm_type_is_complex(swm_data_type(call)))
        swm_apply(call, "mark", swm_float_node(call->nodes, call->data.working, NAN), NULL);
    complex_formula(call);
}

static void real_part(swm_call *call) {
    if (swm_type_is_complex(swm_data_type(call)))
        one_part(call);
    else
        swm_convert(call, call->data.working);
}

static void conjugate(swm_call *call) {
    swm_convert(call, swm_float_type(call));
    if (swm_type_is_complex(swm_data_type(call))) swm_apply(call, "conj", NULL, NULL);
}

static void scale(swm_call *call) {
    const swm_node *gain =
        swm_float_node(call->nodes, call->data.working, swm_read_number(call, "gain").real);
    const swm_node *offset =
        swm_float_node(call->nodes, call->data.working, swm_read_number(call, "offset").real);
    swm_convert(call, swm_float_type(call));
    swm_apply(call, "scale", gain, offset);
}

static void with_vector(swm_call *call) {
    const swm_binding vector = swm_read_vector(call, "vector");
    swm_need_axis(call, SWM_SAMPLES);
    if (vector.length != swm_data_shape(call).samples)
        swm_reject(call, "vector",
                   "the vector has a length of %" PRId64 "; give one value for each of the %" PRId64
                   " samples%s",
                   vector.length, swm_data_shape(call).samples,
                   vector.length == 1 ? ", or write scale(gain, offset)" : "");
    const swm_type type = swm_type_is_complex(vector.type) ? swm_type_complex(call->data.working)
                                                           : swm_float_type(call);
    swm_convert(call, type);
    swm_apply(call, call->stage->info.name, swm_floats_node(call->nodes, type, vector), NULL);
}

/* Integers are compared with the level rounded up, or told that it lies above them all. */
static void apply_level(swm_call *call, const char *on_integers, const char *on_floats) {
    const swm_number level = swm_read_level(call, "level");
    const swm_type type = swm_data_type(call);
    if (!swm_type_is_integer(type)) {
        swm_apply(call, on_floats, swm_float_node(call->nodes, type, level.real), NULL);
        return;
    }
    swm_scalar least, is_above_all;
    swm_integer_scalar(type, !swm_integer_level(type, level, ceil, &least) && level.real > 0,
                       &is_above_all);
    const swm_node *a = swm_number_node(call->nodes, type, least);
    swm_apply(call, on_integers, a, swm_number_node(call->nodes, type, is_above_all));
}

static void threshold(swm_call *call) { apply_level(call, "threshold", "threshold"); }

/* For a result that is missing wherever x is, but might not show it. */
static void keep_missing(swm_call *call, const swm_node *x) {
    if (call->data.has_missing)
        call->data.node = swm_nan_where(call->nodes, call->data.working, call->data.node, x, x);
}

static void above(swm_call *call) {
    const swm_node *x = call->data.node;
    apply_level(call, "above", "at_least");
    keep_missing(call, x);
}

static void imaginary_part(swm_call *call) {
    const swm_node *x = call->data.node;
    one_part(call);
    if (!swm_type_is_complex(x->shape.type)) keep_missing(call, x);
}

static void fill(swm_call *call) {
    const swm_node *value =
        swm_float_node(call->nodes, call->data.working, swm_read_level(call, "value").real);
    swm_convert(call, swm_float_type(call));
    swm_apply(call, "fill", value, NULL);
    call->data.has_missing = false;
}

static void clip(swm_call *call) {
    const swm_number low = swm_read_level(call, "low"), high = swm_read_level(call, "high");
    const swm_type type = swm_data_type(call);
    if (high.real < low.real || (low.is_integer && high.is_integer && high.integer < low.integer))
        swm_reject(call, "high", "the range is reversed; write the low first");
    swm_scalar least = swm_float_scalar(type, low.real), most = swm_float_scalar(type, high.real);
    if (swm_type_is_integer(type)) {
        const bool is_above = !swm_integer_level(type, low, ceil, &least) && low.real > 0;
        const bool is_below = !swm_integer_level(type, high, floor, &most) && high.real < 0;
        if (is_above || is_below || ceil(low.real) > floor(high.real))
            swm_reject(call, "", "the range holds no value of %s; widen it, or put cast(f32) first",
                       swm_type_name(type));
    }
    const swm_node *a = swm_number_node(call->nodes, type, least);
    swm_apply(call, "clip", a, swm_number_node(call->nodes, type, most));
}

static void bits(swm_call *call) {
    const swm_type type = swm_data_type(call);
    if (!swm_type_is_integer(type))
        swm_reject(call, "",
                   "the data is %s here, and only integers have bit fields; put bits first",
                   swm_type_name(type));
    const int width = swm_type_bits(type);
    const int64_t low = swm_read_integer(call, "low", 0, width - 1);
    const int64_t count = swm_read_integer(call, "count", 1, INT64_MAX);
    if (count > width - low)
        swm_reject(call, "count", "%s has %d bits; write a count of at most %" PRId64,
                   swm_type_name(type), width, width - low);
    const bool is_signed = swm_read_choice(call, "signed", "false true") && type != SWM_U8 &&
                           type != SWM_U16 && type != SWM_U32;
    swm_scalar up, down;
    swm_integer_scalar(SWM_U8, width - low - count, &up);
    swm_integer_scalar(SWM_U8, width - count, &down);
    const swm_node *a = swm_number_node(call->nodes, SWM_U8, up);
    swm_apply(call, is_signed ? "signed_bits" : "bits", a,
              swm_number_node(call->nodes, SWM_U8, down));
    keep_missing(call, swm_missing_as_nan(call->nodes, call->given).node);
    call->data.code = NAN;
    call->data.holds_codes = false;
}

static void cast(swm_call *call) {
    const swm_type type =
        (swm_type)swm_read_choice(call, "type", "u8 i8 u16 i16 u32 i32 i64 f32 f64 cf32 cf64");
    if (call->data.has_missing && swm_type_is_integer(type)) {
        char formula[16];
        (void)snprintf(formula, sizeof formula, "encode_%s", swm_type_name(type));
        swm_apply(call, formula, NULL, NULL);
        const bool is_signed = type != SWM_U8 && type != SWM_U16 && type != SWM_U32;
        call->data.code =
            is_signed ? -ldexp(1, swm_type_bits(type) - 1) : ldexp(1, swm_type_bits(type)) - 1;
    }
    swm_convert(call, type);
    if (!swm_type_is_integer(type)) call->data.working = swm_type_real(type);
}

const swm_stage_row swm_pointwise_stages[] = {
    {{"scale", "scale(gain, offset=0)", "x * gain + offset",
      "One fused multiply-add in the working float, such as to turn codes into volts. The offset "
      "goes to the real part of complex data."},
     .lower = scale},
    {{"subtract", "subtract(vector)", "Takes a vector off each record",
      "The vector has one value for each sample, such as a dark record: [1, 2, 1], or @name for a "
      "bound array. The result is in the working float, and complex if the data or the vector is."},
     .lower = with_vector},
    {{"multiply", "multiply(vector)", "Multiplies each record by a vector",
      "The vector has one value for each sample, such as a window or a reference tone: [1, 2, 1], "
      "or @name for a bound array. The result is in the working float, and complex if the data or "
      "the vector is."},
     .lower = with_vector},
    {{"abs", "abs", "The magnitude |x|", "Of real or complex data, in the real working float."},
     .lower = float_formula},
    {{"power", "power", "The squared magnitude |x|^2",
      "I^2 + Q^2 of complex data and the square of real data, in the real working float."},
     .lower = float_formula},
    {{"phase", "phase", "The angle in radians",
      "From -pi to pi, in the real working float. Real data gives 0 or pi."},
     .lower = complex_formula},
    {{"real", "real", "The real part", "I of complex data, in the real working float."},
     .lower = real_part},
    {{"imag", "imag", "The imaginary part",
      "Q of complex data, in the real working float. Real data gives 0."},
     .lower = imaginary_part},
    {{"conj", "conj", "The complex conjugate", "In the working float. Real data stays real."},
     .lower = conjugate},
    {{"exp", "exp", "The exponential", "Of real or complex data, in the working float."},
     .lower = float_formula},
    {{"log", "log", "The natural logarithm",
      "Of real data, in the working float. Zero gives -inf, and a negative value NaN."},
     .lower = float_formula},
    {{"sqrt", "sqrt", "The square root",
      "Of real data, in the working float. A negative value gives NaN."},
     .lower = float_formula},
    {{"db", "db", "Decibels: 10 * log10(x)",
      "Of real data, in the working float. It takes a power, so write power | db for amplitudes. "
      "Zero gives -inf, and a negative value NaN."},
     .lower = float_formula},
    {{"threshold", "threshold(level)", "A gate: 0 where x < level, else x",
      "Keeps the type of real data. For float data, the level is first rounded to its type."},
     .lower = threshold},
    {{"above", "above(level)", "1 where x >= level, else 0",
      "Gives u8 from real data; follow it with sum to count. For float data, the level is first "
      "rounded to its type."},
     .lower = above},
    {{"clip", "clip(low, high)", "Limits values to a range",
      "Keeps the type of real data, so integers are limited to the whole numbers in the range. NaN "
      "stays NaN."},
     .lower = clip},
    {{"bits", "bits(low, count, signed=true)", "A bit field of an integer",
      "The count bits from bit low upwards, in the same type. The field of a signed type is "
      "sign-extended unless signed=false."},
     .lower = bits,
     .reads_codes = true},
    {{"fill", "fill(value)", "Puts a value in the place of missing values and NaN",
      "The result is in the working float, and has no missing values."},
     .lower = fill},
    {{"cast", "cast(type)", "Converts to another type",
      "The type is u8, i8, u16, i16, u32, i32, i64, f32, f64, cf32 or cf64. An integer is the "
      "nearest, with ties to even; it saturates, and NaN gives 0. Missing values become the least "
      "value of a signed type, or the greatest of an unsigned one, and data stops one short of "
      "that. A float or complex type sets the working float from here on."},
     .lower = cast},
    {.lower = NULL}};
