/* The median of a long axis. Two values bracket it, and each trip through the line counts the
 * values below a pivot between them, which moves one of the two. A trip only compares, so it runs
 * at the speed of the vectors. A line is read again for each, until its bracket fits the scratch.
 */
#include "cpu/expression.h"
#include "cpu/operators/medians.h"
#include "math/medians.h"

#include <string.h>

enum {
    MOST_LINES = 16, /* side by side, so that a transposed input is read in whole cache lines */
    PIECE = 512,     /* the terms of each that are read at once, if there are so many lines */
    MOST_KEPT = 16384,
    MOST_TRIPS = 256 /* more than any line needs, unless its owner changes it meanwhile */
};

typedef struct bracket {
    f64 low, high;       /* both are values of the line */
    int64_t first, stop; /* the ranks of the values from the one to the other */
    int64_t rank;        /* of the upper middle value */
    f64 below;           /* the greatest value under `low` */
    f64 pivot;
    bool is_even, is_slow;
} bracket;

static int64_t kept_of(const swm_operator *op) { return swm_min(op->footprint.terms, MOST_KEPT); }

static int64_t kept_pitch(const swm_operator *op) {
    return swm_round_up((kept_of(op) + PIECE) * swm_size_of(op->work), SWM_CACHE_LINE);
}

swm_block_tile swm_selection_tile_of(const swm_pass *pass) {
    const swm_operator *op = &pass->operators[0];
    const int64_t columns = swm_min(pass->row_samples, MOST_LINES);
    const int64_t rows =
        swm_clamp(pass->rows == SWM_UNKNOWN ? MOST_LINES : pass->rows, 1, MOST_LINES / columns);
    return (swm_block_tile){rows, columns, 1, (int64_t)MOST_LINES * PIECE,
                            rows * columns * kept_pitch(op)};
}

/* ---- One bracket ---- */

static const swm_split no_values = {0, -INFINITY, INFINITY};

static bracket opened(const swm_operator *op, swm_split all) {
    if (all.less == 0 || (all.less < op->footprint.terms && !op->skips_nan))
        return (bracket){.low = NAN, .high = NAN};
    return (bracket){all.above, all.below, 0, all.less, all.less / 2, .is_even = all.less % 2 == 0};
}

static bool is_closed(const bracket *b) { return b->first == b->rank || b->low == b->high; }

/* Where evenly spread values would have the median. If that made little headway last time, it is
 * halfway through the floats in the bracket, which bounds the number of trips. */
static void choose_pivot(bracket *b, swm_type type) {
    const f64 share = (f64)(b->rank - b->first) / (f64)(b->stop - b->first);
    f64 pivot = b->low + (b->high - b->low) * share;
    if (b->is_slow || !swm_is_finite(pivot)) {
        const u64 low = swm_key_of_f64(b->low), high = swm_key_of_f64(b->high);
        pivot = swm_from_key_f64(low + (high - low) / 2);
    }
    if (type == SWM_F32) pivot = (f32)pivot;
    if (!(pivot > b->low))
        pivot = type == SWM_F32 ? nextafterf((f32)b->low, INFINITY) : nextafter(b->low, INFINITY);
    b->pivot = fmin(pivot, b->high);
}

static void narrow(bracket *b, swm_split split) {
    const int64_t before = b->stop - b->first,
                  distance = swm_min(b->rank - b->first, b->stop - b->rank);
    if (split.less <= b->rank) {
        b->first = split.less;
        b->low = split.above;
        b->below = split.below;
    } else {
        b->stop = split.less;
        b->high = split.below;
    }
    const bool has_gained = 2 * (b->stop - b->first) <= before ||
                            2 * swm_min(b->rank - b->first, b->stop - b->rank) < distance;
    b->is_slow = !b->is_slow && !has_gained;
}

/* `values` hold all of the bracket, and none below it. */
static f64 median_of(const swm_worker *worker, bracket b, const char *values, int64_t count) {
    const swm_median_loops *loops = swm_median_loops_of(worker);
    const swm_type type = worker->pass->operators[0].work;
    const int64_t dropped = b.first;
    for (int trips = 0; trips < MOST_TRIPS && !is_closed(&b); trips++) {
        swm_split split = no_values;
        split.less = dropped;
        choose_pivot(&b, type);
        loops->split(&split, values, count, b.pivot);
        narrow(&b, split);
    }
    const f64 lower = b.is_even && b.first == b.rank ? b.below : b.low;
    return type == SWM_F32 ? swm_midpoint_f32((f32)lower, (f32)b.low)
                           : swm_midpoint_f64(lower, b.low);
}

/* ---- The lines of an area ---- */

typedef enum trip { SURVEY, SPLIT, KEEP } trip;

typedef struct lines {
    swm_area area;
    int64_t count;
    bracket brackets[MOST_LINES];
    swm_split splits[MOST_LINES];
    char *kept[MOST_LINES];
    int64_t kept_count[MOST_LINES];
} lines;

static void take_piece(swm_worker *worker, lines *l, trip purpose, const swm_tile *piece) {
    const swm_median_loops *loops = swm_median_loops_of(worker);
    const swm_operator *op = &worker->pass->operators[0];
    const int64_t size = swm_size_of(piece->type);
    for (int64_t i = 0; i < l->count; i++) {
        const char *values = swm_row_of(piece, i);
        const bracket *b = &l->brackets[i];
        char *end = l->kept[i] + l->kept_count[i] * size;
        if (purpose == SURVEY) {
            loops->survey(&l->splits[i], values, piece->columns);
            if (kept_of(op) < op->footprint.terms) continue;
            memcpy(end, values, (size_t)(piece->columns * size));
            l->kept_count[i] += piece->columns;
        } else if (purpose == SPLIT && !is_closed(b)) {
            loops->split(&l->splits[i], values, piece->columns, b->pivot);
        } else if (!is_closed(b)) {
            /* An input that its owner changes meanwhile must not overrun the scratch. */
            for (int64_t at = 0, some = 1; at < piece->columns && some > 0; at += some) {
                some = swm_min(piece->columns - at, kept_of(op) + PIECE - l->kept_count[i]);
                l->kept_count[i] += loops->keep_between(l->kept[i] + l->kept_count[i] * size,
                                                        values + at * size, some, b->low, b->high);
            }
        }
    }
}

static void make_trip(swm_worker *worker, lines *l, trip purpose) {
    const swm_operator *op = &worker->pass->operators[0];
    const int64_t terms = op->footprint.terms, most = MOST_LINES / l->count * PIECE;
    for (int64_t i = 0; i < l->count; i++) l->splits[i] = no_values;
    for (int64_t first = 0; first < terms; first += most) {
        const int64_t count = swm_min(most, terms - first);
        swm_tile piece;
        if (op->axes == SWM_AXIS_CHANNELS) {
            swm_read_channels(worker, l->area, first, count, &piece);
            swm_transpose_tile(worker, &piece);
        } else {
            swm_read_tile(worker, (swm_area){l->area.row, l->area.rows, first, count}, &piece);
        }
        swm_prefetch_for(worker, &piece);
        take_piece(worker, l, purpose, &piece);
        swm_free_buffer(worker, piece.buffer);
    }
}

static bool all_fit(const lines *l) {
    for (const bracket *b = l->brackets; b < l->brackets + l->count; b++)
        if (!is_closed(b) && b->stop - b->first > MOST_KEPT) return false;
    return true;
}

static void narrow_until_kept(swm_worker *worker, lines *l) {
    for (int trips = 0; trips < MOST_TRIPS && !all_fit(l); trips++) {
        for (int64_t i = 0; i < l->count; i++)
            if (!is_closed(&l->brackets[i]))
                choose_pivot(&l->brackets[i], worker->pass->operators[0].work);
        make_trip(worker, l, SPLIT);
        for (int64_t i = 0; i < l->count; i++)
            if (!is_closed(&l->brackets[i])) narrow(&l->brackets[i], l->splits[i]);
    }
    make_trip(worker, l, KEEP);
}

void swm_select_medians(swm_worker *worker, swm_area area, swm_tile *tile) {
    const swm_operator *op = &worker->pass->operators[0];
    lines l = {area, .count = area.rows * area.columns};
    for (int64_t i = 0; i < l.count; i++)
        l.kept[i] = worker->scratch + worker->tiling->block_scratch + i * kept_pitch(op);
    make_trip(worker, &l, SURVEY);
    for (int64_t i = 0; i < l.count; i++) l.brackets[i] = opened(op, l.splits[i]);
    if (kept_of(op) < op->footprint.terms) narrow_until_kept(worker, &l);
    *tile = swm_new_tile(worker, area.rows, area.columns, op->output);
    for (int64_t i = 0; i < l.count; i++) {
        const f64 median = median_of(worker, l.brackets[i], l.kept[i], l.kept_count[i]);
        if (op->output == SWM_F32)
            ((f32 *)tile->buffer)[i] = (f32)median;
        else
            ((f64 *)tile->buffer)[i] = median;
    }
    swm_evaluate_tile(worker, &worker->kernel->levels[1], area, tile);
}
