/* The benchmarks' memory, and the random inputs that they share. */
#ifndef CLI_BENCH_DATA_H
#define CLI_BENCH_DATA_H

#include "bench_cases.h"

/* Runs tasks 0 to count - 1 on up to `threads` threads, and waits for them. */
void run_in_parallel(int threads, int64_t count, void (*task)(void *context, int64_t index),
                     void *context);

/* Memory that is kept from case to case. Start from a device and a place. */
typedef struct room {
    int device;
    swm_place place;
    char *data;
    int64_t bytes;
} room;

/* Growing loses the contents. */
swm_status grow_room(room *space, int64_t bytes, swm_error *error);
void free_room(room *space);

/* Random values on the host and, for a GPU, the same there. */
typedef struct supply {
    int64_t wanted_bytes; /* the most that any case needs */
    bool is_filled;
    char code[16]; /* of its missing values, as stored */
    swm_type coded_type;
    room host, gpu;
} supply;

enum { SUPPLY_KINDS = 10 };

/* Which supply has the values for a case. */
int supply_kind(const bench_case *which);
swm_status fill_supply(supply *values, const bench_case *which, int device, int threads,
                       swm_error *error);
void free_supply(supply *values);

#endif
