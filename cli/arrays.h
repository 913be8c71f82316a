/* The vectors that --array binds. */
#ifndef CLI_ARRAYS_H
#define CLI_ARRAYS_H

#include "arguments.h"

/* Reads a vector for each NAME=FILE. Free them even if this fails. */
swm_status load_arrays(const word_list *words, swm_binding **arrays, swm_error *error);
void free_arrays(swm_binding *arrays, int count);

#endif
