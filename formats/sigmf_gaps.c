/* The frames that a SigMF recording lost. A capture's core:global_index counts the frames that the
 * device gave before it, and its core:sample_start those that were recorded. */
#include "sigmf.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

static double start_of(const json_t *capture) {
    return json_number_value(json_object_get(capture, "core:sample_start"));
}

/* Lists them in `in->losses`, counted in frames. */
static swm_status list_losses(reader *in, const json_t *root, int64_t frames, swm_error *error) {
    const json_t *captures = json_object_get(root, "captures");
    const json_t *global = json_object_get(root, "global");
    double base = json_number_value(json_object_get(global, "core:offset")), lead = 0, total = 0;
    if (start_of(json_array_get(captures, 0)) < base) base = 0; /* not all writers add it */
    in->losses = calloc(json_array_size(captures) + 1, sizeof *in->losses);
    if (!in->losses) return no_memory(error);
    for (size_t i = 0; i < json_array_size(captures); i++) {
        const json_t *capture = json_array_get(captures, i);
        const json_t *given = json_object_get(capture, "core:global_index");
        if (!given) continue;
        const double index = json_number_value(given), place = start_of(capture) - base;
        const double jump = index - start_of(capture) - lead;
        const double rounding = index < 0x1p53 ? 0 : 2 * DBL_EPSILON * index;
        lead = index - start_of(capture);
        if (i == 0 || !(jump >= 1 + rounding && place >= 1 && place < (double)frames)) continue;
        total += jump;
        if (!(total < 0x1p53) ||
            (in->loss_count && (int64_t)place <= in->losses[in->loss_count - 1].before))
            return bad_file(error, "its captures are out of order, or absurdly far apart; --join "
                                   "reads them as one run all the same");
        in->losses[in->loss_count++] = (loss){(int64_t)place, (int64_t)jump};
    }
    return SWM_OK;
}

swm_status find_gaps(reader *in, const json_t *root, int64_t frames, swm_error *error) {
    if (in->options.join) return SWM_OK;
    TRY(list_losses(in, root, frames, error));
    if (!in->loss_count) return SWM_OK;
    const int64_t cut = greatest(in->options.samples, 1), first = in->losses->before;
    int64_t total = 0;
    bool is_on_grid = true;
    for (loss *each = in->losses; each < in->losses + in->loss_count; each++) {
        if (in->options.transpose || each->before % cut)
            return bad_file(error,
                            "%" PRId64 " frames were lost before frame %" PRId64
                            ", within a record; --join reads it as one run all the same",
                            each->count, each->before);
        total += each->count;
        is_on_grid &= each->count % cut == 0;
        *each = (loss){each->before / cut, each->count / cut};
    }
    ADD_CLAUSE(in->about.note,
               "%" PRId64 " frames were lost in %" PRId64 " gap%s, the first before frame %" PRId64,
               total, in->loss_count, plural(in->loss_count), first);
    if (is_on_grid) return SWM_OK;
    /* Each record is whole, but began at a time of its own, as triggered ones do. */
    in->loss_count = 0;
    in->about.rulers[RECORDS] = (swm_ruler){0};
    APPEND(in->about.why_no_ruler[RECORDS], "uneven numbers of frames were lost between them");
    return SWM_OK;
}
