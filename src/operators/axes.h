/* Axes by number, for arrays with an entry for each. An axis's SWM_AXIS_* flag is 1 << its number.
 */
#ifndef SWM_OPERATORS_AXES_H
#define SWM_OPERATORS_AXES_H

#include "sweepmill.h"

enum { SWM_AXES = 3 };

static inline bool swm_has_axis(unsigned axes, int axis) { return axes >> axis & 1; }

static inline const char *swm_axis_name(int axis) {
    return axis == SWM_RECORDS ? "records" : axis == SWM_CHANNELS ? "channels" : "samples";
}

static inline int64_t swm_length_of(swm_shape shape, int axis) {
    return axis == SWM_RECORDS    ? shape.records
           : axis == SWM_CHANNELS ? shape.channels
                                  : shape.samples;
}

static inline swm_shape swm_with_length(swm_shape shape, int axis, int64_t length) {
    *(axis == SWM_RECORDS    ? &shape.records
      : axis == SWM_CHANNELS ? &shape.channels
                             : &shape.samples) = length;
    shape.axes |= 1U << axis;
    return shape;
}

static inline swm_shape swm_without_axis(swm_shape shape, int axis) {
    shape = swm_with_length(shape, axis, 1);
    shape.axes &= ~(1U << axis);
    return shape;
}

/* A transpose swaps records and samples. */
static inline int swm_transposed_axis(int axis) { return SWM_SAMPLES - axis; }

static inline unsigned swm_transposed_axes(unsigned axes) {
    return (axes & SWM_AXIS_CHANNELS) | (axes & SWM_AXIS_RECORDS ? SWM_AXIS_SAMPLES : 0U) |
           (axes & SWM_AXIS_SAMPLES ? SWM_AXIS_RECORDS : 0U);
}

static inline swm_shape swm_transposed_shape(swm_shape shape) {
    return (swm_shape){shape.type, swm_transposed_axes(shape.axes), shape.samples, shape.channels,
                       shape.records};
}

#endif
