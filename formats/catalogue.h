/* The arrays of numbers in a file that has several, and which of them is its data. */
#ifndef FORMATS_CATALOGUE_H
#define FORMATS_CATALOGUE_H

#include "reader.h"

typedef struct catalogue_entry {
    char *name; /* with no leading slash */
    char shape[96];
    int rank;
    double values;
    bool is_coordinate, is_in_other_file;
    int64_t place; /* by which its format finds it again */
} catalogue_entry;

/* It starts zeroed, but for the words. */
typedef struct catalogue {
    const char *noun; /* what the format calls an entry, such as "dataset" */
    const char *lead; /* what it writes before a name */
    catalogue_entry *entries;
    size_t count, capacity;
} catalogue;

/* Sets the shape, rank and values. */
void describe_entry(catalogue_entry *entry, const char *type, int rank, const int64_t *lengths);
/* For MATLAB, where even a vector has two axes: the rank counts only the long ones. */
void count_long_axes(catalogue_entry *entry, const int64_t *lengths);
/* Copies the name. */
swm_status add_entry(catalogue *found, const char *name, catalogue_entry entry, swm_error *error);
void free_catalogue(catalogue *found);
/* Adds an indented line for each. */
void list_entries(const catalogue *found, char *text, size_t capacity);
/* The one that --dataset names, or else the only likely one. `chosen` is NULL if the user has to
 * choose and the reader only browses. */
swm_status choose_entry(reader *in, const catalogue *found, const catalogue_entry **chosen,
                        swm_error *error);

#endif
