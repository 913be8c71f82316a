/* What the host tells the kernels: compiled as C on one side and by NVRTC on the other. */
#ifndef SWM_CUDA_KERNELS_ARGUMENTS_H
#define SWM_CUDA_KERNELS_ARGUMENTS_H

#include "math/accumulators.h"
#include "math/bursts.h"
#include "math/indexing.h"

enum {
    SWM_THREADS = 256, /* in a block */
    SWM_WARP = 32,
    SWM_BANKS_BYTES =
        128, /* shared memory serves this much at once, if it lies in different banks */
    SWM_KERNEL_INPUTS = 8,
    SWM_KERNEL_OPS = 32,
    SWM_KERNEL_OPERANDS = 3,
    SWM_KERNEL_SINKS = 6,
    SWM_FEW_ACCUMULATORS = 8, /* which one block merges, however many parts they have */
    SWM_FEW_CHUNKS = 9,       /* whose totals a window along samples takes one by one */
    SWM_FEW_TERMS = 128,      /* whose plain f32 sum stays within 1e-5 */
    SWM_PYRAMID_RADIX = 4,
    SWM_MOST_LOOKING_TOGETHER = 8, /* rows of threads that share one search of a pyramid */
    SWM_RESIZE_ALIGNMENT = 8, /* a tile that is resized both ways begins at a multiple of this */
    SWM_COLUMN_PADDING = 4    /* spreads a transposed table of accumulators over the banks */
};

/* The pieces that kernels/staged_fir.cuh keeps of one phase, if a thread's run has so many. A piece
 * is one wide access. Odd counts spread threads, and phases, over the banks. */
#define SWM_PHASE_PITCH(threads, run, pieces, depth)                                               \
    ((((threads) + (depth) / (run) + 1) * ((pieces) | 1)) | 1)

/* The threads that tabulate the weights of one result of a resize. */
#define SWM_TABULATORS(terms) ((terms) > SWM_WARP / 2 ? SWM_WARP : 1)

/* ---- Choices that are compiled in ---- */

typedef enum swm_loading {
    SWM_LOAD_VALUES,  /* one at a time, at any stride */
    SWM_LOAD_RUNS,    /* neighbouring samples in wide loads */
    SWM_LOAD_COLUMNS, /* neighbouring records in wide loads */
    SWM_LOAD_STAGED   /* short records, which the block first copies to shared memory */
} swm_loading;

/* What a load asks of the caches. */
typedef enum swm_caching {
    SWM_CACHE_PLAINLY,
    SWM_CACHE_BRIEFLY,   /* it is read once, and so is the first to leave them */
    SWM_CACHE_WHOLE_LINE /* the rest is wanted later, and memory is slow to give it in pieces */
} swm_caching;

typedef enum swm_storing {
    SWM_STORE_RUNS,   /* each thread its own aligned runs */
    SWM_STORE_STAGED, /* through shared memory, so that a warp writes neighbours */
    SWM_STORE_VALUES  /* each thread its own values, where shared memory has no room for the tile */
} swm_storing;

/* What a block's rows of threads differ in. */
typedef enum swm_stacking { SWM_STACK_ROWS, SWM_STACK_CHANNELS, SWM_STACK_BATCHES } swm_stacking;

typedef enum swm_walk {
    SWM_WALK_NONE,
    SWM_WALK_GROUP,
    SWM_WALK_WINDOW,
    SWM_WALK_LONG_WINDOW,
    SWM_WALK_SHORT_FIR, /* along samples, within the tile as a window is */
    SWM_WALK_FIR,
    SWM_WALK_RESIZE,
    SWM_WALK_NEIGHBOURHOOD,
    SWM_WALK_CONVOLUTION,
    SWM_WALK_TRANSFORM,
    SWM_WALK_FRAMES,
    SWM_WALK_SCAN,
    SWM_WALK_MEDIAN
} swm_walk;

typedef enum swm_sinking {
    SWM_INTO_STORE,
    SWM_INTO_ROW_ACCUMULATORS,
    SWM_INTO_COLUMN_ACCUMULATORS,
    SWM_INTO_ONE_ACCUMULATOR,
    SWM_INTO_BINS
} swm_sinking;

/* ---- Histograms ---- */

/* How a value's counter is found. */
typedef enum swm_binning {
    SWM_BIN_BY_VALUE,    /* neighbouring integers share a counter, and counters a bin */
    SWM_BIN_BY_BYTE,     /* see kernels/byte_counts.cuh */
    SWM_BIN_BY_F32_EDGE, /* a guess finds the nearest edge, and one comparison the side of it */
    SWM_BIN_BY_F32_STEP, /* the same, where one multiply-add in f32 gives each edge */
    SWM_BIN_BY_F64_EDGE,
    SWM_BIN_BY_SEARCH /* for bins that are hardly wider than the gaps between floats */
} swm_binning;

enum { SWM_BYTE_COUNTERS = 256 * SWM_WARP }; /* of a block that bins by byte */

typedef struct swm_counter_map {
    /* By value: x has counter (x - lowest) >> shift, if x - lowest is at most `span`. */
    u32 lowest, span, shift;
    u32 outside; /* the last counter, for values that lie in no bin */
} swm_counter_map;

/* ---- Neighbourhoods: see kernels/cells.cuh ---- */

enum {
    SWM_CELL_RUN = 4,
    SWM_LARGEST_PACKED_VOTE = 15, /* the size of a majority whose line fits four bits */
    SWM_CELL_WORK_BYTES = 16 << 10,
    SWM_CELL_PADDING = 64 /* cells before the first, which a search may read to no effect */
};

/* ---- Medians ---- */

typedef enum swm_median_method {
    SWM_MEDIAN_SLIDING_NETWORK, /* short windows in steps of 1 */
    SWM_MEDIAN_LONE_NETWORK,    /* a short axis, or short windows that share little */
    SWM_MEDIAN_WAVELET,         /* long windows in steps of 1 */
    SWM_MEDIAN_RADIX,           /* as a lone network, for as many terms as registers hold */
    SWM_MEDIAN_LAUNCHES         /* for any number */
} swm_median_method;

enum { SWM_DIGIT_BITS = 8, SWM_DIGITS = 1 << SWM_DIGIT_BITS };

/* What a run of windows reads beyond its length, in whole wide loads. */
#define SWM_MEDIAN_HALO(terms) (((terms) + 2) / 4 * 4)
/* The keys, two words for each warp of them, and a few totals. */
#define SWM_WAVELET_BYTES(keys, size) ((keys) * (SWM_THREADS * (size) + SWM_THREADS / 4) + 128)

typedef struct swm_radix_shared {
    u32 digits[3][SWM_DIGITS];
    u64 least[2][SWM_THREADS / SWM_WARP], most[2][SWM_THREADS / SWM_WARP];
    u64 slack[2][SWM_THREADS / SWM_WARP];
    u32 counts[2][SWM_THREADS / SWM_WARP];
} swm_radix_shared;

/* One median on its way from launch to launch. It begins as zeros. */
typedef struct swm_selection {
    u64 digits[SWM_DIGITS]; /* their counts; or once few keys are left, those keys */
    u64 low, rank; /* the least key with the digits so far, and the rank wanted from there */
    u64 nans, furthest;
    f64 median;
    u64 left; /* the keys with the digits so far */
    u64 is_found;
    u32 collected, padding;
} swm_selection;

typedef struct swm_median_arguments {
    i64 terms, step, before;
    swm_selection *selections;
    i64 results;
    i32 shift; /* of the digit that is counted */
} swm_median_arguments;

/* ---- Values that are not compiled in ---- */

/* See swm_view and swm_axis_view. */
typedef struct swm_input_arguments {
    const char *data;    /* the first sample that is read, of record `first_record` */
    i64 first_half_byte; /* packed values: where that sample lies from `data` */
    i64 record_stride, channel_stride, sample_stride, batch_stride;
    const char *lowest, *highest; /* the bytes that may be read, without `highest` */
    i64 first_record, stop_record;
    i64 records, samples;
    i64 record_shift, sample_shift, batch_records;
} swm_input_arguments;

/* The inputs of one result of a resize. */
typedef struct swm_term_range {
    i64 first, count;
} swm_term_range;

typedef struct swm_operator_arguments {
    i64 terms, step, before; /* for a resize, `terms` is the pitch of `weights` */
    char *weights;
    swm_term_range *taps;
    i64 first_tabulated, tabulated; /* the results that a resize's tables hold */
    swm_resize resize;
} swm_operator_arguments;

/* See swm_transform. */
typedef struct swm_transform_arguments {
    const char *twiddles, *taps, *after;
} swm_transform_arguments;

/* One launch of kernels/legs.cu, over `tables` tables of a block's length by `width` values. */
typedef struct swm_leg_arguments {
    const char *from;
    char *to;
    i64 first_table, tables, width;
    i64 blocks; /* along samples, those in a row */
    /* Along the axis, position p of block b is input b * input_step + input_origin + p, if that is
     * below `input_stop`; and likewise for the results. */
    i64 input_step, input_origin, input_stop;
    i64 result_step, result_origin;
} swm_leg_arguments;

/* The totals of a long window's chunks, then those of each SWM_PYRAMID_RADIX of them, and so on.
 * A line is a column or a row, whichever the window runs along. */
typedef struct swm_pyramid {
    char *totals;
    i64 lines, line_stride, chunk_stride;
    i64 anchor;             /* the input index at which chunk 0 begins */
    i64 chunks;             /* of the lowest level */
    i64 level_at, entries;  /* for the kernel that builds a level: the one below it */
    i64 first_built, built; /* and the entries that it makes in each line */
} swm_pyramid;

typedef struct swm_sink_arguments {
    char *result, *state;
    i64 accumulators;
    u32 merge_lanes;  /* the accumulators that a block of the merge kernel takes */
    u32 merge_blocks; /* 0 if this sink needs no merging */
    union {
        struct {
            /* If several blocks work on one accumulator, each leaves its part here, for the merge
             * kernel. */
            char *parts;
            i64 part_count;
            f64 terms;
            i32 opens;
        } fold;
        struct {
            swm_bins bins, record_bins;
            swm_counter_map counters;
        } histogram;
        struct {
            u32 *marks; /* if there are any, only values from `release` up are stored */
            f64 release;
        } store;
    };
} swm_sink_arguments;

/* Dividing is slow, so the host gives 2^63 / count, rounded up. */
typedef struct swm_divisor {
    u64 inverse;
    u32 count;
} swm_divisor;

/* See cuda/inner_tiles.h. A kernel may still test the columns of its inner tiles. */
typedef enum swm_inner_axes {
    SWM_INNER_NOWHERE,
    SWM_INNER_ROWS,
    SWM_INNER_BOTH_WAYS
} swm_inner_axes;

/* Where they begin. */
typedef struct swm_inner_tiles {
    i64 first_row, stop_row;
    i64 first_column, stop_column;
    u32 first_batch, batches;
} swm_inner_tiles;

typedef struct swm_tile_arguments {
    swm_inner_tiles inner;
    i32 later_rows, later_columns; /* from a tile to the one a wave of blocks later */
} swm_tile_arguments;

typedef struct swm_pass_arguments {
    swm_input_arguments inputs[SWM_KERNEL_INPUTS];
    i64 records;
    i64 samples, middle_samples, row_samples;
    i64 first_row, stop_row;
    i64 origin, row_step, batch_step; /* see swm_job */

    /* A block works down a segment of rows, and across a strip of column_steps tiles. Blocks count
     * a histogram's slices fastest, then sets of channels, then the segments in a stripe, then
     * strips, stripes and batches. A window's results lag behind its inputs, and its tiles begin at
     * an origin beside the first result. */
    swm_divisor slices, channel_sets, stripe, strips, stripes;
    u32 channels, segments, batches;
    i32 column_steps;
    u32 column_tiles;
    i32 resized_in_tile; /* the results in a tile's row, if the pass resizes both ways */
    i64 segment_rows, row_origin, row_lag;
    i64 column_origin, column_lag;

    i64 short_group;
    u64 nodata;
    swm_operator_arguments along_records, along_samples;
    i16 tabulates_records; /* which of the two the kernel that makes tables is to take */
    i16 merges_last;       /* the pass's last block does the work of the merge kernel */
    u32 wave;              /* the tiles of one channel that are worked on at once */
    swm_pyramid pyramid;
    swm_median_arguments median;
    swm_transform_arguments transforms[2];
    i64 frame_step, frames_in_record;
    union { /* to stay within what old drivers take */
        swm_tile_arguments tiles;
        swm_leg_arguments leg;
    };
    swm_sink_arguments sinks[SWM_KERNEL_SINKS];
    /* The bytes of a number, or the address of a vector. */
    u64 operands[SWM_KERNEL_OPS][SWM_KERNEL_OPERANDS];
} swm_pass_arguments;

/* ---- Rearranging ---- */

enum { SWM_REARRANGED_RUNS = 2 /* of 16 bytes, that a thread moves */ };

/* Line n begins at from + n / inner_lines * outer_stride + n % inner_lines * inner_stride, and its
 * copy at to + n * pitch. */
typedef struct swm_rearranging_arguments {
    const char *from;
    char *to;
    i64 length, stride, pitch;
    i64 lines, inner_lines, inner_stride, outer_stride;
    i64 line_sets; /* of those that neighbouring threads take */
} swm_rearranging_arguments;

/* ---- Peaks ---- */

/* A block takes this many values, with a bit for each that says whether a peak is found there.
 * Where peaks are sparse, they keep only few threads busy with writing the table. */
enum {
    SWM_PEAK_WORDS = 4 * SWM_THREADS,
    SWM_PEAK_BLOCK = SWM_PEAK_WORDS * 32,
    SWM_PEAK_WRITERS = 64
};

typedef struct swm_peak_shared {
    i64 warp_totals[SWM_THREADS / SWM_WARP];
    u32 words[SWM_PEAK_WORDS], bits_before[SWM_PEAK_WORDS];
    u32 found[SWM_PEAK_WORDS];
} swm_peak_shared;

typedef struct swm_peak_arguments {
    const char *values;
    i64 count, samples, channels, first_record;
    f64 level, release;
    u32 *marks; /* a bit for each value that is at least `release` */
    u32 *found;
    i64 *offsets; /* each block's number of peaks, then the number before it; the total is last */
    i64 blocks;
    f64 *table;
    i64 first_peak, stop_peak;
    swm_burst_search bursts;
    i32 tier; /* that is being built */
} swm_peak_arguments;

#endif
