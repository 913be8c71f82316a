#include "coding.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_blank(const char *text) { return !text[strspn(text, " \t\r\n")]; }

bool parse_code(const char *text, cell_code *code) {
    char *end;
    errno = 0;
    *code = (cell_code)strtoll(text, &end, 10);
    if (end != text && is_blank(end) && !errno) return true;
    errno = 0;
    *code = strtod(text, &end);
    return end != text && is_blank(end) && !(errno && isinf(*code));
}

swm_type real_type_of(swm_type type) {
    if (type == SWM_I12P) return SWM_I16;
    return type == SWM_CF64 ? SWM_F64 : is_complex(type) ? SWM_F32 : type;
}

swm_type working_type(swm_type type) {
    const swm_type real = real_type_of(type);
    const bool single = real == SWM_F32 || swm_type_bits(real) <= 16;
    if (is_complex(type)) return single ? SWM_CF32 : SWM_CF64;
    return single ? SWM_F32 : SWM_F64;
}

const char *code_text(cell_code code, swm_type type, char text[32]) {
    const bool single = real_type_of(type) == SWM_F32;
    snprintf(text, 32, "%.0Lf", isnan(code) ? NAN : code);
    if (!isfinite(code) || (code == rintl(code) && fabsl(code) <= 0x1p64L)) return text;
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, 32, "%.*g", digits, (double)code);
        if ((single ? strtof(text, NULL) : strtod(text, NULL)) == code) break;
    }
    return text;
}

void store_code(cell_code code, swm_type type, void *to) {
    const double wide = (double)code;
    const float single = (float)code;
    const int64_t whole = code >= -0x1p63L && code < 0x1p63L ? (int64_t)code : 0;
    const swm_type part = part_type(type);
    const void *value = part == SWM_F64 ? &wide : part == SWM_F32 ? (const void *)&single : &whole;
    memset(to, 0, (size_t)type_bytes(type));
    memcpy(to, value, (size_t)(type_bytes(type) / (is_complex(type) ? 2 : 1)));
}

/* Rounds a float's code to its type. */
static bool fit_code(swm_type type, cell_code *code) {
    const cell_code given = *code;
    if (type_kind(type) == 'f') {
        *code = type == SWM_F32 ? (float)given : (double)given;
        return !isinf(*code) || isinf(given);
    }
    const cell_code span = ldexpl(1, swm_type_bits(type));
    const cell_code low = type_kind(type) == 'u' ? 0 : -span / 2;
    return given == rintl(given) && given >= low && given < low + span;
}

swm_status add_code(coding *to, cell_code code, const char *name, swm_error *error) {
    char text[32];
    cell_code held = code;
    if (!fit_code(real_type_of(to->type), &held))
        return bad_file(error, "%s is %s, which %s cannot hold", name,
                        code_text(code, SWM_F64, text), swm_type_name(to->type));
    if (to->code_count == 1 && isnan(to->codes[0])) to->code_count = 0;
    for (int i = 0; i < to->code_count; i++)
        if (to->codes[i] == held || isnan(held)) return SWM_OK;
    if (to->code_count == MOST_CODES)
        return bad_file(error, "%s makes more than %d missing values", name, MOST_CODES);
    to->codes[to->code_count++] = held;
    return SWM_OK;
}

swm_status check_scale(double scale, const char *name, swm_error *error) {
    if (isfinite(scale) && scale != 0) return SWM_OK;
    return bad_file(error, "%s is %g, where a finite number other than 0 is needed", name, scale);
}

swm_status check_offset(double offset, const char *name, swm_error *error) {
    if (isfinite(offset)) return SWM_OK;
    return bad_file(error, "%s is %g, where a finite number is needed", name, offset);
}

bool same_codes(const coding *a, const coding *b) {
    if (a->code_count != b->code_count) return false;
    for (int i = 0; i < a->code_count; i++)
        if (a->codes[i] != b->codes[i] && !(isnan(a->codes[i]) && isnan(b->codes[i]))) return false;
    return true;
}

static bool is_same(packing a, packing b) { return a.scale == b.scale && a.offset == b.offset; }

bool same_packing(const coding *a, const coding *b) {
    if (!a->is_packed || !b->is_packed) return a->is_packed == b->is_packed;
    if (a->band_count != b->band_count || a->flips_sign != b->flips_sign) return false;
    for (int64_t i = 0; i < a->band_count; i++)
        if (!is_same(a->bands[i], b->bands[i])) return false;
    return is_same(a->packing, b->packing);
}

bool is_simple(const coding *of, bool unpacks) {
    if (of->has_mask || of->has_alpha || (of->bands && unpacks) || of->code_count > 1) return false;
    return of->code_count == 0 || isnan(of->codes[0]) || (double)of->codes[0] == of->codes[0];
}

void describe_missing(const coding *of, char *text, size_t capacity) {
    const int count = of->code_count + of->has_mask + of->has_alpha;
    for (int i = 0; i < count; i++) {
        char code[32];
        append_text(text, capacity, "%s", i ? " or " : "values are missing where ");
        if (i < of->code_count)
            append_text(text, capacity, "%s%s", i ? "" : "they are ",
                        code_text(of->codes[i], of->type, code));
        else
            append_text(text, capacity, "%s is 0",
                        i == of->code_count && of->has_mask ? "its mask" : "its alpha band");
    }
}

void describe_packing(const coding *of, char *text, size_t capacity) {
    if (!of->is_packed) return;
    if (of->bands)
        append_text(text, capacity, "a scale and offset for each band");
    else
        append_text(text, capacity, "scale %.9g and offset %.9g", of->packing.scale,
                    of->packing.offset);
    if (of->flips_sign) append_text(text, capacity, ", after _Unsigned");
}
