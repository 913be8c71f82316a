/* The table of all stages, family by family. */
#include "stages/missing.h"

#include <stdio.h>
#include <string.h>

static const swm_stage_row *row_at(int index) {
    static const swm_stage_row *const families[] = {
        swm_pointwise_stages,  swm_reducing_stages,  swm_window_stages,
        swm_median_stages,     swm_shifting_stages,  swm_spectral_stages,
        swm_recurrence_stages, swm_reshaping_stages, swm_counting_stages};
    for (int family = 0; family < SWM_COUNT(families) && index >= 0; family++)
        for (const swm_stage_row *row = families[family]; row->lower; row++)
            if (index-- == 0) return row;
    return NULL;
}

const swm_stage_info *swm_stage(int index) {
    const swm_stage_row *row = row_at(index);
    return row ? &row->info : NULL;
}

static const swm_stage_row *find_stage(swm_script *script, swm_span name) {
    char known[1024] = "";
    size_t length = 0;
    for (int i = 0; row_at(i); i++) {
        const swm_stage_row *row = row_at(i);
        if (swm_span_is(name, row->info.name)) return row;
        (void)snprintf(known + length, sizeof known - length, " %s", row->info.name);
        length += strlen(known + length);
    }
    swm_script_unknown(script, "stage", name, known + 1);
    return NULL;
}

swm_data swm_lower_stage(swm_lowering *lowering, const swm_term *term, swm_data x) {
    const swm_stage_row *stage = find_stage(lowering->nodes.script, term->name);
    if (!stage) return x;
    swm_call call = {.lowering = lowering,
                     .nodes = &lowering->nodes,
                     .term = term,
                     .stage = stage,
                     .given = x,
                     .data = x};
    call.nodes->place = term->whole;
    swm_match_arguments(&call);
    if (swm_is_peak_table(x.node) && !stage->takes_peaks)
        swm_reject(&call, "", "only histogram can follow peaks; put this stage before peaks");
    if (!stage->reads_codes) {
        call.data = swm_missing_as_nan(call.nodes, x);
        call.data.holds_codes = false;
    }
    if (!swm_failed(&call)) stage->lower(&call);
    swm_settle_meanings(&call);
    return call.data;
}
