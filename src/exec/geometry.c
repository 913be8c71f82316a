#include "exec/geometry.h"

#include "base/error.h"
#include "base/sizes.h"
#include "base/types.h"
#include "system/memory.h"

/* Widens the range from -below to above by an axis. */
static void extend(int64_t length, int64_t stride, int64_t *below, int64_t *above) {
    int64_t *side = stride < 0 ? below : above;
    const int64_t step = stride < 0 ? -swm_max(stride, -SWM_TOO_LARGE) : stride;
    *side = swm_plus(*side, swm_times(length - 1, step));
}

swm_geometry swm_geometry_of(const swm_layout *layout) {
    const swm_shape *shape = &layout->shape;
    swm_geometry geometry = {.record_stride = layout->record_stride,
                             .channel_stride = layout->channel_stride,
                             .sample_stride = layout->sample_stride,
                             .banks = 1,
                             .per_byte = shape->type == SWM_I12P ? 2 : 1};
    if (shape->channels == 0 || shape->samples == 0) return geometry;
    int64_t below = 0, above = 0;
    extend(shape->channels, layout->channel_stride, &below, &above);
    extend(shape->samples, layout->sample_stride, &below, &above);
    geometry.low = -swm_divide_up(below, geometry.per_byte);
    geometry.span = swm_plus(below, above) == SWM_TOO_LARGE
                        ? SWM_TOO_LARGE
                        : above / geometry.per_byte + swm_type_bytes(shape->type) - geometry.low;
    return geometry;
}

int64_t swm_record_bytes(const swm_shape *shape) {
    const int64_t values = swm_times(shape->channels, shape->samples);
    return shape->type == SWM_I12P ? swm_plus(values, swm_divide_up(values, 2))
                                   : swm_times(values, swm_type_bytes(shape->type));
}

swm_geometry swm_geometry_dense(const swm_shape *shape) {
    const int64_t step = shape->type == SWM_I12P ? 3 : swm_type_bytes(shape->type);
    const swm_layout dense = {.shape = *shape,
                              .record_stride = swm_record_bytes(shape),
                              .channel_stride = swm_times(shape->samples, step),
                              .sample_stride = step};
    return swm_geometry_of(&dense);
}

static bool fits_its_stride(const swm_geometry *geometry, int64_t header) {
    const int64_t start = header + geometry->low;
    return start >= 0 && start + geometry->span <= geometry->record_stride;
}

bool swm_frame_of(const swm_layout *layout, swm_frame *frame) {
    *frame = (swm_frame){swm_geometry_of(layout), layout->header, layout->record_stride, 1};
    if (fits_its_stride(&frame->geometry, layout->header)) return true;

    swm_layout bank = *layout;
    bank.shape.channels = 1;
    frame->geometry = swm_geometry_of(&bank);
    frame->geometry.banks = layout->shape.channels;
    const int64_t bank_bytes = layout->channel_stride / frame->geometry.per_byte;
    if (!fits_its_stride(&frame->geometry, layout->header) || bank_bytes < layout->record_stride ||
        layout->channel_stride % frame->geometry.per_byte)
        return false;
    frame->bytes = swm_times(bank_bytes, layout->shape.channels);
    frame->records = bank_bytes / layout->record_stride;
    return true;
}

swm_frame swm_frame_for_array(const swm_layout *layout, bool *is_gathered) {
    swm_geometry geometry = swm_geometry_of(layout);
    const int64_t useful = swm_record_bytes(&layout->shape);
    *is_gathered = geometry.record_stride < geometry.span || geometry.record_stride > 2 * useful;
    if (*is_gathered && layout->shape.type == SWM_I12P)
        geometry.record_stride = geometry.span; /* packed values stay as they lie in their record */
    else if (*is_gathered)
        geometry = swm_geometry_dense(&layout->shape);
    return (swm_frame){geometry, -geometry.low, geometry.record_stride, 1};
}

swm_view swm_view_at(const swm_geometry *geometry, const char *data, int64_t first, int64_t stop) {
    return (swm_view){
        data, geometry->record_stride, geometry->channel_stride, geometry->sample_stride, first,
        stop, .records = SWM_ENDLESS};
}

/* Bytes before the first value, which is aligned. */
static int64_t lead_of(const swm_geometry *geometry) {
    return swm_round_up(-geometry->low, SWM_ALIGNMENT);
}

swm_record_buffer swm_record_buffer_for(const swm_geometry *geometry, int64_t capacity) {
    swm_record_buffer buffer = {.geometry = *geometry, .capacity = capacity};
    if (capacity == 0) return buffer;
    int64_t bank_bytes = swm_times(capacity, geometry->record_stride);
    if (geometry->banks > 1) {
        const int64_t misalignment = geometry->channel_stride / geometry->per_byte % SWM_ALIGNMENT;
        bank_bytes = swm_round_up(bank_bytes, SWM_ALIGNMENT) + misalignment;
        buffer.geometry.channel_stride = bank_bytes * geometry->per_byte;
    }
    buffer.bytes = swm_plus(lead_of(geometry), swm_times(bank_bytes, geometry->banks));
    return buffer;
}

swm_view swm_record_buffer_view(const swm_record_buffer *buffer, const char *workspace,
                                int64_t first) {
    const char *data =
        buffer->bytes ? workspace + buffer->offset + lead_of(&buffer->geometry) : NULL;
    return swm_view_at(&buffer->geometry, data, first, first);
}

swm_status swm_record_buffer_append(const swm_record_buffer *buffer, swm_view *held, swm_view more,
                                    const swm_backend *backend, swm_queue queue, swm_error *error) {
    const swm_geometry *geometry = &buffer->geometry;
    const int64_t count = more.stop - more.first, position = held->stop - held->first;
    held->stop += count;
    if (count == 0 || geometry->span == 0) return SWM_OK;
    char *end = (char *)held->data + position * geometry->record_stride;
    const int64_t bytes = (count - 1) * geometry->record_stride + geometry->span;
    for (int64_t bank = 0; bank < geometry->banks; bank++) {
        char *to = end + bank * held->channel_stride / geometry->per_byte + geometry->low;
        const char *from =
            more.data + bank * more.channel_stride / geometry->per_byte + geometry->low;
        SWM_TRY(backend->transport->copy(backend, to, from, bytes, queue, error));
    }
    return SWM_OK;
}
