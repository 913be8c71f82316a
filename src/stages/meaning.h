/* What the indices of an axis stand for, as it passes from stage to stage. */
#ifndef SWM_STAGES_MEANING_H
#define SWM_STAGES_MEANING_H

#include "sweepmill.h"

#include <math.h>

typedef struct swm_meaning {
    swm_grid grid;
    swm_ruler ruler;
    const char *name;  /* NULL, or one more name for the axis */
    const char *fault; /* NULL, or why it has no ruler */
    unsigned made_of;  /* the input's axis whose ruler would give it one, a SWM_AXIS_*; or 0 */
    bool is_separate, is_binned, is_spectral;
    double period, lowest; /* see swm_output; a period of 0 is none */
} swm_meaning;

/* Of an axis that stands for nothing, or is gone. */
extern const swm_meaning swm_no_meaning;

/* A whole number of steps is multiplied once, which gives numpy.fft.fftfreq's own values. */
static inline double swm_ruler_at(swm_ruler ruler, double index) {
    const double steps = round(ruler.start / ruler.step);
    return steps * ruler.step == ruler.start ? (steps + index) * ruler.step
                                             : ruler.start + index * ruler.step;
}

/* The indices in the whole periods before this one. */
static inline double swm_whole_periods(swm_ruler ruler, double period, double lowest,
                                       double index) {
    /* The margin keeps rounding from sending the lowest frequency to the top. */
    return floor((index + (ruler.start - lowest) / ruler.step + 1e-4) / period) * period;
}

/* The unit of a frequency along an axis in this one. */
static inline swm_unit swm_inverse_unit(swm_unit unit) {
    static const swm_unit inverses[] = {[SWM_SECONDS] = SWM_HERTZ,
                                        [SWM_HERTZ] = SWM_SECONDS,
                                        [SWM_METRES] = SWM_PER_METRE,
                                        [SWM_PER_METRE] = SWM_METRES};
    return inverses[unit];
}

static inline bool swm_is_frequency(swm_unit unit) {
    return unit == SWM_HERTZ || unit == SWM_PER_METRE;
}

#endif
