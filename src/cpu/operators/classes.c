/* Variety and majority of a tile with few enough classes for a byte. Each class is then sought in
 * all cells at once, at a cost that hardly grows with the window. */
#include "cpu/operators/neighbourhood.h"

#include <string.h>

enum { TABLE_BITS = 11, MOST_VOTES_IN_A_BYTE = 255 };

static void add_class(swm_classes *classes, u8 key, int64_t place) {
    classes->keys[classes->count++] = key;
    classes->places[key] = (u32)place;
}

static void list_bytes(const swm_cells *cells, swm_classes *classes) {
    const u8 *keys = (const u8 *)cells->tile.data;
    const u32 count = (u32)(cells->tile.rows * cells->tile.columns);
    u32 stops[SWM_MOST_CLASSES] = {0};
#pragma GCC unroll 8
    for (u32 i = 0; i < count; i++) stops[keys[i]] = i + 1;
    if (cells->neighbours.has_blank) stops[cells->neighbours.blank] = 0;
    for (int key = 0; key < SWM_MOST_CLASSES; key++)
        if (stops[key]) add_class(classes, (u8)key, stops[key] - 1);
}

/* Numbers the classes from 1, and blanks 0. False once there are too many. */
static inline bool number_keys(const swm_cells *cells, swm_classes *classes, u8 *numbers,
                               swm_type type) {
    u8 table[1 << TABLE_BITS] = {0};
    u64 known[SWM_MOST_CLASSES];
    const swm_cells own = *cells;
    for (int64_t i = 0; i < own.tile.rows * own.tile.columns; i++) {
        const u64 key = swm_key_at(own.tile.data + i * swm_size_of(type), type);
        u64 slot = swm_hash_key(key, TABLE_BITS);
        while (table[slot] && known[table[slot]] != key) slot = (slot + 1) % sizeof table;
        if (!table[slot] && !(own.neighbours.has_blank && key == own.neighbours.blank)) {
            if (classes->count == SWM_MOST_CLASSES - 1) return false;
            table[slot] = (u8)(classes->count + 1);
            known[table[slot]] = key;
            add_class(classes, table[slot], i);
        }
        numbers[i] = table[slot];
    }
    return true;
}

bool swm_list_classes(swm_worker *worker, swm_cells *cells, swm_classes *classes) {
    swm_tile *tile = &cells->tile;
    const int64_t size = swm_size_of(tile->type);
    classes->count = 0;
    if (size == 1) {
        list_bytes(cells, classes);
        return true;
    }
    const swm_tile numbered = swm_new_tile(worker, tile->rows, tile->columns, SWM_U8);
    u8 *numbers = (u8 *)numbered.buffer;
    if (!(size == 2   ? number_keys(cells, classes, numbers, SWM_U16)
          : size == 4 ? number_keys(cells, classes, numbers, SWM_U32)
                      : number_keys(cells, classes, numbers, SWM_I64))) {
        swm_free_buffer(worker, numbered.buffer);
        return false;
    }
    swm_replace_tile(worker, tile, numbered);
    cells->neighbours.has_blank = true;
    cells->neighbours.blank = 0;
    return true;
}

/* ---- Variety ---- */

static void leave_out_centres(const swm_cells *cells, int64_t reach, u16 *counts, int64_t count) {
    const u8 *centres = (const u8 *)cells->tile.data + reach * (cells->tile.columns + 1);
    const int blank = cells->neighbours.has_blank ? (int)cells->neighbours.blank : -1;
    for (int64_t i = 0; i < count; i++) counts[i] = (u16)(counts[i] - (centres[i] != blank));
}

swm_tile swm_count_classes(swm_worker *worker, swm_area area, const swm_cells *cells,
                           const swm_classes *classes) {
    const swm_class_loops *loops = worker->loops->classes;
    const swm_neighbourhood *window = swm_window_of(worker);
    const int64_t size = window->size, reach = size / 2, pitch = cells->tile.columns;
    const int64_t count = (area.rows - 1) * pitch + area.columns;
    swm_tile counts = swm_new_tile(worker, area.rows, pitch, SWM_U16);
    counts.columns = area.columns;
    memset(counts.buffer, 0, (size_t)count * sizeof(u16));
    u8 *sets = (u8 *)swm_take_buffer(worker), *across = (u8 *)swm_take_buffer(worker);
    for (int first = 0; first < classes->count; first += SWM_CLASSES_IN_SET) {
        const int members = (int)swm_min(classes->count - first, SWM_CLASSES_IN_SET);
        u8 keys[SWM_CLASSES_IN_SET] = {0};
        memcpy(keys, classes->keys + first, (size_t)members);
        loops->make_sets(sets, (const u8 *)cells->tile.data, cells->tile.rows * pitch, keys);
        if (window->is_cross) loops->unite(across, sets + reach * pitch, count, size, 1);
        loops->unite(sets, sets, area.rows * pitch, size, pitch);
        if (!window->is_cross) loops->unite(sets, sets, count, size, 1);
        loops->count_members((u16 *)counts.buffer, window->is_cross ? sets + reach : sets,
                             window->is_cross ? across : sets, count, (u8)((1 << members) - 1));
    }
    swm_free_buffer(worker, (char *)across);
    swm_free_buffer(worker, (char *)sets);
    if (window->count == SWM_VARIETY_OTHERS)
        leave_out_centres(cells, reach, (u16 *)counts.buffer, count);
    return counts;
}

/* ---- Majority ---- */

/* There must be one. */
static u8 spare_key(const swm_classes *classes) {
    bool is_used[SWM_MOST_CLASSES] = {0};
    for (int i = 0; i < classes->count; i++) is_used[classes->keys[i]] = true;
    u8 key = 0;
    while (is_used[key]) key++;
    return key;
}

swm_tile swm_elect_classes(swm_worker *worker, swm_area area, const swm_cells *cells,
                           const swm_classes *classes) {
    const int64_t size = swm_window_of(worker)->size, reach = size / 2;
    const int64_t pitch = area.columns + size - 1, count = area.rows * pitch;
    const bool has_many_votes = size * size > MOST_VOTES_IN_A_BYTE;
    /* A cell may take 16 bytes of a buffer, so one holds all of these. */
    const int64_t plane =
        swm_round_up((area.rows + size - 1) * pitch + SWM_OVERRUN, SWM_CACHE_LINE);
    u8 *keys = (u8 *)swm_take_buffer(worker);
    swm_tile winners = swm_new_tile(worker, area.rows, pitch, SWM_U8);
    winners.columns = area.columns;
    const swm_ballot ballot = {keys,
                               pitch,
                               area.rows,
                               size,
                               keys + plane,
                               keys + 2 * plane,
                               keys + 3 * plane,
                               (u8 *)winners.buffer};
    memset(keys, spare_key(classes), (size_t)plane);
    memset(ballot.most, 0, (size_t)(count << has_many_votes));
    const int64_t corner =
        (cells->area.row - area.row + reach) * pitch + (cells->area.column - area.column + reach);
    const swm_move move = swm_move_of(&cells->tile, (char *)keys + corner, pitch);
    worker->loops->moves->copy(&move);
    for (int i = 0; i < classes->count; i++)
        worker->loops->classes->elect[has_many_votes](&ballot, classes->keys[i]);
    swm_free_buffer(worker, (char *)keys);
    return winners;
}
