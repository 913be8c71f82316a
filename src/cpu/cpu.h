#ifndef SWM_CPU_CPU_H
#define SWM_CPU_CPU_H

#include "plan/backend.h"

/* `threads` is at least 1. */
swm_backend swm_cpu_backend(int threads);

/* Merges `count` accumulators of a fold, of later rows, into as many of earlier rows. */
void swm_cpu_merge_accumulators(const swm_fold *fold, void *into, const void *from, int64_t count);

/* Copies past the caches, which saves reading the destination first. */
void swm_cpu_stream_bytes(char *to, const char *from, int64_t bytes);

#endif
