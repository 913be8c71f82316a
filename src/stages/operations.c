/* The signs of formulas: arithmetic and comparisons between numbers, vectors and data. */
#include "math/formulas.h"
#include "stages/missing.h"

#include <stdio.h>

#define reject(nodes, place, ...)                                                                  \
    swm_script_fail((nodes)->script, SWM_ERROR_PIPELINE, place, __VA_ARGS__)

static bool is_comparison(swm_operation operation) { return operation >= SWM_LESS; }

static bool is_complex(swm_value value) {
    if (value.kind == SWM_VALUE_NUMBER) return false;
    return swm_type_is_complex(value.kind == SWM_VALUE_VECTOR ? value.vector.type
                                                              : value.data.node->shape.type);
}

/* ---- With no data: worked out at once, in f64 ---- */

static cf64 operate_on_complex(swm_operation operation, cf64 left, cf64 right) {
    static cf64 (*const formulas[])(cf64, cf64, cf64) = {swm_add_cf64, swm_subtract_cf64,
                                                         swm_multiply_cf64, swm_divide_cf64};
    return formulas[operation](left, right, right);
}

/* A real side has no imaginary parts. */
typedef struct constants {
    const f64 *parts;
    int64_t pitch;
    bool is_complex;
} constants;

static constants constants_of(swm_script *script, const swm_value *value) {
    if (value->kind == SWM_VALUE_NUMBER) return (constants){&value->number.real, 0, false};
    const bool has_two = is_complex(*value);
    return (constants){swm_vector_as(script, value->vector, has_two ? SWM_CF64 : SWM_F64),
                       1 + has_two, has_two};
}

static cf64 constant_at(constants side, int64_t i) {
    return (cf64){side.parts[i * side.pitch], side.is_complex ? side.parts[i * side.pitch + 1] : 0};
}

static swm_value work_out(swm_nodes *nodes, const swm_term *term, swm_value left, swm_value right) {
    const int64_t length = (left.kind == SWM_VALUE_VECTOR ? left : right).vector.length;
    if (right.kind == SWM_VALUE_VECTOR && right.vector.length != length)
        reject(nodes, term->name,
               "the vectors have the lengths %" PRId64 " and %" PRId64 "; give two of one length",
               length, right.vector.length);
    const constants a = constants_of(nodes->script, &left), b = constants_of(nodes->script, &right);
    const swm_type type = a.is_complex || b.is_complex ? SWM_CF64 : SWM_F64;
    void *values = swm_script_allocate(nodes->script, swm_times(length, swm_type_bytes(type)));
    for (int64_t i = 0; values && i < length; i++) {
        if (type == SWM_CF64)
            ((cf64 *)values)[i] =
                operate_on_complex(term->operation, constant_at(a, i), constant_at(b, i));
        else
            ((f64 *)values)[i] =
                swm_operate(term->operation, constant_at(a, i).re, constant_at(b, i).re);
    }
    return (swm_value){SWM_VALUE_VECTOR, .vector = {"", type, values ? length : 0, values}};
}

/* ---- With data ---- */

static void check_axis(swm_nodes *nodes, swm_span place, const swm_node *left,
                       const swm_node *right, int axis) {
    const int64_t a = swm_length_of(left->shape, axis), b = swm_length_of(right->shape, axis);
    if (!swm_has_axis(left->shape.axes & right->shape.axes, axis)) return;
    if (axis == SWM_RECORDS ? swm_records_match(left, right) : a == b || a == 1 || b == 1) return;
    char lengths[64] = "different numbers of";
    if (a != SWM_UNKNOWN && b != SWM_UNKNOWN)
        (void)snprintf(lengths, sizeof lengths, "%" PRId64 " and %" PRId64, a, b);
    reject(nodes, place, "the two sides have %s %s; %s", lengths, swm_axis_name(axis),
           axis == SWM_CHANNELS ? "crop both to the same number"
                                : "a window keeps the length with edge=reflect or another edge=, "
                                  "or crop both to the same length");
}

/* Of two sides that both run along an axis, the one that says more of it labels the result. */
static int knowledge_of(const swm_meaning *m) {
    return m->grid.source ? 3 : m->ruler.step != 0 ? 2 : m->name != NULL;
}

swm_data swm_join_sides(swm_nodes *nodes, swm_span place, swm_data left, swm_data right) {
    swm_data joined = {.working = left.working == SWM_F64 ? SWM_F64 : right.working,
                       .has_missing = left.has_missing || right.has_missing,
                       .code = NAN};
    for (int axis = 0; axis < SWM_AXES; axis++) {
        check_axis(nodes, place, left.node, right.node, axis);
        const swm_shape own = left.node->shape, other = right.node->shape;
        const bool is_own = swm_has_axis(own.axes, axis) &&
                            (swm_length_of(own, axis) != 1 || swm_length_of(other, axis) == 1);
        const bool knows_less =
            swm_length_of(own, axis) == swm_length_of(other, axis) &&
            knowledge_of(left.meanings[axis]) < knowledge_of(right.meanings[axis]);
        joined.meanings[axis] = (is_own && !knows_less ? left : right).meanings[axis];
    }
    const swm_node *early = left.node->waits_for_end ? right.node : left.node;
    if (left.node->waits_for_end != right.node->waits_for_end &&
        early->shape.records == SWM_UNKNOWN)
        reject(nodes, place,
               "one side is known only at the end, so the other must be held until then, and this "
               "input does not "
               "tell its number of records; use a window, as in x - movmean(1000, records, "
               "reflect), or the first "
               "records, as in x - (crop(0, 1000, records) | mean(records))");
    return joined;
}

static void check_vector(swm_nodes *nodes, swm_span place, swm_binding vector, swm_shape shape) {
    if (vector.length == shape.samples || shape.samples == 1) return;
    reject(nodes, place,
           "the vector has a length of %" PRId64 "; give one value for each of the %" PRId64
           " samples",
           vector.length, shape.samples);
}

static const swm_node *node_of(swm_nodes *nodes, swm_value value, swm_type type) {
    switch (value.kind) {
    case SWM_VALUE_NUMBER: return swm_float_node(nodes, type, value.number.real);
    case SWM_VALUE_VECTOR: return swm_floats_node(nodes, type, value.vector);
    default: return swm_converted_node(nodes, value.data.node, type);
    }
}

static const swm_node *operation_node(swm_nodes *nodes, swm_operation operation, swm_value left,
                                      swm_value right, swm_type type) {
    static const char *const formulas[] = {"add",  "subtract", "multiply", "divide",
                                           "less", "at_most",  "greater",  "at_least"};
    /* The CPU's loops are quickest with the data first. */
    if (left.kind != SWM_VALUE_DATA && operation != SWM_SUBTRACT && operation != SWM_DIVIDE) {
        static const swm_operation mirrored[] = {
            [SWM_ADD] = SWM_ADD,      [SWM_MULTIPLY] = SWM_MULTIPLY,
            [SWM_LESS] = SWM_GREATER, [SWM_AT_MOST] = SWM_AT_LEAST,
            [SWM_GREATER] = SWM_LESS, [SWM_AT_LEAST] = SWM_AT_MOST};
        return operation_node(nodes, mirrored[operation], right, left, type);
    }
    const swm_node *x = node_of(nodes, left, type);
    /* A real factor needs half the work, and makes no NaN of an infinite part. */
    if (operation == SWM_MULTIPLY && right.kind == SWM_VALUE_NUMBER && swm_type_is_complex(type))
        return swm_formula_node(nodes, "scale", x, node_of(nodes, right, swm_type_real(type)),
                                NULL);
    return swm_formula_node(nodes, formulas[operation], x, node_of(nodes, right, type), NULL);
}

swm_value swm_lower_operation(swm_lowering *lowering, const swm_term *term, swm_value left,
                              swm_value right) {
    swm_nodes *nodes = &lowering->nodes;
    const bool has_complex = is_complex(left) || is_complex(right);
    if (left.kind == SWM_VALUE_DATA) left.data = swm_missing_as_nan(nodes, left.data);
    if (right.kind == SWM_VALUE_DATA) right.data = swm_missing_as_nan(nodes, right.data);
    if (has_complex && is_comparison(term->operation))
        reject(nodes, term->name,
               "complex values have no order; put abs, power, real or imag first");
    const swm_value *first = left.kind == SWM_VALUE_DATA ? &left : &right,
                    *other = first == &left ? &right : &left;
    if (first->kind != SWM_VALUE_DATA)
        return nodes->script->status == SWM_OK ? work_out(nodes, term, left, right) : *first;
    if (swm_is_peak_table(first->data.node) ||
        (other->kind == SWM_VALUE_DATA && swm_is_peak_table(other->data.node)))
        reject(nodes, term->name, "only histogram can follow peaks; put this formula before peaks");
    swm_value result = *first;
    if (other->kind == SWM_VALUE_DATA)
        result.data = swm_join_sides(nodes, term->name, left.data, right.data);
    if (other->kind == SWM_VALUE_VECTOR) {
        check_vector(nodes, term->name, other->vector, first->data.node->shape);
        if (other->vector.length != first->data.node->shape.samples)
            result.data.meanings[SWM_SAMPLES] = &swm_no_meaning;
    }
    nodes->place = term->whole;
    const swm_type working = result.data.working;
    result.data.node = operation_node(nodes, term->operation, left, right,
                                      has_complex ? swm_type_complex(working) : working);
    result.data.holds_codes = false;
    if (result.data.has_missing && is_comparison(term->operation)) {
        const swm_node *a = node_of(nodes, left, working);
        result.data.node =
            swm_nan_where(nodes, working, result.data.node, a, node_of(nodes, right, working));
    }
    return result;
}
