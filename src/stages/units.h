/* Numbers with units, as text. */
#ifndef SWM_STAGES_UNITS_H
#define SWM_STAGES_UNITS_H

#include "stages/script.h"

/* Reads a symbol with an SI prefix or none, such as "ms" or "/km": 10^exponent of the unit. */
bool swm_read_symbol(swm_span symbol, swm_unit *unit, int *exponent);
/* value * 10^exponent, rounded once. */
double swm_shift_point(double value, int exponent);

/* Such as "4ns", with the prefix that suits the value, as a pipeline would write it. */
typedef struct swm_quantity_text {
    char chars[32];
} swm_quantity_text;
swm_quantity_text swm_write_quantity(double value, swm_unit unit);

#endif
