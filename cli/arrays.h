/* The vectors that --array binds. */
#ifndef CLI_ARRAYS_H
#define CLI_ARRAYS_H

#include "arguments.h"

/* Reads and binds a vector for each NAME=FILE. Free them even if this fails. */
swm_status load_arrays(const word_list *words, swm_options *options, swm_error *error);
void free_arrays(const swm_options *options);

#endif
