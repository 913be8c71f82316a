#include "base/files.h"

#include "system/memory.h"

#include <string.h>

bool swm_file_read(const char *path, size_t limit, swm_bytes *contents) {
    *contents = (swm_bytes){0};
    const int file = swm_open_ordinary(path);
    if (file < 0) return false;
    swm_file_facts facts;
    char *data = NULL;
    if (swm_examine(file, &facts) && (size_t)facts.bytes <= limit) data = swm_allocate(facts.bytes);
    const bool is_read = data && swm_read(file, data, facts.bytes) == facts.bytes;
    (void)swm_close(file);
    if (is_read)
        *contents = (swm_bytes){data, (size_t)facts.bytes};
    else
        swm_free(data);
    return is_read;
}

static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)swm_make_folder(path);
        *slash = '/';
    }
}

bool swm_file_write(const char *path, const void *data, size_t size) {
    char draft[SWM_PATH_BYTES];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= SWM_PATH_BYTES) return false;
    make_folders(draft);
    const int file = swm_create_unique(draft);
    if (file < 0) return false;
    const bool is_written = swm_write(file, data, (int64_t)size) == (int64_t)size;
    if (swm_close(file) && is_written && swm_rename(draft, path, true)) return true;
    (void)swm_remove(draft);
    return false;
}
