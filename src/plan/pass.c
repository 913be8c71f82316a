#include "plan/pass.h"

#include "base/sizes.h"

/* Row j reads from `before` records below j * step to `after` records above it. */
typedef struct stencil {
    int64_t before, after, step;
    swm_edge edge;
} stencil;

static stencil stencil_of(const swm_pass *pass) {
    const swm_slide *slide = &pass->along_records;
    const int radius = pass->variety.size / 2;
    if (slide->kind == SWM_SLIDE_NONE) return (stencil){radius, radius, 1, SWM_EDGE_ZERO};
    return (stencil){slide->before, slide->terms - 1 - slide->before, slide->step, slide->edge};
}

/* How far inside the edge the stand-in for a record `overhang` outside it lies. */
static int64_t folded_back(stencil s, int64_t overhang) {
    return s.edge == SWM_EDGE_MIRROR ? overhang : s.edge == SWM_EDGE_REFLECT ? overhang - 1 : 0;
}

static int64_t resized_rows(swm_resize resize, int64_t records) {
    int64_t low = 0, high = resize.size;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (swm_resize_stop(resize, middle) <= records)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t swm_pass_rows(const swm_pass *pass, int64_t records, bool has_ended) {
    if (pass->along_records.kind == SWM_SLIDE_RESIZE)
        return resized_rows(pass->along_records.resize, records);
    const stencil s = stencil_of(pass);
    if (has_ended && (s.edge != SWM_EDGE_VALID || pass->keeps_tail))
        return swm_divide_up(records, s.step);
    if (records <= swm_max(s.after, folded_back(s, s.before))) return 0;
    return swm_divide_up(records - s.after, s.step);
}

void swm_pass_reach(const swm_pass *pass, int64_t first, int64_t count, int64_t records,
                    int64_t *low, int64_t *high) {
    const int64_t last = first + count - 1;
    if (pass->along_records.kind == SWM_SLIDE_RESIZE) {
        *low = swm_resize_first(pass->along_records.resize, first);
        *high = swm_resize_stop(pass->along_records.resize, last);
        return;
    }
    const stencil s = stencil_of(pass);
    /* Any row may turn out to be the last, so `low` allows for what its far side folds back. */
    const int64_t lowest = first * s.step - swm_max(s.before, folded_back(s, s.after));
    const int64_t highest =
        swm_max(last * s.step + s.after, folded_back(s, s.before - first * s.step));
    *low = swm_clamp(lowest, 0, records);
    *high = swm_min(highest + 1, records);
}

static int64_t most_span(const swm_pass *pass, int64_t rows) {
    if (pass->along_records.kind == SWM_SLIDE_RESIZE) {
        const swm_resize r = pass->along_records.resize;
        return swm_divide_up((swm_min(rows, r.size) - 1) * r.length, r.size) +
               swm_resize_most_taps(r);
    }
    const stencil s = stencil_of(pass);
    return swm_plus(swm_times(rows - 1, s.step),
                    swm_max(s.before, folded_back(s, s.after)) + s.after + 1);
}

int64_t swm_pass_most_records(const swm_pass *pass, int64_t rows) {
    const int64_t span = most_span(pass, swm_max(rows, 1));
    return pass->records == SWM_UNKNOWN ? span : swm_clamp(pass->records, 1, span);
}

int64_t swm_sink_state_bytes(const swm_pass *pass, const swm_sink *sink) {
    switch (sink->kind) {
    case SWM_SINK_RECORDS:
    case SWM_SINK_GROUPS:
    case SWM_SINK_CYCLE:
        return swm_times(swm_times(pass->channels, pass->row_samples),
                         swm_fold_accumulator_bytes(&sink->fold));
    case SWM_SINK_ALL: return pass->channels * swm_fold_accumulator_bytes(&sink->fold);
    case SWM_SINK_HISTOGRAM:
        return (sink->result.channels * sink->bins.count + 1) * (int64_t)sizeof(i64);
    default: return 0;
    }
}
