/* Brings bytes to an executor as whole frames. For a GPU, host bytes go through a ring of slots, so
 * that staging one block, uploading another and working on a third overlap. */
#ifndef SWM_EXEC_UPLOAD_H
#define SWM_EXEC_UPLOAD_H

#include "exec/executor.h"

typedef struct swm_uploader {
    swm_executor *executor;
    char *pinned;
    int64_t partial_bytes; /* of the frame that has come in part */

    swm_queue uploads;
    swm_event *uploaded[SWM_RING], *consumed[SWM_RING];
    int64_t sent;        /* blocks */
    const char *pending; /* the last block sent, until the executor has had it */
    int64_t pending_bytes;
} swm_uploader;

/* The executor has its workspace. Close it even on failure; that waits for the uploads. */
swm_status swm_uploader_open(swm_uploader *uploader, swm_executor *executor, char *pinned);
void swm_uploader_close(swm_uploader *uploader);

/* Feeds bytes that lie on the executor's device. They are free when its queue gets this far. */
swm_status swm_uploader_feed(swm_uploader *uploader, const char *data, int64_t bytes);
/* Sends host bytes to the GPU. They are free when `uploads` gets this far. */
swm_status swm_uploader_send(swm_uploader *uploader, const char *data, int64_t bytes,
                             swm_place place);
/* The same for the whole array of the plan's layout. */
swm_status swm_uploader_send_array(swm_uploader *uploader, const char *data);
/* Feeds the last block sent. */
swm_status swm_uploader_flush(swm_uploader *uploader);

#endif
