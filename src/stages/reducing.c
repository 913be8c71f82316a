/* Stages that combine groups of records, or all of an axis. */
#include "stages/stage.h"

static bool picks_one(swm_reduction reduction) {
    return reduction != SWM_SUM && reduction != SWM_MEAN && reduction != SWM_STD;
}

/* The type that a fold takes the data in: the mean of a wide integer's accumulator could wrap. */
static swm_type folded_type(const swm_site *site, swm_reduction reduction) {
    const swm_type type = swm_data_type(site);
    const bool could_wrap = swm_type_is_integer(type) && swm_type_bits(type) > 16;
    return reduction == SWM_MEAN && could_wrap ? SWM_F64 : type;
}

static swm_fold prepare_fold(swm_site *site, swm_reduction reduction, int64_t terms) {
    if (picks_one(reduction)) swm_need_real(site);
    swm_convert(site, folded_type(site, reduction));
    return (swm_fold){reduction, swm_data_type(site), swm_reduced_type(site, reduction, terms)};
}

static void accumulate(swm_site *site) {
    const int64_t n = swm_read_integer(site, "n", 1, SWM_LONGEST_WINDOW);
    const swm_reduction reduction = (swm_reduction)swm_read_choice(site, "op", "sum mean min max");
    swm_step step = {.axes = SWM_AXIS_RECORDS,
                     .keeps_tail = swm_read_choice(site, "tail", "drop keep")};
    swm_need_axis(site, SWM_AXIS_RECORDS);
    if (n <= SWM_SMALL_GROUP) {
        step.kind = SWM_STEP_SLIDE;
        step.slide = swm_plain_slide(site, SWM_SLIDE_GROUP, reduction, n);
        step.slide.step = n;
    } else {
        step.kind = SWM_STEP_GROUPS;
        step.fold = prepare_fold(site, reduction, n);
        step.period = n;
    }
    int64_t records = site->flow.shape.records;
    if (records != SWM_UNKNOWN) records = step.keeps_tail ? swm_divide_up(records, n) : records / n;
    swm_resample(site, SWM_AXIS_RECORDS, records, (double)(n - 1) / 2, (double)n);
    swm_emit(site, step, swm_reduced_type(site, reduction, n));
}

static void cycle(swm_site *site) {
    const int64_t n = swm_read_integer(site, "n", 1, SWM_LONGEST_WINDOW);
    const swm_reduction reduction = (swm_reduction)swm_read_choice(site, "op", "sum mean");
    swm_need_axis(site, SWM_AXIS_RECORDS);
    const swm_fold fold = prepare_fold(site, reduction, SWM_ENDLESS);
    swm_replace_axis(site, SWM_AXIS_RECORDS, n);
    swm_emit(site, (swm_step){.kind = SWM_STEP_CYCLE, .fold = fold, .period = n}, fold.output);
}

static void reduce(swm_site *site) {
    static const unsigned each_axis[] = {SWM_AXIS_RECORDS, SWM_AXIS_SAMPLES};
    const unsigned axes =
        swm_is_given(site, "axis") ? swm_read_axis(site) : SWM_AXIS_RECORDS | SWM_AXIS_SAMPLES;
    const swm_fold fold = prepare_fold(site, site->stage->reduction, SWM_ENDLESS);
    for (int i = 0; i < SWM_COUNT(each_axis); i++) {
        if (!(axes & each_axis[i])) continue;
        if (picks_one(fold.reduction)) swm_need_values(site, each_axis[i]);
        swm_remove_axis(site, each_axis[i]);
    }
    swm_emit(site, (swm_step){.kind = SWM_STEP_REDUCE, .axes = axes, .fold = fold}, fold.output);
}

static void baseline(swm_site *site) {
    swm_need_axis(site, SWM_AXIS_SAMPLES);
    if (site->flow.shape.samples == 1)
        swm_reject(site, "",
                   "a record of one sample is its own mean; cut the input into longer records "
                   "(--samples), or put transpose first");
    const swm_type type = swm_data_type(site), measured = folded_type(site, SWM_MEAN);
    swm_step step = {.kind = SWM_STEP_BASELINE,
                     .op = swm_conversion(site, measured),
                     .fold = {SWM_MEAN, measured, swm_type_is_complex(type) ? SWM_CF64 : SWM_F64}};
    swm_read_range(site, SWM_AXIS_SAMPLES, &step.start, &step.stop);
    swm_emit(site, step, type);
    swm_convert(site, swm_float_type(site));
    swm_emit_op(site, "baseline", (swm_op){.operands = SWM_OPERANDS_PER_RECORD});
}

#define AXIS_HELP                                                                                  \
    "Removes the axis, which is records or samples; with no axis, removes both. Channels stay "    \
    "apart. "
#define EXTREME_HELP AXIS_HELP "Keeps the type of real data. NaN propagates."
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
     reduce,
     SWM_SUM},
    {{"mean", "mean(axis)", "The mean along an axis, or of everything",
      AXIS_HELP "The result is in the working float."},
     reduce,
     SWM_MEAN},
    {{"std", "std(axis)", "The standard deviation along an axis, or of everything",
      AXIS_HELP "Divides by the count, as numpy.std does, and is accurate on any offset. The "
                "result is in the real working float."},
     reduce,
     SWM_STD},
    {{"min", "min(axis)", "The least value along an axis, or of everything", EXTREME_HELP},
     reduce,
     SWM_MIN},
    {{"max", "max(axis)", "The greatest value along an axis, or of everything", EXTREME_HELP},
     reduce,
     SWM_MAX},
    {{"argmin", "argmin(axis)", "The index of the least value", INDEX_HELP}, reduce, SWM_ARGMIN},
    {{"argmax", "argmax(axis)", "The index of the greatest value", INDEX_HELP}, reduce, SWM_ARGMAX},
    {.lower = NULL}};
