/* The median of an axis, and of a moving window. */
#include "stages/missing.h"
#include "stages/windows.h"

enum { LONGEST_MOVING_MEDIAN = 4096 };

/* Rounding keeps the order, so integers may be converted first. */
static swm_operator median_of(swm_call *call, int axis, swm_footprint footprint) {
    swm_convert(call, call->data.working);
    return swm_median_operator(call->data.working, axis, footprint, call->data.has_missing);
}

static void transpose(swm_call *call) {
    call->data.node = swm_transpose_node(call->nodes, call->data.node);
}

/* As for a mean, which gives NaN. */
static void median_of_nothing(swm_call *call, int axis) {
    static const swm_sink_kind kinds[] = {SWM_SINK_RECORDS, SWM_SINK_CHANNELS, SWM_SINK_SAMPLES};
    const swm_sink sink = {.kind = kinds[axis]};
    swm_convert(call, call->data.working);
    swm_add_fold(call, &(swm_combiner){.parameters = &sink}, SWM_MEAN);
}

static void median(swm_call *call) {
    const int axis = swm_read_any_axis(call);
    const int64_t length = swm_length(call, axis);
    swm_need_real(call);
    if (length == SWM_UNKNOWN)
        swm_reject(call, "axis",
                   "all records must be held, and this input does not tell their number; use a "
                   "window, as in movmedian(1001, records, reflect), or read a file or an array");
    if (swm_failed(call)) return;
    swm_drop_grid(call, axis);
    if (axis != SWM_SAMPLES) swm_allow_unpacking(call);
    if (length == 0) {
        median_of_nothing(call, axis);
        return;
    }
    if (axis == SWM_RECORDS) transpose(call);
    swm_add_operator(call, median_of(call, axis == SWM_RECORDS ? SWM_SAMPLES : axis,
                                     swm_block_footprint(length, 1)));
    if (axis == SWM_RECORDS) transpose(call);
}

static void moving_median(swm_call *call) {
    int axis = 0;
    const swm_footprint window = swm_read_moving_window(call, LONGEST_MOVING_MEDIAN, &axis);
    swm_add_moving_operator(call, median_of(call, axis, window));
}

#define MEDIAN_HELP                                                                                \
    "Takes real data, and gives the working float. An even number of values gives the mean of "    \
    "the middle two. NaN propagates, unless it is a missing value."

const swm_stage_row swm_median_stages[] = {
    {{"median", "median(axis)", "The median along an axis",
      "Removes the axis, which is records, samples or channels. Along records it needs their "
      "number beforehand, and holds all of its input in memory. " MEDIAN_HELP},
     .lower = median},
    {{"movmedian", "movmedian(n, axis, edge=valid, step=1, align=center)",
      "The median of a moving window of n",
      "n is at most 4096, and the other arguments are those of movmean. " MEDIAN_HELP},
     .lower = moving_median},
    {.lower = NULL}};
