/* Where an output's results lie. */
#include "api/api.h"

#include <math.h>

double swm_output_coordinate(const swm_output *output, int axis, int64_t index) {
    if (axis < 0 || axis >= SWM_AXES) return NAN;
    const swm_ruler ruler = output->rulers[axis];
    double place = (double)index;
    if (ruler.step == 0) {
        const swm_grid grids[] = {output->record_grid, output->channel_grid, output->sample_grid};
        return grids[axis].source ? grids[axis].origin + place * grids[axis].step : place;
    }
    if (swm_has_axis(output->periodic_axes, axis)) {
        /* The margin keeps rounding from sending the lowest frequency to the top. */
        const double above = place + (ruler.start - output->lowest[axis]) / ruler.step + 1e-4;
        place -= floor(above / output->periods[axis]) * output->periods[axis];
    }
    /* A whole number of steps is multiplied once, which gives numpy.fft.fftfreq's own values. */
    const double steps = round(ruler.start / ruler.step);
    return steps * ruler.step == ruler.start ? (steps + place) * ruler.step
                                             : ruler.start + place * ruler.step;
}
