/* Stages that move a window along an axis, with weights or without. */
#include "stages/stage.h"

enum {
    MOST_TAPS = 65536,
    /* Up to this many reads of each value are cheaper than a window at every place. */
    MOST_REREADS = 8,
    /* As scipy.signal.decimate: the taps on each side, for each unit of its factor. */
    DECIMATE_REACH = 10
};

static swm_edge read_edge(swm_site *site) {
    return (swm_edge)swm_read_choice(site, "edge", "valid reflect mirror nearest zero");
}

static int64_t read_step(swm_site *site) {
    return swm_read_integer(site, "step", 1, SWM_LONGEST_WINDOW);
}

/* `slide.before` is that of the edges that keep the length. */
static void emit_slide(swm_site *site, unsigned axis, swm_slide slide) {
    int64_t length = swm_length(site, axis);
    const bool is_valid = slide.edge == SWM_EDGE_VALID;
    if (is_valid) slide.before = 0;
    if (is_valid && axis == SWM_AXIS_SAMPLES && slide.terms > swm_max(length, 1))
        swm_reject(site, "n",
                   "a window of %" PRId64 " is longer than the %" PRId64
                   " samples; write a shorter one, or keep the length with edge=reflect",
                   slide.terms, length);
    if (length != SWM_UNKNOWN)
        length =
            swm_divide_up(is_valid ? swm_max(length - slide.terms + 1, 0) : length, slide.step);
    swm_resample(site, axis, length, (double)(slide.terms - 1) / 2 - (double)slide.before,
                 (double)slide.step);
    swm_emit(site, (swm_step){.kind = SWM_STEP_SLIDE, .axes = axis, .slide = slide}, slide.output);
}

static void keep_every(swm_site *site, unsigned axis, int64_t step) {
    /* Of one term, both give the term; only the max of an integer keeps its type. */
    const swm_reduction reduction = swm_type_is_integer(swm_data_type(site)) ? SWM_MAX : SWM_SUM;
    swm_slide slide = swm_plain_slide(site, SWM_SLIDE_GATHER, reduction, 1);
    slide.step = step;
    emit_slide(site, axis, slide);
}

static void moving(swm_site *site) {
    const int64_t n = swm_read_integer(site, "n", 1, SWM_LONGEST_WINDOW);
    const unsigned axis = swm_read_axis(site);
    const swm_edge edge = read_edge(site);
    const int64_t step = read_step(site);
    const bool gathers = step > 1 && n / step <= MOST_REREADS;
    swm_slide slide = swm_plain_slide(site, gathers ? SWM_SLIDE_GATHER : SWM_SLIDE_WINDOW,
                                      site->stage->reduction, n);
    slide.step = gathers ? step : 1;
    slide.before = n / 2;
    slide.edge = edge;
    emit_slide(site, axis, slide);
    if (slide.step != step) keep_every(site, axis, step);
}

/* `taps` are in the order of the values that they weigh. */
static void correlate(swm_site *site, const double *taps, int64_t count, unsigned axis,
                      swm_edge edge, int64_t step) {
    swm_convert(site, swm_float_type(site));
    swm_slide slide = swm_plain_slide(site, SWM_SLIDE_GATHER, SWM_SUM, count);
    slide.step = step;
    slide.before = (count - 1) / 2;
    slide.edge = edge;
    slide.taps = swm_vector_as(site, (swm_binding){"", SWM_F64, count, taps}, site->flow.working);
    emit_slide(site, axis, slide);
}

static void fir(swm_site *site) {
    const swm_binding vector = swm_read_vector(site, "taps");
    if (swm_type_is_complex(vector.type))
        swm_reject(site, "taps",
                   "the taps are complex; mix the data with multiply(@tone), then use real taps");
    if (vector.length < 1 || vector.length > MOST_TAPS)
        swm_reject(site, "taps", "there are %" PRId64 " taps; give from 1 to %d", vector.length,
                   MOST_TAPS);
    const unsigned axis = swm_read_axis(site);
    const swm_edge edge = read_edge(site);
    const int64_t step = read_step(site);
    double *taps = swm_vector_as(site, vector, SWM_F64);
    for (int64_t i = 0, j = vector.length - 1; taps && i < j; i++, j--) {
        const double tap = taps[i];
        taps[i] = taps[j];
        taps[j] = tap;
    }
    correlate(site, taps, vector.length, axis, edge, step);
}

/* The 2 * radius + 1 values of a curve of that width, scaled to a sum of 1. */
static double *symmetric_taps(swm_site *site, double (*curve)(double), double width,
                              int64_t radius) {
    double *taps = swm_script_allocate(site->script, (2 * radius + 1) * (int64_t)sizeof *taps);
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

static void gaussian(swm_site *site) {
    const double sigma = swm_read_number(site, "sigma").real, reach = 4 * sigma + 0.5;
    if (!(sigma > 0 && 2 * reach < MOST_TAPS))
        swm_reject(site, "sigma", "sigma must be above 0 and at most %d, for at most %d taps",
                   MOST_TAPS / 8 - 1, MOST_TAPS);
    const unsigned axis = swm_read_axis(site);
    const swm_edge edge = read_edge(site);
    const int64_t radius = swm_failed(site) ? 0 : (int64_t)reach;
    correlate(site, symmetric_taps(site, bell, sigma, radius), 2 * radius + 1, axis, edge, 1);
}

static void decimate(swm_site *site) {
    const int64_t q = swm_read_integer(site, "q", 1, INT64_MAX);
    const int most = (MOST_TAPS - 1) / (2 * DECIMATE_REACH);
    if (q > most)
        swm_reject(site, "q", "q is at most %d, for at most %d taps; decimate in two stages", most,
                   MOST_TAPS);
    const unsigned axis = swm_read_axis(site);
    if (q == 1 || swm_failed(site)) {
        swm_convert(site, swm_float_type(site));
        return;
    }
    const int64_t radius = DECIMATE_REACH * q;
    correlate(site, symmetric_taps(site, hamming_sinc, (double)q, radius), 2 * radius + 1, axis,
              SWM_EDGE_ZERO, q);
}

#define EDGE_HELP                                                                                  \
    "edge=valid gives only whole windows; reflect, mirror, nearest and zero keep the length, as "  \
    "in scipy.ndimage. "
#define MOVING_HELP                                                                                \
    "The window moves along records or samples. " EDGE_HELP                                        \
    "step keeps every step-th result from the first. "

const swm_stage_row swm_window_stages[] = {
    {{"movsum", "movsum(n, axis, edge=valid, step=1)", "The sum of a moving window of n",
      MOVING_HELP "Integer sums are exact, and float sums do not drift."},
     moving,
     SWM_SUM},
    {{"movmean", "movmean(n, axis, edge=valid, step=1)", "The mean of a moving window of n",
      MOVING_HELP "The result is in the working float."},
     moving,
     SWM_MEAN},
    {{"movmin", "movmin(n, axis, edge=valid, step=1)", "The least value in a moving window of n",
      MOVING_HELP "Keeps the type of real data."},
     moving,
     SWM_MIN},
    {{"movmax", "movmax(n, axis, edge=valid, step=1)", "The greatest value in a moving window of n",
      MOVING_HELP "Keeps the type of real data."},
     moving,
     SWM_MAX},
    {{"fir", "fir(taps, axis, edge=valid, step=1)", "Convolution with real taps",
      "The taps are [1, 2, 1], or @name for a bound array. " MOVING_HELP
      "It is numpy.convolve for valid, else scipy.ndimage.convolve1d, in the working float."},
     .lower = fir},
    {{"gaussian", "gaussian(sigma, axis, edge=reflect)", "Gaussian smoothing",
      "As scipy.ndimage.gaussian_filter1d, to four sigmas on each side. " EDGE_HELP
      "The result is in the working float."},
     .lower = gaussian},
    {{"decimate", "decimate(q, axis)", "Low-pass filters and keeps every q-th value",
      "As scipy.signal.decimate with ftype=\"fir\": 20 * q + 1 taps under a Hamming window, no "
      "delay, and zeros beyond the ends. The result is in the working float."},
     .lower = decimate},
    {.lower = NULL}};
