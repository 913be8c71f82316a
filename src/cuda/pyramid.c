/* Builds the totals that a long window takes its middle from: see kernels/long_windows.cuh. Along
 * records the pyramid is the pass's memo, to which each job adds only the chunks that are new. */
#include "base/error.h"
#include "cuda/grid.h"
#include "cuda/kernel.h"
#include "cuda/traits.h"

/* It is built afresh after so many lengths of the window. */
enum { WINDOWS_IN_A_MEMO = 2 };

static int64_t memo_rows(const swm_operator *op) { return WINDOWS_IN_A_MEMO * op->footprint.terms; }

swm_memo_size swm_cuda_memo_size(const swm_pass *pass) {
    const swm_operator *op = swm_down(pass);
    if (!swm_is_long_window(op)) return (swm_memo_size){0};
    return (swm_memo_size){swm_pyramid_bytes(op, memo_rows(op), pass->channels * pass->samples),
                           memo_rows(op), memo_rows(op)};
}

/* Makes the pass's own tiles cover some chunks of the lowest level, and gives their blocks. */
static int64_t cover_chunks(const swm_tiling *tiling, bool is_down, swm_range chunks,
                            swm_pass_arguments *a) {
    if (is_down) {
        a->first_row = a->pyramid.anchor + chunks.first * SWM_LONG_WINDOW_CHUNK;
        a->stop_row = a->pyramid.anchor + chunks.stop * SWM_LONG_WINDOW_CHUNK;
        a->row_origin = a->row_lag = 0;
    } else {
        a->column_origin = a->pyramid.anchor - a->column_lag;
        a->column_tiles =
            (u32)swm_divide_up(chunks.stop * SWM_LONG_WINDOW_CHUNK, tiling->tile_columns);
    }
    a->slices = swm_divisor_of(1);
    a->column_steps = 1;
    a->segment_rows = tiling->tile_rows;
    swm_cut_into_segments(tiling, a->stop_row - a->first_row, a);
    a->strips = swm_divisor_of(a->column_tiles);
    return swm_block_count(a);
}

/* Those before the chunk in which a row's window ends. */
static int64_t chunks_before(const swm_job *job, int64_t back, int64_t row) {
    return back + (row - swm_memo_first(job)) / SWM_LONG_WINDOW_CHUNK;
}

swm_status swm_cuda_build_pyramid(const swm_kernel *kernel, const swm_variant *variant,
                                  const swm_job *job, char *scratch, swm_pass_arguments *a,
                                  swm_queue queue, swm_error *error) {
    const swm_pass *pass = kernel->pass;
    const swm_operator *op = swm_operator_that(pass, SWM_WALK_LONG_WINDOW);
    const bool is_down = op == swm_down(pass);
    const int64_t back = (op->footprint.terms - 1) / SWM_LONG_WINDOW_CHUNK;
    const int64_t origin =
        is_down ? swm_memo_first(job) + a->row_lag : a->column_origin + a->column_lag;
    swm_pyramid *p = &a->pyramid;
    p->totals = job->memo ? job->memo : scratch;
    p->anchor = origin - back * SWM_LONG_WINDOW_CHUNK;
    p->chunks = p->entries = swm_pyramid_chunks(op, job->memo ? memo_rows(op)
                                                    : is_down ? job->count
                                                              : pass->row_samples);
    p->lines = pass->channels * (is_down ? pass->samples : job->count * job->batches);
    p->line_stride = is_down ? 1 : p->chunks + p->chunks / (SWM_PYRAMID_RADIX - 1);
    p->chunk_stride = is_down ? p->lines : 1;

    swm_range fresh = {0, p->chunks};
    if (is_down) fresh.stop = chunks_before(job, back, job->first + job->count - 1);
    if (job->memo_rows) fresh.first = chunks_before(job, back, job->first - 1);
    if (fresh.first == fresh.stop) return SWM_OK;
    swm_pass_arguments lowest = *a;
    swm_launch launch = {variant->total_chunks,
                         job->batches * cover_chunks(&variant->tiling, is_down, fresh, &lowest),
                         SWM_THREADS, 0, .arguments = &lowest};
    SWM_TRY(swm_gpu_launch(kernel->backend.gpu, &launch, queue, error));
    for (int64_t size = SWM_PYRAMID_RADIX; size < back; size *= SWM_PYRAMID_RADIX) {
        p->first_built = fresh.first / size;
        p->built = fresh.stop / size - p->first_built;
        if (p->built == 0) break;
        launch = (swm_launch){variant->build_level, swm_divide_up(p->built * p->lines, SWM_THREADS),
                              SWM_THREADS, 0, .arguments = a};
        SWM_TRY(swm_gpu_launch(kernel->backend.gpu, &launch, queue, error));
        p->level_at += p->entries;
        p->entries /= SWM_PYRAMID_RADIX;
    }
    return SWM_OK;
}
