#ifndef SWM_CPU_CPU_H
#define SWM_CPU_CPU_H

#include "plan/backend.h"

/* `threads` is at least 1. */
swm_backend swm_cpu_backend(int threads);

/* Merges `count` cells of a fold, of later rows, into as many of earlier rows. */
void swm_cpu_merge_cells(const swm_fold *fold, void *into, const void *from, int64_t count);

#endif
