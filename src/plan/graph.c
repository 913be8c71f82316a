/* Reads the text, lowers each term against the data that reaches it, and lists the outputs. */
#include "plan/graph.h"

#include "base/error.h"
#include "stages/missing.h"

#include <string.h>

typedef struct builder {
    swm_graph *graph;
    swm_lowering lowering;
    swm_listing **end;
} builder;

static void list(builder *b, swm_span text, swm_data data, int depth) {
    swm_listing line = {text, data.node, data.has_missing, data.code, .depth = depth};
    memcpy(line.meanings, data.meanings, sizeof line.meanings);
    *b->end = swm_script_copy(&b->graph->script, &line, sizeof line, 0);
    if (*b->end) b->end = &(*b->end)->next;
}

static void add_output(builder *b, swm_span name, swm_data data) {
    swm_graph *graph = b->graph;
    for (int i = 0; i < graph->output_count; i++)
        if (swm_span_is(name, graph->outputs[i].name))
            swm_script_fail(&graph->script, SWM_ERROR_PIPELINE, name,
                            "two outputs are named '%.*s'; give this one another name",
                            SWM_QUOTE(name));
    if (graph->output_count == SWM_MOST_OUTPUTS)
        swm_script_fail(&graph->script, SWM_ERROR_PIPELINE, name,
                        "a pipeline has at most %d outputs", SWM_MOST_OUTPUTS);
    const char *copy = swm_script_copy(&graph->script, name.at, name.length, 1);
    if (!copy) return;
    const swm_shape shape = data.node->shape;
    graph->outputs[graph->output_count] =
        (swm_output){.name = copy,
                     .shape = shape,
                     .record_bytes = shape.channels * shape.samples * swm_type_bytes(shape.type),
                     .columns = swm_columns_of(data.node),
                     .has_nodata = data.has_missing,
                     .nodata = data.has_missing ? data.code : 0,
                     .holds_codes = data.holds_codes};
    memcpy(graph->output_meanings[graph->output_count], data.meanings, sizeof data.meanings);
    swm_output_node(&b->lowering.nodes, data.node, graph->output_count++);
}

static void describe_axes(swm_output *output, const swm_meaning *const *meanings) {
    swm_grid *grids[] = {&output->record_grid, &output->channel_grid, &output->sample_grid};
    for (int axis = 0; axis < SWM_AXES; axis++) {
        const unsigned flag = output->shape.axes & 1U << axis;
        const swm_meaning *m = flag ? meanings[axis] : &swm_no_meaning;
        *grids[axis] = m->grid;
        output->rulers[axis] = m->ruler;
        output->axis_names[axis] = m->name;
        output->periods[axis] = m->period;
        output->period_starts[axis] = m->lowest;
        output->separate_axes |= m->is_separate ? flag : 0;
        output->binned_axes |= m->is_binned ? flag : 0;
        output->spectral_axes |= m->is_spectral ? flag : 0;
        output->periodic_axes |= m->period != 0 ? flag : 0;
    }
}

static void lower_branch(builder *b, const swm_branch *branch, swm_data data, int depth) {
    b->lowering.nodes.branch++;
    for (const swm_term *term = branch->terms; term; term = term->next) {
        data = swm_evaluate_data(&b->lowering, term, data);
        list(b, term->whole, data, depth);
    }
    if (!branch->branches) add_output(b, branch->name, data);
    for (const swm_branch *inner = branch->branches; inner; inner = inner->next) {
        list(b, inner->name, (swm_data){0}, depth);
        lower_branch(b, inner, data, depth + 1);
    }
}

/* Of a value that the type can hold, once it is rounded if that is a float. */
static bool can_hold(swm_type type, double value) {
    const swm_number number = swm_number_of(value);
    swm_scalar held;
    if (swm_type_is_integer(type))
        return number.is_integer && swm_integer_scalar(type, number.integer, &held);
    return swm_type_real(type) == SWM_F64 || !isfinite(value) || isfinite((f32)value);
}

static swm_status check_codes(swm_type type, const swm_options *options, swm_error *error) {
    if (options->has_nodata && !can_hold(type, options->nodata))
        return swm_fail(error, SWM_ERROR_ARGUMENT,
                        "the nodata value is %.17g, which %s cannot hold", options->nodata,
                        swm_type_name(type));
    if (options->is_packed && (!isfinite(options->scale) || options->scale == 0))
        return swm_fail(
            error, SWM_ERROR_ARGUMENT,
            "the scale of the packed values is %g; it must be a finite number other than 0",
            options->scale);
    if (options->is_packed && !isfinite(options->offset))
        return swm_fail(error, SWM_ERROR_ARGUMENT,
                        "the offset of the packed values is %g; it must be a finite number",
                        options->offset);
    return SWM_OK;
}

static swm_status check_rulers(const swm_options *options, swm_error *error) {
    for (int axis = 0; axis < SWM_AXES; axis++) {
        const swm_ruler ruler = options->rulers[axis];
        if (!swm_unit_symbol(ruler.unit))
            return swm_fail(error, SWM_ERROR_ARGUMENT, "%d is no swm_unit", (int)ruler.unit);
        if (ruler.step != 0 &&
            !(isfinite(ruler.start) && isnormal(ruler.step) && isnormal(1 / ruler.step)))
            return swm_fail(error, SWM_ERROR_ARGUMENT,
                            "the %s have a start of %g and a step of %g; both must be finite, and "
                            "so must the rate",
                            swm_axis_name(axis), ruler.start, ruler.step);
    }
    return SWM_OK;
}

static const char *kept_text(swm_script *script, const char *text) {
    return text && *text ? swm_script_copy(script, text, (int64_t)strlen(text), 1) : NULL;
}

static const swm_meaning *meaning_of_input(swm_graph *graph, const swm_options *options, int axis) {
    const unsigned flag = graph->input.shape.axes & 1U << axis;
    if (!flag) return &swm_no_meaning;
    swm_script *script = &graph->script;
    swm_meaning m = {
        {flag, 0, 1}, .name = kept_text(script, options->axis_names[axis]), .made_of = flag};
    if (options->rulers[axis].step != 0)
        m.ruler = options->rulers[axis];
    else
        m.is_separate = axis == SWM_SAMPLES && options->samples_are_separate;
    m.fault = kept_text(script, options->why_no_ruler[axis]);
    m.is_spectral = swm_is_frequency(m.ruler.unit);
    const swm_meaning *kept = swm_script_copy(script, &m, sizeof m, 0);
    return kept ? kept : &swm_no_meaning;
}

static swm_data unpacked(builder *b, swm_data data, double scale, double offset) {
    static const char words[] = "unpacked";
    swm_nodes *nodes = &b->lowering.nodes;
    data = swm_missing_as_nan(nodes, data);
    const swm_node *x = swm_converted_node(
        nodes, data.node,
        swm_type_is_complex(data.node->shape.type) ? swm_type_complex(data.working) : data.working);
    const swm_node *gain = swm_float_node(nodes, data.working, scale);
    data.node =
        swm_formula_node(nodes, "scale", x, gain, swm_float_node(nodes, data.working, offset));
    data.holds_codes = false;
    list(b, (swm_span){words, sizeof words - 1}, data, 0);
    return data;
}

static swm_data data_of_input(builder *b, const swm_options *options) {
    const swm_node *input = b->lowering.nodes.first;
    const swm_type part = swm_type_real(input->shape.type);
    swm_data data = {
        input, .working = part == SWM_F32 || swm_type_bits(part) <= 16 ? SWM_F32 : SWM_F64,
        .has_missing = options->has_nodata,
        .code = part == SWM_F32 ? (f32)options->nodata : options->nodata, .holds_codes = true};
    for (int axis = 0; axis < SWM_AXES; axis++)
        data.meanings[axis] = b->graph->meanings[axis] = meaning_of_input(b->graph, options, axis);
    b->graph->has_missing = data.has_missing;
    b->graph->code = data.code;
    return options->is_packed ? unpacked(b, data, options->scale, options->offset) : data;
}

swm_status swm_graph_build(swm_graph *graph, const char *text, const swm_layout *input,
                           const swm_options *options, swm_error *error) {
    *graph = (swm_graph){.script.error = error, .input = *input};
    swm_script *script = &graph->script;
    const size_t length = strnlen(text, SWM_MOST_TEXT + 1);
    if (length > SWM_MOST_TEXT)
        return swm_fail(error, SWM_ERROR_PIPELINE,
                        "a pipeline has at most %d KiB of text; bind long vectors as @name",
                        SWM_MOST_TEXT >> 10);
    SWM_TRY(check_codes(swm_type_decoded(input->shape.type), options, error));
    SWM_TRY(check_rulers(options, error));
    script->text = swm_script_copy(script, text, (int64_t)length, 1);
    builder b = {
        graph,
        {swm_nodes_of(script, input->shape), options, input->shape.type, .evaluate = swm_evaluate},
        &graph->listing};
    const swm_branch *root = script->status == SWM_OK ? swm_parse(script, script->text) : NULL;
    if (root) lower_branch(&b, root, data_of_input(&b, options), 0);
    graph->nodes = b.lowering.nodes;
    if (script->status == SWM_OK && options->split_above > 0 &&
        input->shape.samples > options->split_above)
        swm_graph_stand_upright(graph);
    for (int i = 0; i < graph->output_count; i++)
        describe_axes(&graph->outputs[i], graph->output_meanings[i]);
    return script->status;
}

double swm_graph_effort(const swm_graph *graph, double records) {
    double steps = 0;
    for (const swm_node *node = graph->nodes.first; node; node = node->next) {
        if (node->kind != SWM_NODE_OPERATOR) continue;
        const swm_node *x = node->inputs[0];
        const double read = x->shape.records == SWM_UNKNOWN
                                ? fmin(records / x->count.divisor, x->count.most)
                                : (double)x->shape.records;
        steps += read * (double)(x->shape.channels * x->shape.samples) * node->op.effort;
    }
    return steps;
}
