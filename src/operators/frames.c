/* Segments of an axis, which may overlap, as records. */
#include "operators/operator.h"

#include <inttypes.h>

static void describe(const swm_operator *op, swm_text *text) {
    swm_text_add(text, "frames of %" PRId64 " %s in steps of %" PRId64, op->frame_samples,
                 op->frames.cuts_records ? "records" : "samples", op->frames.step);
}

static bool match(const swm_operator *a, const swm_operator *b) {
    return a->frame_samples == b->frame_samples && a->frames.step == b->frames.step &&
           a->frames.cuts_records == b->frames.cuts_records;
}

static swm_shape reshape(const swm_operator *op, swm_shape shape) {
    if (op->frames.cuts_records && shape.samples != 1)
        shape = swm_with_length(shape, SWM_CHANNELS, shape.samples * shape.channels);
    return swm_with_length(shape, SWM_SAMPLES, op->frame_samples);
}

static void stand_upright(swm_operator *op) {
    *op = swm_frames_operator(op->input, op->frame_samples, op->frames.step, 0);
}

swm_operator swm_frames_operator(swm_type type, int64_t length, int64_t step, int64_t samples) {
    static const swm_operator_class class = {
        SWM_OPERATOR_FRAMES,           "frames", describe, match, .reshape = reshape,
        .stand_upright = stand_upright};
    swm_footprint footprint = samples ? swm_block_footprint(1, (samples - length) / step + 1)
                                      : swm_window_footprint(length, 0, step, SWM_EDGE_VALID);
    footprint.skips_gaps = true;
    swm_operator op = swm_operator_of(&class, SWM_AXIS_RECORDS, footprint,
                                      (swm_combination){SWM_SUM, type, type, type});
    op.frame_samples = length;
    op.frames = (swm_frames){step, samples == 0};
    return op;
}
