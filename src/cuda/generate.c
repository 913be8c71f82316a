#include "cuda/generate.h"

#include "cuda/traits.h"

typedef struct writer {
    swm_text *text;
    int lanes;   /* that share the terms of a result */
    int next_op; /* ops are numbered through the chains, in the order of the pass */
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

static void add_operands(writer *w, const swm_op *op) {
    const char *type = swm_type_name(op->formula->operand);
    const int number = w->next_op++;
    if (op->operands == SWM_OPERANDS_PER_SAMPLE)
        swm_text_add(w->text, "k.of_sample<%s>(%d), %s{}", type, number, type);
    else if (op->operands == SWM_OPERANDS_PER_RECORD)
        swm_text_add(w->text, "k.high_of_record<%s>(), k.low_of_record<%s>()", type, type);
    else
        swm_text_add(w->text, "k.a<%s>(%d), k.b<%s>(%d)", type, number, type, number);
}

static swm_type chain_output(const swm_chain *chain, swm_type input) {
    return chain->count ? chain->ops[chain->count - 1].formula->output : input;
}

static bool takes_sample(const swm_chain *chain) {
    for (int i = 0; i < chain->count; i++)
        if (chain->ops[i].operands == SWM_OPERANDS_PER_SAMPLE) return true;
    return false;
}

static void add_chain(writer *w, const char *name, const swm_chain *chain, swm_type input) {
    swm_text_add(w->text, "static DEVICE %s %s(%s x0, const Operands &k) {\n",
                 swm_type_name(chain_output(chain, input)), name, swm_type_name(input));
    for (int i = 0; i < chain->count; i++) {
        const swm_formula *formula = chain->ops[i].formula;
        swm_text_add(w->text, "    const auto x%d = swm_%s_%s(x%d, ", i + 1, formula->name,
                     swm_type_name(formula->input), i);
        add_operands(w, &chain->ops[i]);
        swm_text_add(w->text, ");\n");
    }
    swm_text_add(w->text, "    return x%d;\n}\n", chain->count);
}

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

static swm_edge edge_of(const swm_pass *pass, const swm_slide *slide) {
    if (pass->variety.size) return SWM_EDGE_NEAREST;
    return swm_is_window(slide) || slide->kind == SWM_SLIDE_GATHER ? slide->edge : SWM_EDGE_VALID;
}

static void add_source(writer *w, const swm_pass *pass, const swm_access *access, int width) {
    const swm_sink_kind kind = pass->sinks[0].kind;
    add_type(w, "Part", part_type(pass->encoding));
    add_type(w, "Decoded", swm_type_decoded(pass->encoding));
    add_bool(w, "SWAPS_BYTES", pass->big_endian);
    add_bool(w, "IS_PACKED", pass->encoding == SWM_I12P);
    add_bool(w, "SAMPLES_ADJOIN", access->near == SWM_NEAR_SAMPLES);
    add_bool(w, "IS_RAGGED", pass->samples % width != 0);
    add_bool(w, "HAS_CHANNELS", pass->channels > 1);
    add_bool(w, "HAS_BATCHES", kind == SWM_SINK_GROUPS || kind == SWM_SINK_CYCLE);
    add_int(w, "SOURCE_ALIGNMENT", access->source_alignment);
    add_enum(w, "swm_edge", "RECORD_EDGE", edge_of(pass, &pass->along_records));
    add_enum(w, "swm_edge", "SAMPLE_EDGE", edge_of(pass, &pass->along_samples));
    add_bool(w, "HEAD_TAKES_SAMPLE", takes_sample(&pass->head));
    add_bool(w, "MIDDLE_TAKES_SAMPLE", takes_sample(&pass->middle));
}

/* Gives the slide's output type. */
static swm_type add_slide(writer *w, const char *name, const swm_slide *slide, swm_type input) {
    const swm_type output = slide->kind ? slide->output : input;
    swm_text_add(w->text, "struct %s {\n", name);
    add_enum(w, "swm_walk", "WALK", swm_walk_of(slide));
    add_enum(w, "swm_reduction", "REDUCTION", slide->reduction);
    add_int(w, "TERMS", swm_compiled_terms(slide));
    add_bool(w, "IS_WEIGHTED", swm_is_weighted(slide));
    add_bool(w, "HAS_MANY_TERMS",
             swm_is_fir(slide) && swm_most_terms(slide) / w->lanes > SWM_FEW_TERMS);
    add_type(w, "Input", input);
    add_type(w, "Work", slide->kind ? slide->work : input);
    add_type(w, "Output", output);
    swm_text_add(w->text, "};\n");
    return output;
}

static void add_variety(writer *w, const swm_variety *variety) {
    swm_text_add(w->text, "struct Variety {\n");
    add_int(w, "SIZE", variety->size);
    if (variety->size) {
        add_bool(w, "FITS_REGISTERS", variety->size <= SWM_LARGEST_REGISTER_VARIETY);
        add_bool(w, "IS_CROSS", variety->is_cross);
        add_bool(w, "BLANKS_EDGE", variety->blanks_edge);
        add_bool(w, "HAS_NODATA", variety->has_nodata);
        add_bool(w, "COUNTS_OTHERS", variety->count == SWM_VARIETY_OTHERS);
        add_bool(w, "COUNTS_DIFFERENT", variety->count == SWM_VARIETY_DIFFERENT);
        add_type(w, "Input", variety->input);
        add_type(w, "Output", variety->output);
    }
    swm_text_add(w->text, "};\n");
}

static void add_stages(writer *w, const swm_pass *pass) {
    swm_type type = swm_type_decoded(pass->encoding);
    add_chain(w, "head", &pass->head, type);
    type = chain_output(&pass->head, type);
    add_type(w, "Headed", type);
    add_int(w, "OPEN_ROWS", swm_open_rows(pass));
    type = add_slide(w, "AlongRecords", &pass->along_records, type);
    add_chain(w, "middle", &pass->middle, type);
    type = add_slide(w, "AlongSamples", &pass->along_samples, chain_output(&pass->middle, type));
    add_variety(w, &pass->variety);
    add_chain(w, "tail", &pass->tail, pass->variety.size ? pass->variety.output : type);
    add_type(w, "Row", pass->row_type);
}

static void add_sink(writer *w, const swm_pass *pass, int index, int alignment, int bins_at) {
    const swm_sink *sink = &pass->sinks[index];
    swm_text_add(w->text, "struct Sink%d {\n", index);
    add_int(w, "INDEX", index);
    add_enum(w, "swm_sinking", "SINKING", swm_sinking_of(sink));
    add_type(w, "Input", sink->input);
    if (swm_folds(sink)) {
        add_enum(w, "swm_reduction", "REDUCTION", sink->fold.reduction);
        add_type(w, "Output", sink->fold.output);
    } else if (sink->kind == SWM_SINK_HISTOGRAM) {
        add_bool(w, "SHARES_BINS", swm_shares_bins(pass, sink));
        add_int(w, "BINS_AT", bins_at);
        add_int(w, "PEAK_COLUMN", sink->peak_column);
        add_int(w, "CHANNEL_COLUMN", SWM_PEAK_CHANNEL_COLUMN);
    } else {
        add_int(w, "ALIGNMENT", alignment);
        add_bool(w, "FEEDS_PEAKS", sink->feeds_peaks);
    }
    add_chain(w, "chain", &sink->chain, pass->row_type);
    swm_text_add(w->text, "};\n");
}

void swm_generate_pass(const swm_pass *pass, const swm_access *access, const swm_tiling *tiling,
                       swm_text *text) {
    writer w = {text, tiling->lanes, 0};
    bool merges = false;
    add_tiling(&w, tiling);
    add_source(&w, pass, access, tiling->width);
    add_stages(&w, pass);
    for (int i = 0; i < pass->sink_count; i++) {
        add_sink(&w, pass, i, access->result_alignments[i], tiling->bins_at[i]);
        merges |= swm_folds(&pass->sinks[i]);
    }
    swm_text_add(text, "#define SINKS(X)");
    for (int i = 0; i < pass->sink_count; i++) swm_text_add(text, " X(Sink%d)", i);
    swm_text_add(text, "\n#define MERGES %d\n#define RESIZES %d\n#define HAS_LONG_WINDOW %d\n",
                 merges, swm_slide_that(pass, SWM_WALK_RESIZE) != NULL,
                 swm_slide_that(pass, SWM_WALK_LONG_WINDOW) != NULL);
}
