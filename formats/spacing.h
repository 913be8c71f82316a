/* Whether a file's times or places are evenly spaced, as far as their digits tell. */
#ifndef FORMATS_SPACING_H
#define FORMATS_SPACING_H

#include "support.h"

/* It starts zeroed. */
typedef struct spacing {
    int64_t count, last_index;
    double first, last;
    double first_grain, last_grain, finest_grain; /* the worth of their last digits */
    double low, high;             /* the steps that would explain every value so far */
    double least_rise, most_rise; /* from a value to its neighbour */
    double surprise; /* how far the rise over skipped values has gone beyond what those allow */
    bool is_uneven;
} spacing;

/* Indices rise from 0, and may skip. `grain` is the worth of the value's last digit. */
void add_position(spacing *run, int64_t index, double value, double grain);
/* The roundest step that explains the values, or 0 if there is none. */
double even_step(const spacing *run);
/* How far rounding has moved the values. */
double spacing_error(const spacing *run);

/* swm_unit_parse, which also knows minutes, hours, days and feet. */
bool read_unit(const char *name, swm_unit *unit, double *factor);

typedef struct moment {
    double day;     /* its midnight, in seconds since 1970 UTC */
    double seconds; /* since then; apart from the day, so that no digit is lost */
    double grain;
    bool is_dated; /* else it is only a time of day */
} moment;

/* Reads ISO 8601, such as 2024-05-31T08:38:50.626+01:00, or its date or time alone. */
bool read_moment(const char *text, moment *found);
/* Such as 2024-05-31T07:38:50.626000Z. Returns `text`. */
const char *moment_text(double seconds, char text[40]);

#endif
