#include "exec/runner.h"

#include "base/error.h"
#include "base/types.h"
#include "plan/jobs.h"

int64_t swm_job_scratch_bytes(const swm_backend *backend, const swm_pass *pass, int64_t rows) {
    int64_t count = 0, batches = 0;
    swm_largest_job(pass, rows, &count, &batches);
    return swm_pass_is_hollow(pass)
               ? 0
               : backend->compute->scratch_bytes(backend, pass, count, batches);
}

swm_status swm_runner_prepare(swm_runner *runner, const swm_backend *backend, const swm_pass *pass,
                              const swm_geometry *sources, int64_t rows, swm_error *error) {
    *runner = (swm_runner){.backend = backend, .pass = pass};
    if (swm_pass_is_hollow(pass)) return SWM_OK;
    swm_supply supply = {.records = pass->records == SWM_UNKNOWN ? SWM_ENDLESS : pass->records};
    for (int i = 0; i < pass->input_count; i++)
        supply.inputs[i] =
            swm_input_view(&pass->inputs[i], swm_view_at(&sources[i], NULL, 0, SWM_ENDLESS));
    swm_job usual;
    swm_cut_job(pass, &supply, (swm_range){0, rows}, rows, 0, &usual);
    return backend->compute->prepare(backend, pass, &usual, &runner->kernel, error);
}

void swm_runner_release(swm_runner *runner) {
    if (runner->kernel) runner->backend->compute->release(runner->kernel);
}

swm_status swm_write_nothing(const swm_backend *backend, const swm_sink *sink, void *result,
                             int64_t values, swm_queue queue, swm_error *error) {
    const swm_fold fold = swm_sink_fold(sink);
    const int64_t size = swm_type_bytes(sink->result.type), bytes = values * size;
    if (bytes == 0) return SWM_OK;
    if (!swm_fold_of_nothing(&fold))
        return swm_fail(error, SWM_ERROR_DATA, "the %s of nothing has no value: its input is empty",
                        swm_reduction_name(fold.reduction));
    SWM_TRY(
        backend->transport->copy(backend, result, swm_fold_of_nothing(&fold), size, queue, error));
    for (int64_t done = size; done < bytes; done *= 2)
        SWM_TRY(backend->transport->copy(backend, (char *)result + done, result,
                                         swm_min(done, bytes - done), queue, error));
    return SWM_OK;
}
