/* A GROUPS sink whose groups are much smaller than a tile. Several share one, and lie side by side
 * in the lanes. */
#include "cpu/sinks/lanes.h"
#include "cpu/sinks/sinks.h"

int64_t swm_groups_in_tile(const swm_work *work) {
    const swm_sink *sink = &work->kernel->pass->sinks[0];
    const swm_tiling *tiling = work->tiling;
    if (sink->kind != SWM_SINK_GROUPS || sink->period > SWM_SMALL_GROUP || work->batches == 1 ||
        !work->job->targets[0].result || work->interleaved > 1 ||
        tiling->columns < tiling->row_samples || swm_may_have_extremes(&sink->fold))
        return 1;
    return swm_max(swm_min(tiling->rows / sink->period, SWM_MOST_LANES / tiling->columns), 1);
}

void swm_fold_groups(swm_worker *worker, const swm_tile *tile) {
    const int64_t terms = worker->job->count, groups = tile->rows / terms;
    const int64_t size = swm_size_of(tile->type);
    const swm_tile lines = swm_new_tile(worker, terms, groups * tile->columns, tile->type);
    for (int64_t term = 0; term < terms; term++)
        worker->loops->moves->copy(&(swm_move){
            lines.buffer + term * lines.pitch, tile->columns * size,
            tile->data + term * tile->pitch, terms * tile->pitch, groups, tile->columns, size});
    swm_add_lines(worker, 0, 0, &lines, 0);
    swm_free_buffer(worker, lines.buffer);

    swm_tile results = swm_results_of_lanes(worker, 0, 0, lines.columns, terms);
    results.rows = groups;
    results.columns = tile->columns;
    results.pitch = tile->columns * swm_size_of(results.type);
    const int64_t channels = worker->tiling->channels;
    char *to = worker->job->targets[0].result;
    swm_store_tile(worker, &results,
                   to + (worker->batch * channels + worker->channel) * results.pitch,
                   channels * results.pitch);
    swm_free_buffer(worker, results.buffer);
}
