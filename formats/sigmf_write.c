/* Writes frames as a SigMF recording: the values, and then their description. */
#include "frames_write.h"
#include "reader.h"
#include "spacing.h"

#include <jansson.h>
#include <stdlib.h>

static swm_status take(writer *out, const void *values, int64_t count, swm_error *error) {
    return write_all(out->fd, values, count * type_bytes(((const frame_plan *)out->state)->type),
                     error);
}

static swm_status write_records(writer *out, const void *records, int64_t count, swm_error *error) {
    return write_frames(out, out->state, records, count, take, error);
}

/* A capture begins with the file, and after each gap. */
static json_t *list_captures(const writer *out, const frame_plan *plan) {
    const bool is_dated =
        out->source->is_dated && plan->rate != 0 && out->output->record_grid.source;
    json_t *captures = json_array();
    for (int64_t i = out->gap_count && out->gaps->written == 0 ? 0 : -1; i < out->gap_count; i++) {
        const record_gap gap = i < 0 ? (record_gap){0, 0} : out->gaps[i];
        const json_int_t first = gap.written * plan->per_record,
                         index = first + gap.lost * plan->per_record;
        const double time = out->source->epoch + plan->start;
        char date[40];
        json_t *capture =
            json_pack("{s:I, s:o*, s:s*}", "core:sample_start", first, "core:global_index",
                      out->gap_count ? json_integer(index) : NULL, "core:datetime",
                      is_dated ? moment_text(time + (double)index / plan->rate, date) : NULL);
        if (json_array_append_new(captures, capture) == 0) continue;
        json_decref(captures);
        return NULL;
    }
    return captures;
}

/* The centre frequency is left out, since the pipeline may have moved it. */
static json_t *describe(const writer *out, const frame_plan *plan) {
    char type[16] = "", pipeline[1024] = "";
    APPEND(type, "%s%s%s", is_complex(plan->type) ? "" : "r", swm_type_name(plan->type),
           type_bytes(plan->type) > 1 ? "_le" : "");
    APPEND(pipeline, "%s", out->pipeline);
    make_printable(pipeline);
    return json_pack("{s:{s:s, s:s, s:I, s:o*, s:s, s:s}, s:o, s:[]}", "global", "core:datatype",
                     type, "core:version", "1.2.0", "core:num_channels", (json_int_t)plan->channels,
                     "core:sample_rate", plan->rate != 0 ? json_real(plan->rate) : NULL,
                     "core:recorder", "Sweepmill", "core:description", pipeline, "captures",
                     list_captures(out, plan), "annotations");
}

static swm_status finish(writer *out, swm_error *error) {
    json_t *root = describe(out, out->state);
    const size_t room = 4096 + 256 * (size_t)out->gap_count;
    char *text = malloc(room);
    const size_t bytes = root && text ? json_dumpb(root, text, room, JSON_INDENT(4)) : 0;
    json_decref(root);
    const bool fits = bytes > 0 && bytes < room;
    if (fits) text[bytes] = '\n';
    const swm_status status =
        fits ? write_all(out->companion_fd, text, (int64_t)bytes + 1, error) : no_memory(error);
    free(text);
    return status;
}

swm_status open_sigmf_writer(writer *out, swm_error *error) {
    frame_plan *plan = attach_writer_state(out, sizeof *plan, NULL);
    if (!plan) return no_memory(error);
    TRY(plan_frames(out, plan, error));
    plan->type = out->output->shape.type;
    if (plan->type == SWM_I64) {
        plan->type = SWM_F64;
        ADD_CLAUSE(out->note, "SigMF has no i64, so the values are written as f64");
    }
    if (plan->rate == 0)
        ADD_CLAUSE(
            out->note,
            "it has no rate, since the result has no axis in seconds; --step gives the input's");
    out->write = write_records;
    out->finish = finish;
    return SWM_OK;
}
