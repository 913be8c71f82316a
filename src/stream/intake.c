#include "stream/intake.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "stream/gather.h"

swm_status swm_intake_open(swm_intake *intake, swm_flow *flow, char *pinned) {
    const swm_backend *backend = &flow->engine->backend;
    const swm_transport *transport = backend->transport;
    *intake = (swm_intake){.flow = flow, .pinned = pinned};
    if (flow->schedule->upload_slots == 0) return SWM_OK;
    SWM_TRY(transport->create_queue(backend, &intake->uploads, flow->error));
    for (int slot = 0; slot < flow->schedule->upload_slots; slot++) {
        SWM_TRY(transport->create_event(backend, &intake->uploaded[slot], flow->error));
        SWM_TRY(transport->create_event(backend, &intake->consumed[slot], flow->error));
        /* A borrowed workspace is ours only from this point of the flow's queue on. */
        SWM_TRY(transport->record(backend, intake->consumed[slot], flow->queue, flow->error));
    }
    return SWM_OK;
}

void swm_intake_close(swm_intake *intake) {
    if (!intake->uploads) return;
    const swm_backend *backend = &intake->flow->engine->backend;
    (void)backend->transport->wait_for_queue(backend, intake->uploads, NULL);
    backend->transport->destroy_queue(backend, intake->uploads);
    for (int slot = 0; slot < SWM_RING; slot++) {
        if (intake->uploaded[slot])
            backend->transport->destroy_event(backend, intake->uploaded[slot]);
        if (intake->consumed[slot])
            backend->transport->destroy_event(backend, intake->consumed[slot]);
    }
}

/* Where bytes must begin in an aligned buffer for the one at `offset` to be aligned too. */
static int64_t lead_for(int64_t offset) { return swm_round_up(offset, SWM_ALIGNMENT) - offset; }

static swm_status feed_frames(swm_flow *flow, const char *data, int64_t frames) {
    const swm_frame *frame = &flow->schedule->route.frame;
    const int64_t total = flow->engine->program->input.shape.records;
    const int64_t at_once = frame->geometry.banks > 1 ? 1 : frames;
    for (int64_t done = 0; done < frames; done += at_once) {
        int64_t records = at_once * frame->records;
        if (total != SWM_UNKNOWN) records = swm_min(records, total - flow->held.stop);
        SWM_TRY(swm_flow_feed(flow, data + done * frame->bytes + frame->header, records, false));
    }
    return SWM_OK;
}

static swm_status add_to_partial(swm_intake *intake, const char *data, int64_t bytes) {
    swm_flow *flow = intake->flow;
    const swm_backend *backend = &flow->engine->backend;
    const swm_frame *frame = &flow->schedule->route.frame;
    if (bytes == 0) return SWM_OK;
    char *partial = flow->workspace + flow->schedule->partial_offset + lead_for(frame->header);
    SWM_TRY(backend->transport->copy(backend, partial + intake->partial_bytes, data, bytes,
                                     flow->queue, flow->error));
    intake->partial_bytes = (intake->partial_bytes + bytes) % frame->bytes;
    return intake->partial_bytes ? SWM_OK : feed_frames(flow, partial, 1);
}

static int64_t bytes_to_next_frame(const swm_intake *intake) {
    const int64_t frame_bytes = intake->flow->schedule->route.frame.bytes;
    const int64_t beyond = (intake->partial_bytes + intake->pending_bytes) % frame_bytes;
    return beyond ? frame_bytes - beyond : 0;
}

swm_status swm_intake_feed(swm_intake *intake, const char *data, int64_t bytes) {
    if (bytes == 0) return SWM_OK;
    const int64_t frame_bytes = intake->flow->schedule->route.frame.bytes;
    const int64_t head = swm_min(bytes, bytes_to_next_frame(intake));
    const int64_t rest = (bytes - head) % frame_bytes;
    SWM_TRY(add_to_partial(intake, data, head));
    SWM_TRY(feed_frames(intake->flow, data + head, (bytes - head) / frame_bytes));
    return add_to_partial(intake, data + bytes - rest, rest);
}

swm_status swm_intake_flush(swm_intake *intake) {
    swm_flow *flow = intake->flow;
    const swm_backend *backend = &flow->engine->backend;
    const int64_t bytes = intake->pending_bytes;
    if (bytes == 0) return SWM_OK;
    intake->pending_bytes = 0;
    const int64_t slot = (intake->sent - 1) % flow->schedule->upload_slots;
    SWM_TRY(backend->transport->follow(backend, flow->queue, intake->uploaded[slot], flow->error));
    SWM_TRY(swm_intake_feed(intake, intake->pending, bytes));
    return backend->transport->record(backend, intake->consumed[slot], flow->queue, flow->error);
}

/* The pinned block of the next slot, once its last upload has ended. */
static swm_status take_staging(swm_intake *intake, char **staging) {
    const swm_flow *flow = intake->flow;
    const swm_schedule *schedule = flow->schedule;
    const swm_backend *backend = &flow->engine->backend;
    const int64_t slot = intake->sent % schedule->upload_slots;
    *staging = intake->pinned + schedule->staging_offset + slot * schedule->upload_pitch;
    return backend->transport->wait_for_event(backend, intake->uploaded[slot], flow->error);
}

/* Uploads `bytes`, which stand for `framed` bytes of the input, and only then feeds the block
 * before: feeding may wait for the GPU, and the link should be busy meanwhile. */
static swm_status upload(swm_intake *intake, const char *data, int64_t bytes, int64_t framed) {
    const swm_flow *flow = intake->flow;
    const swm_schedule *schedule = flow->schedule;
    const swm_backend *backend = &flow->engine->backend;
    const swm_transport *transport = backend->transport;
    if (schedule->upload_slots == 1) SWM_TRY(swm_intake_flush(intake));
    const int64_t slot = intake->sent % schedule->upload_slots;
    char *to = flow->workspace + schedule->upload_offset + slot * schedule->upload_pitch +
               lead_for(bytes_to_next_frame(intake) + schedule->route.frame.header);
    SWM_TRY(transport->follow(backend, intake->uploads, intake->consumed[slot], flow->error));
    SWM_TRY(transport->copy(backend, to, data, bytes, intake->uploads, flow->error));
    SWM_TRY(transport->record(backend, intake->uploaded[slot], intake->uploads, flow->error));
    SWM_TRY(swm_intake_flush(intake));
    intake->sent++;
    intake->pending = to;
    intake->pending_bytes = framed;
    return SWM_OK;
}

static swm_status send_block(swm_intake *intake, const char *data, int64_t bytes, int64_t framed,
                             swm_place place) {
    if (place == SWM_PINNED || !intake->flow->schedule->route.stages_uploads)
        return upload(intake, data, bytes, framed);
    char *staging = NULL;
    SWM_TRY(take_staging(intake, &staging));
    swm_copy_bytes(intake->flow->engine->backend.threads, staging, data, bytes);
    return upload(intake, staging, bytes, framed);
}

swm_status swm_intake_send(swm_intake *intake, const char *data, int64_t bytes, swm_place place) {
    const swm_schedule *schedule = intake->flow->schedule;
    for (int64_t done = 0, count = 0; done < bytes; done += count) {
        /* Blocks end with a frame, so that only the first has a seam to copy. */
        const int64_t head = bytes_to_next_frame(intake);
        count = schedule->block_bytes - (head ? schedule->route.frame.bytes - head : 0);
        count = swm_min(count, bytes - done);
        SWM_TRY(send_block(intake, data + done, count, count, place));
    }
    return SWM_OK;
}

swm_status swm_intake_send_array(swm_intake *intake, const char *data) {
    const swm_engine *engine = intake->flow->engine;
    const swm_layout *layout = &engine->program->input;
    const swm_frame *frame = &intake->flow->schedule->route.frame;
    const int64_t block = intake->flow->schedule->input.block, records = layout->shape.records;
    for (int64_t first = 0; first < records; first += block) {
        const int64_t count = swm_min(block, records - first), framed = count * frame->bytes;
        const char *values = data + layout->header + first * layout->record_stride;
        if (engine->is_gathered) {
            char *staging = NULL;
            SWM_TRY(take_staging(intake, &staging));
            swm_gather(engine->backend.threads, layout, frame, staging, values, count);
            SWM_TRY(upload(intake, staging, framed, framed));
        } else { /* the array may end with its last value */
            const int64_t bytes = framed - frame->bytes + frame->geometry.span;
            SWM_TRY(send_block(intake, values - frame->header, bytes, framed, engine->input));
        }
    }
    return SWM_OK;
}
