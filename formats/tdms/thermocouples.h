/* The reference functions of thermocouples, and their inverses. */
#ifndef FORMATS_TDMS_THERMOCOUPLES_H
#define FORMATS_TDMS_THERMOCOUPLES_H

#include <stdint.h>

/* The constant term comes first. */
double polynomial_at(const double *terms, int64_t count, double x);

/* `type` is DAQmx's code for B, E, J, K, N, R, S or T. For any other they give NaN. */
double thermocouple_millivolts(double type, double degrees);
double thermocouple_degrees(double type, double millivolts);

#endif
