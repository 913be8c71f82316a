#include "cuda/joining.h"

#include "cuda/traits.h"

static bool may_join_samples(const swm_pass *pass) {
    /* Wider values are read as quickly one at a time. */
    enum { WIDEST_VALUE = 2 };
    bool may = pass->input_count == 1 && pass->operator_count == 0 &&
               swm_type_bytes(pass->inputs[0].encoding) <= WIDEST_VALUE &&
               !swm_pass_varies(pass, SWM_SAMPLES);
    for (int i = 0; i < pass->sink_count; i++) may &= swm_sink_folds_columns(&pass->sinks[i]);
    return may;
}

static bool may_join_records(const swm_pass *pass) {
    /* Longer records are no slower for being in channels. */
    enum { MOST_SAMPLES = 8192 };
    bool may = (pass->samples <= MOST_SAMPLES ||
                (pass->inputs[0].is_transposed && !pass->operator_count)) &&
               !swm_pass_reshapes(pass) && !swm_pass_varies(pass, SWM_RECORDS);
    for (int i = 0; i < pass->operator_count; i++)
        may &= pass->operators[i].axes == SWM_AXIS_SAMPLES && !swm_is_resize(&pass->operators[i]);
    for (const swm_input *input = pass->inputs; input < pass->inputs + pass->input_count; input++)
        may &= !swm_is_shifted(&input->along[SWM_RECORDS]) &&
               input->along[SWM_RECORDS].repeats == input->along[SWM_CHANNELS].repeats;
    for (int i = 0; i < pass->sink_count; i++)
        may &= pass->sinks[i].kind == SWM_SINK_STORE || pass->sinks[i].kind == SWM_SINK_SAMPLES;
    return may;
}

static bool may_join_terms(const swm_pass *pass) {
    const swm_sink *sink = &pass->sinks[0];
    return (sink->kind == SWM_SINK_CHANNELS ||
            (sink->kind == SWM_SINK_GROUPS && pass->channels * pass->samples == 1)) &&
           sink->period > 1 && pass->input_count == 1 && pass->operator_count == 0 &&
           !swm_pass_varies(pass, SWM_RECORDS) && !swm_pass_varies(pass, SWM_SAMPLES);
}

swm_joining swm_joining_of(const swm_pass *pass) {
    for (int i = 0; i < pass->input_count; i++)
        if (pass->inputs[i].encoding == SWM_I12P) return SWM_JOINS_NOTHING;
    if (may_join_terms(pass)) return SWM_JOINS_TERMS;
    if (pass->channels == 1 || pass->samples == 1) return SWM_JOINS_NOTHING;
    return may_join_samples(pass)   ? SWM_JOINS_SAMPLES
           : may_join_records(pass) ? SWM_JOINS_RECORDS
                                    : SWM_JOINS_NOTHING;
}

/* Whether `count` steps of one stride make one of the other. */
static bool goes_on(int64_t inner, int64_t count, int64_t outer) {
    return outer % count == 0 && outer / count == inner;
}

bool swm_can_join_job(const swm_pass *pass, const swm_job *job) {
    const swm_joining joining = swm_joining_of(pass);
    const swm_view *view = job->inputs;
    if (joining == SWM_JOINS_SAMPLES)
        return view->channel_stride == swm_type_bytes(pass->inputs[0].encoding) &&
               view->sample_stride == pass->channels * view->channel_stride;
    if (joining == SWM_JOINS_TERMS)
        return job->count == pass->sinks[0].period && !job->targets[0].state &&
               view->record_stride == swm_type_bytes(pass->inputs[0].encoding) &&
               (pass->samples == 1 || job->batches == 1 ||
                goes_on(view->sample_stride, pass->samples, view->batch_stride));
    bool can = joining == SWM_JOINS_RECORDS;
    for (; can && view < job->inputs + pass->input_count; view++)
        can = goes_on(view->channel_stride, pass->channels, view->record_stride);
    return can;
}

static int64_t in_channels(const swm_pass *pass, int64_t rows) {
    if (rows == SWM_UNKNOWN || rows == SWM_ENDLESS) return rows;
    return swm_times(rows, pass->channels);
}

swm_pass swm_joined_pass(const swm_pass *pass) {
    const swm_joining joining = swm_joining_of(pass);
    swm_pass joined = *pass;
    joined.channels = 1;
    for (int i = 0; i < pass->input_count; i++)
        joined.inputs[i].along[SWM_CHANNELS] = (swm_axis_view){.stop = 1};
    if (joining == SWM_JOINS_RECORDS) {
        joined.records = in_channels(pass, pass->records);
        joined.rows = in_channels(pass, pass->rows);
        return joined;
    }
    if (joining == SWM_JOINS_TERMS) {
        joined.records = joined.rows = SWM_UNKNOWN;
        for (int i = 0; i < pass->sink_count; i++) joined.sinks[i].kind = SWM_SINK_SAMPLES;
    }
    joined.samples = joined.row_samples =
        joining == SWM_JOINS_TERMS ? pass->sinks[0].period : pass->channels * pass->samples;
    joined.inputs[0].along[SWM_SAMPLES] = (swm_axis_view){.stop = joined.samples};
    return joined;
}

static void join_terms(const swm_pass *pass, swm_job *job) {
    swm_view *view = &job->inputs[0];
    job->first = 0;
    job->count = job->records = swm_times(job->batches, pass->samples);
    job->batches = 1;
    /* A lone group has no stride, but should run on the kernel of the others. */
    const int64_t group_stride =
        job->count > 1 ? view->batch_stride : pass->sinks[0].period * view->record_stride;
    *view =
        (swm_view){view->data, pass->samples > 1 ? view->sample_stride : group_stride,
                   .sample_stride = view->record_stride, .stop = job->count, .records = job->count};
}

static void join_records(const swm_pass *pass, swm_job *job) {
    job->records = in_channels(pass, job->records);
    job->first *= pass->channels;
    job->count = in_channels(pass, job->count);
    for (swm_view *view = job->inputs; view < job->inputs + pass->input_count; view++) {
        view->record_stride = view->channel_stride;
        view->first *= pass->channels;
        view->stop *= pass->channels;
        view->records = in_channels(pass, view->records);
    }
}

swm_job swm_joined_job(const swm_pass *pass, const swm_job *job) {
    const swm_joining joining = swm_joining_of(pass);
    swm_job joined = *job;
    if (joining == SWM_JOINS_SAMPLES)
        joined.inputs[0].sample_stride = job->inputs[0].channel_stride;
    if (joining == SWM_JOINS_RECORDS) join_records(pass, &joined);
    if (joining == SWM_JOINS_TERMS) join_terms(pass, &joined);
    return joined;
}
