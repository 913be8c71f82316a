/* Blocks are made of whole records, so a 1-D input would be one block, however long. But most nodes
 * treat the two axes alike, and give the same values if every one of them has its axes swapped. */
#include "plan/graph.h"

#include "base/types.h"

/* The bins of a histogram, and all that is made of them, are short and stay as they are. */
static bool is_swapped(const swm_node *node, const bool *swapped) {
    if (node->kind == SWM_NODE_SINK && node->sink.kind == SWM_SINK_HISTOGRAM) return false;
    bool any = node->kind == SWM_NODE_INPUT;
    for (int i = 0; i < SWM_OPERANDS && node->inputs[i]; i++)
        any |= swapped[node->inputs[i]->index] && node->inputs[i]->shape.axes;
    return any;
}

static bool can_swap(const swm_node *node, const bool *swapped) {
    for (int i = 0; i < SWM_OPERANDS && node->inputs[i]; i++)
        if (!swapped[node->inputs[i]->index] && node->inputs[i]->shape.axes) return false;
    switch (node->kind) {
    case SWM_NODE_SHIFT: return !node->inputs[1];
    case SWM_NODE_TRANSPOSE: return false;
    case SWM_NODE_OPERATOR: return node->op.footprint.edge != SWM_EDGE_WRAP;
    case SWM_NODE_SINK: return node->sink.kind != SWM_SINK_PEAKS;
    default: return true;
    }
}

static void swap(swm_graph *graph, swm_node *node) {
    node->shape = swm_transposed_shape(node->shape);
    if (node->kind == SWM_NODE_CROP) node->crop.axis = swm_transposed_axis(node->crop.axis);
    if (node->kind == SWM_NODE_SHIFT) node->shift.axis = swm_transposed_axis(node->shift.axis);
    if (node->kind == SWM_NODE_OPERATOR) node->op.axes = swm_transposed_axes(node->op.axes);
    if (node->kind == SWM_NODE_SINK && node->sink.kind == SWM_SINK_SAMPLES)
        node->sink.kind = SWM_SINK_RECORDS;
    if (node->kind != SWM_NODE_OUTPUT) return;
    swm_output *output = &graph->outputs[node->output];
    const swm_grid along_record = output->sample_grid;
    output->shape = node->shape;
    output->record_bytes = swm_type_bytes(node->shape.type);
    output->sample_grid = output->record_grid;
    output->record_grid = along_record;
}

void swm_graph_stand_upright(swm_graph *graph) {
    swm_layout *input = &graph->input;
    if (input->shape.axes != SWM_AXIS_SAMPLES || input->shape.type == SWM_I12P || input->header)
        return;
    bool *swapped = swm_script_allocate(&graph->script, graph->nodes.last->index + 1);
    for (const swm_node *node = graph->nodes.first; swapped && node; node = node->next) {
        swapped[node->index] = is_swapped(node, swapped);
        if (swapped[node->index] && !can_swap(node, swapped)) return;
    }
    if (!swapped) return;
    for (swm_node *node = graph->nodes.first; node; node = node->next)
        if (swapped[node->index]) swap(graph, node);
    input->shape = swm_transposed_shape(input->shape);
    input->record_stride = input->sample_stride;
    input->sample_stride = swm_type_bytes(input->shape.type);
}
