/* What the HDF5 reader and writer share. */
#ifndef FORMATS_HDF5_SUPPORT_H
#define FORMATS_HDF5_SUPPORT_H

#include "widen.h"

#include <hdf5.h>

/* Call it before any other use of the library. */
void start_hdf5(void);
/* Passes on a call's result; a negative one is a failure, whose cause is fetched. */
swm_status check_hdf5(int64_t result, swm_error *error);
/* Closes an identifier of any kind, if it is valid. */
void drop_id(hid_t id);

/* check_hdf5 for the result of H5Fopen, with advice if the file is being written. */
swm_status check_opening(hid_t file, swm_error *error);
/* Opens a file to read. `growing`: a program is writing it with SWMR. */
swm_status open_hdf5_file(const char *path, hid_t *file, bool *growing, swm_error *error);

enum { MOST_WORDS = 32, LONGEST_WORDS = 1024 };

/* An attribute's strings, each with a space after it. "" if it has none. */
void read_words(hid_t object, const char *name, char text[LONGEST_WORDS]);
/* Adds an attribute: one string if `count` is 0, else a list of them. */
swm_status attach_text(hid_t object, const char *name, const char *const *texts, hsize_t count,
                       swm_error *error);

/* A new type for values in memory. A complex one has members of these names. */
hid_t make_memory_type(swm_type type, const char *real, const char *imaginary);

/* A dataset as pipelines see it. */
typedef struct hdf5_array {
    int rank;
    int64_t lengths[H5S_MAX_RANK];
    swm_type type;
    value_form form; /* UNSIGNED_64, which has to be checked, or AS_IT_IS; HDF5 converts the rest */
    hid_t memory_type; /* the caller's to drop; negative if pipelines take no such values */
} hdf5_array;

hdf5_array examine_dataset(hid_t dataset);

/* Reads or writes `count[i]` indices of each axis, from `first[i]`. */
swm_status transfer_box(hid_t dataset, const hdf5_array *array, const int64_t *first,
                        const int64_t *count, void *into, const void *from, swm_error *error);

#endif
