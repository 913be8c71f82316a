/* The table of all stages, family by family. */
#include "stages/stage.h"

#include <stdio.h>
#include <string.h>

static const swm_stage_row *row_at(int index) {
    static const swm_stage_row *const families[] = {swm_pointwise_stages, swm_reducing_stages,
                                                    swm_window_stages, swm_reshaping_stages,
                                                    swm_counting_stages};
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
    char known[512] = "";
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

int swm_lower(swm_script *script, const swm_call *call, const swm_options *options, swm_flow *flow,
              swm_step *steps) {
    const swm_stage_row *stage = find_stage(script, call->name);
    if (!stage) return 0;
    swm_site site = {.script = script,
                     .call = call,
                     .options = options,
                     .stage = stage,
                     .flow = *flow,
                     .steps = steps};
    swm_match_arguments(&site);
    if (flow->is_table && !swm_span_is(call->name, "histogram"))
        swm_reject(&site, "", "only histogram can follow peaks; put this stage before peaks");
    if (!swm_failed(&site)) stage->lower(&site);
    *flow = site.flow;
    return site.step_count;
}
