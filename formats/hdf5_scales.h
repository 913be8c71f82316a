/* A result's axes as dimension scales, which netCDF and xarray take for coordinates. */
#ifndef FORMATS_HDF5_SCALES_H
#define FORMATS_HDF5_SCALES_H

#include "hdf5_support.h"
#include "writer.h"

/* Call it once all records are written. It also gives the values their unit, if that is known. */
swm_status write_hdf5_scales(const writer *out, hid_t file, hid_t dataset, swm_error *error);

#endif
