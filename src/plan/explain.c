/* A program in words. */
#include "base/sizes.h"
#include "base/types.h"
#include "plan/route.h"

#include <inttypes.h>
#include <string.h>

/* ---- Stages ---- */

enum { SHAPE_COLUMN = 42, LONGEST_CALL = 60 };

static void add_length(swm_text *text, int64_t length, const char *unit, bool *is_first) {
    swm_text_add(text, *is_first ? "  " : " x ");
    if (length == SWM_UNKNOWN)
        swm_text_add(text, "? %ss", unit);
    else
        swm_text_add(text, "%" PRId64 " %s%s", length, unit, length == 1 ? "" : "s");
    *is_first = false;
}

/* Ends the line that began at `line`. */
static void add_shape(swm_text *text, size_t line, swm_shape shape, bool big_endian) {
    const int gap = (int)swm_max(SHAPE_COLUMN - (int64_t)(text->length - line), 2);
    swm_text_add(text, "%*s%s%s", gap, "", swm_type_name(shape.type), big_endian ? "be" : "");
    bool is_first = true;
    if (shape.axes & SWM_AXIS_RECORDS) add_length(text, shape.records, "record", &is_first);
    if (shape.axes & SWM_AXIS_CHANNELS) add_length(text, shape.channels, "channel", &is_first);
    if (shape.axes & SWM_AXIS_SAMPLES) add_length(text, shape.samples, "sample", &is_first);
    swm_text_add(text, is_first ? "  one value\n" : "\n");
}

/* On one line, without its comments. */
static void add_call(swm_text *text, swm_span call) {
    char line[LONGEST_CALL + 2];
    int length = 0, i = 0;
    for (; i < call.length && length < LONGEST_CALL; i++) {
        if (call.at[i] == '#') i += (int)strcspn(call.at + i, "\r\n");
        if (call.at[i] > ' ') line[length++] = call.at[i];
        if (call.at[i] == ',') line[length++] = ' ';
    }
    swm_text_add(text, "%.*s%s", length, line, i < call.length ? "..." : "");
}

static void add_leg(swm_text *text, const swm_leg *leg, int indent) {
    const swm_shape *shape = leg->shapes;
    for (const swm_call *call = leg->branch->calls; call; call = call->next) {
        const size_t line = text->length;
        swm_text_add(text, "%*s", indent, "");
        add_call(text, call->whole);
        add_shape(text, line, *shape++, false);
    }
    for (const swm_leg *inner = leg->legs; inner; inner = inner->next) {
        swm_text_add(text, "%*s%.*s:\n", indent, "", SWM_QUOTE(inner->branch->name));
        add_leg(text, inner, indent + 2);
    }
}

/* ---- Passes ---- */

static void add_chain(swm_text *text, swm_chain chain) {
    for (int i = 0; i < chain.count; i++) swm_text_add(text, "%s -> ", chain.ops[i].formula->name);
}

static const char *const reductions[] = {"sum", "mean", "min", "max", "argmin", "argmax", "std"};

static void add_slide(swm_text *text, const swm_slide *slide, const char *axis) {
    if (slide->kind == SWM_SLIDE_NONE) return;
    if (slide->kind == SWM_SLIDE_RESIZE) {
        swm_text_add(text, "resize to %" PRId64 " %s -> ", slide->resize.size, axis);
        return;
    }
    if (slide->kind == SWM_SLIDE_GATHER && slide->terms == 1 && !slide->taps) {
        swm_text_add(text, "one of every %" PRId64 " %s -> ", slide->step, axis);
        return;
    }
    swm_text_add(text, "%s%s of %" PRId64 " %s",
                 slide->taps                      ? "weighted "
                 : slide->kind == SWM_SLIDE_GROUP ? ""
                                                  : "moving ",
                 reductions[slide->reduction], slide->terms, axis);
    if (slide->kind == SWM_SLIDE_GATHER && slide->step > 1)
        swm_text_add(text, " in steps of %" PRId64, slide->step);
    swm_text_add(text, " -> ");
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

static void add_sink(swm_text *text, const swm_program *program, int pass, int index) {
    const swm_sink *sink = &program->passes[pass].sinks[index];
    const char *reduction = reductions[sink->fold.reduction];
    add_chain(text, sink->chain);
    switch (sink->kind) {
    case SWM_SINK_STORE: swm_text_add(text, "store"); break;
    case SWM_SINK_SAMPLES: swm_text_add(text, "%s along samples", reduction); break;
    case SWM_SINK_RECORDS: swm_text_add(text, "%s along records", reduction); break;
    case SWM_SINK_ALL: swm_text_add(text, "%s of all", reduction); break;
    case SWM_SINK_GROUPS:
        swm_text_add(text, "%s of %" PRId64 " records", reduction, sink->period);
        break;
    case SWM_SINK_CYCLE:
        swm_text_add(text, "%s by place in a cycle of %" PRId64, reduction, sink->period);
        break;
    case SWM_SINK_HISTOGRAM: swm_text_add(text, "histogram"); break;
    case SWM_SINK_PEAKS: swm_text_add(text, "peaks"); break;
    }
    swm_text_add(text, ": writes ");
    add_bytes(text, sink->result.records, sink->result.channels * sink->result.samples,
              sink->result.type);
    if (sink->output < 0)
        swm_text_add(text, " to buffer %d%c\n", pass + 1, 'a' + index);
    else if (*program->outputs[sink->output].name)
        swm_text_add(text, " to output %s\n", program->outputs[sink->output].name);
    else
        swm_text_add(text, " to the output\n");
}

static void add_pass(swm_text *text, const swm_program *program, int index) {
    const swm_pass *pass = &program->passes[index];
    swm_text_add(text, "  pass %d: reads ", index + 1);
    add_bytes(text, pass->records, pass->channels * pass->samples, pass->encoding);
    if (pass->source_pass == SWM_SOURCE_INPUT)
        swm_text_add(text, " of the input");
    else
        swm_text_add(text, " of buffer %d%c", pass->source_pass + 1, 'a' + pass->source_sink);
    if (pass->is_transposed) swm_text_add(text, ", transposed");
    if (pass->baseline) {
        swm_text_add(text, ", and first ");
        add_bytes(text, pass->records, pass->channels * pass->baseline->samples, pass->encoding);
        swm_text_add(text, " for the baselines");
    }
    swm_text_add(text, "\n    ");
    add_chain(text, pass->head);
    add_slide(text, &pass->along_records, "records");
    add_chain(text, pass->middle);
    add_slide(text, &pass->along_samples, "samples");
    if (pass->variety.size) swm_text_add(text, "variety -> ");
    add_chain(text, pass->tail);
    if (pass->sink_count > 1) swm_text_add(text, "each of\n");
    for (int sink = 0; sink < pass->sink_count; sink++) {
        if (pass->sink_count > 1) swm_text_add(text, "      ");
        add_sink(text, program, index, sink);
    }
}

void swm_program_explain(const swm_program *program, swm_text *text) {
    swm_text_add(text, "stages:\n");
    const size_t line = text->length;
    swm_text_add(text, "  input");
    add_shape(text, line, program->input.shape, program->input.big_endian);
    add_leg(text, program->route, 2);
    swm_text_add(text, "passes: %d\n", program->pass_count);
    for (int i = 0; i < program->pass_count; i++) add_pass(text, program, i);
}
