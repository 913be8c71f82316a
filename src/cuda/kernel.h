/* A pass made ready for a GPU. */
#ifndef SWM_CUDA_KERNEL_H
#define SWM_CUDA_KERNEL_H

#include "cuda/rearranging.h"
#include "cuda/scans.h"
#include "cuda/tiling.h"
#include "cuda/transforms.h"

#include "system/threads.h"

/* The pass's kernels for one class of addresses. Functions that it has no use for are NULL. */
typedef struct swm_variant {
    swm_access access;
    swm_tiling tiling;
    swm_function *run_pass, *merge_parts, *tabulate, *total_chunks, *build_level;
    swm_function *count_digits, *choose_digit;
    swm_function *legs[SWM_MOST_LEGS];
    swm_scan_tiling scan_tiling;
    swm_function *scan_forwards, *scan_backwards, *chain_summaries;
    int merge_shared_bytes;
    int64_t capacity; /* the blocks of run_pass that the GPU runs at once */
    struct swm_variant *next;
} swm_variant;

struct swm_kernel {
    swm_backend backend;
    const swm_pass *pass; /* the planner's, or else `recast` */
    swm_pass recast;      /* see swapping.h and joining.h */
    swm_kernel *joined;   /* NULL, or the kernel for jobs whose channels can be joined */
    int joined_channels;  /* in that one: how many are joined into a record */
    swm_rearranger rearranger;
    int64_t usual_rows, most_strips;
    swm_legs legs;                /* if there are any, the pass has no tiles */
    swm_pass_arguments arguments; /* those that no job changes */
    char *constants;              /* the vectors and taps, on the device */
    const f64 *powers;            /* a scan's, among those */
    void *tables[SWM_AXES];       /* of a resize, if they are kept */
    swm_variant *variants;        /* the usual one first */
    swm_lock lock;                /* for the rest of that list */
    swm_function *mark_values, *find_peaks, *scan_peaks, *write_peaks, *build_tier, *carry_tails;
};

/* constants.c */
swm_status swm_cuda_fix_arguments(swm_kernel *kernel, swm_error *error);

/* launch.c */
swm_status swm_cuda_make_tables(swm_kernel *kernel, swm_error *error);
swm_status swm_cuda_launch_job(const swm_kernel *kernel, const swm_variant *variant,
                               const swm_job *job, swm_queue queue, swm_error *error);
swm_status swm_cuda_finish(swm_kernel *kernel, int sink, const swm_target *target, int64_t slots,
                           swm_queue queue, swm_error *error);

/* Sets what tells where a job's inputs, rows and results lie. */
swm_status swm_aim_at_job(const swm_kernel *kernel, const swm_job *job, swm_queue queue,
                          swm_pass_arguments *arguments, swm_error *error);
/* For a fold whose results are made in so many parts. `parts` has `room` accumulators. */
swm_status swm_share_fold(swm_sink_arguments *sink, int64_t part_count, char *parts, int64_t room,
                          swm_error *error);
swm_status swm_merge_parts(const swm_kernel *kernel, const swm_variant *variant,
                           const swm_pass_arguments *arguments, swm_queue queue, swm_error *error);

/* pyramid.c. `scratch` has room for the pyramid of a job that has no memo. */
swm_memo_size swm_cuda_memo_size(const swm_pass *pass);
swm_status swm_cuda_build_pyramid(const swm_kernel *kernel, const swm_variant *variant,
                                  const swm_job *job, char *scratch, swm_pass_arguments *arguments,
                                  swm_queue queue, swm_error *error);

/* scans.c */
int64_t swm_cuda_scan_scratch_bytes(const swm_gpu *gpu, const swm_pass *pass, int64_t rows);
swm_status swm_cuda_launch_scan(const swm_kernel *kernel, const swm_variant *variant,
                                const swm_job *job, swm_queue queue, swm_error *error);

/* legs.c */
int64_t swm_cuda_leg_scratch_bytes(const swm_pass *pass, int64_t rows);
swm_status swm_cuda_launch_legs(const swm_kernel *kernel, const swm_variant *variant,
                                const swm_job *job, swm_queue queue, swm_error *error);

/* peaks.c */
swm_status swm_cuda_prepare_peaks(swm_kernel *kernel, swm_error *error);
int64_t swm_cuda_peak_scratch_bytes(const swm_pass *pass, int64_t rows);
swm_status swm_cuda_count_peaks(swm_kernel *kernel, const swm_job *job, swm_queue queue,
                                int64_t *count, swm_error *error);
swm_status swm_cuda_write_peaks(swm_kernel *kernel, const swm_job *job, int64_t first,
                                int64_t count, f64 *table, swm_queue queue, swm_error *error);
swm_status swm_cuda_carry_bursts(swm_kernel *kernel, const swm_job *job, swm_queue queue,
                                 swm_error *error);

#endif
