/* HDF5 gives a fill value, and no sign of it, wherever a dataset has no stored value: in a chunk
 * that was never written, or a part of a virtual dataset whose source is missing. */
#ifndef FORMATS_HDF5_HOLES_H
#define FORMATS_HDF5_HOLES_H

#include "hdf5_chunks.h"

/* An older library cannot combine selections, so there a virtual dataset's own fill value has to be
 * the right one. */
#define COMBINES_SELECTIONS H5_VERSION_GE(1, 10, 7)
#if !COMBINES_SELECTIONS
#define H5Smodify_select(space, operation, other) (-1)
#define H5Sselect_project_intersection(from, to, part) (-1)
#endif

enum { MISSING_FILES_SOUGHT = 64 }; /* past a gap in a virtual dataset's numbered sources */

/* Where HDF5 would not give the right value by itself. */
typedef enum patch_kind { NO_PATCH, PATCH_ALL, PATCH_CHUNKS, PATCH_SOURCELESS } patch_kind;

typedef struct hdf5_holes {
    /* The caller sets these, and zeroes the rest. */
    enum { REFUSE_HOLES, HOLES_HOLD_VALUE, HOLES_HOLD_FILL } policy;
    double value[2]; /* of `type` */
    hid_t type;

    char first[512]; /* what the first hole is; "" if there is none */
    patch_kind patch;
    hsize_t chunk[3], chunk_counts[3];
    uint8_t *unwritten; /* a bit for each chunk, in order: HDF5 cannot tell once it has read them */
    hid_t sourceless;   /* a selection */
} hdf5_holes;

/* Fails, with the cause, at a hole that the policy refuses or that cannot be given its value. The
 * dataset must not be open. Since this visits every source, it also gives their `chunks`. */
swm_status find_holes(hid_t file, const char *name, hdf5_holes *holes, hdf5_chunks *chunks,
                      swm_error *error);
void free_holes(hdf5_holes *holes);

#endif
