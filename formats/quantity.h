/* What the values of a result are, as far as the text of its pipeline tells. */
#ifndef FORMATS_QUANTITY_H
#define FORMATS_QUANTITY_H

#include "writer.h"

typedef struct quantity {
    char steps[256];     /* the chain that leads to this output, on one line */
    char name[16];       /* such as "level", "count" or just "value" */
    char unit[32];       /* empty if it is not known */
    bool is_like_input;  /* its values are the input's, or blends of neighbouring ones */
    char counted[2][64]; /* what a histogram's records and samples count; empty if not known */
} quantity;

quantity quantity_of(const writer *out);

#endif
