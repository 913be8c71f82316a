/* Shares a job out among workers, given the demands of its pass. */
#include "cpu/tiling.h"

#include "cpu/operators/scans.h"
#include "cpu/sinks/accumulators.h"

enum { BYTES_FOR_A_WORKER = 256 << 10 };

int swm_workers_for(const swm_demands *demands, int threads, int64_t rows, int64_t batches) {
    const int64_t bytes = swm_job_bytes(demands, rows, batches);
    /* So scratch stays well below the size of the job itself. */
    const int64_t share = swm_max(BYTES_FOR_A_WORKER, swm_times(2, demands->worker_bytes));
    return bytes < 2 * share ? 1 : (int)swm_min(bytes / share, threads);
}

/* Cuts an axis into at most `most` pieces, out of the tasks that are left. */
static int64_t cut(int64_t *tasks, int64_t most) {
    const int64_t pieces = swm_clamp(most, 1, *tasks);
    *tasks /= pieces;
    return pieces;
}

swm_shares swm_share_out(const swm_demands *demands, const swm_tiling *tiling, int workers,
                         int64_t rows, int64_t batches) {
    swm_shares shares = {workers, 1, 1, 1, 1};
    if (workers == 1) return shares;
    int64_t tasks = swm_tasks_for(workers);
    shares.batches = cut(&tasks, batches);
    if (!demands->cuts_columns_first) shares.rows = cut(&tasks, rows / demands->least_rows);
    shares.channels = cut(&tasks, tiling->channels);
    /* Strips stay whole, unless the rows cannot make up the tasks. */
    const int64_t row_pieces =
        demands->cuts_columns_first ? swm_max(rows / demands->least_rows, 1) : 1;
    shares.columns = cut(&tasks, swm_clamp(swm_divide_up(tasks, row_pieces),
                                           swm_divide_up(tiling->row_samples, tiling->strip),
                                           swm_divide_up(tiling->row_samples, tiling->columns)));
    /* Each piece of a row begins by reading a whole window. */
    if (tiling->along_samples == SWM_METHOD_ENDS)
        shares.columns = swm_clamp(
            2 * tiling->row_samples / (tiling->ends.tiles * tiling->ends.tile), 1, shares.columns);
    if (demands->cuts_columns_first) shares.rows = cut(&tasks, rows / demands->least_rows);
    return shares;
}

/* An axis is cut only once those before it are cut up entirely, which bounds their lengths. */
int64_t swm_most_partial_bytes(const swm_pass *pass, const swm_sink *sink,
                               const swm_demands *demands, int workers, int64_t rows,
                               int64_t batches) {
    const int64_t tasks = swm_tasks_for(workers);
    int64_t accumulators = 0;
    if (sink->kind == SWM_SINK_ALL) accumulators = tasks * pass->channels;
    if (sink->kind == SWM_SINK_SAMPLES && workers > 1) {
        accumulators = tasks * swm_min(2 * demands->least_rows, rows);
        if (demands->parted_strips)
            accumulators = swm_max(accumulators,
                                   swm_min(accumulators, swm_times(demands->parted_strips, rows)) *
                                       pass->channels);
    }
    if (swm_sink_folds_columns(sink)) {
        const int64_t pieces = swm_clamp(rows / demands->least_rows, 1, tasks);
        accumulators = swm_times(swm_times(pieces, batches), pass->channels * pass->row_samples);
        if (demands->cuts_columns_first && !swm_grouped_frames(pass))
            accumulators = pieces > 1 ? swm_min(accumulators, tasks * demands->strip) : 0;
        /* A scan's panels are short, so all columns have to wait for the next one. */
        if (swm_is_scan_pass(pass))
            accumulators = swm_max(accumulators, pass->channels * pass->row_samples);
    }
    return accumulators
               ? swm_padded(swm_times(accumulators, swm_fold_accumulator_bytes(&sink->fold)))
               : 0;
}
