/* While a graph is packed into passes: which nodes have been made, and which are still wanted. */
#ifndef SWM_PLAN_DEMAND_H
#define SWM_PLAN_DEMAND_H

#include "plan/graph.h"

typedef struct swm_node_status {
    const swm_node *node;
    bool is_made;   /* a sink writes it */
    int source;     /* from which it can then be read */
    bool is_wanted; /* as the last swm_mark_wanted found */
    /* Its values come, value by value, from an operator along samples or a shift along records. No
     * group operator can follow those in a pass, but a GROUPS sink can. */
    bool bars_groups;
    bool is_watched; /* it is a running sink, or leads to one, so a snapshot can see it */
} swm_node_status;

typedef struct swm_demand {
    const swm_graph *graph;
    const swm_fusion *fusion; /* NULL to store every stage's result */
    swm_node_status *nodes;   /* by their index */
    int count;
} swm_demand;

/* `nodes` is NULL on failure. */
swm_demand swm_demand_of(swm_graph *graph, const swm_fusion *fusion);

static inline bool swm_is_made(const swm_demand *demand, const swm_node *node) {
    return demand->nodes[node->index].is_made;
}

/* Whether only a sink can make the node. If so, `sink` gets that. */
bool swm_needs_sink(const swm_demand *demand, const swm_node *node, swm_sink *sink);

/* Marks the nodes that outputs yet to be made need, other than by way of `except`, which may be
 * NULL. */
void swm_mark_wanted(const swm_demand *demand, const swm_node *except);
/* The one node that is wanted, not made, and reads this one; else NULL. */
const swm_node *swm_only_reader(const swm_demand *demand, const swm_node *node);

#endif
