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

static bool gpu_is_faster(const swm_program *program, int threads) {
    const double record_bytes = (double)swm_record_bytes(&program->graph.input.shape);
    const int64_t known = program->graph.input.shape.records;
    const double records =
        known == SWM_UNKNOWN ? endless_bytes / (record_bytes + 1) : (double)known;
    const double steps = swm_graph_effort(&program->graph, records);
    double bytes = records * record_bytes;
    for (int o = 0; o < program->graph.output_count; o++) {
        const swm_output *output = &program->graph.outputs[o];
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
