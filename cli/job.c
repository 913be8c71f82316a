#include "job.h"

#include "arrays.h"
#include "report.h"

#include <string.h>

static swm_status open_input(job *work, const arguments *call, bool counted, swm_error *error) {
    read_options reading = call->reading;
    reading.counted = counted;
    return series_open(&work->input, call->operands.words + 1, call->operands.count - 1, &reading,
                       note_on_file, counted, error);
}

/* Whether the pipeline fails because the number of records is not known. If it has a second fault,
 * only the true number gives the right message for that. */
static bool needs_count(const job *work, swm_options options, const swm_error *failure) {
    swm_layout layout = work->input.layout;
    if (layout.shape.records != SWM_UNKNOWN || work->input.live) return false;
    layout.shape.records = 1024;
    options.device = SWM_DEVICE_CPU;
    swm_plan *trial = NULL;
    swm_error other;
    const swm_status status = swm_plan_create(work->pipeline, &layout, &options, &trial, &other);
    if (status == SWM_OK) swm_plan_destroy(trial);
    return status != SWM_ERROR_PIPELINE || strcmp(other.message, failure->message) != 0;
}

/* A long record is split, since a job may hold several copies of it. But either way will do if
 * only that fits the budget, so that a minimum which was once printed is always enough. */
static swm_status create_plan(job *work, swm_options options, swm_error *error) {
    const swm_layout *layout = &work->input.layout;
    const int64_t longest = 1 << 20, bytes_per_sample = 256;
    options.split_above =
        options.memory ? least(longest, options.memory / bytes_per_sample + 1) : longest;
    const swm_status status = swm_plan_create(work->pipeline, layout, &options, &work->plan, error);
    if (status != SWM_ERROR_BUDGET || layout->shape.records != 1) return status;
    options.split_above = layout->shape.samples > options.split_above ? 0 : 1;
    return swm_plan_create(work->pipeline, layout, &options, &work->plan, NULL) == SWM_OK ? SWM_OK
                                                                                          : status;
}

/* If `time` came to mean an axis of one value, filters along it would quietly change nothing. */
static bool misses_the_signal(const swm_ruler steps[3], int axis, int64_t length, int64_t other) {
    return steps[axis].unit == SWM_SECONDS && steps[SAMPLES - axis].step == 0 && length == 1 &&
           other != 1;
}

static swm_status check_steps(const job *work, const swm_ruler steps[3], swm_error *error) {
    const swm_shape shape = work->input.layout.shape;
    const unsigned axes = shape.axes;
    const bool samples_have_step = work->input.readers[0]->about.rulers[SAMPLES].step != 0;
    if (misses_the_signal(steps, SAMPLES, shape.samples, shape.records))
        return bad_call(error, "--step samples: each record is one sample; write --step records=");
    if ((steps[RECORDS].step != 0 && !(axes & SWM_AXIS_RECORDS)) ||
        (misses_the_signal(steps, RECORDS, shape.records, shape.samples) && !samples_have_step))
        return bad_call(error, "--step records: the input is one record; write --step samples=");
    if (steps[CHANNELS].step != 0 && !(axes & SWM_AXIS_CHANNELS))
        return bad_call(error, "--step channels: the input has only records and samples");
    return SWM_OK;
}

static swm_status plan_job(job *work, const arguments *call, swm_options options,
                           swm_error *error) {
    TRY(open_input(work, call, false, error));
    TRY(check_steps(work, call->reading.steps, error));
    series_coding(&work->input, &options);
    const swm_status status = create_plan(work, options, error);
    if (status != SWM_ERROR_PIPELINE || !needs_count(work, options, error)) return status;
    series_close(&work->input);
    TRY(open_input(work, call, true, error));
    series_coding(&work->input, &options);
    return create_plan(work, options, error);
}

bool is_split(const job *work) {
    return swm_plan_input(work->plan)->shape.records != work->input.layout.shape.records;
}

int count_standard_inputs(const arguments *call) {
    int count = 0;
    for (int i = 1; i < call->operands.count; i++)
        count += is_standard_stream(call->operands.words[i]);
    for (int i = 0; i < call->arrays.count; i++)
        count += is_standard_stream(file_of(call->arrays.words[i]));
    return count;
}

swm_status open_job(job *work, const arguments *call, swm_error *error) {
    *work = (job){.pipeline = call->operands.words[0]};
    if (call->operands.count < 2)
        return bad_call(error, "give a pipeline and an input, as in: sweepmill run "
                               "'accumulate(2) | cast(f32)' in.npy -o out.npy");
    if (count_standard_inputs(call) > 1)
        return bad_call(error, "standard input can be read only once");
    swm_options options = call->planning;
    swm_status status = load_arrays(&call->arrays, &options, error);
    if (status == SWM_OK) status = plan_job(work, call, options, error);
    free_arrays(&options);
    return status;
}

void close_job(job *work) {
    if (work->plan) swm_plan_destroy(work->plan);
    series_close(&work->input);
}
