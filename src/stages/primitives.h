/* The few operations that every stage is lowered to, and that back ends carry out. */
#ifndef SWM_STAGES_PRIMITIVES_H
#define SWM_STAGES_PRIMITIVES_H

#include "math/accumulators.h"
#include "math/indexing.h"
#include "sweepmill.h"

/* A number, in the member for the type that its user expects. */
typedef union swm_scalar {
    u8 u8;
    i8 i8;
    u16 u16;
    i16 i16;
    u32 u32;
    i32 i32;
    i64 i64;
    f32 f32;
    f64 f64;
} swm_scalar;

/* ---- Pointwise ---- */

/* A row of SWM_FORMULAS. */
typedef struct swm_formula {
    int index;        /* its place in the list */
    const char *name; /* such as "scale"; the function is swm_<name>_<input> */
    swm_type input, output, operand;
} swm_formula;

/* NULL if there is none for that input type. */
const swm_formula *swm_formula_find(const char *name, swm_type input);

typedef enum swm_operands {
    SWM_OPERANDS_CONSTANT,   /* a and b */
    SWM_OPERANDS_PER_SAMPLE, /* a is vector[sample] */
    SWM_OPERANDS_PER_RECORD  /* a is the job's baseline of this record and channel, rounded to the
                                operand's type; b is its swm_low_part for f32 and cf32, else 0 */
} swm_operands;

typedef struct swm_op {
    const swm_formula *formula;
    swm_operands operands;
    swm_scalar a, b;
    const void *vector; /* of the operand's type; in a pass, one for each sample that reaches it */
} swm_op;

/* ---- Along an axis ---- */

enum { SWM_SMALL_GROUP = 32 };

typedef enum swm_slide_kind {
    SWM_SLIDE_NONE,
    SWM_SLIDE_GROUP,  /* along records only: terms = step <= SWM_SMALL_GROUP, a valid edge */
    SWM_SLIDE_WINDOW, /* step = 1; to be done at a cost that hardly depends on `terms` */
    SWM_SLIDE_GATHER, /* each result from its own terms, with `taps` or without */
    SWM_SLIDE_RESIZE  /* the terms and weights of `resize`; SWM_SUM, or SWM_MAX with no weights */
} swm_slide_kind;

/* Result j reduces the `terms` inputs from j * step - before. They are converted from `input` to
 * `work` as C does, and combined in that type; a mean is then converted to `output` and divided.
 * With weights all three types are the same float or complex type, and for min and max the same
 * type. An integer sum works in i32 or i64. A mean works in i32 or in its output type. */
typedef struct swm_slide {
    swm_slide_kind kind;
    swm_reduction reduction; /* sum, mean, min or max */
    swm_type input, work, output;
    int64_t terms, step, before;
    swm_edge edge;
    const void *taps; /* NULL, or a weight for each term in order, of the real type of `work` */
    swm_resize resize;
} swm_slide;

/* Reduces a whole axis through the accumulators of math/accumulators.h. The input of a mean is
 * never an integer of over 16 bits. */
typedef struct swm_fold {
    swm_reduction reduction;
    swm_type input, output;
} swm_fold;

int swm_fold_accumulator_bytes(const swm_fold *fold);

/* ---- The rest ---- */

typedef enum swm_variety_count {
    SWM_VARIETY_ALL,
    SWM_VARIETY_OTHERS,
    SWM_VARIETY_DIFFERENT
} swm_variety_count;

typedef struct swm_variety {
    int size;
    bool is_cross;
    bool blanks_edge;
    bool has_nodata; /* false too if no value of the input's type equals it */
    swm_variety_count count;
    swm_scalar nodata; /* of the input's type */
    swm_type input, output;
} swm_variety;

/* Values are compared as f64, with levels that are already rounded to a float input's type. */
typedef struct swm_peaks {
    f64 level, release;
} swm_peaks;

/* A peak is a row of f64: record, channel, start, width, position, height, area, centroid. */
enum { SWM_PEAK_COLUMNS = 8, SWM_PEAK_CHANNEL_COLUMN = 1 };

#endif
