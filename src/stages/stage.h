/* What a stage is made of, and what it has to work with. A stage's function reads its arguments,
 * checks them and adds nodes to the data. After a failure the readers give harmless values and no
 * node is added, so the function can simply run to its end. */
#ifndef SWM_STAGES_STAGE_H
#define SWM_STAGES_STAGE_H

#include "base/types.h"
#include "stages/meaning.h"
#include "stages/nodes.h"
#include "stages/syntax.h"

#include <inttypes.h>

enum { SWM_MOST_PARAMETERS = 5, SWM_LONGEST_WINDOW = 1 << 24 };

/* The data between two stages. */
typedef struct swm_data {
    const swm_node *node;
    swm_type working; /* the working float: SWM_F32 or SWM_F64 */
    const swm_meaning *meanings[SWM_AXES];
    bool has_missing; /* values that equal `code`, or are NaN, are missing */
    double code;
    bool holds_codes; /* each value is one of the input's, as it was stored */
} swm_data;

/* What a term of the text comes to. */
typedef struct swm_value {
    enum { SWM_VALUE_NUMBER, SWM_VALUE_VECTOR, SWM_VALUE_DATA } kind;
    swm_number number;
    swm_binding vector;
    swm_data data;
} swm_value;

/* One pipeline on its way to nodes. */
typedef struct swm_lowering {
    swm_nodes nodes;
    const swm_options *options;
    swm_type encoding; /* of the input */
    int stage_count;
    bool takes_rows; /* the argument at hand may be a bound array of several rows */
    /* swm_evaluate, by which a stage reads an argument that may itself hold stages. */
    swm_value (*evaluate)(struct swm_lowering *lowering, const swm_term *term, swm_data x);
} swm_lowering;

typedef struct swm_parameter {
    swm_span name;
    const swm_term *given, *preset; /* either may be NULL */
} swm_parameter;

/* One use of a stage. */
typedef struct swm_call {
    swm_lowering *lowering;
    swm_nodes *nodes;
    const swm_term *term;
    const struct swm_stage_row *stage;
    swm_parameter parameters[SWM_MOST_PARAMETERS];
    swm_data given; /* what reaches it */
    swm_data data;  /* the same at first, but see `reads_codes`; in the end its result */
} swm_call;

/* `info.usage` also defines the stage's parameters: their names, order and defaults. */
typedef struct swm_stage_row {
    swm_stage_info info;
    void (*lower)(swm_call *call);
    swm_reduction reduction; /* for stages that share a function and differ in this */
    /* It takes the data as it is, and says itself whether its results are still the input's codes.
     * Other stages find missing values as NaN in the working float. */
    bool reads_codes;
    bool takes_peaks; /* it can follow `peaks` */
} swm_stage_row;

/* The families. Each ends in an empty row. */
extern const swm_stage_row swm_pointwise_stages[], swm_reshaping_stages[], swm_reducing_stages[],
    swm_window_stages[], swm_shifting_stages[], swm_spectral_stages[], swm_recurrence_stages[],
    swm_median_stages[], swm_counting_stages[];

/* The titles of a peak table's columns; NULL for any other node. */
const char *const *swm_columns_of(const swm_node *node);

/* ---- Terms (evaluate.c, table.c, operations.c) ---- */

swm_value swm_evaluate(swm_lowering *lowering, const swm_term *term, swm_data x);
/* The same for a term that has to give data. */
swm_data swm_evaluate_data(swm_lowering *lowering, const swm_term *term, swm_data x);
swm_data swm_lower_stage(swm_lowering *lowering, const swm_term *term, swm_data x);
swm_value swm_lower_operation(swm_lowering *lowering, const swm_term *term, swm_value left,
                              swm_value right);
/* Fails, pointing at `place`, unless two sides can be set beside each other value by value. Gives
 * the axes and working float of the result, and no node. */
swm_data swm_join_sides(swm_nodes *nodes, swm_span place, swm_data left, swm_data right);

/* ---- Arguments, by their parameter's name (arguments.c) ---- */

void swm_match_arguments(swm_call *call);
bool swm_is_given(const swm_call *call, const char *name);
/* A number, a vector, or the data of a formula. */
swm_value swm_read_value(swm_call *call, const char *name);
swm_number swm_read_number(swm_call *call, const char *name);
/* Whether it is a word, such as `hann`, and not a number, a vector or a formula. */
bool swm_is_a_word(swm_call *call, const char *name);
/* A number that values are compared with. */
swm_number swm_read_level(swm_call *call, const char *name);
int64_t swm_read_integer(swm_call *call, const char *name, int64_t lowest, int64_t highest);
/* The place of the word among `choices`, which have spaces between them. */
int swm_read_choice(swm_call *call, const char *name, const char *choices);
swm_binding swm_read_vector(swm_call *call, const char *name);

/* ---- Arguments that name an axis, or are measured along one (axes.c) ---- */

/* "axis": records or samples, by any of its names. The data must have it. */
int swm_read_axis(swm_call *call);
/* The same, or channels. */
int swm_read_any_axis(swm_call *call);
/* The same as the first, for a stage that treats the values along it as one signal. */
int swm_read_signal_axis(swm_call *call);
/* Fails if the axis holds separate channels. `instead` says what to write. */
void swm_need_signal(swm_call *call, int axis, const char *instead);

/* The arguments below may have a unit. Their axis may be this: the one that "axis" names. */
enum { SWM_GIVEN_AXIS = -1 };

bool swm_has_unit(const swm_call *call, const char *name);
/* A whole number of steps, from 1. */
int64_t swm_read_length(swm_call *call, const char *name, int axis, int64_t longest);
/* Any number of steps. */
double swm_read_extent(swm_call *call, const char *name, int axis);
/* In cycles for each step of the given axis. The step of `rate` is what gives one cycle. */
double swm_read_frequency(swm_call *call, const char *name, swm_ruler *rate);
/* "start" and "stop", with the stop clipped to the axis's length. */
swm_crop swm_read_range(swm_call *call, int axis);
/* Fails if only one of the two has a unit. */
void swm_need_same_kind(swm_call *call, const char *first, const char *second);

/* ---- Checks, types and nodes (lowering.c) ---- */

/* Fails, pointing at that argument if it was given, else at the call. `name` may be "". */
void swm_reject(swm_call *call, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
swm_parameter swm_parameter_of(const swm_call *call, const char *name);

static inline bool swm_failed(const swm_call *call) {
    return call->nodes->script->status != SWM_OK;
}
static inline swm_shape swm_data_shape(const swm_call *call) { return call->data.node->shape; }
static inline swm_type swm_data_type(const swm_call *call) { return call->data.node->shape.type; }
static inline int64_t swm_length(const swm_call *call, int axis) {
    return swm_length_of(swm_data_shape(call), axis);
}

static inline bool swm_is_peak_table(const swm_node *node) {
    return node->kind == SWM_NODE_SINK && node->sink.kind == SWM_SINK_PEAKS;
}

void swm_need_axis(swm_call *call, int axis);
void swm_need_real(swm_call *call);
/* Fails unless the number of records is known beforehand. */
void swm_need_record_count(swm_call *call);
/* Fails, as the data's fault, if the axis is known to be empty. */
void swm_need_values(swm_call *call, int axis);

/* The working float, complex if the data is. */
swm_type swm_float_type(const swm_call *call);
/* The type of a sum, mean, min or any other reduction of at most `terms` of the data's values. */
swm_type swm_reduced_type(const swm_call *call, swm_reduction reduction, int64_t terms);
/* `value` as a float type holds it. */
swm_scalar swm_float_scalar(swm_type type, double value);
/* False if the integer type cannot hold `value`; then `scalar` is the nearest that it can. */
bool swm_integer_scalar(swm_type type, int64_t value, swm_scalar *scalar);
/* The whole number that `rounding` makes of a level. False if the type cannot hold that; then
 * `scalar` is the nearest that it can. */
bool swm_integer_level(swm_type type, swm_number level, double (*rounding)(double),
                       swm_scalar *scalar);
/* `value` rounded to the data's type, if that is a float. */
double swm_rounded(const swm_call *call, double value);
/* The values as `type`, a float or complex type, in the script's memory. */
void *swm_vector_as(swm_script *script, swm_binding vector, swm_type type);
/* A number, or a vector, of a float or complex type. */
const swm_node *swm_float_node(swm_nodes *nodes, swm_type type, double value);
const swm_node *swm_floats_node(swm_nodes *nodes, swm_type type, swm_binding vector);

/* These make the data the result of one more node. */
void swm_convert(swm_call *call, swm_type type);
/* For a stage that cannot read packed values in place: gives the planner a node to unpack them to.
 */
void swm_allow_unpacking(swm_call *call);
/* The formula of that name for the data's type. `a` and `b` may be NULL. */
void swm_apply(swm_call *call, const char *formula, const swm_node *a, const swm_node *b);
void swm_add_operator(swm_call *call, swm_operator op);
void swm_add_sink(swm_call *call, swm_sink sink);

/* How an operator with no weights combines the data, which is first converted if a mean needs that.
 */
swm_combination swm_prepare_combination(swm_call *call, swm_reduction reduction, int64_t terms);
/* The same for a sink. */
swm_fold swm_prepare_fold(swm_call *call, swm_reduction reduction, int64_t terms);

/* ---- What the axes stand for (meaning.c) ---- */

/* Result i along the axis is now centred on the old index first + i * step. */
void swm_move_grid(swm_call *call, int axis, double first, double step);
/* The results along the axis no longer lie along the input. */
void swm_drop_grid(swm_call *call, int axis);
void swm_set_meaning(swm_call *call, int axis, swm_meaning meaning);
/* Of an axis that a stage makes. */
swm_meaning swm_new_meaning(const char *name);
/* The same, if it counts the steps of an old one from 0, as the samples of a frame do. */
swm_meaning swm_offsets_along(const swm_meaning *old, const char *name);

typedef enum swm_spectrum_order { SWM_FROM_ZERO, SWM_CENTRED, SWM_ONE_SIDED } swm_spectrum_order;

/* The axis now holds the results of transforms of that length, or of inverse ones. */
void swm_label_spectrum(swm_call *call, int axis, int64_t length, swm_spectrum_order order);
void swm_label_inverse(swm_call *call, int axis, int64_t length);
/* Frequencies that have come to lie within one period are a plain rising run from here on. */
void swm_settle_meanings(swm_call *call);

#endif
