/* Shared libraries that are loaded at run time. */
#ifndef SWM_BASE_LIBRARY_H
#define SWM_BASE_LIBRARY_H

#include "base/text.h"

/* Opens a library for the life of the process, and fills `functions`, a struct of one function
 * pointer for each of the `count` names. Otherwise adds a line to `failures` that says why not. */
bool swm_library_open(const char *path, const char *const *names, int count, void *functions,
                      swm_text *failures);

#endif
