#include "writer.h"

#include "reader.h"

#include <math.h>
#include <stdlib.h>

swm_status writer_open(writer *out, swm_error *error) {
    return blame(out->name, out->format->open_writer(out, error), error);
}

swm_status writer_write(writer *out, const void *records, int64_t count, swm_error *error) {
    TRY(blame(out->name, out->write(out, records, count, error), error));
    out->records += count;
    return SWM_OK;
}

int64_t index_on_axis(const writer *out, int axis, int64_t position) {
    int64_t low = 0, high = axis == RECORDS ? out->gap_count : 0;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (out->gaps[middle].written <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return position + (low ? out->gaps[low - 1].lost : 0);
}

swm_status writer_place(writer *out, int64_t index, swm_error *error) {
    if (out->output->columns || index <= index_on_axis(out, RECORDS, out->records)) return SWM_OK;
    record_gap *grown = realloc(out->gaps, (size_t)(out->gap_count + 1) * sizeof *grown);
    if (!grown) return no_memory(error);
    grown[out->gap_count++] = (record_gap){out->records, index - out->records};
    out->gaps = grown;
    return SWM_OK;
}

static void note_lost_coding(writer *out) {
    const swm_output *output = out->output;
    const unsigned traits = out->format->traits;
    char code[32];
    if (output->has_nodata && !isnan(output->nodata) &&
        !(traits & (HOLDS_A_CODING | SHOWS_MISSING)))
        ADD_CLAUSE(out->note,
                   "it cannot say that %s marks a missing value; give that as --nodata to read it",
                   code_text(output->nodata, output->shape.type, code));
    if (traits & HOLDS_A_CODING && output->holds_codes && !out->packed &&
        (out->source->coding.is_packed || out->source->packings_differ))
        ADD_CLAUSE(out->note, "the scale and offset of its codes are not carried over: %s",
                   out->source->packings_differ ? "the inputs differ in them"
                   : out->source->coding.bands  ? "the bands differ in them"
                                                : "they depend on _Unsigned");
}

swm_status writer_finish(writer *out, swm_error *error) {
    const bool expected = is_raster(out) || out->format->traits & HOLDS_A_PLACE;
    const bool is_picture = out->copy; /* which shows the place on its axes */
    if (out->source->placed && expected && !out->placed && !is_picture)
        APPEND(out->note, "the input's georeferencing is not carried over: %s",
               !(out->format->traits & HOLDS_A_PLACE) ? "only TIFF holds it"
               : is_raster(out)                       ? "it consists of control points"
                                : "the result is not a raster on the input's grid");
    note_lost_coding(out);
    return out->finish ? blame(out->name, out->finish(out, error), error) : SWM_OK;
}

void writer_close(writer *out) {
    if (out->release && out->state) out->release(out->state);
    free(out->state);
    free(out->gaps);
    out->state = out->gaps = NULL;
    out->gap_count = 0;
}

void *attach_writer_state(writer *out, size_t size, void (*release)(void *state)) {
    out->release = release;
    return out->state = calloc(1, size);
}

static unsigned exchange_axes(unsigned axes) {
    return (axes & SWM_AXIS_CHANNELS) | (axes & SWM_AXIS_RECORDS ? SWM_AXIS_SAMPLES : 0U) |
           (axes & SWM_AXIS_SAMPLES ? SWM_AXIS_RECORDS : 0U);
}

swm_output stored_output(const writer *out) {
    swm_output stored = *out->output;
    if (!stored.is_split) return stored;
    unsigned *const flags[] = {&stored.shape.axes, &stored.separate_axes, &stored.binned_axes,
                               &stored.spectral_axes, &stored.periodic_axes};
    for (size_t i = 0; i < COUNT(flags); i++) *flags[i] = exchange_axes(*flags[i]);
    for (int axis = RECORDS; axis <= SAMPLES; axis++) {
        stored.rulers[axis] = out->output->rulers[SAMPLES - axis];
        stored.axis_names[axis] = out->output->axis_names[SAMPLES - axis];
        stored.periods[axis] = out->output->periods[SAMPLES - axis];
        stored.period_starts[axis] = out->output->period_starts[SAMPLES - axis];
    }
    stored.shape.samples = stored.shape.records;
    stored.shape.records = 1;
    stored.record_bytes *= stored.shape.samples;
    stored.record_grid = out->output->sample_grid;
    stored.sample_grid = out->output->record_grid;
    return stored;
}

int stored_lengths(const writer *out, int64_t records, int64_t lengths[3]) {
    swm_shape shape = stored_output(out).shape;
    *(out->output->is_split ? &shape.samples : &shape.records) = records;
    return shape_lengths(&shape, lengths);
}

bool is_raster(const writer *out) {
    const swm_output *output = out->output;
    const unsigned both = SWM_AXIS_RECORDS | SWM_AXIS_SAMPLES;
    return !out->source->stacked && (output->shape.axes & both) == both &&
           (output->record_grid.source | output->sample_grid.source) == both;
}

bool is_nodata(const swm_output *output, const void *values, int64_t index) {
    const swm_type type = output->shape.type;
    if (!output->has_nodata) return false;
    if (type == SWM_I64) return (cell_code)((const int64_t *)values)[index] == output->nodata;
    if (!is_complex(type)) return value_at(values, type, index) == output->nodata;
    return value_at(values, part_type(type), 2 * index) == output->nodata &&
           value_at(values, part_type(type), 2 * index + 1) == 0;
}

const coding *kept_packing(const writer *out) {
    const metadata *source = out->source;
    const bool is_kept =
        out->output->holds_codes && source->coding.is_packed && !source->packings_differ;
    return is_kept ? &source->coding : NULL;
}

swm_status write_plain(writer *out, const void *records, int64_t count, swm_error *error) {
    return write_all(out->fd, records, count * out->output->record_bytes, error);
}
