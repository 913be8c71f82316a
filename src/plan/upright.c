/* Blocks are made of whole records, so an input of one record would be one block, however long. But
 * most nodes treat the two axes alike, and give the same values if all have their axes swapped. */
#include "plan/graph.h"

#include "base/types.h"
#include "stages/stage.h"

/* A lone record and its swapped form have the same values in the same order. */
static bool is_one_line(swm_shape shape) { return shape.records == 1 && shape.channels == 1; }

/* The bins of a histogram, and all that is made of them, are short and stay as they are. So do a
 * table of peaks, frames, and what a transpose has made into records, until another makes it one
 * record again. */
static bool is_swapped(const swm_node *node, const bool *swapped) {
    if (node->kind == SWM_NODE_INPUT) return true;
    if (node->kind == SWM_NODE_TONE) return swapped[node->tone.of];
    if (node->kind == SWM_NODE_SINK && node->sink.kind == SWM_SINK_HISTOGRAM) return false;
    if (swm_is_peak_table(node)) return false;
    if (node->kind == SWM_NODE_OPERATOR && node->op.is->reshape) return false;
    if (node->kind == SWM_NODE_TRANSPOSE)
        return !swapped[node->inputs[0]->index] && is_one_line(node->shape);
    bool any = false;
    for (int i = 0; i < SWM_OPERANDS && node->inputs[i]; i++)
        any |= swapped[node->inputs[i]->index] && node->inputs[i]->shape.axes;
    return any;
}

static bool can_swap_side(const swm_node *side, const swm_node *reader, const bool *swapped) {
    if (!side->shape.axes) return true;
    /* One sample is repeated to match the other side, but one record would not be. */
    const bool is_stretched = reader->kind == SWM_NODE_FORMULA &&
                              side->shape.axes & SWM_AXIS_SAMPLES &&
                              side->shape.samples != reader->shape.samples;
    return swapped[side->index] && !is_stretched;
}

static bool can_swap(const swm_node *node, const bool *swapped) {
    if (node->kind == SWM_NODE_TRANSPOSE || node->kind == SWM_NODE_TONE) return true;
    if (!is_one_line(node->shape)) return false;
    for (int i = 0; i < SWM_OPERANDS && node->inputs[i]; i++)
        if (!can_swap_side(node->inputs[i], node, swapped)) return false;
    switch (node->kind) {
    case SWM_NODE_SHIFT: return !node->inputs[1];
    case SWM_NODE_OPERATOR:
        return node->op.axes == SWM_AXIS_SAMPLES && node->op.footprint.edge != SWM_EDGE_WRAP &&
               !node->op.footprint.is_block;
    case SWM_NODE_SINK:
        return node->sink.kind == SWM_SINK_SAMPLES || node->sink.kind == SWM_SINK_RECORDS ||
               node->sink.kind == SWM_SINK_CHANNELS || node->sink.kind == SWM_SINK_ALL;
    default: return true;
    }
}

static void swap_meanings(const swm_meaning **meanings) {
    const swm_meaning *along_record = meanings[SWM_SAMPLES];
    meanings[SWM_SAMPLES] = meanings[SWM_RECORDS];
    meanings[SWM_RECORDS] = along_record;
}

static void swap_output(swm_graph *graph, int index) {
    swm_output *output = &graph->outputs[index];
    output->shape = swm_transposed_shape(output->shape);
    output->record_bytes = swm_type_bytes(output->shape.type);
    swap_meanings(graph->output_meanings[index]);
    output->is_split = true;
}

static void swap(swm_graph *graph, swm_node *node) {
    node->shape = swm_transposed_shape(node->shape);
    switch (node->kind) {
    case SWM_NODE_CROP: node->crop.axis = swm_transposed_axis(node->crop.axis); break;
    case SWM_NODE_TONE: node->tone.axis = swm_transposed_axis(node->tone.axis); break;
    case SWM_NODE_SHIFT: node->shift.axis = swm_transposed_axis(node->shift.axis); break;
    case SWM_NODE_OPERATOR: node->op.axes = swm_transposed_axes(node->op.axes); break;
    case SWM_NODE_SINK:
        if (node->sink.kind == SWM_SINK_SAMPLES)
            node->sink.kind = SWM_SINK_RECORDS;
        else if (node->sink.kind == SWM_SINK_RECORDS)
            node->sink.kind = SWM_SINK_SAMPLES;
        break;
    case SWM_NODE_OUTPUT: swap_output(graph, node->output); break;
    default: break;
    }
}

static bool reshapes_swapped(const swm_node *node, const bool *swapped) {
    return node->kind == SWM_NODE_OPERATOR && node->op.is->reshape &&
           swapped[node->inputs[0]->index];
}

/* The peaks of a lone record are the bursts of its swapped form: the first column is 0 in both. */
static bool searches_swapped(const swm_node *node, const bool *swapped) {
    return swm_is_peak_table(node) && swapped[node->inputs[0]->index];
}

/* Whether a stream of the values alone, one to a frame, has the same bytes. */
static bool can_split(const swm_layout *input) {
    return is_one_line(input->shape) && input->shape.type != SWM_I12P && !input->header &&
           input->record_stride == input->shape.samples * input->sample_stride;
}

void swm_graph_stand_upright(swm_graph *graph) {
    swm_layout *input = &graph->input;
    if (!can_split(input)) return;
    bool *swapped = swm_script_allocate(&graph->script, graph->nodes.last->index + 1);
    if (!swapped) return;
    for (const swm_node *node = graph->nodes.first; node; node = node->next) {
        swapped[node->index] = is_swapped(node, swapped);
        if (swapped[node->index] && !can_swap(node, swapped)) return;
        /* One record has no frames along records, but its swapped form would. */
        if (reshapes_swapped(node, swapped) && !node->op.footprint.is_block) return;
        if (searches_swapped(node, swapped) && node->sink.peaks.are_bursts) return;
    }
    for (swm_node *node = graph->nodes.first; node; node = node->next) {
        /* If just one side of a transpose is swapped, it has nothing left to do. */
        if (node->kind == SWM_NODE_TRANSPOSE &&
            swapped[node->index] != swapped[node->inputs[0]->index]) {
            node->kind = SWM_NODE_CROP;
            node->crop = (swm_crop){SWM_SAMPLES, 0, SWM_ENDLESS, 0};
        }
        if (reshapes_swapped(node, swapped)) node->op.is->stand_upright(&node->op);
        if (searches_swapped(node, swapped)) node->sink.peaks.are_bursts = true;
        if (swapped[node->index]) swap(graph, node);
    }
    for (swm_listing *line = graph->listing; line; line = line->next)
        if (line->result && swapped[line->result->index]) swap_meanings(line->meanings);
    swap_meanings(graph->meanings);
    input->shape = swm_transposed_shape(input->shape);
    input->record_stride = input->sample_stride;
    input->sample_stride = swm_type_bytes(input->shape.type);
}
