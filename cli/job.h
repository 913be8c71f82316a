/* A pipeline planned for its inputs, as run and explain need it. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "arguments.h"
#include "series.h"

typedef struct job {
    const char *pipeline;
    series input;
    swm_plan *plan;
} job;

int count_standard_inputs(const arguments *call);

/* Close the job even if this fails. */
swm_status open_job(job *work, const arguments *call, swm_error *error);
void close_job(job *work);

/* Whether the input is one long record, whose samples the plan counts as records. */
bool is_split(const job *work);

#endif
