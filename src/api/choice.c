/* Where SWM_DEVICE_AUTO works: where the data lies, unless moving it is faster. The rates are
 * rough, which is enough to tell a pipeline bound by memory from one bound by arithmetic. */
#include "api/api.h"

#include "base/sizes.h"
#include "cuda/cuda.h"

static const double steps_per_core = 10e9;    /* a second, of vectorised arithmetic on values */
static const double link_bytes = 25e9;        /* a second, staged through pinned memory */
static const double gpu_start_seconds = 1;    /* the driver, and a first compilation */
static const double endless_bytes = 100e9;    /* what an input of unknown length counts as */
static const double advantage_for_moving = 2; /* as the estimates are rough */

static double steps_of_slide(const swm_slide *slide) {
    switch (slide->kind) {
    case SWM_SLIDE_GATHER: return (double)slide->terms / (double)slide->step;
    case SWM_SLIDE_RESIZE:
        return (double)swm_resize_most_taps(slide->resize) * (double)slide->resize.size /
               (double)swm_max(slide->resize.length, 1);
    default: return 0;
    }
}

/* For each value that a pass reads. Only the stages whose cost grows with a window count: all
 * others keep up with memory, which is faster than the link. */
static double steps_of_pass(const swm_pass *pass) {
    const double cells = pass->variety.size * (pass->variety.is_cross ? 2 : pass->variety.size);
    const double variety = pass->variety.count == SWM_VARIETY_DIFFERENT ? cells : 4 * cells;
    return steps_of_slide(&pass->along_records) + steps_of_slide(&pass->along_samples) + variety;
}

static bool gpu_is_faster(const swm_program *program, int threads) {
    const double record_bytes = (double)swm_record_bytes(&program->input.shape);
    const int64_t known = program->input.shape.records;
    const double records =
        known == SWM_UNKNOWN ? endless_bytes / (record_bytes + 1) : (double)known;
    double steps = 0, bytes = records * record_bytes;
    for (int p = 0; p < program->pass_count; p++) {
        const swm_pass *pass = &program->passes[p];
        const double read = pass->records == SWM_UNKNOWN ? records : (double)pass->records;
        steps += read * (double)(pass->channels * pass->samples) * steps_of_pass(pass);
    }
    for (int o = 0; o < program->output_count; o++) {
        const swm_output *output = &program->outputs[o];
        const int64_t written = output->shape.records;
        bytes +=
            (written == SWM_UNKNOWN ? records : (double)written) * (double)output->record_bytes;
    }
    return steps / (steps_per_core * threads) >
           advantage_for_moving * (gpu_start_seconds + bytes / link_bytes);
}

int swm_choose_device(const swm_program *program, const swm_options *options, const char **reason) {
    *reason = "as asked";
    if (options->device != SWM_DEVICE_AUTO) return options->device;
    *reason = "the input lies there";
    if (options->input == SWM_ON_GPU) return 0;
    *reason = "the input lies on the host, and moving it to a GPU would not be faster";
    if (!gpu_is_faster(program, options->threads)) return SWM_DEVICE_CPU;
    *reason = "a GPU would be faster, but none can be used";
    if (swm_cuda_device_count() == 0) return SWM_DEVICE_CPU;
    *reason = "the pipeline is heavy enough to pay for moving the input";
    return 0;
}
