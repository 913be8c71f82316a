#include "stages/nodes.h"

#include "base/types.h"

#include <stdio.h>
#include <string.h>

static const swm_record_count as_the_input = {0, 1, INFINITY};

/* ---- Adding ---- */

/* Running sinks are shared only within a branch, since a stream can reset each output's. */
static bool parameters_match(const swm_node *a, const swm_node *b) {
    switch (a->kind) {
    case SWM_NODE_NUMBER: return a->number.i64 == b->number.i64;
    case SWM_NODE_VECTOR:
        return memcmp(a->vector, b->vector,
                      (size_t)(a->shape.samples * swm_type_bytes(a->shape.type))) == 0;
    case SWM_NODE_TONE:
        return a->tone.of == b->tone.of && a->tone.axis == b->tone.axis &&
               a->tone.high == b->tone.high && a->tone.low == b->tone.low;
    case SWM_NODE_FORMULA: return a->formula == b->formula;
    case SWM_NODE_CROP:
        return a->crop.axis == b->crop.axis && a->crop.start == b->crop.start &&
               a->crop.stop == b->crop.stop && a->crop.trim == b->crop.trim;
    case SWM_NODE_SHIFT:
        return a->shift.axis == b->shift.axis && a->shift.by == b->shift.by &&
               a->shift.blanks == b->shift.blanks;
    case SWM_NODE_TRANSPOSE: return true;
    case SWM_NODE_OPERATOR: return swm_operators_match(&a->op, &b->op);
    case SWM_NODE_SINK:
        return swm_sinks_match(&a->sink, &b->sink) &&
               (a->branch == b->branch || swm_sink_keeps_rows(&a->sink) ||
                a->sink.kind == SWM_SINK_GROUPS);
    default: return false;
    }
}

static bool nodes_match(const swm_node *a, const swm_node *b) {
    return a->kind == b->kind && memcmp(a->inputs, b->inputs, sizeof a->inputs) == 0 &&
           a->shape.type == b->shape.type && a->shape.axes == b->shape.axes &&
           a->shape.samples == b->shape.samples && parameters_match(a, b);
}

static bool has_failed(const swm_nodes *nodes) { return nodes->script->status != SWM_OK; }

static const swm_node *add(swm_nodes *nodes, swm_node node) {
    const int64_t values = swm_times(swm_times(node.shape.channels, node.shape.samples),
                                     swm_max(node.shape.records, 1));
    if (swm_times(values, swm_type_bytes(node.shape.type)) >= SWM_TOO_LARGE)
        swm_script_fail(nodes->script, SWM_ERROR_PIPELINE, nodes->place,
                        "the result would be too large, at over 2^61 bytes");
    if (has_failed(nodes)) return nodes->first;
    node.branch = nodes->branch;
    for (const swm_node *earlier = nodes->first; earlier; earlier = earlier->next)
        if (nodes_match(earlier, &node)) return earlier;
    for (int i = 0; i < SWM_OPERANDS && node.inputs[i]; i++)
        node.waits_for_end |= node.inputs[i]->waits_for_end;
    node.index = nodes->last->index + 1;
    swm_node *added = swm_script_copy(nodes->script, &node, sizeof node, 0);
    if (!added) return nodes->first;
    return nodes->last = nodes->last->next = added;
}

swm_nodes swm_nodes_of(swm_script *script, swm_shape input) {
    input.type = swm_type_decoded(input.type);
    const swm_node node = {SWM_NODE_INPUT, .shape = input, .count = as_the_input};
    swm_node *first = swm_script_copy(script, &node, sizeof node, 0);
    return (swm_nodes){.script = script, .first = first, .last = first};
}

/* A node that reads x, and so far has its shape. */
static swm_node reader_of(const swm_node *x, swm_node_kind kind) {
    return (swm_node){kind, {x}, x->shape, x->count, .next = NULL};
}

/* ---- Counting records ---- */

/* Makes n records into (n + offset) / divisor, rounded down. */
static void count_down(swm_record_count *count, int64_t offset, int64_t divisor) {
    count->offset += (double)offset * count->divisor;
    count->divisor *= (double)divisor;
    count->most = fmax(floor((count->most + (double)offset) / (double)divisor), 0);
}

double swm_most_records(const swm_node *node) {
    return node->shape.records == SWM_UNKNOWN ? node->count.most : (double)node->shape.records;
}

bool swm_records_match(const swm_node *a, const swm_node *b) {
    if (swm_most_records(a) != swm_most_records(b)) return false;
    return isfinite(swm_most_records(a)) ||
           (a->count.offset == b->count.offset && a->count.divisor == b->count.divisor);
}

static void apply_footprint(swm_node *node, int axis, const swm_footprint *f) {
    const int64_t length = swm_length_of(node->shape, axis);
    if (length != SWM_UNKNOWN) {
        node->shape = swm_with_length(node->shape, axis, swm_footprint_results(f, length, true));
        return;
    }
    if (f->is_block) {
        count_down(&node->count, 0, f->step);
        node->count.divisor /= (double)f->per;
        node->count.most *= (double)f->per;
        return;
    }
    const bool keeps_length = f->edge != SWM_EDGE_VALID || f->keeps_tail;
    count_down(&node->count, f->step - (keeps_length ? 1 : f->terms), f->step);
}

/* ---- The kinds ---- */

const swm_node *swm_number_node(swm_nodes *nodes, swm_type type, swm_scalar number) {
    return add(nodes, (swm_node){SWM_NODE_NUMBER, .shape = {type, 0, 1, 1, 1}, .number = number});
}

const swm_node *swm_vector_node(swm_nodes *nodes, swm_type type, int64_t length,
                                const void *values) {
    return add(nodes, (swm_node){SWM_NODE_VECTOR, .shape = {type, SWM_AXIS_SAMPLES, 1, 1, length},
                                 .vector = values});
}

const swm_node *swm_tone_node(swm_nodes *nodes, swm_type type, swm_tone tone) {
    return add(nodes, (swm_node){SWM_NODE_TONE, .shape = {type, 0, 1, 1, 1}, .tone = tone});
}

/* Gives the node each axis that `side` has, unless it has one of its own that does not repeat. */
static void widen(swm_node *node, const swm_node *side) {
    for (int axis = 0; axis < SWM_AXES; axis++) {
        if (!swm_has_axis(side->shape.axes, axis)) continue;
        const int64_t length = swm_length_of(side->shape, axis);
        const bool takes = axis == SWM_RECORDS
                               ? !swm_has_axis(node->shape.axes, axis) || length == SWM_UNKNOWN
                               : swm_length_of(node->shape, axis) == 1;
        if (takes) node->shape = swm_with_length(node->shape, axis, length);
        if (takes && axis == SWM_RECORDS) node->count = side->count;
    }
}

const swm_node *swm_formula_node(swm_nodes *nodes, const char *name, const swm_node *x,
                                 const swm_node *a, const swm_node *b) {
    if (has_failed(nodes)) return nodes->first;
    swm_node node = reader_of(x, SWM_NODE_FORMULA);
    node.inputs[1] = a;
    node.inputs[2] = b;
    for (int i = 1; i < SWM_OPERANDS && node.inputs[i]; i++) widen(&node, node.inputs[i]);
    node.formula = swm_formula_find(name, x->shape.type);
    node.shape.type = node.formula->output;
    return add(nodes, node);
}

const swm_node *swm_converted_node(swm_nodes *nodes, const swm_node *x, swm_type type) {
    char name[16];
    (void)snprintf(name, sizeof name, "to_%s", swm_type_name(type));
    return type == x->shape.type ? x : swm_formula_node(nodes, name, x, NULL, NULL);
}

const swm_node *swm_crop_node(swm_nodes *nodes, const swm_node *x, swm_crop crop) {
    /* A transform of a record need not give the results that are cut off. */
    if (x->kind == SWM_NODE_OPERATOR && x->op.footprint.is_block &&
        x->op.axes == SWM_AXIS_SAMPLES && crop.axis == SWM_SAMPLES && crop.start == 0 &&
        crop.trim == 0 && crop.stop > 0) {
        swm_operator shorter = x->op;
        shorter.footprint =
            swm_block_footprint(x->op.footprint.step, swm_min(crop.stop, x->op.footprint.per));
        return swm_operator_node(nodes, x->inputs[0], shorter);
    }
    swm_node node = reader_of(x, SWM_NODE_CROP);
    const int64_t length = swm_length_of(x->shape, crop.axis);
    node.crop = crop;
    if (length != SWM_UNKNOWN) {
        node.shape = swm_with_length(
            node.shape, crop.axis, swm_max(swm_min(crop.stop, length - crop.trim) - crop.start, 0));
        if (!swm_has_axis(x->shape.axes, crop.axis)) node.shape.axes = x->shape.axes;
    } else {
        count_down(&node.count, -crop.trim, 1);
        if (crop.stop < SWM_ENDLESS) node.count.most = fmin(node.count.most, (double)crop.stop);
        count_down(&node.count, -crop.start, 1);
    }
    return add(nodes, node);
}

const swm_node *swm_storable_node(swm_nodes *nodes, const swm_node *x) {
    return x == nodes->first ? swm_crop_node(nodes, x, (swm_crop){SWM_SAMPLES, 0, SWM_ENDLESS, 0})
                             : x;
}

const swm_node *swm_shift_node(swm_nodes *nodes, const swm_node *x, swm_shift shift,
                               const swm_node *by, bool picks_one) {
    swm_node node = reader_of(x, SWM_NODE_SHIFT);
    node.shift = shift;
    node.inputs[1] = by;
    if (by) widen(&node, by);
    if (picks_one) node.shape = swm_without_axis(node.shape, shift.axis);
    return add(nodes, node);
}

static const swm_node *picked_vector(swm_nodes *nodes, const swm_node *x, const i64 *picks,
                                     int64_t count) {
    const int bytes = swm_type_bytes(x->shape.type);
    char *values = swm_script_allocate(nodes->script, count * bytes);
    for (int64_t j = 0; values && j < count; j++)
        memcpy(values + j * bytes, (const char *)x->vector + picks[j] * bytes, (size_t)bytes);
    return swm_vector_node(nodes, x->shape.type, count, values);
}

/* A pass reads a vector only at its own sample. So a formula of x and a vector is done after
 * picking, with a vector to match. */
const swm_node *swm_pick_node(swm_nodes *nodes, const swm_node *x, const i64 *picks,
                              int64_t count) {
    if (x->kind == SWM_NODE_FORMULA && x->inputs[1] && x->inputs[1]->kind == SWM_NODE_VECTOR &&
        !x->inputs[2] && x->inputs[0]->shape.samples == x->shape.samples) {
        const swm_node *vector = picked_vector(nodes, x->inputs[1], picks, count);
        return swm_formula_node(nodes, x->formula->name,
                                swm_pick_node(nodes, x->inputs[0], picks, count), vector, NULL);
    }
    swm_node node = reader_of(x, SWM_NODE_SHIFT);
    /* A reach of 1 at least, since the lengths differ even where the samples do not move. */
    node.shift = (swm_shift){SWM_SAMPLES, .most = 1};
    i64 *back = swm_script_allocate(nodes->script, count * (int64_t)sizeof *back);
    for (int64_t j = 0; back && j < count; j++) {
        back[j] = j - picks[j];
        node.shift.least = swm_min(node.shift.least, back[j]);
        node.shift.most = swm_max(node.shift.most, back[j]);
    }
    node.inputs[1] = swm_vector_node(nodes, SWM_I64, count, back);
    node.shape = swm_with_length(node.shape, SWM_SAMPLES, count);
    return add(nodes, node);
}

const swm_node *swm_transpose_node(swm_nodes *nodes, const swm_node *x) {
    swm_node node = reader_of(x, SWM_NODE_TRANSPOSE);
    node.shape = swm_transposed_shape(x->shape);
    return add(nodes, node);
}

const swm_node *swm_operator_node(swm_nodes *nodes, const swm_node *x, swm_operator op) {
    if (has_failed(nodes)) return nodes->first;
    swm_node node = reader_of(x, SWM_NODE_OPERATOR);
    node.op = op;
    if (op.is->reshape) node.shape = op.is->reshape(&op, node.shape);
    node.shape.type = op.output;
    for (int axis = 0; axis < SWM_AXES; axis++)
        if (swm_has_axis(op.axes, axis)) apply_footprint(&node, axis, &op.footprint);
    if (op.removes_axis) node.shape.axes &= ~op.axes;
    return add(nodes, node);
}

static void shape_results(swm_node *node, const swm_sink *sink) {
    swm_shape *shape = &node->shape;
    shape->type = sink->fold.output;
    switch (sink->kind) {
    case SWM_SINK_SAMPLES: *shape = swm_without_axis(*shape, SWM_SAMPLES); break;
    case SWM_SINK_RECORDS: *shape = swm_without_axis(*shape, SWM_RECORDS); break;
    case SWM_SINK_CHANNELS: *shape = swm_without_axis(*shape, SWM_CHANNELS); break;
    case SWM_SINK_ALL:
        *shape = swm_without_axis(swm_without_axis(*shape, SWM_RECORDS), SWM_SAMPLES);
        break;
    case SWM_SINK_CYCLE: shape->records = sink->period; break;
    case SWM_SINK_GROUPS: {
        swm_footprint group = swm_window_footprint(sink->period, 0, sink->period, SWM_EDGE_VALID);
        group.keeps_tail = sink->keeps_tail;
        apply_footprint(node, SWM_RECORDS, &group);
        break;
    }
    case SWM_SINK_PEAKS:
        *shape = (swm_shape){SWM_F64, SWM_AXIS_RECORDS | SWM_AXIS_SAMPLES, SWM_UNKNOWN, 1,
                             SWM_PEAK_COLUMNS};
        node->count = as_the_input;
        break;
    default: *shape = sink->result; break;
    }
}

const swm_node *swm_sink_node(swm_nodes *nodes, const swm_node *x, swm_sink sink) {
    if (has_failed(nodes)) return nodes->first;
    swm_node node = reader_of(x, SWM_NODE_SINK);
    shape_results(&node, &sink);
    const swm_node *rows = sink.counts_peaks ? x->inputs[0] : x;
    node.waits_for_end = swm_sink_is_running(&sink) && isinf(swm_most_records(rows));
    node.sink = sink;
    return add(nodes, node);
}

const swm_node *swm_output_node(swm_nodes *nodes, const swm_node *x, int output) {
    swm_node node = reader_of(x, SWM_NODE_OUTPUT);
    node.output = output;
    return add(nodes, node);
}
