/* How records lie in a buffer, and how a stream of bytes divides into them. */
#ifndef SWM_EXEC_GEOMETRY_H
#define SWM_EXEC_GEOMETRY_H

#include "plan/backend.h"

/* A buffer has one bank of records, or one for each channel if channels come first. */
typedef struct swm_geometry {
    int64_t record_stride, channel_stride, sample_stride; /* as in swm_view */
    int64_t low, span; /* a record's bytes in a bank begin `low` from its first value */
    int64_t banks;
    int64_t per_byte; /* units of the channel and sample strides */
} swm_geometry;

/* One bank. `span` is SWM_TOO_LARGE if the strides are absurd. */
swm_geometry swm_geometry_of(const swm_layout *layout);
/* The bytes of one record's values. */
int64_t swm_record_bytes(const swm_shape *shape);
swm_geometry swm_geometry_dense(const swm_shape *shape);

/* The repeating unit of a stream. */
typedef struct swm_frame {
    swm_geometry geometry;
    int64_t header; /* bytes before the first value */
    int64_t bytes;
    int64_t records;
} swm_frame;

/* False if the layout's records do not follow each other in frames. */
bool swm_frame_of(const swm_layout *layout, swm_frame *frame);
/* A frame for one record of an array. Unless `is_gathered`, it is a plain piece of that array. */
swm_frame swm_frame_for_array(const swm_layout *layout, bool *is_gathered);

swm_view swm_view_at(const swm_geometry *geometry, const char *data, int64_t first, int64_t stop);

/* A buffer of ours for `capacity` records. It keeps their geometry, so the same kernels read it. */
typedef struct swm_record_buffer {
    swm_geometry geometry;
    int64_t capacity;
    int64_t bytes;
    int64_t offset; /* in the workspace */
} swm_record_buffer;

swm_record_buffer swm_record_buffer_for(const swm_geometry *geometry, int64_t capacity);
/* The buffer, empty, with record `first` to come at its start. */
swm_view swm_record_buffer_view(const swm_record_buffer *buffer, const char *workspace,
                                int64_t first);
/* Copies the records of `more` to the end of `held`, a view of the buffer, which grows. */
swm_status swm_record_buffer_append(const swm_record_buffer *buffer, swm_view *held, swm_view more,
                                    const swm_backend *backend, swm_queue queue, swm_error *error);

#endif
