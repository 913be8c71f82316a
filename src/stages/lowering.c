/* The checks, type rules and steps that the families of stages share. */
#include "stages/stage.h"

#include <stdio.h>

swm_flow swm_flow_of(swm_shape input) {
    input.type = swm_type_decoded(input.type);
    const swm_type part = swm_type_real(input.type);
    const bool fits_f32 = part == SWM_F32 || swm_type_bits(part) <= 16;
    return (swm_flow){.shape = input,
                      .working = fits_f32 ? SWM_F32 : SWM_F64,
                      .record_grid = {input.axes & SWM_AXIS_RECORDS, 0, 1},
                      .sample_grid = {input.axes & SWM_AXIS_SAMPLES, 0, 1}};
}

/* ---- Checks ---- */

void swm_need_axis(swm_site *site, unsigned axis) {
    if (site->flow.shape.axes & axis) return;
    const unsigned other = (SWM_AXIS_RECORDS | SWM_AXIS_SAMPLES) & ~axis;
    if (!(site->flow.shape.axes & other))
        swm_reject(site, "axis",
                   "the records and samples axes are both gone here; put this stage before the "
                   "reduction");
    swm_reject(site, "axis",
               "the data has no %s axis here, only %s; work along %s, put transpose first to turn "
               "them into %s, or put this stage before any reduction of %s",
               swm_axis_name(axis), swm_axis_name(other), swm_axis_name(other), swm_axis_name(axis),
               swm_axis_name(axis));
}

void swm_need_real(swm_site *site) {
    if (swm_type_is_complex(swm_data_type(site)))
        swm_reject(site, "", "the data is complex (%s) here; put abs, power, real or imag first",
                   swm_type_name(swm_data_type(site)));
}

void swm_need_record_count(swm_site *site) {
    if (site->flow.shape.records == SWM_UNKNOWN)
        swm_reject(site, "records",
                   "the number of records must be known beforehand, and this input does not tell "
                   "it; read a file or an array instead, or give a stream its records");
}

void swm_need_values(swm_site *site, unsigned axis) {
    if (swm_length(site, axis) == 0)
        swm_script_fail(site->script, SWM_ERROR_DATA, site->call->whole,
                        "%s of nothing: no %s reach it", site->stage->info.name,
                        swm_axis_name(axis));
}

/* ---- Types and values ---- */

swm_type swm_complex_type(swm_type real) { return real == SWM_F32 ? SWM_CF32 : SWM_CF64; }

swm_type swm_float_type(const swm_site *site) {
    const swm_type real = site->flow.working;
    return swm_type_is_complex(swm_data_type(site)) ? swm_complex_type(real) : real;
}

swm_type swm_reduced_type(const swm_site *site, swm_reduction reduction, int64_t terms) {
    const swm_type type = swm_data_type(site);
    switch (reduction) {
    case SWM_SUM:
        if (!swm_type_is_integer(type)) return type;
        return swm_type_bits(type) <= 16 && terms <= 32768 ? SWM_I32 : SWM_I64;
    case SWM_MEAN: return swm_float_type(site);
    case SWM_STD: return site->flow.working;
    case SWM_ARGMIN:
    case SWM_ARGMAX: return SWM_I64;
    default: return type;
    }
}

swm_scalar swm_float_scalar(swm_type type, double value) {
    swm_scalar scalar = {.f64 = type == SWM_F32 ? 0 : value};
    if (type == SWM_F32) scalar.f32 = (f32)value;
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

double swm_rounded(const swm_site *site, double value) {
    return swm_data_type(site) == SWM_F32 ? (f32)value : value;
}

/* ---- Shapes ---- */

static swm_grid *set_length(swm_flow *flow, unsigned axis, int64_t length) {
    *(axis == SWM_AXIS_RECORDS ? &flow->shape.records : &flow->shape.samples) = length;
    return axis == SWM_AXIS_RECORDS ? &flow->record_grid : &flow->sample_grid;
}

void swm_resample(swm_site *site, unsigned axis, int64_t length, double first, double step) {
    swm_grid *grid = set_length(&site->flow, axis, length);
    grid->origin += first * grid->step;
    grid->step *= step;
}

void swm_replace_axis(swm_site *site, unsigned axis, int64_t length) {
    *set_length(&site->flow, axis, length) = (swm_grid){0, 0, 1};
    site->flow.shape.axes |= axis;
}

void swm_remove_axis(swm_site *site, unsigned axis) {
    swm_replace_axis(site, axis, 1);
    site->flow.shape.axes &= ~axis;
}

/* ---- Steps ---- */

void swm_emit(swm_site *site, swm_step step, swm_type type) {
    swm_shape *shape = &site->flow.shape;
    const int64_t values = swm_times(shape->channels, shape->samples);
    if (swm_times(swm_times(values, swm_max(shape->records, 1)), swm_type_bytes(type)) >=
        SWM_TOO_LARGE)
        swm_reject(site, "", "the result would be too large, at over 2^61 bytes");
    if (swm_failed(site)) return;
    shape->type = type;
    step.result = *shape;
    step.begins_stage = site->step_count == 0;
    site->steps[site->step_count++] = step;
}

static void emit_if_any(swm_site *site, swm_op op) {
    if (op.formula) swm_emit(site, (swm_step){.kind = SWM_STEP_OP, .op = op}, op.formula->output);
}

void swm_emit_op(swm_site *site, const char *formula, swm_op op) {
    op.formula = swm_formula_find(formula, swm_data_type(site));
    if (!op.formula) swm_need_real(site);
    emit_if_any(site, op);
}

swm_op swm_conversion(const swm_site *site, swm_type type) {
    if (type == swm_data_type(site)) return (swm_op){0};
    char name[16];
    (void)snprintf(name, sizeof name, "to_%s", swm_type_name(type));
    return (swm_op){.formula = swm_formula_find(name, swm_data_type(site))};
}

void swm_convert(swm_site *site, swm_type type) {
    if (!swm_type_is_complex(type)) swm_need_real(site);
    emit_if_any(site, swm_conversion(site, type));
}

swm_slide swm_plain_slide(swm_site *site, swm_slide_kind kind, swm_reduction reduction,
                          int64_t terms) {
    const bool is_mean = reduction == SWM_MEAN;
    if (reduction == SWM_MIN || reduction == SWM_MAX) swm_need_real(site);
    if (is_mean && swm_reduced_type(site, SWM_SUM, terms) != SWM_I32)
        swm_convert(site, swm_float_type(site));
    return (swm_slide){.kind = kind,
                       .reduction = reduction,
                       .input = swm_data_type(site),
                       .work = swm_reduced_type(site, is_mean ? SWM_SUM : reduction, terms),
                       .output = swm_reduced_type(site, reduction, terms),
                       .terms = terms,
                       .step = 1};
}
