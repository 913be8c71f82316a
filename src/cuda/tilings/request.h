/* What a tiling is chosen for, and the sums that the families of tilings share. Their aims, in
 * order: warps read whole cache lines, each thread has many bytes in flight, few threads idle at
 * the end of a record, and several blocks fit a multiprocessor. */
#ifndef SWM_CUDA_TILINGS_REQUEST_H
#define SWM_CUDA_TILINGS_REQUEST_H

#include "cuda/tiling.h"
#include "cuda/traits.h"

enum {
    SWM_WIDEST_ACCESS = 16, /* the bytes of one load or store */
    /* Of a filter along records. With less, the cache serves its values as well as shared memory.
     */
    SWM_LEAST_STRIP_OVERLAP = 6,
    SWM_WINDOW_CHUNK = 8 /* a longer chunk needs fewer trips to shared memory, and more registers */
};

typedef struct swm_tiling_request {
    const swm_pass *pass;
    const swm_access *access;
    int64_t rows;
    int value_bytes; /* in the main input */
    int work_bytes;  /* of the widest value that a thread holds a tile of */
    /* While shared memory is short, these divide the tile's width and a thread's share of it. */
    int narrowing, thinning;
    int teams;
    int64_t most_shared_bytes; /* that the card gives a block */
} swm_tiling_request;

typedef struct swm_tiling_family {
    const char *name; /* for `explain` */
    bool (*applies)(const swm_tiling_request *r);
    /* Sets the first fields. Those that it has no use for may stay 0. */
    swm_tiling (*choose)(const swm_tiling_request *r);
} swm_tiling_family;

extern const swm_tiling_family swm_peak_table_tiling, swm_transform_tiling, swm_frame_tiling,
    swm_staged_fir_tiling, swm_two_resizes_tiling, swm_marching_resize_tiling,
    swm_fir_across_tiling, swm_shared_fir_tiling, swm_neighbourhood_tiling, swm_transposing_tiling,
    swm_staged_tiling, swm_whole_row_tiling, swm_marching_tiling, swm_sweeping_tiling;
extern const swm_tiling_family swm_median_tiling, swm_strip_fir_tiling, swm_phase_fir_tiling,
    swm_small_batch_tiling;

static inline int swm_within(int64_t x, int64_t low, int64_t high) {
    return (int)swm_clamp(x, low, high);
}

static inline int swm_threads_of(const swm_tiling_request *r) { return SWM_THREADS / r->teams; }

static inline bool swm_sinks_into(const swm_pass *pass, swm_sinking sinking) {
    return swm_widest_sink(pass, sinking) > 0;
}

/* The bytes of the widest side input with a value for each sample; 0 if there is none. */
int swm_widest_side(const swm_pass *pass);
/* The runs that one tile needs to give a whole row. */
int64_t swm_runs_in_row(const swm_pass *pass, int width);
/* The widest tile, of `fewest` to `most` runs, that wastes little on halos and the row's end. */
int swm_fitting_runs(const swm_pass *pass, int width, int fewest, int most);
swm_loading swm_loading_for(const swm_tiling_request *r, int width);
/* The neighbouring samples that a thread takes together. */
int swm_run_width(const swm_tiling_request *r);
/* The runs that a thread should have in flight. */
int swm_runs_in_flight(const swm_tiling_request *r, int width);
/* Whether values are reduced as they lie in the loaded words, and so take no further registers. */
bool swm_reduces_in_place(const swm_pass *pass);
/* The runs of results that a thread may hold. */
int swm_runs_held(const swm_tiling_request *r, int width);
/* The rows of a FIR along records that a thread works on together, to load their records once. */
int swm_rows_of_fir(const swm_tiling_request *r);
/* teams.c */
int swm_teams_for(const swm_tiling_request *r);
/* staged.c: whether wide loads alone would waste lanes, or leave a warp's accesses far apart. */
bool swm_wants_staging(const swm_tiling_request *r);

#endif
