/* What the axes of an HDF5 dataset stand for: its dimension scales, or PRODML's attributes. */
#ifndef FORMATS_HDF5_RULERS_H
#define FORMATS_HDF5_RULERS_H

#include "hdf5_support.h"
#include "reader.h"

/* `name` is the dataset's path in `file`. What cannot be understood gives no ruler. */
void read_hdf5_rulers(reader *in, hid_t file, const char *name, hid_t dataset,
                      const hdf5_array *values);

#endif
