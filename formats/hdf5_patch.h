/* Puts a value of our choice in the holes of a dataset, where HDF5 gives its own fill value. */
#ifndef FORMATS_HDF5_PATCH_H
#define FORMATS_HDF5_PATCH_H

#include "hdf5_holes.h"

/* `values` is what transfer_box has read, with the same arguments. */
swm_status patch_box(const hdf5_array *array, const hdf5_holes *holes, const int64_t *first,
                     const int64_t *count, char *values, swm_error *error);

#endif
