#include "cuda/inner_tiles.h"

#include "base/memory.h"
#include "cuda/grid.h"

#include <stdlib.h>

/* Of the shifted inputs: how far before an index, and after it, they are read. */
typedef struct reach {
    int64_t before, after;
} reach;

static reach reach_along(const swm_pass *pass, int axis) {
    reach most = {0, 0};
    for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++)
        most = (reach){swm_max(most.before, input->along[axis].before),
                       swm_max(most.after, input->along[axis].after)};
    return most;
}

/* Where a tile may begin, if all its inputs and results are to lie within the row. With a halo it
 * must not be the last tile, which gives more results than the others. */
static swm_range inner_columns(const swm_pass *pass, const swm_tiling *t) {
    const reach shifts = reach_along(pass, SWM_SAMPLES);
    const int64_t end = swm_min(pass->samples - swm_column_lag(pass, t->width),
                                pass->row_samples - (t->column_halo > 0));
    return (swm_range){shifts.before, end - shifts.after - t->tile_columns + 1};
}

swm_inner_axes swm_inner_axes_of(const swm_pass *pass, const swm_tiling *t) {
    for (const swm_operator *op = pass->operators; op < pass->operators + pass->operator_count;
         op++) {
        const swm_walk walk = swm_walk_of(op);
        if (walk != SWM_WALK_GROUP && walk != SWM_WALK_WINDOW && walk != SWM_WALK_SHORT_FIR)
            return SWM_INNER_NOWHERE;
    }
    /* Wide values bring instructions enough for the few tests of a plain pass. */
    if (swm_type_bytes(pass->inputs[0].encoding) > 4 &&
        pass->operator_count + pass->input_count == 1 && t->loading != SWM_LOAD_STAGED)
        return SWM_INNER_NOWHERE;
    if (t->stacking != SWM_STACK_ROWS || t->loading == SWM_LOAD_COLUMNS ||
        pass->sinks[0].counts_peaks)
        return SWM_INNER_NOWHERE;
    /* The other tiles of a row then test their rows as well, so they must be few. */
    const swm_range columns = inner_columns(pass, t);
    if (columns.stop <= columns.first) return SWM_INNER_ROWS;
    const int64_t origin = swm_column_origin(pass, t->width),
                  count = swm_divide_up(columns.stop - origin, t->column_advance) -
                          swm_divide_up(columns.first - origin, t->column_advance);
    return 16 * count >= 15 * swm_column_tiles(pass, t) ? SWM_INNER_BOTH_WAYS : SWM_INNER_ROWS;
}

/* A wide load may pass either end of its record by so many bytes. Inputs that repeat have no
 * neighbours to run into, so they are always tested. */
static int overrun(const swm_pass *pass, const swm_access *access, const swm_tiling *t, int index) {
    const swm_input *input = &pass->inputs[index];
    const int run = t->width * swm_type_bytes(input->encoding);
    const bool is_exact =
        index == 0
            ? t->loading != SWM_LOAD_RUNS ||
                  (pass->samples % t->width == 0 && access->source_alignment >= swm_min(run, 8))
            : t->width == 1 || swm_has_one_record(pass, input) || input->along[SWM_SAMPLES].repeats;
    return is_exact ? 0 : run + 16;
}

static void keep_away(swm_range *range, swm_range all, int64_t margin) {
    *range = (swm_range){swm_max(range->first, all.first + margin),
                         swm_min(range->stop, all.stop - margin)};
}

static int64_t steps_over(int bytes, int64_t stride) {
    return stride ? swm_divide_up(bytes, llabs(stride)) : SWM_ENDLESS;
}

swm_inner_tiles swm_inner_tiles_of(const swm_pass *pass, const swm_access *access,
                                   const swm_tiling *t, const swm_job *job) {
    if (t->inner_axes == SWM_INNER_NOWHERE || job->short_group) return (swm_inner_tiles){0};
    const swm_footprint *down = &swm_down(pass)->footprint;
    const reach shifts = reach_along(pass, SWM_RECORDS);
    const int64_t ahead = shifts.after + (down->edge == SWM_EDGE_VALID ? 0 : down->after);
    const swm_range all_rows = {job->first + shifts.before,
                                job->first + job->count - ahead - t->tile_rows + 1},
                    all_columns = inner_columns(pass, t), all_batches = {0, job->batches};
    swm_range rows = all_rows, columns = all_columns, batches = all_batches;
    /* An overrun stays in the buffer if the tile keeps away from both ends of any one axis. The
     * axis with the most tiles loses least by that. Teams may each have a batch of their own. */
    const int64_t row_tiles = swm_divide_up(job->count, t->tile_rows),
                  column_tiles =
                      t->inner_axes == SWM_INNER_BOTH_WAYS ? swm_column_tiles(pass, t) : 0,
                  batch_tiles = t->teams > 1 && pass->channels == 1 ? 0 : job->batches;
    for (int i = 0; i < pass->input_count; i++) {
        const swm_view *view = &job->inputs[i];
        const int bytes = overrun(pass, access, t, i);
        if (bytes == 0) continue;
        if (column_tiles > swm_max(row_tiles, batch_tiles))
            keep_away(&columns, all_columns, steps_over(bytes, view->sample_stride));
        else if (batch_tiles > row_tiles && view->batch_stride)
            keep_away(&batches, all_batches, steps_over(bytes, view->batch_stride));
        else
            keep_away(&rows, all_rows, steps_over(bytes, view->record_stride));
    }
    return (swm_inner_tiles){rows.first,         rows.stop,
                             columns.first,      columns.stop,
                             (u32)batches.first, (u32)swm_max(swm_range_length(batches), 0)};
}
