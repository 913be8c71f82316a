/* Every host allocation of the library goes through here. Failure gives NULL. */
#ifndef SWM_SYSTEM_MEMORY_H
#define SWM_SYSTEM_MEMORY_H

#include <stdint.h>

/* Blocks and workspaces are aligned to this on every device. */
enum { SWM_ALIGNMENT = 256 };

/* Zeroed, for structs and tables. */
void *swm_allocate(int64_t bytes);
/* Aligned and not zeroed, for data. */
void *swm_allocate_block(int64_t bytes);
void *swm_reallocate(void *memory, int64_t bytes);
void swm_free(void *memory);

/* All that the machine has, free or not. */
int64_t swm_host_memory_bytes(void);
/* The size of the processor's last cache, or 0 if it is not known. */
int64_t swm_last_cache_bytes(void);

#endif
