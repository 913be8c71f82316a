/* Stages that set values beside others along an axis: interp, shift, diff and crossing. */
#include "stages/stage.h"

/* No axis is this long, and sums of such indices do not overflow. */
static const double farthest = 0x1p56;

/* A shift of 2.25 reads 3 places back, and then goes 0.75 of the way to the next value. */
typedef struct offset {
    swm_shift shift;
    const swm_node *whole; /* NULL, or what adds to shift.by */
    const swm_node *part;  /* NULL if it is 0 everywhere */
} offset;

static int64_t whole_of(double by) {
    return isnan(by) ? 0 : (int64_t)fmax(-farthest, fmin(ceil(by), farthest));
}

static void check_reach(swm_call *call, int axis, double by) {
    if (isinf(by) || (axis == SWM_RECORDS && fabs(by) > SWM_LONGEST_WINDOW))
        swm_reject(call, "by", "by must be finite, and along records from -%d to %d",
                   SWM_LONGEST_WINDOW, SWM_LONGEST_WINDOW);
}

static offset offset_by_number(swm_call *call, swm_shift shift, double by) {
    if (isnan(by)) swm_reject(call, "by", "by must be a number, not nan");
    check_reach(call, shift.axis, by);
    shift.by = whole_of(by);
    return (offset){
        shift, NULL,
        by == ceil(by) ? NULL : swm_float_node(call->nodes, swm_float_type(call), ceil(by) - by)};
}

static offset offset_by_vector(swm_call *call, swm_shift shift, swm_binding by) {
    swm_need_axis(call, SWM_SAMPLES);
    if (shift.axis != SWM_RECORDS)
        swm_reject(call, "by",
                   "a vector shifts each sample along records; along samples, write a number or a "
                   "formula");
    if (by.length != swm_length(call, SWM_SAMPLES) || swm_type_is_complex(by.type))
        swm_reject(call, "by", "give one real value for each of the %" PRId64 " samples",
                   swm_length(call, SWM_SAMPLES));
    f64 *parts = swm_vector_as(call->nodes->script, by, SWM_F64);
    i64 *wholes = swm_script_allocate(call->nodes->script, by.length * (int64_t)sizeof *wholes);
    bool has_parts = false;
    for (int64_t i = 0; wholes && i < by.length; i++) {
        check_reach(call, shift.axis, parts[i]);
        wholes[i] = whole_of(parts[i]);
        parts[i] = ceil(parts[i]) - parts[i];
        has_parts |= parts[i] != 0;
        shift.least = swm_min(shift.least, wholes[i]);
        shift.most = swm_max(shift.most, wholes[i]);
    }
    const swm_node *whole = swm_vector_node(call->nodes, SWM_I64, by.length, wholes);
    const swm_binding fractions = {"", SWM_F64, by.length, parts};
    return (offset){shift, whole,
                    has_parts ? swm_floats_node(call->nodes, swm_float_type(call), fractions)
                              : NULL};
}

static offset offset_by_formula(swm_call *call, swm_shift shift, swm_data by) {
    swm_nodes *nodes = call->nodes;
    const swm_shape shape = by.node->shape;
    if (shift.axis != SWM_SAMPLES)
        swm_reject(call, "by",
                   "a formula shifts each record along samples; along records, write a number or a "
                   "vector");
    if (shape.samples != 1 || swm_type_is_complex(shape.type))
        swm_reject(call, "by",
                   "the formula must give one real value for each record, as argmax(samples) does");
    const swm_data joined =
        swm_join_sides(nodes, swm_parameter_of(call, "by").given->whole, call->data, by);
    call->data.meanings[SWM_RECORDS] = joined.meanings[SWM_RECORDS];
    shift.least = -(int64_t)farthest;
    shift.most = (int64_t)farthest;
    const swm_node *exact = swm_converted_node(nodes, by.node, SWM_F64);
    const swm_node *up = swm_formula_node(nodes, "ceil", exact, NULL, NULL);
    const swm_node *part = swm_formula_node(nodes, "subtract", up, exact, NULL);
    const swm_node *low = swm_float_node(nodes, SWM_F64, -farthest);
    const swm_node *whole =
        swm_formula_node(nodes, "clip", up, low, swm_float_node(nodes, SWM_F64, farthest));
    whole = swm_converted_node(nodes, whole, SWM_I64);
    return (offset){shift, whole, swm_converted_node(nodes, part, swm_float_type(call))};
}

static void shift(swm_call *call) {
    swm_value by = {.kind = SWM_VALUE_NUMBER};
    if (swm_has_unit(call, "by"))
        by.number = swm_number_of(swm_read_extent(call, "by", SWM_GIVEN_AXIS));
    else
        by = swm_read_value(call, "by");
    swm_shift how = {.axis = swm_read_axis(call)};
    how.blanks = !swm_read_choice(call, "edge", "zero nearest");
    if (swm_failed(call)) return;
    offset o = by.kind == SWM_VALUE_NUMBER   ? offset_by_number(call, how, by.number.real)
               : by.kind == SWM_VALUE_VECTOR ? offset_by_vector(call, how, by.vector)
                                             : offset_by_formula(call, how, by.data);
    if (!o.whole && !o.part && o.shift.by == 0) return;
    const swm_node *x = call->data.node;
    const swm_type type = o.whole || o.part ? swm_float_type(call) : x->shape.type;
    call->data.node = swm_shift_node(call->nodes, x, o.shift, o.whole, false);
    swm_convert(call, type);
    if (!o.part) return;
    o.shift.by--;
    const swm_node *next =
        o.whole || o.shift.by ? swm_shift_node(call->nodes, x, o.shift, o.whole, false) : x;
    swm_apply(call, "blend", swm_converted_node(call->nodes, next, type), o.part);
}

static void diff(swm_call *call) {
    const int axis = swm_read_axis(call);
    if (axis == SWM_SAMPLES && swm_length(call, axis) == 1)
        swm_reject(call, "", "a record of one sample has no difference; write diff(records)");
    swm_convert(call, swm_reduced_type(call, SWM_SUM, 2));
    const swm_node *earlier =
        swm_crop_node(call->nodes, call->data.node, (swm_crop){axis, 0, SWM_ENDLESS, 1});
    call->data.node =
        swm_crop_node(call->nodes, call->data.node, (swm_crop){axis, 1, SWM_ENDLESS, 0});
    swm_move_grid(call, axis, 0.5, 1);
    swm_apply(call, "subtract", earlier, NULL);
}

/* Integers reach a level at the next whole number. Nothing rises through their least value, which
 * so stands for any level that they cannot reach. */
static const swm_node *level_node(swm_nodes *nodes, swm_type type, double level) {
    if (!swm_type_is_integer(type)) return swm_float_node(nodes, type, level);
    swm_scalar whole;
    if (!swm_integer_level(type, swm_number_of(level), ceil, &whole))
        swm_integer_scalar(type, INT64_MIN, &whole);
    return swm_number_node(nodes, type, whole);
}

/* The search only compares. The two values round what it finds are then read again, once for each
 * record, to place the crossing between them. */
static void crossing(swm_call *call) {
    swm_nodes *nodes = call->nodes;
    const double level = swm_rounded(call, swm_read_level(call, "level").real);
    swm_need_real(call);
    swm_need_axis(call, SWM_SAMPLES);
    swm_need_values(call, SWM_SAMPLES);
    swm_need_signal(call, SWM_SAMPLES, "to search along records, put transpose first");
    if (swm_length(call, SWM_SAMPLES) == 1)
        swm_reject(call, "",
                   "a crossing lies between two samples, and these records have one; cut the input "
                   "into longer records (--samples), or put transpose first");
    const swm_node *x = call->data.node;
    /* With a shift the search can share a pass with other branches. But on narrow integers its edge
     * costs about as much as a read of their own, and crops have none. */
    const bool crops = swm_type_bits(x->shape.type) <= 16;
    const swm_node *next =
        crops ? swm_crop_node(nodes, x, (swm_crop){SWM_SAMPLES, 1, SWM_ENDLESS, 0})
              : swm_shift_node(nodes, x, (swm_shift){.axis = SWM_SAMPLES, .by = -1}, NULL, false);
    if (crops)
        call->data.node = swm_crop_node(nodes, x, (swm_crop){SWM_SAMPLES, 0, SWM_ENDLESS, 1});
    swm_apply(call, "rises", next, level_node(nodes, x->shape.type, level));
    swm_add_sink(call,
                 (swm_sink){SWM_SINK_SAMPLES, .fold = {SWM_ARGMAX, SWM_U8, .output = SWM_I64}});
    const swm_node *index = call->data.node;

    const swm_node *by = swm_formula_node(
        nodes, "subtract", swm_number_node(nodes, SWM_I64, (swm_scalar){.i64 = 0}), index, NULL);
    const swm_node *round[2];
    for (int on = 0; on < 2; on++) {
        const swm_shift pick = {SWM_SAMPLES, -on, .least = -x->shape.samples};
        round[on] = swm_converted_node(nodes, swm_shift_node(nodes, x, pick, by, true), SWM_F64);
    }
    const swm_node *part = swm_formula_node(nodes, "crossing", round[0], round[1],
                                            swm_float_node(nodes, SWM_F64, level));
    swm_convert(call, SWM_F64);
    swm_apply(call, "add", part, NULL);
    swm_convert(call, call->data.working);
    swm_drop_grid(call, SWM_SAMPLES);
}

/* Positions that rise evenly within the record are a grid like any other. */
static void label_positions(swm_call *call, const f64 *positions, int64_t count, int64_t last) {
    const double first = positions[0], end = positions[count - 1];
    const double step = count > 1 ? (end - first) / (double)(count - 1) : 1;
    bool is_even = first >= 0 && end <= (double)last && step > 0;
    for (int64_t j = 0; is_even && j < count; j++)
        is_even = fabs(first + (double)j * step - positions[j]) <= 1e-6 * step;
    if (is_even)
        swm_move_grid(call, SWM_SAMPLES, first, step);
    else
        swm_drop_grid(call, SWM_SAMPLES);
}

static void interp(swm_call *call) {
    const swm_binding positions = swm_read_vector(call, "positions");
    if (positions.length < 1 || swm_type_is_complex(positions.type))
        swm_reject(call, "positions", "give at least one position, and only real ones");
    swm_need_axis(call, SWM_SAMPLES);
    swm_need_values(call, SWM_SAMPLES);
    const int64_t count = positions.length, last = swm_length(call, SWM_SAMPLES) - 1;
    f64 *parts = swm_vector_as(call->nodes->script, positions, SWM_F64);
    i64 *below = swm_script_allocate(call->nodes->script, 2 * count * (int64_t)sizeof *below);
    if (swm_failed(call)) return;
    label_positions(call, parts, count, last);
    i64 *above = below + count;
    bool has_parts = false;
    for (int64_t j = 0; j < count; j++) {
        const double position = isnan(parts[j]) ? parts[j] : fmin(fmax(parts[j], 0), (double)last);
        below[j] = isnan(position) ? 0 : (i64)position;
        above[j] = swm_min(below[j] + 1, last);
        parts[j] = position - (double)below[j];
        has_parts |= parts[j] != 0;
    }
    const swm_type type = swm_float_type(call);
    const swm_node *x = call->data.node;
    call->data.node =
        swm_converted_node(call->nodes, swm_pick_node(call->nodes, x, below, count), type);
    if (!has_parts) return;
    const swm_node *next =
        swm_converted_node(call->nodes, swm_pick_node(call->nodes, x, above, count), type);
    swm_apply(call, "blend", next,
              swm_floats_node(call->nodes, type, (swm_binding){"", SWM_F64, count, parts}));
}

const swm_stage_row swm_shifting_stages[] = {
    {{"interp", "interp(positions)", "Resamples each record at the given positions",
      "As numpy.interp: linear between samples, and the nearest one beyond the ends. The positions "
      "count samples from 0, and are [0, 0.5, 2] or @name for a bound array. The result is in the "
      "working float."},
     .lower = interp},
    {{"shift", "shift(by, axis, edge=zero)", "Moves the values along an axis: y[i] = x[i - by]",
      "by is a number; or along records a vector, with a delay for each sample; or along samples a "
      "formula with one value for each record, such as 100 - argmax(samples). Between whole "
      "numbers the result is linear, and a NaN in by gives NaN. Beyond the ends lies zero, or with "
      "edge=nearest the nearest value. A whole number keeps the type, and all else gives the "
      "working float."},
     .lower = shift},
    {{"diff", "diff(axis)", "The difference between neighbours: x[i + 1] - x[i]",
      "As numpy.diff, so the axis becomes one shorter. Integers give i32 from up to 16 bits, else "
      "i64."},
     .lower = diff},
    {{"crossing", "crossing(level)", "Where each record first rises through a level",
      "Removes the samples axis. For the first i with x[i - 1] < level <= x[i], gives the place "
      "between i - 1 and i on the line through the two values, in the working float; NaN if there "
      "is none."},
     .lower = crossing},
    {.lower = NULL}};
