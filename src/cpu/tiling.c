#include "cpu/tiling.h"

#include "cpu/expression.h"
#include "cpu/operators/filters.h"
#include "cpu/operators/long_windows.h"
#include "cpu/operators/medians.h"
#include "cpu/operators/memos.h"
#include "cpu/operators/neighbourhood.h"
#include "cpu/operators/scans.h"
#include "cpu/operators/spectra.h"
#include "cpu/sinks/accumulators.h"

enum {
    TILE_BYTES = 8192,
    /* A transform's tables crowd L1 anyway, so several rows may share a tile's fixed costs. */
    TRANSFORM_TILE_BYTES = 32 << 10,
    BAND_ROWS = 4,
    BAND_LANE_BYTES = 128 << 10,

    MOST_INTERLEAVED = 4096,
    PARTED_TILE_BYTES = 256 << 10, /* so that a tile of many channels lies in L2 */
    LEAST_PARTED_SAMPLES = 16,
    MOST_PARTED_RING_BYTES = 16 << 20,
    PARTED_ROWS = 8,

    FEW_ROWS = 4,
    LONG_STEP = 64,
    LONG_WINDOW = 65536, /* values; beyond this, memory counts for more than speed */
    RING_BYTES = 1 << 20,

    FILTER_LINE_BYTES = 512 /* so that the lines which are joined at once lie in L1 */
};

/* ---- What a pass holds ---- */

/* Such operators have tiles of their own, and share a pass with no others. */
static bool has_blocks(const swm_pass *pass) {
    if (pass->operator_count == 0) return false;
    const swm_operator_kind kind = pass->operators[0].is->kind;
    return kind == SWM_OPERATOR_TRANSFORM || kind == SWM_OPERATOR_CONVOLUTION ||
           kind == SWM_OPERATOR_FRAMES || kind == SWM_OPERATOR_SCAN || kind == SWM_OPERATOR_MEDIAN;
}

static const swm_operator *down_of(const swm_pass *pass) {
    return has_blocks(pass) ? &swm_no_operator : swm_operator_only_along(pass, SWM_RECORDS);
}
static const swm_operator *across_of(const swm_pass *pass) {
    return has_blocks(pass) ? &swm_no_operator : swm_operator_only_along(pass, SWM_SAMPLES);
}

/* The side of an operator that works along both axes at once, or else 0. */
static int64_t square_of(const swm_pass *pass) {
    const swm_operator *op = swm_operator_along(pass, SWM_RECORDS);
    return swm_has_axis(op->axes, SWM_SAMPLES) ? op->footprint.terms : 0;
}

static bool is_along_samples(const swm_input *input) { return !input->along[SWM_SAMPLES].repeats; }

/* `varying` has a bit for each earlier op whose value differs along a row. */
static bool varies_along_row(const swm_pass *pass, const swm_op *op, u64 varying) {
    bool varies = op->kind == SWM_OP_BLANK ||
                  (op->kind == SWM_OP_LOAD && is_along_samples(&pass->inputs[op->index]));
    for (const swm_operand *operand = op->operands; operand < op->operands + SWM_OPERANDS;
         operand++)
        varies |= operand->kind == SWM_OPERAND_ENTRY || operand->kind == SWM_OPERAND_VECTOR ||
                  (operand->kind == SWM_OPERAND_OP && varying >> operand->op & 1);
    return varies;
}

/* The bytes of the widest value that passes between loops. One that is the same along a row takes
 * hardly any room in the cache, and counts only `with_columns`. */
static int64_t widest_value(const swm_pass *pass, bool with_columns) {
    int64_t bytes = 2;
    for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++)
        if (with_columns || is_along_samples(input))
            bytes = swm_max(bytes, swm_size_of(swm_type_decoded(input->encoding)));
    for (const swm_operator *op = pass->operators; op < pass->operators + pass->operator_count;
         op++)
        bytes = swm_max(bytes, swm_max(swm_size_of(op->work), swm_size_of(op->output)));
    for (int e = 0; e < swm_expression_count(pass); e++) {
        const swm_expression expression = swm_expression_at(pass, e);
        u64 varying = 0;
        for (int i = 0; i < expression.count; i++) {
            if (!with_columns && !varies_along_row(pass, &expression.ops[i], varying)) continue;
            varying |= UINT64_C(1) << i;
            bytes = swm_max(bytes, swm_size_of(expression.ops[i].type));
        }
    }
    return bytes;
}

static bool has_batches(const swm_pass *pass) { return swm_sink_has_batches(&pass->sinks[0]); }

static bool folds_columns(const swm_pass *pass) {
    return swm_has_sink(pass, SWM_SINK_RECORDS) || has_batches(pass);
}

static bool has_maps(const swm_pass *pass) {
    for (int e = 0; e < swm_expression_count(pass); e++)
        if (swm_expression_at(pass, e).count) return true;
    return false;
}

static bool treats_columns_alike(const swm_pass *pass) {
    if (swm_pass_varies(pass, SWM_SAMPLES)) return false;
    for (int i = 0; i < pass->input_count; i++)
        if (swm_is_shifted(&pass->inputs[i].along[SWM_SAMPLES])) return false;
    return !swm_operator_along(pass, SWM_SAMPLES)->axes && !swm_pass_reshapes(pass) &&
           !swm_operator_along(pass, SWM_CHANNELS)->axes &&
           !swm_has_sink(pass, SWM_SINK_HISTOGRAM) && !swm_has_sink(pass, SWM_SINK_PEAKS);
}

bool swm_can_join(const swm_pass *pass) {
    return treats_columns_alike(pass) && !swm_has_sink(pass, SWM_SINK_SAMPLES) &&
           !swm_has_sink(pass, SWM_SINK_ALL);
}

bool swm_can_interleave(const swm_pass *pass) {
    return treats_columns_alike(pass) && !has_blocks(pass) && pass->channels > 1 &&
           pass->channels <= SWM_FEW_CHANNELS;
}

bool swm_can_interleave_many(const swm_pass *pass) {
    const swm_operator *op = down_of(pass);
    if (!treats_columns_alike(pass) || has_blocks(pass) || pass->channels <= SWM_FEW_CHANNELS ||
        pass->channels > MOST_INTERLEAVED || pass->samples == 1)
        return false;
    const int64_t columns = pass->channels * swm_min(pass->samples, LEAST_PARTED_SAMPLES);
    return op->footprint.step > 1 ||
           op->footprint.terms * columns * swm_size_of(op->work) <= MOST_PARTED_RING_BYTES;
}

/* ---- How far operators reach ---- */

static int64_t terms_of(const swm_operator *op) { return op->footprint.terms; }
static f64 step_of(const swm_operator *op) { return swm_footprint_ratio(&op->footprint); }

/* At least 1. */
static int64_t results_of(const swm_operator *op, int64_t inputs) {
    return (int64_t)fmax(1, fmin((f64)inputs / step_of(op), (f64)SWM_ENDLESS));
}

/* The most inputs that neighbouring results take, with room to round them up to whole steps. */
static int64_t inputs_of(const swm_operator *op, int64_t results) {
    if (!op->axes) return results;
    const f64 step = step_of(op);
    return (int64_t)((f64)(results - 1) * step + fmin(step, LONG_STEP)) + terms_of(op) + 2;
}

/* The rows that share a record with a given row, on one side of it. */
static int64_t overlap_of(const swm_pass *pass) {
    if (square_of(pass)) return square_of(pass) - 1;
    return (int64_t)((f64)(terms_of(down_of(pass)) - 1) / step_of(down_of(pass)));
}

/* The new inputs that a tile should take, so that few are read twice. */
static int64_t worth_of(int64_t terms) { return swm_clamp(LONG_WINDOW, terms, 3 * terms); }

/* Along records, such a filter reads each line for so many results that it should stay close. */
static bool is_long_filter(const swm_operator *op) {
    return op->taps && op->footprint.terms / op->footprint.step >= SWM_MANY_TAPS;
}

/* ---- The shape of a tile ---- */

static swm_method method_for_sequence(const swm_operator *op) {
    if (!op->axes) return SWM_METHOD_NONE;
    const bool is_sparse = swm_needs_table(op) || op->footprint.step >= LONG_STEP;
    return is_sparse ? SWM_METHOD_RUNS : SWM_METHOD_FLAT;
}

/* As one sequence, rows hardly longer than the window would give mostly results to throw away. */
static swm_method method_along_samples(const swm_pass *pass, bool is_column_major) {
    const swm_operator *op = across_of(pass);
    const swm_method method = method_for_sequence(op);
    /* ENDS has to go along one row at a time. */
    if (pass->operator_count == 1 && swm_is_long_window(op, 1) && !is_column_major &&
        !folds_columns(pass))
        return SWM_METHOD_ENDS;
    if (method != SWM_METHOD_FLAT || op->footprint.step > 1 || op->footprint.terms < 8 ||
        pass->row_samples > 2)
        return method;
    return op->footprint.terms < 128 ? SWM_METHOD_LINES : SWM_METHOD_RUNS;
}

static swm_method method_along_records(const swm_pass *pass, int64_t samples) {
    const swm_operator *op = down_of(pass);
    const swm_method if_narrow = method_for_sequence(op);
    const int64_t terms = terms_of(op);
    if (if_narrow == SWM_METHOD_NONE) return SWM_METHOD_NONE;
    const bool is_narrow = samples * swm_size_of(op->work) < SWM_NARROW_BYTES;
    if (is_narrow && pass->operator_count == 1 && swm_is_long_window(op, samples))
        return SWM_METHOD_ENDS;
    if (is_narrow && terms <= LONG_WINDOW / samples &&
        (if_narrow == SWM_METHOD_FLAT || samples == 1))
        return if_narrow;
    const bool is_moving = terms > 1 && op->footprint.step == 1 && !op->taps;
    /* Filling a ring takes as long as working out a few rows afresh. */
    const bool has_few_rows = pass->rows != SWM_UNKNOWN && pass->rows <= FEW_ROWS;
    return is_moving && !has_few_rows ? SWM_METHOD_RING : SWM_METHOD_LINES;
}

/* Such a tile need not stay in L1 for a later loop, so it can be larger and cost less to set up. */
static bool is_one_loop(const swm_pass *pass, const swm_tiling *tiling) {
    const swm_sink *sink = &pass->sinks[0];
    return pass->sink_count == 1 &&
           (sink->kind == SWM_SINK_SAMPLES || sink->kind == SWM_SINK_ALL) &&
           sink->fold.reduction <= SWM_MAX && tiling->channels == 1 && !tiling->along_records &&
           !tiling->along_samples && !square_of(pass) && pass->inputs[0].encoding <= SWM_CF64 &&
           !has_maps(pass);
}

/* Going down a narrow strip, a fold of long records would start a new stream of memory with each
 * tile. Across a band, several long streams arrive at once. */
static bool goes_in_bands(const swm_pass *pass, const swm_tiling *tiling, bool is_joined) {
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++)
        if (swm_sink_folds_columns(sink) ? sink->fold.reduction > SWM_MAX
                                         : is_joined && pass->channels > 1)
            return false;
    return folds_columns(pass) && !tiling->along_records && !tiling->along_samples &&
           !square_of(pass) &&
           tiling->samples >= INT64_C(2) * TILE_BYTES / swm_size_of(pass->inputs[0].encoding);
}

/* Loops write whole blocks of lanes, which must not reach into the next tile's. An unaided tile
 * shares L1 with no next one. */
static int64_t band_tile_columns(const swm_tiling *tiling, int64_t values) {
    return swm_max(values * (tiling->is_unaided ? 2 : 1) / BAND_ROWS, SWM_NARROW_BYTES);
}

/* As wide as leaves the lanes in L2. */
static int64_t band_columns(const swm_pass *pass, const swm_tiling *tiling) {
    int64_t lane_bytes = 0;
    for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++)
        if (swm_sink_folds_columns(sink)) lane_bytes += swm_size_of(swm_lane_type(&sink->fold));
    const int64_t tiles = swm_divide_up(BAND_LANE_BYTES / swm_max(lane_bytes, 2), tiling->columns);
    return swm_min(tiles * tiling->columns, tiling->samples);
}

/* The samples that a tile should read, where about `values` fit it. */
static int64_t wanted_samples(const swm_pass *pass, const swm_tiling *tiling, int64_t values,
                              bool is_column_major) {
    const swm_operator *op = down_of(pass);
    if (square_of(pass)) return swm_neighbourhood_columns(&pass->operators[0], values);
    if (is_column_major || swm_has_small_table(across_of(pass))) return INT64_C(2) * SWM_BLOCK;
    if (tiling->along_records == SWM_METHOD_RING)
        return swm_clamp(RING_BYTES / (op->footprint.terms * swm_size_of(op->work)), SWM_BLOCK,
                         swm_min(values, TILE_BYTES / 2 / swm_size_of(op->work)));
    if (tiling->along_records == SWM_METHOD_LINES && is_long_filter(op))
        return FILTER_LINE_BYTES / swm_size_of(op->work);
    /* A tile that overlaps its neighbours on all sides has to be large, so it lies in L2. */
    if (tiling->along_records == SWM_METHOD_LINES && overlap_of(pass))
        return swm_needs_table(across_of(pass)) ? 2 * values : values / 2;
    if (swm_needs_table(across_of(pass))) return values / 2;
    return values;
}

/* Each strip of a ring walks all the records, so a sliver left over costs as much as a wide one. */
static int64_t even_strip(int64_t row_samples, int64_t wanted) {
    const int64_t strips = swm_max((row_samples + wanted / 2) / wanted, 1);
    return swm_min(swm_round_up(swm_divide_up(row_samples, strips), SWM_BLOCK), row_samples);
}

static int64_t tile_columns(const swm_pass *pass, const swm_tiling *tiling, int64_t samples) {
    const swm_operator *op = across_of(pass);
    if (tiling->along_records == SWM_METHOD_FLAT) return tiling->row_samples;
    const int64_t results = results_of(op, swm_max(samples, worth_of(terms_of(op))));
    const int64_t columns = step_of(op) < 1 ? swm_min(results, samples) : results;
    /* A narrow ring is a long one, with no memory to spare. */
    if (tiling->along_records == SWM_METHOD_RING && columns >= INT64_C(4) * SWM_BLOCK)
        return even_strip(tiling->row_samples, columns);
    return tiling->row_samples <= columns ? tiling->row_samples : swm_round_to_block(columns);
}

/* `fitting` rows would fill a tile. */
static int64_t tile_rows(const swm_pass *pass, const swm_tiling *tiling, int64_t fitting) {
    const swm_operator *op = down_of(pass);
    if (square_of(pass)) return swm_max(fitting, swm_neighbourhood_rows(&pass->operators[0]));
    /* Rows become lanes when the tile is transposed, and few lanes do not repay a call. */
    if (tiling->along_samples == SWM_METHOD_LINES)
        fitting = swm_max(2 * fitting, SWM_NARROW_BYTES / swm_size_of(across_of(pass)->input));
    if (swm_has_small_table(across_of(pass)))
        return swm_max(fitting, SWM_NARROW_BYTES / swm_size_of(across_of(pass)->work));
    if (swm_needs_table(across_of(pass)))
        return swm_max(fitting,
                       swm_min(LONG_WINDOW / terms_of(across_of(pass)), overlap_of(pass) ? 16 : 8));
    if (tiling->along_records == SWM_METHOD_LINES) {
        const int64_t rows =
            swm_max(swm_min(fitting, SWM_BLOCK), swm_min(8 * overlap_of(pass), 32));
        const bool has_own_weights = swm_needs_table(op) && !swm_keeps_table(op);
        return has_own_weights ? swm_min(rows, LONG_WINDOW / terms_of(op)) : rows;
    }
    if (tiling->along_records != SWM_METHOD_FLAT && tiling->along_records != SWM_METHOD_RUNS)
        return fitting;
    const int64_t rows = results_of(op, swm_max(fitting, worth_of(terms_of(op))));
    return step_of(op) < 1 ? swm_min(rows, fitting) : rows;
}

/* The rows to do in all strips before going on. Few keep to the order of memory; many let state
 * and overlapping records stay in the cache. */
static int64_t panel_rows(const swm_pass *pass, const swm_tiling *tiling, bool is_column_major) {
    const bool is_one_strip = tiling->columns == tiling->row_samples;
    if (is_one_strip && tiling->channels == 1) return SWM_ENDLESS;
    if (!is_column_major && !folds_columns(pass) && !overlap_of(pass)) return tiling->rows;
    if (is_one_strip || !swm_has_sink(pass, SWM_SINK_SAMPLES)) return SWM_ENDLESS;
    /* Each row of the panel has an accumulator for every interleaved channel. */
    return swm_max(tiling->parted ? 4 * PARTED_ROWS : 256, 8 * overlap_of(pass));
}

/* ---- A worker's scratch ---- */

static int64_t reserve(swm_tiling *tiling, int64_t bytes) {
    const int64_t offset = tiling->worker_bytes;
    if (bytes) tiling->worker_bytes = swm_plus(offset, swm_padded(bytes));
    return offset;
}

/* The greatest size of a value in a buffer: some loops work in wider types than they give. */
static int64_t widest_temporary(const swm_pass *pass) {
    int64_t bytes = widest_value(pass, true);
    if (swm_has_small_table(across_of(pass))) bytes *= 2; /* transposed lines are padded */
    if (square_of(pass)) bytes = swm_max(bytes, swm_cell_bytes(&pass->operators[0]));
    for (int i = 0; i < pass->sink_count; i++) {
        const swm_sink *sink = &pass->sinks[i];
        if (sink->fold.reduction == SWM_STD) bytes = swm_max(bytes, 8);
        if (sink->kind == SWM_SINK_HISTOGRAM || sink->fold.skips_nan)
            bytes = swm_max(bytes, INT64_C(8) * swm_parts_of(sink->input));
    }
    return bytes;
}

static void reserve_buffers(const swm_pass *pass, swm_tiling *tiling, int64_t width,
                            int64_t values) {
    int64_t height = tiling->rows + swm_max(square_of(pass) - 1, 0);
    if (tiling->along_records == SWM_METHOD_FLAT || tiling->along_records == SWM_METHOD_RUNS)
        height = swm_max(height, inputs_of(down_of(pass), height));
    if (tiling->along_records == SWM_METHOD_LINES) height = swm_max(height, tiling->chunk);
    if (tiling->filters_lines) height += SWM_FILTER_CHUNK;
    const int64_t size = widest_temporary(pass);
    if (has_batches(pass) && !has_blocks(pass))
        values *= 2; /* a tile may take in a batch on either side */
    /* Rows that are summed across lines are padded to whole blocks of a loop. */
    const int64_t row_bytes =
        width * size + (tiling->along_records == SWM_METHOD_LINES ? SWM_NARROW_BYTES : 0);
    int64_t bytes = swm_max(swm_times(height, row_bytes), values * size);
    if (tiling->along_records == SWM_METHOD_RUNS || tiling->along_samples == SWM_METHOD_RUNS)
        bytes = swm_max(bytes, tiling->rows * tiling->columns * 2 * size); /* runs give lanes */
    /* A fold's results pass through a buffer too. */
    const int64_t results = !folds_columns(pass) ? tiling->parted
                            : tiling->parted     ? tiling->strip
                                                 : tiling->columns;
    tiling->buffer_bytes = swm_padded(swm_max(bytes, 16 * swm_max(SWM_MOST_LANES, results)));
    for (int e = 0; e < swm_expression_count(pass); e++)
        tiling->buffers =
            (int)swm_max(tiling->buffers,
                         SWM_LEAST_BUFFERS + swm_expression_buffers(swm_expression_at(pass, e)));
    tiling->worker_bytes = swm_times(tiling->buffers, tiling->buffer_bytes);
}

static void reserve_for_operators(const swm_pass *pass, swm_tiling *tiling, int64_t width) {
    const swm_operator *down = down_of(pass);
    const swm_operator *across = across_of(pass);
    if (tiling->along_records == SWM_METHOD_RING) {
        const int64_t pitch = swm_ring_pitch(down, width);
        tiling->ring = reserve(tiling, swm_times(down->footprint.terms - 1, pitch));
        tiling->prefix = reserve(tiling, 2 * pitch);
    }
    if (swm_needs_table(down) && !swm_keeps_table(down))
        tiling->record_weights = reserve(tiling, swm_table_bytes(down, tiling->rows));
    if (swm_needs_table(across) && !swm_keeps_table(across))
        tiling->sample_weights = reserve(tiling, swm_table_bytes(across, tiling->columns));
}

static void reserve_for_sink(const swm_pass *pass, swm_tiling *tiling, int index) {
    const swm_sink *sink = &pass->sinks[index];
    if (sink->kind == SWM_SINK_STORE) return;
    if (sink->kind == SWM_SINK_HISTOGRAM) {
        tiling->sinks[index].accumulators =
            reserve(tiling, 8 * swm_counter_sets(sink) * (swm_sink_counts(sink) + 1));
        return;
    }
    const swm_reduction reduction = sink->fold.reduction;
    const int64_t planes = reduction == SWM_STD ? 3 : reduction > SWM_MAX ? 2 : 1;
    const int64_t columns = swm_sink_folds_columns(sink) ? tiling->strip : 1;
    const int64_t lane_bytes = planes > 1 ? INT64_C(8) * swm_parts_of(sink->input)
                                          : swm_size_of(swm_lane_type(&sink->fold));
    const int64_t plane =
        swm_padded(swm_max(swm_max(columns, tiling->parted), SWM_MOST_LANES) * lane_bytes);
    const bool keeps_rows = sink->kind == SWM_SINK_SAMPLES && tiling->columns < tiling->row_samples;
    tiling->sinks[index].plane_bytes = plane;
    tiling->sinks[index].lanes = reserve(tiling, planes * plane);
    const int64_t parted = swm_sink_folds_columns(sink) ? 1 : pass->channels / tiling->channels;
    const int64_t accumulators = parted * (keeps_rows ? tiling->panel : columns);
    tiling->sinks[index].accumulators =
        reserve(tiling, accumulators * swm_fold_accumulator_bytes(&sink->fold));
}

static void tile_blocks(const swm_pass *pass, swm_tiling *tiling) {
    const swm_block_tile tile =
        pass->operators[0].is->kind == SWM_OPERATOR_MEDIAN
            ? swm_median_tile_of(pass, tiling->samples)
            : swm_block_tile_of(pass, tiling->samples,
                                TRANSFORM_TILE_BYTES / widest_value(pass, true));
    tiling->rows = tile.rows;
    tiling->strip = tiling->columns = tile.columns;
    tiling->granule = tile.granule;
    const int64_t grouped = swm_grouped_frames(pass) / tile.rows * tile.rows;
    tiling->panel = grouped ? grouped : panel_rows(pass, tiling, false);
    reserve_buffers(pass, tiling, tile.columns, tile.values);
    tiling->block_scratch = reserve(tiling, tile.scratch_bytes);
    for (int i = 0; i < pass->sink_count; i++) reserve_for_sink(pass, tiling, i);
}

static void tile_scan(const swm_pass *pass, swm_tiling *tiling) {
    const int64_t kept = swm_shape_scan_tiles(pass, tiling);
    tiling->strip = tiling->columns;
    reserve_buffers(pass, tiling, tiling->columns, 0);
    tiling->block_scratch = reserve(tiling, kept);
    for (int i = 0; i < pass->sink_count; i++) reserve_for_sink(pass, tiling, i);
}

static void tile_ends(const swm_pass *pass, swm_tiling *tiling) {
    const bool is_down = tiling->along_records == SWM_METHOD_ENDS;
    const int64_t width = is_down ? tiling->samples : 1;
    const swm_ends ends = tiling->ends = swm_ends_of(&pass->operators[0], width);
    tiling->rows = is_down ? ends.tile : 1;
    tiling->strip = tiling->columns = is_down ? width : swm_min(ends.tile, tiling->row_samples);
    tiling->panel = panel_rows(pass, tiling, false);
    /* The window's start is less than two tiles, and gives a line more. */
    reserve_buffers(pass, tiling, tiling->columns, (2 * ends.tile + ends.line + 1) * width);
    tiling->ring = reserve(tiling, ends.tiles * ends.line_bytes);
    tiling->prefix = reserve(tiling, 3 * ends.line_bytes);
    for (int i = 0; i < pass->sink_count; i++) reserve_for_sink(pass, tiling, i);
}

/* Each channel should get a few cache lines of results from a strip. */
static int64_t parted_columns(const swm_pass *pass, const swm_tiling *tiling) {
    const int64_t size = widest_value(pass, false);
    int64_t depth = folds_columns(pass) ? swm_max(8 / size, 1) : 1; /* in lines of `size` */
    if (tiling->along_records == SWM_METHOD_RING) depth = swm_max(terms_of(down_of(pass)) / 2, 1);
    if (tiling->along_records == SWM_METHOD_LINES) depth = overlap_of(pass) ? PARTED_ROWS : 2;
    const int64_t samples = swm_clamp(PARTED_TILE_BYTES / (pass->channels * size * depth),
                                      LEAST_PARTED_SAMPLES, INT64_C(2) * SWM_NARROW_BYTES / size);
    return pass->channels * swm_min(swm_round_to_block(samples), pass->samples);
}

static swm_tiling tile_pass(const swm_pass *pass, int64_t joined, bool is_column_major,
                            int64_t parted, bool has_memo) {
    swm_tiling tiling = {.channels = joined ? 1 : pass->channels,
                         .parted = parted,
                         .samples = joined ? joined : pass->samples,
                         .row_samples = joined ? joined : pass->row_samples,
                         .granule = 1};
    if (has_blocks(pass)) {
        (swm_is_scan_pass(pass) ? tile_scan : tile_blocks)(pass, &tiling);
        return tiling;
    }
    tiling.along_records = has_memo ? SWM_METHOD_MEMO : method_along_records(pass, tiling.samples);
    tiling.along_samples = method_along_samples(pass, is_column_major);
    if (tiling.along_records == SWM_METHOD_ENDS || tiling.along_samples == SWM_METHOD_ENDS) {
        tile_ends(pass, &tiling);
        return tiling;
    }
    /* A tile that is parted for a fold has to be worth a call for each channel. */
    const bool is_large =
        is_column_major || is_one_loop(pass, &tiling) || (joined && !swm_can_join(pass));
    const int64_t values = TILE_BYTES / widest_value(pass, false) * (is_large ? 4 : 1);
    const bool has_bands = !is_column_major && goes_in_bands(pass, &tiling, joined);
    tiling.is_unaided = has_bands && !has_maps(pass) &&
                        !swm_may_have_extremes(&pass->sinks[0].fold) &&
                        swm_cpu_fetches_best_alone();
    tiling.columns =
        has_bands
            ? band_tile_columns(&tiling, values)
            : tile_columns(pass, &tiling, wanted_samples(pass, &tiling, values, is_column_major));
    tiling.strip = has_bands ? band_columns(pass, &tiling) : tiling.columns;
    if (parted) {
        tiling.strip = parted_columns(pass, &tiling);
        tiling.columns = has_bands ? swm_min(tiling.columns, tiling.strip) : tiling.strip;
    }
    const int64_t inputs = inputs_of(across_of(pass), tiling.columns);
    int64_t width = swm_max(inputs + swm_max(square_of(pass) - 1, 0), tiling.columns);
    if (swm_needs_table(across_of(pass)))
        width = swm_max(swm_min(width, tiling.samples), tiling.columns);
    const int64_t fitting = swm_max(values / width, 1);
    tiling.rows = has_bands ? BAND_ROWS : swm_round_to_block(tile_rows(pass, &tiling, fitting));
    tiling.chunk = swm_clamp(fitting, SWM_FEW_LINES, SWM_LINES_AT_ONCE);
    tiling.gathers_chunks = !parted && is_long_filter(down_of(pass));
    if (tiling.gathers_chunks) tiling.chunk = swm_max(tiling.chunk, SWM_LINES_AT_ONCE / 2);
    tiling.filters_lines = tiling.gathers_chunks && tiling.along_records == SWM_METHOD_LINES &&
                           swm_is_dense_filter(down_of(pass));
    if (tiling.filters_lines) tiling.rows = SWM_FILTER_CHUNK;
    if (parted)
        tiling.rows = swm_min(tiling.rows, swm_max(swm_round_to_block(fitting), PARTED_ROWS));
    tiling.panel = panel_rows(pass, &tiling, is_column_major);
    reserve_buffers(pass, &tiling, width, values);
    reserve_for_operators(pass, &tiling, swm_min(width, tiling.samples));
    for (int i = 0; i < pass->sink_count; i++) reserve_for_sink(pass, &tiling, i);
    return tiling;
}

swm_tiling swm_tile_pass(const swm_pass *pass, int64_t joined, bool is_column_major) {
    return tile_pass(pass, joined, is_column_major, 0, false);
}

swm_tiling swm_tile_many_channels(const swm_pass *pass) {
    return tile_pass(pass, pass->channels * pass->samples, false, pass->channels, false);
}

swm_tiling swm_tile_with_memo(const swm_pass *pass, const swm_tiling *usual) {
    const bool is_joined = usual->channels < pass->channels;
    return tile_pass(pass, is_joined ? usual->samples : 0, false, usual->parted, true);
}

/* ---- What sharing out needs to know ---- */

static void make_room_for(swm_demands *demands, const swm_tiling *tiling) {
    demands->worker_bytes = swm_max(demands->worker_bytes, tiling->worker_bytes);
    demands->strip = swm_max(demands->strip, tiling->strip);
    if (tiling->parted)
        demands->parted_strips =
            swm_max(demands->parted_strips, swm_divide_up(tiling->row_samples, tiling->strip));
}

static void allow_for_tiling(swm_demands *demands, const swm_pass *pass, const swm_tiling *usual) {
    make_room_for(demands, usual);
    if (swm_cpu_memo_size(pass).job_rows == 0) return;
    const swm_tiling with_memo = swm_tile_with_memo(pass, usual);
    make_room_for(demands, &with_memo);
}

static void allow_for(swm_demands *demands, const swm_pass *pass, int64_t joined) {
    for (int is_column_major = 0; is_column_major < 2; is_column_major++) {
        const swm_tiling tiling = swm_tile_pass(pass, joined, is_column_major);
        allow_for_tiling(demands, pass, &tiling);
    }
}

/* A row of blocks is much more work than others of its size, so fewer are worth a task. */
static void demand_blocks(const swm_pass *pass, swm_demands *demands) {
    const swm_tiling tiling = swm_tile_pass(pass, 0, false);
    const swm_operator *last = &pass->operators[pass->operator_count - 1];
    const int64_t bytes = pass->channels * pass->row_samples * swm_size_of(last->work);
    demands->row_bytes =
        swm_max(demands->row_bytes, swm_times(bytes, 2 + (int64_t)last->effort / 4));
    demands->least_rows = swm_max(tiling.granule > 1 ? 2 * tiling.rows + SWM_BLOCK : tiling.rows,
                                  folds_columns(pass) ? 16 : 1);
}

swm_demands swm_pass_demands(const swm_pass *pass) {
    const int64_t read = swm_times(pass->samples * swm_size_of(pass->inputs[0].encoding),
                                   (int64_t)ceil(step_of(down_of(pass))));
    const int64_t made =
        swm_has_sink(pass, SWM_SINK_STORE) ? pass->row_samples * swm_size_of(pass->row_type) : 0;
    swm_demands demands = {
        .row_bytes = swm_times(swm_level_channels(pass, 0), swm_plus(read, made)),
        .overlap = overlap_of(pass),
        .least_rows = swm_max(folds_columns(pass) ? 256 : 1, 8 * overlap_of(pass)),
        .cuts_columns_first =
            (folds_columns(pass) || overlap_of(pass)) && !swm_has_sink(pass, SWM_SINK_SAMPLES)};
    if (has_blocks(pass))
        (swm_is_scan_pass(pass) ? swm_demand_scan : demand_blocks)(pass, &demands);
    allow_for(&demands, pass, 0);
    if (swm_can_join(pass) || swm_can_interleave(pass))
        allow_for(&demands, pass, pass->channels * pass->samples);
    if (swm_can_join(pass) && has_batches(pass)) allow_for(&demands, pass, INT32_MAX);
    if (swm_can_interleave(pass)) demands.parted_strips = pass->samples;
    return demands;
}

swm_demands swm_many_channel_demands(const swm_pass *pass) {
    const swm_tiling tiling = swm_tile_many_channels(pass);
    swm_demands demands = swm_pass_demands(pass);
    demands.worker_bytes = demands.strip = demands.parted_strips = 0;
    allow_for_tiling(&demands, pass, &tiling);
    return demands;
}
