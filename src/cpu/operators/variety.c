/* Distinct values in a window. Small windows compare each pair of cells. Larger ones take sets of
 * classes, or if there are too many of those, compare too or keep a count of each value as they
 * slide. */
#include "cpu/expression.h"
#include "cpu/operators/neighbourhood.h"

#include <string.h>

/* What a result costs each way, in comparisons of bytes. */
enum { LISTING_COST = 250, CLASS_COST = 6, NAMING_COST = 2000, SLIDING_COST = 500 /* a row */ };

static bool is_small(const swm_operator *op) {
    return op->neighbourhood.size <= 3 && op->neighbourhood.count != SWM_MAJORITY;
}

int64_t swm_neighbourhood_columns(const swm_operator *op, int64_t values) {
    return is_small(op) ? values : (op->neighbourhood.size > 15 ? INT64_C(2) : 4) * SWM_BLOCK;
}

int64_t swm_neighbourhood_rows(const swm_operator *op) {
    return is_small(op) ? 16 : op->neighbourhood.size > 15 ? 64 : 32;
}

int64_t swm_cell_bytes(const swm_operator *op) { return is_small(op) ? 0 : 16; }

/* Makes the keys dense, and fills out the windows with the nearest cells, which add no value. */
static void pad_keys(swm_worker *worker, swm_area area, swm_cells *cells) {
    const int64_t reach = swm_window_of(worker)->size / 2;
    swm_pad_tile(worker, &cells->tile, cells->area,
                 (swm_area){area.row - reach, area.rows + 2 * reach, area.column - reach,
                            area.columns + 2 * reach});
}

static bool is_in_window(const swm_neighbourhood *variety, int64_t down, int64_t across) {
    return !variety->is_cross || down == 0 || across == 0;
}

static swm_tile compare_pairs(swm_worker *worker, swm_area area, swm_cells *cells) {
    const swm_neighbourhood *variety = swm_window_of(worker);
    const int64_t reach = variety->size / 2;
    const swm_tile *tile = &cells->tile;
    const int64_t size = swm_size_of(tile->type);
    swm_neighbours *neighbours = &cells->neighbours;
    const bool others = variety->count == SWM_VARIETY_OTHERS;
    swm_tile counts = swm_new_tile(worker, area.rows, area.columns, SWM_U8);
    counts.pitch = tile->columns;
    if (reach == 1 && !variety->is_cross && area.rows >= 8 && area.columns >= SWM_BLOCK) {
        worker->loops->variety->squares[swm_size_class(tile)](
            (u8 *)counts.buffer, tile->data, counts.pitch, area.rows, neighbours, others);
        return counts;
    }
    if (reach > 1 && !variety->is_cross) {
        worker->loops->variety->large_squares[swm_size_class(tile)](
            (u8 *)counts.buffer, tile->data, counts.pitch, area.rows, variety->size, neighbours,
            others);
        return counts;
    }
    const char *centre = tile->data + reach * (tile->columns + 1) * size;
    neighbours->cells[0] = centre;
    neighbours->count = 1;
    for (int64_t down = -reach; down <= reach; down++)
        for (int64_t across = -reach; across <= reach; across++)
            if ((down || across) && is_in_window(variety, down, across))
                neighbours->cells[neighbours->count++] =
                    centre + (down * tile->columns + across) * size;
    worker->loops->variety->distinct[swm_size_class(tile)](
        (u8 *)counts.buffer, neighbours, (area.rows - 1) * counts.pitch + area.columns, others);
    return counts;
}

/* Adds or removes `count` cells, and gives the change in the number of names present. */
static int count_names(u16 *counts, const u32 *names, int64_t stride, int64_t count, int change) {
    int present = 0;
    for (int64_t i = 0; i < count; i++) {
        const u16 before = counts[names[i * stride]];
        const u16 after = (u16)(before + change);
        counts[names[i * stride]] = after;
        present += (before == 0) - (after == 0);
    }
    return present;
}

/* A square slides by columns. A cross slides its row, and takes in its column for each result. */
static void count_along_row(const swm_neighbourhood *variety, const u32 *names, int64_t width,
                            u16 *counts, u16 *out) {
    const int64_t size = variety->size;
    const int64_t reach = size / 2;
    const u32 *sliding = variety->is_cross ? names + reach * width : names;
    const int64_t height = variety->is_cross ? 1 : size;
    const int64_t upright = variety->is_cross ? size : 0;
    int present = 0;
    for (int64_t newest = 0; newest < width + size - 1; newest++) {
        const int64_t oldest = newest - size + 1;
        if (newest < width) present += count_names(counts, sliding + newest, width, height, 1);
        if (oldest < 0) continue;
        if (newest < width) {
            const bool drops_centre =
                variety->count == SWM_VARIETY_OTHERS && names[reach * width + oldest + reach];
            const int more = count_names(counts, names + oldest + reach, width, upright, 1);
            out[oldest] = (u16)(present + more - (counts[0] != 0) - drops_centre);
            count_names(counts, names + oldest + reach, width, upright, -1);
        }
        present += count_names(counts, sliding + oldest, width, height, -1);
    }
}

static swm_tile slide_counts(swm_worker *worker, swm_area area, swm_cells *cells) {
    swm_name_keys(worker, cells);
    const swm_tile *tile = &cells->tile;
    const swm_tile out = swm_new_tile(worker, area.rows, area.columns, SWM_U16);
    u16 *counts = (u16 *)swm_take_buffer(worker);
    memset(counts, 0, (size_t)(tile->rows * tile->columns + 1) * sizeof(u16));
    for (int64_t row = 0; row < area.rows; row++)
        count_along_row(swm_window_of(worker), (const u32 *)(tile->data + row * tile->pitch),
                        tile->columns, counts, (u16 *)(out.buffer + row * out.pitch));
    swm_free_buffer(worker, (char *)counts);
    return out;
}

static int64_t cost_of_pairs(const swm_neighbourhood *variety, const swm_cells *cells) {
    const int64_t size = variety->size;
    if (variety->is_cross ? 2 * size - 1 > SWM_MOST_COMPARED : size > SWM_LARGEST_MARCH)
        return INT64_MAX;
    return size * size * (variety->is_cross ? 4 : size) * swm_size_of(cells->tile.type);
}

static swm_tile count_distinct(swm_worker *worker, swm_area area, swm_cells *cells) {
    const swm_neighbourhood *variety = swm_window_of(worker);
    swm_classes classes;
    pad_keys(worker, area, cells);
    if (variety->size <= 3 || cost_of_pairs(variety, cells) <= LISTING_COST)
        return compare_pairs(worker, area, cells);
    const bool is_listed = swm_list_classes(worker, cells, &classes);
    if (cost_of_pairs(variety, cells) <=
        (is_listed ? CLASS_COST * classes.count : NAMING_COST + SLIDING_COST * variety->size))
        return compare_pairs(worker, area, cells);
    return is_listed ? swm_count_classes(worker, area, cells, &classes)
                     : slide_counts(worker, area, cells);
}

/* For each place in the window, compares the centres whose cell there lies within the array. */
static swm_tile count_different(swm_worker *worker, swm_area area, const swm_cells *cells) {
    const swm_neighbourhood *variety = swm_window_of(worker);
    const int64_t reach = variety->size / 2;
    const swm_tile *tile = &cells->tile;
    const int64_t size = swm_size_of(tile->type);
    const int64_t above = area.row - cells->area.row;
    const int64_t left = area.column - cells->area.column;
    const swm_tile out = swm_new_tile(worker, area.rows, area.columns, SWM_U16);
    memset(out.buffer, 0, (size_t)(out.rows * out.pitch));
    for (int64_t row = above; row < above + area.rows; row++) {
        u16 *counts = (u16 *)(out.buffer + (row - above) * out.pitch);
        for (int64_t down = swm_max(-reach, -row); down <= reach && row + down < tile->rows;
             down++) {
            for (int64_t across = -reach; across <= reach; across++) {
                const int64_t first = swm_max(left, -across);
                const int64_t stop = swm_min(left + area.columns, tile->columns - across);
                if (first >= stop || !is_in_window(variety, down, across)) continue;
                const char *centres = tile->data + row * tile->pitch + first * size;
                worker->loops->variety->different[swm_size_class(tile)](
                    counts + first - left, centres + down * tile->pitch + across * size, centres,
                    stop - first, &cells->neighbours);
            }
        }
    }
    return out;
}

static void blank_edges(const swm_worker *worker, swm_area area, const swm_tile *tile) {
    const int64_t reach = swm_window_of(worker)->size / 2;
    const int64_t size = swm_size_of(tile->type);
    const int64_t left = swm_clamp(reach - area.column, 0, area.columns);
    const int64_t right = swm_clamp(worker->tiling->samples - reach - area.column, 0, area.columns);
    for (int64_t row = area.row; row < area.row + area.rows; row++) {
        char *counts = tile->buffer + (row - area.row) * tile->pitch;
        const bool is_inside = row >= reach && row + reach < worker->job->records;
        memset(counts, 0, (size_t)((is_inside ? left : area.columns) * size));
        memset(counts + right * size, 0, (size_t)((area.columns - right) * size));
    }
}

void swm_count_variety(swm_worker *worker, swm_area area, swm_tile *tile) {
    const swm_neighbourhood *variety = swm_window_of(worker);
    swm_cells cells;
    swm_read_cells(worker, area, &cells);
    swm_make_keys(worker, &cells);
    *tile = variety->count == SWM_VARIETY_DIFFERENT ? count_different(worker, area, &cells)
                                                    : count_distinct(worker, area, &cells);
    swm_free_buffer(worker, cells.tile.buffer);
    if (variety->blanks_edge) blank_edges(worker, area, tile);
    swm_convert_tile(worker, tile, worker->pass->operators[0].output);
    swm_evaluate_tile(worker, &worker->kernel->levels[1], area, tile);
}
