#include "stages/primitives.h"

#include "base/sizes.h"
#include "base/types.h"
#include "stages/math/formulas.h"

#include <string.h>

#define TYPE_u8 SWM_U8
#define TYPE_i8 SWM_I8
#define TYPE_u16 SWM_U16
#define TYPE_i16 SWM_I16
#define TYPE_u32 SWM_U32
#define TYPE_i32 SWM_I32
#define TYPE_i64 SWM_I64
#define TYPE_f32 SWM_F32
#define TYPE_f64 SWM_F64
#define TYPE_cf32 SWM_CF32
#define TYPE_cf64 SWM_CF64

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

int swm_fold_cell_bytes(const swm_fold *fold) {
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
