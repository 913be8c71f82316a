/* The commonest value in a window, which keeps a count of each value as it slides along a row. */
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

static u32 winner_of(const election *e, swm_range rows, swm_range columns, u32 best) {
    /* In a patch of one class there is nothing to search for. */
    if (2 * e->votes[best] + e->votes[0] > swm_range_length(rows) * swm_range_length(columns))
        return best;
    for (int64_t row = rows.first; row < rows.stop; row++)
        for (int64_t column = columns.first; column < columns.stop; column++) {
            const u32 name = e->names[row * e->values.columns + column];
            if (name == 0 || name == best || e->votes[name] < e->votes[best]) continue;
            if (e->votes[name] > e->votes[best] || is_lower(&e->values, name - 1, best - 1))
                best = name;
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
    for (int64_t column = centres.first; column < centres.stop; column++) {
        count_column(e, rows, column + e->reach, 1);
        const u32 own = e->names[row * width + column];
        *places++ = own ? winner_of(e, rows, round_index(column, e->reach, width), own) - 1
                        : (u32)(row * width + column);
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

void swm_find_majority(swm_worker *worker, swm_area area, swm_tile *tile) {
    swm_cells cells;
    swm_read_cells(worker, area, &cells);
    swm_make_dense(worker, &cells.tile);
    election e = {cells.tile, .reach = swm_window_of(worker)->size / 2};
    cells.tile.buffer = NULL;
    swm_make_keys(worker, &cells);
    swm_name_keys(worker, &cells);
    e.names = (const u32 *)cells.tile.data;
    e.votes = (u16 *)swm_take_buffer(worker);
    memset(e.votes, 0, (size_t)(e.values.rows * e.values.columns + 1) * sizeof(u16));
    u32 *places = (u32 *)swm_take_buffer(worker);
    const int64_t left = area.column - cells.area.column;
    for (int64_t row = 0; row < area.rows; row++)
        elect_along_row(&e, area.row - cells.area.row + row, (swm_range){left, left + area.columns},
                        places + row * area.columns);
    swm_free_buffer(worker, (char *)e.votes);
    swm_free_buffer(worker, cells.tile.buffer);
    *tile = swm_new_tile(worker, area.rows, area.columns, e.values.type);
    pick(tile->buffer, &e.values, places, area.rows * area.columns);
    swm_free_buffer(worker, (char *)places);
    swm_free_buffer(worker, e.values.buffer);
    swm_evaluate_tile(worker, &worker->kernel->levels[1], area, tile);
}
