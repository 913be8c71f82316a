/* Sorts a job's addresses into the few classes that kernels are compiled for. */
#include "cuda/tiling.h"
#include "cuda/traits.h"

enum { LONGEST_STAGED_PITCH = 6 << 10, HALF_BYTES_OF_I12P = 3 };

/* `bits` is addresses and strides, or-ed together. */
static int alignment_of(int64_t bits) { return 1 << __builtin_ctzll((uint64_t)bits | 16); }

static swm_near_axis near_axis(const swm_pass *pass, const swm_view *view) {
    const int value = swm_type_bytes(pass->encoding);
    const bool is_packed = pass->encoding == SWM_I12P;
    if (!is_packed && (pass->samples == 1 || view->sample_stride == value)) return SWM_NEAR_SAMPLES;
    if (!is_packed && view->record_stride == value) return SWM_NEAR_RECORDS;
    const bool alternate = pass->channels >= SWM_FEWEST_TEAMS &&
                           view->channel_stride == (is_packed ? HALF_BYTES_OF_I12P : value);
    return alternate ? SWM_NEAR_CHANNELS : SWM_NEAR_NEITHER;
}

static int source_alignment(const swm_pass *pass, const swm_job *job, swm_near_axis near) {
    const swm_view *view = &job->source;
    if (pass->encoding == SWM_I12P) return 1;
    int64_t bits = (int64_t)(intptr_t)view->data + pass->first_sample * view->sample_stride;
    if (near == SWM_NEAR_RECORDS)
        bits |= (job->first - view->first) * view->record_stride;
    else if (pass->records != 1)
        bits |= view->record_stride;
    if (near != SWM_NEAR_SAMPLES) bits |= view->sample_stride;
    if (pass->channels > 1) bits |= view->channel_stride;
    bits |= job->batch_stride;
    return alignment_of(bits);
}

static int short_pitch(const swm_pass *pass, const swm_view *view) {
    const int64_t value = swm_type_bytes(pass->encoding), pitch = view->record_stride;
    if (pass->encoding == SWM_I12P || pass->records == 1 || view->sample_stride < 0) return 0;
    const bool holds_record = pitch >= (pass->samples - 1) * view->sample_stride + value;
    /* Staging copies what lies between the values too. */
    const bool is_mostly_used = pitch <= 4 * pass->samples * value + 32;
    return holds_record && is_mostly_used && pitch <= LONGEST_STAGED_PITCH ? (int)pitch : 0;
}

swm_access swm_access_of(const swm_pass *pass, const swm_job *job) {
    swm_access access = {.near = near_axis(pass, &job->source),
                         .short_pitch = short_pitch(pass, &job->source)};
    access.source_alignment = source_alignment(pass, job, access.near);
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
