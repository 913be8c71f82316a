/* The shape of a pass's tiles (see kernels/tile.cuh), which is compiled into its kernels. */
#ifndef SWM_CUDA_TILING_H
#define SWM_CUDA_TILING_H

#include "cuda/kernels/arguments.h"
#include "cuda/runtime/module.h"

typedef enum swm_near_axis {
    SWM_NEAR_SAMPLES,
    SWM_NEAR_RECORDS,
    SWM_NEAR_NEITHER,
    /* Only if there are enough of them for teams. With one channel, the places in a cycle. */
    SWM_NEAR_CHANNELS
} swm_near_axis;

enum { SWM_FEWEST_TEAMS = 4, SWM_ANY_SKEW = -1 };

/* All that a tiling needs to know of a job's addresses. Alignments are 1 to 16 bytes. */
typedef struct swm_access {
    swm_near_axis near; /* the axis whose values adjoin in memory */
    int source_alignment;
    int result_alignments[SWM_PASS_SINKS];
    /* Of each input, by its number. A stride that is not compiled in is 0. */
    int sample_strides[SWM_PASS_INPUTS];
    int side_alignments[SWM_PASS_INPUTS];
    /* How far all its records begin past a multiple of 16 bytes, or SWM_ANY_SKEW. */
    int side_skews[SWM_PASS_INPUTS];

    int short_pitch; /* the record stride, if records are short and close together; else 0 */
} swm_access;

swm_access swm_access_of(const swm_pass *pass, const swm_job *job);
/* Whether a job of the first class can run on a kernel for the second. */
bool swm_access_allows(const swm_access *job, const swm_access *kernel);

/* Where a histogram's counts are kept while a block works. */
typedef struct swm_counting {
    swm_binning binning;
    swm_counter_map map;
    int counters; /* of a team, in shared memory; with 0, values are counted in global memory */
    int at;
} swm_counting;

typedef struct swm_tiling {
    swm_loading loading;
    int across, rows, groups, width;
    int teams;
    int lanes, sharers;  /* the threads that share a result of a FIR along samples, or records */
    int term_sharers;    /* the same, where a resize along samples follows one along records */
    int terms_in_flight; /* of a group or a FIR; along samples, runs of them */
    int term_run;        /* the terms that a FIR along samples loads at once */

    swm_stacking stacking;
    swm_median_method median_method;
    int strip_taps;             /* 0, or those that kernels/strip_fir.cuh takes at a time */
    int phase_taps;             /* 0, or those of each phase in kernels/phase_fir.cuh */
    bool stages_cells;          /* of a large neighbourhood */
    bool stages_terms;          /* a FIR is that of kernels/staged_fir.cuh */
    bool pads;                  /* a transform spreads its values over the banks of shared memory */
    int term_span, result_span; /* of the first transform, and of the last; else `across` */
    const char *name;           /* of its family */

    /* What follows from those: */
    swm_storing storing;
    int tile_rows, tile_columns;
    int column_halo, column_advance;
    int column_overlap; /* that neighbouring tiles both have, so that each stores whole sectors */
    int stripe;      /* the neighbouring segments whose blocks run together, to share the cache */
    int full_groups; /* that give results in every thread of every tile */
    int result_groups,
        full_loads; /* those that give any results, and that are read in every thread */
    int tiny_pitch; /* of staged records that are so short that it is compiled in; else 0 */
    int store_pitch;
    int store_unit; /* the bytes of narrow values that are stored at once; 0 if rows are short */
    int joined_channels; /* 0, or those that a row is made of: see joining.h */
    swm_inner_axes inner_axes;
    bool fetches_later_tile; /* see kernels/fetching.cuh */
    bool reads_ahead; /* a window along records loads its next tile before it works on this one */
    bool rows_adjoin;
    bool steps_down, steps_across; /* whether a block may take several tiles that way */
    bool may_merge_last;           /* see swm_pass_arguments */
    int resident;                  /* the blocks for which a multiprocessor must have registers */
    /* A team's shared memory begins with the exchange area. */
    int exchange_bytes, ring_at, ring_bytes, staging_at;
    int team_bytes, shared_bytes;
    swm_counting counting[SWM_PASS_SINKS];
    int slices; /* the blocks that read each tile, each for its own part of a histogram's counters
                 */
} swm_tiling;

/* `rows` is the number that most jobs will have. */
swm_tiling swm_choose_tiling(const swm_gpu *gpu, const swm_pass *pass, const swm_access *access,
                             int64_t rows);

/* For a kernel whose threads spill so many bytes: lowers `resident`, if that is likely to pay. */
bool swm_relieve_tiling(swm_tiling *tiling, int spilled);

/* The shared memory of a FIR that stages its terms. */
int64_t swm_staged_fir_bytes(const swm_pass *pass, const swm_tiling *tiling);

/* The same for a FIR along records that stages a strip, for a large neighbourhood, and for frames
 * whose threads load for each other. */
int64_t swm_strip_fir_bytes(const swm_pass *pass, const swm_tiling *tiling);
int64_t swm_neighbourhood_bytes(const swm_pass *pass, const swm_tiling *tiling);
int64_t swm_handed_bytes(const swm_pass *pass, const swm_tiling *tiling);

/* Only a long transform takes more than SWM_THREADS. */
static inline int swm_threads_in_block(const swm_tiling *tiling) {
    return tiling->across > SWM_THREADS ? tiling->across : SWM_THREADS;
}

/* The rows of threads in a team. */
static inline int swm_threads_down(const swm_tiling *tiling) {
    return swm_threads_in_block(tiling) / tiling->teams / tiling->across;
}

/* Whether its only sink is a histogram of bytes, or of a formula of them alone. */
bool swm_counts_bytes(const swm_pass *pass);
/* By each team. */
int64_t swm_counters_needed(const swm_pass *pass, const swm_sink *sink);
/* Gives the histograms of a complete tiling what shared memory is left. */
void swm_place_counters(const swm_gpu *gpu, const swm_pass *pass, swm_tiling *tiling);

/* Fills in what follows from the first fields. */
void swm_complete_tiling(const swm_pass *pass, const swm_access *access, int64_t rows,
                         swm_tiling *tiling);

#endif
