/* Writes a pass's inputs and expressions as CUDA. */
#include "cuda/writer.h"

static void add_operand(swm_writer *w, const swm_op *op, int number, int index) {
    const swm_operand *operand = &op->operands[index];
    if (index > 0) swm_text_add(w->text, ", ");
    switch (operand->kind) {
    case SWM_OPERAND_NONE: swm_text_add(w->text, "{}"); break;
    case SWM_OPERAND_ENTRY: swm_text_add(w->text, "x[v]"); break;
    case SWM_OPERAND_OP: swm_text_add(w->text, "x%d", operand->op); break;
    case SWM_OPERAND_NUMBER:
        swm_text_add(w->text, "number<%s>(k, %d, %d)", swm_type_name(operand->type), number, index);
        break;
    case SWM_OPERAND_VECTOR: swm_text_add(w->text, "vector%d_%d[v]", number, index); break;
    }
}

/* Whether all values of a run come from neighbouring samples, so that they can be loaded ahead. */
static bool loads_run(const swm_op *op) {
    return op->kind == SWM_OP_LOAD && op->operands[0].kind == SWM_OPERAND_NONE;
}

static bool picks(const swm_pass *pass, const swm_op *op) {
    return op->axis == SWM_SAMPLES && op->operands[0].kind == SWM_OPERAND_VECTOR &&
           swm_input_samples(&pass->inputs[op->index]) <= INT32_MAX;
}

/* Whether it skips the missing values that an earlier op marks among narrow integers. Both at once
 * take half the instructions. */
static bool skips_codes(const swm_op *ops, const swm_op *op) {
    if (!(swm_is_formula(op, "weigh") || swm_is_formula(op, "rank")) ||
        op->operands[0].kind != SWM_OPERAND_OP)
        return false;
    const swm_op *mark = &ops[op->operands[0].op];
    return swm_is_formula(mark, "mark_f32") && swm_type_bytes(mark->formula->input) <= 2;
}

static void add_op(swm_writer *w, const swm_op *ops, int index) {
    const swm_op *op = &ops[index];
    int first = 0, operands = 0;
    swm_text_add(w->text, "        const auto x%d = ", index);
    if (skips_codes(ops, op)) {
        const int mark = op->operands[0].op;
        swm_text_add(w->text, "swm_%s_coded(", op->formula->name);
        for (int i = 0; i < 2; i++) add_operand(w, &ops[mark], w->first_op + mark, i);
        first = 1, operands = SWM_OPERANDS;
    } else if (op->kind == SWM_OP_FORMULA) {
        swm_text_add(w->text, "swm_%s_%s(", op->formula->name, swm_type_name(op->formula->input));
        operands = SWM_OPERANDS;
    } else if (op->kind == SWM_OP_TONE) {
        swm_text_add(w->text, "tone<%s, %s>(k, v, ", swm_type_name(op->type),
                     swm_truth(op->axis == SWM_RECORDS));
        operands = SWM_OPERANDS;
    } else if (op->kind == SWM_OP_ROW_FOLD) {
        swm_text_add(w->text, "(k.folded->of_%d", op->index);
    } else if (loads_run(op)) {
        swm_text_add(w->text, "(run%d[v]", index);
    } else {
        swm_text_add(w->text, "%s<Input%d, %s>(k, v, ",
                     op->kind != SWM_OP_LOAD ? "blanked"
                     : picks(w->pass, op)    ? "picked"
                                             : "looked_up",
                     op->index, swm_truth(op->axis == SWM_RECORDS));
        operands = op->kind == SWM_OP_LOAD ? 1 : 2;
    }
    for (int i = first; i < operands; i++) add_operand(w, op, w->first_op + index, i);
    swm_text_add(w->text, ");\n");
}

static void add_vectors(swm_writer *w, const swm_op *op, int number) {
    for (int i = 0; i < SWM_OPERANDS; i++)
        if (op->operands[i].kind == SWM_OPERAND_VECTOR)
            swm_text_add(
                w->text, "    const auto vector%d_%d = of_samples<%s, N, %s>(k, %d, %d);\n", number,
                i, swm_type_name(op->operands[i].type), swm_truth(w->runs_are_aligned), number, i);
}

swm_type swm_add_expression(swm_writer *w, const char *name, swm_expression expression,
                            swm_type entry) {
    const swm_type result = swm_expression_type(expression, entry);
    swm_text_add(w->text, "struct %s : QuickFormulas {\n", name);
    swm_add_type(w, "Result", result);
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
    for (int i = 0; i < expression.count; i++) add_vectors(w, &expression.ops[i], w->first_op + i);
    swm_text_add(w->text, "    Run<Result, N> y;\n");
    if (swm_finds_narrow_rises(expression))
        swm_text_add(w->text,
                     "    if constexpr (N %% 4 == 0) y = rises_in_words(x, run0, number<%s>(k, %d, "
                     "2));\n    else\n",
                     swm_type_name(entry), w->first_op + 1);
    swm_text_add(w->text, "    EACH (v, N) {\n");
    for (int i = 0; i < expression.count; i++) add_op(w, expression.ops, i);
    if (expression.count)
        swm_text_add(w->text, "        y[v] = x%d;\n", expression.count - 1);
    else
        swm_text_add(w->text, "        y[v] = x[v];\n");
    swm_text_add(w->text, "    }\n    return y;\n}\n};\n");
    w->first_op += expression.count;
    return result;
}

/* With room for sums of a few lengths and shifts. */
static bool samples_fit_a_word(const swm_pass *pass) {
    int64_t most = swm_max(pass->samples, pass->row_samples);
    for (const swm_operator *op = pass->operators; op < pass->operators + pass->operator_count;
         op++)
        if (swm_has_axis(op->axes, SWM_SAMPLES)) most = swm_max(most, op->footprint.terms);
    for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++) {
        const int64_t shift = input->along[SWM_SAMPLES].shift;
        most = swm_max(swm_max(most, swm_input_samples(input)), swm_max(shift, -shift));
    }
    return most < 1 << 28;
}

void swm_begin_header(swm_writer *w) {
    swm_text_add(w->text,
                 "#pragma once\ntypedef %s Sample;\n#include \"cuda/kernels/operands.cuh\"\n",
                 samples_fit_a_word(w->pass) ? "int" : "long long");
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

static void add_input(swm_writer *w, int index, int stride, int alignment, int skew) {
    const swm_input *input = &w->pass->inputs[index];
    swm_text_add(w->text, "struct Input%d {\n", index);
    swm_add_int(w, "INDEX", index);
    swm_add_type(w, "Part", part_type(input->encoding));
    swm_add_type(w, "Decoded", swm_type_decoded(input->encoding));
    swm_add_bool(w, "SWAPS_BYTES", input->big_endian);
    swm_add_bool(w, "IS_PACKED", input->encoding == SWM_I12P);
    swm_add_bool(w, "IS_READ", index > 0 || w->pass->reads_main);
    swm_add_int(w, "SAMPLE_STRIDE", stride);
    swm_add_int(w, "ALIGNMENT", alignment);
    swm_add_int(w, "SKEW", skew);
    swm_add_enum(w, "swm_caching", "CACHING",
                 index == 0 && w->wants_whole_lines ? SWM_CACHE_WHOLE_LINE : SWM_CACHE_PLAINLY);
    swm_add_bool(w, "HAS_ONE_SAMPLE",
                 input->along[SWM_SAMPLES].repeats || swm_input_samples(input) == 1);
    swm_add_bool(w, "IS_SHIFTED_DOWN", swm_is_shifted(&input->along[SWM_RECORDS]));
    swm_add_bool(w, "IS_SHIFTED_ACROSS", swm_is_shifted(&input->along[SWM_SAMPLES]));
    swm_add_bool(w, "HAS_ONE_RECORD", swm_has_one_record(w->pass, input));
    swm_text_add(w->text, "};\n");
}

/* A side input is read in runs, which begin wherever its level's tiles do. */
static void add_side(swm_writer *w, const swm_access *access, int index, int width) {
    const swm_pass *pass = w->pass;
    const swm_input *side = &pass->inputs[index];
    const bool follows_all = side->level == pass->operator_count,
               begins_anywhere = follows_all && swm_resizes_both_ways(pass);
    const int64_t value = swm_type_bytes(side->encoding),
                  first = (follows_all ? swm_column_origin(pass, width) : 0) -
                          side->along[SWM_SAMPLES].shift,
                  samples = first | (begins_anywhere ? 1 : width);
    const int skew = access->side_skews[index];
    add_input(w, index, access->sample_strides[index],
              (int)swm_min(access->side_alignments[index], (samples & -samples) * value),
              skew == SWM_ANY_SKEW || begins_anywhere || width == 1
                  ? SWM_ANY_SKEW
                  : (int)((skew + first * value) & 15));
}

static swm_edge edge_along(const swm_pass *pass, int axis) {
    const swm_operator *op = swm_operator_along(pass, axis);
    return swm_is_resize(op) ? SWM_EDGE_VALID : op->footprint.edge;
}

void swm_add_inputs(swm_writer *w, const swm_access *access, int width) {
    const swm_pass *pass = w->pass;
    add_input(w, 0, access->sample_strides[0], access->source_alignment, SWM_ANY_SKEW);
    for (int i = 1; i < pass->input_count; i++) add_side(w, access, i, width);
    swm_add_bool(w, "IS_RAGGED", pass->samples % width != 0);
    swm_add_bool(w, "HAS_CHANNELS", pass->channels > 1);
    swm_add_bool(w, "HAS_BATCHES", swm_sink_has_batches(&pass->sinks[0]));
    swm_add_enum(w, "swm_edge", "RECORD_EDGE", edge_along(pass, SWM_RECORDS));
    swm_add_enum(w, "swm_edge", "SAMPLE_EDGE", edge_along(pass, SWM_SAMPLES));
}
