/* Integer counts do not depend on their order, so tasks add theirs to the state atomically. */
#include "cpu/sinks/sinks.h"

#include <string.h>

/* The bins of all channels, and the count of the values outside. */
static int64_t counters_of(const swm_sink *sink) { return swm_sink_counts(sink) + 1; }

/* Several pay while one channel's lie in L1. */
int64_t swm_counter_sets(const swm_sink *sink) {
    enum { MOST_COUNTS = 1 << 17, CACHED_COUNTS = 2048 };
    const int64_t most = MOST_COUNTS / swm_max(swm_sink_counts(sink), 1);
    if (most == 0 || swm_type_is_complex(sink->input) || sink->counts_peaks) return most > 0;
    return swm_round_to_block(
        swm_min(swm_min(most, SWM_COUNTER_SETS), CACHED_COUNTS / sink->bins.count));
}

/* How many sets of counters a task keeps for itself. Each has to be cleared and added up, which
 * only enough values repay. */
static int64_t own_sets(const swm_worker *worker, int sink) {
    const swm_sink *histogram = &worker->pass->sinks[sink];
    const int64_t most = swm_counter_sets(histogram), counters = counters_of(histogram),
                  values = swm_times(worker->task.rows * worker->task.columns,
                                     swm_range_length(worker->channels));
    if (most > 1 && values >= 16 * counters) return most;
    return most && worker->work->shares.workers > 1 && 4 * values >= counters;
}

static bool is_shared(const swm_worker *worker, int sink) {
    return worker->work->shares.workers > 1 && !own_sets(worker, sink);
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
    if (!own_sets(worker, sink)) return;
    *counters = worker->scratch + worker->tiling->sinks[sink].accumulators;
    memset(*counters, 0,
           (size_t)(own_sets(worker, sink) * counters_of(&worker->pass->sinks[sink])) *
               sizeof(i64));
}

/* Counts each of `bins` for `channel`, in the result's record that `record_bins` gives, if any. */
static inline void count(const swm_worker *worker, int sink, const i32 *bins,
                         const i32 *record_bins, int64_t values, int64_t channel) {
    const swm_sink *histogram = &worker->pass->sinks[sink];
    const i32 none = histogram->bins.count;
    i64 *own = (i64 *)worker->folds[sink].accumulators + channel * none;
    const int64_t outside = counters_of(histogram) - 1 - channel * none;
    const bool is_atomic = is_shared(worker, sink);
    for (int64_t i = 0; i < values; i++) {
        const int64_t inside =
            bins[i] + (record_bins ? record_bins[i] * histogram->result.channels * none : 0);
        const bool is_outside =
            (bins[i] == none) | (record_bins && record_bins[i] == histogram->record_bins.count);
        /* No branch: values often fall outside at random. */
        i64 *counter = own + inside + (-(int64_t)is_outside & (outside - inside));
        if (is_atomic)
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
    const swm_type real = swm_type_real(tile->type);
    swm_tile parts = {
        tile->data + part * swm_size_of(real), tile->pitch, tile->rows, tile->columns, real, NULL};
    if (real != tile->type) swm_gather_tile(worker, &parts, swm_size_of(tile->type));
    i32 *found = (i32 *)swm_take_buffer(worker);
    worker->loops->bins->find[real](found, parts.data, tile->rows * tile->columns, bins);
    swm_free_buffer(worker, parts.buffer);
    return found;
}

/* ---- Short integers look their bins up, by their bits ---- */

bool swm_prepare_histogram(swm_kernel *kernel, int sink) {
    enum { AT_ONCE = 256 };
    const swm_pass *pass = kernel->pass;
    const swm_sink *histogram = &pass->sinks[sink];
    if (histogram->kind != SWM_SINK_HISTOGRAM || swm_size_of(histogram->input) > 2) return true;
    const int64_t count = INT64_C(1) << 8 * swm_size_of(histogram->input);
    if (pass->rows != SWM_UNKNOWN &&
        swm_times(pass->rows, pass->channels * pass->row_samples) < count)
        return true;
    i32 *table = kernel->bin_tables[sink] = swm_allocate(count * (int64_t)sizeof *table);
    const bool is_signed = histogram->input == SWM_I8 || histogram->input == SWM_I16;
    for (int64_t first = 0; table && first < count; first += AT_ONCE) {
        f64 values[AT_ONCE];
        for (int64_t i = first; i < first + AT_ONCE; i++)
            values[i - first] = (f64)(is_signed && i >= count / 2 ? i - count : i);
        kernel->loops.bins->find[SWM_F64](table + first, values, AT_ONCE, &histogram->bins);
    }
    return table;
}

static i32 *look_up_bins(swm_worker *worker, const swm_tile *tile, const i32 *table) {
    i32 *found = (i32 *)swm_take_buffer(worker);
    const int64_t count = tile->rows * tile->columns;
    const bool has_bytes = swm_size_of(tile->type) == 1;
    const void *data = tile->data;
    for (int64_t i = 0; i < count; i++)
        found[i] = table[has_bytes ? ((const u8 *)data)[i] : ((const u16 *)data)[i]];
    return found;
}

/* ---- Counting ---- */

/* Neighbouring values often share a bin. They take turns at the sets, or each count would wait for
 * the one before. */
#define COUNT_IN_TURN(BIN)                                                                         \
    do {                                                                                           \
        int64_t i = 0;                                                                             \
        for (; i + SWM_COUNTER_SETS <= count; i += SWM_COUNTER_SETS)                               \
            _Pragma("GCC unroll 4") for (int set = 0; set < SWM_COUNTER_SETS; set++)               \
                own[set][BIN(i + set)]++;                                                          \
        for (; i < count; i++) own[0][BIN(i)]++;                                                   \
    } while (0)
#define GIVEN(i) ((const i32 *)data)[i]
#define OF_BYTE(i) table[((const u8 *)data)[i]]
#define OF_SHORT(i) table[((const u16 *)data)[i]]

/* Counts a tile of bins, or of indices to a table of them, where no other thread does. What is
 * outside falls on the next channel's first counter, and is moved from there. */
static void count_alone(const swm_worker *worker, int sink, const swm_tile *tile,
                        const i32 *table) {
    const swm_sink *histogram = &worker->pass->sinks[sink];
    i64 *const counters = (i64 *)worker->folds[sink].accumulators;
    const int64_t none = histogram->bins.count, last = swm_max(own_sets(worker, sink) - 1, 0);
    i64 *own[SWM_COUNTER_SETS], before[SWM_COUNTER_SETS], outside = 0;
    for (int set = 0; set < SWM_COUNTER_SETS; set++) {
        own[set] = counters + (set & last) * counters_of(histogram) + worker->channel * none;
        before[set] = own[set][none];
    }
    const int64_t count = tile->rows * tile->columns;
    const void *const data = tile->data;
    if (!table)
        COUNT_IN_TURN(GIVEN);
    else if (swm_size_of(tile->type) == 1)
        COUNT_IN_TURN(OF_BYTE);
    else
        COUNT_IN_TURN(OF_SHORT);
    for (int set = 0; set < SWM_COUNTER_SETS; set++) {
        outside += own[set][none] - before[set];
        own[set][none] = before[set];
    }
    counters[swm_sink_counts(histogram)] += outside;
}

/* They have just been counted as outside. */
static void forget_missing(const swm_worker *worker, int sink, const swm_tile *tile) {
    const int64_t step = swm_parts_of(tile->type), count = tile->rows * tile->columns;
    i32 missing = 0;
    if (tile->type == SWM_F32) {
        const f32 *values = (const f32 *)tile->data;
        for (int64_t i = 0; i < count; i++) missing += values[i] != values[i];
    } else {
        const f64 *parts = (const f64 *)tile->data;
        for (int64_t i = 0; i < count * step; i += step)
            missing += (parts[i] != parts[i]) | (parts[i + step - 1] != parts[i + step - 1]);
    }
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
    const i32 *table = worker->kernel->bin_tables[sink];
    const bool has_pairs = swm_type_is_complex(tile->type);
    if (!table && tile->type != SWM_F32)
        swm_convert_tile(worker, tile, has_pairs ? SWM_CF64 : SWM_F64);
    swm_make_dense(worker, tile);
    if (table && !is_shared(worker, sink)) {
        count_alone(worker, sink, tile, table);
        return;
    }
    i32 *bins = table ? look_up_bins(worker, tile, table)
                      : find_bins(worker, tile, has_pairs, &histogram->bins);
    i32 *record_bins = has_pairs ? find_bins(worker, tile, 0, &histogram->record_bins) : NULL;
    if (has_pairs || is_shared(worker, sink))
        count(worker, sink, bins, record_bins, area.rows * area.columns, worker->channel);
    else
        count_alone(worker, sink,
                    &(swm_tile){(const char *)bins, 0, 1, area.rows * area.columns, SWM_I32, NULL},
                    NULL);
    if (histogram->fold.skips_nan && !table) forget_missing(worker, sink, tile);
    swm_free_buffer(worker, (char *)record_bins);
    swm_free_buffer(worker, (char *)bins);
}

static void close_task(swm_worker *worker, int sink) {
    const int64_t sets = own_sets(worker, sink), counters = counters_of(&worker->pass->sinks[sink]);
    const i64 *own = (const i64 *)worker->folds[sink].accumulators;
    i64 *shared = worker->job->targets[sink].state;
    for (int64_t i = 0; sets && i < counters; i++) {
        i64 total = 0;
        for (int64_t set = 0; set < sets; set++) total += own[set * counters + i];
        if (total) __atomic_fetch_add(&shared[i], total, __ATOMIC_RELAXED);
    }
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
