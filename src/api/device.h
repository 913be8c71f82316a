/* What the Python package needs to know of devices, beyond the public header. */
#ifndef SWM_API_DEVICE_H
#define SWM_API_DEVICE_H

#include "sweepmill.h"

/* The GPU that allocated device or managed memory. */
swm_status swm_memory_device(const void *data, int *device, swm_error *error);

#endif
