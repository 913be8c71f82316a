/* The datasets of numbers in an HDF5 file. */
#ifndef FORMATS_HDF5_CATALOGUE_H
#define FORMATS_HDF5_CATALOGUE_H

#include "catalogue.h"
#include "hdf5_support.h"

/* Free `found` even if this fails. */
swm_status read_catalogue(hid_t file, catalogue *found, swm_error *error);
/* MATLAB stores an array with its axes in the opposite order. */
bool is_from_matlab(hid_t dataset);

#endif
