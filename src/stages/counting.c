/* Stages that count or list values: variety, histograms and peaks. */
#include "stages/stage.h"

enum { LARGEST_VARIETY = 63, LARGEST_U8_VARIETY = 15, MOST_BINS = 1 << 24 };

#define LATER_COLUMNS "channel start width position height area centroid"
#define PEAK_COLUMNS "record " LATER_COLUMNS
#define BURST_COLUMNS "sample " LATER_COLUMNS

const char *const *swm_columns_of(const swm_node *node) {
    static const char *const titles[2][SWM_PEAK_COLUMNS] = {
        {"record", "channel", "start", "width", "position", "height", "area", "centroid"},
        {"sample", "channel", "start", "width", "position", "height", "area", "centroid"}};
    return swm_is_peak_table(node) ? titles[node->sink.peaks.are_bursts] : NULL;
}

static void read_nodata(swm_call *call, swm_neighbourhood *variety) {
    const bool is_given = swm_is_given(call, "nodata");
    if (!is_given && !call->data.has_missing) return;
    const swm_number nodata =
        is_given ? swm_read_number(call, "nodata") : swm_number_of(call->data.code);
    if (swm_type_is_integer(swm_data_type(call))) {
        variety->has_nodata =
            nodata.is_integer &&
            swm_integer_scalar(swm_data_type(call), nodata.integer, &variety->nodata);
    } else {
        variety->has_nodata = !isnan(nodata.real);
        variety->nodata = swm_float_scalar(swm_data_type(call), nodata.real);
    }
}

static int read_size(swm_call *call) {
    const int size = (int)swm_read_integer(call, "size", 1, LARGEST_VARIETY);
    if (size % 2 == 0)
        swm_reject(call, "size", "the size must be odd, to have a centre; write %d or %d", size - 1,
                   size + 1);
    return size;
}

static void add_neighbourhood(swm_call *call, swm_neighbourhood window, swm_type output) {
    read_nodata(call, &window);
    swm_need_real(call);
    if (~swm_data_shape(call).axes & (SWM_AXIS_RECORDS | SWM_AXIS_SAMPLES))
        swm_reject(call, "",
                   "the data lacks the records or the samples axis here, and a window needs both; "
                   "give a 2-D input, and put this stage before any reduction");
    for (int axis = 0; axis < SWM_AXES; axis++)
        if (axis != SWM_CHANNELS)
            swm_need_signal(call, axis, "use a window along records, such as movmedian");
    swm_add_operator(call, swm_neighbourhood_operator(swm_data_type(call), output, window));
}

static void variety(swm_call *call) {
    swm_neighbourhood v = {.size = read_size(call)};
    v.is_cross = swm_read_choice(call, "shape", "square cross");
    v.count = (swm_variety_count)swm_read_choice(call, "count", "all others different");
    v.blanks_edge = swm_read_choice(call, "edge", "shrink blank");
    add_neighbourhood(call, v, v.size <= LARGEST_U8_VARIETY ? SWM_U8 : SWM_U16);
    call->data.has_missing = call->data.holds_codes = false;
}

static void majority(swm_call *call) {
    add_neighbourhood(call, (swm_neighbourhood){read_size(call), .count = SWM_MAJORITY},
                      swm_data_type(call));
}

/* For values of `type`. */
static swm_bins make_bins(swm_call *call, int64_t count, double low, double high, swm_type type) {
    swm_bins bins = {low, high, .count = (i32)count, .is_f32 = type == SWM_F32};
    bins.width = (bins.high - bins.low) / bins.count;
    bins.per_unit = bins.count / (bins.high - bins.low);
    if (bins.high <= bins.low)
        swm_reject(call, "high", "the range is %s; write a high above the low",
                   bins.high < bins.low ? "reversed" : "empty");
    if (!isfinite(bins.width))
        swm_reject(call, "", "the range is not finite; write a narrower one");
    /* Where many edges round to one value, the search for a value's bin would walk them all. */
    const double spacing =
        fmax(fabs(bins.low), fabs(bins.high)) * (bins.is_f32 ? 0x1p-23 : 0x1p-52);
    if (bins.width * 64 < spacing || !isfinite(bins.per_unit))
        swm_reject(call, "bins",
                   "the bins are narrower than %s can tell apart; write fewer, or a wider range",
                   bins.is_f32 ? "f32" : "f64");
    return bins;
}

static void label_bins(swm_call *call, int axis, swm_bins bins, const char *name) {
    swm_meaning centres = swm_new_meaning(name);
    centres.ruler = (swm_ruler){SWM_NO_UNIT, bins.low + bins.width / 2, bins.width};
    centres.is_binned = true;
    swm_set_meaning(call, axis, centres);
}

/* `counted` is the shape of the values, whose channels stay apart. */
static void add_histogram(swm_call *call, swm_sink sink, swm_shape counted) {
    sink.result =
        swm_with_length(swm_without_axis(counted, SWM_RECORDS), SWM_SAMPLES, sink.bins.count);
    if (sink.record_bins.count)
        sink.result = swm_with_length(sink.result, SWM_RECORDS, sink.record_bins.count);
    sink.result.type = SWM_I64;
    sink.fold.skips_nan = call->data.has_missing;
    call->data.has_missing = false;
    swm_drop_grid(call, SWM_RECORDS);
    if (sink.record_bins.count) label_bins(call, SWM_RECORDS, sink.record_bins, "first_bin");
    label_bins(call, SWM_SAMPLES, sink.bins, sink.record_bins.count ? "second_bin" : "bin");
    swm_add_sink(call, sink);
}

static void histogram(swm_call *call) {
    const int64_t count = swm_read_integer(call, "bins", 1, MOST_BINS);
    const double low = swm_read_level(call, "low").real, high = swm_read_level(call, "high").real;
    const swm_node *counted = call->data.node;
    swm_sink sink = {SWM_SINK_HISTOGRAM,
                     .bins = make_bins(call, count, low, high, swm_data_type(call)),
                     .counts_peaks = swm_is_peak_table(counted)};
    swm_need_real(call);
    if (sink.counts_peaks) {
        if (!swm_is_given(call, "of"))
            swm_reject(call, "", "after peaks, name the column to count, such as of=height");
        sink.peak_column = swm_read_choice(
            call, "of", counted->sink.peaks.are_bursts ? BURST_COLUMNS : PEAK_COLUMNS);
        counted = counted->inputs[0];
    } else if (swm_is_given(call, "of")) {
        swm_reject(call, "of",
                   "of names a column of a peak table; leave it out, or put peaks first");
    }
    add_histogram(call, sink, counted->shape);
}

static swm_data read_side(swm_call *call, const char *name) {
    const swm_value side = swm_read_value(call, name);
    if (side.kind != SWM_VALUE_DATA)
        swm_reject(call, name, "%s must be a formula of the data, such as real or max(samples)",
                   name);
    else if (swm_type_is_complex(side.data.node->shape.type))
        swm_reject(call, name, "%s is complex; put abs, power, real or imag after it", name);
    return swm_failed(call) ? call->data : side.data;
}

/* One number for both sides, or a vector of two. */
static void read_pair(swm_call *call, const char *name, double pair[2]) {
    const swm_value value = swm_read_value(call, name);
    const bool is_pair = value.kind == SWM_VALUE_VECTOR && value.vector.length == 2 &&
                         !swm_type_is_complex(value.vector.type);
    const double *both = is_pair ? swm_vector_as(call->nodes->script, value.vector, SWM_F64) : NULL;
    for (int i = 0; i < 2; i++) pair[i] = both ? both[i] : value.number.real;
    if ((!is_pair && value.kind != SWM_VALUE_NUMBER) || isnan(pair[0]) || isnan(pair[1]))
        swm_reject(call, name, "%s must be a number, or a pair such as [8, 12]", name);
}

/* The two sides travel as the parts of one complex value. */
static void histogram2(swm_call *call) {
    swm_data sides[2];
    sides[0] = read_side(call, "first");
    sides[1] = read_side(call, "second");
    double counts[2], lows[2], highs[2];
    read_pair(call, "bins", counts);
    read_pair(call, "low", lows);
    read_pair(call, "high", highs);
    swm_bins bins[2] = {0};
    swm_type exact = SWM_F32;
    for (int i = 0; i < 2; i++) {
        const swm_type type = sides[i].node->shape.type;
        if (counts[i] < 1 || counts[i] != floor(counts[i]) ||
            counts[i] * fmax(counts[1 - i], 1) > MOST_BINS)
            swm_reject(call, "bins",
                       "bins must be whole numbers from 1, with a product of at most %d",
                       MOST_BINS);
        if (!swm_failed(call))
            bins[i] = make_bins(call, (int64_t)counts[i], lows[i], highs[i], type);
        if (type != SWM_F32 && swm_type_bits(type) > 16) exact = SWM_F64;
    }
    call->data = swm_join_sides(call->nodes, call->term->whole, sides[0], sides[1]);
    call->data.node = swm_converted_node(call->nodes, sides[0].node, exact);
    swm_apply(call, "pair", swm_converted_node(call->nodes, sides[1].node, exact), NULL);
    add_histogram(call, (swm_sink){SWM_SINK_HISTOGRAM, .bins = bins[1], .record_bins = bins[0]},
                  swm_data_shape(call));
}

static void peaks(swm_call *call) {
    const double level = swm_read_level(call, "level").real;
    const double release =
        swm_is_given(call, "release") ? swm_read_level(call, "release").real : level;
    if (release > level)
        swm_reject(call, "release",
                   "release is above level; write the level that starts a peak first, and then "
                   "the lower one that ends it");
    swm_need_real(call);
    const int axis = swm_is_given(call, "axis") ? swm_read_axis(call) : SWM_SAMPLES;
    swm_need_axis(call, axis);
    swm_need_signal(call, axis, axis == SWM_SAMPLES ? "write axis=records" : "write axis=samples");
    if (axis == SWM_SAMPLES && swm_data_shape(call).samples == 1)
        swm_reject(call, "",
                   "peaks lie along samples, and these records have one sample; write "
                   "axis=records, or cut the input into longer records (--samples)");
    const swm_peaks levels = {swm_rounded(call, level), swm_rounded(call, release),
                              .are_bursts = axis == SWM_RECORDS};
    swm_drop_grid(call, SWM_RECORDS);
    swm_drop_grid(call, SWM_SAMPLES);
    call->data.has_missing = false;
    call->data.node = swm_storable_node(call->nodes, call->data.node);
    swm_add_sink(call, (swm_sink){SWM_SINK_PEAKS, .peaks = levels});
}

const swm_stage_row swm_counting_stages[] = {
    {{"variety", "variety(size=3, shape=square, count=all, edge=shrink, nodata)",
      "The number of distinct values round each cell",
      "GIS focal variety, in a window of odd size up to 63. shape=cross takes only the centre's "
      "row and column. count=others leaves out the centre's value, and count=different counts the "
      "cells that differ from the centre. Missing cells and NaN are not counted; nodata names "
      "another code for them. edge=shrink "
      "ignores what lies outside the array, and edge=blank gives 0 where the window leaves it. "
      "Gives u8 up to size 15, else u16."},
     .lower = variety,
     .reads_codes = true},
    {{"majority", "majority(size=3)", "The commonest value round each cell",
      "In a square window of odd size up to 63, as far as it lies within the array. On a tie the "
      "lowest value wins. Missing cells and NaN have no vote, and stay as they are. Keeps the "
      "type."},
     .lower = majority,
     .reads_codes = true},
    {{"histogram", "histogram(bins, low, high, of)", "Counts values in equal bins",
      "The counts of numpy.histogram, as i64, for each channel; the bins are the samples axis. "
      "Values outside low to high are reported. After peaks, of names the column to count, such "
      "as of=height for a pulse-height spectrum."},
     .lower = histogram,
     .takes_peaks = true},
    {{"histogram2", "histogram2(first, second, bins, low, high)",
      "Counts pairs of values in a grid of equal bins",
      "The counts of numpy.histogram2d of two formulas, as i64, for each channel: histogram2(real, "
      "imag, 64, -1, 1). The first's bins are the records, and the second's the samples. bins, low "
      "and high are each a number, or a pair such as [8, 12]. Pairs outside the grid are "
      "reported."},
     .lower = histogram2},
    {{"peaks", "peaks(level, release=level, axis=samples)", "A table of the peaks along an axis",
      "A peak starts where x >= level, and ends before the first x that is not >= release, or "
      "with the axis. Each is a row of f64: " PEAK_COLUMNS
      ". Along records the first column is sample, and a row comes as soon as its peak ends. Only "
      "histogram can follow."},
     .lower = peaks},
    {.lower = NULL}};
