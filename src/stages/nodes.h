/* Stages are lowered to nodes, each of which computes an array from those of earlier nodes. A
 * branch is a node with two readers, and a formula one with two inputs. Equal nodes are made only
 * once. */
#ifndef SWM_STAGES_NODES_H
#define SWM_STAGES_NODES_H

#include "operators/operator.h"
#include "operators/sink.h"
#include "stages/script.h"

typedef enum swm_node_kind {
    SWM_NODE_INPUT,
    SWM_NODE_NUMBER,
    SWM_NODE_VECTOR,
    SWM_NODE_TONE,    /* like those two, it is only ever the operand of a formula */
    SWM_NODE_FORMULA, /* repeats an input along an axis that it lacks, or has only one value on */
    /* These three only change which value is read. */
    SWM_NODE_CROP,
    SWM_NODE_SHIFT,
    SWM_NODE_TRANSPOSE,
    SWM_NODE_OPERATOR,
    SWM_NODE_SINK,
    SWM_NODE_OUTPUT
} swm_node_kind;

/* Keeps start <= i < stop, and drops the last `trim` of an axis whose end may not be known yet. */
typedef struct swm_crop {
    int axis;
    int64_t start, stop, trim;
} swm_crop;

/* Result i is input i - by - d, where d is the node's second input, if it has one. */
typedef struct swm_shift {
    int axis;
    int64_t by;
    int64_t least, most; /* of d */
    bool blanks;         /* beyond the ends lies 0; else the nearest value */
} swm_shift;

/* See SWM_OP_TONE. */
typedef struct swm_tone {
    int axis;
    i64 high, low;
    int of; /* the index of the node whose axis that is */
} swm_tone;

/* A number of records, before the input's own number N is known: (N + offset) / divisor, rounded
 * down, but at most `most`. */
typedef struct swm_record_count {
    double offset, divisor, most;
} swm_record_count;

typedef struct swm_node {
    swm_node_kind kind;
    const struct swm_node *inputs[SWM_OPERANDS]; /* NULL past the last */
    swm_shape shape;
    swm_record_count count;
    bool waits_for_end; /* it has no value until an input of unknown length has ended */
    union {
        swm_scalar number;
        const void *vector;
        const swm_formula *formula;
        swm_tone tone;
        swm_crop crop;
        swm_shift shift;
        swm_operator op;
        swm_sink sink;
        int output;
    };
    bool ends_stage; /* an unfused plan stores it */
    int branch;      /* of the text */
    int index;       /* its place in the list, which is after its inputs' */
    struct swm_node *next;
} swm_node;

/* The list, which begins with the input. */
typedef struct swm_nodes {
    swm_script *script;
    swm_node *first, *last;
    int branch;     /* that new nodes belong to */
    swm_span place; /* that is blamed if one is too large */
} swm_nodes;

swm_nodes swm_nodes_of(swm_script *script, swm_shape input);

/* These take their arguments to be checked. After a failure they give the input, and add nothing.
 */
const swm_node *swm_number_node(swm_nodes *nodes, swm_type type, swm_scalar number);
/* `values` last as long as the script's memory. */
const swm_node *swm_vector_node(swm_nodes *nodes, swm_type type, int64_t length,
                                const void *values);
const swm_node *swm_tone_node(swm_nodes *nodes, swm_type type, swm_tone tone);
/* The formula of that name for x's type. `a` and `b` may be NULL. */
const swm_node *swm_formula_node(swm_nodes *nodes, const char *name, const swm_node *x,
                                 const swm_node *a, const swm_node *b);
/* x itself, if it has that type. */
const swm_node *swm_converted_node(swm_nodes *nodes, const swm_node *x, swm_type type);
const swm_node *swm_crop_node(swm_nodes *nodes, const swm_node *x, swm_crop crop);
/* The same values in a node of their own, which a pass can store, if x is the input. */
const swm_node *swm_storable_node(swm_nodes *nodes, const swm_node *x);
/* `by` is NULL, or an i64 for each sample or for each record. With `picks_one` there is only result
 * 0, so the axis goes. */
const swm_node *swm_shift_node(swm_nodes *nodes, const swm_node *x, swm_shift shift,
                               const swm_node *by, bool picks_one);
/* Sample j of the result is sample picks[j] of x. */
const swm_node *swm_pick_node(swm_nodes *nodes, const swm_node *x, const i64 *picks, int64_t count);
const swm_node *swm_transpose_node(swm_nodes *nodes, const swm_node *x);
const swm_node *swm_operator_node(swm_nodes *nodes, const swm_node *x, swm_operator op);
/* Of the sink's `result`, only a histogram's need be given. */
const swm_node *swm_sink_node(swm_nodes *nodes, const swm_node *x, swm_sink sink);
const swm_node *swm_output_node(swm_nodes *nodes, const swm_node *x, int output);

/* Whether a formula repeats a side of this shape along the axis, where its result has that shape.
 */
static inline bool swm_is_repeated(swm_shape side, swm_shape result, int axis) {
    if (axis == SWM_RECORDS) return swm_has_axis(result.axes & ~side.axes, axis);
    return swm_length_of(side, axis) != swm_length_of(result, axis);
}

/* Infinite if it grows with an input of unknown length. */
double swm_most_records(const swm_node *node);
/* Whether two nodes have as many records as each other, if the input is long enough to tell. */
bool swm_records_match(const swm_node *a, const swm_node *b);

#endif
