/* Gives arithmetic on Windows the results that it has on Linux. */
#include "system/process.h"

#include <locale.h>
#include <stdlib.h>

/* The C library's _strtod_l misrounds, and MinGW's strtod follows the locale. */
double swm_strtod(const char *text, char **end) {
    const char point = *localeconv()->decimal_point;
    if (point == '.') return strtod(text, end);
    char local[1024] = "", *stop = NULL;
    for (size_t i = 0; i < sizeof local - 1 && text[i] && text[i] != point; i++)
        local[i] = text[i] == '.' ? point : text[i];
    const double real = strtod(local, &stop);
    if (end) *end = (char *)text + (stop - local);
    return real;
}

void swm_restore_long_double(unsigned before) {
    const uint16_t control = (uint16_t)before;
    __asm__ volatile("fldcw %0" : : "m"(control) : "memory");
}

unsigned swm_widen_long_double(void) {
    enum { ALL_64_BITS = 0x300 };
    uint16_t control = 0;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    swm_restore_long_double(control | ALL_64_BITS);
    return control;
}
