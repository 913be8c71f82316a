/* Runs an engine on a whole array. */
#ifndef SWM_EXEC_RUN_H
#define SWM_EXEC_RUN_H

#include "exec/engine.h"

/* The arguments have been checked. Each output's `records` is set, even beyond its capacity. */
swm_status swm_engine_run(const swm_engine *engine, const char *input, swm_buffer *outputs,
                          const swm_run_options *options, swm_error *error);

/* NULL if such a run only queues its work on the GPU; else what makes the host wait for it. */
const char *swm_run_waits_for(const swm_engine *engine, const swm_buffer *outputs,
                              const swm_run_options *options);
/* The bytes of a caller's workspace. */
int64_t swm_engine_workspace(const swm_engine *engine);

/* Frees the pinned memory that is kept from one run to the next. */
void swm_drop_spare_staging(void);

#endif
