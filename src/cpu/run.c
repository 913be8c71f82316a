/* Shares a job out as tasks, and walks each task's tiles from the source to the sinks. */
#include "base/error.h"
#include "base/pool.h"
#include "cpu/expression.h"
#include "cpu/operators/scans.h"
#include "cpu/sinks/sinks.h"
#include "system/memory.h"

#include <stdlib.h>

enum {
    LARGE_BYTES = 4 << 20,
    CACHED_BYTES = 512 << 10,
    MOST_TRANSPOSED_VALUES = 1024 /* longer groups are done one by one */
};

static void store_tile(swm_worker *worker, int sink, swm_tile *tile, swm_area area) {
    const bool is_parted = worker->work->interleaved > 1;
    const int64_t channels = is_parted ? worker->pass->channels : worker->tiling->channels;
    const int64_t samples = is_parted ? worker->pass->row_samples : worker->tiling->row_samples;
    const int64_t size = swm_size_of(tile->type);
    const int64_t line = (area.row - worker->job->first) * channels + worker->channel;
    char *result = worker->job->targets[sink].result;
    swm_store_tile(worker, tile, result + (line * samples + area.column) * size,
                   channels * samples * size);
}

/* A few channels are quicker to part for all rows at once. */
static bool store_interleaved(swm_worker *worker, int sink, swm_tile *tile, swm_area area) {
    if (!worker->tiling->parted) return false;
    const int64_t first = (area.row - worker->job->first) * worker->tiling->row_samples +
                          area.column / worker->work->interleaved;
    swm_store_channels(worker, tile,
                       (char *)worker->job->targets[sink].result + first * swm_size_of(tile->type));
    return true;
}

static const swm_sink_steps *steps_of(const swm_pass *pass, int sink) {
    static const swm_sink_steps store_steps = {.take = store_tile,
                                               .take_interleaved = store_interleaved};
    switch (pass->sinks[sink].kind) {
    case SWM_SINK_STORE: return &store_steps;
    case SWM_SINK_SAMPLES: return &swm_row_fold_steps;
    case SWM_SINK_ALL: return &swm_whole_fold_steps;
    case SWM_SINK_HISTOGRAM: return &swm_histogram_steps;
    default: return &swm_column_fold_steps;
    }
}

/* Has each sink take the step, if it has it. */
#define EACH_SINK(pass, step, subject)                                                             \
    for (int sink = 0; sink < (pass)->sink_count; sink++)                                          \
        if (steps_of(pass, sink)->step) steps_of(pass, sink)->step(subject, sink)

/* Unless the sink takes them together, the channels are parted by transposing a list of samples. */
static void take_channels(swm_worker *worker, int sink, swm_tile *tile, swm_area area) {
    const swm_sink_steps *steps = steps_of(worker->pass, sink);
    if (steps->take_interleaved && steps->take_interleaved(worker, sink, tile, area)) return;
    const int64_t channels = worker->work->interleaved;
    const int64_t size = swm_size_of(tile->type);
    area.column /= channels;
    area.columns /= channels;
    swm_make_dense(worker, tile);
    tile->rows *= area.columns;
    tile->columns = channels;
    tile->pitch = channels * size;
    swm_transpose_tile(worker, tile);
    for (worker->channel = 0; worker->channel < channels; worker->channel++) {
        swm_tile own = {tile->data + worker->channel * tile->pitch,
                        area.columns * size,
                        area.rows,
                        area.columns,
                        tile->type,
                        NULL};
        steps->take(worker, sink, &own, area);
        swm_free_buffer(worker, own.buffer);
    }
    worker->channel = 0;
}

static void run_tile(swm_worker *worker, swm_area area) {
    const swm_kernel *kernel = worker->kernel;
    swm_tile tile;
    kernel->make_rows(worker, area, &tile);
    for (int sink = 0; sink < worker->pass->sink_count; sink++) {
        swm_tile own = tile;
        own.buffer = NULL;
        swm_evaluate_tile(worker, &kernel->sink_expressions[sink], area, &own);
        if (worker->work->interleaved > 1 && !swm_sink_folds_columns(&worker->pass->sinks[sink]))
            take_channels(worker, sink, &own, area);
        else
            steps_of(worker->pass, sink)->take(worker, sink, &own, area);
        swm_free_buffer(worker, own.buffer);
    }
    if (worker->prefetcher.effort == 0) swm_prefetch_for(worker, &tile);
    swm_free_buffer(worker, tile.buffer);
}

/* Transposed tiles and those of scans store short pieces of many rows, so their strips end on the
 * result's cache lines. Not so a zero-phase filter's, whose last bits depend on where they end. */
static int64_t strip_columns(const swm_worker *worker, int64_t column) {
    const swm_pass *pass = worker->pass;
    const swm_work *work = worker->work;
    const int64_t left = worker->task.column + worker->task.columns - column;
    const int64_t columns = worker->tiling->strip;
    if (left <= columns) return left;
    const int64_t channels = work->interleaved;
    if (channels > 1 && !work->tiling->parted)
        return swm_round_to_block(columns / channels) * channels;
    const bool is_transposed =
        channels > 1 ||
        (work->is_column_major && swm_operator_along(pass, SWM_SAMPLES)->axes != SWM_AXIS_SAMPLES);
    const bool is_aligned =
        swm_is_scan_pass(pass) ? !pass->operators[0].scan->padding : is_transposed;
    if (!is_aligned || pass->sink_count > 1 || pass->sinks[0].kind != SWM_SINK_STORE)
        return columns;
    const int64_t size = swm_size_of(pass->sinks[0].result.type);
    const char *end =
        (const char *)worker->job->targets[0].result + (column + columns) / channels * size;
    const int64_t excess = (int64_t)((uintptr_t)end % SWM_CACHE_LINE) / size * channels;
    return excess < columns ? columns - excess : columns;
}

/* Fewer rows than a tile has make it wider. */
static void run_band(swm_worker *worker, swm_area band) {
    const swm_tiling *tiling = worker->tiling;
    const int64_t stop = band.column + band.columns;
    const int64_t width = tiling->columns * (tiling->rows / band.rows);
    for (swm_area area = band; area.column < stop; area.column += width) {
        area.columns = swm_min(width, stop - area.column);
        run_tile(worker, area);
    }
}

/* Does the rows of `strip` in all of the task's columns. False if the job is to stop. */
static bool run_panel(swm_worker *worker) {
    const swm_area *task = &worker->task;
    swm_area *strip = &worker->strip;
    const int64_t stop = strip->row + strip->rows;
    for (strip->column = task->column; strip->column < task->column + task->columns;
         strip->column += strip->columns) {
        strip->columns = strip_columns(worker, strip->column);
        for (swm_area area = *strip; area.row < stop; area.row += area.rows) {
            area.rows = swm_min(worker->tiling->rows - swm_past_granule(worker->tiling, area.row),
                                stop - area.row);
            if (swm_must_stop(worker, area.rows * area.columns)) return false;
            (swm_has_bands(worker->tiling) ? run_band : run_tile)(worker, area);
        }
        EACH_SINK(worker->pass, close_strip, worker);
    }
    const int64_t first = worker->channel;
    for (; worker->channel < first + worker->work->interleaved; worker->channel++)
        EACH_SINK(worker->pass, close_panel, worker);
    worker->channel = first;
    return true;
}

static bool run_batch(swm_worker *worker, swm_range channels) {
    const int64_t stop = worker->task.row + worker->task.rows;
    swm_area *panel = &worker->strip;
    for (panel->row = worker->task.row; panel->row < stop; panel->row += panel->rows) {
        panel->rows = swm_min(worker->tiling->panel - swm_past_granule(worker->tiling, panel->row),
                              stop - panel->row);
        for (worker->channel = channels.first; worker->channel < channels.stop; worker->channel++)
            if (!run_panel(worker)) return false;
    }
    return true;
}

/* Each group follows on from the one before, so the first one's rows can run on into the others. */
static bool run_groups(swm_worker *worker, swm_range channels, int64_t groups) {
    swm_area area = worker->task;
    area.rows *= groups;
    for (worker->channel = channels.first; worker->channel < channels.stop; worker->channel++) {
        if (swm_must_stop(worker, area.rows * area.columns)) return false;
        swm_tile tile;
        worker->kernel->make_rows(worker, area, &tile);
        swm_evaluate_tile(worker, &worker->kernel->sink_expressions[0], area, &tile);
        swm_fold_groups(worker, &tile);
        swm_free_buffer(worker, tile.buffer);
    }
    return true;
}

/* Takes the next digit off a task's number. */
static int64_t next_digit(int64_t *number, int64_t base) {
    if (base == 1) return 0;
    const int64_t digit = *number % base;
    *number /= base;
    return digit;
}

static void run_task(void *context, int64_t number, int seat) {
    swm_work *work = context;
    const swm_kernel *kernel = work->kernel;
    const swm_shares *shares = &work->shares;
    swm_worker worker;
    worker.loops = &kernel->loops;
    worker.kernel = kernel;
    worker.pass = kernel->pass;
    worker.job = work->job;
    worker.tiling = work->tiling;
    worker.work = work;
    worker.scratch = (char *)work->job->scratch + seat * work->demands.worker_bytes;
    worker.free_buffers = 0;
    worker.prefetcher = (swm_prefetcher){0};
    worker.shrinks[SWM_RECORDS] = worker.shrinks[SWM_SAMPLES] = false;
    worker.is_caller = seat == 0;
    for (int i = work->tiling->buffers - 1; i >= 0; i--)
        swm_free_buffer(&worker, worker.scratch + i * work->tiling->buffer_bytes);

    const swm_range channels = swm_piece(work->tiling->channels, shares->channels,
                                         next_digit(&number, shares->channels), 1);
    worker.channels = channels;
    worker.group =
        (swm_channel_group){.data = work->group_room + seat * swm_channel_group_bytes(worker.pass)};
    worker.column_piece = next_digit(&number, shares->columns);
    worker.row_piece = next_digit(&number, shares->rows);
    const swm_range samples = swm_samples_of_piece(work, worker.column_piece),
                    rows = swm_rows_of_piece(work, worker.row_piece);
    const swm_range batches = swm_piece(work->batches, shares->batches, number, 1);
    worker.task = (swm_area){work->job->first + rows.first, rows.stop - rows.first,
                             samples.first * work->interleaved,
                             (samples.stop - samples.first) * work->interleaved};

    if (work->summarises) {
        for (worker.batch = batches.first; worker.batch < batches.stop; worker.batch++)
            for (worker.channel = channels.first; worker.channel < channels.stop; worker.channel++)
                swm_summarise_task(&worker);
        return;
    }
    EACH_SINK(worker.pass, open_task, &worker);
    const int64_t together = swm_groups_in_tile(work);
    bool goes_on = true;
    for (worker.batch = batches.first; goes_on && worker.batch < batches.stop;
         worker.batch += together)
        goes_on = together > 1 ? run_groups(&worker, channels,
                                            swm_min(together, batches.stop - worker.batch))
                               : run_batch(&worker, channels);
    EACH_SINK(worker.pass, close_task, &worker);
    if (work->is_large) kernel->loops.moves->fence();
}

/* Whether `count` rows of `*columns`, `stride` apart, are evenly spaced. If so, joins them. */
static bool join(int64_t *columns, int64_t *column_stride, int64_t count, int64_t stride) {
    if (count == 1) return true;
    if (*columns == 1) *column_stride = stride;
    if (stride != *columns * *column_stride) return false;
    *columns *= count;
    return true;
}

/* Lays each row's channels end to end, if all inputs have them so. */
static bool join_channels(swm_work *work, int64_t *columns) {
    const swm_pass *pass = work->kernel->pass;
    int64_t strides[SWM_PASS_INPUTS];
    if (!work->kernel->can_join) return false;
    for (int i = 0; i < pass->input_count; i++) {
        int64_t joined = *columns;
        strides[i] = work->column_strides[i];
        if (!join(&joined, &strides[i], pass->channels, work->job->inputs[i].channel_stride))
            return false;
    }
    for (int i = 0; i < pass->input_count; i++) work->column_strides[i] = strides[i];
    *columns *= pass->channels;
    return true;
}

/* Takes channels that alternate as columns in the order that they lie in, so that they are read
 * once and parted only as results. */
static bool join_interleaved(swm_work *work) {
    const swm_pass *pass = work->kernel->pass;
    const swm_view *views = work->job->inputs;
    if (!work->kernel->can_interleave && !work->kernel->can_interleave_many) return false;
    for (int i = 0; i < pass->input_count; i++)
        if (views[i].sample_stride != pass->channels * views[i].channel_stride &&
            !swm_is_one_sample(pass, i))
            return false;
    for (int i = 0; i < pass->input_count; i++) work->column_strides[i] = views[i].channel_stride;
    work->interleaved = pass->channels;
    return true;
}

/* Batches follow on as more columns, or else as batches of a few. */
static bool join_batches(swm_work *work, int64_t *columns) {
    const swm_job *job = work->job;
    const swm_pass *pass = work->kernel->pass;
    const swm_view *view = &job->inputs[0];
    const swm_type encoding = pass->inputs[0].encoding;
    int64_t *stride = &work->column_strides[0];
    if (job->batches == 1 || swm_pass_varies(pass, SWM_RECORDS) || pass->input_count > 1 ||
        encoding == SWM_I12P || work->interleaved > 1)
        return false;
    const bool is_cycle = llabs(view->batch_stride) < llabs(view->record_stride);
    if (!is_cycle && job->count * *columns > MOST_TRANSPOSED_VALUES) return false;
    if (join(columns, stride, job->batches, view->batch_stride)) return true;
    if (*columns > SWM_MOST_BATCH_COLUMNS || *stride != swm_size_of(encoding) ||
        view->record_stride != *columns * *stride)
        return false;
    work->batch_columns = *columns;
    *stride = view->batch_stride;
    *columns *= job->batches;
    return true;
}

/* Lays channels, and then batches, side by side if the strides allow, to make rows longer. */
static void choose_tiling(swm_work *work, swm_tiling *own) {
    const swm_kernel *kernel = work->kernel;
    const swm_pass *pass = kernel->pass;
    const swm_view *view = &work->job->inputs[0];
    int64_t columns = pass->samples;
    const bool joins_channels = join_channels(work, &columns) || join_interleaved(work);
    const bool joins_batches = joins_channels && join_batches(work, &columns);
    const bool counts_bytes = pass->inputs[0].encoding != SWM_I12P;
    const int64_t stride = work->column_strides[0];
    work->is_column_major = counts_bytes && columns > 1 && view->stop - view->first > 1 &&
                            llabs(view->record_stride) < llabs(stride);
    const int64_t near = work->is_column_major ? view->record_stride : stride;
    work->tiling = &kernel->tilings[joins_channels][work->is_column_major];
    if (work->interleaved > SWM_FEW_CHANNELS) {
        work->tiling = &kernel->many_channel_tiling;
        work->demands = kernel->many_channel_demands;
    }
    if (work->job->memo) {
        *own = swm_tile_with_memo(pass, work->tiling);
        work->tiling = own;
    }
    work->shares_lines = work->tiling->channels > 1 && !work->is_column_major &&
                         llabs(view->channel_stride) < stride &&
                         work->tiling->panel == work->tiling->rows &&
                         swm_times(work->tiling->rows, llabs(view->record_stride)) <= CACHED_BYTES;
    if (joins_batches) {
        *own = swm_tile_pass(pass, columns, work->is_column_major);
        work->tiling = own;
        work->batches = 1;
    }
    /* A memo that is under way spares the job its overlap. */
    if (work->job->memo_rows) work->demands.overlap = 0;
    work->is_large =
        swm_job_bytes(&work->demands, work->job->count, work->job->batches) >= LARGE_BYTES;
    work->prefetches = work->is_large && near > 0 && near <= SWM_CACHE_LINE &&
                       work->batch_columns == 1 && !work->tiling->is_unaided;
}

static swm_status run_tasks(swm_work *work, swm_error *error) {
    const swm_shares *shares = &work->shares;
    swm_parallel_watched(shares->workers,
                         shares->batches * shares->channels * shares->rows * shares->columns,
                         run_task, work, &(swm_watch){swm_ask_whether_to_stop, work});
    return work->is_stopped ? swm_fail(error, SWM_CANCELLED, "the run was cancelled") : SWM_OK;
}

swm_status swm_cpu_run(swm_kernel *kernel, const swm_job *job, swm_queue queue, swm_error *error) {
    (void)queue;
    const swm_pass *pass = kernel->pass;
    swm_work work = {.kernel = kernel,
                     .demands = kernel->demands,
                     .job = job,
                     .batches = job->batches,
                     .batch_columns = 1,
                     .interleaved = 1};
    for (int i = 0; i < pass->input_count; i++) {
        work.column_strides[i] = job->inputs[i].sample_stride;
        work.ends[i] = swm_input_end(pass, job, i);
    }
    swm_tiling own;
    choose_tiling(&work, &own);
    const swm_demands *demands = &work.demands;
    const int workers = swm_workers_for(demands, kernel->threads, job->count, job->batches);
    work.shares = swm_share_out(demands, work.tiling, workers, job->count, work.batches);

    work.grouped = work.shares.columns == 1 ? swm_channels_in_group(&work) : 0;
    work.group_room = (char *)job->scratch + workers * demands->worker_bytes;
    char *partials = work.summaries = work.group_room + workers * swm_channel_group_bytes(pass);
    const int64_t summary_bytes = swm_is_scan_pass(pass) ? swm_summary_bytes(&work) : 0;
    if (summary_bytes || job->summarises) {
        work.summarises = true;
        SWM_TRY(run_tasks(&work, error));
        swm_chain_summaries(&work);
        if (job->summarises) return SWM_OK;
        work.summarises = false;
        partials += swm_round_up(summary_bytes, SWM_ALIGNMENT);
    }
    for (int sink = 0; sink < pass->sink_count; sink++) {
        const swm_sink_steps *steps = steps_of(pass, sink);
        const int64_t bytes = steps->open_job ? steps->open_job(&work, sink) : 0;
        if (bytes) work.partials[sink] = partials;
        partials += swm_round_up(bytes, SWM_ALIGNMENT);
    }
    SWM_TRY(run_tasks(&work, error));
    if (summary_bytes) swm_hand_on_carry(&work);
    EACH_SINK(pass, close_job, &work);
    return SWM_OK;
}
