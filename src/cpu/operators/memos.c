#include "cpu/operators/memos.h"

#include "cpu/operators/methods.h"

enum {
    LEAST_TERMS = 33,
    ROW_COST = 2048 /* a row with a memo takes as long as reading so many more bytes without */
};

/* Sums of f32 go on in f64, where they neither lose digits nor overflow. */
static swm_type kept_type(const swm_operator *op) {
    const swm_type real = swm_type_real(op->work);
    return swm_join_of(op->reduction) == SWM_SUM && real == SWM_F32 ? SWM_F64 : real;
}

/* Each chunk of results joins all the totals, and the records that whole chunks leave over. */
static int64_t chunk_of(int64_t terms) {
    const int64_t root = (int64_t)sqrt((f64)terms);
    int64_t best = root;
    for (int64_t chunk = root + 1; chunk < 2 * root; chunk++)
        if (terms / chunk + terms % chunk < terms / best + terms % best) best = chunk;
    return best;
}

swm_memo_layout swm_memo_layout_of(const swm_pass *pass) {
    const swm_operator *op = &pass->operators[0];
    const int64_t chunk = chunk_of(op->footprint.terms);
    const int64_t bytes = swm_times(pass->channels * pass->samples,
                                    swm_parts_of(op->work) * swm_size_of(kept_type(op)));
    return (swm_memo_layout){chunk, op->footprint.terms / chunk - 1,
                             swm_round_up(bytes, SWM_CACHE_LINE)};
}

swm_memo_size swm_cpu_memo_size(const swm_pass *pass) {
    const swm_operator *op = swm_operator_along(pass, SWM_RECORDS);
    const int64_t terms = op->footprint.terms;
    if (op->is->kind != SWM_OPERATOR_WINDOW || pass->operator_count > 1 || terms < LEAST_TERMS)
        return (swm_memo_size){0};
    const swm_memo_layout layout = swm_memo_layout_of(pass);
    const int64_t width = pass->samples * (swm_can_join(pass) ? pass->channels : 1);
    const int64_t bytes = width * swm_size_of(op->work);
    return (swm_memo_size){swm_times(layout.chunk + layout.totals, layout.pitch),
                           bytes < SWM_NARROW_BYTES ? terms * bytes / ROW_COST : terms,
                           SWM_ENDLESS};
}

/* The memo, in the columns of an area. */
typedef struct strip {
    swm_worker *worker;
    const swm_operator *op;
    const swm_memo_join *join;
    swm_memo_layout layout;
    swm_area area;
    int64_t count; /* of real values in a line */
    char *suffixes, *totals;
} strip;

static swm_tile read_records(const strip *s, int64_t first, int64_t count) {
    swm_tile tile;
    swm_read_padded(s->worker, s->op, (swm_area){first, count, s->area.column, s->area.columns},
                    &tile);
    swm_convert_tile(s->worker, &tile, s->op->work);
    return tile;
}

/* Joins the records to `from`, which may be NULL, last first. Each is a `step` before the last. */
static void extend_backwards(const strip *s, char *out, int64_t step, const char *from,
                             swm_range records) {
    while (records.stop > records.first) {
        const int64_t count = swm_min(swm_range_length(records), s->worker->tiling->rows);
        const swm_tile tile = read_records(s, records.stop -= count, count);
        for (int64_t row = count - 1; row >= 0; row--) {
            if (from) out -= step;
            s->join->extend(out, from, swm_row_of(&tile, row), s->count);
            from = out;
        }
        swm_free_buffer(s->worker, tile.buffer);
    }
}

/* For the chunk of results that begins at `row`. */
static void make_suffixes(const strip *s, int64_t row) {
    const swm_footprint *f = &s->op->footprint;
    const int64_t chunk = s->layout.chunk, totals = s->layout.totals, pitch = s->layout.pitch;
    const int64_t start = row - f->before, middle = start + f->terms - 1 - totals * chunk;
    const swm_memo_join *merge =
        &s->worker->loops->memos->of[swm_join_of(s->op->reduction)][kept_type(s->op)];
    char *last = s->suffixes + (chunk - 1) * pitch;
    for (int64_t i = 0; i < totals; i++) {
        char *total = s->totals + i * pitch;
        if (row == swm_memo_first(s->worker->job))
            extend_backwards(s, total, 0, NULL,
                             (swm_range){middle + i * chunk, middle + (i + 1) * chunk});
        merge->extend(last, i ? last : NULL, total, s->count);
    }
    extend_backwards(s, last, 0, last, (swm_range){start + chunk - 1, middle});
    extend_backwards(s, last, pitch, last, (swm_range){start, start + chunk - 1});
}

/* For results within one chunk. */
static void make_results(const strip *s, swm_range rows, char *out, int64_t out_pitch) {
    const swm_operator *op = s->op;
    const int64_t done = rows.first - swm_memo_first(s->worker->job),
                  phase = done % s->layout.chunk;
    if (phase == 0) make_suffixes(s, rows.first);
    const swm_tile ends = read_records(s, rows.first + op->footprint.after, swm_range_length(rows));
    swm_memo_step step = {.prefix = s->totals +
                                    done / s->layout.chunk % s->layout.totals * s->layout.pitch,
                          .gain = op->reduction == SWM_MEAN ? 1 / (f64)op->footprint.terms : 1};
    for (int64_t row = 0; row < ends.rows; row++) {
        step.suffix = s->suffixes + (phase + row) * s->layout.pitch;
        step.line = swm_row_of(&ends, row);
        step.opens = phase + row == 0;
        s->join->step(out + row * out_pitch, &step, s->count);
    }
    swm_free_buffer(s->worker, ends.buffer);
}

void swm_slide_memo(swm_worker *worker, const swm_operator *op, swm_area area, swm_tile *tile) {
    const swm_type real = swm_type_real(op->work);
    const swm_memo_layout layout = worker->kernel->memo;
    const int64_t parts = swm_parts_of(op->work);
    const int64_t column = worker->channel * worker->tiling->samples + area.column;
    char *suffixes = (char *)worker->job->memo + column * parts * swm_size_of(kept_type(op));
    const strip s = {worker,
                     op,
                     &worker->loops->memos->of[swm_join_of(op->reduction)][real],
                     layout,
                     area,
                     area.columns * parts,
                     suffixes,
                     suffixes + layout.chunk * layout.pitch};
    /* A result cannot be made twice, so a mean of f64 does not wait for an overflow. */
    const bool shrinks = worker->shrinks[SWM_RECORDS] =
        op->reduction == SWM_MEAN && real == SWM_F64;
    *tile = swm_new_tile(worker, area.rows, area.columns, op->work);
    swm_prefetch_for(worker, tile);
    for (int64_t row = area.row, stop = 0; row < area.row + area.rows; row = stop) {
        stop = swm_min(row + layout.chunk - (row - swm_memo_first(worker->job)) % layout.chunk,
                       area.row + area.rows);
        make_results(&s, (swm_range){row, stop}, tile->buffer + (row - area.row) * tile->pitch,
                     tile->pitch);
    }
    swm_convert_tile(worker, tile, op->output);
    if (op->reduction == SWM_MEAN && real != SWM_F32)
        swm_divide_tile(worker, tile, op->footprint.terms);
    if (shrinks) swm_multiply_tile(worker, tile, swm_mean_headroom(op->footprint.terms));
}
