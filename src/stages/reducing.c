/* Stages that combine groups of records, or all of an axis. */
#include "stages/missing.h"

static void fold(swm_call *call, swm_sink sink, swm_reduction reduction) {
    swm_combine(call, &(swm_combiner){swm_add_fold, .parameters = &sink}, reduction);
}

static void add_group(swm_call *call, const swm_combiner *self, swm_reduction reduction) {
    const swm_combination how = swm_prepare_combination(call, reduction, self->terms);
    swm_add_operator(call, swm_group_operator(how, self->terms, *(const bool *)self->parameters));
}

static void accumulate(swm_call *call) {
    const int64_t n = swm_read_length(call, "n", SWM_RECORDS, SWM_LONGEST_WINDOW);
    const swm_reduction reduction = (swm_reduction)swm_read_choice(call, "op", "sum mean min max");
    const bool keeps_tail = swm_read_choice(call, "tail", "drop keep");
    swm_need_axis(call, SWM_RECORDS);
    swm_move_grid(call, SWM_RECORDS, (double)(n - 1) / 2, (double)n);
    if (n <= SWM_SMALL_GROUP)
        swm_combine(call, &(swm_combiner){add_group, &keeps_tail, .terms = n}, reduction);
    else
        fold(call, (swm_sink){SWM_SINK_GROUPS, .period = n, .keeps_tail = keeps_tail}, reduction);
}

static void cycle(swm_call *call) {
    const int64_t n = swm_read_length(call, "n", SWM_RECORDS, SWM_LONGEST_WINDOW);
    const swm_reduction reduction = (swm_reduction)swm_read_choice(call, "op", "sum mean");
    swm_need_axis(call, SWM_RECORDS);
    const swm_meaning *old = call->data.meanings[SWM_RECORDS];
    /* The slots of a transform's groups are its frequencies. */
    swm_set_meaning(call, SWM_RECORDS,
                    old->period == (double)n ? *old : swm_offsets_along(old, "slot"));
    fold(call, (swm_sink){SWM_SINK_CYCLE, .period = n}, reduction);
}

static void reduce(swm_call *call) {
    static const swm_sink_kind kinds[] = {SWM_SINK_RECORDS, SWM_SINK_CHANNELS, SWM_SINK_SAMPLES};
    const int given = swm_is_given(call, "axis") ? swm_read_any_axis(call) : -1;
    swm_sink sink = {given < 0 ? SWM_SINK_ALL : kinds[given],
                     .fold.reduction = call->stage->reduction};
    if (sink.fold.reduction != SWM_SUM && sink.fold.reduction != SWM_MEAN &&
        sink.fold.reduction != SWM_STD)
        swm_need_real(call);
    if (given == SWM_CHANNELS) {
        sink.period = swm_length(call, SWM_CHANNELS);
        swm_allow_unpacking(call);
    }
    for (int axis = 0; axis < SWM_AXES; axis++) {
        if (given < 0 ? axis == SWM_CHANNELS : axis != given) continue;
        if (!swm_fold_of_nothing(&sink.fold)) swm_need_values(call, axis);
        swm_drop_grid(call, axis);
    }
    fold(call, sink, call->stage->reduction);
}

/* The mean is found in f64. In f32 it is taken off in two parts, so that a large offset leaves no
 * rounding error behind. */
static void baseline(swm_call *call) {
    swm_need_axis(call, SWM_SAMPLES);
    swm_need_signal(call, SWM_SAMPLES,
                    "along records, write x - (crop(0, 100, records) | mean(records))");
    if (swm_length(call, SWM_SAMPLES) == 1)
        swm_reject(call, "",
                   "a record of one sample is its own mean; cut the input into longer records "
                   "(--samples), or put transpose first");
    const swm_node *x = call->data.node;
    const swm_type type = swm_float_type(call);
    call->data.node = swm_crop_node(call->nodes, x, swm_read_range(call, SWM_SAMPLES));
    fold(call, (swm_sink){SWM_SINK_SAMPLES, .fold.output = SWM_F64}, SWM_MEAN);
    const swm_node *mean = call->data.node;
    call->data.node = swm_converted_node(call->nodes, x, type);
    const swm_node *high = swm_converted_node(call->nodes, mean, type);
    if (type == mean->shape.type)
        swm_apply(call, "subtract", mean, NULL);
    else
        swm_apply(call, "subtract_both", high,
                  swm_formula_node(call->nodes, "low_part", mean, NULL, NULL));
}

#define AXIS_HELP                                                                                  \
    "Removes the axis, which is records, samples or channels; with no axis, removes records and "  \
    "samples. "
#define EXTREME_HELP                                                                               \
    AXIS_HELP "Keeps the type of real data. NaN propagates, unless it is a missing value."
#define INDEX_HELP                                                                                 \
    AXIS_HELP "Gives i64; with no axis it is record * samples + sample. On a tie the lowest "      \
              "index wins, and the first NaN counts as the extreme."

const swm_stage_row swm_reducing_stages[] = {
    {{"baseline", "baseline(start, stop)", "Takes each record's own mean off it",
      "The mean is over the samples start <= i < stop, such as those before the trigger, for each "
      "record and channel. The result is in the working float."},
     .lower = baseline},
    {{"accumulate", "accumulate(n, op=sum, tail=drop)", "Makes each n neighbouring records one",
      "op is sum, mean, min or max. A last short group is dropped and reported, or kept with "
      "tail=keep. A sum of integers is exact: i32 for up to 32768 values of up to 16 bits, else "
      "i64. A mean is in the working float."},
     .lower = accumulate},
    {{"cycle", "cycle(n, op=mean)", "Averages records by their place in a cycle of n",
      "Gives n records: record r goes into r mod n. op is mean or sum. A slot that got nothing is "
      "NaN for a mean and 0 for a sum."},
     .lower = cycle},
    {{"sum", "sum(axis)", "The sum along an axis, or of everything",
      AXIS_HELP "Integers give i64, and floats keep their type."},
     .lower = reduce,
     .reduction = SWM_SUM},
    {{"mean", "mean(axis)", "The mean along an axis, or of everything",
      AXIS_HELP "The result is in the working float."},
     .lower = reduce,
     .reduction = SWM_MEAN},
    {{"std", "std(axis)", "The standard deviation along an axis, or of everything",
      AXIS_HELP "Divides by the count, as numpy.std does, and is accurate on any offset. The "
                "result is in the real working float."},
     .lower = reduce,
     .reduction = SWM_STD},
    {{"min", "min(axis)", "The least value along an axis, or of everything", EXTREME_HELP},
     .lower = reduce,
     .reduction = SWM_MIN},
    {{"max", "max(axis)", "The greatest value along an axis, or of everything", EXTREME_HELP},
     .lower = reduce,
     .reduction = SWM_MAX},
    {{"argmin", "argmin(axis)", "The index of the least value", INDEX_HELP},
     .lower = reduce,
     .reduction = SWM_ARGMIN},
    {{"argmax", "argmax(axis)", "The index of the greatest value", INDEX_HELP},
     .lower = reduce,
     .reduction = SWM_ARGMAX},
    {.lower = NULL}};
