/* What the HDF5 reader and writer share. */
#ifndef FORMATS_HDF5_SUPPORT_H
#define FORMATS_HDF5_SUPPORT_H

#include "support.h"

#include <hdf5.h>

/* Call it before any other use of the library. */
void start_hdf5(void);
/* Passes on a call's result; a negative one is a failure, whose cause is fetched. */
swm_status check_hdf5(int64_t result, swm_error *error);
/* Closes an identifier of any kind, if it is valid. */
void drop_id(hid_t id);

/* A new type for values in memory. A complex one has members of these names. */
hid_t make_memory_type(swm_type type, const char *real, const char *imaginary);

/* Reads or writes `count` indices of one axis, from `first`, and all of the other axes. */
swm_status transfer_slice(hid_t dataset, hid_t type, int axis, int64_t first, int64_t count,
                          void *into, const void *from, swm_error *error);

#endif
