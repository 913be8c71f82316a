/* Traces a sink's expression back through the graph, as far as the rules of pass.h allow. */
#include "plan/draft.h"

#include "base/types.h"

typedef struct tracer {
    const swm_demand *demand;
    swm_draft *draft;
    const swm_sink *sink;
    const swm_node *target; /* what the sink makes */
    const swm_node *own;    /* the one stage's result that an unfused pass may compute */
    int expression, depth;
    bool is_joining;  /* the draft has a sink already, so its operators are settled */
    bool shares_work; /* with that sink */
    bool is_stuck;
    const swm_node
        *blocker; /* once stuck: what to make first, or NULL while that is being sought */
} tracer;

static const swm_operand nothing = {0};
static const swm_axis_view all = {.stop = SWM_ENDLESS};

static swm_operand block(tracer *t, const swm_node *node) {
    if (!t->is_stuck) t->blocker = node;
    t->is_stuck = true;
    return nothing;
}

/* ---- Views ---- */

static bool axis_views_match(const swm_axis_view *a, const swm_axis_view *b) {
    return a->first == b->first && a->stop == b->stop && a->trim == b->trim &&
           a->shift == b->shift && a->before == b->before && a->after == b->after &&
           a->repeats == b->repeats;
}

static bool all_match(const swm_axis_view *a, const swm_axis_view *b) {
    for (int axis = 0; axis < SWM_AXES; axis++)
        if (!axis_views_match(&a[axis], &b[axis])) return false;
    return true;
}

static bool views_match(const swm_trace_view *a, const swm_trace_view *b) {
    return all_match(a->along, b->along) && a->is_transposed == b->is_transposed &&
           swm_operands_match(a->displacement, b->displacement);
}

/* The view of an input of `node`, which may repeat along some axes. */
static swm_trace_view view_of_side(swm_trace_view view, const swm_node *side,
                                   const swm_node *node) {
    for (int axis = 0; axis < SWM_AXES; axis++) {
        if (view.is_transposed || !swm_is_repeated(side->shape, node->shape, axis)) continue;
        view.along[axis] = (swm_axis_view){.stop = SWM_ENDLESS, .repeats = true};
        if (axis == view.displaced_axis) view.displacement = nothing;
    }
    return view;
}

/* ---- Ops ---- */

static swm_operand emit(tracer *t, swm_op op, const swm_node *node, const swm_trace_view *view) {
    swm_draft *d = t->draft;
    if (t->is_stuck || d->op_count == SWM_PASS_OPS + !d->has_main) return block(t, NULL);
    op.type = node->shape.type;
    d->ops[d->op_count] = (swm_traced_op){op, t->expression, node, *view};
    return (swm_operand){SWM_OPERAND_OP, op.type, .op = d->op_count++};
}

static swm_input input_of(const tracer *t, const swm_node *node, const swm_trace_view *view) {
    const swm_layout *layout = &t->demand->graph->input;
    const bool is_input = node->kind == SWM_NODE_INPUT;
    swm_input input = {t->demand->nodes[node->index].source,
                       is_input ? layout->shape.type : node->shape.type,
                       is_input && layout->big_endian, view->is_transposed, .level = t->depth};
    const int64_t value = swm_type_bytes(input.encoding),
                  line = swm_times(node->shape.samples, value);
    input.planned_strides[view->is_transposed ? SWM_SAMPLES : SWM_RECORDS] =
        is_input ? layout->record_stride : swm_times(node->shape.channels, line);
    input.planned_strides[SWM_CHANNELS] = is_input ? layout->channel_stride : line;
    input.planned_strides[view->is_transposed ? SWM_RECORDS : SWM_SAMPLES] =
        is_input ? layout->sample_stride : value;
    const swm_shape shape = view->is_transposed ? swm_transposed_shape(node->shape) : node->shape;
    for (int axis = 0; axis < SWM_AXES; axis++) {
        swm_axis_view *along = &input.along[axis];
        *along = view->along[axis];
        if (axis == SWM_RECORDS) continue;
        along->stop =
            swm_max(swm_min(along->stop, swm_length_of(shape, axis) - along->trim), along->first);
        along->trim = 0;
    }
    return input;
}

/* Gives the input's number, or -1 if there is no room. A place is kept for the main one. */
static int find_input(tracer *t, const swm_input *input) {
    swm_draft *d = t->draft;
    bool has_source = !t->is_joining;
    for (int i = 0; i < d->input_count; i++) {
        const swm_input *known = &d->inputs[i];
        has_source |= known->source == input->source;
        if (known->source == input->source && known->level == input->level &&
            known->is_transposed == input->is_transposed && all_match(known->along, input->along)) {
            t->shares_work |= d->operator_count == 0 && !input->along[SWM_RECORDS].repeats;
            return i;
        }
    }
    if (!has_source || d->input_count == SWM_PASS_INPUTS - !d->has_main) return -1;
    d->inputs[d->input_count] = *input;
    return d->input_count++;
}

static swm_operand load(tracer *t, const swm_node *node, const swm_trace_view *view) {
    const swm_input input = input_of(t, node, view);
    /* Formulas give the same after a transpose, but then their input is what is held. */
    if (view->is_transposed &&
        swm_type_bits(input.encoding) > swm_type_bits(view->moved->shape.type))
        return block(t, view->moved);
    /* Packed values have strides in half bytes, which a job's rows cannot have. */
    if (input.encoding == SWM_I12P && (view->is_transposed || t->sink->kind == SWM_SINK_CHANNELS))
        return block(t, NULL);
    const int index = find_input(t, &input);
    if (index < 0) return block(t, NULL);
    t->draft->sinks[t->draft->sink_count - 1].inputs |= 1U << index;
    if (index > 0 || !t->draft->has_main)
        return emit(t,
                    (swm_op){SWM_OP_LOAD, .index = index, .axis = view->displaced_axis,
                             .operands = {view->displacement}},
                    node, view);
    t->draft->reads_main = true;
    return (swm_operand){SWM_OPERAND_ENTRY, .type = node->shape.type};
}

/* ---- Each kind of node ---- */

static swm_operand trace(tracer *t, const swm_node *node, swm_trace_view view);

static swm_operand trace_vector(tracer *t, const swm_node *node, const swm_trace_view *view) {
    const swm_axis_view *across = &view->along[SWM_SAMPLES];
    if (view->is_transposed || swm_is_shifted(across)) return block(t, view->moved);
    return (swm_operand){SWM_OPERAND_VECTOR, node->shape.type,
                         .vector = (const char *)node->vector +
                                   across->first * swm_type_bytes(node->shape.type)};
}

static swm_operand trace_tone(tracer *t, const swm_node *node, const swm_trace_view *view) {
    const swm_axis_view *along = &view->along[node->tone.axis];
    if (swm_is_shifted(along)) return block(t, view->moved);
    swm_op op = {SWM_OP_TONE, .axis = node->tone.axis};
    const i64 numbers[SWM_OPERANDS] = {node->tone.high, node->tone.low, along->first};
    for (int i = 0; i < SWM_OPERANDS; i++)
        op.operands[i] = (swm_operand){SWM_OPERAND_NUMBER, SWM_I64, .number.i64 = numbers[i]};
    return emit(t, op, node, view);
}

static swm_operand trace_formula(tracer *t, const swm_node *node, const swm_trace_view *view) {
    swm_op op = {SWM_OP_FORMULA, .formula = node->formula};
    for (int i = 0; i < SWM_OPERANDS && node->inputs[i]; i++) {
        const swm_node *side = node->inputs[i];
        if (view->is_transposed && i > 0 && side->kind != SWM_NODE_NUMBER)
            return block(t, view->moved);
        /* A vector is read at the pass's own sample, so it cannot repeat. */
        if (side->kind == SWM_NODE_VECTOR && view->along[SWM_SAMPLES].repeats)
            return block(t, node);
        if (side->kind == SWM_NODE_TONE && view->along[side->tone.axis].repeats)
            return block(t, node);
        op.operands[i] = side->kind == SWM_NODE_TONE
                             ? trace_tone(t, side, view)
                             : trace(t, side, view_of_side(*view, side, node));
    }
    return emit(t, op, node, view);
}

static swm_operand trace_crop(tracer *t, const swm_node *node, swm_trace_view view) {
    if (view.is_transposed) return block(t, view.moved);
    const swm_crop *crop = &node->crop;
    swm_axis_view *along = &view.along[crop->axis];
    along->stop = swm_min(crop->stop - (crop->stop < SWM_ENDLESS ? along->trim : 0),
                          crop->start + along->stop);
    along->first = swm_min(along->first + crop->start, SWM_ENDLESS);
    along->stop = swm_max(along->stop, along->first);
    along->trim += crop->trim;
    if (!view.cropped) view.cropped = node;
    return trace(t, node->inputs[0], view);
}

/* Any input with that shift tells where it leaves the axis, since they all have one length. */
static int input_with_shift(const tracer *t, const swm_axis_view *along, int axis) {
    int index = 0;
    for (const swm_input *input = t->draft->inputs; index < t->draft->input_count;
         input++, index++) {
        const swm_axis_view *own = &input->along[axis];
        if (input->level == t->depth && own->shift == along->shift &&
            own->before == along->before && own->after == along->after)
            break;
    }
    return index;
}

static swm_operand trace_shift(tracer *t, const swm_node *node, const swm_trace_view *outer) {
    const swm_shift *shift = &node->shift;
    const swm_node *x = node->inputs[0], *by = node->inputs[1];
    const bool bars_shifts = t->sink->kind == SWM_SINK_CYCLE || t->sink->kind == SWM_SINK_CHANNELS;
    if (outer->is_transposed) return block(t, outer->moved);
    if (!axis_views_match(&outer->along[shift->axis], &all) ||
        (shift->axis == SWM_RECORDS && bars_shifts) ||
        (by && (outer->displacement.kind || outer->along[SWM_SAMPLES].repeats)))
        return block(t, node);
    swm_trace_view view = *outer;
    swm_axis_view *along = &view.along[shift->axis];
    *along = (swm_axis_view){.stop = SWM_ENDLESS,
                             .shift = shift->by,
                             .before = swm_max(shift->by + shift->most, 0),
                             .after = swm_max(-shift->by - shift->least, 0)};
    if (!swm_is_shifted(along)) return trace(t, x, *outer);
    const swm_operand displacement = by ? trace(t, by, view_of_side(*outer, by, node)) : nothing;
    const swm_axis_view own = *along;
    /* A shift that picks one value has lost its axis, but x does not repeat along that. */
    view = view_of_side(view, x, node);
    *along = own;
    if (by) view.displacement = displacement, view.displaced_axis = shift->axis;
    view.moved = x;
    const swm_operand value = trace(t, x, view);
    if (!shift->blanks) return value;
    return emit(t,
                (swm_op){SWM_OP_BLANK, .index = input_with_shift(t, &own, shift->axis),
                         .axis = shift->axis, .operands = {displacement, value}},
                node, outer);
}

static swm_operand trace_transpose(tracer *t, const swm_node *node, swm_trace_view view) {
    if (view.is_transposed) return block(t, view.moved);
    /* Shifted inputs are read a value at a time, which across the records wastes most of each load.
     */
    if (swm_is_shifted(&view.along[SWM_SAMPLES])) return block(t, node);
    view.is_transposed = true;
    view.moved = node->inputs[0];
    return trace(t, node->inputs[0], view);
}

static void trace_expression(tracer *t, int expression, int depth, const swm_node *node,
                             swm_trace_view view) {
    const int outer_expression = t->expression, outer_depth = t->depth;
    t->expression = expression;
    t->depth = depth;
    view.cropped = NULL;
    trace(t, node, view);
    t->expression = outer_expression;
    t->depth = outer_depth;
}

/* Whether the view only crops, and only along axes that are not among `axes`. */
static bool is_plain(const swm_trace_view *view, unsigned axes) {
    for (int axis = 0; axis < SWM_AXES; axis++) {
        const swm_axis_view *along = &view->along[axis];
        if (swm_has_axis(axes, axis) ? !axis_views_match(along, &all)
                                     : along->repeats || swm_is_shifted(along))
            return false;
    }
    return !view->is_transposed;
}

static bool can_take_operator(const tracer *t, const swm_node *node, const swm_trace_view *view) {
    const swm_draft *d = t->draft;
    if (t->is_joining || t->depth == SWM_PASS_OPERATORS ||
        t->expression != (t->depth ? t->depth : d->sinks[0].expression) || d->row_fold_count ||
        !is_plain(view, swm_moved_axes(&node->op)) || t->sink->kind == SWM_SINK_CHANNELS ||
        (swm_sink_has_batches(t->sink) && swm_has_axis(node->op.axes, SWM_RECORDS)))
        return false;
    const swm_node *later = t->depth ? d->operators[t->depth - 1].node : NULL;
    const swm_fusion *fusion = t->demand->fusion;
    /* Only a back end knows whether it has room for a transform after another operator. */
    if (later &&
        !(swm_can_follow(&node->op, &later->op) &&
          (fusion ? fusion->can_follow(&node->op, &later->op) : !later->op.footprint.is_block)))
        return false;
    /* Unless a further sink can store its results, it must not be wanted for anything else. */
    const swm_node *only_use = later                           ? later
                               : swm_sink_is_solitary(t->sink) ? t->target
                                                               : view->cropped;
    if (only_use) swm_mark_wanted(t->demand, only_use);
    return !only_use || !t->demand->nodes[node->index].is_wanted;
}

/* Whether a node and the pass's only operator make a pair. Just the first trace finds new ones. */
static bool pairs_up(const tracer *t, const swm_node *node) {
    swm_draft *d = t->draft;
    const swm_node *first = d->operators[0].node;
    const swm_fusion *fusion = t->demand->fusion;
    if (d->pair[0]) return node == d->pair[0] || node == d->pair[1];
    swm_operator both;
    if (d->has_main || d->operator_count > 1 || !fusion || !fusion->takes_pair ||
        node->inputs[0] != first->inputs[0] || !node->op.is->pair ||
        !node->op.is->pair(&node->op, &first->op, &both) || !fusion->takes_pair(&both))
        return false;
    const bool is_shorter = node->op.footprint.terms == both.paired_terms;
    d->pair[is_shorter] = node;
    d->pair[!is_shorter] = first;
    return true;
}

static bool can_feed_sink(const tracer *t, const swm_node *node) {
    const swm_fusion *fusion = t->demand->fusion;
    return t->sink->kind == SWM_SINK_STORE || !fusion || !fusion->can_feed ||
           fusion->can_feed(&node->op, t->sink);
}

static swm_operand trace_operator(tracer *t, const swm_node *node, const swm_trace_view *view) {
    swm_draft *d = t->draft;
    if (t->depth == 0 && !can_feed_sink(t, node)) return block(t, node);
    if (t->depth < d->operator_count) {
        if (!views_match(&d->operators[t->depth].view, view) ||
            (d->operators[t->depth].node != node && (t->depth > 0 || !pairs_up(t, node))))
            return block(t, node);
    } else {
        /* Stored frames would repeat their overlap. What is made of them is no larger, and often
         * smaller. */
        const bool keeps_view =
            t->depth > 0 && node->op.is->reshape && swm_sink_has_batches(t->sink);
        if (!can_take_operator(t, node, view))
            return block(t, keeps_view ? d->operators[t->depth - 1].node : node);
        d->operators[d->operator_count].node = node;
        d->operators[d->operator_count++].view = *view;
        trace_expression(t, t->depth + 1, t->depth + 1, node->inputs[0], *view);
    }
    t->shares_work = true;
    if (!d->pair[0]) return (swm_operand){SWM_OPERAND_ENTRY, .type = node->shape.type};
    const swm_type type = swm_type_complex(node->shape.type);
    return emit(t,
                (swm_op){SWM_OP_FORMULA,
                         .formula = swm_formula_find(node == d->pair[0] ? "real" : "imag", type),
                         .operands = {{SWM_OPERAND_ENTRY, .type = type}}},
                node, view);
}

/* What only a sink can make has to be made first, unless the pass can fold its own rows. */
static swm_operand trace_sink(tracer *t, const swm_node *node, const swm_trace_view *outer) {
    swm_draft *d = t->draft;
    const swm_node *x = node->inputs[0];
    swm_trace_view view = *outer;
    view.along[SWM_SAMPLES] = all;
    if (node->kind != SWM_NODE_SINK || node->sink.kind != SWM_SINK_SAMPLES || !t->demand->fusion ||
        !t->demand->fusion->can_fold_rows || d->operator_count ||
        !outer->along[SWM_SAMPLES].repeats || !is_plain(&view, 0) ||
        x->shape.samples != d->domain.samples ||
        !t->demand->fusion->can_fold_rows(x->shape.samples, swm_type_bytes(x->shape.type)))
        return block(t, node);
    int index = 0;
    while (index < d->row_fold_count &&
           (d->row_folds[index].node != node || !views_match(&d->row_folds[index].view, &view)))
        index++;
    if (index == d->row_fold_count) {
        const int expression = d->expression_count++;
        trace_expression(t, expression, 0, x, view);
        index = d->row_fold_count;
        if (index == SWM_PASS_ROW_FOLDS) return block(t, node);
        d->row_folds[d->row_fold_count++] =
            (swm_traced_sink){node->sink, expression, node, .view = view};
    }
    return emit(t, (swm_op){SWM_OP_ROW_FOLD, .index = index}, node, outer);
}

static swm_operand trace_unmade(tracer *t, const swm_node *node, swm_trace_view view) {
    swm_sink sink;
    if (!t->demand->fusion && node->ends_stage && node != t->own) return block(t, node);
    if (swm_needs_sink(t->demand, node, &sink)) return trace_sink(t, node, &view);
    switch (node->kind) {
    case SWM_NODE_FORMULA: return trace_formula(t, node, &view);
    case SWM_NODE_CROP: return trace_crop(t, node, view);
    case SWM_NODE_SHIFT: return trace_shift(t, node, &view);
    case SWM_NODE_TRANSPOSE: return trace_transpose(t, node, view);
    default: return trace_operator(t, node, &view);
    }
}

static bool is_constant(const swm_node *node) {
    return node->kind == SWM_NODE_NUMBER || node->kind == SWM_NODE_VECTOR ||
           node->kind == SWM_NODE_TONE;
}

static swm_operand trace(tracer *t, const swm_node *node, swm_trace_view view) {
    if (t->is_stuck) return nothing;
    if (node->kind == SWM_NODE_NUMBER)
        return (swm_operand){SWM_OPERAND_NUMBER, node->shape.type, .number = node->number};
    if (node->kind == SWM_NODE_VECTOR) return trace_vector(t, node, &view);
    for (int i = 0; i < t->draft->op_count; i++) {
        const swm_traced_op *known = &t->draft->ops[i];
        if (known->expression == t->expression && known->node == node &&
            views_match(&known->view, &view))
            return (swm_operand){SWM_OPERAND_OP, node->shape.type, .op = i};
    }
    if (swm_is_made(t->demand, node)) return load(t, node, &view);
    const swm_operand value = trace_unmade(t, node, view);
    /* Where the pass ran out of room, it is cut before this node, or else after it. A side that
     * repeats is too small to be worth a pass, so it leaves the choice to its reader. */
    for (int axis = 0; axis < SWM_AXES; axis++)
        if (view.along[axis].repeats) return value;
    for (int i = 0; t->is_stuck && !t->blocker && i < SWM_OPERANDS && node->inputs[i]; i++)
        if (!is_constant(node->inputs[i]) && !swm_is_made(t->demand, node->inputs[i]))
            t->blocker = node->inputs[i];
    if (t->is_stuck && !t->blocker) t->blocker = node;
    return value;
}

/* ---- A whole sink ---- */

/* The rules of pass.h on groups. Gives NULL, or a node whose making satisfies them. */
static const swm_node *check_groups(const swm_draft *d) {
    for (int depth = 0; depth < d->operator_count; depth++) {
        const swm_node *node = d->operators[depth].node;
        const swm_input *first = NULL;
        for (const swm_input *input = d->inputs;
             node->op.footprint.is_group && input < d->inputs + d->input_count; input++) {
            if (input->along[SWM_RECORDS].repeats) continue;
            if (input->level <= depth) return node;
            if (!first) first = input;
            if (swm_is_shifted(&input->along[SWM_RECORDS]) ||
                input->is_transposed != first->is_transposed)
                return node->inputs[0];
        }
    }
    return NULL;
}

/* The same for samples that become channels. */
static const swm_node *check_turns(const swm_draft *d) {
    const int depth = d->operator_count;
    const swm_node *node = depth ? d->operators[depth - 1].node : NULL;
    if (!node || !swm_turns_samples(node)) return NULL;
    bool fits = true;
    for (const swm_traced_op *traced = d->ops; traced < d->ops + d->op_count; traced++)
        fits &= traced->expression != depth ||
                !swm_expression_varies((swm_expression){&traced->op, 1}, SWM_SAMPLES);
    for (const swm_input *input = d->inputs; input < d->inputs + d->input_count; input++)
        fits &= input->level != depth || !swm_is_shifted(&input->along[SWM_SAMPLES]);
    return fits ? NULL : node->inputs[0];
}

/* The same for row folds. */
static const swm_node *check_row_folds(const swm_demand *demand, const swm_draft *d) {
    if (d->row_fold_count == 0) return NULL;
    int64_t widest = 0;
    for (int i = 0; i < d->input_count; i++)
        widest = swm_max(widest, swm_type_bytes(swm_type_decoded(d->inputs[i].encoding)));
    for (int i = 0; i < d->op_count; i++)
        widest = swm_max(widest, swm_type_bytes(d->ops[i].op.type));
    bool fits = demand->fusion->can_fold_rows(d->domain.samples, (int)widest);
    for (int s = 0; s < d->sink_count; s++) fits &= !swm_sink_folds_columns(&d->sinks[s].sink);
    return fits ? NULL : d->row_folds[0].node;
}

/* Sets the sink that makes a node, and gives the node whose values it takes. An output that is the
 * only reader of a sink's results is written by that sink itself. */
static const swm_node *choose_sink(const swm_demand *demand, const swm_node *node, swm_sink *sink,
                                   const swm_node **own) {
    const bool is_output = node->kind == SWM_NODE_OUTPUT;
    const swm_node *x = is_output ? node->inputs[0] : node;
    if (is_output) swm_mark_wanted(demand, node);
    const bool is_own =
        !is_output || (!swm_is_made(demand, x) && !demand->nodes[x->index].is_wanted);
    *own = is_own ? x : NULL;
    *sink = (swm_sink){SWM_SINK_STORE, .result = x->shape};
    if (is_own && swm_needs_sink(demand, x, sink)) x = x->inputs[0];
    sink->input = x->shape.type;
    sink->output = is_output ? node->output : -1;
    return x;
}

static bool have_one_shape(swm_shape a, swm_shape b) {
    return a.records == b.records && a.channels == b.channels && a.samples == b.samples;
}

/* Gives false if it is stuck, and then sets the blocker. */
static bool trace_target(const swm_demand *demand, const swm_node *node, swm_draft *d,
                         const swm_node **blocker) {
    swm_traced_sink *traced = &d->sinks[d->sink_count];
    tracer t = {demand,
                d,
                &traced->sink,
                node,
                .expression = d->expression_count++,
                .is_joining = d->sink_count > 0};
    const swm_node *x = choose_sink(demand, node, &traced->sink, &t.own);
    traced->expression = t.expression;
    traced->node = node;
    traced->taken = x;
    traced->inputs = 0;
    d->sink_count++;
    if (!t.is_joining) d->domain = x->shape;
    if (t.is_joining &&
        (!swm_sinks_can_share(t.sink, &d->sinks[0].sink) || !have_one_shape(d->domain, x->shape)))
        return false;
    if (t.sink->kind == SWM_SINK_PEAKS && !swm_is_made(demand, x)) block(&t, x);
    if (t.is_joining && x == d->sinks[0].taken && !d->row_fold_count) {
        traced->expression = d->sinks[0].expression;
        traced->inputs = d->sinks[0].inputs;
        return d->operator_count == 0 || can_feed_sink(&t, d->operators[0].node);
    }
    trace(&t, x, (swm_trace_view){.along = {all, all, all}});
    *blocker = t.is_stuck        ? t.blocker
               : check_groups(d) ? check_groups(d)
               : check_turns(d)  ? check_turns(d)
                                 : check_row_folds(demand, d);
    return !t.is_stuck && !*blocker && (!t.is_joining || t.shares_work);
}

/* Tiles are best laid over an input that has values of its own along every axis. */
static int merit_as_main(const swm_input *input) {
    int merit = 0;
    for (int axis = 0; axis < SWM_AXES; axis++)
        merit += input->along[axis].repeats ? 0 : axis == SWM_RECORDS ? 64 : 8;
    for (int axis = 0; axis < SWM_AXES; axis++) merit -= swm_is_shifted(&input->along[axis]);
    return merit;
}

static swm_input choose_main(const swm_draft *d) {
    swm_input main = {.level = -1};
    for (const swm_input *input = d->inputs; input < d->inputs + d->input_count; input++)
        if (input->level == d->operator_count &&
            (main.level < 0 || merit_as_main(input) > merit_as_main(&main)))
            main = *input;
    for (int axis = 0; axis < SWM_AXES; axis++)
        main.along[axis].shift = main.along[axis].before = main.along[axis].after = 0;
    return main;
}

/* The first trace finds the inputs, and the second knows which is the main one. */
const swm_node *swm_draft_start(const swm_demand *demand, const swm_node *node, swm_draft *draft) {
    const swm_node *blocker = NULL;
    *draft = (swm_draft){.expression_count = SWM_PASS_OPERATORS + 1};
    if (!trace_target(demand, node, draft, &blocker)) return blocker;
    const swm_input main = choose_main(draft);
    *draft = (swm_draft){.inputs = {main},
                         .input_count = 1,
                         .has_main = true,
                         .pair = {draft->pair[0], draft->pair[1]},
                         .expression_count = SWM_PASS_OPERATORS + 1};
    trace_target(demand, node, draft, &blocker);
    return blocker;
}

static int64_t reach_ahead(const swm_input *input) {
    const swm_axis_view *down = &input->along[SWM_RECORDS];
    return down->first + down->trim + down->after;
}

/* Whether the sink may have to wait for that input when it has all of its own. */
static bool holds_up(const swm_draft *d, const swm_input *input, const swm_traced_sink *sink) {
    for (int i = 0; i < d->input_count; i++) {
        const swm_input *own = &d->inputs[i];
        /* All sinks wait for what feeds an operator. */
        const bool is_own = sink->inputs >> i & 1 || own->level > 0;
        if (is_own && own->source == input->source && own->is_transposed == input->is_transposed &&
            reach_ahead(own) >= reach_ahead(input))
            return false;
    }
    return true;
}

/* A snapshot holds all that was pushed, so what leads to it must not wait for another sink. */
static bool delays_snapshots(const swm_demand *demand, const swm_draft *d) {
    for (const swm_traced_sink *sink = d->sinks; sink < d->sinks + d->sink_count; sink++) {
        const bool is_watched =
            swm_sink_is_running(&sink->sink) ||
            (sink->sink.kind != SWM_SINK_STORE && demand->nodes[sink->node->index].is_watched);
        for (int i = 0; is_watched && i < d->input_count; i++)
            if (holds_up(d, &d->inputs[i], sink)) return true;
    }
    return false;
}

/* Sinks that take the same values share an expression. The pass has it once if all of them do, and
 * else once for each. */
static bool has_room_for_ops(const swm_draft *d) {
    int sharers = 0, count = d->op_count;
    for (int s = 1; s < d->sink_count; s++)
        sharers += d->sinks[s].expression == d->sinks[0].expression;
    for (int i = 0; i < d->op_count; i++)
        count += sharers * (d->ops[i].expression == d->sinks[0].expression);
    return sharers == d->sink_count - 1 || count <= SWM_PASS_OPS;
}

bool swm_draft_add(const swm_demand *demand, const swm_node *node, swm_draft *draft) {
    if (draft->sink_count == SWM_PASS_SINKS) return false;
    swm_draft more = *draft;
    const swm_node *blocker = NULL;
    const bool fits = trace_target(demand, node, &more, &blocker) && has_room_for_ops(&more) &&
                      !delays_snapshots(demand, &more);
    if (fits) *draft = more;
    return fits;
}
