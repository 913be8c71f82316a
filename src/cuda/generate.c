#include "cuda/generate.h"

#include "cuda/medians.h"
#include "cuda/writer.h"

static void add_tiling(swm_writer *w, const swm_tiling *tiling) {
    swm_add_enum(w, "swm_loading", "LOADING", tiling->loading);
    swm_add_enum(w, "swm_storing", "STORING", tiling->storing);
    swm_add_enum(w, "swm_stacking", "STACKING", tiling->stacking);
    swm_add_enum(w, "swm_inner_axes", "INNER_AXES", tiling->inner_axes);
    swm_add_bool(w, "HAS_SLICES", tiling->slices > 1);
    swm_add_int(w, "BLOCK_THREADS", swm_threads_in_block(tiling));
    swm_add_int(w, "TEAMS", tiling->teams);
    swm_add_bool(w, "HAS_SPARE_TEAMS", w->pass->channels > 1 && w->pass->channels % tiling->teams);
    swm_add_int(w, "JOINED_CHANNELS", (int)swm_max(tiling->joined_channels, 1));
    swm_add_int(w, "ACROSS", tiling->across);
    swm_add_int(w, "ROWS", tiling->rows);
    swm_add_int(w, "GROUPS", tiling->groups);
    swm_add_int(w, "WIDTH", tiling->width);
    swm_add_int(w, "LANES", tiling->lanes);
    swm_add_int(w, "SHARERS", tiling->sharers);
    swm_add_int(w, "TERM_SHARERS", tiling->term_sharers);
    swm_add_int(w, "TERMS_IN_FLIGHT", tiling->terms_in_flight);
    swm_add_int(w, "TERM_RUN", tiling->term_run);

    swm_add_int(w, "TINY_PITCH", tiling->tiny_pitch);
    swm_add_int(w, "FULL_GROUPS", tiling->full_groups);
    swm_add_int(w, "FULL_LOADS", tiling->full_loads);
    swm_add_int(w, "RESULT_GROUPS", tiling->result_groups);
    swm_add_int(w, "TERM_SPAN", tiling->term_span);
    swm_add_int(w, "RESULT_SPAN", tiling->result_span);
    swm_add_bool(w, "PADS", tiling->pads);
    swm_add_int(w, "COLUMN_HALO", tiling->column_halo);
    swm_add_int(w, "COLUMN_OVERLAP", tiling->column_overlap);
    swm_add_int(w, "COLUMN_ADVANCE", tiling->column_advance);
    swm_add_int(w, "STORE_PITCH", tiling->store_pitch);
    swm_add_int(w, "STORE_UNIT", tiling->store_unit);
    swm_add_bool(w, "FETCHES_LATER_TILE", tiling->fetches_later_tile);
    swm_add_bool(w, "READS_AHEAD", tiling->reads_ahead);
    swm_add_bool(w, "HAS_STRIPES", tiling->stripe > 1);
    swm_add_bool(w, "ROWS_ADJOIN", tiling->rows_adjoin);
    swm_add_bool(w, "STEPS_DOWN", tiling->steps_down);
    swm_add_bool(w, "STEPS_ACROSS", tiling->steps_across);
    swm_add_bool(w, "MAY_MERGE_LAST", tiling->may_merge_last);
    swm_add_int(w, "RESIDENT", tiling->resident);
    swm_add_int(w, "EXCHANGE_BYTES", tiling->exchange_bytes);
    swm_add_int(w, "RING_AT", tiling->ring_at);
    swm_add_int(w, "RING_BYTES", tiling->ring_bytes);
    swm_add_int(w, "STAGING_AT", tiling->staging_at);
    swm_add_int(w, "TEAM_BYTES", tiling->team_bytes);
}

/* Gives the operator's output type. */
static swm_type add_operator(swm_writer *w, const char *name, const swm_operator *op,
                             swm_type input, const swm_tiling *tiling) {
    const swm_type output = op->axes ? op->output : input;
    const bool may_overflow = op->reduction == SWM_MEAN && !swm_type_is_integer(input);
    swm_text_add(w->text, "struct %s {\n", name);
    swm_add_enum(w, "swm_walk", "WALK", swm_walk_of(op));
    swm_add_enum(w, "swm_reduction", "REDUCTION", op->reduction);
    swm_add_int(w, "TERMS", swm_compiled_terms(op));
    swm_add_int(w, "HEADROOM_BITS",
                may_overflow ? ilogb(swm_mean_headroom(op->footprint.terms)) : 0);
    const bool is_staged = tiling->stages_terms && op->axes;
    swm_add_int(w, "STAGED_STEP", is_staged ? (int)op->footprint.step : 0);
    swm_add_int(w, "STAGED_TERMS", is_staged ? (int)op->footprint.terms : 0);
    swm_add_int(w, "PHASE_TAPS", op->axes ? tiling->phase_taps : 0);
    const bool has_strip = tiling->strip_taps && op->axes == SWM_AXIS_RECORDS;
    swm_add_int(w, "STRIP_STEP", has_strip ? (int)op->footprint.step : 0);
    swm_add_int(w, "STRIP_TAPS", has_strip ? tiling->strip_taps : 0);
    swm_add_bool(w, "HAS_ONE_SUM",
                 has_strip && op->footprint.terms <=
                                  (op->footprint.step == 1 ? tiling->strip_taps : SWM_FEW_TERMS));
    swm_add_int(w, "FEW_TERMS",
                swm_resizes_gently(w->pass) && op->footprint.terms <= SWM_GENTLE_TERMS
                    ? (int)op->footprint.terms
                    : 0);
    swm_add_int(w, "AFTER", swm_trails_by_runs(op) ? (int)op->footprint.after : 0);
    swm_add_bool(w, "IS_WEIGHTED", swm_is_weighted(op));
    swm_add_bool(w, "HAS_MANY_TERMS",
                 swm_is_fir(op) && op->footprint.terms / tiling->lanes > SWM_FEW_TERMS);
    swm_add_type(w, "Input", input);
    swm_add_type(w, "Work", op->axes ? op->work : input);
    swm_add_int(w, "PAIRED_TERMS", (int)op->paired_terms);
    swm_add_type(w, "Output", op->paired_terms ? swm_type_real(output) : output);
    swm_add_type(w, "Result", output);
    swm_text_add(w->text, "};\n");
    return output;
}

static void add_variety(swm_writer *w, const swm_operator *op, const swm_tiling *tiling) {
    swm_text_add(w->text, "struct Variety {\n");
    swm_add_int(w, "SIZE", op ? op->neighbourhood.size : 0);
    swm_add_bool(w, "TRAILS", op && swm_trails(op));
    if (op) {
        const swm_neighbourhood *variety = &op->neighbourhood;
        swm_add_bool(w, "FITS_REGISTERS", swm_compares_in_registers(op));
        swm_add_bool(w, "STAGES_CELLS", tiling->stages_cells);
        swm_add_bool(w, "IS_CROSS", variety->is_cross);
        swm_add_bool(w, "BLANKS_EDGE", variety->blanks_edge);
        swm_add_bool(w, "HAS_NODATA", variety->has_nodata);
        swm_add_bool(w, "COUNTS_OTHERS", variety->count == SWM_VARIETY_OTHERS);
        swm_add_bool(w, "COUNTS_DIFFERENT", variety->count == SWM_VARIETY_DIFFERENT);
        swm_add_bool(w, "ELECTS", variety->count == SWM_MAJORITY);
        swm_add_type(w, "Input", op->input);
        swm_add_type(w, "Output", op->output);
    }
    swm_text_add(w->text, "};\n");
}

/* See kernels/rounds.cuh. */
static void add_rounds(swm_writer *w, swm_rounds rounds) {
    swm_add_int(w, "LENGTH", rounds.length);
    swm_add_int(w, "THREADS", rounds.threads);
    swm_add_int(w, "TERM_SPAN", rounds.term_span);
    swm_add_int(w, "RESULT_SPAN", rounds.result_span);
    swm_add_int(w, "VALUES", rounds.length ? swm_own_values(&rounds) : 0);
    swm_add_bool(w, "WANTS_GAPS", rounds.pads);
    swm_add_int(w, "ROUNDS", rounds.radices.count);
    swm_text_add(w->text, "static constexpr int RADICES[] = {");
    for (int i = 0; i < rounds.radices.count; i++)
        swm_text_add(w->text, "%d, ", rounds.radices.of[i]);
    swm_text_add(w->text, "1};\n");
}

static void add_block(swm_writer *w, const swm_operator *op) {
    const swm_footprint *f = &op->footprint;
    swm_add_type(w, "Complex", op->work);
    swm_add_type(w, "Tap", op->transform.has_complex_taps ? op->work : swm_type_real(op->work));
    swm_add_bool(w, "HAS_TAPS", op->taps);
    swm_add_bool(w, "HAS_AFTER", op->transform.after);
    swm_add_int(w, "TERMS", (int)(f->is_block ? f->terms : op->transform.length));
    swm_add_int(w, "KEPT", (int)(f->is_block ? f->per : op->transform.length));
}

/* An operator's place in the pass names its struct. Others than transforms have a LENGTH of 0. */
static void add_transforms(swm_writer *w, const swm_access *access) {
    const swm_pass *pass = w->pass;
    for (int i = 0; i < SWM_PASS_OPERATORS; i++) {
        const swm_operator *op = &pass->operators[i];
        const bool transforms = i < pass->operator_count && swm_is_fourier(op);
        swm_text_add(w->text, "struct Transform%d {\n", i);
        swm_add_int(w, "INDEX", i);
        add_rounds(w, transforms ? swm_rounds_in_tile(pass, op) : (swm_rounds){0});
        if (transforms) add_block(w, op);
        swm_add_bool(w, "IS_INVERSE", transforms && op->transform.is_inverse);
        swm_text_add(w->text, "};\n");
    }
    const swm_operator *first = pass->operators;
    const bool has_even_starts =
        swm_pass_reshapes(pass)
            ? !first->frames.cuts_records && (first->frames.step | first->frame_samples) % 2 == 0
            : pass->samples % 2 == 0;
    swm_add_bool(w, "TAKES_PAIRS", swm_takes_pairs(pass));
    swm_add_bool(w, "PAIRS_ARE_ALIGNED",
                 has_even_starts && pass->reads_main && access->near == SWM_NEAR_SAMPLES &&
                     access->source_alignment >= 2 * swm_type_bytes(pass->inputs[0].encoding));
    swm_add_bool(w, "HAS_FRAMES", swm_pass_reshapes(pass));
    swm_add_bool(w, "CUTS_RECORDS",
                 swm_pass_reshapes(pass) && pass->operators[0].frames.cuts_records);
}

/* The kernels know three levels by name. Those that the pass lacks are empty. */
static void add_levels(swm_writer *w, const swm_tiling *tiling) {
    const swm_pass *pass = w->pass;
    const swm_operator *variety = swm_neighbourhood_of(pass);
    const swm_expression empty = {0};
    const int last = pass->operator_count;
    const bool counts_bytes = tiling->counting[0].binning == SWM_BIN_BY_BYTE;
    swm_add_bool(w, "COUNTS_BYTES", counts_bytes);
    swm_type type = swm_add_expression(w, "Head", counts_bytes ? empty : pass->levels[0],
                                       swm_type_decoded(pass->inputs[0].encoding));
    swm_add_int(w, "OPEN_ROWS", swm_open_rows(pass));
    swm_add_bool(w, "SPARES_CACHE", swm_open_rows(pass) || swm_only_feeds_peaks(pass));
    type = add_operator(w, "AlongRecords", swm_down(pass), type, tiling);
    type = swm_add_expression(w, "Middle", last > 1 ? pass->levels[1] : empty,
                              last > 1 ? pass->operators[0].output : type);
    add_operator(w, "AlongSamples", swm_across(pass), type, tiling);
    add_variety(w, variety, tiling);
    w->runs_are_aligned =
        swm_column_origin(pass, tiling->width) % tiling->width == 0 && !swm_resizes_both_ways(pass);
    swm_add_expression(w, "Tail", last > 0 ? pass->levels[last] : empty,
                       last > 0 ? pass->operators[last - 1].output : type);
}

/* A macro that calls its argument for each of `count` numbered things. */
static void add_list(swm_writer *w, const char *name, const char *prefix, int count) {
    swm_text_add(w->text, "#define %s(X)", name);
    for (int i = 0; i < count; i++) swm_text_add(w->text, " X(%s%d)", prefix, i);
    swm_text_add(w->text, "\n");
}

static void add_row_folds(swm_writer *w) {
    const swm_pass *pass = w->pass;
    for (int i = 0; i < pass->row_fold_count; i++) {
        swm_text_add(w->text, "struct RowFold%d {\n", i);
        swm_add_enum(w, "swm_reduction", "REDUCTION", pass->row_folds[i].fold.reduction);
        swm_add_type(w, "Output", pass->row_folds[i].fold.output);
        swm_add_bool(w, "SKIPS_NAN", pass->row_folds[i].fold.skips_nan);
        swm_add_expression(w, "Expression", pass->row_folds[i].expression, pass->row_type);
        swm_text_add(w->text, "};\n");
    }
    add_list(w, "ROW_FOLDS", "", pass->row_fold_count);
}

/* Whether it is the search of `crossing`. */
static bool seeks_rise(const swm_pass *pass, const swm_sink *sink) {
    const swm_expression last = sink->expression.count ? sink->expression : pass->levels[0];
    return pass->operator_count == 0 && last.count > 0 &&
           swm_is_formula(&last.ops[last.count - 1], "rises");
}

static void add_sink(swm_writer *w, int index, int alignment, const swm_tiling *tiling) {
    const swm_counting *counting = &tiling->counting[index];
    const swm_pass *pass = w->pass;
    const swm_sink *sink = &pass->sinks[index];
    swm_text_add(w->text, "struct Sink%d {\n", index);
    swm_add_int(w, "INDEX", index);
    swm_add_enum(w, "swm_sinking", "SINKING", swm_sinking_of(sink));
    swm_add_type(w, "Input", sink->input);
    swm_add_bool(w, "SKIPS_NAN", sink->fold.skips_nan);
    if (swm_folds(sink)) {
        swm_add_enum(w, "swm_reduction", "REDUCTION", sink->fold.reduction);
        swm_add_type(w, "Output", sink->fold.output);
        swm_add_bool(w, "IS_PACKED", swm_folds_packed(pass, sink, tiling->loading));
        swm_add_bool(w, "SEEKS_RISE", seeks_rise(pass, sink));
        swm_add_bool(w, "HAS_PACKED_FLAGS",
                     swm_finds_narrow_rises(pass->levels[0]) && tiling->width % 4 == 0);
        swm_add_bool(w, "HAS_SHORT_TALLY", swm_has_short_tally(pass, sink));
    } else if (sink->kind == SWM_SINK_HISTOGRAM) {
        swm_add_enum(w, "swm_binning", "BINNING", counting->binning);
        swm_add_int(w, "COUNTERS", counting->counters);
        swm_add_int(w, "COUNTERS_AT", counting->at);
        swm_add_int(w, "PEAK_COLUMN", sink->counts_peaks ? sink->peak_column : -1);
        swm_add_int(w, "CHANNEL_COLUMN", SWM_PEAK_CHANNEL_COLUMN);
    } else {
        swm_add_int(w, "ALIGNMENT", alignment);
        swm_add_bool(w, "FEEDS_PEAKS", sink->feeds_peaks);
    }
    const bool counts_bytes = counting->binning == SWM_BIN_BY_BYTE;
    const swm_type entry = counts_bytes ? pass->inputs[0].encoding : pass->row_type;
    swm_add_expression(w, "Expression", sink->expression, entry);
    if (counts_bytes) swm_add_expression(w, "Formula", pass->levels[0], entry);
    swm_text_add(w->text, "};\n");
}

static void add_sinks(swm_writer *w, const swm_access *access, const swm_tiling *tiling) {
    for (int i = 0; i < w->pass->sink_count; i++)
        add_sink(w, i, access->result_alignments[i], tiling);
    add_list(w, "SINKS", "Sink", w->pass->sink_count);
    swm_text_add(w->text, "#define MERGES %d\n", swm_merge_shared_bytes(w->pass) > 0);
}

void swm_generate_pass(const swm_pass *pass, const swm_access *access, const swm_tiling *tiling,
                       swm_text *text) {
    const int row_bytes = tiling->tile_columns * swm_type_bytes(pass->inputs[0].encoding);
    swm_writer w = {text, pass, 0, .runs_are_aligned = true,
                    .wants_whole_lines = tiling->reads_ahead && row_bytes <= SWM_GPU_CACHE_LINE};
    swm_begin_header(&w);
    add_tiling(&w, tiling);
    swm_add_inputs(&w, access, tiling->width);
    add_levels(&w, tiling);
    add_transforms(&w, access);
    swm_add_median(&w, access, tiling);
    add_row_folds(&w);
    add_sinks(&w, access, tiling);
    if (swm_neighbourhood_of(pass)) swm_text_add(text, "#define HAS_NEIGHBOURHOOD\n");
    swm_text_add(text, "#define RESIZES %d\n#define HAS_LONG_WINDOW %d\n",
                 swm_operator_that(pass, SWM_WALK_RESIZE) != NULL,
                 swm_operator_that(pass, SWM_WALK_LONG_WINDOW) != NULL);
}

/* For the kernels that take one value at a time through one operator. */
static void add_values(swm_writer *w, const swm_access *access) {
    const swm_pass *pass = w->pass;
    swm_begin_header(w);
    swm_add_inputs(w, access, 1);
    swm_add_expression(w, "Head", pass->levels[0], swm_type_decoded(pass->inputs[0].encoding));
    swm_add_expression(w, "Tail", pass->levels[1], pass->operators[0].output);
    add_sinks(w, access, &(swm_tiling){0});
    swm_add_bool(w, "GOES_DOWN", pass->operators[0].axes == SWM_AXIS_RECORDS);
}

void swm_generate_scan(const swm_pass *pass, const swm_access *access,
                       const swm_scan_tiling *tiling, swm_text *text) {
    const swm_scan *scan = pass->operators[0].scan;
    swm_writer w = {text, pass, .wants_whole_lines = tiling->transposes && tiling->sharers == 1};
    add_values(&w, access);
    swm_add_enum(&w, "swm_scan_kind", "KIND", scan->kind);
    swm_add_int(&w, "SECTIONS", scan->section_count);
    int high_sections = 0;
    for (int k = 0; k < scan->section_count; k++)
        high_sections |= (scan->sections[k].b1 == 0 && scan->sections[k].b2 == 0) << k;
    swm_add_int(&w, "HIGH_SECTIONS", high_sections);
    swm_add_int(&w, "KEPT_RUNS", tiling->kept_runs);
    swm_add_bool(&w, "TRANSPOSES", tiling->transposes);
    swm_add_bool(&w, "STORES", swm_has_sink(pass, SWM_SINK_STORE));
    swm_add_int(&w, "SHARERS", tiling->sharers);
    swm_add_int(&w, "THREADS", tiling->threads);
    swm_add_int(&w, "RESIDENT", tiling->resident);
    swm_text_add(text, "#define GOES_BOTH_WAYS %d\n", scan->padding > 0);
}

void swm_generate_legs(const swm_pass *pass, const swm_access *access, const swm_legs *legs,
                       swm_text *text) {
    const swm_operator *op = &pass->operators[0];
    swm_writer w = {text, pass, .first_op = 0};
    add_values(&w, access);
    add_block(&w, op);
    swm_add_int(&w, "BLOCK_LENGTH", (int)swm_points_of(op));
    swm_add_bool(&w, "IS_REAL", swm_takes_pairs(pass));
    swm_add_bool(&w, "PAIRS_BLOCKS", swm_legs_pair_blocks(op));
    swm_add_int(&w, "UNFOLDING_AT", (int)legs->twiddles);
    swm_add_int(&w, "HALO", op->footprint.is_block ? 0 : (int)op->footprint.terms - 1);
    swm_add_bool(&w, "IS_ONE_WIDE",
                 op->axes == SWM_AXIS_SAMPLES || pass->channels * pass->samples == 1);
    for (int i = 0; i < legs->count; i++) {
        const swm_leg *leg = &legs->of[i];
        swm_text_add(text, "struct Leg%d {\n", i);
        add_rounds(&w, leg->rounds);
        swm_add_int(&w, "HELD", swm_held_values(&leg->rounds));
        swm_add_int(&w, "DONE", leg->done);
        swm_add_int(&w, "INNER_AT", leg->inner_at);
        swm_add_int(&w, "OUTER_AT", leg->outer_at);
        swm_add_bool(&w, "IS_INVERSE", leg->is_inverse);
        swm_add_bool(&w, "IS_FIRST", i == 0);
        swm_add_bool(&w, "IS_LAST", i + 1 == legs->count);
        swm_add_bool(&w, "TURNS_BACK", leg->turns_back);
        swm_add_bool(&w, "WEIGHS",
                     op->transform.after && op->footprint.is_block && i + 1 == legs->count);
        swm_text_add(text, "};\n");
    }
    add_list(&w, "LEGS", "", legs->count);
}
