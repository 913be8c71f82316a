/* Stages that change the shape of the data: crop, resize and transpose. */
#include "stages/stage.h"

static void crop(swm_site *site) {
    swm_step step = {.kind = SWM_STEP_CROP, .axes = swm_read_axis(site)};
    swm_read_range(site, step.axes, &step.start, &step.stop);
    const bool is_known = swm_length(site, step.axes) != SWM_UNKNOWN;
    swm_resample(site, step.axes, is_known ? step.stop - step.start : SWM_UNKNOWN,
                 (double)step.start, 1);
    swm_emit(site, step, swm_data_type(site));
}

/* The new length of an axis. */
static int64_t read_size(swm_site *site, unsigned axis) {
    const char *name = swm_axis_name(axis);
    if (!swm_is_given(site, name)) return swm_length(site, axis);
    const int64_t size = swm_read_integer(site, name, 1, INT64_MAX);
    swm_need_axis(site, axis);
    if (axis == SWM_AXIS_RECORDS) swm_need_record_count(site);
    swm_need_values(site, axis);
    if (!swm_failed(site) && swm_times(size, swm_length(site, axis)) >= INT64_C(1) << 58)
        swm_reject(site, name, "the old length times the new one must be below 2^58");
    return size;
}

static void resize_axis(swm_site *site, unsigned axis, int64_t size, swm_filter filter,
                        swm_reduction reduction) {
    const swm_resize resize = {swm_length(site, axis), size, filter};
    if (swm_failed(site) || size == resize.length) return;
    swm_slide slide =
        swm_plain_slide(site, SWM_SLIDE_RESIZE, reduction, swm_resize_most_taps(resize));
    slide.resize = resize;
    const double step = (double)resize.length / (double)size;
    swm_resample(site, axis, size, (step - 1) / 2, step);
    swm_emit(site, (swm_step){.kind = SWM_STEP_SLIDE, .axes = axis, .slide = slide}, slide.output);
}

static void resize(swm_site *site) {
    enum { FILTER_MAX = SWM_FILTER_LANCZOS + 1, STEEPEST_RATIO = 64 };
    const int64_t records = read_size(site, SWM_AXIS_RECORDS);
    const int64_t samples = read_size(site, SWM_AXIS_SAMPLES);
    const int choice = swm_read_choice(site, "filter", "box linear cubic lanczos max");
    const swm_filter filter = choice == FILTER_MAX ? SWM_FILTER_BOX : (swm_filter)choice;
    const swm_reduction reduction = choice == FILTER_MAX ? SWM_MAX : SWM_SUM;
    if (reduction == SWM_MAX)
        swm_need_real(site);
    else
        swm_convert(site, swm_float_type(site));
    /* Along records is the quicker way through the full-sized data, unless it would make more of
     * it, or need many whole records at hand for each result. */
    const swm_shape old = site->flow.shape;
    if (samples < old.samples && (records > old.records || records < old.records / STEEPEST_RATIO))
        resize_axis(site, SWM_AXIS_SAMPLES, samples, filter, reduction);
    resize_axis(site, SWM_AXIS_RECORDS, records, filter, reduction);
    resize_axis(site, SWM_AXIS_SAMPLES, samples, filter, reduction);
}

static void transpose(swm_site *site) {
    swm_need_record_count(site);
    if (swm_failed(site)) return;
    const swm_flow old = site->flow;
    site->flow.shape.records = old.shape.samples;
    site->flow.shape.samples = old.shape.records;
    site->flow.shape.axes = (old.shape.axes & SWM_AXIS_CHANNELS) |
                            (old.shape.axes & SWM_AXIS_RECORDS ? SWM_AXIS_SAMPLES : 0) |
                            (old.shape.axes & SWM_AXIS_SAMPLES ? SWM_AXIS_RECORDS : 0);
    site->flow.record_grid = old.sample_grid;
    site->flow.sample_grid = old.record_grid;
    swm_emit(site, (swm_step){.kind = SWM_STEP_TRANSPOSE}, old.shape.type);
}

const swm_stage_row swm_reshaping_stages[] = {
    {{"crop", "crop(start, stop, axis)", "Keeps start <= i < stop along an axis",
      "The axis is records or samples, and stop is clipped to its length. Later stages count "
      "their indices from start."},
     .lower = crop},
    {{"resize", "resize(records, samples, filter=linear)", "An anti-aliased resize, up or down",
      "As Pillow resizes a float image; a size that is left out stays. filter is box, linear, "
      "cubic or lanczos, which give the working float, or max, which keeps the type and lets a "
      "thin peak survive. Along records it needs their number beforehand."},
     .lower = resize},
    {{"transpose", "transpose", "Swaps records and samples",
      "It needs the number of records beforehand, and holds all of its input in memory."},
     .lower = transpose},
    {.lower = NULL}};
