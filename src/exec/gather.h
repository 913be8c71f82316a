/* Copies within host memory on several threads, which one thread cannot do at a GPU link's rate. */
#ifndef SWM_EXEC_GATHER_H
#define SWM_EXEC_GATHER_H

#include "exec/geometry.h"

void swm_copy_bytes(int threads, char *to, const char *from, int64_t bytes);

/* Copies `records` records of an array, from the one whose first value is at `from`, into the
 * frames that swm_frame_for_array gives for it. */
void swm_gather(int threads, const swm_layout *layout, const swm_frame *frame, char *to,
                const char *from, int64_t records);

#endif
