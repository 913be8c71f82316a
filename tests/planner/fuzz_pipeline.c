#include "fuzz_pipeline.h"

#include "base/sizes.h"
#include "base/types.h"
#include "plan/program.h"
#include "system/memory.h"

#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <string.h>

int64_t fuzz_programs;

/* ---- Expressions ---- */

/* What has been met on the way through a pass. */
typedef struct walk {
    const swm_pass *pass;
    int level;
    swm_type type;
    int row_folds; /* that are known by now */
    int ops;
    unsigned loaded; /* a bit for each input */
} walk;

static void check_operand(const walk *w, const swm_op *ops, int index, swm_operand operand) {
    const int64_t samples = swm_level_samples(w->pass, w->level);
    if (operand.kind == SWM_OPERAND_ENTRY) assert(operand.type == w->type);
    if (operand.kind == SWM_OPERAND_OP)
        assert(0 <= operand.op && operand.op < index && ops[operand.op].type == operand.type);
    if (operand.kind == SWM_OPERAND_VECTOR && samples > 0)
        (void)((const volatile char *)operand.vector)[samples * swm_type_bytes(operand.type) - 1];
}

static void check_op(walk *w, const swm_op *op) {
    const swm_operand *operands = op->operands;
    if (op->kind == SWM_OP_FORMULA) {
        assert(operands[0].type == op->formula->input && op->type == op->formula->output);
        for (int i = 1; i < SWM_OPERANDS; i++)
            assert(!operands[i].kind || operands[i].type == op->formula->operand);
        return;
    }
    if (op->kind == SWM_OP_TONE) {
        assert(op->axis != SWM_CHANNELS && swm_type_is_complex(op->type));
        return;
    }
    if (op->kind == SWM_OP_ROW_FOLD) {
        assert(op->index < w->row_folds && op->type == w->pass->row_folds[op->index].fold.output);
        return;
    }
    assert(op->index < w->pass->input_count);
    const swm_input *input = &w->pass->inputs[op->index];
    const bool is_displaced = operands[0].kind != SWM_OPERAND_NONE;
    assert(input->level == w->level && (!is_displaced || operands[0].type == SWM_I64));
    if (is_displaced || op->kind == SWM_OP_BLANK)
        assert(op->axis != SWM_CHANNELS && swm_is_shifted(&input->along[op->axis]) &&
               !input->along[op->axis].repeats);
    if (op->kind == SWM_OP_BLANK) {
        assert(operands[1].type == op->type);
        return;
    }
    assert(op->index > 0 && op->type == swm_type_decoded(input->encoding));
    w->loaded |= 1U << op->index;
}

/* Gives the type of its result. */
static swm_type walk_expression(walk *w, swm_expression expression) {
    for (int i = 0; i < expression.count; i++) {
        for (int k = 0; k < SWM_OPERANDS; k++)
            check_operand(w, expression.ops, i, expression.ops[i].operands[k]);
        check_op(w, &expression.ops[i]);
    }
    w->ops += expression.count;
    return swm_expression_type(expression, w->type);
}

/* ---- Operators and sinks ---- */

static void walk_operator(walk *w, const swm_operator *op) {
    const swm_footprint *f = &op->footprint;
    assert(op->input == w->type && f->terms >= 1 && f->step >= 1);
    assert(op->is->kind != SWM_OPERATOR_WINDOW || f->step == 1);
    assert(op->is->kind != SWM_OPERATOR_GROUP || f->terms <= SWM_SMALL_GROUP);
    assert(f->edge != SWM_EDGE_VALID || f->before == 0 || f->is_block);
    assert(f->edge != SWM_EDGE_WRAP || op->axes == SWM_AXIS_SAMPLES);
    assert(op->reduction != SWM_MEAN || op->work == SWM_I32 || op->work == op->output);
    w->type = op->output;
    w->level++;
}

static void check_pair(const swm_operator *down, const swm_operator *across) {
    const int64_t terms = across->footprint.terms;
    if (across->is->kind == SWM_OPERATOR_TRANSFORM) {
        assert(across->axes == SWM_AXIS_SAMPLES);
        assert(
            down->is->kind == SWM_OPERATOR_FRAMES ||
            (down->is == across->is && down->axes == across->axes && down->work == across->work));
        return;
    }
    assert(down->axes == SWM_AXIS_RECORDS && across->axes == SWM_AXIS_SAMPLES);
    if (across->is->kind == SWM_OPERATOR_RESIZE) {
        assert(down->is->kind == SWM_OPERATOR_RESIZE && down->work == across->work &&
               4 * swm_resize_most_taps(across->resize) <= SWM_FUSED_RESIZE_SAMPLES);
        return;
    }
    if (across->is->kind == SWM_OPERATOR_FIR) {
        assert(down->is == across->is && swm_max(terms, down->footprint.terms) <= SWM_FUSED_FIR);
        return;
    }
    assert(across->is->kind == SWM_OPERATOR_WINDOW);
    assert(down->is->kind == SWM_OPERATOR_GROUP
               ? terms <= SWM_SHORT_WINDOW
               : down->is->kind == SWM_OPERATOR_WINDOW &&
                     down->footprint.terms <= SWM_FUSED_RECORD_WINDOW &&
                     terms <= SWM_FUSED_SAMPLE_WINDOW);
}

static void check_sink(walk *w, const swm_sink *sink) {
    const swm_pass *pass = w->pass;
    assert(sink->input == walk_expression(w, sink->expression));
    if (sink->kind == SWM_SINK_STORE)
        assert(sink->result.type == sink->input && sink->result.samples == pass->row_samples);
    else if (sink->kind <= SWM_SINK_CHANNELS)
        assert(sink->fold.input == sink->input);
    assert(pass->sink_count == 1 || swm_sinks_can_share(sink, &pass->sinks[0]));
    assert(!swm_sink_has_batches(sink) || !swm_operator_along(pass, SWM_RECORDS)->axes);
    assert(!swm_sink_folds_columns(sink) || pass->row_fold_count == 0);
    if (sink->kind == SWM_SINK_PEAKS || sink->counts_peaks)
        assert(w->ops == 0 && pass->operator_count == 0 && pass->inputs[0].source > 0 &&
               !pass->inputs[0].is_transposed);
    assert(swm_slot_bytes(sink) >= 0);
}

/* ---- Passes ---- */

static void check_input(const swm_program *program, const swm_pass *pass, const swm_input *input) {
    const swm_source *source = &program->sources[input->source];
    const swm_shape shape =
        input->is_transposed ? swm_transposed_shape(source->shape) : source->shape;
    assert(source->pass < pass - program->passes && input->encoding == shape.type);
    assert(input->lag >= 0 && input->level <= pass->operator_count);
    const swm_sink *sink = &pass->sinks[0];
    int64_t lengths[] = {0, sink->kind == SWM_SINK_CHANNELS ? sink->period : pass->channels,
                         swm_level_samples(pass, input->level)};
    const swm_axis_view *across = &pass->inputs[0].along[SWM_CHANNELS];
    if (input->level == 0 && swm_pass_reshapes(pass) && pass->operators[0].frames.cuts_records &&
        across->stop - across->first != pass->channels) {
        lengths[SWM_SAMPLES] = pass->channels;
        lengths[SWM_CHANNELS] = 1;
    }
    for (int axis = SWM_CHANNELS; axis < SWM_AXES; axis++) {
        const swm_axis_view *along = &input->along[axis];
        const int64_t length = along->stop - along->first;
        assert(length == 0 || along->stop <= swm_length_of(shape, axis));
        if (axis == SWM_SAMPLES && input == pass->inputs && !pass->reads_main) continue;
        assert(along->repeats ? length >= 1 : swm_is_shifted(along) || length >= lengths[axis]);
    }
    const swm_axis_view *down = &input->along[SWM_RECORDS];
    const bool has_groups = swm_operator_along(pass, SWM_RECORDS)->footprint.is_group;
    assert(down->first <= down->stop);
    if (has_groups || sink->kind == SWM_SINK_CYCLE || sink->kind == SWM_SINK_CHANNELS)
        assert(!swm_is_shifted(down));
    assert(!has_groups || input->level == 0 || down->repeats);
}

static void check_pass(const swm_program *program, const swm_pass *pass) {
    const swm_input *main = &pass->inputs[0];
    assert(pass->input_count >= 1 && pass->input_count <= SWM_PASS_INPUTS);
    for (int i = 0; i < pass->input_count; i++) check_input(program, pass, &pass->inputs[i]);
    assert(main->level == 0 && !main->along[SWM_RECORDS].repeats);
    for (int axis = 0; axis < SWM_AXES; axis++) assert(!swm_is_shifted(&main->along[axis]));
    walk w = {pass, .type = swm_type_decoded(main->encoding), .loaded = 1};
    w.type = walk_expression(&w, pass->levels[0]);
    for (int i = 0; i < pass->operator_count; i++) {
        walk_operator(&w, &pass->operators[i]);
        w.type = walk_expression(&w, pass->levels[i + 1]);
    }
    assert(w.type == pass->row_type);
    if (pass->operator_count == 2) check_pair(&pass->operators[0], &pass->operators[1]);
    assert(pass->row_fold_count == 0 || pass->operator_count == 0);
    for (; w.row_folds < pass->row_fold_count; w.row_folds++) {
        assert(pass->row_folds[w.row_folds].kind == SWM_SINK_SAMPLES);
        check_sink(&w, &pass->row_folds[w.row_folds]);
    }
    assert(pass->sink_count >= 1 && pass->sink_count <= SWM_PASS_SINKS);
    for (int i = 0; i < pass->sink_count; i++) check_sink(&w, &pass->sinks[i]);
    assert(w.ops <= SWM_PASS_OPS && w.loaded == (1U << pass->input_count) - 1);
    const swm_footprint *down = &swm_operator_along(pass, SWM_RECORDS)->footprint;
    assert(pass->records == SWM_UNKNOWN || pass->rows == SWM_UNKNOWN ||
           pass->rows == swm_footprint_results(down, pass->records, true));
}

static void check_axes(const swm_output *output) {
    for (int axis = 0; axis < SWM_AXES; axis++) {
        const swm_ruler ruler = output->rulers[axis];
        assert(isfinite(ruler.start) && isfinite(ruler.step) && swm_unit_symbol(ruler.unit));
        assert(ruler.step != 0 ? swm_has_axis(output->shape.axes, axis) : !ruler.unit);
        assert(swm_has_axis(output->periodic_axes, axis) == (output->periods[axis] > 0));
        assert(!isnan(swm_output_coordinate(output, axis, 1)));
    }
}

static void check_program(const swm_program *program) {
    int writers[SWM_MOST_OUTPUTS] = {0};
    for (int i = 0; i < program->pass_count; i++) {
        const swm_pass *pass = &program->passes[i];
        check_pass(program, pass);
        for (const swm_sink *sink = pass->sinks; sink < pass->sinks + pass->sink_count; sink++) {
            if (sink->output >= 0) writers[sink->output]++;
            const swm_shape *shape = sink->output < 0 ? &program->sources[sink->source].shape
                                                      : &program->graph.outputs[sink->output].shape;
            assert(!memcmp(&sink->result, shape, sizeof *shape));
            assert(sink->output >= 0 || program->sources[sink->source].last_reader > i);
        }
    }
    for (int i = 0; i < program->graph.output_count; i++) {
        assert(writers[i] == 1);
        check_axes(&program->graph.outputs[i]);
    }
}

/* ---- One input ---- */

static bool any_can_follow(const swm_operator *first, const swm_operator *second) {
    (void)first, (void)second;
    return true;
}

static bool short_rows_fold(int64_t samples, int value_bytes) {
    return samples * value_bytes <= 4000;
}

const swm_fusion fuzz_fusions[2] = {{.can_follow = any_can_follow},
                                    {any_can_follow, .can_fold_rows = short_rows_fold}};

static swm_layout layout_of(const uint8_t *settings) {
    static const int64_t lengths[] = {SWM_UNKNOWN, 0, 1, 3, 3, 100, 1000, INT64_C(1) << 26};
    swm_shape shape = {(swm_type)(settings[0] % SWM_INPUT_TYPES),
                       SWM_AXIS_SAMPLES | (settings[2] % 8 ? SWM_AXIS_RECORDS : 0), 1, 1,
                       llabs(lengths[settings[1] % 8])};
    if (shape.axes & SWM_AXIS_RECORDS) shape.records = lengths[settings[1] / 8 % 8];
    if (shape.axes & SWM_AXIS_RECORDS && settings[1] >= 128)
        shape = swm_with_length(shape, SWM_CHANNELS, 3);
    return (swm_layout){.size = sizeof(swm_layout), .shape = shape};
}

static void set_axes(swm_options *options, int choice) {
    static const swm_ruler rulers[][SWM_AXES] = {
        {{SWM_NO_UNIT, 0, 0}},
        {{SWM_SECONDS, 0, 1e-3}, {SWM_METRES, 0, 1}, {SWM_METRES, 100, -2}},
        {{SWM_SECONDS, -1, 1e-3}},
        {{SWM_SECONDS, 1e9, 1e-300}, {SWM_NO_UNIT, 0, 1e300}, {SWM_HERTZ, 90, -1}}};
    memcpy(options->rulers, rulers[choice], sizeof options->rulers);
    options->samples_are_separate = choice == 2;
    options->axis_names[SWM_SAMPLES] = choice == 1 ? "x" : NULL;
    options->why_no_ruler[SWM_SAMPLES] = choice == 2 ? "%s is no format" : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < FUZZ_SETTINGS) return 0;
    static const cf32 values[100];
    const swm_binding bindings[] = {{"a", SWM_I16, 3, values}, {"b", SWM_CF32, 100, values}};
    swm_options options = SWM_OPTIONS_INIT;
    options.bindings = bindings;
    options.binding_count = SWM_COUNT(bindings);
    options.has_nodata = data[0] >= 192;
    options.is_packed = data[0] / 32 % 4 == 3;
    set_axes(&options, data[2] / 8 % 4);
    const swm_layout layout = layout_of(data);
    char *text = strndup((const char *)data + FUZZ_SETTINGS, size - FUZZ_SETTINGS);
    swm_program *program = NULL;
    swm_error error = {0};
    const swm_status status = swm_program_create(text, &layout, &options, &program, &error);
    free(text);
    if (status != SWM_OK) {
        assert(!program && error.status == status && error.message[0]);
        return 0;
    }
    const swm_fusion *fusion = data[2] >= 192 ? NULL : &fuzz_fusions[data[2] % 2];
    assert(swm_program_fuse(program, fusion, &error) == SWM_OK);
    check_program(program);
    swm_text explained = {0};
    swm_program_explain(program, &explained);
    swm_free(explained.chars);
    swm_program_destroy(program);
    fuzz_programs++;
    return 0;
}
