#include "stages/missing.h"

swm_data swm_missing_as_nan(swm_nodes *nodes, swm_data data) {
    if (!data.has_missing || isnan(data.code)) return data;
    const swm_type type = data.node->shape.type, real = swm_type_real(type);
    swm_scalar code = swm_float_scalar(real, data.code);
    if (swm_type_is_integer(type))
        swm_integer_scalar(type, swm_number_of(data.code).integer, &code);
    const char *formula = type != real ? "mark" : data.working == SWM_F32 ? "mark_f32" : "mark_f64";
    data.node =
        swm_formula_node(nodes, formula, data.node, swm_number_node(nodes, real, code), NULL);
    data.code = NAN;
    data.holds_codes = false;
    return data;
}

const swm_node *swm_nan_where(swm_nodes *nodes, swm_type type, const swm_node *x, const swm_node *a,
                              const swm_node *b) {
    x = swm_converted_node(nodes, x, type);
    a = swm_converted_node(nodes, a, type);
    return swm_formula_node(nodes, "unless_nan", x, a, swm_converted_node(nodes, b, type));
}

/* ---- Sums and means ---- */

static void apply_to_numbers(swm_call *call, const char *formula, double a, double b) {
    const swm_type real = swm_type_real(swm_data_type(call));
    const swm_node *first = swm_float_node(call->nodes, real, a);
    swm_apply(call, formula, first, swm_float_node(call->nodes, real, b));
}

/* The weight of the taps that lie beyond the ends: 1 less that of those within. In f32 the rounding
 * would be as large as the outermost. */
static const swm_node *weight_outside(swm_call call, const swm_combiner *combiner) {
    const swm_type real = swm_data_type(&call);
    apply_to_numbers(&call, "fill", 0, 0);
    apply_to_numbers(&call, "at_least", -INFINITY, 0);
    call.data.working = SWM_F64;
    swm_convert(&call, SWM_F64);
    combiner->add(&call, combiner, SWM_SUM);
    apply_to_numbers(&call, "scale", -1, 1);
    apply_to_numbers(&call, "threshold", 1e-12, 0);
    swm_convert(&call, real);
    return swm_formula_node(call.nodes, "pair", swm_float_node(call.nodes, real, 0), call.data.node,
                            NULL);
}

static void sum_real(swm_call *call, const swm_combiner *combiner, swm_reduction reduction) {
    const bool is_mean = reduction == SWM_MEAN || combiner->has_weights;
    /* A mean of pairs would divide twice for nothing. But their sum must not overflow. */
    const double weight = combiner->terms && is_mean ? 1 / swm_mean_headroom(combiner->terms) : 1;
    /* The edge gives pairs of zeros. So those stand for a value, and the missing ones count back.
     */
    const double less = combiner->terms && combiner->has_zero_edge ? weight : 0;
    const swm_node *outside =
        combiner->has_weights && combiner->has_zero_edge ? weight_outside(*call, combiner) : NULL;
    apply_to_numbers(call, "weigh", weight, less);
    combiner->add(call, combiner, combiner->terms ? SWM_SUM : reduction);
    if (outside) swm_apply(call, "add", outside, NULL);
    apply_to_numbers(call, is_mean ? "weighed_mean" : "weighed_sum", less * (double)combiner->terms,
                     combiner->least_weight);
}

static void sum_complex(swm_call *call, const swm_combiner *combiner, swm_reduction reduction) {
    apply_to_numbers(call, "mark", NAN, 0);
    swm_call imaginary = *call;
    swm_apply(&imaginary, "imag", NULL, NULL);
    sum_real(&imaginary, combiner, reduction);
    swm_apply(call, "real", NULL, NULL);
    sum_real(call, combiner, reduction);
    swm_apply(call, "pair", imaginary.data.node, NULL);
}

/* ---- Extremes ---- */

static void find_extreme(swm_call *call, const swm_combiner *combiner, swm_reduction reduction) {
    const bool is_max = reduction == SWM_MAX || reduction == SWM_ARGMAX;
    const swm_type type = swm_data_type(call) == SWM_F32 ? SWM_I32 : SWM_I64;
    swm_scalar loser;
    swm_integer_scalar(type, is_max ? INT64_MIN : INT64_MAX, &loser);
    const swm_node *missing = swm_number_node(call->nodes, type, loser);
    swm_apply(call, "rank", missing, NULL);
    swm_call extreme = *call;
    combiner->add(call, combiner, reduction);
    if (reduction == SWM_MIN || reduction == SWM_MAX) {
        swm_apply(call, "unrank", NULL, NULL);
        return;
    }
    combiner->add(&extreme, combiner, is_max ? SWM_MAX : SWM_MIN);
    swm_convert(&extreme, SWM_I64);
    swm_apply(call, "index_if_any", extreme.data.node,
              swm_number_node(call->nodes, SWM_I64,
                              (swm_scalar){.i64 = type == SWM_I32 ? loser.i32 : loser.i64}));
    call->data.has_missing = false;
}

void swm_combine(swm_call *call, const swm_combiner *combiner, swm_reduction reduction) {
    if (!call->data.has_missing || reduction == SWM_STD || swm_failed(call))
        combiner->add(call, combiner, reduction);
    else if (reduction != SWM_SUM && reduction != SWM_MEAN)
        find_extreme(call, combiner, reduction);
    else
        (swm_type_is_complex(swm_data_type(call)) ? sum_complex : sum_real)(call, combiner,
                                                                            reduction);
}

void swm_add_fold(swm_call *call, const swm_combiner *self, swm_reduction reduction) {
    swm_sink sink = *(const swm_sink *)self->parameters;
    const bool is_exact = sink.fold.output == SWM_F64;
    sink.fold =
        swm_prepare_fold(call, reduction, sink.kind == SWM_SINK_GROUPS ? sink.period : SWM_ENDLESS);
    if (is_exact) sink.fold.output = swm_type_is_complex(sink.fold.input) ? SWM_CF64 : SWM_F64;
    sink.fold.skips_nan = reduction == SWM_STD && call->data.has_missing;
    swm_add_sink(call, sink);
}
