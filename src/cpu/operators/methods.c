#include "cpu/operators/methods.h"

#include "cpu/operators/filters.h"

#include <string.h>

/* The most bytes that a loop across lines does at once. */
enum { BLOCK_BYTES = 256 };

static swm_combine_loop *combiner(const swm_worker *worker, const swm_operator *op,
                                  swm_type input) {
    return worker->loops->lines
        ->combine[swm_join_of(op->reduction)][swm_type_real(input)][swm_type_real(op->work)];
}

/* Converts the tile, unless a loop can do so as it goes. */
static void make_combinable(swm_worker *worker, const swm_operator *op, swm_tile *tile) {
    if (!combiner(worker, op, tile->type)) swm_convert_tile(worker, tile, op->work);
}

/* ---- Sums of lines ---- */

swm_sums swm_open_sums(swm_worker *worker, const swm_term_table *taps, swm_range results,
                       int64_t columns) {
    const swm_operator *op = taps->op;
    swm_sums sums = {taps, results, results.first,
                     swm_new_tile(worker, results.stop - results.first, columns, op->work), NULL};
    if (sums.tile.rows > 1) sums.tile.pitch = swm_round_up(sums.tile.pitch, BLOCK_BYTES);
    if (swm_is_long_sum(op, op->footprint.terms)) {
        sums.settled = swm_take_buffer(worker);
        memset(sums.settled, 0, (size_t)(sums.tile.rows * sums.tile.pitch));
    }
    return sums;
}

/* Adds `count` lines of `type` to a result, as its terms from number `term` on. */
static void add_lines(swm_worker *worker, const swm_sums *sums, int64_t result, int64_t term,
                      const char *const *lines, int64_t count, swm_type type) {
    const swm_line_loops *loops = worker->loops->lines;
    const int64_t offset = (result - sums->first) * sums->tile.pitch;
    char *out = sums->tile.buffer + offset;
    const int64_t parts = sums->tile.columns * swm_parts_of(type);
    const swm_type work = swm_type_real(sums->tile.type);
    const char *weights = swm_weights_of(sums->taps, result, term);
    if (weights)
        loops->weigh[work](out, lines, weights, count, parts, term > 0, &worker->prefetcher);
    else
        combiner(worker, sums->taps->op, type)(out, lines, count, parts, term > 0,
                                               &worker->prefetcher);
    if (sums->settled) loops->settle[work](sums->settled + offset, out, parts);
}

static void add_to_each(swm_worker *worker, swm_sums *sums, const swm_tile *tile, int64_t first) {
    const int64_t stop = first + tile->rows;
    for (int64_t result = sums->results.first; result < sums->results.stop; result++) {
        const swm_range terms = swm_terms_of(sums->taps, result);
        if (terms.first >= stop) break;
        if (terms.stop <= stop) sums->results.first = result + 1;
        const int64_t last = swm_min(terms.stop, stop);
        for (int64_t at = swm_max(terms.first, first); at < last; at += SWM_LINES_AT_ONCE) {
            const char *lines[SWM_LINES_AT_ONCE];
            const int64_t count = swm_min(last - at, SWM_LINES_AT_ONCE);
            for (int64_t i = 0; i < count; i++)
                lines[i] = tile->data + (at + i - first) * tile->pitch;
            add_lines(worker, sums, result, at - terms.first, lines, count, tile->type);
        }
    }
}

/* For a few long lines with weights, which are then read only once. */
static void add_to_all(swm_worker *worker, swm_sums *sums, const swm_tile *tile, int64_t first) {
    const swm_line_loops *loops = worker->loops->lines;
    const int64_t stop = first + tile->rows;
    swm_scatter_target targets[SWM_LINES_AT_ONCE];
    int64_t count = 0;
    for (int64_t result = sums->results.first; result < sums->results.stop; result++) {
        const swm_range terms = swm_terms_of(sums->taps, result);
        const int64_t at = swm_max(terms.first, first);
        if (terms.first >= stop) break;
        if (terms.stop <= stop) sums->results.first = result + 1;
        targets[count++] = (swm_scatter_target){
            sums->tile.buffer + (result - sums->first) * sums->tile.pitch,
            swm_weights_of(sums->taps, result, at - terms.first), (int)(at - first),
            (int)(swm_min(terms.stop, stop) - first), at > terms.first};
    }
    const char *lines[SWM_FEW_LINES];
    for (int i = 0; i < SWM_FEW_LINES; i++)
        lines[i] = tile->data + swm_min(i, tile->rows - 1) * tile->pitch;
    const swm_type real = swm_type_real(tile->type);
    const int64_t parts = tile->columns * swm_parts_of(tile->type);
    loops->scatter[real](targets, count, lines, parts, &worker->prefetcher);
    for (int64_t i = 0; sums->settled && i < count; i++)
        loops->settle[real](sums->settled + (targets[i].out - sums->tile.buffer), targets[i].out,
                            parts);
}

void swm_add_to_sums(swm_worker *worker, swm_sums *sums, swm_tile *tile, int64_t first) {
    make_combinable(worker, sums->taps->op, tile);
    const bool scatters =
        sums->taps->weights && tile->rows <= SWM_FEW_LINES && sums->tile.rows <= SWM_LINES_AT_ONCE;
    (scatters ? add_to_all : add_to_each)(worker, sums, tile, first);
    swm_free_buffer(worker, tile->buffer);
}

swm_tile swm_close_sums(swm_worker *worker, swm_sums *sums) {
    if (sums->settled) {
        swm_free_buffer(worker, sums->tile.buffer);
        sums->tile.data = sums->tile.buffer = sums->settled;
    }
    return sums->tile;
}

/* ---- Flat sequences ---- */

enum { RADIX = 4 };

static int64_t lanes_of(const swm_worker *worker, const swm_operator *op) {
    return worker->loops->runs->vector_bytes / swm_size_of(op->work);
}

/* Sums of single values are made within the vectors, and then of whole vectors. */
static bool sums_by_vectors(const swm_worker *worker, const swm_operator *op, int64_t parts) {
    return parts == 1 && op->footprint.terms > RADIX && swm_join_of(op->reduction) == SWM_SUM &&
           worker->loops->runs->short_sums[op->work] &&
           !swm_is_long_sum(op, op->footprint.terms / lanes_of(worker, op));
}

static void slide_by_vectors(swm_worker *worker, const swm_operator *op, swm_tile *tile,
                             int64_t results) {
    const swm_run_loops *loops = worker->loops->runs;
    const int64_t lanes = lanes_of(worker, op), vectors = op->footprint.terms / lanes,
                  odd = op->footprint.terms % lanes;
    const bool is_short = vectors < SWM_SHORT_SUM_VECTORS;
    swm_convert_tile(worker, tile, op->work);
    const swm_tile sums = swm_new_tile(worker, 1, tile->columns, op->work);
    const swm_tile rests = swm_new_tile(worker, 1, tile->columns, op->work);
    if (is_short || !odd)
        loops->short_sums[op->work](sums.buffer, NULL, tile->data, tile->columns,
                                    is_short ? op->footprint.terms : lanes, &worker->prefetcher);
    else
        loops->short_sums[op->work](rests.buffer, sums.buffer, tile->data, tile->columns, odd,
                                    &worker->prefetcher);
    if (!is_short) {
        const char *ends = rests.buffer + (op->footprint.terms - odd) * swm_size_of(op->work);
        loops->spaced_sums[op->work](sums.buffer, odd ? ends : NULL, results, vectors,
                                     &worker->prefetcher);
    }
    swm_free_buffer(worker, rests.buffer);
    swm_replace_tile(worker, tile, sums);
}

/* Windows of 4, 16, 64... items are each made of four of the size before, and the result of as
 * many of each size as the digits of its length say. That is a tree, with no subtraction. */
static void slide_by_doubling(swm_worker *worker, const swm_operator *op, swm_tile *level,
                              int64_t items, int64_t width, int64_t results) {
    const swm_tile out = swm_new_tile(worker, 1, results * width, op->work);
    const int64_t parts = width * swm_parts_of(op->work);
    const char *lines[2 * RADIX];
    int64_t covered = 0;
    for (int64_t size = 1, left = op->footprint.terms; left > 0; size *= RADIX, left /= RADIX) {
        swm_combine_loop *combine = combiner(worker, op, level->type);
        const int64_t item_bytes = width * swm_size_of(level->type);
        const int64_t taken = left <= SWM_COUNT(lines) ? left : left % RADIX;
        for (int64_t i = 0; i < taken; i++)
            lines[i] = level->data + (covered + i * size) * item_bytes;
        if (taken)
            combine(out.buffer, lines, taken, results * parts, covered > 0, &worker->prefetcher);
        covered += taken * size;
        if (taken == left) break;
        items -= (RADIX - 1) * size;
        const swm_tile next = swm_new_tile(worker, 1, items * width, op->work);
        for (int64_t i = 0; i < RADIX; i++) lines[i] = level->data + i * size * item_bytes;
        combine(next.buffer, lines, RADIX, items * parts, false, &worker->prefetcher);
        swm_replace_tile(worker, level, next);
    }
    swm_replace_tile(worker, level, out);
}

/* Leaves a row for each phase of the step, so that a term of all results is one line. */
static void split_phases(swm_worker *worker, const swm_operator *op, swm_tile *tile, int64_t items,
                         int64_t width) {
    const int64_t item_bytes = width * swm_size_of(tile->type);
    const int64_t step = op->footprint.step;
    const int64_t whole = items / step;
    const int64_t phases = swm_min(step, op->footprint.terms);
    const swm_tile split =
        swm_new_tile(worker, phases, swm_divide_up(items, step) * width, tile->type);
    swm_move move = {split.buffer, split.pitch, tile->data, step * item_bytes,
                     whole,        phases,      item_bytes};
    if (whole) worker->loops->moves->transpose(&move);
    move.to += whole * item_bytes;
    move.from += whole * move.from_pitch;
    move.lines = 1;
    move.count = swm_min(items - whole * step, phases);
    if (move.count) worker->loops->moves->transpose(&move);
    swm_replace_tile(worker, tile, split);
}

static void slide_by_phases(swm_worker *worker, const swm_term_table *taps, swm_tile *tile,
                            int64_t width, int64_t results) {
    const swm_operator *op = taps->op;
    const int64_t item_bytes = width * swm_size_of(tile->type);
    swm_sums sums = swm_open_sums(worker, taps, (swm_range){0, 1}, results * width);
    int64_t phase = 0;
    int64_t shift = 0;
    for (int64_t term = 0; term < op->footprint.terms; term += SWM_LINES_AT_ONCE) {
        const char *lines[SWM_LINES_AT_ONCE];
        const int64_t count = swm_min(op->footprint.terms - term, SWM_LINES_AT_ONCE);
        for (int64_t i = 0; i < count; i++) {
            lines[i] = tile->data + phase * tile->pitch + shift * item_bytes;
            if (++phase < op->footprint.step) continue;
            phase = 0;
            shift++;
        }
        add_lines(worker, &sums, 0, term, lines, count, tile->type);
    }
    swm_replace_tile(worker, tile, swm_close_sums(worker, &sums));
}

/* Only items of a few sizes can be split into phases within the vectors. */
static bool sums_in_place(const swm_term_table *taps, int64_t item_bytes, int64_t results) {
    const swm_operator *op = taps->op;
    const bool splits_quickly = item_bytes <= 8 && (item_bytes & (item_bytes - 1)) == 0;
    return op->footprint.step > 1 && !splits_quickly && !taps->weights &&
           swm_join_of(op->reduction) == SWM_SUM && op->footprint.terms <= SWM_LINES_AT_ONCE &&
           results >= SWM_FEWEST_GROUPS;
}

static void sum_groups(swm_worker *worker, const swm_operator *op, swm_tile *tile, int64_t width,
                       int64_t results) {
    make_combinable(worker, op, tile);
    const swm_tile sums = swm_new_tile(worker, 1, results * width, op->work);
    const swm_groups groups = {tile->data, op->footprint.step * width * swm_size_of(tile->type),
                               results, op->footprint.terms, width * swm_parts_of(tile->type)};
    worker->loops->lines->sum_groups[swm_type_real(tile->type)][swm_type_real(op->work)](
        sums.buffer, &groups, &worker->prefetcher);
    swm_replace_tile(worker, tile, sums);
}

void swm_slide_flat(swm_worker *worker, const swm_term_table *taps, swm_tile *tile, int64_t items,
                    int64_t width, int64_t results) {
    const swm_operator *op = taps->op;
    if (sums_in_place(taps, width * swm_size_of(tile->type), results)) {
        sum_groups(worker, op, tile, width, results);
        return;
    }
    if (op->footprint.step > 1) {
        split_phases(worker, op, tile, items, width);
    } else {
        tile->rows = 1;
        tile->columns = items * width;
    }
    make_combinable(worker, op, tile);
    if (swm_is_dense_filter(op))
        swm_filter_flat(worker, taps, tile, width, results);
    else if (op->footprint.step > 1 || taps->weights)
        slide_by_phases(worker, taps, tile, width, results);
    else if (sums_by_vectors(worker, op, width * swm_parts_of(op->work)))
        slide_by_vectors(worker, op, tile, results);
    else
        slide_by_doubling(worker, op, tile, items, width, results);
}

/* ---- Runs ---- */

/* A complex value has two parts, and the loop wants a weight for each. */
static const void *doubled(const char *weights, int64_t count, int64_t size, char *twice) {
    for (int64_t i = 0; i < 2 * count; i++) {
        if (size == sizeof(f32))
            ((f32 *)twice)[i] = ((const f32 *)weights)[i / 2];
        else
            ((f64 *)twice)[i] = ((const f64 *)weights)[i / 2];
    }
    return twice;
}

static void sum_short_runs(const swm_worker *worker, f64 *out, const swm_runs *runs, swm_type real,
                           const char *weights) {
    const swm_run_loops *loops = worker->loops->runs;
    _Alignas(f64) char twice[SWM_LONGEST_DOT * sizeof(f64) + SWM_OVERRUN];
    if (!weights)
        loops->reduce[SWM_SUM][real](&(swm_lanes){.values = out}, runs);
    else if (runs->parts == 1)
        loops->dot[real](out, runs, weights);
    else
        loops->dot[real](out, runs, doubled(weights, runs->count, swm_size_of(real), twice));
}

/* Sums runs of floats as f64, a piece at a time if they are long. */
static void sum_runs(const swm_worker *worker, f64 *out, const swm_runs *runs, swm_type real,
                     const char *weights) {
    const int64_t piece = (weights ? SWM_LONGEST_DOT : SWM_LONGEST_RUN) / 2;
    if (runs->count <= piece) {
        sum_short_runs(worker, out, runs, real, weights);
        return;
    }
    const int64_t size = swm_size_of(real);
    const int parts = runs->parts;
    for (int64_t run = 0; run < runs->number; run++) {
        swm_total totals[2] = {{0, 0}, {0, 0}};
        for (int64_t at = 0; at < runs->count; at += piece) {
            f64 sums[2] = {0, 0};
            const swm_runs one = {runs->data + run * runs->pitch + at * parts * size,
                                  0,
                                  1,
                                  swm_min(piece, runs->count - at),
                                  parts,
                                  runs->ahead};
            sum_short_runs(worker, sums, &one, real, weights ? weights + at * size : NULL);
            for (int part = 0; part < 2; part++)
                totals[part] = swm_total_merge(totals[part], (swm_total){sums[part], 0});
        }
        for (int part = 0; part < parts; part++)
            out[run * parts + part] = swm_total_value(totals[part]);
    }
}

void swm_slide_runs(swm_worker *worker, const swm_term_table *taps, swm_tile *tile, int64_t first,
                    swm_range results) {
    const swm_operator *op = taps->op;
    const swm_reduction join = swm_join_of(op->reduction);
    swm_convert_tile(worker, tile, op->work);
    const swm_type real = swm_type_real(tile->type);
    const int parts = swm_parts_of(tile->type);
    const bool sums_floats = join == SWM_SUM && !swm_type_is_integer(real);
    const swm_type type = sums_floats       ? (parts == 2 ? SWM_CF64 : SWM_F64)
                          : join == SWM_SUM ? SWM_I64
                                            : real;
    const swm_tile transposed =
        swm_new_tile(worker, results.stop - results.first, tile->rows, type);
    char *out = transposed.buffer;
    for (int64_t result = results.first; result < results.stop; result++, out += transposed.pitch) {
        const swm_range terms = swm_terms_of(taps, result);
        const swm_runs runs = {tile->data + (terms.first - first) * swm_size_of(tile->type),
                               tile->pitch,
                               tile->rows,
                               terms.stop - terms.first,
                               parts,
                               &worker->prefetcher};
        if (sums_floats)
            sum_runs(worker, (f64 *)out, &runs, real, swm_weights_of(taps, result, 0));
        else
            worker->loops->runs->reduce[join][real](&(swm_lanes){.values = out}, &runs);
    }
    swm_replace_tile(worker, tile, transposed);
    swm_convert_tile(worker, tile, op->work);
    swm_transpose_tile(worker, tile);
}
