/* What a stage is made of, and what it has to work with. A stage's function reads its arguments,
 * checks them and emits steps. After a failure the readers give harmless values and nothing is
 * emitted, so the function can simply run to its end. */
#ifndef SWM_STAGES_STAGE_H
#define SWM_STAGES_STAGE_H

#include "base/sizes.h"
#include "base/types.h"
#include "stages/steps.h"

#include <inttypes.h>

enum { SWM_MOST_PARAMETERS = 5, SWM_LONGEST_WINDOW = 1 << 24 };

typedef struct swm_parameter {
    swm_span name;
    const swm_argument *given, *preset; /* either may be NULL */
} swm_parameter;

/* One use of a stage. */
typedef struct swm_site {
    swm_script *script;
    const swm_call *call;
    const swm_options *options;
    const struct swm_stage_row *stage;
    swm_parameter parameters[SWM_MOST_PARAMETERS];
    swm_flow flow;
    swm_step *steps;
    int step_count;
} swm_site;

/* `info.usage` also defines the stage's parameters: their names, order and defaults. */
typedef struct swm_stage_row {
    swm_stage_info info;
    void (*lower)(swm_site *site);
    swm_reduction reduction; /* for stages that share a function and differ in this */
} swm_stage_row;

/* The families. Each ends in an empty row. */
extern const swm_stage_row swm_pointwise_stages[], swm_reshaping_stages[], swm_reducing_stages[],
    swm_window_stages[], swm_counting_stages[];

/* ---- Arguments, by their parameter's name (arguments.c) ---- */

void swm_match_arguments(swm_site *site);

/* Fails, pointing at that argument if it was given, else at the call. `name` may be "". */
void swm_reject(swm_site *site, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline bool swm_failed(const swm_site *site) { return site->script->status != SWM_OK; }

bool swm_is_given(const swm_site *site, const char *name);
swm_number swm_read_number(swm_site *site, const char *name);
/* A number that values are compared with. */
swm_number swm_read_level(swm_site *site, const char *name);
int64_t swm_read_integer(swm_site *site, const char *name, int64_t lowest, int64_t highest);
/* The place of the word among `choices`, which have spaces between them. */
int swm_read_choice(swm_site *site, const char *name, const char *choices);
/* "axis", which the data must have. */
unsigned swm_read_axis(swm_site *site);
/* "start" and "stop" along an axis, with the stop clipped to its length. */
void swm_read_range(swm_site *site, unsigned axis, int64_t *start, int64_t *stop);
swm_binding swm_read_vector(swm_site *site, const char *name);
/* The values as `type`, a float or complex type, in the script's memory. */
void *swm_vector_as(swm_site *site, swm_binding vector, swm_type type);

/* ---- The data, and steps (lowering.c) ---- */

static inline swm_type swm_data_type(const swm_site *site) { return site->flow.shape.type; }
static inline const char *swm_axis_name(unsigned axis) {
    return axis == SWM_AXIS_RECORDS ? "records" : "samples";
}
static inline int64_t swm_length(const swm_site *site, unsigned axis) {
    return axis == SWM_AXIS_RECORDS ? site->flow.shape.records : site->flow.shape.samples;
}

void swm_need_axis(swm_site *site, unsigned axis);
void swm_need_real(swm_site *site);
/* Fails unless the number of records is known beforehand. */
void swm_need_record_count(swm_site *site);
/* Fails, as the data's fault, if the axis is known to be empty. */
void swm_need_values(swm_site *site, unsigned axis);

swm_type swm_complex_type(swm_type real);
/* The working float, complex if the data is. */
swm_type swm_float_type(const swm_site *site);
/* The type of a sum, mean, min or any other reduction of at most `terms` of the data's values. */
swm_type swm_reduced_type(const swm_site *site, swm_reduction reduction, int64_t terms);
/* `value` as a float type holds it. */
swm_scalar swm_float_scalar(swm_type type, double value);
/* False if the integer type cannot hold `value`; then `scalar` is the nearest that it can. */
bool swm_integer_scalar(swm_type type, int64_t value, swm_scalar *scalar);
/* `value` rounded to the data's type, if that is a float. */
double swm_rounded(const swm_site *site, double value);

/* The axis now has `length` results, and result i is centred on the old index first + i * step. */
void swm_resample(swm_site *site, unsigned axis, int64_t length, double first, double step);
/* The axis now has `length` results, which do not lie along the input. */
void swm_replace_axis(swm_site *site, unsigned axis, int64_t length);
void swm_remove_axis(swm_site *site, unsigned axis);

/* The data now has that type; its other changes come first. */
void swm_emit(swm_site *site, swm_step step, swm_type type);
/* The formula of that name for the data's type. */
void swm_emit_op(swm_site *site, const char *formula, swm_op op);
/* The op that converts the data to `type`; it has no formula if none is needed. */
swm_op swm_conversion(const swm_site *site, swm_type type);
void swm_convert(swm_site *site, swm_type type);
/* An unweighted slide over the data, which is first converted if its mean needs that. */
swm_slide swm_plain_slide(swm_site *site, swm_slide_kind kind, swm_reduction reduction,
                          int64_t terms);

#endif
