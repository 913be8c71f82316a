/* A program in words. */
#include "base/sizes.h"
#include "base/types.h"
#include "plan/program.h"
#include "stages/units.h"

#include <inttypes.h>
#include <string.h>

/* ---- Stages ---- */

enum { SHAPE_COLUMN = 42, LONGEST_TERM = 60 };

/* Bins, and frequencies with no unit, say no more than the stage's own text. */
static void add_meaning(swm_text *text, const swm_meaning *m) {
    const swm_ruler ruler = m->ruler;
    if (m->is_separate) swm_text_add(text, " (separate)");
    if (ruler.step == 0 || (ruler.unit == SWM_NO_UNIT && !m->grid.source)) return;
    swm_text_add(text, " (every %s", swm_write_quantity(ruler.step, ruler.unit).chars);
    if (ruler.start != 0)
        swm_text_add(text, " from %s", swm_write_quantity(ruler.start, ruler.unit).chars);
    if (m->period != 0)
        swm_text_add(text, ", wrapping round to %s",
                     swm_write_quantity(m->lowest, ruler.unit).chars);
    swm_text_add(text, ")");
}

static void add_length(swm_text *text, int64_t length, const char *unit, bool *is_first) {
    swm_text_add(text, *is_first ? "  " : " x ");
    if (length == SWM_UNKNOWN)
        swm_text_add(text, "? %ss", unit);
    else
        swm_text_add(text, "%" PRId64 " %s%s", length, unit, length == 1 ? "" : "s");
    *is_first = false;
}

/* `line` is where the line began. */
static void add_shape(swm_text *text, size_t line, swm_shape shape, bool big_endian,
                      const swm_meaning *const *meanings) {
    static const char *const words[] = {"record", "channel", "sample"};
    const int gap = (int)swm_max(SHAPE_COLUMN - (int64_t)(text->length - line), 2);
    swm_text_add(text, "%*s%s%s", gap, "", swm_type_name(shape.type), big_endian ? "be" : "");
    bool is_first = true;
    for (int axis = 0; axis < SWM_AXES; axis++) {
        if (!swm_has_axis(shape.axes, axis)) continue;
        add_length(text, swm_length_of(shape, axis), words[axis], &is_first);
        add_meaning(text, meanings[axis]);
    }
    if (is_first) swm_text_add(text, "  one value");
}

static void end_line(swm_text *text, bool has_missing, double code) {
    if (has_missing) swm_text_add(text, ", missing where %.17g", code);
    swm_text_add(text, "\n");
}

/* On one line, without its comments. */
static void add_term(swm_text *text, swm_span term) {
    char line[LONGEST_TERM + 2];
    int length = 0, i = 0;
    for (; i < term.length && length < LONGEST_TERM; i++) {
        if (term.at[i] == '#') i += (int)strcspn(term.at + i, "\r\n");
        const bool is_blank = term.at[i] <= ' ';
        if (length > 0 && line[length - 1] == ' ' && strchr(",)]", term.at[i])) length--;
        if (!is_blank || (length > 0 && !strchr(" ([", line[length - 1])))
            line[length++] = (char)(is_blank ? ' ' : term.at[i]);
    }
    swm_text_add(text, "%.*s%s", length, line, i < term.length ? "..." : "");
}

static void add_listing(swm_text *text, const swm_listing *entry) {
    for (; entry; entry = entry->next) {
        const size_t line = text->length;
        swm_text_add(text, "%*s", 2 + 2 * entry->depth, "");
        add_term(text, entry->text);
        if (entry->result)
            add_shape(text, line, entry->result->shape, false, entry->meanings);
        else
            swm_text_add(text, ":");
        end_line(text, entry->has_missing, entry->code);
    }
}

/* ---- Passes ---- */

static void add_expression(swm_text *text, swm_expression expression) {
    for (const swm_op *op = expression.ops; op < expression.ops + expression.count; op++)
        if (op->kind == SWM_OP_FORMULA || op->kind == SWM_OP_TONE)
            swm_text_add(text, "%s -> ", op->formula ? op->formula->name : "tone");
}

/* The bytes of that many records, or of each if their number is unknown. */
static void add_bytes(swm_text *text, int64_t records, int64_t record_values, swm_type type) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double bytes = (double)record_values * swm_type_bits(type) / 8;
    if (records != SWM_UNKNOWN) bytes *= (double)records;
    int unit = 0;
    for (; bytes >= 999.5 && unit + 1 < SWM_COUNT(units); unit++) bytes /= 1000;
    swm_text_add(text, "%.3g %s%s", bytes, units[unit], records == SWM_UNKNOWN ? " a record" : "");
}

static void add_reduction(swm_text *text, const swm_sink *sink) {
    const char *reduction = swm_reduction_name(sink->fold.reduction);
    add_expression(text, sink->expression);
    switch (sink->kind) {
    case SWM_SINK_STORE: swm_text_add(text, "store"); break;
    case SWM_SINK_SAMPLES: swm_text_add(text, "%s along samples", reduction); break;
    case SWM_SINK_RECORDS: swm_text_add(text, "%s along records", reduction); break;
    case SWM_SINK_CHANNELS: swm_text_add(text, "%s along channels", reduction); break;
    case SWM_SINK_ALL: swm_text_add(text, "%s of all", reduction); break;
    case SWM_SINK_GROUPS:
        swm_text_add(text, "%s of %" PRId64 " records", reduction, sink->period);
        break;
    case SWM_SINK_CYCLE:
        swm_text_add(text, "%s by place in a cycle of %" PRId64, reduction, sink->period);
        break;
    case SWM_SINK_HISTOGRAM: swm_text_add(text, "histogram"); break;
    case SWM_SINK_PEAKS:
        swm_text_add(text, "peaks%s", sink->peaks.are_bursts ? " along records" : "");
        break;
    }
}

static void add_source(swm_text *text, const swm_source *source) {
    if (source->pass < 0)
        swm_text_add(text, "the input");
    else
        swm_text_add(text, "buffer %d%c", source->pass + 1, 'a' + source->sink);
}

static void add_sink(swm_text *text, const swm_program *program, const swm_sink *sink) {
    add_reduction(text, sink);
    swm_text_add(text, ": writes ");
    add_bytes(text, sink->result.records, sink->result.channels * sink->result.samples,
              sink->result.type);
    swm_text_add(text, " to ");
    const char *name = sink->output < 0 ? NULL : program->graph.outputs[sink->output].name;
    if (name)
        swm_text_add(text, "%s%s", *name ? "output " : "the output", name);
    else
        add_source(text, &program->sources[sink->source]);
    swm_text_add(text, "\n");
}

static void add_input(swm_text *text, const swm_program *program, const swm_pass *pass,
                      const swm_input *input) {
    const swm_axis_view *along = input->along;
    const swm_source *source = &program->sources[input->source];
    const int64_t records = along[SWM_RECORDS].repeats ? 1
                            : input->level             ? pass->rows
                                                       : pass->records;
    int64_t samples = along[SWM_SAMPLES].stop - along[SWM_SAMPLES].first;
    /* Before frames along records, the pass counts these samples as its channels. */
    if (input->level > 0 || !swm_pass_reshapes(pass) || pass->samples > 1)
        samples = swm_min(samples, swm_level_samples(pass, input->level));
    add_bytes(text, records, (along[SWM_CHANNELS].stop - along[SWM_CHANNELS].first) * samples,
              input->encoding);
    swm_text_add(text, " of ");
    add_source(text, source);
    if (input->is_transposed) swm_text_add(text, ", transposed");
    if (swm_is_shifted(&along[SWM_RECORDS]) || swm_is_shifted(&along[SWM_SAMPLES]))
        swm_text_add(text, ", shifted");
    if (input->lag > 1 && input->lag == source->shape.records) swm_text_add(text, ", held whole");
}

static void add_pass(swm_text *text, const swm_program *program, int index) {
    const swm_pass *pass = &program->passes[index];
    swm_text_add(text, "  pass %d: reads ", index + 1);
    for (int i = !pass->reads_main; i < pass->input_count; i++) {
        if (i > !pass->reads_main) swm_text_add(text, "; ");
        add_input(text, program, pass, &pass->inputs[i]);
    }
    swm_text_add(text, "\n    ");
    for (int level = 0; level <= pass->operator_count; level++) {
        add_expression(text, pass->levels[level]);
        if (level == pass->operator_count) break;
        pass->operators[level].is->describe(&pass->operators[level], text);
        swm_text_add(text, " -> ");
    }
    const bool has_several = pass->row_fold_count + pass->sink_count > 1;
    if (has_several) swm_text_add(text, "each of\n");
    for (int i = 0; i < pass->row_fold_count; i++) {
        swm_text_add(text, "      ");
        add_reduction(text, &pass->row_folds[i]);
        swm_text_add(text, ": kept for the lines below\n");
    }
    for (int s = 0; s < pass->sink_count; s++) {
        if (has_several) swm_text_add(text, "      ");
        add_sink(text, program, &pass->sinks[s]);
    }
}

void swm_program_explain(const swm_program *program, swm_text *text) {
    swm_text_add(text, "stages:\n");
    const size_t line = text->length;
    swm_text_add(text, "  input");
    add_shape(text, line, program->graph.input.shape, program->graph.input.big_endian,
              program->graph.meanings);
    end_line(text, program->graph.has_missing, program->graph.code);
    add_listing(text, program->graph.listing);
    swm_text_add(text, "passes: %d\n", program->pass_count);
    for (int i = 0; i < program->pass_count; i++) add_pass(text, program, i);
}
