/* The checks, type rules and nodes that the families of stages share. */
#include "stages/stage.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* ---- Checks ---- */

swm_parameter swm_parameter_of(const swm_call *call, const char *name) {
    for (int i = 0; i < SWM_MOST_PARAMETERS && *name; i++)
        if (swm_span_is(call->parameters[i].name, name)) return call->parameters[i];
    return (swm_parameter){0};
}

void swm_reject(swm_call *call, const char *name, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const swm_term *given = swm_parameter_of(call, name).given;
    swm_script_fail(call->nodes->script, SWM_ERROR_PIPELINE, (given ? given : call->term)->whole,
                    "%s: %s", call->stage->info.name, cause);
}

void swm_need_axis(swm_call *call, int axis) {
    const unsigned axes = swm_data_shape(call).axes;
    if (swm_has_axis(axes, axis)) return;
    if (axis == SWM_CHANNELS)
        swm_reject(call, "axis",
                   "the data has no channels axis here; the columns of a table or of a sound are "
                   "its samples");
    const int other = swm_transposed_axis(axis);
    if (!swm_has_axis(axes, other))
        swm_reject(
            call, "axis",
            "the records and samples axes are both gone here; put this stage before the reduction");
    swm_reject(call, "axis",
               "the data has no %s axis here, only %s; work along %s, put transpose first to turn "
               "them into %s, or put this stage before any reduction of %s",
               swm_axis_name(axis), swm_axis_name(other), swm_axis_name(other), swm_axis_name(axis),
               swm_axis_name(axis));
}

void swm_need_real(swm_call *call) {
    if (swm_type_is_complex(swm_data_type(call)))
        swm_reject(call, "", "the data is complex (%s) here; put abs, power, real or imag first",
                   swm_type_name(swm_data_type(call)));
}

void swm_need_record_count(swm_call *call) {
    if (swm_data_shape(call).records == SWM_UNKNOWN)
        swm_reject(call, "records",
                   "the number of records must be known beforehand, and this input does not tell "
                   "it; read a file or an array instead, or give a stream its records");
}

void swm_need_values(swm_call *call, int axis) {
    if (swm_length(call, axis) == 0)
        swm_script_fail(call->nodes->script, SWM_ERROR_DATA, call->term->whole,
                        "%s of nothing: no %s reach it", call->stage->info.name,
                        swm_axis_name(axis));
}

/* ---- Types and values ---- */

swm_type swm_float_type(const swm_call *call) {
    const swm_type real = call->data.working;
    return swm_type_is_complex(swm_data_type(call)) ? swm_type_complex(real) : real;
}

swm_type swm_reduced_type(const swm_call *call, swm_reduction reduction, int64_t terms) {
    const swm_type type = swm_data_type(call);
    switch (reduction) {
    case SWM_SUM:
        if (!swm_type_is_integer(type)) return type;
        return swm_type_bits(type) <= 16 && terms <= 32768 ? SWM_I32 : SWM_I64;
    case SWM_MEAN: return swm_float_type(call);
    case SWM_STD: return call->data.working;
    case SWM_ARGMIN:
    case SWM_ARGMAX: return SWM_I64;
    default: return type;
    }
}

swm_scalar swm_float_scalar(swm_type type, double value) {
    const bool is_single = swm_type_real(type) == SWM_F32;
    swm_scalar scalar = {.f64 = is_single ? 0 : value};
    if (is_single) scalar.f32 = (f32)value;
    return scalar;
}

bool swm_integer_scalar(swm_type type, int64_t value, swm_scalar *scalar) {
    scalar->i64 = 0;
    switch (type) {
    case SWM_U8: return (scalar->u8 = (u8)swm_clamp(value, 0, UINT8_MAX)) == value;
    case SWM_I8: return (scalar->i8 = (i8)swm_clamp(value, INT8_MIN, INT8_MAX)) == value;
    case SWM_U16: return (scalar->u16 = (u16)swm_clamp(value, 0, UINT16_MAX)) == value;
    case SWM_I16: return (scalar->i16 = (i16)swm_clamp(value, INT16_MIN, INT16_MAX)) == value;
    case SWM_U32: return (scalar->u32 = (u32)swm_clamp(value, 0, UINT32_MAX)) == value;
    case SWM_I32: return (scalar->i32 = (i32)swm_clamp(value, INT32_MIN, INT32_MAX)) == value;
    default: scalar->i64 = value; return true;
    }
}

bool swm_integer_level(swm_type type, swm_number level, double (*rounding)(double),
                       swm_scalar *scalar) {
    const swm_number whole = level.is_integer ? level : swm_number_of(rounding(level.real));
    const int64_t beyond = level.real > 0 ? INT64_MAX : INT64_MIN;
    return swm_integer_scalar(type, whole.is_integer ? whole.integer : beyond, scalar) &&
           whole.is_integer;
}

double swm_rounded(const swm_call *call, double value) {
    return swm_data_type(call) == SWM_F32 ? (f32)value : value;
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

void *swm_vector_as(swm_script *script, swm_binding vector, swm_type type) {
    const int bytes = swm_type_bytes(type), part_bytes = swm_type_bytes(swm_type_real(type));
    const int parts = swm_type_is_complex(vector.type) ? 2 : 1;
    char *values = swm_script_allocate(script, swm_times(vector.length, bytes));
    for (int64_t i = 0; values && i < vector.length; i++)
        for (int64_t part = 0; part < parts; part++) {
            const double x = real_at(vector.values, swm_type_real(vector.type), i * parts + part);
            const swm_scalar value = swm_float_scalar(type, x);
            memcpy(values + i * bytes + part * part_bytes, &value, (size_t)part_bytes);
        }
    return values;
}

const swm_node *swm_float_node(swm_nodes *nodes, swm_type type, double value) {
    return swm_number_node(nodes, type, swm_float_scalar(type, value));
}

const swm_node *swm_floats_node(swm_nodes *nodes, swm_type type, swm_binding vector) {
    return swm_vector_node(nodes, type, vector.length, swm_vector_as(nodes->script, vector, type));
}

/* ---- Nodes ---- */

void swm_convert(swm_call *call, swm_type type) {
    if (!swm_type_is_complex(type)) swm_need_real(call);
    call->data.node = swm_converted_node(call->nodes, call->data.node, type);
}

void swm_allow_unpacking(swm_call *call) {
    if (call->lowering->encoding == SWM_I12P)
        call->data.node = swm_storable_node(call->nodes, call->data.node);
}

void swm_apply(swm_call *call, const char *formula, const swm_node *a, const swm_node *b) {
    if (!swm_formula_find(formula, swm_data_type(call))) swm_need_real(call);
    call->data.node = swm_formula_node(call->nodes, formula, call->data.node, a, b);
}

void swm_add_operator(swm_call *call, swm_operator op) {
    call->data.node = swm_operator_node(call->nodes, call->data.node, op);
}

void swm_add_sink(swm_call *call, swm_sink sink) {
    call->data.node = swm_sink_node(call->nodes, call->data.node, sink);
}

swm_combination swm_prepare_combination(swm_call *call, swm_reduction reduction, int64_t terms) {
    const bool is_mean = reduction == SWM_MEAN;
    if (reduction == SWM_MIN || reduction == SWM_MAX) swm_need_real(call);
    if (is_mean && swm_reduced_type(call, SWM_SUM, terms) != SWM_I32)
        swm_convert(call, swm_float_type(call));
    return (swm_combination){reduction, swm_data_type(call),
                             swm_reduced_type(call, is_mean ? SWM_SUM : reduction, terms),
                             swm_reduced_type(call, reduction, terms)};
}

swm_fold swm_prepare_fold(swm_call *call, swm_reduction reduction, int64_t terms) {
    const swm_type type = swm_data_type(call);
    if (reduction != SWM_SUM && reduction != SWM_MEAN && reduction != SWM_STD) swm_need_real(call);
    /* A sum of wide integers could wrap. */
    if (reduction == SWM_MEAN && swm_type_is_integer(type) && swm_type_bits(type) > 16)
        swm_convert(call, SWM_F64);
    return (swm_fold){reduction, swm_data_type(call),
                      .output = swm_reduced_type(call, reduction, terms)};
}
