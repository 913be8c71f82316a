/* Stages that count or list values: variety, histogram and peaks. */
#include "stages/stage.h"

enum { LARGEST_VARIETY = 63, LARGEST_U8_VARIETY = 15, MOST_BINS = 1 << 24 };

const char *const swm_peak_columns[SWM_PEAK_COLUMNS] = {"record",   "channel", "start", "width",
                                                        "position", "height",  "area",  "centroid"};
#define PEAK_COLUMNS "record channel start width position height area centroid"

static void read_nodata(swm_site *site, swm_variety *variety) {
    const bool is_given = swm_is_given(site, "nodata");
    if (!is_given && !site->options->has_nodata) return;
    const swm_number nodata =
        is_given ? swm_read_number(site, "nodata") : swm_number_of(site->options->nodata);
    if (swm_type_is_integer(variety->input)) {
        variety->has_nodata = nodata.is_integer &&
                              swm_integer_scalar(variety->input, nodata.integer, &variety->nodata);
    } else {
        variety->has_nodata = !isnan(nodata.real);
        variety->nodata = swm_float_scalar(variety->input, nodata.real);
    }
}

static void variety(swm_site *site) {
    swm_variety v = {.size = (int)swm_read_integer(site, "size", 1, LARGEST_VARIETY),
                     .input = swm_data_type(site)};
    if (v.size % 2 == 0)
        swm_reject(site, "size", "the size must be odd, to have a centre; write %d or %d",
                   v.size - 1, v.size + 1);
    v.is_cross = swm_read_choice(site, "shape", "square cross");
    v.count = (swm_variety_count)swm_read_choice(site, "count", "all others different");
    v.blanks_edge = swm_read_choice(site, "edge", "shrink blank");
    v.output = v.size <= LARGEST_U8_VARIETY ? SWM_U8 : SWM_U16;
    read_nodata(site, &v);
    swm_need_real(site);
    if (~site->flow.shape.axes & (SWM_AXIS_RECORDS | SWM_AXIS_SAMPLES))
        swm_reject(site, "",
                   "the data lacks the records or the samples axis here, and a window needs both; "
                   "give a 2-D input, and put this stage before any reduction");
    swm_emit(site, (swm_step){.kind = SWM_STEP_VARIETY, .variety = v}, v.output);
}

static swm_bins read_bins(swm_site *site) {
    swm_bins bins = {.count = (i32)swm_read_integer(site, "bins", 1, MOST_BINS),
                     .is_f32 = swm_data_type(site) == SWM_F32};
    bins.low = swm_read_level(site, "low").real;
    bins.high = swm_read_level(site, "high").real;
    bins.width = (bins.high - bins.low) / bins.count;
    bins.per_unit = bins.count / (bins.high - bins.low);
    if (bins.high <= bins.low)
        swm_reject(site, "high", "the range is %s; write a high above the low",
                   bins.high < bins.low ? "reversed" : "empty");
    if (!isfinite(bins.width))
        swm_reject(site, "", "the range is not finite; write a narrower one");
    /* Where many edges round to one value, the search for a value's bin would walk them all. */
    const double spacing =
        fmax(fabs(bins.low), fabs(bins.high)) * (bins.is_f32 ? 0x1p-23 : 0x1p-52);
    if (bins.width * 64 < spacing || !isfinite(bins.per_unit))
        swm_reject(site, "bins",
                   "the bins are narrower than %s can tell apart; write fewer, or a wider range",
                   bins.is_f32 ? "f32" : "f64");
    return bins;
}

static void histogram(swm_site *site) {
    swm_step step = {.kind = SWM_STEP_HISTOGRAM, .bins = read_bins(site), .peak_column = -1};
    swm_need_real(site);
    if (site->flow.is_table) {
        if (!swm_is_given(site, "of"))
            swm_reject(site, "", "after peaks, name the column to count, such as of=height");
        step.peak_column = swm_read_choice(site, "of", PEAK_COLUMNS);
        site->flow.shape = site->flow.searched;
        site->flow.is_table = false;
    } else if (swm_is_given(site, "of")) {
        swm_reject(site, "of",
                   "of names a column of a peak table; leave it out, or put peaks first");
    }
    swm_remove_axis(site, SWM_AXIS_RECORDS);
    swm_replace_axis(site, SWM_AXIS_SAMPLES, step.bins.count);
    swm_emit(site, step, SWM_I64);
}

static void peaks(swm_site *site) {
    const double level = swm_read_level(site, "level").real;
    const double release =
        swm_is_given(site, "release") ? swm_read_level(site, "release").real : level;
    if (release > level)
        swm_reject(site, "release",
                   "release is above level; write the level that starts a peak first, and then "
                   "the lower one that ends it");
    swm_need_real(site);
    swm_need_axis(site, SWM_AXIS_SAMPLES);
    if (site->flow.shape.samples == 1)
        swm_reject(site, "",
                   "peaks lie along samples, and these records have one sample; cut the input "
                   "into longer records (--samples), or put transpose first");
    const swm_peaks levels = {swm_rounded(site, level), swm_rounded(site, release)};
    site->flow.is_table = true;
    site->flow.searched = site->flow.shape;
    site->flow.shape = (swm_shape){.type = SWM_F64, .channels = 1};
    swm_replace_axis(site, SWM_AXIS_RECORDS, SWM_UNKNOWN);
    swm_replace_axis(site, SWM_AXIS_SAMPLES, SWM_PEAK_COLUMNS);
    swm_emit(site, (swm_step){.kind = SWM_STEP_PEAKS, .peaks = levels}, SWM_F64);
}

const swm_stage_row swm_counting_stages[] = {
    {{"variety", "variety(size=3, shape=square, count=all, edge=shrink, nodata)",
      "The number of distinct values round each cell",
      "GIS focal variety, in a window of odd size up to 63. shape=cross takes only the centre's "
      "row and column. count=others leaves out the centre's value, and count=different counts the "
      "cells that differ from the centre. Cells of nodata or NaN are not counted. edge=shrink "
      "ignores what lies outside the array, and edge=blank gives 0 where the window leaves it. "
      "Gives u8 up to size 15, else u16."},
     .lower = variety},
    {{"histogram", "histogram(bins, low, high, of)", "Counts values in equal bins",
      "The counts of numpy.histogram, as i64, for each channel; the bins are the samples axis. "
      "Values outside low to high are reported. After peaks, of names the column to count, such "
      "as of=height for a pulse-height spectrum."},
     .lower = histogram},
    {{"peaks", "peaks(level, release=level)", "A table of the peaks in each record",
      "A peak starts where x >= level, and ends before the first x that is not >= release, or "
      "with the record. Each is a row of f64: " PEAK_COLUMNS ". Only histogram can follow."},
     .lower = peaks},
    {.lower = NULL}};
