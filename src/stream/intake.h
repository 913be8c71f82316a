/* Brings bytes to a flow as whole frames. For a GPU, host bytes go through a ring of slots, so that
 * staging one block, uploading another and working on a third overlap. */
#ifndef SWM_STREAM_INTAKE_H
#define SWM_STREAM_INTAKE_H

#include "stream/flow.h"

typedef struct swm_intake {
    swm_flow *flow;
    char *pinned;
    int64_t partial_bytes; /* of the frame that has come in part */

    swm_queue uploads;
    swm_event *uploaded[SWM_RING], *consumed[SWM_RING];
    int64_t sent;        /* blocks */
    const char *pending; /* the last block sent, until the flow has had it */
    int64_t pending_bytes;
} swm_intake;

/* The flow has its workspace. Close it even on failure; that waits for the uploads. */
swm_status swm_intake_open(swm_intake *intake, swm_flow *flow, char *pinned);
void swm_intake_close(swm_intake *intake);

/* Feeds bytes that lie on the flow's device. They are free when its queue gets this far. */
swm_status swm_intake_feed(swm_intake *intake, const char *data, int64_t bytes);
/* Sends host bytes to the GPU. They are free when `uploads` gets this far. */
swm_status swm_intake_send(swm_intake *intake, const char *data, int64_t bytes, swm_place place);
/* The same for the whole array of the plan's layout. */
swm_status swm_intake_send_array(swm_intake *intake, const char *data);
/* Feeds the last block sent. */
swm_status swm_intake_flush(swm_intake *intake);

#endif
