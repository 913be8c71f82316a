#include "plan/jobs.h"

#include "plan/footprint.h"

swm_view swm_input_view(const swm_input *input, swm_view source) {
    if (input->is_transposed) {
        const int64_t record_stride = source.record_stride;
        source.record_stride = source.sample_stride;
        source.sample_stride = record_stride;
    }
    const swm_axis_view *down = &input->along[SWM_RECORDS];
    const swm_arrival arrived =
        swm_input_arrival(input, (swm_arrival){source.stop, source.records != SWM_ENDLESS});
    const int64_t stop = down->first + arrived.records;
    swm_view view = swm_view_part(source, swm_clamp(source.first, down->first, stop), stop);
    view.first -= down->first;
    view.stop -= down->first;
    view.records = arrived.has_ended ? arrived.records : SWM_ENDLESS;
    return view;
}

/* Where a job's view begins, with no stride along an axis that repeats. A back end can then read
 * every input from its sample 0, unless it is packed and that lies in the middle of a byte. */
static swm_view view_for_job(const swm_input *input, swm_view view, swm_range records) {
    view = swm_view_part(view, records.first, records.stop);
    const swm_axis_view *along = input->along;
    const int64_t offset = along[SWM_CHANNELS].first * view.channel_stride +
                           along[SWM_SAMPLES].first * view.sample_stride;
    const bool is_packed = input->encoding == SWM_I12P;
    /* With no data, the view only shows a usual job's alignment. */
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    view.data = (const char *)((intptr_t)view.data + (is_packed ? offset >> 1 : offset));
    view.half_byte = is_packed && offset & 1;
    if (along[SWM_RECORDS].repeats) view.record_stride = 0;
    if (along[SWM_CHANNELS].repeats) view.channel_stride = 0;
    if (along[SWM_SAMPLES].repeats) view.sample_stride = 0;
    return view;
}

static void start_job(swm_job *job, int64_t first, int64_t count, int64_t records) {
    job->records = records;
    job->first = first;
    job->count = count;
    job->short_group = 0;
    job->batches = job->row_step = 1;
    job->origin = job->batch_step = 0;
    job->marks = job->scratch = job->carry = job->memo = NULL;
    job->memo_rows = 0;
    job->summarises = false;
    job->interruption = NULL;
    for (int s = 0; s < SWM_PASS_SINKS; s++) job->targets[s] = (swm_target){0};
}

/* For frames that cut the records. Each input has several samples or several channels, not both. */
static void make_samples_channels(const swm_pass *pass, swm_job *job) {
    for (int i = 0; i < pass->input_count; i++) {
        const swm_axis_view *channels = &pass->inputs[i].along[SWM_CHANNELS];
        if (pass->inputs[i].level > 0 || channels->stop - channels->first == pass->channels)
            continue;
        job->inputs[i].channel_stride = job->inputs[i].sample_stride;
        job->inputs[i].sample_stride = 0;
    }
}

static void cut_rows(const swm_pass *pass, const swm_supply *supply, swm_range rows, swm_job *job) {
    const int64_t made_for = swm_operator_along(pass, SWM_RECORDS)->footprint.length;
    start_job(job, rows.first, swm_range_length(rows), made_for ? made_for : supply->records);
    for (int i = 0; i < pass->input_count; i++) {
        const swm_input *input = &pass->inputs[i];
        const swm_view *view = &supply->inputs[i];
        job->inputs[i] = view_for_job(
            input, *view, swm_input_reach(pass, input, rows, job->records, view->records));
    }
    if (swm_pass_reshapes(pass) && pass->samples == 1) make_samples_channels(pass, job);
}

/* Each batch has `count` rows, `row_step` records apart, and begins `batch_step` after the last. */
static void make_batches(const swm_pass *pass, swm_job *job, int64_t count, int64_t row_step,
                         int64_t batch_step) {
    job->batches = job->count / count;
    job->count = count;
    job->origin = job->first * (1 - row_step);
    job->row_step = row_step;
    job->batch_step = batch_step;
    for (int i = 0; i < pass->input_count; i++) {
        swm_view *view = &job->inputs[i];
        const swm_axis_view *down = &pass->inputs[i].along[SWM_RECORDS];
        if (swm_is_shifted(down)) view->batch_records = batch_step;
        if (swm_is_shifted(down) || down->repeats) continue;
        view->batch_stride = job->batches > 1 ? batch_step * view->record_stride : 0;
        view->record_stride *= row_step;
        view->stop = view->first + count;
    }
}

static void make_channels_rows(const swm_pass *pass, swm_job *job) {
    const int64_t channels = pass->sinks[0].period;
    job->batches = job->count;
    job->origin = job->first;
    job->row_step = 0;
    job->batch_step = 1;
    job->first = 0;
    job->count = job->records = channels;
    for (swm_view *view = job->inputs; view < job->inputs + pass->input_count; view++) {
        view->batch_stride = view->record_stride;
        view->record_stride = view->channel_stride;
        view->first = 0;
        view->stop = view->records = channels;
    }
}

int64_t swm_cut_job(const swm_pass *pass, const swm_supply *supply, swm_range rows, int64_t most,
                    int64_t origin, swm_job *job) {
    const swm_sink_kind kind = pass->sinks[0].kind;
    const int64_t period = pass->sinks[0].period;
    int64_t count = swm_min(swm_range_length(rows), most);
    bool is_whole = false;
    if (kind == SWM_SINK_GROUPS || kind == SWM_SINK_CYCLE) {
        const int64_t phase = (rows.first - (kind == SWM_SINK_CYCLE ? origin : 0)) % period;
        is_whole = phase == 0 && count >= period;
        count = is_whole ? count - count % period : swm_min(count, period - phase);
    }
    const swm_footprint *down = &swm_operator_along(pass, SWM_RECORDS)->footprint;
    /* A block that two jobs share is worked out twice. */
    const int64_t past_block = down->is_block ? (rows.first + count) % down->per : 0;
    if (count > past_block && count < swm_range_length(rows)) count -= past_block;
    const int64_t whole_groups = down->is_group ? supply->records / down->terms : SWM_ENDLESS;
    if (rows.first < whole_groups) count = swm_min(count, whole_groups - rows.first);
    cut_rows(pass, supply, (swm_range){rows.first, rows.first + count}, job);
    if (rows.first == whole_groups) job->short_group = supply->records % down->terms;
    if (kind == SWM_SINK_GROUPS && is_whole) make_batches(pass, job, period, 1, period);
    if (kind == SWM_SINK_CYCLE) make_batches(pass, job, is_whole ? count / period : 1, period, 1);
    if (kind == SWM_SINK_CHANNELS) make_channels_rows(pass, job);
    return count;
}

void swm_cut_group_job(const swm_pass *pass, const swm_supply *terms, int64_t row, swm_job *job) {
    const int64_t count = terms->inputs[0].stop - terms->inputs[0].first,
                  period = swm_pass_period(pass);
    start_job(job, row, 1, SWM_ENDLESS);
    job->short_group = count < period ? count : 0;
    for (int i = 0; i < pass->input_count; i++) {
        const swm_view *held = &terms->inputs[i];
        swm_view *view = &job->inputs[i];
        *view = view_for_job(&pass->inputs[i], *held, (swm_range){held->first, held->stop});
        if (pass->inputs[i].along[SWM_RECORDS].repeats) continue;
        view->first = row * period;
        view->stop = view->first + count;
    }
}

void swm_largest_job(const swm_pass *pass, int64_t rows, int64_t *count, int64_t *batches) {
    const swm_sink *sink = &pass->sinks[0];
    *count = rows;
    *batches = 1;
    if (sink->kind == SWM_SINK_CYCLE)
        *count = swm_max(rows / sink->period, 1), *batches = swm_min(rows, sink->period);
    if (sink->kind == SWM_SINK_GROUPS && rows >= sink->period)
        *count = sink->period, *batches = rows / sink->period;
    if (sink->kind == SWM_SINK_CHANNELS) *count = sink->period, *batches = rows;
}
