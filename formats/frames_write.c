#include "frames_write.h"

#include "reader.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 16, MOST_CHANNELS = PIECE_BYTES / 16 };

static bool is_time(const swm_output *output, int axis) {
    return output->shape.axes & 1U << axis && output->rulers[axis].unit == SWM_SECONDS &&
           output->rulers[axis].step > 0 && !(output->binned_axes & 1U << axis);
}

swm_status plan_frames(const writer *out, frame_plan *plan, swm_error *error) {
    const swm_output *output = out->output;
    const swm_shape *shape = &output->shape;
    const swm_ruler *records = &output->rulers[RECORDS], *samples = &output->rulers[SAMPLES];
    const bool is_one =
        !(shape->axes & SWM_AXIS_RECORDS) || (shape->records == 1 && !is_time(output, RECORDS));
    *plan = (frame_plan){.channels = shape->channels * shape->samples, .per_record = 1};
    if (is_time(output, RECORDS)) plan->rate = 1 / records->step, plan->start = records->start;
    if (!output->is_split && shape->samples > 1 &&
        (is_time(output, SAMPLES) || (is_one && !(output->separate_axes & SWM_AXIS_SAMPLES)))) {
        const double span = samples->step * (double)shape->samples;
        if (!is_one && shape->records != 1 &&
            !(is_time(output, RECORDS) && fabs(records->step - span) <= 1e-9 * span))
            return bad_call(
                error,
                "time runs along the samples, and the records do not follow each other in it; "
                "end the pipeline with transpose to write them as channels");
        plan->channels = shape->channels;
        plan->per_record = shape->samples;
        plan->rate = is_time(output, SAMPLES) ? 1 / samples->step : 0;
        plan->start += samples->start;
    }
    if (plan->channels > MOST_CHANNELS)
        return bad_call(
            error, "each frame would have %" PRId64 " channels; time should run along the records",
            plan->channels);
    /* A rate has been through 1 / step, which may have cost it a last bit. */
    if (fabs(plan->rate - rint(plan->rate)) <= 1e-12 * plan->rate) plan->rate = rint(plan->rate);
    return SWM_OK;
}

static swm_status convert(const char *from, swm_type given, swm_type type, char *to,
                          swm_error *error) {
    if (type == given) {
        memcpy(to, from, (size_t)type_bytes(type));
        return SWM_OK;
    }
    const double value = value_at(from, given, 0);
    if (given == SWM_I64 && (cell_code)value != (cell_code) * (const int64_t *)(const void *)from)
        return bad_file(error,
                        "it has no type that holds %" PRId64
                        "; end the pipeline with cast(f64) to round it",
                        *(const int64_t *)(const void *)from);
    store_code(value, type, to);
    return SWM_OK;
}

swm_status write_frames(writer *out, const frame_plan *plan, const void *records, int64_t count,
                        frame_sink *take, swm_error *error) {
    const swm_type given = out->output->shape.type;
    const int64_t frames = count * plan->per_record, size = type_bytes(plan->type);
    if (given == plan->type && (plan->per_record == 1 || plan->channels == 1))
        return take(out, records, frames * plan->channels, error);
    _Alignas(double) char piece[PIECE_BYTES];
    int64_t held = 0;
    for (int64_t frame = 0; frame < frames; frame++) {
        const int64_t record = frame / plan->per_record, sample = frame % plan->per_record;
        for (int64_t channel = 0; channel < plan->channels; channel++) {
            const int64_t index = (record * plan->channels + channel) * plan->per_record + sample;
            TRY(convert((const char *)records + index * type_bytes(given), given, plan->type,
                        piece + held++ * size, error));
        }
        if (frame + 1 < frames && (held + plan->channels) * size <= PIECE_BYTES) continue;
        TRY(take(out, piece, held, error));
        held = 0;
    }
    return SWM_OK;
}
