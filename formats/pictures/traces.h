/* Lines of any length, kept as the least and the greatest value in each of a few thousand bins. */
#ifndef PICTURES_TRACES_H
#define PICTURES_TRACES_H

#include "figure.h"

#include <math.h>

enum { TRACE_BINS = 8192 };

/* low > high if every value was missing. */
typedef struct extremes {
    double low, high;
} extremes;

#define NO_EXTREMES ((extremes){INFINITY, -INFINITY})

/* NaN in `b` is passed over. */
static inline extremes joined(extremes a, extremes b) {
    return (extremes){b.low < a.low ? b.low : a.low, b.high > a.high ? b.high : a.high};
}

static inline bool is_empty(extremes of) { return of.low > of.high; }
static inline int64_t parts(int64_t length, int64_t size) { return (length + size - 1) / size; }

typedef struct traces {
    int64_t span;  /* the places in a bin */
    int64_t taken; /* values */
    extremes bins[MOST_LINES][TRACE_BINS];
} traces;

void start_traces(traces *self, const figure *shown);
/* The next values, with NaN for missing ones. They may end anywhere. */
void add_to_traces(traces *self, const figure *shown, const double *values, int64_t count);

/* The axis that the lines run along, and the one that tells them apart. */
const figure_axis *axis_along(const figure *shown);
const figure_axis *axis_of_lines(const figure *shown);
/* The places so far. */
int64_t trace_length(const traces *self, const figure *shown);

#endif
