/* What the axes of a result are called, for the writers that label them. */
#ifndef FORMATS_AXES_H
#define FORMATS_AXES_H

#include "reader.h"

typedef struct result_axis {
    int index; /* RECORDS, CHANNELS or SAMPLES */
    int64_t length;
    swm_grid grid;
    swm_ruler ruler;
    const char *name; /* such as "time" or "record" */
    const char *unit; /* such as "s"; empty if it has none */
    bool is_binned, is_spectral, is_periodic;
    char epoch[40];            /* the time of its zero in UTC, or empty */
    const char *const *titles; /* NULL, or the file's title for each index */
} result_axis;

result_axis axis_of(const swm_output *output, const metadata *source, int index);
/* The axes that the output has, outermost first. Returns how many there are. */
int list_axes(const swm_output *output, const metadata *source, result_axis axes[3]);

#endif
