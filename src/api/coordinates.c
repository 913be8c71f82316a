/* Where an output's results lie. */
#include "api/api.h"

double swm_output_coordinate(const swm_output *output, int axis, int64_t index) {
    if (axis < 0 || axis >= SWM_AXES) return NAN;
    const swm_ruler ruler = output->rulers[axis];
    double place = (double)index;
    if (ruler.step == 0) {
        const swm_grid grids[] = {output->record_grid, output->channel_grid, output->sample_grid};
        return grids[axis].source ? grids[axis].origin + place * grids[axis].step : place;
    }
    if (swm_has_axis(output->periodic_axes, axis))
        place -=
            swm_whole_periods(ruler, output->periods[axis], output->period_starts[axis], place);
    return swm_ruler_at(ruler, place);
}
