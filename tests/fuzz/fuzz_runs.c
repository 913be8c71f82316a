/* A plan runs on two threads at once: with its input, outputs and workspace starting at a fence,
 * and ending at one and holding other rubbish. Both runs must give the same bits. */
#include "fenced.h"
#include "fuzzer.h"
#include "jobs.h"

#include "base/sizes.h"
#include "base/types.h"
#include "plan/pass.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int64_t fuzz_accepted;

/* The bytes from the lowest value to the highest, and where the first lies among them. */
static int64_t span_of(const swm_layout *layout, int64_t *first) {
    const swm_shape *shape = &layout->shape;
    const int64_t per_byte = shape->type == SWM_I12P ? 2 : 1;
    const int64_t reaches[] = {(shape->records - 1) * layout->record_stride * per_byte,
                               (shape->channels - 1) * layout->channel_stride,
                               (shape->samples - 1) * layout->sample_stride};
    int64_t below = 0, above = 0;
    for (int axis = 0; axis < 3; axis++) {
        below += swm_max(-reaches[axis], 0);
        above += swm_max(reaches[axis], 0);
    }
    *first = below / per_byte;
    return shape->records ? (below + above) / per_byte + swm_type_bytes(shape->type) : 0;
}

typedef struct trial {
    const swm_plan *plan;
    const swm_layout *layout;
    int lead, rubbish;
    swm_status status;
    swm_buffer buffers[SWM_MOST_OUTPUTS];
    char *values[SWM_MOST_OUTPUTS];
} trial;

static void *run(void *argument) {
    trial *self = argument;
    const swm_plan *plan = self->plan;
    const swm_layout *layout = self->layout;
    const int lead = self->lead, rubbish = self->rubbish;
    const int device = swm_plan_device(plan), count = swm_plan_output_count(plan);
    int64_t first = 0;
    const fenced input = fenced_create(device, span_of(layout, &first), lead, 0);
    char *values = input_bytes(input.bytes);
    fenced_write(&input, values);
    free(values);
    const fenced workspace = fenced_create(device, swm_plan_workspace(plan), lead, rubbish);
    fenced outputs[SWM_MOST_OUTPUTS];
    for (int o = 0; o < count; o++) {
        const swm_output *output = swm_plan_output(plan, o);
        outputs[o] = fenced_create(device, capacity_of(output) * output->record_bytes,
                                   lead * swm_type_bits(output->shape.type) / 8, rubbish);
        self->buffers[o] = (swm_buffer){outputs[o].data, outputs[o].place, capacity_of(output), 0};
    }
    swm_run_options options = SWM_RUN_OPTIONS_INIT;
    options.workspace = workspace.data;
    swm_error error;
    self->status =
        swm_run(plan, input.data + first - layout->header, self->buffers, &options, &error);
    if (self->status > SWM_FULL) fprintf(stderr, "%s\n", error.message);
    assert(self->status <= SWM_FULL);
    for (int o = 0; o < count; o++) {
        self->values[o] = fenced_read(&outputs[o]);
        fenced_destroy(&outputs[o]);
    }
    fenced_destroy(&workspace);
    fenced_destroy(&input);
    return NULL;
}

static void run_twice(const swm_plan *plan, const swm_layout *layout, int lead) {
    trial x = {plan, layout, 0, .rubbish = 0xff}, y = {plan, layout, lead, .rubbish = 0x5a};
    pthread_t other;
    assert(pthread_create(&other, NULL, run, &x) == 0);
    run(&y);
    assert(pthread_join(other, NULL) == 0);
    assert(x.status == y.status);
    for (int o = 0; o < swm_plan_output_count(plan); o++) {
        const swm_output *output = swm_plan_output(plan, o);
        const int64_t records = x.buffers[o].records;
        assert(records == y.buffers[o].records);
        assert(records == output->shape.records || output->columns);
        assert(records > capacity_of(output) ||
               memcmp(x.values[o], y.values[o], (size_t)(records * output->record_bytes)) == 0);
        free(x.values[o]);
        free(y.values[o]);
    }
    fuzz_accepted++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    job work;
    swm_plan *plan = read_job(data, size, false, &work) ? plan_job(&work) : NULL;
    if (plan) run_twice(plan, &work.layout, 1 + rand_r(&work.seed) % 16);
    swm_plan_destroy(plan);
    return 0;
}
