/* Takes a run's results from the GPU to the caller's host buffers, through a ring of slots for each
 * output, while the kernels go on. */
#ifndef SWM_EXEC_DOWNLOAD_H
#define SWM_EXEC_DOWNLOAD_H

#include "exec/executor.h"

typedef struct swm_download {
    swm_event *arrived;
    char *to; /* NULL unless the bytes wait in `staging` */
    const char *staging;
    int64_t bytes;
} swm_download;

typedef struct swm_downloader {
    const swm_executor *executor;
    char *pinned;
    swm_queue queue;
    swm_event *computed;
    int turns[SWM_MOST_OUTPUTS];
    swm_download slots[SWM_MOST_OUTPUTS][SWM_RING];
} swm_downloader;

/* Close it even on failure; that waits for the downloads. */
swm_status swm_downloader_open(swm_downloader *downloader, const swm_executor *executor,
                               char *pinned);
void swm_downloader_close(swm_downloader *downloader);

/* Room on the GPU for a block of an output. */
swm_status swm_downloader_reserve(swm_downloader *downloader, int output, void **room);
/* Starts that room on its way, once the executor's queue has filled it. */
swm_status swm_downloader_send(swm_downloader *downloader, int output, char *to, swm_place place,
                               int64_t bytes);
/* Waits until all has arrived. */
swm_status swm_downloader_flush(swm_downloader *downloader);

#endif
