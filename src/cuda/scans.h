/* How a scan's lines are shared among threads: see kernels/scans.cu. */
#ifndef SWM_CUDA_SCANS_H
#define SWM_CUDA_SCANS_H

#include "cuda/runtime/module.h"
#include "cuda/traits.h"

/* What is compiled in. */
typedef struct swm_scan_tiling {
    bool transposes; /* a warp loads along the axis; else across it */
    int sharers;     /* the threads that take turns at one item */
    int kept_runs;   /* that a thread scans before they are stored */
    int threads, shared_bytes;
    int resident; /* the blocks for which a multiprocessor must have registers */
} swm_scan_tiling;

static inline bool swm_has_scan(const swm_pass *pass) {
    return swm_operator_that(pass, SWM_WALK_SCAN);
}

swm_scan_tiling swm_scan_tiling_for(const swm_gpu *gpu, const swm_pass *pass, int64_t usual_rows);
/* For a kernel that spills: lowers `resident`, if the GPU stays busy. */
bool swm_relieve_scan_tiling(swm_scan_tiling *tiling);

#endif
