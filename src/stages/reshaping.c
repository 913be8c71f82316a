/* Stages that change the shape of the data: crop, resize and transpose. */
#include "stages/stage.h"

static void crop(swm_call *call) {
    const swm_crop range = swm_read_range(call, swm_read_any_axis(call));
    swm_move_grid(call, range.axis, (double)range.start, 1);
    call->data.node = swm_crop_node(call->nodes, call->data.node, range);
}

/* The new length of an axis. */
static int64_t read_size(swm_call *call, int axis) {
    const char *name = swm_axis_name(axis);
    if (!swm_is_given(call, name)) return swm_length(call, axis);
    const int64_t size = swm_read_integer(call, name, 1, INT64_MAX);
    swm_need_axis(call, axis);
    if (axis == SWM_RECORDS) swm_need_record_count(call);
    swm_need_values(call, axis);
    if (!swm_failed(call) && swm_times(size, swm_length(call, axis)) >= INT64_C(1) << 58)
        swm_reject(call, name, "the old length times the new one must be below 2^58");
    return size;
}

static void resize_axis(swm_call *call, int axis, int64_t size, swm_filter filter,
                        swm_reduction reduction) {
    const swm_resize resize = {swm_length(call, axis), size, filter};
    if (swm_failed(call) || size == resize.length) return;
    const swm_combination how =
        swm_prepare_combination(call, reduction, swm_resize_most_taps(resize));
    const double step = (double)resize.length / (double)size;
    swm_move_grid(call, axis, (step - 1) / 2, step);
    swm_add_operator(call, swm_resize_operator(how, axis, resize));
}

static void resize(swm_call *call) {
    enum { FILTER_MAX = SWM_FILTER_LANCZOS + 1, STEEPEST_RATIO = 64 };
    const int64_t records = read_size(call, SWM_RECORDS);
    const int64_t samples = read_size(call, SWM_SAMPLES);
    const int choice = swm_read_choice(call, "filter", "box linear cubic lanczos max");
    const swm_filter filter = choice == FILTER_MAX ? SWM_FILTER_BOX : (swm_filter)choice;
    const swm_reduction reduction = choice == FILTER_MAX ? SWM_MAX : SWM_SUM;
    if (reduction == SWM_MAX)
        swm_need_real(call);
    else
        swm_convert(call, swm_float_type(call));
    /* Along records is the quicker way through the full-sized data, unless it would make more of
     * it, or need many whole records at hand for each result. */
    const swm_shape old = swm_data_shape(call);
    if (samples < old.samples && (records > old.records || records < old.records / STEEPEST_RATIO))
        resize_axis(call, SWM_SAMPLES, samples, filter, reduction);
    resize_axis(call, SWM_RECORDS, records, filter, reduction);
    resize_axis(call, SWM_SAMPLES, samples, filter, reduction);
}

static void transpose(swm_call *call) {
    swm_need_record_count(call);
    const swm_data old = call->data;
    for (int axis = 0; axis < SWM_AXES; axis++)
        call->data.grids[axis] = old.grids[swm_transposed_axis(axis)];
    /* Packed values have strides in half bytes, which a record cannot have. */
    swm_allow_unpacking(call);
    call->data.node = swm_transpose_node(call->nodes, call->data.node);
}

const swm_stage_row swm_reshaping_stages[] = {
    {{"crop", "crop(start, stop, axis)", "Keeps start <= i < stop along an axis",
      "The axis is records, samples or channels. stop is clipped to its length, and may be inf. "
      "Later stages count their indices from start."},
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
