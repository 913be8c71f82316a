/* Stages that give one result for each value. */
#include "stages/stage.h"

/* For the stages that are the formula of their own name, on floats. */
static void float_formula(swm_site *site) {
    swm_convert(site, swm_float_type(site));
    swm_emit_op(site, site->stage->info.name, (swm_op){0});
}

static void complex_formula(swm_site *site) {
    swm_convert(site, swm_complex_type(site->flow.working));
    swm_emit_op(site, site->stage->info.name, (swm_op){0});
}

static void real_part(swm_site *site) {
    if (swm_type_is_complex(swm_data_type(site)))
        complex_formula(site);
    else
        swm_convert(site, site->flow.working);
}

static void scale(swm_site *site) {
    const swm_scalar gain =
        swm_float_scalar(site->flow.working, swm_read_number(site, "gain").real);
    const double offset = swm_read_number(site, "offset").real;
    swm_convert(site, swm_float_type(site));
    swm_emit_op(site, "scale",
                (swm_op){.a = gain, .b = swm_float_scalar(site->flow.working, offset)});
}

static void with_vector(swm_site *site) {
    const swm_binding vector = swm_read_vector(site, "vector");
    swm_need_axis(site, SWM_AXIS_SAMPLES);
    if (vector.length != site->flow.shape.samples)
        swm_reject(site, "vector",
                   "the vector has a length of %" PRId64 "; give one value for each of the %" PRId64
                   " samples%s",
                   vector.length, site->flow.shape.samples,
                   vector.length == 1 ? ", or write scale(gain, offset)" : "");
    const swm_type type = swm_type_is_complex(vector.type) ? swm_complex_type(site->flow.working)
                                                           : swm_float_type(site);
    swm_convert(site, type);
    swm_emit_op(
        site, site->stage->info.name,
        (swm_op){.operands = SWM_OPERANDS_PER_SAMPLE, .vector = swm_vector_as(site, vector, type)});
}

/* Integers are compared with the level rounded up, or told that it lies above them all. */
static swm_op integer_level(swm_type type, swm_number level) {
    const swm_number whole = level.is_integer ? level : swm_number_of(ceil(level.real));
    const int64_t beyond = level.real > 0 ? INT64_MAX : INT64_MIN;
    swm_op op = {0};
    const bool fits = swm_integer_scalar(type, whole.is_integer ? whole.integer : beyond, &op.a);
    swm_integer_scalar(type, level.real > 0 && !(fits && whole.is_integer), &op.b);
    return op;
}

static void with_level(swm_site *site) {
    const swm_number level = swm_read_level(site, "level");
    const swm_type type = swm_data_type(site);
    swm_emit_op(site, site->stage->info.name,
                swm_type_is_integer(type) ? integer_level(type, level)
                                          : (swm_op){.a = swm_float_scalar(type, level.real)});
}

static void bits(swm_site *site) {
    const swm_type type = swm_data_type(site);
    if (!swm_type_is_integer(type))
        swm_reject(site, "",
                   "the data is %s here, and only integers have bit fields; put bits first",
                   swm_type_name(type));
    const int width = swm_type_bits(type);
    const int64_t low = swm_read_integer(site, "low", 0, width - 1);
    const int64_t count = swm_read_integer(site, "count", 1, INT64_MAX);
    if (count > width - low)
        swm_reject(site, "count", "%s has %d bits; write a count of at most %" PRId64,
                   swm_type_name(type), width, width - low);
    const bool is_signed = swm_read_choice(site, "signed", "false true") && type != SWM_U8 &&
                           type != SWM_U16 && type != SWM_U32;
    swm_emit_op(site, is_signed ? "signed_bits" : "bits",
                (swm_op){.a.u8 = (u8)(width - low - count), .b.u8 = (u8)(width - count)});
}

static void cast(swm_site *site) {
    const swm_type type =
        (swm_type)swm_read_choice(site, "type", "u8 i8 u16 i16 u32 i32 i64 f32 f64 cf32 cf64");
    swm_convert(site, type);
    if (!swm_type_is_integer(type)) site->flow.working = swm_type_real(type);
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
     .lower = complex_formula},
    {{"sqrt", "sqrt", "The square root",
      "Of real data, in the working float. A negative value gives NaN."},
     .lower = float_formula},
    {{"db", "db", "Decibels: 10 * log10(x)",
      "Of real data, in the working float. It takes a power, so write power | db for amplitudes. "
      "Zero gives -inf, and a negative value NaN."},
     .lower = float_formula},
    {{"threshold", "threshold(level)", "A gate: 0 where x < level, else x",
      "Keeps the type of real data. For float data, the level is first rounded to its type."},
     .lower = with_level},
    {{"above", "above(level)", "1 where x >= level, else 0",
      "Gives u8 from real data; follow it with sum to count. For float data, the level is first "
      "rounded to its type."},
     .lower = with_level},
    {{"bits", "bits(low, count, signed=true)", "A bit field of an integer",
      "The count bits from bit low upwards, in the same type. The field of a signed type is "
      "sign-extended unless signed=false."},
     .lower = bits},
    {{"cast", "cast(type)", "Converts to another type",
      "The type is u8, i8, u16, i16, u32, i32, i64, f32, f64, cf32 or cf64. An integer is the "
      "nearest, with ties to even; it saturates, and NaN gives 0. A float or complex type sets the "
      "working float from here on."},
     .lower = cast},
    {.lower = NULL}};
