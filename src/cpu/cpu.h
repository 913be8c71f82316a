#ifndef SWM_CPU_CPU_H
#define SWM_CPU_CPU_H

#include "plan/backend.h"

/* `threads` is at least 1. */
swm_backend swm_cpu_backend(int threads);
extern const swm_fusion swm_cpu_fusion;

/* Merges `count` accumulators of a fold, of later rows, into as many of earlier rows. */
void swm_cpu_merge_accumulators(const swm_fold *fold, void *into, const void *from, int64_t count);

/* Turns `count` accumulators, of `terms` terms each, into results. */
void swm_cpu_finish_accumulators(const swm_fold *fold, const void *accumulators, int64_t count,
                                 int64_t terms, void *results);
/* Copies past the caches, which saves reading the destination first. */
void swm_cpu_stream_bytes(char *to, const char *from, int64_t bytes);

#endif
