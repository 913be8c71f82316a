/* Stages that move a window along an axis, with weights or without. */
#include "stages/windows.h"

#include "stages/missing.h"
#include "stages/transforms.h"

enum {
    MOST_TAPS = 65536,
    /* Up to this many reads of each value are cheaper than a window at every place. */
    MOST_REREADS = 8,
    /* As scipy.signal.decimate: the taps on each side, for each unit of its factor. */
    DECIMATE_REACH = 10
};

static swm_edge read_edge(swm_call *call, int axis) {
    const swm_edge edge =
        (swm_edge)swm_read_choice(call, "edge", "valid reflect mirror nearest zero wrap");
    if (edge == SWM_EDGE_WRAP && axis == SWM_RECORDS)
        swm_reject(call, "edge",
                   "wrap works along samples only, since the last record may be far off; write "
                   "reflect, or put transpose first");
    return edge;
}

static int64_t read_step(swm_call *call) {
    return swm_read_length(call, "step", SWM_GIVEN_AXIS, SWM_LONGEST_WINDOW);
}

/* Whether it keeps its type and has no negative weight. Two such along different axes give the same
 * in either order, with the same bound on their rounding. */
static bool only_smooths(const swm_operator *op) {
    bool smooths = op->input == op->output;
    for (int64_t i = 0; op->taps && i < op->footprint.terms; i++)
        smooths &= (swm_type_real(op->work) == SWM_F32 ? ((const f32 *)op->taps)[i]
                                                       : ((const f64 *)op->taps)[i]) >= 0;
    return smooths;
}

/* Windows along both axes share a pass only if the one along records comes first. */
static bool goes_before(const swm_operator *op, const swm_node *x) {
    return x->kind == SWM_NODE_OPERATOR && x->op.is == op->is && x->op.reduction == op->reduction &&
           swm_can_follow(op, &x->op) && only_smooths(op) && only_smooths(&x->op);
}

static void add_window(swm_call *call, int axis, swm_operator op) {
    const swm_footprint *f = &op.footprint;
    const int64_t length = swm_length(call, axis);
    if (f->edge == SWM_EDGE_VALID && axis == SWM_SAMPLES && f->terms > swm_max(length, 1))
        swm_reject(call, "n",
                   "a window of %" PRId64 " is longer than the %" PRId64
                   " samples; write a shorter one, or keep the length with edge=reflect",
                   f->terms, length);
    swm_move_grid(call, axis, (double)(f->after - f->before) / 2, (double)f->step);
    const swm_node *x = call->data.node;
    const bool is_swapped = !swm_failed(call) && goes_before(&op, x);
    if (is_swapped) call->data.node = x->inputs[0];
    swm_add_operator(call, op);
    if (is_swapped) swm_add_operator(call, x->op);
}

static void keep_every(swm_call *call, int axis, int64_t step) {
    /* Of one term, both give the term; only the max of an integer keeps its type. */
    const swm_reduction reduction = swm_type_is_integer(swm_data_type(call)) ? SWM_MAX : SWM_SUM;
    add_window(call, axis,
               swm_fir_operator(swm_prepare_combination(call, reduction, 1), axis,
                                swm_window_footprint(1, 0, step, SWM_EDGE_VALID), NULL));
}

/* Where a stage's windows lie. */
typedef struct windows {
    int axis;
    swm_footprint footprint;
    const double *taps; /* NULL, or in the order of the values that they weigh */
} windows;

static bool is_sparse(const swm_footprint *f) {
    return f->step > 1 && f->terms / f->step <= MOST_REREADS;
}

void swm_add_moving_operator(swm_call *call, swm_operator op) {
    const int64_t step = is_sparse(&op.footprint) ? 1 : op.footprint.step;
    op.footprint.step /= step;
    add_window(call, swm_operator_axis(&op), op);
    if (step > 1) keep_every(call, swm_operator_axis(&op), step);
}

static void add_moving(swm_call *call, const swm_combiner *self, swm_reduction reduction) {
    const windows *w = self->parameters;
    const swm_footprint *f = &w->footprint;
    const swm_combination how = swm_prepare_combination(call, reduction, f->terms);
    swm_add_moving_operator(call, is_sparse(f) ? swm_fir_operator(how, w->axis, *f, NULL)
                                               : swm_window_operator(how, w->axis, *f));
}

swm_footprint swm_read_moving_window(swm_call *call, int64_t longest, int *axis) {
    const int64_t n = swm_read_length(call, "n", SWM_GIVEN_AXIS, longest);
    *axis = swm_read_signal_axis(call);
    const swm_edge edge = read_edge(call, *axis);
    const int64_t step = read_step(call);
    const bool is_trailing = swm_read_choice(call, "align", "center end");
    const int64_t before = is_trailing ? n - 1 : n / 2;
    /* As in pandas, such a result belongs to its last term, and not to the window's centre. */
    if (is_trailing) swm_move_grid(call, *axis, (double)(n - 1) / 2, 1);
    return swm_window_footprint(n, before, step, edge);
}

static void moving(swm_call *call) {
    windows w = {0};
    w.footprint = swm_read_moving_window(call, SWM_LONGEST_WINDOW, &w.axis);
    swm_combine(call,
                &(swm_combiner){add_moving, &w, w.footprint.terms,
                                .has_zero_edge = w.footprint.edge == SWM_EDGE_ZERO},
                call->stage->reduction);
}

static windows centred_taps(const double *taps, int64_t count, int axis, swm_edge edge,
                            int64_t step) {
    return (windows){axis, swm_window_footprint(count, (count - 1) / 2, step, edge), taps};
}

static void correlate(swm_call *call, windows w) {
    const int64_t count = w.footprint.terms;
    swm_convert(call, swm_float_type(call));
    const void *weights = swm_vector_as(
        call->nodes->script, (swm_binding){"", SWM_F64, count, w.taps}, call->data.working);
    add_window(call, w.axis,
               swm_fir_operator(swm_prepare_combination(call, SWM_SUM, count), w.axis, w.footprint,
                                weights));
}

static void add_weighted(swm_call *call, const swm_combiner *self, swm_reduction reduction) {
    (void)reduction;
    correlate(call, *(const windows *)self->parameters);
}

static void convolve_by_transforms(swm_call *call, windows w) {
    const int64_t step = w.footprint.step;
    if (swm_failed(call)) return;
    w.footprint.step = 1;
    swm_convert(call, swm_float_type(call));
    add_window(call, w.axis, swm_fast_fir(call, w.axis, w.footprint, w.taps));
    if (step > 1) keep_every(call, w.axis, step);
}

/* The real or the imaginary parts of the taps, last first. */
static const double *reversed_parts(swm_call *call, swm_binding vector, bool is_imaginary) {
    const cf64 *taps = swm_vector_as(call->nodes->script, vector, SWM_CF64);
    double *parts =
        swm_script_allocate(call->nodes->script, vector.length * (int64_t)sizeof *parts);
    for (int64_t i = 0; parts && i < vector.length; i++)
        parts[vector.length - 1 - i] = is_imaginary ? taps[i].im : taps[i].re;
    return parts;
}

static void fir(swm_call *call) {
    const swm_binding vector = swm_read_vector(call, "taps");
    if (vector.length < 1 || vector.length > MOST_TAPS)
        swm_reject(call, "taps", "there are %" PRId64 " taps; give from 1 to %d", vector.length,
                   MOST_TAPS);
    const int axis = swm_read_signal_axis(call);
    const swm_edge edge = read_edge(call, axis);
    const int64_t step = read_step(call);
    /* One tap is only a gain. Back ends may rely on a convolution's blocks to overlap. */
    const bool transforms = swm_read_choice(call, "method", "direct fft") && vector.length > 1;
    void (*filter)(swm_call *, windows) = transforms ? convolve_by_transforms : correlate;
    swm_call imaginary = *call;
    filter(call,
           centred_taps(reversed_parts(call, vector, false), vector.length, axis, edge, step));
    if (!swm_type_is_complex(vector.type)) return;
    filter(&imaginary,
           centred_taps(reversed_parts(call, vector, true), vector.length, axis, edge, step));
    swm_apply(call, swm_type_is_complex(swm_data_type(call)) ? "add_times_i" : "pair",
              imaginary.data.node, NULL);
}

/* The 2 * radius + 1 values of a curve of that width, scaled to a sum of 1. */
static double *symmetric_taps(swm_call *call, double (*curve)(double), double width,
                              int64_t radius) {
    double *taps =
        swm_script_allocate(call->nodes->script, (2 * radius + 1) * (int64_t)sizeof *taps);
    if (!taps) return NULL;
    swm_total sum = {0};
    for (int64_t i = 0; i <= 2 * radius; i++) {
        taps[i] = curve((double)(i - radius) / width);
        sum = swm_total_merge(sum, (swm_total){taps[i], 0});
    }
    for (int64_t i = 0; i <= 2 * radius; i++) taps[i] /= swm_total_value(sum);
    return taps;
}

static double bell(double x) { return exp(-0.5 * x * x); }

static double hamming_sinc(double x) {
    const double angle = M_PI * x;
    return x == 0 ? 1 : sin(angle) / angle * (0.54 + 0.46 * cos(angle / DECIMATE_REACH));
}

static void gaussian(swm_call *call) {
    const double sigma = swm_read_extent(call, "sigma", SWM_GIVEN_AXIS), reach = 4 * sigma + 0.5;
    if (!(sigma > 0 && 2 * reach < MOST_TAPS))
        swm_reject(call, "sigma", "sigma must be above 0 and at most %d, for at most %d taps",
                   MOST_TAPS / 8 - 1, MOST_TAPS);
    const int axis = swm_read_signal_axis(call);
    const swm_edge edge = read_edge(call, axis);
    const int64_t radius = swm_failed(call) ? 0 : (int64_t)reach;
    const windows w =
        centred_taps(symmetric_taps(call, bell, sigma, radius), 2 * radius + 1, axis, edge, 1);
    swm_combine(call,
                &(swm_combiner){add_weighted, &w, .has_weights = true,
                                .has_zero_edge = edge == SWM_EDGE_ZERO},
                SWM_SUM);
}

static void decimate(swm_call *call) {
    const int64_t q = swm_read_length(call, "q", SWM_GIVEN_AXIS, INT64_MAX);
    const int most = (MOST_TAPS - 1) / (2 * DECIMATE_REACH);
    if (q > most)
        swm_reject(call, "q", "q is at most %d, for at most %d taps; decimate in two stages", most,
                   MOST_TAPS);
    const int axis = swm_read_signal_axis(call);
    const swm_edge edge = read_edge(call, axis);
    if (q == 1 || swm_failed(call)) {
        swm_convert(call, swm_float_type(call));
        return;
    }
    const int64_t radius = DECIMATE_REACH * q;
    correlate(call, centred_taps(symmetric_taps(call, hamming_sinc, (double)q, radius),
                                 2 * radius + 1, axis, edge, q));
}

#define EDGE_HELP                                                                                  \
    "edge=valid gives only whole windows; reflect, mirror, nearest, zero and, along samples, "     \
    "wrap keep the length, as in scipy.ndimage. "
#define STEP_HELP                                                                                  \
    "The window moves along records or samples. " EDGE_HELP                                        \
    "step keeps every step-th result from the first. "
#define MOVING_HELP                                                                                \
    STEP_HELP "With align=end each window ends at its own result, and so looks only back. "

const swm_stage_row swm_window_stages[] = {
    {{"movsum", "movsum(n, axis, edge=valid, step=1, align=center)",
      "The sum of a moving window of n",
      MOVING_HELP "Integer sums are exact, and float sums do not drift."},
     .lower = moving,
     .reduction = SWM_SUM},
    {{"movmean", "movmean(n, axis, edge=valid, step=1, align=center)",
      "The mean of a moving window of n", MOVING_HELP "The result is in the working float."},
     .lower = moving,
     .reduction = SWM_MEAN},
    {{"movmin", "movmin(n, axis, edge=valid, step=1, align=center)",
      "The least value in a moving window of n", MOVING_HELP "Keeps the type of real data."},
     .lower = moving,
     .reduction = SWM_MIN},
    {{"movmax", "movmax(n, axis, edge=valid, step=1, align=center)",
      "The greatest value in a moving window of n", MOVING_HELP "Keeps the type of real data."},
     .lower = moving,
     .reduction = SWM_MAX},
    {{"fir", "fir(taps, axis, edge=valid, step=1, method=direct)",
      "Convolution with real or complex taps",
      "The taps are [1, 2, 1], or @name for a bound array. " STEP_HELP
      "It is numpy.convolve for valid, else scipy.ndimage.convolve1d, in the working float. "
      "method=fft is quicker for hundreds of taps; its rounding is then relative to the greatest "
      "value nearby, and a NaN spreads further."},
     .lower = fir},
    {{"gaussian", "gaussian(sigma, axis, edge=reflect)", "Gaussian smoothing",
      "As scipy.ndimage.gaussian_filter1d, to four sigmas on each side. " EDGE_HELP
      "The result is in the working float."},
     .lower = gaussian},
    {{"decimate", "decimate(q, axis, edge=zero)", "Low-pass filters and keeps every q-th value",
      "As scipy.signal.decimate with ftype=\"fir\": 20 * q + 1 taps under a Hamming window, no "
      "delay, and zeros beyond the ends unless edge says otherwise. The result is in the working "
      "float."},
     .lower = decimate},
    {.lower = NULL}};
