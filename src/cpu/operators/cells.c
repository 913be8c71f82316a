/* Turns cells of any type into keys, which are equal where the values are, and those into names. */
#include "cpu/expression.h"
#include "cpu/operators/neighbourhood.h"

#include <string.h>

static void make_float_keys(swm_worker *worker, swm_cells *cells) {
    const swm_neighbourhood *variety = swm_window_of(worker);
    swm_tile *tile = &cells->tile;
    swm_neighbours *neighbours = &cells->neighbours;
    const u64 sign = UINT64_C(1) << (8 * swm_size_of(tile->type) - 1);
    if (neighbours->blank == sign) neighbours->blank = 0;
    if (!variety->has_nodata) neighbours->blank = sign; /* no value has the key of -0 */
    neighbours->has_blank = true;
    const swm_tile bits = swm_new_tile(worker, tile->rows, tile->columns, tile->type);
    const int64_t together = swm_is_dense(tile) ? tile->rows : 1;
    for (int64_t row = 0; row < tile->rows; row += together)
        worker->loops->variety->float_keys[swm_size_class(tile)](
            bits.buffer + row * bits.pitch, tile->data + row * tile->pitch,
            together * tile->columns, neighbours->blank);
    swm_replace_tile(worker, tile, bits);
}

/* Class codes usually lie close together, and then a vector holds more of them as bytes. */
static bool narrow_keys(swm_worker *worker, swm_cells *cells, u64 base) {
    swm_tile *tile = &cells->tile;
    swm_neighbours *neighbours = &cells->neighbours;
    const swm_tile bytes = swm_new_tile(worker, tile->rows, tile->columns, SWM_U8);
    const int64_t together = swm_is_dense(tile) ? tile->rows : 1;
    for (int64_t row = 0; row < tile->rows; row += together) {
        if (worker->loops->variety->narrow[swm_size_class(tile)](
                (u8 *)bytes.buffer + row * bytes.pitch, tile->data + row * tile->pitch,
                together * tile->columns, base, neighbours))
            continue;
        swm_free_buffer(worker, bytes.buffer);
        return false;
    }
    swm_replace_tile(worker, tile, bytes);
    neighbours->blank = 255;
    return true;
}

void swm_read_cells(swm_worker *worker, swm_area area, swm_cells *cells) {
    const swm_neighbourhood *variety = swm_window_of(worker);
    const int64_t reach = variety->size / 2;
    const int64_t row = swm_max(area.row - reach, 0);
    const int64_t column = swm_max(area.column - reach, 0);
    cells->area =
        (swm_area){row, swm_min(area.row + area.rows + reach, worker->job->records) - row, column,
                   swm_min(area.column + area.columns + reach, worker->tiling->samples) - column};
    swm_read_tile(worker, cells->area, &cells->tile);
}

void swm_make_keys(swm_worker *worker, swm_cells *cells) {
    const swm_neighbourhood *variety = swm_window_of(worker);
    const swm_type type = cells->tile.type;
    cells->neighbours.ahead = &worker->prefetcher;
    cells->neighbours.has_blank = variety->has_nodata;
    cells->neighbours.blank = swm_key_at((const char *)&variety->nodata, type);
    if (!swm_type_is_integer(type))
        make_float_keys(worker, cells);
    else if (swm_size_of(type) > 1 && !narrow_keys(worker, cells, 0))
        narrow_keys(worker, cells, swm_key_at(cells->tile.data, type) - 127);
}

void swm_name_keys(swm_worker *worker, swm_cells *cells) {
    swm_tile *tile = &cells->tile;
    const int64_t size = swm_size_of(tile->type);
    const int64_t count = tile->rows * tile->columns;
    const int bits = 65 - __builtin_clzll((u64)count);
    const swm_tile named = swm_new_tile(worker, tile->rows, tile->columns, SWM_U32);
    u32 *names = (u32 *)named.buffer;
    u32 *table = (u32 *)swm_take_buffer(worker);
    memset(table, 0, sizeof(u32) << bits);
    for (int64_t i = 0; i < count; i++) {
        const u64 key = swm_key_at(tile->data + i * size, tile->type);
        u64 slot = swm_hash_key(key, bits);
        while (table[slot] && swm_key_at(tile->data + (table[slot] - 1) * size, tile->type) != key)
            slot = (slot + 1) & ((UINT64_C(1) << bits) - 1);
        if (!table[slot]) table[slot] = (u32)i + 1;
        names[i] = cells->neighbours.has_blank && key == cells->neighbours.blank ? 0 : table[slot];
    }
    swm_free_buffer(worker, (char *)table);
    swm_replace_tile(worker, tile, named);
}
