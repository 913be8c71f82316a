/* What `sweepmill bench` measures, and the speed that each case should reach. The scripts in
 * bench/ read the same table, through `sweepmill bench --list`. */
#ifndef CLI_BENCH_CASES_H
#define CLI_BENCH_CASES_H

#include "support.h"

/* COARSE is noise in f32 that comes in multiples of 1/128. Its running sums are exact in any order,
 * and no step in it is so near pi that rounding decides whether it is a jump. TWELVE_CLASSES
 * is for u8, and pulses are for i16. */
typedef enum data_kind { NOISE, COARSE, CLASSES, PULSES, TWELVE_CLASSES, DENSE_PULSES } data_kind;

/* Where the data lies and the work is done. All but the first are for a GPU. */
typedef enum route { RESIDENT, FROM_PINNED, FROM_PAGEABLE, HOST_ON_CPU, HOST_ON_AUTO } route;

/* What a rate is a share of: a copy on the device, a copy from pinned memory to the GPU, or the
 * last case before this one that has no target. */
typedef enum yardstick { OF_COPY, OF_LINK, OF_ANCHOR } yardstick;

typedef struct bench_case {
    const char *workload, *pipeline;
    swm_type type;
    int64_t records, samples;
    double target; /* in percent; 0 for none */
    data_kind data;
    route route;
    yardstick yardstick;
    int64_t memory;
    int64_t channels; /* one after another in each record; 0 for no such axis */
    int threads;      /* 0 for those of the run */
    const char *peer; /* NULL, or whose rate bench/compare.py holds it against */
    double times_peer;
    bool has_nodata; /* a tenth of the values are missing */
    double nodata;
    bool stays_cached;
    bool gives_angles; /* those of the first record are of zeros, whose signs decide them */
    bool is_exact;     /* its floats have no rounding errors */
    bool is_swept;     /* timed briefly, and left out if the pipeline does not suit the shape */
} bench_case;

typedef struct case_list {
    bench_case *cases;
    int count;
} case_list;

swm_status add_case(case_list *list, bench_case added, swm_error *error);

/* Adds a workload's cases, or with NULL those of the usual workloads. `pipeline`, unless NULL,
 * replaces the pipelines of `sweep` and `length`. */
swm_status add_workload(case_list *list, const char *name, const char *pipeline, bool on_gpu,
                        swm_error *error);

/* A line of titles, and a line for each case, with tabs between the fields. */
void print_cases(const case_list *list);

extern const char workload_names[];

#endif
