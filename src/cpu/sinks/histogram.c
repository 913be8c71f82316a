/* Integer counts do not depend on their order, so tasks add theirs to the state atomically. */
#include "cpu/sinks/sinks.h"

#include <string.h>

/* The bins of all channels, and the count of the values outside. */
static int64_t counters_of(const swm_sink *sink) { return swm_sink_counts(sink) + 1; }

static bool counts_privately(const swm_worker *worker, int sink) {
    return worker->work->shares.workers > 1 &&
           counters_of(&worker->pass->sinks[sink]) <= SWM_PRIVATE_BINS;
}

static int64_t open_job(const swm_work *work, int sink) {
    const swm_target *target = &work->job->targets[sink];
    if (target->opens)
        memset(target->state, 0,
               (size_t)counters_of(&work->kernel->pass->sinks[sink]) * sizeof(i64));
    return 0;
}

static void open_task(swm_worker *worker, int sink) {
    char **counters = &worker->folds[sink].accumulators;
    *counters = worker->job->targets[sink].state;
    if (!counts_privately(worker, sink)) return;
    *counters = worker->scratch + worker->tiling->sinks[sink].accumulators;
    memset(*counters, 0, (size_t)counters_of(&worker->pass->sinks[sink]) * sizeof(i64));
}

/* Counts each of `bins` for `channel`, in the result's record that `record_bins` gives, if any. */
static inline void count(const swm_worker *worker, int sink, const i32 *bins,
                         const i32 *record_bins, int64_t values, int64_t channel) {
    const swm_sink *histogram = &worker->pass->sinks[sink];
    const i32 none = histogram->bins.count;
    i64 *own = (i64 *)worker->folds[sink].accumulators + channel * none;
    const int64_t outside = counters_of(histogram) - 1 - channel * none;
    const bool is_shared = worker->work->shares.workers > 1 && !counts_privately(worker, sink);
    for (int64_t i = 0; i < values; i++) {
        const int64_t inside =
            bins[i] + (record_bins ? record_bins[i] * histogram->result.channels * none : 0);
        const bool is_outside =
            (bins[i] == none) | (record_bins && record_bins[i] == histogram->record_bins.count);
        /* No branch: values often fall outside at random. */
        i64 *counter = own + inside + (-(int64_t)is_outside & (outside - inside));
        if (is_shared)
            __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
        else
            ++*counter;
    }
}

static void take_peaks(const swm_worker *worker, int sink, const swm_tile *table) {
    const swm_sink *histogram = &worker->pass->sinks[sink];
    for (int64_t row = 0; row < table->rows; row++) {
        const f64 *peak = (const f64 *)(table->data + row * table->pitch);
        const i32 found = swm_bin_of(histogram->bins, peak[histogram->peak_column]);
        const i32 bin = found < 0 ? histogram->bins.count : found;
        count(worker, sink, &bin, NULL, 1, (int64_t)peak[SWM_PEAK_CHANNEL_COLUMN]);
    }
}

/* Gives a buffer with the bin of each value's real or imaginary part. */
static i32 *find_bins(swm_worker *worker, const swm_tile *tile, int64_t part,
                      const swm_bins *bins) {
    swm_tile parts = {tile->data + part * (int64_t)sizeof(f64),
                      tile->pitch,
                      tile->rows,
                      tile->columns,
                      SWM_F64,
                      NULL};
    if (tile->type == SWM_CF64) swm_gather_tile(worker, &parts, sizeof(cf64));
    i32 *found = (i32 *)swm_take_buffer(worker);
    worker->loops->pointwise->find_bins(found, (const f64 *)parts.data, tile->rows * tile->columns,
                                        bins);
    swm_free_buffer(worker, parts.buffer);
    return found;
}

/* They have just been counted as outside. */
static void forget_missing(const swm_worker *worker, int sink, const swm_tile *tile) {
    const f64 *parts = (const f64 *)tile->data;
    const int64_t step = swm_parts_of(tile->type);
    i64 missing = 0;
    for (int64_t i = 0; i < tile->rows * tile->columns * step; i += step)
        missing += (parts[i] != parts[i]) | (parts[i + step - 1] != parts[i + step - 1]);
    i64 *outside =
        (i64 *)worker->folds[sink].accumulators + swm_sink_counts(&worker->pass->sinks[sink]);
    __atomic_fetch_sub(outside, missing, __ATOMIC_RELAXED);
}

static void take(swm_worker *worker, int sink, swm_tile *tile, swm_area area) {
    const swm_sink *histogram = &worker->pass->sinks[sink];
    if (histogram->counts_peaks) {
        take_peaks(worker, sink, tile);
        return;
    }
    const bool has_pairs = swm_type_is_complex(tile->type);
    swm_convert_tile(worker, tile, has_pairs ? SWM_CF64 : SWM_F64);
    swm_make_dense(worker, tile);
    i32 *bins = find_bins(worker, tile, has_pairs, &histogram->bins);
    i32 *record_bins = has_pairs ? find_bins(worker, tile, 0, &histogram->record_bins) : NULL;
    if (has_pairs)
        count(worker, sink, bins, record_bins, area.rows * area.columns, worker->channel);
    else
        count(worker, sink, bins, NULL, area.rows * area.columns, worker->channel);
    if (histogram->fold.skips_nan) forget_missing(worker, sink, tile);
    swm_free_buffer(worker, (char *)record_bins);
    swm_free_buffer(worker, (char *)bins);
}

static void close_task(swm_worker *worker, int sink) {
    if (!counts_privately(worker, sink)) return;
    const i64 *own = (const i64 *)worker->folds[sink].accumulators;
    i64 *shared = worker->job->targets[sink].state;
    for (int64_t i = 0; i < counters_of(&worker->pass->sinks[sink]); i++)
        if (own[i]) __atomic_fetch_add(&shared[i], own[i], __ATOMIC_RELAXED);
}

static void close_job(const swm_work *work, int sink) {
    const swm_target *target = &work->job->targets[sink];
    if (target->result)
        memcpy(target->result, target->state,
               (size_t)(counters_of(&work->kernel->pass->sinks[sink]) - 1) * sizeof(i64));
}

const swm_sink_steps swm_histogram_steps = {.open_job = open_job,
                                            .open_task = open_task,
                                            .take = take,
                                            .close_task = close_task,
                                            .close_job = close_job};
