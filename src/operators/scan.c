/* Scans: recursive filters, cumulative sums and unwrapping. See math/scans.h. */
#include "operators/scan.h"

#include "base/types.h"

#include <inttypes.h>
#include <string.h>

static void describe(const swm_operator *op, swm_text *text) {
    const swm_scan *scan = op->scan;
    const char *axis = swm_operator_axis_name(op);
    if (scan->kind != SWM_SCAN_FILTER) {
        swm_text_add(text, "%s along %s",
                     scan->kind == SWM_SCAN_UNWRAP ? "unwrapping" : "cumulative sum", axis);
        return;
    }
    swm_text_add(text, "%sfilter of %d section%s", scan->padding ? "zero-phase " : "",
                 scan->section_count, scan->section_count == 1 ? "" : "s");
    if (scan->memory == SWM_NEVER_FORGETS)
        swm_text_add(text, " along %s, which never forgets", axis);
    else
        swm_text_add(text, ", which remembers %" PRId64 " %s", scan->memory, axis);
}

static bool match(const swm_operator *first, const swm_operator *second) {
    const swm_scan *a = first->scan, *b = second->scan;
    bool are_equal = a->kind == b->kind && a->section_count == b->section_count &&
                     a->starts_steady == b->starts_steady && a->padding == b->padding &&
                     a->period == b->period;
    for (int k = 0; are_equal && k < a->section_count; k++) {
        const swm_section *c = &a->sections[k], *d = &b->sections[k];
        are_equal =
            c->b0 == d->b0 && c->b1 == d->b1 && c->b2 == d->b2 && c->a1 == d->a1 && c->a2 == d->a2;
    }
    return are_equal;
}

static void chain(const swm_operator *op, const void *before, void *summaries, int64_t values,
                  int64_t length) {
    swm_join_states(op->scan, before, summaries, values * (op->work == SWM_CF64 ? 2 : 1), length);
}

swm_operator swm_scan_operator(swm_type type, int axis, const swm_scan *scan, int64_t length) {
    static const swm_operator_class one_way = {SWM_OPERATOR_SCAN, "a recurrence", describe, match,
                                               .chain = chain};
    static const swm_operator_class both_ways = {
        SWM_OPERATOR_SCAN, "a zero-phase filter", describe, match,
        .saving = "raise its lowest cut, decimate first, or write zero_phase=false"};
    const swm_type work = swm_type_is_integer(type)   ? SWM_I64
                          : swm_type_is_complex(type) ? SWM_CF64
                                                      : SWM_F64;
    int64_t reach = scan->padding ? swm_max(scan->memory, scan->padding) : 0;
    if (length != SWM_UNKNOWN) reach = swm_min(reach, length + scan->padding);
    swm_footprint footprint = swm_window_footprint(2 * reach + 1, reach, 1, SWM_EDGE_NEAREST);
    footprint.is_indivisible = true;
    if (!scan->padding) footprint.carry_bytes = (int64_t)swm_words_of(scan) * swm_type_bytes(work);
    swm_operator op = swm_operator_of(scan->padding ? &both_ways : &one_way, 1U << axis, footprint,
                                      (swm_combination){SWM_SUM, type, work, type});
    op.scan = scan;
    op.effort = (4 + 12 * scan->section_count) * (scan->padding ? 3 : 1);
    return op;
}

void swm_join_states(const swm_scan *scan, const swm_word *before, swm_word *summaries,
                     int64_t lines, int64_t length) {
    for (int64_t line = 0; line < lines; line++)
        swm_scan_join(scan, scan->kind, scan->section_count, before + line, summaries + line, lines,
                      length);
}
