/* Sorts a job's addresses into the few classes that kernels are compiled for. */
#include "cuda/tiling.h"
#include "cuda/traits.h"

enum {
    NEAR_CHANNEL_BYTES = 16,
    LONGEST_KNOWN_STRIDE = 1024,
    LONGEST_STAGED_PITCH = 6 << 10,
    HALF_BYTES_OF_I12P = 3
};

/* `bits` is addresses and strides, or-ed together. */
static int alignment_of(int64_t bits) { return 1 << __builtin_ctzll((uint64_t)bits | 16); }

static swm_near_axis near_axis(const swm_pass *pass, const swm_view *view) {
    const int value = swm_type_bytes(pass->inputs[0].encoding);
    const bool is_packed = pass->inputs[0].encoding == SWM_I12P;
    /* Channels of a few samples each share their sectors just as alternating ones do. */
    if (!is_packed && pass->channels >= SWM_FEWEST_TEAMS && view->channel_stride > 0 &&
        view->channel_stride <= NEAR_CHANNEL_BYTES && pass->samples * value <= view->channel_stride)
        return SWM_NEAR_CHANNELS;
    /* Frames that cut the records have a channel for each column. */
    if (!is_packed && swm_pass_reshapes(pass) && pass->channels > 1 && view->record_stride == value)
        return SWM_NEAR_RECORDS;
    if (!is_packed && (pass->samples == 1 || view->sample_stride == value)) return SWM_NEAR_SAMPLES;
    if (!is_packed && view->record_stride == value) return SWM_NEAR_RECORDS;
    const swm_sink *sink = &pass->sinks[0];
    if (!is_packed && pass->channels == 1 && sink->kind == SWM_SINK_CYCLE &&
        view->record_stride == sink->period * value)
        return SWM_NEAR_CHANNELS;
    const bool alternate = pass->channels >= SWM_FEWEST_TEAMS &&
                           view->channel_stride == (is_packed ? HALF_BYTES_OF_I12P : value);
    return alternate ? SWM_NEAR_CHANNELS : SWM_NEAR_NEITHER;
}

/* The rows of a job for a CHANNELS sink are channels. */
static bool has_one_record(const swm_pass *pass) {
    return pass->records == 1 && pass->sinks[0].kind != SWM_SINK_CHANNELS;
}

static int input_alignment(const swm_pass *pass, const swm_job *job, int index,
                           swm_near_axis near) {
    const swm_input *input = &pass->inputs[index];
    const swm_view *view = &job->inputs[index];
    if (input->encoding == SWM_I12P) return 1;
    int64_t bits = (int64_t)(intptr_t)view->data | view->batch_stride;
    if (near == SWM_NEAR_RECORDS)
        bits |= (job->first - view->first) * view->record_stride;
    else if (!has_one_record(pass) || input->level > 0)
        bits |= view->record_stride;
    if (near != SWM_NEAR_SAMPLES) bits |= view->sample_stride;
    if (swm_level_channels(pass, input->level) > 1) bits |= view->channel_stride;
    return alignment_of(bits);
}

/* Alternating channels have one stride for any number of records, so it can be compiled in. */
static int known_stride(const swm_input *input, const swm_view *view) {
    const int64_t stride = view->sample_stride;
    const bool alternates = swm_input_samples(input) > 1 && stride > 0 &&
                            stride <= LONGEST_KNOWN_STRIDE && stride < view->record_stride;
    return input->encoding != SWM_I12P && (alternates || stride == swm_type_bytes(input->encoding))
               ? (int)stride
               : 0;
}

static void sort_side(const swm_pass *pass, const swm_job *job, int index, swm_access *access) {
    const swm_input *side = &pass->inputs[index];
    const swm_view *view = &job->inputs[index];
    const int value = swm_type_bytes(side->encoding), stride = known_stride(side, view);
    const int alignment =
        input_alignment(pass, job, index, stride == value ? SWM_NEAR_SAMPLES : SWM_NEAR_NEITHER);
    const bool has_runs = stride == value && swm_input_samples(side) > 1;
    const bool has_skew =
        has_runs && access->source_alignment == 16 &&
        alignment_of(view->record_stride | view->channel_stride | view->batch_stride) == 16;
    access->sample_strides[index] = stride;
    /* To tell apart more than a kernel can use would only compile it more often. */
    access->side_alignments[index] = has_runs ? alignment : (int)swm_min(alignment, value);
    access->side_skews[index] = has_skew ? (int)((uintptr_t)view->data % 16) : SWM_ANY_SKEW;
}

static int short_pitch(const swm_pass *pass, const swm_view *view) {
    const int64_t value = swm_type_bytes(pass->inputs[0].encoding), pitch = view->record_stride;
    if (pass->inputs[0].encoding == SWM_I12P || has_one_record(pass) || view->sample_stride < 0)
        return 0;
    const bool holds_record = pitch >= (pass->samples - 1) * view->sample_stride + value;
    /* Staging copies what lies between the values too. */
    const bool is_mostly_used =
        pitch <= 4 * pass->samples * value + (pass->channels < SWM_FEWEST_TEAMS ? 32 : 0);
    return holds_record && is_mostly_used && pitch <= LONGEST_STAGED_PITCH ? (int)pitch : 0;
}

swm_access swm_access_of(const swm_pass *pass, const swm_job *job) {
    swm_access access = {.near = near_axis(pass, &job->inputs[0]),
                         .short_pitch = short_pitch(pass, &job->inputs[0])};
    access.source_alignment = input_alignment(pass, job, 0, access.near);
    access.sample_strides[0] = access.near == SWM_NEAR_SAMPLES
                                   ? swm_type_bytes(pass->inputs[0].encoding)
                                   : known_stride(&pass->inputs[0], &job->inputs[0]);
    for (int i = 1; i < pass->input_count; i++) sort_side(pass, job, i, &access);
    for (int i = 0; i < pass->sink_count; i++) {
        const swm_sink *sink = &pass->sinks[i];
        const int64_t pitch = pass->rows == 1 && pass->channels == 1
                                  ? 0
                                  : pass->row_samples * swm_type_bytes(sink->input);
        if (sink->kind == SWM_SINK_STORE)
            access.result_alignments[i] =
                alignment_of((int64_t)(intptr_t)job->targets[i].result | pitch);
    }
    return access;
}

bool swm_access_allows(const swm_access *job, const swm_access *kernel) {
    bool allows = job->near == kernel->near && job->short_pitch == kernel->short_pitch &&
                  job->source_alignment >= kernel->source_alignment;
    for (int i = 0; i < SWM_PASS_SINKS; i++)
        allows &= job->result_alignments[i] >= kernel->result_alignments[i];
    for (int i = 0; i < SWM_PASS_INPUTS; i++)
        allows &=
            job->sample_strides[i] == kernel->sample_strides[i] &&
            job->side_alignments[i] >= kernel->side_alignments[i] &&
            (kernel->side_skews[i] == SWM_ANY_SKEW || job->side_skews[i] == kernel->side_skews[i]);
    return allows;
}
