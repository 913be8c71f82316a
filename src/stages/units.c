#include "stages/units.h"

#include "base/error.h"
#include "base/sizes.h"
#include "system/process.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const symbols[] = {[SWM_NO_UNIT] = "",
                                      [SWM_SECONDS] = "s",
                                      [SWM_HERTZ] = "Hz",
                                      [SWM_METRES] = "m",
                                      [SWM_PER_METRE] = "1/m"};

/* The first for an exponent is the one that is written. Micro has two signs in Unicode. */
static const struct {
    const char *symbol, *word;
    int exponent;
} prefixes[] = {{"", "", 0},        {"f", "femto", -15},       {"p", "pico", -12},
                {"n", "nano", -9},  {"u", "micro", -6},        {"\xC2\xB5", "micro", -6},
                {"m", "milli", -3}, {"\xCE\xBC", "micro", -6}, {"c", "centi", -2},
                {"k", "kilo", 3},   {"M", "mega", 6},          {"G", "giga", 9},
                {"T", "tera", 12}};

/* Powers of ten above 1 are exact, and those below are not. */
double swm_shift_point(double value, int exponent) {
    double power = 1;
    for (int i = 0; i < abs(exponent); i++) power *= 10;
    return exponent < 0 ? value / power : value * power;
}

const char *swm_unit_symbol(swm_unit unit) {
    return (unsigned)unit < SWM_COUNT(symbols) ? symbols[unit] : NULL;
}

bool swm_read_symbol(swm_span symbol, swm_unit *unit, int *exponent) {
    if (symbol.length > 1 && symbol.at[0] == '/' && symbol.at[1] != '/') {
        swm_unit inverse = SWM_NO_UNIT;
        if (!swm_read_symbol((swm_span){symbol.at + 1, symbol.length - 1}, &inverse, exponent) ||
            inverse != SWM_METRES)
            return false;
        *unit = SWM_PER_METRE;
        *exponent = -*exponent;
        return true;
    }
    for (int p = 0; p < SWM_COUNT(prefixes); p++) {
        const int length = (int)strlen(prefixes[p].symbol);
        if (length > symbol.length || memcmp(symbol.at, prefixes[p].symbol, (size_t)length) != 0)
            continue;
        for (swm_unit u = SWM_SECONDS; u <= SWM_METRES; u++) {
            if (!swm_span_is((swm_span){symbol.at + length, symbol.length - length}, symbols[u]))
                continue;
            *unit = u;
            *exponent = prefixes[p].exponent;
            return true;
        }
    }
    return false;
}

/* Such as "Seconds", "msec" or "kilometers". */
static bool read_word(const char *name, swm_unit *unit, int *exponent) {
    static const char *const words[] = {[SWM_SECONDS] = "second seconds sec secs",
                                        [SWM_HERTZ] = "hertz",
                                        [SWM_METRES] = "metre metres meter meters"};
    char lower[32] = "";
    if (strlen(name) >= sizeof lower) return false;
    for (size_t i = 0; name[i]; i++) lower[i] = (char)tolower((unsigned char)name[i]);
    for (int p = 0; p < 2 * SWM_COUNT(prefixes); p++) {
        const char *prefix = p % 2 ? prefixes[p / 2].symbol : prefixes[p / 2].word;
        if (strncmp(p % 2 ? name : lower, prefix, strlen(prefix)) != 0) continue;
        for (swm_unit u = SWM_SECONDS; u <= SWM_METRES; u++) {
            if (swm_word_index(swm_span_of(lower + strlen(prefix)), words[u]) < 0) continue;
            *unit = u;
            *exponent = prefixes[p / 2].exponent;
            return true;
        }
    }
    return false;
}

static bool read_unit(const char *name, swm_unit *unit, int *exponent) {
    if (swm_word_index(swm_span_of(name), "1/m m-1 m^-1") < 0)
        return swm_read_symbol(swm_span_of(name), unit, exponent) ||
               read_word(name, unit, exponent);
    *unit = SWM_PER_METRE;
    *exponent = 0;
    return true;
}

swm_status swm_unit_parse(const char *name, swm_unit *unit, double *factor, swm_error *error) {
    int exponent = 0;
    if (!read_unit(name, unit, &exponent))
        return swm_fail(error, SWM_ERROR_ARGUMENT,
                        "unknown unit '%.40s'; the units are s, Hz and m, with SI prefixes", name);
    *factor = swm_shift_point(1, exponent);
    return SWM_OK;
}

swm_status swm_ruler_parse(const char *text, swm_ruler *ruler, swm_error *error) {
    char *end = NULL;
    double value = swm_strtod(text, &end);
    const char *name = end + strspn(end, " ");
    swm_unit unit = SWM_NO_UNIT;
    int exponent = 0;
    if (end == text || (*name && !read_unit(name, &unit, &exponent)) || unit == SWM_PER_METRE)
        return swm_fail(error, SWM_ERROR_ARGUMENT,
                        "'%.40s' is no step; write a time, a distance or a rate, such as 4ns, 2m "
                        "or 48kHz",
                        text);
    value = swm_shift_point(value, exponent);
    if (!isnormal(value) || !isnormal(1 / value) || (value < 0 && unit == SWM_HERTZ))
        return swm_fail(error, SWM_ERROR_ARGUMENT, "'%.40s' is no step; %s", text,
                        unit == SWM_HERTZ ? "a rate is finite and above 0"
                                          : "a step is finite and not 0");
    *ruler =
        unit == SWM_HERTZ ? (swm_ruler){SWM_SECONDS, 0, 1 / value} : (swm_ruler){unit, 0, value};
    return SWM_OK;
}

swm_quantity_text swm_write_quantity(double value, swm_unit unit) {
    const bool takes_prefix = unit != SWM_NO_UNIT && unit != SWM_PER_METRE && isnormal(value);
    /* The margin keeps 999.9999999 from being written as 1000. */
    int exponent = takes_prefix ? 3 * (int)floor(log10(fabs(value) * (1 + 5e-7)) / 3) : 0;
    if (unit == SWM_SECONDS && exponent > 0) exponent = 0;
    int p = 0;
    while (p < SWM_COUNT(prefixes) && prefixes[p].exponent != exponent) p++;
    if (p == SWM_COUNT(prefixes)) p = 0;
    swm_quantity_text text;
    (void)snprintf(text.chars, sizeof text.chars, "%.6g%s%s",
                   swm_shift_point(value, -prefixes[p].exponent) + 0.0, prefixes[p].symbol,
                   unit == SWM_PER_METRE ? "/m" : symbols[unit]);
    return text;
}
