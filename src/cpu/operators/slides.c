/* Slides an operator along either axis: which inputs a tile needs, what lies past the edges, and
 * the method. */
#include "cpu/expression.h"
#include "cpu/operators/filters.h"
#include "cpu/operators/long_windows.h"
#include "cpu/operators/memos.h"
#include "cpu/operators/methods.h"

#include <string.h>

static swm_term_table taps_for(const swm_worker *worker, const swm_term_table *kept,
                               swm_range results) {
    if (!swm_needs_table(kept->op) || kept->ranges) return *kept;
    const int64_t room = kept == &worker->kernel->along_records ? worker->tiling->record_weights
                                                                : worker->tiling->sample_weights;
    return swm_fill_table(kept->op, results.first, results.stop - results.first,
                          worker->scratch + room);
}

static swm_range inputs_for(const swm_term_table *taps, swm_range results) {
    return (swm_range){swm_terms_of(taps, results.first).first,
                       swm_terms_of(taps, results.stop - 1).stop};
}

/* ---- Means. Their sums can overflow where they would not, but that is rare, so terms are made
 * smaller only once a result has not been finite. ---- */

static void shrink_terms(swm_worker *worker, const swm_operator *op, swm_tile *tile) {
    if (worker->shrinks[swm_operator_axis(op)])
        swm_multiply_tile(worker, tile, 1 / swm_mean_headroom(op->footprint.terms));
}

void swm_read_padded(swm_worker *worker, const swm_operator *op, swm_area area, swm_tile *tile) {
    swm_read_past_edges(worker, op, area, tile);
    shrink_terms(worker, op, tile);
}

/* False if the tile has to be made again; it is then freed. */
static bool finish_slide(swm_worker *worker, const swm_operator *op, swm_tile *tile) {
    swm_convert_tile(worker, tile, op->output);
    if (op->reduction != SWM_MEAN) return true;
    bool *shrinks = &worker->shrinks[swm_operator_axis(op)];
    const bool is_finite = swm_divide_tile(worker, tile, op->footprint.terms);
    if (*shrinks) swm_multiply_tile(worker, tile, swm_mean_headroom(op->footprint.terms));
    if (is_finite || *shrinks || swm_type_is_integer(op->work)) return true;
    swm_free_buffer(worker, tile->buffer);
    *shrinks = true;
    return false;
}

/* ---- Along records ---- */

static void slide_lines(swm_worker *worker, const swm_term_table *taps, swm_area area,
                        swm_tile *tile) {
    const swm_range results = {area.row, area.row + area.rows};
    const swm_range inputs = inputs_for(taps, results);
    swm_sums sums = swm_open_sums(worker, taps, results, area.columns);
    for (area.row = inputs.first; sums.results.first < results.stop; area.row += area.rows) {
        area.row = swm_max(area.row, swm_terms_of(taps, sums.results.first).first);
        area.rows = swm_min(inputs.stop - area.row, worker->tiling->chunk);
        swm_read_padded(worker, taps->op, area, tile);
        if (worker->tiling->gathers_chunks) swm_make_dense(worker, tile);
        swm_add_to_sums(worker, &sums, tile, area.row);
    }
    *tile = swm_close_sums(worker, &sums);
}

/* Takes the area's records into the window, with a row of results for each. */
static void advance_ring(swm_worker *worker, const swm_operator *op, swm_area area,
                         swm_tile *tile) {
    const swm_type real = swm_type_real(op->work);
    swm_window_loop *loop =
        swm_window_loop_for(worker, op, swm_is_long_sum(op, op->footprint.terms / 2));
    swm_read_padded(worker, op, area, tile);
    swm_convert_tile(worker, tile, op->work);
    const swm_tile out = swm_new_tile(worker, area.rows, area.columns, op->work);
    /* What a row writes past its end, the next writes over. */
    const int64_t count = swm_ring_pitch(op, area.columns) / swm_size_of(real);
    for (int64_t row = 0; row < area.rows; row++)
        loop(&worker->window, out.buffer + row * out.pitch, tile->data + row * tile->pitch, count,
             &worker->prefetcher);
    swm_replace_tile(worker, tile, out);
}

/* Puts the records before the first result's last into the ring. */
static void fill_ring(swm_worker *worker, const swm_operator *op, swm_area area) {
    const swm_tiling *tiling = worker->tiling;
    const int64_t stop = area.row + op->footprint.terms - 1;
    const int64_t pitch = swm_ring_pitch(op, area.columns);
    char *slot = worker->scratch + tiling->ring;
    swm_open_window(worker, op->footprint.terms, pitch);
    for (; area.row < stop; area.row += area.rows, slot += area.rows * pitch) {
        swm_tile tile;
        area.rows = swm_min(tiling->rows, stop - area.row);
        swm_read_padded(worker, op, area, &tile);
        swm_convert_tile(worker, &tile, op->work);
        swm_prefetch_for(worker, &tile);
        const swm_move move = swm_move_of(&tile, slot, pitch);
        worker->loops->moves->copy(&move);
        swm_free_buffer(worker, tile.buffer);
    }
}

/* Whether the area does not follow on from the last, whose state the ring holds. */
static bool starts_afresh(swm_worker *worker, swm_area area) {
    const bool is_down = worker->tiling->along_samples != SWM_METHOD_ENDS;
    const int64_t first = is_down ? area.row : area.column;
    const bool is_first = first == (is_down ? worker->strip.row : worker->task.column) ||
                          first != worker->next_result;
    worker->next_result = first + (is_down ? area.rows : area.columns);
    return is_first;
}

static void slide_ring(swm_worker *worker, const swm_operator *op, swm_area area, swm_tile *tile) {
    const bool is_first = starts_afresh(worker, area);
    area.row -= op->footprint.before;
    if (is_first) fill_ring(worker, op, area);
    area.row += op->footprint.terms - 1;
    advance_ring(worker, op, area, tile);
}

/* Short records lie end to end, so a tile of them is one sequence. */
static void slide_narrow(swm_worker *worker, const swm_term_table *taps, swm_area area,
                         swm_tile *tile) {
    const swm_range results = {area.row, area.row + area.rows};
    const swm_range inputs = inputs_for(taps, results);
    const int64_t records = inputs.stop - inputs.first;
    swm_read_padded(worker, taps->op, (swm_area){inputs.first, records, area.column, area.columns},
                    tile);
    swm_make_dense(worker, tile);
    if (worker->tiling->along_records == SWM_METHOD_FLAT) {
        swm_slide_flat(worker, taps, tile, records, area.columns, area.rows);
    } else {
        swm_transpose_tile(worker, tile);
        swm_slide_runs(worker, taps, tile, inputs.first, results);
    }
    tile->rows = area.rows;
    tile->columns = area.columns;
    tile->pitch = area.columns * swm_size_of(tile->type);
}

static void slide_along_records(swm_worker *worker, swm_area area, swm_tile *tile) {
    const swm_method method = worker->tiling->along_records;
    if (method == SWM_METHOD_NONE) {
        swm_read_tile(worker, area, tile);
        return;
    }
    if (method == SWM_METHOD_MEMO) {
        swm_slide_memo(worker, &worker->pass->operators[0], area, tile);
        swm_evaluate_tile(worker, &worker->kernel->levels[1], area, tile);
        return;
    }
    swm_term_table taps = taps_for(worker, &worker->kernel->along_records,
                                   (swm_range){area.row, area.row + area.rows});
    swm_operator short_group;
    if (worker->job->short_group) {
        short_group = *taps.op;
        short_group.footprint.terms = worker->job->short_group;
        taps.op = &short_group;
    }
    do {
        if (worker->tiling->filters_lines && area.rows >= SWM_FILTER_LINES)
            swm_filter_lines(worker, &taps, area, tile);
        else if (method == SWM_METHOD_LINES)
            slide_lines(worker, &taps, area, tile);
        else if (method == SWM_METHOD_RING)
            slide_ring(worker, taps.op, area, tile);
        else if (method == SWM_METHOD_ENDS)
            swm_slide_ends(worker, taps.op, area, starts_afresh(worker, area), tile);
        else
            slide_narrow(worker, &taps, area, tile);
    } while (!finish_slide(worker, taps.op, tile));
    swm_evaluate_tile(worker, &worker->kernel->levels[1], area, tile);
}

/* ---- Along samples ---- */

/* The samples that stand in for a range which may pass the edges. */
static swm_range samples_behind(swm_range range, int64_t samples) {
    const int64_t mirrored_stop = range.first < 0 ? 1 - range.first : 0;
    const int64_t mirrored_first = range.stop > samples ? 2 * samples - range.stop - 1 : samples;
    return (swm_range){swm_max(swm_min(range.first, mirrored_first), 0),
                       swm_min(swm_max(range.stop, mirrored_stop), samples)};
}

/* Makes a tile of the samples `held` into one of the samples `wanted`, with rows of `width`. */
static void pad_samples(swm_worker *worker, const swm_operator *op, swm_tile *tile, swm_range held,
                        swm_range wanted, int64_t width) {
    static const cf64 zero;
    const int64_t samples = worker->tiling->samples;
    const int64_t size = swm_size_of(tile->type);
    const swm_tile padded = swm_new_tile(worker, tile->rows, width, tile->type);
    swm_edge_run run;
    for (int64_t sample = wanted.first; sample < wanted.stop; sample += run.count) {
        run = swm_edge_run_at(sample, wanted.stop, samples, op->footprint.edge);
        const bool is_zero = run.step == 0 && op->footprint.edge == SWM_EDGE_ZERO;
        const swm_move move = {padded.buffer + (sample - wanted.first) * size,
                               padded.pitch,
                               is_zero ? (const char *)&zero
                                       : tile->data + (run.first - held.first) * size,
                               is_zero ? 0 : tile->pitch,
                               tile->rows,
                               run.count,
                               size};
        if (run.step == 1)
            worker->loops->moves->copy(&move);
        else
            swm_pick_lines(worker, move, run.step * size);
    }
    swm_replace_tile(worker, tile, padded);
}

static void slide_columns(swm_worker *worker, const swm_term_table *taps, swm_tile *tile,
                          int64_t first, swm_range results) {
    swm_transpose_tile(worker, tile);
    swm_sums sums = swm_open_sums(worker, taps, results, tile->columns);
    swm_add_to_sums(worker, &sums, tile, first);
    *tile = swm_close_sums(worker, &sums);
    swm_transpose_tile(worker, tile);
}

/* The same for a table of a few weights, in one call. */
static void resample_columns(swm_worker *worker, const swm_term_table *taps, swm_tile *tile,
                             int64_t first, swm_range results) {
    const swm_type type = taps->op->work;
    swm_transpose_tile(worker, tile);
    swm_convert_tile(worker, tile, type);
    const swm_tile sums = swm_new_tile(worker, swm_range_length(results), tile->columns, type);
    worker->loops->lines->resample[swm_type_real(type)](
        &(swm_resampling){sums.buffer, tile->data, first, tile->columns * swm_parts_of(type),
                          sums.rows, taps->ranges + results.first - taps->first,
                          swm_weights_of(taps, results.first, 0), taps->pitch},
        &worker->prefetcher);
    swm_replace_tile(worker, tile, sums);
    swm_transpose_tile(worker, tile);
}

static inline void pick_terms(char *to, const char *from, const swm_range *terms, int64_t count,
                              int64_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + terms[i].first * size, (size_t)size);
}

/* For results that are each one of the samples. */
static void pick_columns(swm_worker *worker, const swm_term_table *taps, swm_tile *tile,
                         int64_t first, swm_range results) {
    const swm_tile picked = swm_new_tile(worker, tile->rows, swm_range_length(results), tile->type);
    const swm_range *terms = taps->ranges + results.first - taps->first;
    const int64_t size = swm_size_of(tile->type), count = picked.columns;
    swm_prefetch_for(worker, tile);
    for (int64_t row = 0; row < tile->rows; row++) {
        char *to = picked.buffer + row * picked.pitch;
        const char *from = tile->data + row * tile->pitch - first * size;
        switch (size) {
        case 1: pick_terms(to, from, terms, count, 1); break;
        case 2: pick_terms(to, from, terms, count, 2); break;
        case 4: pick_terms(to, from, terms, count, 4); break;
        case 8: pick_terms(to, from, terms, count, 8); break;
        default: pick_terms(to, from, terms, count, 16); break;
        }
    }
    swm_replace_tile(worker, tile, picked);
}

/* Joins the end of the rows to their start. No operator comes before this one. */
static void read_wrapped(swm_worker *worker, swm_area area, int64_t width, swm_tile *tile) {
    const int64_t samples = worker->tiling->samples;
    *tile = swm_new_tile(worker, area.rows, width,
                         swm_operator_along(worker->pass, SWM_SAMPLES)->input);
    for (int64_t done = 0; done < area.columns;) {
        const int64_t first = swm_edge_index(area.column + done, samples, SWM_EDGE_WRAP);
        swm_tile part;
        swm_read_tile(
            worker,
            (swm_area){area.row, area.rows, first, swm_min(area.columns - done, samples - first)},
            &part);
        const swm_move move =
            swm_move_of(&part, tile->buffer + done * swm_size_of(part.type), tile->pitch);
        worker->loops->moves->copy(&move);
        swm_free_buffer(worker, part.buffer);
        done += part.columns;
    }
}

/* Gives the samples `wanted`. If `width` is not 0, rows begin that many samples apart. */
static void read_samples(swm_worker *worker, const swm_operator *op, swm_area area,
                         swm_range wanted, int64_t width, swm_tile *tile) {
    const int64_t samples = worker->tiling->samples, inputs = swm_range_length(wanted);
    const bool is_inside = wanted.first >= 0 && wanted.stop <= samples;
    if (!is_inside && op->footprint.edge == SWM_EDGE_WRAP) {
        read_wrapped(worker, (swm_area){area.row, area.rows, wanted.first, inputs},
                     swm_max(width, inputs), tile);
        return;
    }
    const swm_range held = samples_behind(wanted, samples);
    slide_along_records(worker, (swm_area){area.row, area.rows, held.first, swm_range_length(held)},
                        tile);
    if (!is_inside || (width && tile->pitch != width * swm_size_of(tile->type)))
        pad_samples(worker, op, tile, held, wanted, swm_max(width, inputs));
}

static void slide_along_samples(swm_worker *worker, const swm_term_table *taps, swm_area area,
                                swm_tile *tile) {
    const swm_method method = worker->tiling->along_samples;
    const swm_operator *op = taps->op;
    if (method == SWM_METHOD_ENDS) {
        swm_slide_ends(worker, op, area, starts_afresh(worker, area), tile);
        return;
    }
    const swm_range results = {area.column, area.column + area.columns};
    const swm_range wanted = inputs_for(taps, results);
    /* Rows that lie end to end are one sequence if each is a whole number of steps. */
    const int64_t inputs = swm_range_length(wanted);
    const bool is_chained = method == SWM_METHOD_FLAT && area.rows > 1;
    const int64_t width = is_chained ? swm_round_up(inputs, op->footprint.step) : 0;
    read_samples(worker, op, area, wanted, width, tile);
    if (is_chained) tile->columns = width;
    shrink_terms(worker, op, tile);
    if (method == SWM_METHOD_FLAT) {
        const int64_t pitch = is_chained ? width / op->footprint.step : area.columns;
        swm_slide_flat(worker, taps, tile, (area.rows - 1) * width + inputs, 1,
                       (area.rows - 1) * pitch + area.columns);
        *tile = (swm_tile){tile->data, pitch * swm_size_of(tile->type),
                           area.rows,  area.columns,
                           tile->type, tile->buffer};
    } else if (swm_has_small_table(op) && taps->weights) {
        resample_columns(worker, taps, tile, wanted.first, results);
    } else if (swm_needs_table(op) && op->footprint.terms == 1 && tile->rows < SWM_BLOCK) {
        pick_columns(worker, taps, tile, wanted.first, results);
    } else if (method == SWM_METHOD_LINES || (swm_has_small_table(op) && tile->rows >= 8)) {
        /* Results with few terms come quicker from whole columns too. */
        slide_columns(worker, taps, tile, wanted.first, results);
    } else {
        swm_slide_runs(worker, taps, tile, wanted.first, results);
    }
}

void swm_read_terms(swm_worker *worker, const swm_operator *op, swm_area area, swm_tile *tile) {
    const swm_footprint *f = &op->footprint;
    if (op->axes == SWM_AXIS_RECORDS) {
        swm_read_past_edges(
            worker, op,
            (swm_area){area.row - f->before, area.rows + f->terms - 1, area.column, area.columns},
            tile);
        return;
    }
    read_samples(worker, op, area,
                 (swm_range){area.column - f->before, area.column + area.columns + f->after}, 0,
                 tile);
}

void swm_slide_both_ways(swm_worker *worker, swm_area area, swm_tile *tile) {
    if (worker->tiling->along_samples == SWM_METHOD_NONE) {
        slide_along_records(worker, area, tile);
        return;
    }
    const swm_term_table taps = taps_for(worker, &worker->kernel->along_samples,
                                         (swm_range){area.column, area.column + area.columns});
    do slide_along_samples(worker, &taps, area, tile);
    while (!finish_slide(worker, taps.op, tile));
    swm_evaluate_tile(worker, &worker->kernel->levels[worker->pass->operator_count], area, tile);
}
