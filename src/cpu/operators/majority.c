/* The commonest value in a window. Few classes are counted one after another; with many, the window
 * keeps a count of each value as it slides along a row. */
#include "cpu/expression.h"
#include "cpu/operators/neighbourhood.h"

#include <string.h>

typedef struct election {
    swm_tile values;  /* dense */
    const u32 *names; /* of each of them; a name less 1 is the place of a cell that has it */
    u16 *votes;       /* for each name */
    int64_t reach;
} election;

#define IS_LOWER(T, ...)                                                                           \
    case TYPE_##T: return ((const T *)values->data)[a] < ((const T *)values->data)[b];

static bool is_lower(const swm_tile *values, int64_t a, int64_t b) {
    switch (values->type) {
        SWM_REALS(IS_LOWER, )
    default: return false;
    }
}

static void count_column(const election *e, swm_range rows, int64_t column, int change) {
    if (column < 0 || column >= e->values.columns) return;
    for (int64_t row = rows.first; row < rows.stop; row++)
        e->votes[e->names[row * e->values.columns + column]] += (u16)change;
}

/* The name that wins among `best` and those of some cells. A blank, 0, never does. */
static u32 winner_of(const election *e, swm_range rows, swm_range columns, u32 best) {
    int most = best ? e->votes[best] : 0;
    for (int64_t row = rows.first; row < rows.stop; row++)
        for (int64_t column = columns.first; column < columns.stop; column++) {
            const u32 name = e->names[row * e->values.columns + column];
            if (e->votes[name] < most || name == 0 || name == best) continue;
            if (e->votes[name] > most || is_lower(&e->values, name - 1, best - 1)) {
                best = name;
                most = e->votes[name];
            }
        }
    return best;
}

static swm_range round_index(int64_t index, int64_t reach, int64_t length) {
    return (swm_range){swm_max(index - reach, 0), swm_min(index + reach + 1, length)};
}

/* For each centre in those columns, gives the place of a cell that holds its result. */
static void elect_along_row(const election *e, int64_t row, swm_range centres, u32 *places) {
    const int64_t width = e->values.columns;
    const swm_range rows = round_index(row, e->reach, e->values.rows);
    for (int64_t column = centres.first - e->reach; column < centres.first + e->reach; column++)
        count_column(e, rows, column, 1);
    u32 best = 0;
    int most = INT32_MAX;
    for (int64_t column = centres.first; column < centres.stop; column++) {
        count_column(e, rows, column + e->reach, 1);
        swm_range rivals = round_index(column, e->reach, width);
        /* Unless the last winner has lost votes, only the new column can hold a better one. */
        if (best && e->votes[best] >= most)
            rivals.first = column + e->reach;
        else if (!e->votes[best])
            best = 0;
        best = winner_of(e, rows, rivals, best);
        most = e->votes[best];
        *places++ = e->names[row * width + column] ? best - 1 : (u32)(row * width + column);
        count_column(e, rows, column - e->reach, -1);
    }
    for (int64_t column = centres.stop - e->reach; column < centres.stop + e->reach; column++)
        count_column(e, rows, column, -1);
}

#define PICK(T)                                                                                    \
    for (int64_t i = 0; i < count; i++) ((T *)to)[i] = ((const T *)from->data)[places[i]]

static void pick(char *to, const swm_tile *from, const u32 *places, int64_t count) {
    switch (swm_size_of(from->type)) {
    case 1: PICK(u8); break;
    case 2: PICK(u16); break;
    case 4: PICK(u32); break;
    default: PICK(u64); break;
    }
}

/* Gives the place of a cell that holds each result, as elect_by_classes does. */
static u32 *elect_by_sliding(swm_worker *worker, swm_area area, swm_cells *cells, swm_tile values) {
    swm_name_keys(worker, cells);
    const election e = {values, (const u32 *)cells->tile.data, (u16 *)swm_take_buffer(worker),
                        swm_window_of(worker)->size / 2};
    memset(e.votes, 0, (size_t)(values.rows * values.columns + 1) * sizeof(u16));
    u32 *places = (u32 *)swm_take_buffer(worker);
    const int64_t left = area.column - cells->area.column;
    for (int64_t row = 0; row < area.rows; row++)
        elect_along_row(&e, area.row - cells->area.row + row,
                        (swm_range){left, left + area.columns}, places + row * area.columns);
    swm_free_buffer(worker, (char *)e.votes);
    return places;
}

static void sort_classes(swm_classes *classes, const swm_tile *values) {
    for (int i = 1; i < classes->count; i++) {
        const u8 key = classes->keys[i];
        int at = i;
        for (; at > 0 &&
               is_lower(values, classes->places[key], classes->places[classes->keys[at - 1]]);
             at--)
            classes->keys[at] = classes->keys[at - 1];
        classes->keys[at] = key;
    }
}

static u32 *elect_by_classes(swm_worker *worker, swm_area area, const swm_cells *cells,
                             const swm_classes *classes) {
    const swm_tile winners = swm_elect_classes(worker, area, cells, classes);
    const int blank = cells->neighbours.has_blank ? (int)cells->neighbours.blank : -1;
    const u8 *keys = (const u8 *)cells->tile.data;
    u32 *places = (u32 *)swm_take_buffer(worker);
    for (int64_t row = 0; row < area.rows; row++) {
        const u8 *winner = (const u8 *)swm_row_of(&winners, row);
        const int64_t first = (area.row - cells->area.row + row) * cells->area.columns +
                              area.column - cells->area.column;
        for (int64_t i = 0; i < area.columns; i++)
            places[row * area.columns + i] =
                keys[first + i] == blank ? (u32)(first + i) : classes->places[winner[i]];
    }
    swm_free_buffer(worker, winners.buffer);
    return places;
}

void swm_find_majority(swm_worker *worker, swm_area area, swm_tile *tile) {
    swm_cells cells;
    swm_classes classes;
    swm_read_cells(worker, area, &cells);
    swm_make_dense(worker, &cells.tile);
    const swm_tile values = cells.tile;
    cells.tile.buffer = NULL;
    swm_make_keys(worker, &cells);
    const bool has_few_classes =
        swm_list_classes(worker, &cells, &classes) && classes.count < SWM_MOST_CLASSES;
    if (has_few_classes) sort_classes(&classes, &values);
    u32 *places = has_few_classes ? elect_by_classes(worker, area, &cells, &classes)
                                  : elect_by_sliding(worker, area, &cells, values);
    swm_free_buffer(worker, cells.tile.buffer);
    *tile = swm_new_tile(worker, area.rows, area.columns, values.type);
    pick(tile->buffer, &values, places, area.rows * area.columns);
    swm_free_buffer(worker, (char *)places);
    swm_free_buffer(worker, values.buffer);
    swm_evaluate_tile(worker, &worker->kernel->levels[1], area, tile);
}
