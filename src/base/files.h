/* Small files, read and written whole. */
#ifndef SWM_BASE_FILES_H
#define SWM_BASE_FILES_H

#include "system/process.h"

typedef struct swm_bytes {
    char *data; /* to be given to swm_free */
    size_t size;
} swm_bytes;

/* False unless `path` is a readable, ordinary file of at most `limit` bytes. */
bool swm_file_read(const char *path, size_t limit, swm_bytes *contents);

/* Makes the file's folders, for this user alone. The file appears whole or not at all. */
bool swm_file_write(const char *path, const void *data, size_t size);

#endif
