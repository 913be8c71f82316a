/* The attributes of netCDF and CF that say what a dataset's values stand for. */
#ifndef FORMATS_HDF5_CODING_H
#define FORMATS_HDF5_CODING_H

#include "hdf5_support.h"
#include "reader.h"
#include "writer.h"

/* Sets the reader's coding. Its type differs from the dataset's if _Unsigned says so. */
swm_status read_hdf5_coding(reader *in, hid_t dataset, const hdf5_array *values, swm_error *error);
/* `type` is the dataset's, in memory. */
swm_status write_hdf5_coding(writer *out, hid_t dataset, hid_t type, swm_error *error);

#endif
