#include "cuda/generate.h"

#include "cuda/traits.h"

typedef struct writer {
    swm_text *text;
    const swm_pass *pass;
    int first_op; /* of the next expression: ops are numbered in the order of swm_expression_at */
} writer;

static const char *truth(bool condition) { return condition ? "true" : "false"; }

static void add_int(writer *w, const char *name, int value) {
    swm_text_add(w->text, "static constexpr int %s = %d;\n", name, value);
}

static void add_bool(writer *w, const char *name, bool value) {
    swm_text_add(w->text, "static constexpr bool %s = %s;\n", name, truth(value));
}

static void add_enum(writer *w, const char *type, const char *name, unsigned value) {
    swm_text_add(w->text, "static constexpr %s %s = (%s)%u;\n", type, name, type, value);
}

static void add_type(writer *w, const char *name, swm_type type) {
    swm_text_add(w->text, "typedef %s %s;\n", swm_type_name(type), name);
}

/* ---- Expressions: see kernels/operands.cuh ---- */

static void add_operand(writer *w, const swm_op *op, int number, int index) {
    const swm_operand *operand = &op->operands[index];
    if (index > 0) swm_text_add(w->text, ", ");
    switch (operand->kind) {
    case SWM_OPERAND_NONE: swm_text_add(w->text, "{}"); break;
    case SWM_OPERAND_ENTRY: swm_text_add(w->text, "x[v]"); break;
    case SWM_OPERAND_OP: swm_text_add(w->text, "x%d", operand->op); break;
    case SWM_OPERAND_NUMBER:
        swm_text_add(w->text, "number<%s>(k, %d, %d)", swm_type_name(operand->type), number, index);
        break;
    case SWM_OPERAND_VECTOR:
        swm_text_add(w->text, "of_sample<%s>(k, v, %d, %d)", swm_type_name(operand->type), number,
                     index);
        break;
    }
}

/* Whether all values of a run come from neighbouring samples, so that they can be loaded ahead. */
static bool loads_run(const swm_op *op) {
    return op->kind == SWM_OP_LOAD && op->operands[0].kind == SWM_OPERAND_NONE;
}

static void add_op(writer *w, const swm_op *op, int index) {
    int operands = 0;
    swm_text_add(w->text, "        const auto x%d = ", index);
    if (op->kind == SWM_OP_FORMULA) {
        swm_text_add(w->text, "swm_%s_%s(", op->formula->name, swm_type_name(op->formula->input));
        operands = SWM_OPERANDS;
    } else if (op->kind == SWM_OP_ROW_FOLD) {
        swm_text_add(w->text, "(k.folded->of_%d", op->index);
    } else if (loads_run(op)) {
        swm_text_add(w->text, "(run%d[v]", index);
    } else {
        swm_text_add(w->text, "%s<Input%d, %s>(k, v, ",
                     op->kind == SWM_OP_LOAD ? "looked_up" : "blanked", op->index,
                     truth(op->axis == SWM_RECORDS));
        operands = op->kind == SWM_OP_LOAD ? 1 : 2;
    }
    for (int i = 0; i < operands; i++) add_operand(w, op, w->first_op + index, i);
    swm_text_add(w->text, ");\n");
}

/* Gives the type of its result. */
static swm_type add_expression(writer *w, const char *name, swm_expression expression,
                               swm_type entry) {
    const swm_type result = swm_expression_type(expression, entry);
    swm_text_add(w->text, "struct %s {\n", name);
    add_type(w, "Result", result);
    swm_text_add(w->text, "template <int N> struct Loads {\n");
    for (int i = 0; i < expression.count; i++)
        if (loads_run(&expression.ops[i]))
            swm_text_add(w->text, "    SideLoad<Input%d, N> run%d;\n", expression.ops[i].index, i);
    swm_text_add(w->text, "    template <class K> DEVICE void start(const K &k) {\n");
    for (int i = 0; i < expression.count; i++)
        if (loads_run(&expression.ops[i])) swm_text_add(w->text, "        run%d.start(k);\n", i);
    swm_text_add(w->text,
                 "    }\n};\ntemplate <int N, class K>\nstatic DEVICE Run<Result, N> of(const "
                 "Run<%s, N> &x, const Loads<N> &loads, const K &k) {\n",
                 swm_type_name(entry));
    for (int i = 0; i < expression.count; i++)
        if (loads_run(&expression.ops[i]))
            swm_text_add(w->text, "    const auto run%d = loads.run%d.finish(k);\n", i, i);
    swm_text_add(w->text, "    Run<Result, N> y;\n    EACH (v, N) {\n");
    for (int i = 0; i < expression.count; i++) add_op(w, &expression.ops[i], i);
    if (expression.count)
        swm_text_add(w->text, "        y[v] = x%d;\n", expression.count - 1);
    else
        swm_text_add(w->text, "        y[v] = x[v];\n");
    swm_text_add(w->text, "    }\n    return y;\n}\n};\n");
    w->first_op += expression.count;
    return result;
}

/* ---- The rest ---- */

static void add_tiling(writer *w, const swm_tiling *tiling) {
    add_enum(w, "swm_loading", "LOADING", tiling->loading);
    add_enum(w, "swm_storing", "STORING", tiling->storing);
    add_int(w, "TEAMS", tiling->teams);
    add_int(w, "ACROSS", tiling->across);
    add_int(w, "ROWS", tiling->rows);
    add_int(w, "GROUPS", tiling->groups);
    add_int(w, "WIDTH", tiling->width);
    add_int(w, "LANES", tiling->lanes);
    add_int(w, "SHARERS", tiling->sharers);
    add_int(w, "TERM_SHARERS", tiling->term_sharers);
    add_int(w, "TERMS_IN_FLIGHT", tiling->terms_in_flight);
    add_int(w, "TERM_RUN", tiling->term_run);

    add_int(w, "TINY_PITCH", tiling->tiny_pitch);
    add_int(w, "FULL_GROUPS", tiling->full_groups);
    add_int(w, "COLUMN_HALO", tiling->column_halo);
    add_int(w, "COLUMN_ADVANCE", tiling->column_advance);
    add_int(w, "STORE_PITCH", tiling->store_pitch);
    add_int(w, "STORE_UNIT", tiling->store_unit);
    add_bool(w, "HAS_STRIPES", tiling->stripe > 1);
    add_bool(w, "ROWS_ADJOIN", tiling->rows_adjoin);
    add_bool(w, "STEPS_DOWN", tiling->steps_down);
    add_bool(w, "STEPS_ACROSS", tiling->steps_across);
    add_bool(w, "MAY_MERGE_LAST", tiling->may_merge_last);
    add_int(w, "RESIDENT", tiling->resident);
    add_int(w, "EXCHANGE_BYTES", tiling->exchange_bytes);
    add_int(w, "RING_AT", tiling->ring_at);
    add_int(w, "RING_BYTES", tiling->ring_bytes);
    add_int(w, "STAGING_AT", tiling->staging_at);
    add_int(w, "TEAM_BYTES", tiling->team_bytes);
}

/* The type of a value in memory, or of each half of a complex one. */
static swm_type part_type(swm_type encoding) {
    switch (encoding) {
    case SWM_CI8: return SWM_I8;
    case SWM_CU8: return SWM_U8;
    case SWM_CI16:
    case SWM_I12P: return SWM_I16;
    default: return swm_type_real(encoding);
    }
}

static void add_input(writer *w, int index, bool adjoins, int alignment) {
    const swm_input *input = &w->pass->inputs[index];
    swm_text_add(w->text, "struct Input%d {\n", index);
    add_int(w, "INDEX", index);
    add_type(w, "Part", part_type(input->encoding));
    add_type(w, "Decoded", swm_type_decoded(input->encoding));
    add_bool(w, "SWAPS_BYTES", input->big_endian);
    add_bool(w, "IS_PACKED", input->encoding == SWM_I12P);
    add_bool(w, "IS_READ", index > 0 || w->pass->reads_main);
    add_bool(w, "SAMPLES_ADJOIN", adjoins);
    add_int(w, "ALIGNMENT", alignment);
    add_bool(w, "HAS_ONE_SAMPLE",
             input->along[SWM_SAMPLES].repeats || swm_input_samples(input) == 1);
    add_bool(w, "IS_SHIFTED_DOWN", swm_is_shifted(&input->along[SWM_RECORDS]));
    add_bool(w, "HAS_ONE_RECORD",
             input->along[SWM_RECORDS].repeats && w->pass->sinks[0].kind != SWM_SINK_CHANNELS);
    swm_text_add(w->text, "};\n");
}

/* Of the runs that a side input is read in, which begin wherever its level's tiles do. */
static int side_alignment(const swm_pass *pass, const swm_access *access, int index, int width) {
    const swm_input *side = &pass->inputs[index];
    const bool follows_all = side->level == pass->operator_count;
    const int64_t origin = !follows_all                  ? 0
                           : swm_resizes_both_ways(pass) ? 1
                                                         : swm_column_origin(pass, width);
    const int64_t samples = (origin - side->along[SWM_SAMPLES].shift) | width;
    return (int)swm_min(access->side_alignments[index],
                        (samples & -samples) * swm_type_bytes(side->encoding));
}

static swm_edge edge_along(const swm_pass *pass, int axis) {
    const swm_operator *op = swm_operator_along(pass, axis);
    return swm_is_resize(op) ? SWM_EDGE_VALID : op->footprint.edge;
}

static void add_inputs(writer *w, const swm_access *access, int width) {
    const swm_pass *pass = w->pass;
    add_input(w, 0, access->near == SWM_NEAR_SAMPLES, access->source_alignment);
    for (int i = 1; i < pass->input_count; i++)
        add_input(w, i, access->sides_adjoin >> i & 1, side_alignment(pass, access, i, width));
    add_bool(w, "IS_RAGGED", pass->samples % width != 0);
    add_bool(w, "HAS_CHANNELS", pass->channels > 1);
    add_bool(w, "HAS_BATCHES", swm_sink_has_batches(&pass->sinks[0]));
    add_enum(w, "swm_edge", "RECORD_EDGE", edge_along(pass, SWM_RECORDS));
    add_enum(w, "swm_edge", "SAMPLE_EDGE", edge_along(pass, SWM_SAMPLES));
}

/* Gives the operator's output type. */
static swm_type add_operator(writer *w, const char *name, const swm_operator *op, swm_type input,
                             int lanes) {
    const swm_type output = op->axes ? op->output : input;
    const bool may_overflow = op->reduction == SWM_MEAN && !swm_type_is_integer(input);
    swm_text_add(w->text, "struct %s {\n", name);
    add_enum(w, "swm_walk", "WALK", swm_walk_of(op));
    add_enum(w, "swm_reduction", "REDUCTION", op->reduction);
    add_int(w, "TERMS", swm_compiled_terms(op));
    add_int(w, "HEADROOM_BITS", may_overflow ? ilogb(swm_mean_headroom(op->footprint.terms)) : 0);
    add_bool(w, "IS_WEIGHTED", swm_is_weighted(op));
    add_bool(w, "HAS_MANY_TERMS", swm_is_fir(op) && op->footprint.terms / lanes > SWM_FEW_TERMS);
    add_type(w, "Input", input);
    add_type(w, "Work", op->axes ? op->work : input);
    add_type(w, "Output", output);
    swm_text_add(w->text, "};\n");
    return output;
}

static void add_variety(writer *w, const swm_operator *op) {
    swm_text_add(w->text, "struct Variety {\n");
    add_int(w, "SIZE", op ? op->neighbourhood.size : 0);
    if (op) {
        const swm_neighbourhood *variety = &op->neighbourhood;
        add_bool(w, "FITS_REGISTERS", variety->size <= SWM_LARGEST_REGISTER_VARIETY);
        add_bool(w, "IS_CROSS", variety->is_cross);
        add_bool(w, "BLANKS_EDGE", variety->blanks_edge);
        add_bool(w, "HAS_NODATA", variety->has_nodata);
        add_bool(w, "COUNTS_OTHERS", variety->count == SWM_VARIETY_OTHERS);
        add_bool(w, "COUNTS_DIFFERENT", variety->count == SWM_VARIETY_DIFFERENT);
        add_bool(w, "ELECTS", variety->count == SWM_MAJORITY);
        add_type(w, "Input", op->input);
        add_type(w, "Output", op->output);
    }
    swm_text_add(w->text, "};\n");
}

/* The kernels know three levels by name. Those that the pass lacks are empty. */
static void add_levels(writer *w, int lanes) {
    const swm_pass *pass = w->pass;
    const swm_operator *variety = swm_neighbourhood_of(pass);
    const swm_expression empty = {0};
    const int last = pass->operator_count;
    swm_type type =
        add_expression(w, "Head", pass->levels[0], swm_type_decoded(pass->inputs[0].encoding));
    add_int(w, "OPEN_ROWS", swm_open_rows(pass));
    type = add_operator(w, "AlongRecords", swm_down(pass), type, lanes);
    type = add_expression(w, "Middle", last > 1 ? pass->levels[1] : empty, type);
    type = add_operator(w, "AlongSamples", swm_across(pass), type, lanes);
    add_variety(w, variety);
    add_expression(w, "Tail", last > 0 ? pass->levels[last] : empty,
                   variety ? variety->output : type);
}

static void add_row_folds(writer *w) {
    const swm_pass *pass = w->pass;
    for (int i = 0; i < pass->row_fold_count; i++) {
        swm_text_add(w->text, "struct RowFold%d {\n", i);
        add_enum(w, "swm_reduction", "REDUCTION", pass->row_folds[i].fold.reduction);
        add_type(w, "Output", pass->row_folds[i].fold.output);
        add_bool(w, "SKIPS_NAN", pass->row_folds[i].fold.skips_nan);
        add_expression(w, "Expression", pass->row_folds[i].expression, pass->row_type);
        swm_text_add(w->text, "};\n");
    }
    swm_text_add(w->text, "#define ROW_FOLDS(X)");
    for (int i = 0; i < pass->row_fold_count; i++) swm_text_add(w->text, " X(%d)", i);
    swm_text_add(w->text, "\n");
}

static void add_sink(writer *w, int index, int alignment, int bins_at) {
    const swm_pass *pass = w->pass;
    const swm_sink *sink = &pass->sinks[index];
    swm_text_add(w->text, "struct Sink%d {\n", index);
    add_int(w, "INDEX", index);
    add_enum(w, "swm_sinking", "SINKING", swm_sinking_of(sink));
    add_type(w, "Input", sink->input);
    add_bool(w, "SKIPS_NAN", sink->fold.skips_nan);
    if (swm_folds(sink)) {
        add_enum(w, "swm_reduction", "REDUCTION", sink->fold.reduction);
        add_type(w, "Output", sink->fold.output);
    } else if (sink->kind == SWM_SINK_HISTOGRAM) {
        add_bool(w, "SHARES_BINS", swm_shares_bins(pass, sink));
        add_int(w, "BINS_AT", bins_at);
        add_int(w, "PEAK_COLUMN", sink->counts_peaks ? sink->peak_column : -1);
        add_int(w, "CHANNEL_COLUMN", SWM_PEAK_CHANNEL_COLUMN);
    } else {
        add_int(w, "ALIGNMENT", alignment);
        add_bool(w, "FEEDS_PEAKS", sink->feeds_peaks);
    }
    add_expression(w, "Expression", sink->expression, pass->row_type);
    swm_text_add(w->text, "};\n");
}

void swm_generate_pass(const swm_pass *pass, const swm_access *access, const swm_tiling *tiling,
                       swm_text *text) {
    writer w = {text, pass, 0};
    bool merges = false;
    add_tiling(&w, tiling);
    add_inputs(&w, access, tiling->width);
    add_levels(&w, tiling->lanes);
    add_row_folds(&w);
    for (int i = 0; i < pass->sink_count; i++) {
        add_sink(&w, i, access->result_alignments[i], tiling->bins_at[i]);
        merges |= swm_folds(&pass->sinks[i]);
    }
    swm_text_add(text, "#define SINKS(X)");
    for (int i = 0; i < pass->sink_count; i++) swm_text_add(text, " X(Sink%d)", i);
    swm_text_add(text, "\n#define MERGES %d\n#define RESIZES %d\n#define HAS_LONG_WINDOW %d\n",
                 merges, swm_operator_that(pass, SWM_WALK_RESIZE) != NULL,
                 swm_operator_that(pass, SWM_WALK_LONG_WINDOW) != NULL);
}
