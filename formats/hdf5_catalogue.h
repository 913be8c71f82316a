/* The datasets of numbers in an HDF5 file, and which of them is its data. */
#ifndef FORMATS_HDF5_CATALOGUE_H
#define FORMATS_HDF5_CATALOGUE_H

#include "hdf5_support.h"

typedef struct catalogue_entry {
    char *name; /* with no leading slash */
    char shape[96];
    int rank;
    double values;
    bool is_coordinate, is_in_other_file;
} catalogue_entry;

typedef struct catalogue {
    catalogue_entry *entries;
    size_t count, capacity;
} catalogue;

/* `found` starts zeroed. Free it even if this fails. */
swm_status read_catalogue(hid_t file, catalogue *found, swm_error *error);
void free_catalogue(catalogue *found);
/* Adds an indented line for each. */
void list_datasets(const catalogue *found, char *text, size_t capacity);
/* The name of the one to read, or NULL if the user has to choose. */
const char *default_dataset(const catalogue *found);

#endif
