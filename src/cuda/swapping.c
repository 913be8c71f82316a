#include "cuda/swapping.h"

#include "cuda/traits.h"

#include <stdlib.h>

static bool keeps_columns_apart(const swm_pass *pass, const swm_sink *sink) {
    /* Each channel becomes a column, for whose accumulators an operator may leave no room. */
    if (sink->kind == SWM_SINK_ALL) return pass->samples == 1 && pass->operator_count == 0;
    return sink->kind == SWM_SINK_STORE ||
           (swm_sink_folds_columns(sink) && sink->kind != SWM_SINK_CHANNELS);
}

static bool can_swap(const swm_pass *pass) {
    bool can = (pass->channels == 1) != (pass->samples == 1) && !pass->row_fold_count &&
               !swm_pass_reshapes(pass) && !swm_pass_varies(pass, SWM_SAMPLES);
    for (int i = 0; i < pass->operator_count; i++)
        can &= pass->operators[i].axes == SWM_AXIS_RECORDS;
    for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++)
        can &= input->encoding != SWM_I12P && !swm_is_shifted(&input->along[SWM_SAMPLES]);
    for (int i = 0; i < pass->sink_count; i++) can &= keeps_columns_apart(pass, &pass->sinks[i]);
    return can;
}

/* A tile takes neighbouring samples together. Only a filter in long steps is better off with a few
 * lone sequences, whose phases a warp shares out. */
bool swm_may_swap(const swm_pass *pass) {
    enum { MOST_SEQUENCES = 7 };
    const swm_operator *op = swm_down(pass);
    const bool wants_sequences = swm_walk_of(op) == SWM_WALK_FIR && op->taps &&
                                 op->footprint.step >= SWM_LONG_STEP &&
                                 pass->channels * pass->samples <= MOST_SEQUENCES;
    return (wants_sequences ? pass->channels : pass->samples) == 1 && can_swap(pass);
}

bool swm_swapping_pays(const swm_pass *pass, const swm_job *usual) {
    const swm_view *view = &usual->inputs[0];
    return swm_may_swap(pass) &&
           (pass->channels == 1 || llabs(view->channel_stride) <= llabs(view->record_stride));
}

swm_pass swm_swapped_pass(const swm_pass *pass) {
    swm_pass swapped = *pass;
    swapped.channels = pass->samples;
    swapped.samples = swapped.row_samples = pass->channels;
    for (int i = 0; i < pass->input_count; i++) {
        swapped.inputs[i].along[SWM_CHANNELS] = pass->inputs[i].along[SWM_SAMPLES];
        swapped.inputs[i].along[SWM_SAMPLES] = pass->inputs[i].along[SWM_CHANNELS];
    }
    for (int i = 0; i < pass->sink_count; i++)
        if (pass->sinks[i].kind == SWM_SINK_ALL) swapped.sinks[i].kind = SWM_SINK_RECORDS;
    return swapped;
}

swm_job swm_swapped_job(const swm_pass *pass, const swm_job *job) {
    swm_job swapped = *job;
    for (int i = 0; i < pass->input_count; i++) {
        swapped.inputs[i].channel_stride = job->inputs[i].sample_stride;
        swapped.inputs[i].sample_stride = job->inputs[i].channel_stride;
    }
    return swapped;
}
