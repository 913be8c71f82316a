/* Describes and checks inputs. */
#include "api/api.h"

#include "base/error.h"
#include "base/sizes.h"
#include "base/types.h"

#include <inttypes.h>

enum { MOST_CHANNELS = 65536 };

/* No offset into an input may pass this, which leaves room to compute with them. */
#define MOST_BYTES (INT64_C(1) << 56)

static int64_t value_stride(swm_type type) { return type == SWM_I12P ? 3 : swm_type_bytes(type); }

swm_layout swm_layout_dense(swm_type type, int64_t records, int64_t samples) {
    const swm_shape shape = {type, SWM_AXIS_RECORDS | SWM_AXIS_SAMPLES, records, 1, samples};
    return (swm_layout){.size = sizeof(swm_layout),
                        .shape = shape,
                        .record_stride = samples < 0 ? 0 : swm_record_bytes(&shape),
                        .sample_stride = value_stride(type)};
}

static swm_status check_shape(const swm_shape *shape, swm_error *error) {
    SWM_REQUIRE(swm_type_name(shape->type), error, "%d is no swm_type", (int)shape->type);
    SWM_REQUIRE(shape->records >= SWM_UNKNOWN && shape->channels >= 0 && shape->samples >= 0, error,
                "the input has a negative length: %" PRId64 " x %" PRId64 " x %" PRId64,
                shape->records, shape->channels, shape->samples);
    SWM_REQUIRE(shape->channels <= MOST_CHANNELS, error,
                "the input has %" PRId64 " channels; the limit is 65,536", shape->channels);
    SWM_REQUIRE(shape->axes <= (SWM_AXIS_RECORDS | SWM_AXIS_CHANNELS | SWM_AXIS_SAMPLES) &&
                    (shape->axes & SWM_AXIS_RECORDS || shape->records == 1) &&
                    (shape->axes & SWM_AXIS_CHANNELS || shape->channels == 1) &&
                    (shape->axes & SWM_AXIS_SAMPLES || shape->samples == 1),
                error, "an axis that is not in the shape's `axes` must have length 1");
    const int64_t values = swm_times(swm_max(shape->channels, 1), swm_max(shape->samples, 1));
    SWM_REQUIRE(swm_times(swm_max(shape->records, 1), values) <= MOST_BYTES, error,
                "the input has more than 2^56 values");
    return SWM_OK;
}

swm_status swm_layout_framed(swm_type type, int64_t records, int64_t samples,
                             const swm_framing *framing, swm_layout *layout, swm_error *error) {
    swm_framing frame = SWM_FRAMING_INIT;
    SWM_TRY(swm_read_struct(&frame, framing, "swm_framing", error));
    SWM_REQUIRE(layout, error, "the layout to fill in is NULL");
    SWM_REQUIRE(frame.header >= 0 && frame.footer >= 0, error,
                "a record's header and footer cannot be negative");
    swm_layout made = swm_layout_dense(type, records, samples);
    if (frame.channels) {
        made.shape.axes |= SWM_AXIS_CHANNELS;
        made.shape.channels = frame.channels;
    }
    SWM_TRY(check_shape(&made.shape, error));
    SWM_REQUIRE(type != SWM_I12P || made.shape.channels * samples % 2 == 0, error,
                "i12p packs two values in three bytes, so a record must hold an even number of "
                "them, not %" PRId64,
                made.shape.channels * samples);
    made.big_endian = frame.big_endian;
    made.header = frame.header;
    made.record_stride =
        swm_plus(swm_record_bytes(&made.shape), swm_plus(frame.header, frame.footer));
    made.channel_stride = value_stride(type) * (frame.planar ? samples : 1);
    made.sample_stride = value_stride(type) * (frame.planar ? 1 : made.shape.channels);
    return swm_read_layout(&made, layout, error);
}

static int64_t magnitude(int64_t x) { return x < 0 ? -swm_max(x, -SWM_TOO_LARGE) : x; }

swm_status swm_read_layout(const swm_layout *given, swm_layout *layout, swm_error *error) {
    SWM_REQUIRE(given, error, "the input's layout is NULL");
    *layout = (swm_layout){.size = sizeof(swm_layout)};
    SWM_TRY(swm_read_struct(layout, given, "swm_layout", error));
    const swm_shape *shape = &layout->shape;
    SWM_TRY(check_shape(shape, error));
    SWM_REQUIRE(!(shape->type == SWM_I12P && layout->big_endian), error,
                "i12p has no big-endian form");
    SWM_REQUIRE(layout->header >= 0, error, "a record's header cannot be negative");

    /* Array libraries leave any stride on such an axis, which would look like misalignment. */
    if (shape->samples <= 1) layout->sample_stride = value_stride(shape->type);
    if (shape->channels <= 1) layout->channel_stride = 0;
    const int64_t extent = swm_plus(layout->header, swm_geometry_of(layout).span);
    if (shape->records == 1 && layout->record_stride == 0) layout->record_stride = extent;

    const int64_t strides = swm_times(swm_max(shape->records, 1), magnitude(layout->record_stride));
    SWM_REQUIRE(swm_plus(extent, strides) <= MOST_BYTES, error,
                "the input's strides reach beyond 2^56 bytes");
    return SWM_OK;
}
