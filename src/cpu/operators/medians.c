/* Medians by a selection network (operators/network.h). Each lane of the vectors takes a run of
 * neighbouring windows: the same run of several lines, or several runs of one line. */
#include "cpu/operators/medians.h"

#include "cpu/expression.h"

enum {
    LONGEST_SORTED_AXIS = 256, /* beyond this, selection is quicker */
    SHORTEST_RUN = 16,         /* that repays the moves into the slots and out of them */
    LONGEST_RUN = 1024,        /* more would save few exchanges, and need a larger network */
    USUAL_VALUES = 8192,       /* that a tile reads */
    MOST_VALUES = 1 << 17,     /* the same, where long steps part the windows */
    FEWEST_LINES = 8           /* that are worth being the lanes */
};

static bool selects(const swm_operator *op) {
    return op->removes_axis && op->footprint.terms > LONGEST_SORTED_AXIS;
}

static int64_t lanes_of(const swm_operator *op) { return SWM_SLOT_BYTES / swm_size_of(op->work); }

static int64_t run_of(const swm_pass *pass) {
    const swm_operator *op = &pass->operators[0];
    if (op->removes_axis || op->footprint.step > 1) return 1;
    const int64_t results = op->axes == SWM_AXIS_SAMPLES ? pass->row_samples : pass->rows;
    int64_t run = SHORTEST_RUN;
    while (4 * run <= op->footprint.terms + 1 && run < LONGEST_RUN) run *= 2;
    return results == SWM_UNKNOWN ? run : swm_clamp(results, 1, run);
}

/* ---- Tiles ---- */

swm_block_tile swm_median_tile_of(const swm_pass *pass, int64_t samples) {
    const swm_operator *op = &pass->operators[0];
    if (selects(op)) return swm_selection_tile_of(pass);
    const int64_t terms = op->footprint.terms, step = op->footprint.step, run = run_of(pass),
                  lanes = lanes_of(op);
    swm_block_tile tile = {.granule = 1,
                           .scratch_bytes =
                               (swm_most_slots(terms, run) + terms + 2 * run) * SWM_SLOT_BYTES};
    if (op->axes == SWM_AXIS_CHANNELS) {
        const int64_t results = swm_max(swm_round_to_block(USUAL_VALUES / terms), 4 * lanes);
        tile.columns = swm_min(samples, results);
        tile.rows = results / tile.columns;
        tile.values = terms * results;
        return tile;
    }
    const bool is_down = op->axes == SWM_AXIS_RECORDS;
    const int64_t all_lines = is_down ? samples : pass->rows,
                  all_results = is_down ? pass->rows : pass->row_samples;
    const bool has_lines = all_lines == SWM_UNKNOWN || all_lines >= FEWEST_LINES;
    const bool takes_lines = has_lines && (is_down || all_results < 2 * lanes * run);
    int64_t results =
        run * (takes_lines ? swm_max(INT64_C(2) * SHORTEST_RUN / run, 1)
                           : swm_round_up(swm_divide_up(USUAL_VALUES / 2, run * step), lanes));
    results = swm_clamp(MOST_VALUES / step / (takes_lines ? lanes : 1), 1, results);
    if (all_results != SWM_UNKNOWN) results = swm_clamp(all_results, 1, results);
    const int64_t span = (results - 1) * step + terms;
    int64_t lines = swm_max(swm_round_to_block(USUAL_VALUES / span), takes_lines ? lanes : 1);
    if (all_lines != SWM_UNKNOWN) lines = swm_clamp(all_lines, 1, lines);
    tile.rows = is_down ? results : lines;
    tile.columns = is_down ? lines : results;
    tile.values = lines * (span + 2); /* a mirrored edge may read a little more */
    return tile;
}

/* ---- Running the network ---- */

/* Lanes of values in a tile. One of the two strides is the size of a value. */
typedef struct lanes {
    char *data;
    int64_t lane_stride, value_stride;
} lanes;

/* Gives `results`, at most a run, in each of `count` lanes. */
static void run_lanes(swm_worker *worker, lanes from, lanes to, int64_t count, int64_t results) {
    const swm_network *network = worker->kernel->network;
    const swm_move_loops *moves = worker->loops->moves;
    const swm_operator *op = &worker->pass->operators[0];
    const int64_t size = swm_size_of(op->work), span = network->terms + results - 1;
    char *out = worker->scratch + worker->tiling->block_scratch;
    char *spare = out + (int64_t)network->results * SWM_SLOT_BYTES;
    char *slots = spare + (int64_t)(network->terms + network->results) * SWM_SLOT_BYTES;
    for (int64_t first = 0; first < count; first += lanes_of(op)) {
        const int64_t some = swm_min(lanes_of(op), count - first);
        const char *terms = from.data + first * from.lane_stride;
        char *medians = to.data + first * to.lane_stride;
        if (from.lane_stride == size)
            moves->copy(
                &(swm_move){slots, SWM_SLOT_BYTES, terms, from.value_stride, span, some, size});
        else
            moves->transpose(
                &(swm_move){slots, SWM_SLOT_BYTES, terms, from.lane_stride, some, span, size});
        swm_prefetch(&worker->prefetcher, span * some * size / SWM_CACHE_LINE);
        swm_median_loops_of(worker)->run_network(network, slots, out, spare);
        if (to.lane_stride == size)
            moves->copy(
                &(swm_move){medians, to.value_stride, out, SWM_SLOT_BYTES, results, some, size});
        else
            moves->transpose(
                &(swm_move){medians, to.lane_stride, out, SWM_SLOT_BYTES, results, some, size});
    }
}

/* Makes a tile of terms into one of `results` medians along each row, or down each column. */
static void slide(swm_worker *worker, swm_tile *tile, bool is_down, int64_t results) {
    const int64_t run = worker->kernel->network->results, size = swm_size_of(tile->type),
                  step = worker->pass->operators[0].footprint.step,
                  lines = is_down ? tile->columns : tile->rows;
    const swm_tile out =
        swm_new_tile(worker, is_down ? results : lines, is_down ? lines : results, tile->type);
    const lanes from = {(char *)tile->data, is_down ? size : tile->pitch,
                        is_down ? tile->pitch : size};
    const lanes to = {out.buffer, is_down ? size : out.pitch, is_down ? out.pitch : size};
    const int64_t runs = results / run;
    int64_t done = 0;
    if (!is_down && runs > lines) {
        for (int64_t line = 0; line < lines; line++)
            run_lanes(worker, (lanes){from.data + line * from.lane_stride, run * step * size, size},
                      (lanes){to.data + line * to.lane_stride, run * size, size}, runs, run);
        done = runs * run;
    }
    for (; done < results; done += run)
        run_lanes(worker,
                  (lanes){from.data + done * step * from.value_stride, from.lane_stride,
                          from.value_stride},
                  (lanes){to.data + done * to.value_stride, to.lane_stride, to.value_stride}, lines,
                  swm_min(run, results - done));
    swm_replace_tile(worker, tile, out);
}

void swm_read_channels(swm_worker *worker, swm_area area, int64_t first, int64_t count,
                       swm_tile *tile) {
    *tile = swm_new_tile(worker, count, area.rows * area.columns, worker->pass->operators[0].input);
    for (int64_t i = 0; i < count; i++) {
        swm_tile one;
        worker->channel = first + i;
        swm_read_tile(worker, area, &one);
        const swm_move move =
            swm_move_of(&one, tile->buffer + i * tile->pitch, tile->pitch / area.rows);
        worker->loops->moves->copy(&move);
        swm_free_buffer(worker, one.buffer);
    }
    worker->channel = 0;
}

static void make_medians(swm_worker *worker, swm_area area, swm_tile *tile) {
    const swm_operator *op = &worker->pass->operators[0];
    const int64_t step = op->footprint.step;
    if (op->axes == SWM_AXIS_CHANNELS) {
        swm_read_channels(worker, area, 0, op->footprint.terms, tile);
        slide(worker, tile, true, 1);
        tile->rows = area.rows;
        tile->columns = area.columns;
        tile->pitch = area.columns * swm_size_of(tile->type);
    } else if (op->axes == SWM_AXIS_SAMPLES) {
        swm_read_terms(
            worker, op,
            (swm_area){area.row, area.rows, area.column * step, (area.columns - 1) * step + 1},
            tile);
        slide(worker, tile, false, area.columns);
    } else {
        const bool is_narrow = area.columns < FEWEST_LINES;
        swm_read_terms(
            worker, op,
            (swm_area){area.row * step, (area.rows - 1) * step + 1, area.column, area.columns},
            tile);
        if (is_narrow) swm_transpose_tile(worker, tile);
        slide(worker, tile, !is_narrow, area.rows);
        if (is_narrow) swm_transpose_tile(worker, tile);
    }
    swm_evaluate_tile(worker, &worker->kernel->levels[1], area, tile);
}

bool swm_prepare_median(swm_kernel *kernel) {
    const swm_operator *op = &kernel->pass->operators[0];
    kernel->make_rows = selects(op) ? swm_select_medians : make_medians;
    if (selects(op)) return true;
    kernel->network = swm_median_network(op, (int)run_of(kernel->pass));
    return kernel->network;
}
