/* What Python needs to know of a program, beyond the public description of its outputs. */
#include "extension.h"

#include "api/api.h"
#include "base/types.h"

/* ---- Memory ---- */

/* Upper bounds, for either back end, on the weights that are worked out for each result. */
enum { WEIGHT_BYTES_PER_INDEX = 128, MOST_WEIGHT_BYTES = 16 << 20 };

static int64_t vector_bytes(const swm_pass *pass) {
    const int64_t samples = swm_max(pass->samples, pass->row_samples);
    int64_t bytes = 0;
    for (int e = 0; e < swm_expression_count(pass); e++) {
        const swm_expression expression = swm_expression_at(pass, e);
        for (const swm_op *op = expression.ops; op < expression.ops + expression.count; op++)
            for (int i = 0; i < SWM_OPERANDS; i++)
                if (op->operands[i].kind == SWM_OPERAND_VECTOR)
                    bytes += samples * swm_type_bytes(op->operands[i].type);
    }
    return bytes;
}

static int64_t weight_bytes(const swm_operator *op) {
    const swm_footprint *f = &op->footprint;
    /* Twiddles, and at most as many again for a window or a spectrum. */
    if (op->is->kind == SWM_OPERATOR_TRANSFORM || op->is->kind == SWM_OPERATOR_CONVOLUTION)
        return 2 * op->transform.length * swm_type_bytes(op->work);
    if (op->taps) return f->terms * swm_type_bytes(swm_type_real(op->work));
    if (!f->length) return 0;
    const int64_t indices = swm_max(f->length, swm_footprint_advance(f, f->length));
    return swm_min(swm_times(indices, WEIGHT_BYTES_PER_INDEX), MOST_WEIGHT_BYTES);
}

int64_t program_bytes(const swm_program *program) {
    return swm_arena_bytes(program->graph.script.arena);
}

int64_t plan_bytes(const swm_plan *plan) {
    const swm_program *program = plan->program;
    int64_t bytes = program_bytes(program);
    for (int p = 0; p < program->pass_count; p++) {
        const swm_pass *pass = &program->passes[p];
        bytes += vector_bytes(pass);
        for (int i = 0; i < pass->operator_count; i++) bytes += weight_bytes(&pass->operators[i]);
    }
    return bytes;
}

/* ---- Where an axis comes from ---- */

/* A length with a large prime factor ends in an inverse transform whichever way it goes. The chirp
 * after that turns the way of the whole. */
static bool gives_frequencies(const swm_operator *op) {
    const void *chirp = op->transform.after;
    if (!chirp) return !op->transform.is_inverse;
    return op->work == SWM_CF32 ? ((const cf32 *)chirp)[1].im < 0 : ((const cf64 *)chirp)[1].im < 0;
}

static const char *made_by_operator(const swm_operator *op, int axis) {
    if (op->is->reshape && axis != SWM_CHANNELS) return axis == SWM_RECORDS ? "frame" : "segment";
    if (op->is->kind != SWM_OPERATOR_TRANSFORM || !swm_has_axis(op->axes, axis)) return NULL;
    return gives_frequencies(op) ? "transform" : "inverse";
}

/* What made the axis, if this node did; else NULL. */
static const char *maker_of(const swm_node *node, int axis) {
    if (node->kind == SWM_NODE_INPUT) return "input";
    if (node->kind == SWM_NODE_VECTOR) return "vector";
    if (node->kind == SWM_NODE_OPERATOR) return made_by_operator(&node->op, axis);
    if (node->kind != SWM_NODE_SINK || axis == SWM_CHANNELS) return NULL;
    const swm_sink *sink = &node->sink;
    if (sink->kind == SWM_SINK_CYCLE) return axis == SWM_RECORDS ? "cycle" : NULL;
    if (sink->kind != SWM_SINK_HISTOGRAM) return NULL;
    return !sink->record_bins.count ? "histogram" : axis == SWM_RECORDS ? "first" : "second";
}

/* The first of a node's inputs that has the axis and does not repeat along it, or else its first.
 */
static const swm_node *side_with(const swm_node *node, int axis) {
    for (int i = 0; i < SWM_OPERANDS && node->inputs[i]; i++) {
        const swm_shape side = node->inputs[i]->shape;
        if (swm_has_axis(side.axes, axis) && !swm_is_repeated(side, node->shape, axis))
            return node->inputs[i];
    }
    return node->inputs[0];
}

PyObject *describe_origin(const swm_program *program, int output, int axis) {
    const swm_node *node = program->graph.nodes.first;
    while (node->kind != SWM_NODE_OUTPUT || node->output != output) node = node->next;
    while (!maker_of(node, axis) && node->inputs[0]) {
        if (node->kind == SWM_NODE_TRANSPOSE) axis = swm_transposed_axis(axis);
        node = side_with(node, axis);
    }
    const char *maker = maker_of(node, axis);
    return PyUnicode_FromString(maker ? maker : "");
}
