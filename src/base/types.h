/* Facts about element types. */
#ifndef SWM_BASE_TYPES_H
#define SWM_BASE_TYPES_H

#include "sweepmill.h"

enum { SWM_VALUE_TYPES = SWM_CF64 + 1, SWM_INPUT_TYPES = SWM_I12P + 1 };

/* For SWM_I12P, the two bytes that hold a value. */
static inline int swm_type_bytes(swm_type type) { return (swm_type_bits(type) + 7) / 8; }

/* The type that an input of this type is read as. */
static inline swm_type swm_type_decoded(swm_type type) {
    return type == SWM_I12P ? SWM_I16 : type > SWM_CF64 ? SWM_CF32 : type;
}

/* The rest are for decoded types. */
static inline bool swm_type_is_integer(swm_type type) { return type <= SWM_I64; }
static inline bool swm_type_is_complex(swm_type type) {
    return type == SWM_CF32 || type == SWM_CF64;
}
static inline swm_type swm_type_real(swm_type type) {
    return type == SWM_CF32 ? SWM_F32 : type == SWM_CF64 ? SWM_F64 : type;
}

static inline swm_type swm_type_complex(swm_type real) {
    return real == SWM_F32 ? SWM_CF32 : SWM_CF64;
}

/* For macros that are given a C type by its short name: TYPE_##T. */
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

#endif
