#include "cpu/operators/filters.h"

#include "cpu/operators/methods.h"

/* So few pieces can be added one after another, within the accuracy that is promised. */
enum { UNSETTLED_TERMS = 16 * SWM_FILTER_PIECE };

/* Adds the terms from number `term` on, whose inputs `filter` describes. */
static void add_terms(swm_worker *worker, const swm_sums *sums, swm_filtering filter,
                      int64_t term) {
    const swm_tile *tile = &sums->tile;
    const swm_type real = swm_type_real(tile->type);
    filter.out = tile->buffer;
    filter.weights = swm_weights_of(sums->taps, sums->first, term);
    filter.continues = term > 0;
    worker->loops->filters->run[real](&filter, &worker->prefetcher);
    term += filter.terms;
    if (sums->settled && (term % UNSETTLED_TERMS == 0 || term == sums->taps->op->footprint.terms))
        worker->loops->lines->settle[real](sums->settled, tile->buffer,
                                           tile->rows * tile->pitch / swm_size_of(real));
}

/* The sequence is cut into lines of whole vectors. If those are whole items too, and short enough
 * to overrun by, neighbouring lines have terms in common. */
void swm_filter_flat(swm_worker *worker, const swm_term_table *taps, swm_tile *tile, int64_t width,
                     int64_t results) {
    const int64_t terms = taps->op->footprint.terms, item = width * swm_size_of(tile->type);
    const int64_t vector = worker->loops->runs->vector_bytes;
    int64_t spacing = vector / swm_min(item & -item, vector);
    if (spacing * item > SWM_OVERRUN / SWM_FILTER_LINES) spacing = 0;
    const int64_t pitch = spacing ? spacing * item : vector;
    swm_sums sums = swm_open_sums(worker, taps, (swm_range){0, 1}, results * width);
    for (int64_t term = 0; term < terms; term += UNSETTLED_TERMS)
        add_terms(worker, &sums,
                  (swm_filtering){.in = tile->data + term * item,
                                  .pitch = pitch,
                                  .out_pitch = pitch,
                                  .lines = swm_divide_up(results * item, pitch),
                                  .bytes = pitch,
                                  .terms = swm_min(terms - term, UNSETTLED_TERMS),
                                  .term_pitch = item,
                                  .spacing = spacing},
                  term);
    swm_replace_tile(worker, tile, swm_close_sums(worker, &sums));
}

/* Lines are copied an odd number of cache lines apart, so that they share no set of the cache. */
void swm_filter_lines(swm_worker *worker, const swm_term_table *taps, swm_area area,
                      swm_tile *tile) {
    const swm_operator *op = taps->op;
    const int64_t bytes = area.columns * swm_size_of(op->work);
    const int64_t pitch = swm_round_up(bytes, SWM_CACHE_LINE) | SWM_CACHE_LINE;
    swm_sums sums =
        swm_open_sums(worker, taps, (swm_range){area.row, area.row + area.rows}, area.columns);
    for (int64_t term = 0; term < op->footprint.terms; term += SWM_FILTER_CHUNK) {
        const int64_t terms = swm_min(op->footprint.terms - term, SWM_FILTER_CHUNK);
        swm_read_padded(worker, op,
                        (swm_area){area.row - op->footprint.before + term, area.rows + terms - 1,
                                   area.column, area.columns},
                        tile);
        swm_convert_tile(worker, tile, op->work);
        char *lines = swm_take_buffer(worker);
        const swm_move move = swm_move_of(tile, lines, pitch);
        worker->loops->moves->copy(&move);
        swm_free_buffer(worker, tile->buffer);
        add_terms(worker, &sums,
                  (swm_filtering){.in = lines,
                                  .pitch = pitch,
                                  .out_pitch = sums.tile.pitch,
                                  .lines = area.rows,
                                  .bytes = bytes,
                                  .terms = terms,
                                  .term_pitch = pitch,
                                  .spacing = 1},
                  term);
        swm_free_buffer(worker, lines);
    }
    *tile = swm_close_sums(worker, &sums);
}
