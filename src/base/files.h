/* Small files, read and written whole, and the environment that says where they lie. */
#ifndef SWM_BASE_FILES_H
#define SWM_BASE_FILES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct swm_bytes {
    char *data; /* to be given to swm_free */
    size_t size;
} swm_bytes;

/* NULL if the variable is unset or empty, or the program runs with raised privileges. */
const char *swm_variable(const char *name);

/* False unless `path` is a readable, ordinary file of at most `limit` bytes. */
bool swm_file_read(const char *path, size_t limit, swm_bytes *contents);

/* Makes the file's folders, for this user alone. The file appears whole or not at all. */
bool swm_file_write(const char *path, const void *data, size_t size);

/* Calls `accept` with each path that matches the shell pattern, the last in order first, until it
 * returns true. */
bool swm_file_find(const char *pattern, bool (*accept)(void *context, const char *path),
                   void *context);

#endif
