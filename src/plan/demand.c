#include "plan/demand.h"

static bool bars_groups(const swm_demand *demand, const swm_node *node) {
    if (node->kind == SWM_NODE_OPERATOR) return node->op.axes == SWM_AXIS_SAMPLES;
    if (node->kind == SWM_NODE_SINK || node->kind == SWM_NODE_TRANSPOSE) return false;
    bool bars = node->kind == SWM_NODE_SHIFT && node->shift.axis == SWM_RECORDS;
    for (int i = 0; i < SWM_OPERANDS && node->inputs[i]; i++)
        bars |= demand->nodes[node->inputs[i]->index].bars_groups;
    return bars;
}

static void mark_watched(const swm_demand *demand) {
    for (int n = demand->count - 1; n >= 0; n--) {
        swm_node_status *status = &demand->nodes[n];
        const swm_node *node = status->node;
        status->is_watched |= node->kind == SWM_NODE_SINK && swm_sink_is_running(&node->sink);
        for (int i = 0; status->is_watched && i < SWM_OPERANDS && node->inputs[i]; i++)
            demand->nodes[node->inputs[i]->index].is_watched = true;
    }
}

swm_demand swm_demand_of(swm_graph *graph, const swm_fusion *fusion) {
    swm_demand demand = {graph, fusion, NULL, graph->nodes.last->index + 1};
    demand.nodes =
        swm_script_allocate(&graph->script, demand.count * (int64_t)sizeof *demand.nodes);
    for (const swm_node *node = graph->nodes.first; demand.nodes && node; node = node->next)
        demand.nodes[node->index] =
            (swm_node_status){node, node->kind == SWM_NODE_INPUT,
                              .bars_groups = fusion && bars_groups(&demand, node)};
    if (demand.nodes) mark_watched(&demand);
    return demand;
}

bool swm_needs_sink(const swm_demand *demand, const swm_node *node, swm_sink *sink) {
    const swm_operator *op = &node->op;
    if (node->kind == SWM_NODE_SINK)
        *sink = node->sink;
    else if (node->kind == SWM_NODE_OPERATOR && op->footprint.is_group &&
             demand->nodes[node->inputs[0]->index].bars_groups)
        *sink = (swm_sink){SWM_SINK_GROUPS,
                           {op->reduction, op->input, .output = op->output},
                           op->footprint.terms,
                           .keeps_tail = op->footprint.keeps_tail};
    else
        return false;
    sink->result = node->shape;
    return true;
}

void swm_mark_wanted(const swm_demand *demand, const swm_node *except) {
    for (int n = 0; n < demand->count; n++)
        demand->nodes[n].is_wanted = demand->nodes[n].node->kind == SWM_NODE_OUTPUT;
    for (int n = demand->count - 1; n >= 0; n--) {
        const swm_node_status *status = &demand->nodes[n];
        const swm_node *node = status->node;
        if (!status->is_wanted || status->is_made || node == except) continue;
        for (int i = 0; i < SWM_OPERANDS && node->inputs[i]; i++)
            demand->nodes[node->inputs[i]->index].is_wanted = true;
    }
}

const swm_node *swm_only_reader(const swm_demand *demand, const swm_node *node) {
    const swm_node *reader = NULL;
    for (const swm_node *later = node->next; later; later = later->next) {
        const bool reads =
            later->inputs[0] == node || later->inputs[1] == node || later->inputs[2] == node;
        if (!reads || !demand->nodes[later->index].is_wanted || swm_is_made(demand, later))
            continue;
        if (reader) return NULL;
        reader = later;
    }
    return reader;
}
