/* A folder among the inputs stands for its files. */
#ifndef FORMATS_FOLDER_H
#define FORMATS_FOLDER_H

#include "support.h"

/* It starts zeroed. */
typedef struct path_list {
    char **paths;
    int count, capacity;
    int left_out; /* the files that only go with the others, such as README.md */
} path_list;

/* Adds `path`, or if it is a folder its files in natural order: 2 comes before 10. They must be of
 * one kind, unless `may_mix`. */
swm_status list_inputs(path_list *list, const char *path, bool may_mix, swm_error *error);
void free_paths(path_list *list);

#endif
