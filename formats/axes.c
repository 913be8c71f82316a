#include "axes.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

static const char *name_of(const swm_output *output, const result_axis *axis) {
    if (axis->is_binned) return "bin";
    if (axis->ruler.unit == SWM_PER_METRE) return "wavenumber";
    if (axis->ruler.unit == SWM_HERTZ || axis->is_spectral) return "frequency";
    if (axis->ruler.unit == SWM_SECONDS) return "time";
    if (axis->ruler.unit == SWM_METRES) return "distance";
    if (axis->ruler.step != 0) return "position";
    if (output->separate_axes & 1U << axis->index) return "channel";
    const unsigned counted = axis->grid.source ? axis->grid.source : 1U << axis->index;
    return counted == SWM_AXIS_CHANNELS  ? "channel"
           : !axis->grid.source          ? "index"
           : counted == SWM_AXIS_RECORDS ? "record"
                                         : "sample";
}

static void write_epoch(double epoch, char *text, size_t capacity) {
    if (epoch == 0 || !(fabs(epoch) < 1e11)) return; /* 0 is a clock that was never set */
    const double microseconds = round(epoch * 1e6), seconds = floor(microseconds / 1e6);
    const time_t whole = (time_t)seconds;
    const struct tm *date = gmtime(&whole);
    if (!date || !strftime(text, capacity, "%Y-%m-%d %H:%M:%S", date)) return;
    if (microseconds > seconds * 1e6)
        append_text(text, capacity, ".%06.0f", microseconds - seconds * 1e6);
}

/* Frequencies along such an axis are in cycles for each of its unknown units. */
static bool has_plain_step(const metadata *source) {
    for (const swm_ruler *ruler = source->rulers; ruler <= &source->rulers[SAMPLES]; ruler++)
        if (ruler->unit == SWM_NO_UNIT && ruler->step != 0 && fabs(ruler->step) != 1) return true;
    return false;
}

result_axis axis_of(const swm_output *output, const metadata *source, int index) {
    const int64_t lengths[] = {output->shape.records, output->shape.channels,
                               output->shape.samples};
    const swm_grid grids[] = {output->record_grid, output->channel_grid, output->sample_grid};
    const unsigned flag = 1U << index;
    result_axis axis = {.index = index,
                        .length = lengths[index],
                        .grid = grids[index],
                        .ruler = output->rulers[index],
                        .is_binned = output->binned_axes & flag,
                        .is_spectral = output->spectral_axes & flag,
                        .is_periodic = output->periodic_axes & flag};
    if (axis.ruler.step == 0) axis.ruler.unit = SWM_NO_UNIT;
    axis.name = name_of(output, &axis);
    axis.unit = axis.is_spectral && axis.ruler.unit == SWM_NO_UNIT && !has_plain_step(source)
                    ? "cycles/sample"
                    : swm_unit_symbol(axis.ruler.unit);
    if (source->is_dated && axis.ruler.unit == SWM_SECONDS && axis.grid.source)
        write_epoch(source->epoch, axis.epoch, sizeof axis.epoch);
    if (source->titles && axis.grid.source == 1U << source->titled_axis && axis.length >= 0 &&
        axis.grid.origin + (double)axis.length <= (double)source->title_count &&
        axis.grid.step == 1 && axis.grid.origin >= 0 && axis.grid.origin == floor(axis.grid.origin))
        axis.titles = source->titles + (int64_t)axis.grid.origin;
    return axis;
}

int list_axes(const swm_output *output, const metadata *source, result_axis axes[3]) {
    int rank = 0;
    for (int index = RECORDS; index <= SAMPLES; index++)
        if (output->shape.axes & 1U << index) axes[rank++] = axis_of(output, source, index);
    return rank;
}
