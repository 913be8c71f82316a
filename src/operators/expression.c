#include "operators/expression.h"

#include "base/sizes.h"
#include "base/types.h"
#include "math/formulas.h"
#include "operators/axes.h"

#include <string.h>

#define INDEX(NAME, IN, ...) INDEX_##NAME##_##IN,
enum { SWM_FORMULAS(INDEX) };

#define ROW(NAME, IN, OUT, OPERAND, ...)                                                           \
    {INDEX_##NAME##_##IN, #NAME, TYPE_##IN, TYPE_##OUT, TYPE_##OPERAND},
static const swm_formula formulas[] = {SWM_FORMULAS(ROW)};

const swm_formula *swm_formula_find(const char *name, swm_type input) {
    for (int i = 0; i < SWM_COUNT(formulas); i++)
        if (formulas[i].input == input && strcmp(formulas[i].name, name) == 0) return &formulas[i];
    return NULL;
}

bool swm_operands_match(swm_operand a, swm_operand b) {
    if (a.kind != b.kind || a.type != b.type) return false;
    switch (a.kind) {
    case SWM_OPERAND_OP: return a.op == b.op;
    case SWM_OPERAND_NUMBER: return a.number.i64 == b.number.i64;
    case SWM_OPERAND_VECTOR: return a.vector == b.vector;
    default: return true;
    }
}

bool swm_expression_varies(swm_expression expression, int axis) {
    for (const swm_op *op = expression.ops; op < expression.ops + expression.count; op++) {
        if (op->kind == SWM_OP_TONE && op->axis == axis) return true;
        for (int k = 0; k < SWM_OPERANDS; k++)
            if (op->operands[k].kind == SWM_OPERAND_VECTOR && axis == SWM_SAMPLES) return true;
    }
    return false;
}
