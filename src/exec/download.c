#include "exec/download.h"

#include "base/error.h"
#include "exec/gather.h"

swm_status swm_downloader_open(swm_downloader *downloader, const swm_executor *executor,
                               char *pinned) {
    const swm_backend *backend = &executor->engine->backend;
    *downloader = (swm_downloader){.executor = executor, .pinned = pinned};
    SWM_TRY(backend->transport->create_queue(backend, &downloader->queue, executor->error));
    return backend->transport->create_event(backend, &downloader->computed, executor->error);
}

void swm_downloader_close(swm_downloader *downloader) {
    if (!downloader->queue) return;
    const swm_backend *backend = &downloader->executor->engine->backend;
    const swm_transport *transport = backend->transport;
    (void)transport->wait_for_queue(backend, downloader->queue, NULL);
    transport->destroy_queue(backend, downloader->queue);
    if (downloader->computed) transport->destroy_event(backend, downloader->computed);
    for (int output = 0; output < SWM_MOST_OUTPUTS; output++)
        for (int slot = 0; slot < SWM_RING; slot++)
            if (downloader->slots[output][slot].arrived)
                transport->destroy_event(backend, downloader->slots[output][slot].arrived);
}

static swm_status land(const swm_executor *executor, swm_download *download) {
    const swm_backend *backend = &executor->engine->backend;
    if (!download->arrived) return SWM_OK;
    SWM_TRY(backend->transport->wait_for_event(backend, download->arrived, executor->error));
    if (download->to)
        swm_copy_bytes(backend->threads, download->to, download->staging, download->bytes);
    download->to = NULL;
    return SWM_OK;
}

/* Of the output's next slot, in its ring on the GPU and in the pinned one. */
static int64_t slot_offset(const swm_downloader *downloader, int output) {
    const swm_executor *executor = downloader->executor;
    return downloader->turns[output] * executor->memory->outputs[output].block *
           executor->engine->program->graph.outputs[output].record_bytes;
}

static char *room_of(const swm_downloader *downloader, int output) {
    const swm_executor *executor = downloader->executor;
    return executor->workspace + executor->memory->outputs[output].offset +
           slot_offset(downloader, output);
}

swm_status swm_downloader_reserve(swm_downloader *downloader, int output, void **room) {
    *room = room_of(downloader, output);
    return land(downloader->executor, &downloader->slots[output][downloader->turns[output]]);
}

swm_status swm_downloader_send(swm_downloader *downloader, int output, char *to, swm_place place,
                               int64_t bytes) {
    const swm_executor *executor = downloader->executor;
    const swm_backend *backend = &executor->engine->backend;
    const swm_transport *transport = backend->transport;
    const swm_output_memory *plan = &executor->memory->outputs[output];
    swm_download *download = &downloader->slots[output][downloader->turns[output]];
    const char *room = room_of(downloader, output);
    if (place == SWM_HOST) {
        char *staging = downloader->pinned + plan->staging_offset + slot_offset(downloader, output);
        *download = (swm_download){download->arrived, to, staging, bytes};
        to = staging;
    }
    if (++downloader->turns[output] == plan->capacity / plan->block) downloader->turns[output] = 0;
    if (!download->arrived)
        SWM_TRY(transport->create_event(backend, &download->arrived, executor->error));
    SWM_TRY(transport->record(backend, downloader->computed, executor->queue, executor->error));
    SWM_TRY(transport->follow(backend, downloader->queue, downloader->computed, executor->error));
    SWM_TRY(transport->copy(backend, to, room, bytes, downloader->queue, executor->error));
    return transport->record(backend, download->arrived, downloader->queue, executor->error);
}

swm_status swm_downloader_flush(swm_downloader *downloader) {
    for (int output = 0; output < downloader->executor->engine->program->graph.output_count;
         output++)
        for (int age = 0; age < SWM_RING; age++) {
            const int slot = (downloader->turns[output] + age) % SWM_RING;
            SWM_TRY(land(downloader->executor, &downloader->slots[output][slot]));
        }
    return SWM_OK;
}
