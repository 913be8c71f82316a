#include "cpu/operators/long_windows.h"

#include "cpu/operators/methods.h"

enum { LEAST_TILES = 3, LEAST_LINES = 16 /* in a tile */ };

static int64_t line_items(const swm_operator *op, int64_t width) {
    int64_t items = 1;
    while (items * width * swm_size_of(op->work) < SWM_LEAST_LINE_BYTES) items *= 2;
    return items;
}

bool swm_is_long_window(const swm_operator *op, int64_t width) {
    /* A tile of whole sums is quick to slide by vectors, at any length that fits it. */
    const bool is_quick =
        width == 1 && op->work == SWM_I32 && swm_join_of(op->reduction) == SWM_SUM;
    const int64_t lines = is_quick ? SWM_LINES_AT_ONCE : LEAST_LINES;
    return op->axes && op->footprint.step == 1 && !op->taps && !swm_needs_table(op) &&
           op->footprint.terms > line_items(op, width) * lines * LEAST_TILES;
}

/* What whole tiles leave of the window is read with the first, so a size that leaves little is
 * best. */
swm_ends swm_ends_of(const swm_operator *op, int64_t width) {
    const int64_t line = line_items(op, width), span = op->footprint.terms - 1;
    const int64_t overhead = 16 * line; /* of a tile, as so many more items */
    const int64_t most = swm_min(span / LEAST_TILES / line, SWM_LINES_AT_ONCE) * line;
    int64_t best = most;
    for (int64_t tile = best - line; tile > most / 2; tile -= line)
        if ((span % tile + overhead) * best < (span % best + overhead) * tile) best = tile;
    return (swm_ends){line, best, span / best - 1, line * width * swm_size_of(op->work)};
}

/* Gives those inputs of the area's sequence, end to end. */
static swm_tile read_items(swm_worker *worker, const swm_operator *op, swm_area area, int64_t first,
                           int64_t count) {
    swm_tile tile;
    swm_read_padded(worker, op,
                    op->axes == SWM_AXIS_RECORDS
                        ? (swm_area){first, count, area.column, area.columns}
                        : (swm_area){area.row, 1, first, count},
                    &tile);
    swm_convert_tile(worker, &tile, op->work);
    swm_make_dense(worker, &tile);
    return tile;
}

/* The line that joins the totals in the ring. It lies after the ring's prefix. */
static char *middle_of(const swm_worker *worker, const swm_ends *ends) {
    return worker->scratch + worker->tiling->prefix + 2 * ends->line_bytes;
}

static void push_total(swm_worker *worker, const swm_operator *op, const char *total) {
    const swm_ends *ends = &worker->tiling->ends;
    swm_window_loop_for(worker, op, true)(&worker->window, middle_of(worker, ends), total,
                                          ends->line_bytes / swm_size_of(swm_type_real(op->work)),
                                          &worker->prefetcher);
}

/* Takes in the totals of the whole tiles from input `first` on. The last lies after the ring. */
static void fill_totals(swm_worker *worker, const swm_operator *op, swm_area area, int64_t first) {
    const swm_ends *ends = &worker->tiling->ends;
    const swm_type real = swm_type_real(op->work);
    char *slots = worker->scratch + worker->tiling->ring;
    for (int64_t i = 0; i < ends->tiles; i++) {
        const swm_tile tile = read_items(worker, op, area, first + i * ends->tile, ends->tile);
        const char *lines[SWM_LINES_AT_ONCE];
        for (int64_t k = 0; k < ends->tile / ends->line; k++)
            lines[k] = tile.data + k * ends->line_bytes;
        worker->loops->lines->combine[swm_join_of(op->reduction)][real][real](
            slots + i * ends->line_bytes, lines, ends->tile / ends->line,
            ends->line_bytes / swm_size_of(real), false, &worker->prefetcher);
        swm_free_buffer(worker, tile.buffer);
    }
    swm_open_window(worker, ends->tiles, ends->line_bytes);
    push_total(worker, op, slots + (ends->tiles - 1) * ends->line_bytes);
}

void swm_slide_ends(swm_worker *worker, const swm_operator *op, swm_area area, bool is_first,
                    swm_tile *tile) {
    const swm_ends *ends = &worker->tiling->ends;
    const bool is_down = op->axes == SWM_AXIS_RECORDS;
    const int64_t first = (is_down ? area.row : area.column) - op->footprint.before;
    const int64_t results = is_down ? area.rows : area.columns, width = is_down ? area.columns : 1;
    const int64_t early = op->footprint.terms - 1 - ends->tiles * ends->tile;
    if (is_first) fill_totals(worker, op, area, first + early);

    /* The loop fetches the next start itself, and the prefetcher keeps its pace for the end. */
    const swm_prefetcher ahead = worker->prefetcher;
    const swm_tile start = read_items(worker, op, area, first, early);
    worker->prefetcher = ahead;
    const swm_tile end = read_items(worker, op, area, first + op->footprint.terms - 1, results);
    const int64_t items = results + ends->line - 1, parts = width * swm_parts_of(op->work);
    _Alignas(SWM_CACHE_LINE) char total[2 * SWM_LEAST_LINE_BYTES];
    *tile = swm_new_tile(worker, 1, items * width, op->work);
    /* So that the line of the first prefix is aligned. */
    char *out = tile->buffer + (ends->line > 1 ? width * swm_size_of(op->work) : 0);
    tile->data = out;
    worker->loops->lines->join_ends[swm_join_of(op->reduction)][swm_type_real(op->work)](
        out, total,
        &(swm_window_ends){start.data, middle_of(worker, ends), end.data, early * parts,
                           ends->line * parts, results * parts, parts},
        &worker->prefetcher);
    swm_free_buffer(worker, start.buffer);
    swm_free_buffer(worker, end.buffer);
    if (results == ends->tile) push_total(worker, op, total);

    swm_operator across_line = *op;
    across_line.footprint.terms = ends->line;
    if (ends->line > 1)
        swm_slide_flat(worker, &(swm_term_table){.op = &across_line}, tile, items, width, results);
    tile->rows = area.rows;
    tile->columns = area.columns;
    tile->pitch = area.columns * swm_size_of(tile->type);
}
