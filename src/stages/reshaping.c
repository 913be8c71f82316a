/* Stages that change the shape of the data: crop, resize and transpose. */
#include "stages/missing.h"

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

typedef struct sizes {
    int64_t records, samples;
    swm_filter filter;
} sizes;

static void add_resizes(swm_call *call, const swm_combiner *self, swm_reduction reduction) {
    enum { STEEPEST_RATIO = 64 };
    const sizes *to = self->parameters;
    /* Along records is the quicker way through the full-sized data, unless it would make more of
     * it, or need many whole records at hand for each result. */
    const swm_shape old = swm_data_shape(call);
    if (to->samples < old.samples &&
        (to->records > old.records || to->records < old.records / STEEPEST_RATIO))
        resize_axis(call, SWM_SAMPLES, to->samples, to->filter, reduction);
    resize_axis(call, SWM_RECORDS, to->records, to->filter, reduction);
    resize_axis(call, SWM_SAMPLES, to->samples, to->filter, reduction);
}

static void resize(swm_call *call) {
    enum { FILTER_MAX = SWM_FILTER_LANCZOS + 1 };
    sizes to = {.records = read_size(call, SWM_RECORDS)};
    to.samples = read_size(call, SWM_SAMPLES);
    int choice = swm_read_choice(call, "filter", "nearest box linear cubic lanczos max") +
                 SWM_FILTER_NEAREST;
    if (!swm_is_given(call, "filter") && call->data.holds_codes &&
        call->lowering->options->has_classes)
        choice = SWM_FILTER_NEAREST;
    for (int axis = SWM_RECORDS; axis <= SWM_SAMPLES; axis += SWM_SAMPLES)
        if (choice != SWM_FILTER_NEAREST &&
            (axis == SWM_RECORDS ? to.records : to.samples) != swm_length(call, axis))
            swm_need_signal(call, axis,
                            axis == SWM_SAMPLES ? "resize only the records"
                                                : "resize only the samples");
    to.filter = choice == FILTER_MAX ? SWM_FILTER_BOX : (swm_filter)choice;
    /* Negative lobes can leave so little weight that a division by it would blow up. Half of it,
     * as at a straight coast, must not pass by its rounding. */
    const swm_combiner combiner = {add_resizes, &to, .has_weights = true,
                                   .least_weight = to.filter > SWM_FILTER_LINEAR ? 0.5 + 1e-6 : 0};
    if (choice == SWM_FILTER_NEAREST) {
        add_resizes(call, &combiner, swm_type_is_complex(swm_data_type(call)) ? SWM_SUM : SWM_MAX);
        return;
    }
    call->data = swm_missing_as_nan(call->nodes, call->data);
    call->data.holds_codes = false;
    if (choice == FILTER_MAX)
        swm_need_real(call);
    else
        swm_convert(call, swm_float_type(call));
    swm_combine(call, &combiner, choice == FILTER_MAX ? SWM_MAX : SWM_SUM);
}

static void transpose(swm_call *call) {
    swm_need_record_count(call);
    const swm_data old = call->data;
    for (int axis = 0; axis < SWM_AXES; axis++)
        call->data.meanings[axis] = old.meanings[swm_transposed_axis(axis)];
    /* Packed values have strides in half bytes, which a record cannot have. */
    swm_allow_unpacking(call);
    call->data.node = swm_transpose_node(call->nodes, call->data.node);
}

const swm_stage_row swm_reshaping_stages[] = {
    {{"crop", "crop(start, stop, axis)", "Keeps start <= i < stop along an axis",
      "The axis is records, samples or channels. stop is clipped to its length, and may be inf. "
      "Later stages count their indices from start. A range in seconds or metres counts from the "
      "axis's first value, and one in Hz gives frequencies: crop(-5kHz, 5kHz, frequency)."},
     .lower = crop,
     .reads_codes = true},
    {{"resize", "resize(records, samples, filter=linear)", "An anti-aliased resize, up or down",
      "As Pillow resizes a float image; a size that is left out stays. filter is box, linear, "
      "cubic or lanczos, which give the working float; max, which keeps the type and lets a thin "
      "peak survive; or nearest, which keeps the values themselves, and is the default for a "
      "palette image. Along records it needs their number beforehand."},
     .lower = resize,
     .reads_codes = true},
    {{"transpose", "transpose", "Swaps records and samples",
      "It needs the number of records beforehand, and holds all of its input in memory."},
     .lower = transpose,
     .reads_codes = true},
    {.lower = NULL}};
