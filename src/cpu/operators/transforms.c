/* Transforms and convolutions. Along records, a tile is transposed so that its blocks are rows. */
#include "cpu/expression.h"
#include "cpu/operators/fourier.h"
#include "cpu/operators/spectra.h"
#include "operators/fourier.h"
#include "system/memory.h"

#include <string.h>

/* ---- Preparing ---- */

_Static_assert((int)SWM_TABLE_SPARE_BYTES >= SWM_OVERRUN, "the loops read the tables in place");

static char *doubled_taps(const swm_operator *op) {
    const int64_t size = swm_size_of(swm_type_real(op->work)), terms = op->footprint.terms;
    char *doubled = swm_allocate(2 * terms * size + SWM_OVERRUN);
    for (int64_t i = 0; doubled && i < 2 * terms; i++)
        memcpy(doubled + i * size, (const char *)op->taps + i / 2 * size, (size_t)size);
    return doubled;
}

bool swm_prepare_transform(swm_kernel *kernel, int index) {
    const swm_operator *op = &kernel->pass->operators[index];
    const swm_transform *about = &op->transform;
    swm_cpu_transform *own = &kernel->transforms[index];
    const bool is_real = swm_is_real_transform(op), convolves = !op->footprint.is_block;
    const int64_t size = swm_size_of(op->work), length = about->length / (is_real ? 2 : 1);
    own->multiply =
        kernel->loops.pointwise->formulas[swm_formula_find("multiply", op->work)->index];
    own->plan = swm_plan_fourier(op->work, length, about->is_inverse, kernel->threads);
    if (convolves) own->inverse = swm_plan_fourier(op->work, length, true, kernel->threads);
    if (op->output != op->work)
        own->to_complex =
            kernel->loops.pointwise->formulas
                [swm_formula_find(op->work == SWM_CF32 ? "to_cf32" : "to_cf64", op->input)->index];
    const bool doubles = op->taps && !about->has_complex_taps && op->input == op->work;
    if (doubles) own->doubled_taps = doubled_taps(op);
    if (is_real) own->unfolding = swm_allocate((length + 1) * size + SWM_OVERRUN);
    if (own->unfolding) swm_write_unfolding(own->unfolding, op->work, about->length);
    return own->plan && (!convolves || own->inverse) && (!doubles || own->doubled_taps) &&
           (!is_real || own->unfolding);
}

void swm_release_transform(swm_cpu_transform *transform) {
    void *const owned[] = {transform->plan, transform->inverse, transform->doubled_taps,
                           transform->unfolding};
    for (int i = 0; i < SWM_COUNT(owned); i++) swm_free(owned[i]);
}

/* ---- Rows ---- */

/* Multiplies each row by `weights` of `parts` values for each of its own, unless those are NULL,
 * and pads it with zeros. */
static void weigh_rows(swm_worker *worker, swm_tile *tile, swm_map_loop *multiply,
                       const char *weights, int parts, int64_t length) {
    if (!weights && tile->columns == length) return;
    const swm_tile padded = swm_new_tile(worker, tile->rows, length, tile->type);
    const int64_t bytes = tile->columns * swm_size_of(tile->type);
    swm_prefetch_for(worker, tile);
    for (int64_t row = 0; row < tile->rows; row++) {
        char *to = padded.buffer + row * padded.pitch;
        if (weights)
            multiply(to, tile->data + row * tile->pitch, tile->columns * parts, weights, weights,
                     2);
        else
            memcpy(to, tile->data + row * tile->pitch, (size_t)bytes);
        memset(to + bytes, 0, (size_t)(padded.pitch - bytes));
    }
    swm_replace_tile(worker, tile, padded);
}

static void unfold_rows(swm_worker *worker, const swm_cpu_transform *own, int64_t kept,
                        swm_tile *tile) {
    const swm_fourier_loops *loops =
        tile->type == SWM_CF32 ? worker->loops->fourier_f32 : worker->loops->fourier_f64;
    const swm_tile results = swm_new_tile(worker, tile->rows, kept, tile->type);

    for (int64_t row = 0; row < tile->rows; row++)
        loops->unfold(results.buffer + row * results.pitch, tile->data + row * tile->pitch,
                      tile->columns, own->unfolding, kept);

    swm_replace_tile(worker, tile, results);
}

static void transform_blocks(swm_worker *worker, int index, swm_tile *tile) {
    const swm_operator *op = &worker->pass->operators[index];
    const swm_cpu_transform *own = &worker->kernel->transforms[index];
    const int64_t length = op->transform.length;
    const char *taps = own->doubled_taps ? own->doubled_taps : op->taps;
    const bool weighs_as_it_loads = !op->transform.has_complex_taps && tile->columns == length &&
                                    length / (own->unfolding ? 2 : 1) > SWM_LONGEST_LEG;
    if (op->transform.has_complex_taps)
        weigh_rows(worker, tile, own->multiply, taps, 1, length);
    else if (!weighs_as_it_loads)
        weigh_rows(worker, tile, worker->loops->pointwise->multiply[swm_type_real(op->work)], taps,
                   swm_parts_of(op->input), length);
    if (own->unfolding) {
        /* Neighbouring samples are the parts of one value. */
        tile->type = op->work;
        tile->columns /= 2;
    }
    swm_transform_rows(worker, own->plan, weighs_as_it_loads ? taps : NULL, tile);
    if (own->unfolding) unfold_rows(worker, own, op->footprint.per, tile);
    tile->columns = op->footprint.per;
    weigh_rows(worker, tile, own->multiply, op->transform.after, 1, tile->columns);
}

/* ---- Tiles ---- */

/* Regards a tile as rows of another length. */
static void reshape(swm_worker *worker, swm_tile *tile, int64_t columns) {
    swm_make_dense(worker, tile);
    tile->rows = tile->rows * tile->columns / columns;
    tile->columns = columns;
    tile->pitch = columns * swm_size_of(tile->type);
}

static void transform_down(swm_worker *worker, swm_area area, swm_tile *tile) {
    const swm_footprint *f = &worker->pass->operators[0].footprint;
    const int64_t first = area.row / f->per,
                  blocks = swm_divide_up(area.row + area.rows, f->per) - first;
    swm_read_tile(worker, (swm_area){first * f->step, blocks * f->step, area.column, area.columns},
                  tile);
    swm_transpose_tile(worker, tile);
    reshape(worker, tile, f->step);
    transform_blocks(worker, 0, tile);
    if (blocks > 1) reshape(worker, tile, blocks * f->per);
    tile->data += (area.row - first * f->per) * swm_size_of(tile->type);
    tile->columns = area.rows;
    swm_transpose_tile(worker, tile);
}

/* Gives what leaves a level. */
static void make_level(swm_worker *worker, int level, swm_area area, swm_tile *tile) {
    if (level == 0 || (level == 1 && swm_pass_reshapes(worker->pass))) {
        (level ? swm_make_frames : swm_read_tile)(worker, area, tile);
        return;
    }
    const swm_operator *op = &worker->pass->operators[level - 1];
    if (op->axes == SWM_AXIS_RECORDS) {
        transform_down(worker, area, tile);
    } else {
        make_level(worker, level - 1, (swm_area){area.row, area.rows, 0, op->footprint.step}, tile);
        transform_blocks(worker, level - 1, tile);
    }
    swm_evaluate_tile(worker, &worker->kernel->levels[level], area, tile);
}

void swm_make_transforms(swm_worker *worker, swm_area area, swm_tile *tile) {
    make_level(worker, worker->pass->operator_count, area, tile);
}

/* The convolution is circular, so its first results also take from the block's end, and are
 * dropped. */
void swm_make_convolution(swm_worker *worker, swm_area area, swm_tile *tile) {
    const swm_operator *op = &worker->pass->operators[0];
    const swm_cpu_transform *own = &worker->kernel->transforms[0];
    const bool is_down = op->axes == SWM_AXIS_RECORDS;
    const int64_t halo = op->footprint.terms - 1, length = op->transform.length;
    swm_read_terms(worker, op, area, tile);
    if (is_down) swm_transpose_tile(worker, tile);
    if (own->to_complex)
        swm_replace_tile(worker, tile,
                         swm_map_tiles(worker,
                                       &(swm_map){own->to_complex, op->work, 1, 1, tile->rows, 1},
                                       tile, tile, tile));
    weigh_rows(worker, tile, NULL, NULL, 1, length);
    swm_transform_rows(worker, own->plan, NULL, tile);
    weigh_rows(worker, tile, own->multiply, op->transform.after, 1, length);
    swm_transform_rows(worker, own->inverse, NULL, tile);
    tile->data += halo * swm_size_of(tile->type);
    tile->columns = is_down ? area.rows : area.columns;
    if (op->output != op->work) {
        tile->type = op->output;
        swm_gather_tile(worker, tile, swm_size_of(op->work));
    }
    if (is_down) swm_transpose_tile(worker, tile);
    swm_evaluate_tile(worker, &worker->kernel->levels[1], area, tile);
}
