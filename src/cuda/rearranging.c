#include "cuda/rearranging.h"

#include "base/error.h"
#include "base/memory.h"
#include "cuda/medians.h"
#include "cuda/traits.h"
#include "cuda/transforms.h"
#include "plan/footprint.h"

#include <stdio.h>
#include <stdlib.h>

static int value_bytes(const swm_pass *pass) { return swm_type_bytes(pass->inputs[0].encoding); }

/* A line then goes down the records. In any other pass it is the samples of one channel. */
static bool cuts_records(const swm_pass *pass) {
    return swm_pass_reshapes(pass) && pass->operators[0].frames.cuts_records;
}

/* ---- Whether to ---- */

static bool channels_adjoin(const swm_pass *pass) {
    return pass->channels > 1 && pass->inputs[0].planned_strides[SWM_CHANNELS] == value_bytes(pass);
}

/* The lines whose values take turns in memory. */
static int64_t alternating_lines(const swm_pass *pass) {
    if (cuts_records(pass)) return pass->channels;
    const int64_t channels = channels_adjoin(pass) ? pass->channels : 1;
    const bool records_adjoin =
        pass->inputs[0].planned_strides[SWM_RECORDS] == channels * value_bytes(pass);
    return swm_times(channels, records_adjoin ? swm_max(pass->records, 1) : 1);
}

/* With fewer, the copy takes longer than it saves. A neighbourhood or a resize reads a value
 * several times, and a transform has few loads in flight. */
static int fewest_lines(const swm_pass *pass) {
    if (swm_neighbourhood_of(pass) || cuts_records(pass)) return 8;
    return swm_operator_that(pass, SWM_WALK_RESIZE) || swm_has_fourier(pass) ? 16 : 32;
}

/* A thread that goes along adjoining values uses the rest of each sector soon after. */
static bool suffers(const swm_pass *pass) {
    enum { SHORTEST_LINE_BYTES = 128, WIDEST_VALUE = 4, SHORT_MEDIAN = 512 };
    const swm_operator *last = &pass->operators[swm_max(pass->operator_count - 1, 0)];
    const int bytes = value_bytes(pass);
    if (cuts_records(pass)) return true;
    if (bytes > WIDEST_VALUE || pass->samples * bytes < SHORTEST_LINE_BYTES) return false;
    if (pass->operator_count == 0) return pass->row_fold_count > 0;
    if (last->removes_axis)
        return last->axes == SWM_AXIS_SAMPLES && swm_median_method_of(last) == SWM_MEDIAN_RADIX &&
               last->footprint.terms > SHORT_MEDIAN;
    const bool scans = swm_has_scan(pass), goes_down = last->axes == SWM_AXIS_RECORDS;
    if (channels_adjoin(pass)) return !(scans && goes_down);
    return bytes < WIDEST_VALUE || swm_is_resize(last) || !(scans || goes_down);
}

/* Whether a block reads enough of the lines together in any case. With side inputs, teams have too
 * many narrow loads. */
static bool takes_lines_together(const swm_gpu *gpu, const swm_pass *pass) {
    if (swm_has_scan(pass) || swm_goes_in_legs(gpu, pass)) return false;
    const swm_access access = {channels_adjoin(pass) ? SWM_NEAR_CHANNELS : SWM_NEAR_NEITHER,
                               .source_alignment = value_bytes(pass)};
    const swm_tiling tiling = swm_choose_tiling(gpu, pass, &access, INT32_MAX);
    return (tiling.teams > 1 && pass->input_count == 1) ||
           (tiling.stacking == SWM_STACK_CHANNELS &&
            swm_threads_down(&tiling) * value_bytes(pass) > SWM_SECTOR / 4);
}

/* Only the new records of a stream's long window are read, so its whole reach is not to be copied.
 */
static bool may_rearrange(const swm_gpu *gpu, const swm_pass *pass) {
    return pass->inputs[0].encoding != SWM_I12P && pass->sinks[0].kind != SWM_SINK_CHANNELS &&
           !swm_is_long_window(swm_down(pass)) && alternating_lines(pass) >= fewest_lines(pass) &&
           suffers(pass) && !takes_lines_together(gpu, pass);
}

bool swm_can_rearrange(const swm_pass *pass, const swm_job *job) {
    const swm_view *view = &job->inputs[0];
    const int64_t bits = (int64_t)(intptr_t)view->data | view->record_stride |
                         view->channel_stride | view->sample_stride | view->batch_stride;
    return bits % value_bytes(pass) == 0 &&
           (cuts_records(pass) ? view->record_stride : view->sample_stride) != value_bytes(pass);
}

bool swm_rearranging_pays(const swm_gpu *gpu, const swm_pass *pass, const swm_job *usual) {
    return may_rearrange(gpu, pass) && swm_can_rearrange(pass, usual);
}

/* ---- The copy ---- */

static int64_t pitch_of(const swm_pass *pass, int64_t length) {
    return swm_round_up(swm_times(length, value_bytes(pass)), SWM_SECTOR);
}

static int64_t copy_bytes(const swm_pass *pass, int64_t records) {
    const int64_t channel = cuts_records(pass) ? pitch_of(pass, records)
                                               : swm_times(records, pitch_of(pass, pass->samples));
    return swm_round_up(swm_times(channel, pass->channels), SWM_ALIGNMENT);
}

int64_t swm_rearranged_bytes(const swm_gpu *gpu, const swm_pass *pass, int64_t rows) {
    return may_rearrange(gpu, pass) ? copy_bytes(pass, swm_input_span(pass, &pass->inputs[0], rows))
                                    : 0;
}

/* The batches of a job take its records in turn, or one stretch after another. */
static int64_t records_of(const swm_job *job) {
    return (job->inputs[0].stop - job->inputs[0].first) * job->batches;
}

static int64_t record_stride_of(const swm_job *job) {
    return job->inputs[0].record_stride / job->row_step;
}

/* Lines are numbered in the order of memory, and the copy keeps that order. */
static bool channels_are_inner(const swm_pass *pass, const swm_job *job) {
    return cuts_records(pass) || (pass->channels > 1 && llabs(job->inputs[0].channel_stride) <=
                                                            llabs(record_stride_of(job)));
}

static swm_rearranging_arguments arguments_for(const swm_pass *pass, const swm_job *job) {
    const swm_view *view = &job->inputs[0];
    const int64_t records = records_of(job), record_stride = record_stride_of(job);
    const bool goes_down = cuts_records(pass), by_channel = channels_are_inner(pass, job);
    const int64_t length = goes_down ? records : pass->samples;
    return (swm_rearranging_arguments){
        .from = view->data,
        .to = job->scratch,
        .length = length,
        .stride = goes_down ? record_stride : view->sample_stride,
        .pitch = pitch_of(pass, length),
        .lines = pass->channels * (goes_down ? 1 : records),
        .inner_lines = by_channel ? pass->channels : records,
        .inner_stride = by_channel ? view->channel_stride : record_stride,
        .outer_stride = by_channel ? record_stride : view->channel_stride};
}

/* Whether a side input reads nothing but what the main one holds. */
static bool lies_within_main(const swm_pass *pass, const swm_job *job, int index) {
    const swm_input *main = &pass->inputs[0], *side = &pass->inputs[index];
    const swm_view *held = &job->inputs[0], *view = &job->inputs[index];
    bool lies = side->source == main->source && side->is_transposed == main->is_transposed &&
                !swm_is_shifted(&side->along[SWM_RECORDS]) && view->first >= held->first &&
                view->stop <= held->stop && (side->level == 0 || !swm_pass_reshapes(pass));
    for (int axis = 0; axis < SWM_AXES; axis++)
        lies &= side->along[axis].first == main->along[axis].first &&
                side->along[axis].stop == main->along[axis].stop && !side->along[axis].repeats;
    return lies;
}

swm_job swm_rearranged_job(const swm_pass *pass, const swm_job *job) {
    const swm_rearranging_arguments a = arguments_for(pass, job);
    const bool goes_down = cuts_records(pass), by_channel = channels_are_inner(pass, job);
    const int64_t outer = swm_times(a.pitch, a.inner_lines);
    const int64_t record_stride = goes_down ? value_bytes(pass) : by_channel ? outer : a.pitch;
    swm_view copy = job->inputs[0];
    copy.data = job->scratch;
    copy.record_stride = record_stride * job->row_step;
    copy.channel_stride = pass->channels == 1 ? 0 : by_channel ? a.pitch : outer;
    copy.sample_stride = goes_down ? 0 : value_bytes(pass);
    copy.batch_stride = job->batches > 1 ? record_stride * job->batch_step : 0;

    swm_job rearranged = *job;
    rearranged.inputs[0] = copy;
    for (int i = 1; i < pass->input_count; i++)
        if (lies_within_main(pass, job, i))
            rearranged.inputs[i] = swm_view_part(copy, job->inputs[i].first, job->inputs[i].stop);
    if (job->scratch) rearranged.scratch = (char *)job->scratch + copy_bytes(pass, records_of(job));
    return rearranged;
}

/* ---- The kernel ---- */

static int64_t threads_for_line(const swm_rearranging_arguments *a) {
    return swm_divide_up(a->pitch, (int64_t)SWM_REARRANGED_RUNS * 16);
}

swm_status swm_prepare_rearranger(swm_gpu *gpu, const swm_pass *pass, const swm_job *usual,
                                  swm_rearranger *r, swm_error *error) {
    /* With more lines, a warp would store less than a sector of each. */
    enum { MOST_LINES = 16, LINES_BYTES = 2 * SWM_SECTOR };
    const int bytes = value_bytes(pass);
    const swm_rearranging_arguments a = arguments_for(pass, usual);
    r->lines = (int)swm_min(alternating_lines(pass), swm_min(MOST_LINES, LINES_BYTES / bytes));
    r->across = (int)swm_min(swm_power_below(SWM_THREADS / r->lines),
                             swm_power_above(threads_for_line(&a)));
    char header[80];
    (void)snprintf(header, sizeof header,
                   "constexpr int VALUE_BYTES = %d, LINES = %d, ACROSS = %d;\n", bytes, r->lines,
                   r->across);
    swm_module *module = NULL;
    SWM_TRY(swm_module_load(gpu, "cuda/kernels/rearranging.cu", header, &module, error));
    return swm_module_function(gpu, module, "rearrange", SWM_THREADS, 0, &r->function, NULL, error);
}

swm_status swm_rearrange(swm_gpu *gpu, const swm_rearranger *r, const swm_pass *pass,
                         const swm_job *job, swm_queue queue, swm_error *error) {
    swm_rearranging_arguments a = arguments_for(pass, job);
    a.line_sets = swm_divide_up(a.lines, r->lines);
    const int64_t tiles = a.line_sets * swm_divide_up(threads_for_line(&a), r->across);
    const swm_launch launch = {r->function,
                               swm_divide_up(tiles * r->lines * r->across, SWM_THREADS),
                               SWM_THREADS, .arguments = &a};
    return launch.blocks ? swm_gpu_launch(gpu, &launch, queue, error) : SWM_OK;
}
