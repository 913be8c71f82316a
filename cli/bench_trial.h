/* Plans, checks and times one case of a benchmark. */
#ifndef CLI_BENCH_TRIAL_H
#define CLI_BENCH_TRIAL_H

#include "bench_data.h"

/* What the cases of one run share. */
typedef struct bench {
    swm_options options; /* with the device and the threads decided */
    swm_framing framing;
    int64_t offset; /* of each input from an aligned address */
    supply supplies[SUPPLY_KINDS];
    room expected, host_results, gpu_results, pinned_input;
} bench;

typedef struct trial {
    bench_case what;
    swm_layout layout;
    swm_plan *plan;
    int64_t input_bytes;
    int64_t pitch, copies; /* calls take turns among this many inputs, and as many outputs */
    swm_error error;       /* its status is the trial's */
    bool lacks_reference;  /* on the CPU, plain loops could not check some output */
    double seconds, moved_bytes;
} trial;

/* Any thread may call this. */
swm_status plan_trial(const bench *shared, trial *each);
swm_status run_trial(bench *shared, trial *each);

#endif
