/* How a job is shared out among blocks, and the scratch memory that this takes. */
#ifndef SWM_CUDA_GRID_H
#define SWM_CUDA_GRID_H

#include "cuda/tiling.h"
#include "cuda/traits.h"

/* Offsets into a job's scratch. They do not depend on the tiling. */
typedef struct swm_scratch_layout {
    int64_t parts_at[SWM_PASS_SINKS];
    int64_t part_accumulators[SWM_PASS_SINKS]; /* the room there */
    int64_t tables_at[SWM_AXES], pyramid_at;
    int64_t bytes;
} swm_scratch_layout;

/* `most_strips` is swm_most_strips. */
swm_scratch_layout swm_lay_out_scratch(const swm_pass *pass, int64_t most_strips, int64_t rows,
                                       int64_t batches);

/* The tiles that make a row. */
int64_t swm_column_tiles(const swm_pass *pass, const swm_tiling *tiling);

/* The most strips that any tiling cuts a row into, where blocks cannot step across; else 0. */
int64_t swm_most_strips(const swm_gpu *gpu, const swm_pass *pass);

/* The chunks that a long window needs for so many results. */
int64_t swm_pyramid_chunks(const swm_operator *op, int64_t results);
int64_t swm_pyramid_bytes(const swm_operator *op, int64_t results, int64_t lines);

/* The batches that have blocks of their own. With one channel, teams take batches. */
static inline int64_t swm_batch_sets(const swm_pass *pass, const swm_tiling *tiling,
                                     const swm_job *job) {
    if (tiling->stacking == SWM_STACK_BATCHES)
        return swm_divide_up(job->batches, swm_threads_down(tiling));
    return swm_divide_up(job->batches, pass->channels == 1 ? tiling->teams : 1);
}

/* In each of those. */
static inline int64_t swm_block_count(const swm_pass_arguments *a) {
    return (int64_t)a->slices.count * a->channel_sets.count * a->stripe.count * a->strips.count *
           a->stripes.count;
}

/* Sets the segments and stripes, from `rows` and segment_rows. */
void swm_cut_into_segments(const swm_tiling *tiling, int64_t rows, swm_pass_arguments *arguments);

/* Sets the origins, lags, steps, strips and segments. The GPU runs `capacity` blocks at once. */
void swm_plan_grid(const swm_pass *pass, const swm_tiling *tiling, const swm_job *job,
                   const swm_scratch_layout *scratch, int64_t capacity,
                   swm_pass_arguments *arguments);

#endif
