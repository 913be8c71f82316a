/* A draft is a pass under construction. It is traced from each sink back through the graph to nodes
 * that have been made, and is a plain value: a copy can go its own way. */
#ifndef SWM_PLAN_DRAFT_H
#define SWM_PLAN_DRAFT_H

#include "plan/demand.h"

/* Which of a node's values the pass needs. Crops, shifts and transposes cost nothing, since they
 * only change this on the way back. */
typedef struct swm_trace_view {
    swm_axis_view along[SWM_AXES]; /* by the pass's axes */
    bool is_transposed;
    swm_operand displacement; /* that adds to the shift along `displaced_axis` */
    int displaced_axis;
    const swm_node *moved;   /* the input of the last shift or transpose on the way */
    const swm_node *cropped; /* the first crop on the way */
} swm_trace_view;

/* Ops are traced into one list. Each belongs to the expression of that number; the first few are
 * those before the operators, by their depth: 1 feeds the last operator, and 2 the one before. */
typedef struct swm_traced_op {
    swm_op op;
    int expression;
    const swm_node *node;
    swm_trace_view view;
} swm_traced_op;

typedef struct swm_traced_sink {
    swm_sink sink;
    int expression;
    const swm_node *node; /* that it makes */
    swm_trace_view view;
    const swm_node *taken; /* whose values it takes */
    unsigned inputs;       /* a bit for each that it loads itself */
} swm_traced_sink;

typedef struct swm_draft {
    swm_shape domain;                  /* of the rows */
    swm_input inputs[SWM_PASS_INPUTS]; /* whose `level` is still a depth */
    int input_count;
    bool has_main, reads_main;
    swm_traced_op ops[SWM_PASS_OPS + 1]; /* until the main input is chosen, it too is loaded */
    int op_count, expression_count;
    struct {
        const swm_node *node;
        swm_trace_view view;
    } operators[SWM_PASS_OPERATORS]; /* the last first */
    int operator_count;
    /* NULL, or two operators' nodes that are one operator in the pass, the one with more terms
     * first.
     */
    const swm_node *pair[2];
    swm_traced_sink row_folds[SWM_PASS_ROW_FOLDS], sinks[SWM_PASS_SINKS];
    int row_fold_count, sink_count;
} swm_draft;

/* Whether an operator's node makes its input's samples into channels. */
static inline bool swm_turns_samples(const swm_node *node) {
    return node->shape.channels != node->inputs[0]->shape.channels;
}

/* trace.c: starts a draft whose sink makes `node`: an output, what only a sink can make, or any
 * other node, which it then stores. Gives NULL, or a node that has to be made first. */
const swm_node *swm_draft_start(const swm_demand *demand, const swm_node *node, swm_draft *draft);
/* Adds a sink for another node, if that can share the pass. Otherwise changes nothing. */
bool swm_draft_add(const swm_demand *demand, const swm_node *node, swm_draft *draft);

/* draft.c: its sinks still lack their sources. */
swm_pass swm_draft_finish(swm_script *script, const swm_demand *demand, const swm_draft *draft);

#endif
