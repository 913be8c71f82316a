/* The failure that stops a stream. */
#include "stream/stream.h"

swm_status swm_stream_status(const swm_stream *stream, swm_error *error) {
    if (error && stream->failure.status != SWM_OK) *error = stream->failure;
    return stream->failure.status;
}

void swm_stream_fail(swm_stream *stream, const swm_error *cause) {
    if (stream->failure.status == SWM_OK) stream->failure = *cause;
    swm_monitor_wake(&stream->monitor);
}
