/* Stages of the frequency domain: transforms, what is made of them, frames and mixing. */
#include "math/formulas.h"
#include "operators/fourier.h"
#include "stages/transforms.h"
#include "system/memory.h"

/* ---- Arguments ---- */

static int64_t read_length(swm_call *call, int axis, int64_t otherwise) {
    if (swm_is_given(call, "n")) return swm_read_length(call, "n", axis, SWM_LONGEST_WINDOW);
    if (axis == SWM_RECORDS) swm_need_record_count(call);
    swm_need_values(call, axis);
    if (otherwise < 1 || otherwise > SWM_LONGEST_WINDOW)
        swm_reject(
            call, "",
            "the length would be %" PRId64
            ", and a transform takes from 1 to %d values; give n, or cut the data up with frame",
            otherwise, SWM_LONGEST_WINDOW);
    return swm_failed(call) ? 1 : otherwise;
}

/* Crops the samples to the length, if there are more. Gives the terms of each transform. */
static int64_t take_terms(swm_call *call, int axis, int64_t length) {
    if (axis == SWM_RECORDS) return length;
    swm_need_values(call, axis);
    if (swm_length(call, axis) > length)
        call->data.node =
            swm_crop_node(call->nodes, call->data.node, (swm_crop){axis, 0, length, 0});
    return swm_length(call, axis);
}

/* Each named one is a sum of cosines. Free it with swm_free. It is NULL for `none`. */
static cf64 *read_window(swm_call *call, int64_t terms) {
    static const double cosines[][5] = {
        {0.5, -0.5},
        {0.54, -0.46},
        {0.42, -0.5, 0.08},
        {0.35875, -0.48829, 0.14128, -0.01168},
        {0.21557895, -0.41663158, 0.277263158, -0.083578947, 0.006947368}};
    if (!swm_is_a_word(call, "window")) {
        const swm_binding vector = swm_read_vector(call, "window");
        if (vector.length != terms)
            swm_reject(call, "window",
                       "the window has a length of %" PRId64
                       "; give one value for each of the %" PRId64 " that are transformed",
                       vector.length, terms);
        const cf64 *values = swm_vector_as(call->nodes->script, vector, SWM_CF64);
        cf64 *window = swm_spare_values(call, terms);
        for (int64_t j = 0; window && j < terms; j++) window[j] = values[j];
        return window;
    }
    const int choice =
        swm_read_choice(call, "window", "none hann hamming blackman blackmanharris flattop");
    cf64 *window = choice && terms > 1 ? swm_spare_values(call, terms) : NULL;
    swm_roots roots;
    swm_open_roots(&roots, terms);
    for (int64_t j = 0; window && j < terms; j++)
        for (int k = 0; k < SWM_COUNT(cosines[0]) && cosines[choice - 1][k] != 0; k++)
            window[j].re += cosines[choice - 1][k] * swm_root(&roots, j * k % terms).re;
    return window;
}

/* Turning the terms moves the spectrum, so zero comes to its middle at no further cost. */
static cf64 *centred(swm_call *call, cf64 *window, int64_t terms, int64_t length) {
    cf64 *weights = window ? window : swm_spare_values(call, terms);
    swm_roots roots;
    swm_open_roots(&roots, length);
    for (int64_t j = 0; weights && j < terms; j++) {
        const cf64 turn = length % 2
                              ? swm_conj_cf64(swm_root(&roots, j * (length / 2) % length), 0, 0)
                              : (cf64){j % 2 ? -1 : 1, 0};
        weights[j] = window ? swm_multiply_cf64(window[j], turn, turn) : turn;
    }
    return weights;
}

/* ---- Transforms ---- */

static void need_real_signal(swm_call *call, const char *instead) {
    if (swm_type_is_complex(swm_data_type(call)))
        swm_reject(call, "", "the data is complex (%s) here, and this stage takes real data; %s",
                   swm_type_name(swm_data_type(call)), instead);
}

static swm_fourier_request read_request(swm_call *call) {
    swm_fourier_request r = {.axis = swm_read_signal_axis(call)};
    r.length = r.kept = read_length(call, r.axis, swm_length(call, r.axis));
    r.terms = take_terms(call, r.axis, r.length);
    return r;
}

static void add_weighted(swm_call *call, swm_fourier_request request, cf64 *weights) {
    request.weights = weights;
    swm_add_transform(call, request);
    swm_free(weights);
}

static void fft(swm_call *call) {
    const swm_fourier_request r = read_request(call);
    cf64 *window = read_window(call, r.terms);
    const bool is_centred = swm_read_choice(call, "center", "false true");
    add_weighted(call, r, is_centred ? centred(call, window, r.terms, r.length) : window);
    swm_label_spectrum(call, r.axis, r.length, is_centred ? SWM_CENTRED : SWM_FROM_ZERO);
}

static void rfft(swm_call *call) {
    need_real_signal(call, "write fft");
    swm_fourier_request r = read_request(call);
    r.kept = r.length / 2 + 1;
    add_weighted(call, r, read_window(call, r.terms));
    swm_label_spectrum(call, r.axis, r.length, SWM_ONE_SIDED);
}

static void ifft(swm_call *call) {
    swm_fourier_request r = read_request(call);
    r.is_inverse = true;
    swm_add_transform(call, r);
    swm_label_inverse(call, r.axis, r.length);
    swm_apply(call, "scale", swm_float_node(call->nodes, call->data.working, 1 / (double)r.length),
              NULL);
}

/* In a one-sided spectrum, each result but the first and the middle one stands for two. */
static double sides_of(int64_t k, int64_t length) { return k == 0 || 2 * k == length ? 1 : 2; }

/* From the one-sided spectrum to the analytic signal, whose real part is the signal. */
static void add_one_sided_inverse(swm_call *call, int axis, int64_t terms, int64_t length) {
    cf64 *weights = swm_spare_values(call, terms);
    for (int64_t k = 0; weights && k < terms; k++)
        weights[k].re = sides_of(k, length) / (double)length;
    add_weighted(call, (swm_fourier_request){axis, terms, length, length, .is_inverse = true},
                 weights);
}

static void irfft(swm_call *call) {
    const int axis = swm_read_signal_axis(call);
    if (axis == SWM_RECORDS)
        swm_reject(call, "axis", "it works along samples only; put transpose first");
    const int64_t length = read_length(call, axis, 2 * (swm_length(call, axis) - 1));
    add_one_sided_inverse(call, axis, take_terms(call, axis, length / 2 + 1), length);
    swm_label_inverse(call, axis, length);
    swm_apply(call, "real", NULL, NULL);
}

static void hilbert(swm_call *call) {
    need_real_signal(call, "put real first, or leave this stage out");
    swm_fourier_request r = read_request(call);
    r.kept = r.length / 2 + 1;
    swm_add_transform(call, r);
    add_one_sided_inverse(call, r.axis, r.kept, r.length);
}

/* ---- Frames ---- */

/* Frame i lies at `centre` + i * step on the old axis. */
static void label_frames(swm_call *call, int axis, double centre, int64_t step) {
    const swm_shape shape = swm_data_shape(call);
    const swm_meaning **meanings = call->data.meanings, *along = meanings[axis];
    if (axis == SWM_RECORDS && shape.samples > 1) meanings[SWM_CHANNELS] = meanings[SWM_SAMPLES];
    meanings[SWM_RECORDS] = along;
    /* The frames of several records lie on no even grid. */
    if (axis == SWM_RECORDS || shape.records == 1)
        swm_move_grid(call, SWM_RECORDS, centre, (double)step);
    else
        swm_set_meaning(call, SWM_RECORDS, swm_new_meaning("frame"));
    swm_set_meaning(call, SWM_SAMPLES, swm_offsets_along(along, NULL));
}

static int64_t add_frames(swm_call *call, bool is_for_psd) {
    const int64_t n = swm_read_length(call, "n", SWM_GIVEN_AXIS, SWM_LONGEST_WINDOW);
    const int axis = swm_read_signal_axis(call);
    const int64_t step = swm_is_given(call, "step")
                             ? swm_read_length(call, "step", axis, SWM_LONGEST_WINDOW)
                         : is_for_psd ? n - n / 2
                                      : n;
    const swm_shape shape = swm_data_shape(call);
    if (axis == SWM_SAMPLES && n > shape.samples)
        swm_reject(call, "n",
                   "a frame of %" PRId64 " is longer than the %" PRId64
                   " samples; write a shorter one%s",
                   n, shape.samples, shape.samples == 1 ? ", or cut along records" : "");
    if (axis == SWM_RECORDS && shape.channels > 1 && shape.samples > 1)
        swm_reject(call, "",
                   "along records the samples become the channels, and this data has both; keep "
                   "one channel or one sample with crop");
    if (swm_failed(call)) return 1;
    /* A periodic window peaks at n / 2, which is where SciPy puts a spectrogram's times. */
    label_frames(call, axis, (double)(is_for_psd ? n : n - 1) / 2, step);
    swm_add_operator(
        call, swm_frames_operator(shape.type, n, step, axis == SWM_SAMPLES ? shape.samples : 0));
    return n;
}

static void frame(swm_call *call) { add_frames(call, false); }

static void psd(swm_call *call) {
    const int64_t n = add_frames(call, true);
    const bool is_real = !swm_type_is_complex(swm_data_type(call));
    const int64_t kept = is_real ? n / 2 + 1 : n;
    cf64 *window = read_window(call, n);
    double energy = window ? 0 : (double)n;
    for (int64_t j = 0; window && j < n; j++) energy += swm_power_cf64(window[j], 0, 0);
    const swm_ruler along = call->data.meanings[SWM_SAMPLES]->ruler;
    if (along.unit != SWM_NO_UNIT) energy /= fabs(along.step);
    swm_label_spectrum(call, SWM_SAMPLES, n, is_real ? SWM_ONE_SIDED : SWM_CENTRED);
    add_weighted(call, (swm_fourier_request){SWM_SAMPLES, n, n, .kept = kept},
                 is_real ? window : centred(call, window, n, n));
    swm_apply(call, "power", NULL, NULL);
    f64 *gains = swm_script_allocate(call->nodes->script, kept * (int64_t)sizeof *gains);
    for (int64_t k = 0; gains && k < kept; k++) gains[k] = sides_of(k, n) / energy;
    const swm_type type = call->data.working;
    if (gains)
        swm_apply(call, "multiply",
                  is_real
                      ? swm_floats_node(call->nodes, type, (swm_binding){"", SWM_F64, kept, gains})
                      : swm_float_node(call->nodes, type, 1 / energy),
                  NULL);
}

/* ---- Mixing ---- */

/* The part of a turn beyond the nearest whole one, in units of 2^-64. What that leaves is put back.
 */
static i64 take_turn(double *turns) {
    const double scaled = ldexp(*turns - rint(*turns), 64), whole = rint(scaled);
    *turns = scaled - whole;
    return whole >= 0x1p63 ? INT64_MIN : (i64)whole;
}

/* All records have the same tone along samples, which is quicker to look up than to work out. */
static const swm_node *tabled(swm_call *call, swm_tone tone) {
    const swm_type type = swm_data_type(call);
    const int64_t length = swm_length(call, SWM_SAMPLES);
    void *const table = swm_script_allocate(call->nodes->script, length * swm_type_bytes(type));
    for (int64_t i = 0; table && i < length; i++) {
        const i64 phase = swm_phase_at(i, tone.high, tone.low, type == SWM_CF64);
        if (type == SWM_CF64)
            ((cf64 *)table)[i] = swm_tone_f64_i64(phase, 0, 0);
        else
            ((cf32 *)table)[i] = swm_tone_f32_i64(phase, 0, 0);
    }
    return swm_vector_node(call->nodes, type, length, table);
}

static void mix(swm_call *call) {
    enum { LONGEST_TABLE = 1 << 16 };
    swm_ruler rate;
    double frequency = swm_read_frequency(call, "frequency", &rate);
    if (!isfinite(frequency)) swm_reject(call, "frequency", "the frequency must be finite");
    swm_tone tone = {.axis = swm_read_signal_axis(call)};
    if (swm_failed(call)) return;
    tone.high = take_turn(&frequency);
    tone.low = (i64)fmin(ldexp(frequency, 64), 0x1p63 - 1024);
    swm_convert(call, swm_type_complex(call->data.working));
    tone.of = call->data.node->index;
    const bool is_tabled = tone.axis == SWM_SAMPLES &&
                           swm_has_axis(swm_data_shape(call).axes, SWM_RECORDS) &&
                           swm_length(call, SWM_SAMPLES) <= LONGEST_TABLE;
    swm_apply(call, "multiply",
              is_tabled ? tabled(call, tone)
                        : swm_tone_node(call->nodes, swm_data_type(call), tone),
              NULL);
}

#define LENGTH_HELP                                                                                \
    "Along samples a record is cut to n, or padded with zeros. Along records each n neighbours "   \
    "are transformed, and a last short group is dropped and reported. n is the axis's length "     \
    "unless it is given, and may be anything up to 16777216. "
#define WINDOW_HELP "window is none, hann, hamming, blackman, blackmanharris, flattop or a vector. "

const swm_stage_row swm_spectral_stages[] = {
    {{"fft", "fft(axis, n, window=none, center=false)", "The Fourier transform",
      "As numpy.fft.fft, in the complex working float. " LENGTH_HELP WINDOW_HELP
      "center=true puts zero frequency in the middle."},
     .lower = fft},
    {{"rfft", "rfft(axis, n, window=none)", "The Fourier transform of real data",
      "As numpy.fft.rfft: the n / 2 + 1 frequencies from zero up. " LENGTH_HELP WINDOW_HELP},
     .lower = rfft},
    {{"ifft", "ifft(axis, n)", "The inverse Fourier transform",
      "As numpy.fft.ifft, in the complex working float. " LENGTH_HELP},
     .lower = ifft},
    {{"irfft", "irfft(axis, n)", "The inverse of rfft",
      "As numpy.fft.irfft, along samples, in the real working float. It gives n samples: 2 * "
      "(samples - 1) unless n is given."},
     .lower = irfft},
    {{"hilbert", "hilbert(axis)", "The analytic signal",
      "As scipy.signal.hilbert, of real data; hilbert(samples) | abs is the envelope. Along "
      "records it needs their number beforehand, and holds them all."},
     .lower = hilbert},
    {{"frame", "frame(n, axis, step)", "Makes each segment of n a record",
      "A segment begins at every step, which is n unless it is given, and only whole ones count. "
      "Along records, the samples become the channels. Keeps the type."},
     .lower = frame},
    {{"psd", "psd(n, axis, step, window=hann)", "The power spectral density of each frame",
      "As scipy.signal.spectrogram with detrend=False: one-sided for real data, and centred for "
      "complex. It is for each Hz along seconds, and for each 1/m along metres. Frames are as for "
      "frame, "
      "but overlap by half unless step is given. " WINDOW_HELP
      "With mean(records) after it, it is scipy.signal.welch."},
     .lower = psd},
    {{"mix", "mix(frequency, axis)", "Moves the spectrum by a frequency",
      "Multiplies by exp(2 pi i * frequency * k), where k is the index along the axis, so a "
      "frequency with no unit is in cycles for each record or sample. The phase does not drift, "
      "and keeps counting across a gap."},
     .lower = mix},
    {.lower = NULL}};
