/* A pipeline's text as a graph of checked nodes. It knows nothing of passes or devices. */
#ifndef SWM_PLAN_GRAPH_H
#define SWM_PLAN_GRAPH_H

#include "plan/pass.h"
#include "stages/meaning.h"
#include "stages/nodes.h"

/* A line of `explain`: a term of the text with its result, or the name of a branch. */
typedef struct swm_listing {
    swm_span text;
    const swm_node *result; /* NULL for a branch */
    bool has_missing;
    double code;
    int depth;
    const swm_meaning *meanings[SWM_AXES];
    struct swm_listing *next;
} swm_listing;

typedef struct swm_graph {
    swm_script script; /* owns all that the graph points to */
    swm_layout input;
    bool has_missing; /* the input */
    double code;
    const swm_meaning *meanings[SWM_AXES];
    swm_nodes nodes;
    swm_output outputs[SWM_MOST_OUTPUTS];
    const swm_meaning *output_meanings[SWM_MOST_OUTPUTS][SWM_AXES];
    int output_count;
    swm_listing *listing;
} swm_graph;

/* `input` has been checked. Free the script's arena even on failure. */
swm_status swm_graph_build(swm_graph *graph, const char *text, const swm_layout *input,
                           const swm_options *options, swm_error *error);

/* The steps of arithmetic beyond those that keep up with memory, if an input of unknown length has
 * so many records. */
double swm_graph_effort(const swm_graph *graph, double records);

/* upright.c: makes the samples of a lone record into records of one sample, in the input and in
 * every node, so that they can come a block at a time. Does nothing if some node needs them whole.
 */
void swm_graph_stand_upright(swm_graph *graph);

#endif
