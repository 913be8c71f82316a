#include "stages/primitives.h"

#include "base/sizes.h"
#include "base/types.h"
#include "math/formulas.h"

#include <string.h>

#define INDEX(NAME, IN, OUT, OPERAND) INDEX_##NAME##_##IN,
enum { SWM_FORMULAS(INDEX) };

#define ROW(NAME, IN, OUT, OPERAND)                                                                \
    {INDEX_##NAME##_##IN, #NAME, TYPE_##IN, TYPE_##OUT, TYPE_##OPERAND},
static const swm_formula formulas[] = {SWM_FORMULAS(ROW)};

const swm_formula *swm_formula_find(const char *name, swm_type input) {
    for (int i = 0; i < SWM_COUNT(formulas); i++)
        if (formulas[i].input == input && strcmp(formulas[i].name, name) == 0) return &formulas[i];
    return NULL;
}

int swm_fold_accumulator_bytes(const swm_fold *fold) {
    switch (fold->reduction) {
    case SWM_SUM:
    case SWM_MEAN: return swm_type_is_integer(fold->input) ? 8 : 2 * swm_type_bytes(fold->input);
    case SWM_MIN:
    case SWM_MAX: return swm_type_bytes(fold->input);
    case SWM_ARGMIN:
    case SWM_ARGMAX: return 16;
    case SWM_STD: break;
    }
    return (int)sizeof(swm_spread);
}
