#include "salvage.h"

#include "report.h"

#include <stdlib.h>

void take_snapshots(snapshots *taken, swm_stream *stream, const outputs *all) {
    for (int i = 0; i < all->count; i++) {
        const swm_output *output = all->writers[i].output;
        int64_t bytes;
        if (all->writers[i].records > 0 ||
            __builtin_mul_overflow(output->shape.records, output->record_bytes, &bytes) ||
            bytes <= 0)
            continue;
        swm_buffer *result = &taken->results[i];
        *result = (swm_buffer){malloc((size_t)bytes), SWM_HOST, output->shape.records, 0};
        if (!result->data || swm_stream_snapshot(stream, i, result, NULL, NULL) != SWM_OK)
            result->records = 0;
    }
}

swm_status salvage_output(const snapshots *taken, outputs *all, int index, swm_error *error) {
    const swm_buffer *result = &taken->results[index];
    writer *out = &all->writers[index];
    if (out->records > 0) return SWM_OK;
    if (result->records > 0) return write_output(all, index, result->data, result->records, error);
    out->withdrawn = true;
    if (*out->output->name) say("the output %s has no result, and is left out", out->output->name);
    return SWM_OK;
}

void free_snapshots(snapshots *taken) {
    for (int i = 0; i < MOST_OUTPUTS; i++) free(taken->results[i].data);
}
