/* The compressed chunks that lie under a dataset, which for a virtual one are its sources'. */
#ifndef FORMATS_HDF5_CHUNKS_H
#define FORMATS_HDF5_CHUNKS_H

#include "hdf5_support.h"

typedef struct hdf5_chunks {
    int rank;
    hsize_t lengths[H5S_MAX_RANK]; /* of the dataset */
    hsize_t spans[H5S_MAX_RANK];   /* the most that a chunk covers of each of those */
    hsize_t values;                /* in the largest chunk; 0 if there is none */
} hdf5_chunks;

/* A dataset's own chunks. A virtual one has none until its sources' are added. */
hdf5_chunks own_chunks(hid_t dataset, hid_t creation);
/* Adds those of the source of mapping `index`. */
void add_source_chunks(hdf5_chunks *all, hid_t creation, size_t index, const hdf5_chunks *source);

#endif
