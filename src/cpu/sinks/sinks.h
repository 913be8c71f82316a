/* What each kind of sink does as a job goes on. A worker's `strip` says where it is. */
#ifndef SWM_CPU_SINKS_H
#define SWM_CPU_SINKS_H

#include "cpu/worker.h"

/* Any of these may be NULL. `sink` is an index into the pass's. */
typedef struct swm_sink_steps {
    /* Gives the bytes of partial accumulators that the job needs. */
    int64_t (*open_job)(const swm_work *work, int sink);
    void (*open_task)(swm_worker *worker, int sink);
    /* May change the tile, which the caller then frees. */
    void (*take)(swm_worker *worker, int sink, swm_tile *tile, swm_area area);
    /* Takes all interleaved channels at once, or declines, and is then given them one by one. It
     * may change the tile either way. */
    bool (*take_interleaved)(swm_worker *worker, int sink, swm_tile *tile, swm_area area);
    void (*close_strip)(swm_worker *worker, int sink);
    /* After the last strip of a panel and channel. */
    void (*close_panel)(swm_worker *worker, int sink);
    void (*close_task)(swm_worker *worker, int sink);
    void (*close_job)(const swm_work *work, int sink);
} swm_sink_steps;

extern const swm_sink_steps swm_row_fold_steps, swm_column_fold_steps, swm_whole_fold_steps,
    swm_histogram_steps;
/* False if there is no memory. Other sinks need nothing. */
bool swm_prepare_histogram(swm_kernel *kernel, int sink);

/* As a search for peaks compares it. */
static inline f64 swm_value_at(const void *values, swm_type type, int64_t i) {
    switch (type) {
    case SWM_U8: return ((const u8 *)values)[i];
    case SWM_I8: return ((const i8 *)values)[i];
    case SWM_U16: return ((const u16 *)values)[i];
    case SWM_I16: return ((const i16 *)values)[i];
    case SWM_U32: return ((const u32 *)values)[i];
    case SWM_I32: return ((const i32 *)values)[i];
    case SWM_I64: return (f64)((const i64 *)values)[i];
    case SWM_F32: return ((const f32 *)values)[i];
    default: return ((const f64 *)values)[i];
    }
}

/* peaks.c */
int64_t swm_peaks_scratch_bytes(const swm_pass *pass, int64_t rows);
swm_status swm_cpu_count_peaks(swm_kernel *kernel, const swm_job *job, swm_queue queue,
                               int64_t *count, swm_error *error);
swm_status swm_cpu_write_peaks(swm_kernel *kernel, const swm_job *job, int64_t first, int64_t count,
                               f64 *table, swm_queue queue, swm_error *error);

/* bursts.c: the same for peaks along records. */
int64_t swm_bursts_scratch_bytes(const swm_pass *pass, int64_t rows);
int64_t swm_cpu_count_bursts(const swm_kernel *kernel, const swm_job *job);
void swm_cpu_write_bursts(const swm_kernel *kernel, const swm_job *job, swm_range wanted,
                          f64 *table);
swm_status swm_cpu_carry_bursts(swm_kernel *kernel, const swm_job *job, swm_queue queue,
                                swm_error *error);

/* groups.c: how many of a job's batches share a tile; 1 unless they are small groups. */
int64_t swm_groups_in_tile(const swm_work *work);
/* Writes the results of a tile of whole groups, of which the first is the worker's batch. */
void swm_fold_groups(swm_worker *worker, const swm_tile *tile);

#endif
