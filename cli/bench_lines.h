/* Plain loops for the stages that need a whole line of values. Each gives the result at index `at`,
 * and may overwrite the line. */
#ifndef CLI_BENCH_LINES_H
#define CLI_BENCH_LINES_H

#include <stdint.h>

/* A Butterworth filter of order 4. With `low` at 0 it is a low-pass filter. */
typedef struct band {
    double low, high;
} band;

/* How many values it takes for the filter to forget how it started. */
int64_t butterworth_memory(band pass);
double butterworth_at(band pass, double *line, int64_t at);

/* Forwards and backwards. The line has room for ZERO_PHASE_PADDING values beyond each end. */
enum { ZERO_PHASE_PADDING = 27 };
double zero_phase_at(band pass, double *line, int64_t count, int64_t at);

double unwrapped_at(const double *line, int64_t at);
double median_of(double *line, int64_t count);

#endif
