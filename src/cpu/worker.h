/* What the stages of the tile runner share. Each stage makes a tile of its results by pulling
 * tiles from the stage before. */
#ifndef SWM_CPU_WORKER_H
#define SWM_CPU_WORKER_H

#include "cpu/tiling.h"

/* ---- A prepared pass ---- */

typedef struct swm_cpu_op {
    swm_map_loop *loop;
    swm_type output;
    swm_operands operands;
    _Alignas(SWM_OPERAND_BYTES) char constants[2 * SWM_OPERAND_BYTES];
    char *vector; /* padded, and repeated as often as short rows fit a tile */
    int64_t samples, repeats;
} swm_cpu_op;

typedef struct swm_cpu_chain {
    const swm_cpu_op *ops;
    int count;
} swm_cpu_chain;

/* The terms of a slide's results, from result `first` on. */
typedef struct swm_term_table {
    const swm_slide *slide;
    int64_t first;
    const swm_range *ranges; /* NULL if they follow from the slide's step */
    const char *weights;     /* or NULL; padded */
    int64_t pitch;           /* from one result's weights to the next */
} swm_term_table;

struct swm_kernel {
    const swm_pass *pass;
    swm_loops loops;
    int threads;
    swm_demands demands;
    bool can_join, can_interleave;
    swm_tiling tilings[2][2]; /* [channels are joined][is transposed] */
    swm_cpu_chain head, middle, tail, sink_chains[SWM_PASS_SINKS];
    swm_cpu_op ops[SWM_PASS_OPS];
    int op_count;
    swm_term_table along_records, along_samples;
    void *tables[2]; /* what those two point to */
};

/* ---- A job under way ---- */

typedef struct swm_work {
    const swm_kernel *kernel;
    const swm_job *job;
    const swm_tiling *tiling;
    swm_shares shares;
    int64_t batches;       /* 1 if they are joined */
    int64_t sample_stride; /* between the tiling's columns */
    int64_t batch_columns; /* if over 1, that many columns lie together, and `sample_stride` parts
                      the batches */
    int64_t interleaved;   /* if over 1, the columns are that many channels, sample by sample, and
                              every area holds whole samples */
    const char *end;       /* of what may be read */
    bool prefetches;
    bool shares_lines; /* the channels take turns at a panel whose lines they all read */
    bool is_column_major;
    bool is_large;                  /* the job does not fit the caches */
    char *partials[SWM_PASS_SINKS]; /* accumulators that tasks leave to be merged, or NULL */
} swm_work;

/* A fold in progress: terms go into lanes, and lanes now and then into accumulators. */
typedef struct swm_folding {
    swm_lanes lanes;
    char *accumulators;
    bool has_accumulators;
    int64_t first_row; /* of the lanes */
    int64_t repeats;   /* the short rows that lie side by side in the lanes */
    int64_t terms;     /* in each lane */
} swm_folding;

typedef struct swm_area {
    int64_t row, rows, column, columns;
} swm_area;

typedef struct swm_worker {
    const swm_loops *loops;
    const swm_kernel *kernel;
    const swm_pass *pass;
    const swm_job *job;
    const swm_tiling *tiling;
    const swm_work *work;
    char *scratch;
    char *buffers[SWM_BUFFERS]; /* the free ones; the last is the warmest */
    int free_buffers;
    /* Where it is: */
    int64_t row_piece, column_piece;
    swm_area task, strip;
    int64_t batch, channel;
    swm_prefetcher prefetcher;
    swm_window window;
    swm_folding folds[SWM_PASS_SINKS];
} swm_worker;

/* ---- Tiles ---- */

/* SWM_OVERRUN bytes may be read past the end of each row. A function that takes a tile by address
 * changes it, and frees the buffer that it was in. */
typedef struct swm_tile {
    const char *data;
    int64_t pitch, rows, columns;
    swm_type type;
    char *buffer; /* that the tile owns; NULL if it lies in the source, or is borrowed */
} swm_tile;

static inline char *swm_take_buffer(swm_worker *worker) {
    return worker->buffers[--worker->free_buffers];
}

static inline void swm_free_buffer(swm_worker *worker, char *buffer) {
    if (buffer) worker->buffers[worker->free_buffers++] = buffer;
}

static inline swm_tile swm_new_tile(swm_worker *worker, int64_t rows, int64_t columns,
                                    swm_type type) {
    char *buffer = swm_take_buffer(worker);

    return (swm_tile){buffer, columns * swm_size_of(type), rows, columns, type, buffer};
}

static inline void swm_replace_tile(swm_worker *worker, swm_tile *tile, swm_tile next) {
    swm_free_buffer(worker, tile->buffer);
    *tile = next;
}

/* For a loop over the tile that does not fetch ahead by itself. */
static inline void swm_prefetch_for(swm_worker *worker, const swm_tile *tile) {
    swm_prefetch(&worker->prefetcher,
                 tile->rows * tile->columns * swm_size_of(tile->type) / SWM_CACHE_LINE + 1);
}

static inline bool swm_is_dense(const swm_tile *tile) {
    return tile->rows == 1 || tile->pitch == tile->columns * swm_size_of(tile->type);
}

static inline swm_move swm_move_of(const swm_tile *tile, char *to, int64_t pitch) {
    return (swm_move){
        to, pitch, tile->data, tile->pitch, tile->rows, tile->columns, swm_size_of(tile->type)};
}

/* tiles.c */
void swm_make_dense(swm_worker *worker, swm_tile *tile);
/* The same for a tile whose columns are `stride` bytes apart, with any alignment. */
void swm_gather_tile(swm_worker *worker, swm_tile *tile, int64_t stride);
/* Swaps rows and columns. */
void swm_transpose_tile(swm_worker *worker, swm_tile *tile);
/* Real to real, as far as the loops have it, or complex to complex. */
void swm_convert_tile(swm_worker *worker, swm_tile *tile, swm_type type);
/* The tile must own its buffer. */
void swm_divide_tile(swm_worker *worker, swm_tile *tile, int64_t divisor);
/* `row` and `column` are where the tile lies. */
void swm_apply_chain(swm_worker *worker, const swm_cpu_chain *chain, swm_tile *tile, int64_t row,
                     int64_t column);
/* Writes results of a sink. */
void swm_store_tile(swm_worker *worker, const swm_tile *tile, char *to, int64_t pitch);

/* ---- Stages. Each gives an area of its own results. ---- */

/* source.c: decoding and the head. */
void swm_read_tile(swm_worker *worker, swm_area area, swm_tile *tile);
const char *swm_view_end(const swm_pass *pass, const swm_job *job);

/* slides.c: all up to the tail. */
void swm_slide_both_ways(swm_worker *worker, swm_area area, swm_tile *tile);

/* variety.c */
void swm_count_variety(swm_worker *worker, swm_area area, swm_tile *tile);

/* run.c */
swm_status swm_cpu_run(swm_kernel *kernel, const swm_job *job, swm_queue queue, swm_error *error);

#endif
