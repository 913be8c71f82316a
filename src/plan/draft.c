/* Turns a draft into a pass. */
#include "plan/draft.h"

#include "base/types.h"
#include "plan/footprint.h"

/* An expression that can still be changed. */
typedef struct ops {
    swm_op *list;
    int count;
} ops;

static ops ops_of(swm_script *script, const swm_draft *draft, int expression) {
    int numbers[SWM_PASS_OPS] = {0}, count = 0;
    for (int i = 0; i < draft->op_count; i++)
        if (draft->ops[i].expression == expression) numbers[i] = count++;
    swm_op *list = swm_script_allocate(script, count * (int64_t)sizeof *list);
    for (int i = 0; list && i < draft->op_count; i++) {
        if (draft->ops[i].expression != expression) continue;
        swm_op *op = &list[numbers[i]];
        *op = draft->ops[i].op;
        for (swm_operand *operand = op->operands; operand < op->operands + SWM_OPERANDS; operand++)
            if (operand->kind == SWM_OPERAND_OP) operand->op = numbers[operand->op];
    }
    return (ops){list, list ? count : 0};
}

/* ---- What all sinks begin with is done once, on the last level ---- */

static bool ops_match(const swm_op *a, const swm_op *b) {
    bool match = a->kind == b->kind && a->formula == b->formula && a->index == b->index &&
                 a->axis == b->axis;
    for (int i = 0; i < SWM_OPERANDS; i++)
        match &= swm_operands_match(a->operands[i], b->operands[i]);
    return match;
}

/* Whether the ops from `first` on need only the value of the one before. */
static bool can_cut(ops expression, int first) {
    for (const swm_op *op = expression.list + first; op < expression.list + expression.count; op++)
        for (const swm_operand *operand = op->operands; operand < op->operands + SWM_OPERANDS;
             operand++)
            if (operand->kind == SWM_OPERAND_ENTRY ||
                (operand->kind == SWM_OPERAND_OP && operand->op < first - 1))
                return false;
    return true;
}

static int shared_ops(const ops *expressions, int count) {
    int shared = 0;
    for (int length = 1; length <= expressions[0].count; length++) {
        const swm_op *last = &expressions[0].list[length - 1];
        bool cuts = true;
        for (const ops *own = expressions; own < expressions + count; own++) {
            if (own->count < length || last->kind == SWM_OP_ROW_FOLD ||
                !ops_match(&own->list[length - 1], last))
                return shared;
            cuts &= can_cut(*own, length);
        }
        if (cuts) shared = length;
    }
    return shared;
}

static swm_expression without_first(ops expression, int count) {
    for (swm_op *op = expression.list + count; op < expression.list + expression.count; op++)
        for (swm_operand *operand = op->operands; operand < op->operands + SWM_OPERANDS; operand++)
            if (operand->kind == SWM_OPERAND_OP && (operand->op -= count) < 0)
                *operand = (swm_operand){SWM_OPERAND_ENTRY, .type = operand->type};
    return (swm_expression){expression.list + count, expression.count - count};
}

static void add_sinks(swm_script *script, const swm_draft *draft, swm_pass *pass) {
    ops expressions[SWM_PASS_ROW_FOLDS + SWM_PASS_SINKS] = {0};
    swm_sink *sinks[SWM_PASS_ROW_FOLDS + SWM_PASS_SINKS];
    const int count = draft->row_fold_count + draft->sink_count;
    for (int i = 0; i < count; i++) {
        const int s = i - draft->row_fold_count;
        const swm_traced_sink *traced = s < 0 ? &draft->row_folds[i] : &draft->sinks[s];
        sinks[i] = s < 0 ? &pass->row_folds[i] : &pass->sinks[s];
        *sinks[i] = traced->sink;
        if (s < 0) sinks[i]->input = traced->sink.fold.input;
        expressions[i] = ops_of(script, draft, traced->expression);
    }
    if (script->status != SWM_OK) return;
    const int shared = shared_ops(expressions, count);
    pass->levels[pass->operator_count] = (swm_expression){expressions[0].list, shared};
    for (int i = 0; i < count; i++) sinks[i]->expression = without_first(expressions[i], shared);
}

/* ---- Shapes ---- */

static int64_t records_of(const swm_demand *demand, const swm_input *input) {
    const swm_node_status *status = demand->nodes;
    while (!status->is_made || status->source != input->source) status++;
    const int64_t records =
        input->is_transposed ? status->node->shape.samples : status->node->shape.records;
    return records == SWM_UNKNOWN ? SWM_UNKNOWN
                                  : swm_input_arrival(input, (swm_arrival){records, true}).records;
}

swm_pass swm_draft_finish(swm_script *script, const swm_demand *demand, const swm_draft *draft) {
    const int last = draft->operator_count;
    swm_pass pass = {
        .input_count = draft->input_count,
        .reads_main = draft->reads_main,
        .records = records_of(demand, &draft->inputs[0]),
        .channels = draft->sinks[0].sink.kind == SWM_SINK_CHANNELS ? 1 : draft->domain.channels,
        .samples = draft->domain.samples,
        .operator_count = last,
        .row_samples = draft->domain.samples,
        .rows = draft->domain.records,
        .row_fold_count = draft->row_fold_count,
        .sink_count = draft->sink_count};
    for (int i = 0; i < draft->input_count; i++) {
        pass.inputs[i] = draft->inputs[i];
        pass.inputs[i].level = last - draft->inputs[i].level;
    }
    for (int level = 0; level < last; level++) {
        const swm_node *node = draft->operators[last - 1 - level].node;
        const ops feeding = ops_of(script, draft, last - level);
        pass.levels[level] = (swm_expression){feeding.list, feeding.count};
        const swm_fusion *fusion = demand->fusion;
        pass.operators[level] = fusion && fusion->quickest ? fusion->quickest(&node->op) : node->op;
        if (draft->pair[0])
            node->op.is->pair(&draft->pair[0]->op, &draft->pair[1]->op, &pass.operators[level]);
    }
    for (int level = last - 1; level >= 0; level--) {
        const swm_node *node = draft->operators[last - 1 - level].node;
        if (swm_has_axis(swm_moved_axes(&node->op), SWM_SAMPLES))
            pass.samples = swm_turns_samples(node) ? 1 : node->inputs[0]->shape.samples;
    }
    add_sinks(script, draft, &pass);
    pass.row_type = swm_expression_type(pass.levels[last],
                                        last > 0 ? pass.operators[last - 1].output
                                                 : swm_type_decoded(pass.inputs[0].encoding));
    return pass;
}
