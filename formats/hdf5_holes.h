/* HDF5 gives a fill value, and no sign of it, wherever a dataset has no stored value. */
#ifndef FORMATS_HDF5_HOLES_H
#define FORMATS_HDF5_HOLES_H

#include "hdf5_support.h"

/* Fails, with the cause, if the dataset has such a hole: a chunk that was never written, or a part
 * of a virtual dataset whose source is missing. The dataset must not be open. */
swm_status find_holes(hid_t file, const char *name, swm_error *error);

#endif
