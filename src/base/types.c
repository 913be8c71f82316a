#include "base/types.h"

#include "base/error.h"

#include <string.h>

static const struct {
    const char *name;
    int bits;
} types[SWM_INPUT_TYPES] = {
    [SWM_U8] = {"u8", 8},      [SWM_I8] = {"i8", 8},       [SWM_U16] = {"u16", 16},
    [SWM_I16] = {"i16", 16},   [SWM_U32] = {"u32", 32},    [SWM_I32] = {"i32", 32},
    [SWM_I64] = {"i64", 64},   [SWM_F32] = {"f32", 32},    [SWM_F64] = {"f64", 64},
    [SWM_CF32] = {"cf32", 64}, [SWM_CF64] = {"cf64", 128}, [SWM_CI8] = {"ci8", 16},
    [SWM_CI16] = {"ci16", 32}, [SWM_CU8] = {"cu8", 16},    [SWM_I12P] = {"i12p", 12},
};

const char *swm_type_name(swm_type type) {
    return (unsigned)type < SWM_INPUT_TYPES ? types[type].name : NULL;
}

int swm_type_bits(swm_type type) { return (unsigned)type < SWM_INPUT_TYPES ? types[type].bits : 0; }

swm_status swm_type_parse(const char *name, swm_type *type, bool *big_endian, swm_error *error) {
    for (int candidate = 0; candidate < SWM_INPUT_TYPES; candidate++) {
        const size_t length = strlen(types[candidate].name);
        if (strncmp(name, types[candidate].name, length) != 0) continue;
        const bool swapped = candidate != SWM_I12P && strcmp(name + length, "be") == 0;
        if (name[length] && !swapped) continue;
        *type = (swm_type)candidate;
        *big_endian = swapped;
        return SWM_OK;
    }
    return swm_fail(error, SWM_ERROR_ARGUMENT,
                    "unknown type '%.40s'; the types are u8 i8 u16 i16 u32 i32 i64 f32 f64 cf32 "
                    "cf64 ci8 ci16 cu8, each also big-endian as in i16be, and i12p",
                    name);
}
