/* The host's side of kernels/legs.cu. */
#include "base/error.h"
#include "cuda/kernel.h"

/* Tables go through all legs this many bytes at a time, which bounds the scratch. Batches small
 * enough for L2 lose more between their short launches than they gain. */
enum { BATCH_BYTES = 256 << 20 };

/* The results that each table adds. */
static int64_t advance_of(const swm_operator *op) {
    if (op->footprint.is_block) return op->footprint.per;
    return (op->transform.length - op->footprint.terms + 1) * (swm_legs_pair_blocks(op) ? 2 : 1);
}

/* For all tables of some rows. */
static swm_leg_arguments tables_for(const swm_pass *pass, int64_t first, int64_t count) {
    const swm_operator *op = &pass->operators[0];
    const swm_footprint *f = &op->footprint;
    const int64_t advance = advance_of(op);
    swm_leg_arguments a = {.width = 1,
                           .blocks = 1,
                           .input_step = f->is_block ? f->step : advance,
                           .input_stop = SWM_ENDLESS,
                           .result_step = advance};
    if (op->axes == SWM_AXIS_SAMPLES) {
        a.blocks = swm_divide_up(pass->row_samples, advance);
        a.tables = swm_times(count, pass->channels * a.blocks);
        first = 0;
        count = pass->row_samples;
    } else {
        a.width = pass->channels * pass->samples;
        a.first_table = f->is_block ? first / advance : 0;
        a.tables = swm_divide_up(count + (f->is_block ? first % advance : 0), advance);
    }
    if (f->is_block) return a;
    a.input_origin = first - f->before;
    a.input_stop = first + count + f->after;
    a.result_origin = first - (f->terms - 1);
    return a;
}

static int64_t table_bytes(const swm_pass *pass, const swm_leg_arguments *a) {
    return swm_times(swm_point_bytes(&pass->operators[0]), a->width);
}

static int64_t tables_at_once(const swm_pass *pass, const swm_leg_arguments *a) {
    return swm_clamp(BATCH_BYTES / table_bytes(pass, a), 1, a->tables);
}

/* The legs between the first and the last take turns at two places. */
int64_t swm_cuda_leg_scratch_bytes(const swm_pass *pass, int64_t rows) {
    const swm_leg_arguments a =
        tables_for(pass, advance_of(&pass->operators[0]) - 1, swm_max(rows, 1));
    return swm_times(swm_min(swm_legs_for(&pass->operators[0]).count - 1, 2) *
                         tables_at_once(pass, &a),
                     table_bytes(pass, &a));
}

swm_status swm_cuda_launch_legs(const swm_kernel *kernel, const swm_variant *variant,
                                const swm_job *job, swm_queue queue, swm_error *error) {
    const swm_pass *pass = kernel->pass;
    swm_gpu *gpu = kernel->backend.gpu;
    swm_pass_arguments a = kernel->arguments;
    SWM_TRY(swm_aim_at_job(kernel, job, queue, &a, error));
    a.leg = tables_for(pass, job->first, job->count);
    const int64_t stop = a.leg.first_table + a.leg.tables,
                  most = kernel->legs.count > 1 ? tables_at_once(pass, &a.leg) : a.leg.tables;
    for (; a.leg.first_table < stop; a.leg.first_table += most) {
        a.leg.tables = swm_min(most, stop - a.leg.first_table);
        for (int i = 0; i < kernel->legs.count; i++) {
            const swm_leg *leg = &kernel->legs.of[i];
            const int64_t butterflies = swm_points_of(&pass->operators[0]) / leg->rounds.length;
            const bool unfolds = swm_takes_pairs(pass) && i + 1 == kernel->legs.count;
            const int64_t lanes =
                a.leg.tables * a.leg.width * (unfolds ? butterflies / 2 * 2 + 2 : butterflies);
            a.leg.from = a.leg.to;
            if (i + 1 < kernel->legs.count)
                a.leg.to = (char *)job->scratch + i % 2 * most * table_bytes(pass, &a.leg);
            const swm_launch launch = {variant->legs[i],
                                       swm_divide_up(lanes, SWM_THREADS / leg->rounds.threads),
                                       SWM_THREADS, leg->shared_bytes, .arguments = &a};
            SWM_TRY(swm_gpu_launch(gpu, &launch, queue, error));
        }
    }
    return SWM_OK;
}
