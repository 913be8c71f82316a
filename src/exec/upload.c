#include "exec/upload.h"

#include "base/error.h"
#include "base/sizes.h"
#include "exec/gather.h"
#include "system/memory.h"

swm_status swm_uploader_open(swm_uploader *uploader, swm_executor *executor, char *pinned) {
    const swm_backend *backend = &executor->engine->backend;
    const swm_transport *transport = backend->transport;
    *uploader = (swm_uploader){.executor = executor, .pinned = pinned};
    if (executor->memory->upload_slots == 0) return SWM_OK;
    SWM_TRY(transport->create_queue(backend, &uploader->uploads, executor->error));
    for (int slot = 0; slot < executor->memory->upload_slots; slot++) {
        SWM_TRY(transport->create_event(backend, &uploader->uploaded[slot], executor->error));
        SWM_TRY(transport->create_event(backend, &uploader->consumed[slot], executor->error));
        /* A borrowed workspace is ours only from this point of the executor's queue on. */
        SWM_TRY(
            transport->record(backend, uploader->consumed[slot], executor->queue, executor->error));
    }
    return SWM_OK;
}

void swm_uploader_close(swm_uploader *uploader) {
    if (!uploader->uploads) return;
    const swm_backend *backend = &uploader->executor->engine->backend;
    (void)backend->transport->wait_for_queue(backend, uploader->uploads, NULL);
    backend->transport->destroy_queue(backend, uploader->uploads);
    for (int slot = 0; slot < SWM_RING; slot++) {
        if (uploader->uploaded[slot])
            backend->transport->destroy_event(backend, uploader->uploaded[slot]);
        if (uploader->consumed[slot])
            backend->transport->destroy_event(backend, uploader->consumed[slot]);
    }
}

/* Where bytes must begin in an aligned buffer for the one at `offset` to be aligned too. */
static int64_t lead_for(int64_t offset) { return swm_round_up(offset, SWM_ALIGNMENT) - offset; }

static swm_status feed_frames(swm_executor *executor, const char *data, int64_t frames) {
    const swm_frame *frame = &executor->memory->route.frame;
    const int64_t total = executor->engine->program->graph.input.shape.records;
    const int64_t at_once = frame->geometry.banks > 1 ? 1 : frames;
    for (int64_t done = 0; done < frames; done += at_once) {
        int64_t records = at_once * frame->records;
        if (total != SWM_UNKNOWN) records = swm_min(records, total - executor->held.stop);
        SWM_TRY(swm_executor_feed(executor, data + done * frame->bytes + frame->header, records,
                                  false));
    }
    return SWM_OK;
}

static swm_status add_to_partial(swm_uploader *uploader, const char *data, int64_t bytes) {
    swm_executor *executor = uploader->executor;
    const swm_backend *backend = &executor->engine->backend;
    const swm_frame *frame = &executor->memory->route.frame;
    if (bytes == 0) return SWM_OK;
    char *partial =
        executor->workspace + executor->memory->partial_offset + lead_for(frame->header);
    SWM_TRY(backend->transport->copy(backend, partial + uploader->partial_bytes, data, bytes,
                                     executor->queue, executor->error));
    uploader->partial_bytes = (uploader->partial_bytes + bytes) % frame->bytes;
    return uploader->partial_bytes ? SWM_OK : feed_frames(executor, partial, 1);
}

static int64_t bytes_to_next_frame(const swm_uploader *uploader) {
    const int64_t frame_bytes = uploader->executor->memory->route.frame.bytes;
    const int64_t beyond = (uploader->partial_bytes + uploader->pending_bytes) % frame_bytes;
    return beyond ? frame_bytes - beyond : 0;
}

swm_status swm_uploader_feed(swm_uploader *uploader, const char *data, int64_t bytes) {
    if (bytes == 0) return SWM_OK;
    const int64_t frame_bytes = uploader->executor->memory->route.frame.bytes;
    const int64_t head = swm_min(bytes, bytes_to_next_frame(uploader));
    const int64_t rest = (bytes - head) % frame_bytes;
    SWM_TRY(add_to_partial(uploader, data, head));
    SWM_TRY(feed_frames(uploader->executor, data + head, (bytes - head) / frame_bytes));
    return add_to_partial(uploader, data + bytes - rest, rest);
}

swm_status swm_uploader_flush(swm_uploader *uploader) {
    swm_executor *executor = uploader->executor;
    const swm_backend *backend = &executor->engine->backend;
    const int64_t bytes = uploader->pending_bytes;
    if (bytes == 0) return SWM_OK;
    uploader->pending_bytes = 0;
    const int64_t slot = (uploader->sent - 1) % executor->memory->upload_slots;
    SWM_TRY(backend->transport->follow(backend, executor->queue, uploader->uploaded[slot],
                                       executor->error));
    SWM_TRY(swm_uploader_feed(uploader, uploader->pending, bytes));
    return backend->transport->record(backend, uploader->consumed[slot], executor->queue,
                                      executor->error);
}

/* The pinned block of the next slot, once its last upload has ended. */
static swm_status take_staging(swm_uploader *uploader, char **staging) {
    const swm_executor *executor = uploader->executor;
    const swm_memory_plan *memory = executor->memory;
    const swm_backend *backend = &executor->engine->backend;
    const int64_t slot = uploader->sent % memory->upload_slots;
    *staging = uploader->pinned + memory->staging_offset + slot * memory->upload_pitch;
    return backend->transport->wait_for_event(backend, uploader->uploaded[slot], executor->error);
}

/* Uploads `bytes`, which stand for `framed` bytes of the input, and only then feeds the block
 * before: feeding may wait for the GPU, and the link should be busy meanwhile. */
static swm_status upload(swm_uploader *uploader, const char *data, int64_t bytes, int64_t framed) {
    const swm_executor *executor = uploader->executor;
    const swm_memory_plan *memory = executor->memory;
    const swm_backend *backend = &executor->engine->backend;
    const swm_transport *transport = backend->transport;
    if (memory->upload_slots == 1) SWM_TRY(swm_uploader_flush(uploader));
    const int64_t slot = uploader->sent % memory->upload_slots;
    char *to = executor->workspace + memory->upload_offset + slot * memory->upload_pitch +
               lead_for(bytes_to_next_frame(uploader) + memory->route.frame.header);
    SWM_TRY(
        transport->follow(backend, uploader->uploads, uploader->consumed[slot], executor->error));
    SWM_TRY(transport->copy(backend, to, data, bytes, uploader->uploads, executor->error));
    SWM_TRY(
        transport->record(backend, uploader->uploaded[slot], uploader->uploads, executor->error));
    SWM_TRY(swm_uploader_flush(uploader));
    uploader->sent++;
    uploader->pending = to;
    uploader->pending_bytes = framed;
    return SWM_OK;
}

static swm_status send_block(swm_uploader *uploader, const char *data, int64_t bytes,
                             int64_t framed, swm_place place) {
    if (place == SWM_PINNED || !uploader->executor->memory->route.stages_uploads)
        return upload(uploader, data, bytes, framed);
    char *staging = NULL;
    SWM_TRY(take_staging(uploader, &staging));
    swm_copy_bytes(uploader->executor->engine->backend.threads, staging, data, bytes);
    return upload(uploader, staging, bytes, framed);
}

swm_status swm_uploader_send(swm_uploader *uploader, const char *data, int64_t bytes,
                             swm_place place) {
    const swm_memory_plan *memory = uploader->executor->memory;
    for (int64_t done = 0, count = 0; done < bytes; done += count) {
        /* Blocks end with a frame, so that only the first has a seam to copy. */
        const int64_t head = bytes_to_next_frame(uploader);
        count = memory->block_bytes - (head ? memory->route.frame.bytes - head : 0);
        count = swm_min(count, bytes - done);
        SWM_TRY(send_block(uploader, data + done, count, count, place));
    }
    return SWM_OK;
}

swm_status swm_uploader_send_array(swm_uploader *uploader, const char *data) {
    const swm_engine *engine = uploader->executor->engine;
    const swm_layout *layout = &engine->program->graph.input;
    const swm_frame *frame = &uploader->executor->memory->route.frame;
    const int64_t block = uploader->executor->memory->sources[0].block,
                  records = layout->shape.records;
    for (int64_t first = 0; first < records; first += block) {
        const int64_t count = swm_min(block, records - first), framed = count * frame->bytes;
        const char *values = data + layout->header + first * layout->record_stride;
        if (engine->is_gathered) {
            char *staging = NULL;
            SWM_TRY(take_staging(uploader, &staging));
            swm_gather(engine->backend.threads, layout, frame, staging, values, count);
            SWM_TRY(upload(uploader, staging, framed, framed));
        } else { /* the array may end with its last value */
            const int64_t bytes = framed - frame->bytes + frame->geometry.span;
            SWM_TRY(send_block(uploader, values - frame->header, bytes, framed, engine->input));
        }
    }
    return SWM_OK;
}
