#include "cuda/joining.h"

#include "cuda/traits.h"

bool swm_may_join_channels(const swm_pass *pass) {
    /* Wider values are read as quickly one at a time. */
    enum { WIDEST_VALUE = 2 };
    const swm_type input = pass->inputs[0].encoding;
    bool may = pass->channels > 1 && pass->samples > 1 && pass->input_count == 1 &&
               pass->operator_count == 0 && input != SWM_I12P &&
               swm_type_bytes(input) <= WIDEST_VALUE && !swm_pass_varies(pass, SWM_SAMPLES);
    for (int i = 0; i < pass->sink_count; i++) may &= swm_sink_folds_columns(&pass->sinks[i]);
    return may;
}

bool swm_can_join_channels(const swm_pass *pass, const swm_job *job) {
    const swm_view *view = &job->inputs[0];
    return swm_may_join_channels(pass) &&
           view->channel_stride == swm_type_bytes(pass->inputs[0].encoding) &&
           view->sample_stride == pass->channels * view->channel_stride;
}

swm_pass swm_joined_pass(const swm_pass *pass) {
    swm_pass joined = *pass;
    joined.channels = 1;
    joined.samples = joined.row_samples = pass->channels * pass->samples;
    joined.inputs[0].along[SWM_CHANNELS] = (swm_axis_view){.stop = 1};
    joined.inputs[0].along[SWM_SAMPLES] = (swm_axis_view){.stop = joined.samples};
    return joined;
}

swm_job swm_joined_job(const swm_job *job) {
    swm_job joined = *job;
    joined.inputs[0].sample_stride = job->inputs[0].channel_stride;
    return joined;
}
