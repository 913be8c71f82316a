#include "cpu/sinks/lanes.h"

enum { LONG_LINE_BYTES = 1024, LONG_LINES = 4 };

void swm_open_fold(swm_worker *worker, int sink) {
    char *lanes = worker->scratch + worker->tiling->sinks[sink].lanes;
    const int64_t plane = worker->tiling->sinks[sink].plane_bytes;
    const bool is_std = swm_fold_of(worker, sink)->reduction == SWM_STD;
    worker->folds[sink] =
        (swm_folding){.lanes = {lanes, (i32 *)(lanes + plane), (f64 *)(lanes + plane),
                                is_std ? (f64 *)(lanes + 2 * plane) : NULL},
                      .accumulators = worker->scratch + worker->tiling->sinks[sink].accumulators};
}

void swm_make_foldable(swm_worker *worker, const swm_fold *fold, swm_tile *tile) {
    if (fold->reduction == SWM_STD && tile->type < SWM_I64) swm_convert_tile(worker, tile, SWM_F64);
    if (fold->skips_nan)
        swm_convert_tile(worker, tile, swm_type_is_complex(tile->type) ? SWM_CF64 : SWM_F64);
}

static char *lane_at(const swm_worker *worker, int sink, int64_t index) {
    return (char *)worker->folds[sink].lanes.values +
           index * swm_size_of(swm_lane_type(swm_fold_of(worker, sink)));
}

void swm_add_lines(swm_worker *worker, int sink, int64_t first, const swm_tile *lines,
                   int64_t term) {
    const swm_fold *fold = swm_fold_of(worker, sink);
    const swm_lanes *lanes = &worker->folds[sink].lanes;
    const swm_line_loops *loops = worker->loops->lines;
    const swm_type real = swm_type_real(lines->type);
    const int64_t parts = lines->columns * swm_parts_of(lines->type);
    if (fold->reduction > SWM_MAX) {
        swm_prefetch_for(worker, lines);
        for (int64_t row = 0; row < lines->rows; row++)
            loops->lane[fold->reduction][real](lanes, lines->data + row * lines->pitch, parts,
                                               (i32)(term + row));
        return;
    }
    swm_combine_loop *combine =
        loops->combine[swm_lane_reduction(fold)][real][swm_type_real(swm_lane_type(fold))];
    /* Many long lines would be as many streams of memory, and meet in the same sets of the cache.
     */
    const int64_t most =
        worker->tiling->parted && lines->pitch >= LONG_LINE_BYTES ? LONG_LINES : SWM_LINES_AT_ONCE;
    for (int64_t row = 0; row < lines->rows; row += most) {
        const char *starts[SWM_LINES_AT_ONCE];
        const int64_t count = swm_min(lines->rows - row, most);
        for (int64_t i = 0; i < count; i++) starts[i] = lines->data + (row + i) * lines->pitch;
        combine(lane_at(worker, sink, first), starts, count, parts, term + row > 0,
                &worker->prefetcher);
    }
}

int64_t swm_repeats_for(int64_t columns, int64_t rows) {
    int64_t repeats = 1;
    while (repeats * columns < SWM_FULL_LINE && repeats < SWM_LINES_AT_ONCE) repeats *= 2;
    return swm_min(repeats, rows);
}

void swm_join_lanes(swm_worker *worker, int sink, int64_t repeats, int64_t count) {
    const swm_type type = swm_lane_type(swm_fold_of(worker, sink));
    const swm_tile lines = {
        worker->folds[sink].lanes.values, count * swm_size_of(type), repeats, count, type, NULL};
    swm_add_lines(worker, sink, 0, &lines, 0);
}

swm_tile swm_results_of_lanes(swm_worker *worker, int sink, int64_t first, int64_t count,
                              int64_t terms) {
    const swm_fold *fold = swm_fold_of(worker, sink);
    const swm_lanes *lanes = &worker->folds[sink].lanes;
    char *values = lane_at(worker, sink, first);
    swm_tile tile = {values, 0, 1, count, swm_lane_type(fold), NULL};
    if (fold->reduction == SWM_ARGMIN || fold->reduction == SWM_ARGMAX) {
        tile.data = (const char *)lanes->terms;
        tile.type = SWM_I32;
    } else if (fold->reduction == SWM_STD) {
        f64 *deviations = lanes->squares;
        const bool is_complex = swm_type_is_complex(fold->input);
        for (int64_t i = 0; i < count; i++)
            deviations[i] =
                sqrt((is_complex ? deviations[2 * i] + deviations[2 * i + 1] : deviations[i]) /
                     (f64)terms);
        tile.data = (const char *)deviations;
        tile.type = SWM_F64;
    } else if (fold->reduction == SWM_MEAN) {
        if (swm_type_is_integer(tile.type)) swm_convert_tile(worker, &tile, SWM_F64);
        worker->loops->pointwise->divide[SWM_F64](tile.buffer ? tile.buffer : values,
                                                  count * swm_parts_of(tile.type), terms,
                                                  &worker->prefetcher);
    }
    swm_convert_tile(worker, &tile, fold->output);
    return tile;
}

void swm_deliver(const swm_work *work, int sink, int64_t first, const char *accumulators,
                 int64_t count) {
    const swm_pass *pass = work->kernel->pass;
    const swm_fold *fold = &pass->sinks[sink].fold;
    const swm_target *target = &work->job->targets[sink];
    if (target->state) {
        char *state = (char *)target->state + first * swm_fold_accumulator_bytes(fold);
        swm_add_accumulators(fold, state, accumulators, count, target->opens);
        accumulators = state;
    }
    if (!target->result) return;
    const int64_t terms =
        target->rows * (pass->sinks[sink].kind == SWM_SINK_ALL ? pass->row_samples : 1);
    swm_cpu_finish_accumulators(fold, accumulators, count, terms,
                                (char *)target->result + first * swm_size_of(fold->output));
}

const char *swm_merge_partials(const swm_work *work, int sink, int64_t sets, int64_t count) {
    const swm_fold *fold = &work->kernel->pass->sinks[sink].fold;
    const int64_t accumulator_bytes = swm_fold_accumulator_bytes(fold);
    char *accumulators = work->partials[sink];
    for (int64_t set = 1; set < sets; set++)
        swm_cpu_merge_accumulators(fold, accumulators,
                                   accumulators + set * count * accumulator_bytes, count);
    return accumulators;
}

static bool has_extremes(swm_worker *worker, int sink, const swm_tile *tile) {
    const swm_reduction reduction = swm_fold_of(worker, sink)->reduction;
    if (!swm_may_have_extremes(swm_fold_of(worker, sink))) return false;
    const f64 low = reduction == SWM_STD ? 0x1p-400 : 0,
              high = reduction == SWM_STD ? 0x1p400 : 0x1p1000;
    const int64_t together = swm_is_dense(tile) ? tile->rows : 1;
    for (int64_t row = 0; row < tile->rows; row += together)
        if (worker->loops->pointwise->has_extremes((const f64 *)swm_row_of(tile, row),
                                                   together * tile->columns *
                                                       swm_parts_of(tile->type),
                                                   low, high, &worker->prefetcher))
            return true;
    return false;
}

bool swm_is_odd(swm_worker *worker, int sink, const swm_tile *tile) {
    return swm_fold_of(worker, sink)->skips_nan || has_extremes(worker, sink, tile);
}

bool swm_only_skips(swm_worker *worker, int sink, const swm_tile *tile) {
    const swm_fold *fold = swm_fold_of(worker, sink);
    return fold->skips_nan && !swm_type_is_complex(fold->input) &&
           !has_extremes(worker, sink, tile);
}
