/* An expression is a short list of pointwise operations. Each gives a value of its own, which later
 * ones may take as an operand, and the last one's is the result. */
#ifndef SWM_OPERATORS_EXPRESSION_H
#define SWM_OPERATORS_EXPRESSION_H

#include "math/scalars.h"
#include "sweepmill.h"

/* A number, in the member for its type. Of a complex type, it is the real part. */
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

/* A row of SWM_FORMULAS. */
typedef struct swm_formula {
    int index;        /* its place in the list */
    const char *name; /* such as "scale"; the function is swm_<name>_<input> */
    swm_type input, output, operand;
} swm_formula;

/* NULL if there is none for that input type. */
const swm_formula *swm_formula_find(const char *name, swm_type input);

typedef enum swm_operand_kind {
    SWM_OPERAND_NONE,
    SWM_OPERAND_ENTRY, /* what enters the expression: the main input, or an operator's results */
    SWM_OPERAND_OP,    /* the value of an earlier op */
    SWM_OPERAND_NUMBER,
    SWM_OPERAND_VECTOR /* a value for each sample that reaches the expression */
} swm_operand_kind;

typedef struct swm_operand {
    swm_operand_kind kind;
    swm_type type;
    union {
        int op;
        swm_scalar number;
        const void *vector;
    };
} swm_operand;

bool swm_operands_match(swm_operand a, swm_operand b);

typedef enum swm_op_kind {
    SWM_OP_FORMULA, /* the operands are its x, a and b */
    /* The value of a side input. Operand 0, if any, is an i64 that adds to the input's shift along
     * `axis`. An index beyond the input's ends reads the nearest value. */
    SWM_OP_LOAD,
    SWM_OP_BLANK,    /* operand 1, or 0 where such a load would lie beyond the ends of `axis` */
    SWM_OP_ROW_FOLD, /* the result of one of the pass's row folds */
    /* exp(2 pi i f k), where k is the index along `axis` plus operand 2. Operands 0 and 1 give f,
     * as swm_phase_at takes it. All three are i64 numbers. */
    SWM_OP_TONE
} swm_op_kind;

enum { SWM_OPERANDS = 3 };

typedef struct swm_op {
    swm_op_kind kind;
    swm_type type; /* of its value */
    const swm_formula *formula;
    int index; /* of the input or the row fold */
    int axis;
    swm_operand operands[SWM_OPERANDS];
} swm_op;

/* With no ops, the result is what enters. */
typedef struct swm_expression {
    const swm_op *ops;
    int count;
} swm_expression;

static inline swm_type swm_expression_type(swm_expression expression, swm_type entry) {
    return expression.count ? expression.ops[expression.count - 1].type : entry;
}

/* Whether it has a vector or a tone that differs along the axis. */
bool swm_expression_varies(swm_expression expression, int axis);

#endif
