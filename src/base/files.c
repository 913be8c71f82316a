#include "base/files.h"

#include "base/memory.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *swm_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

bool swm_file_read(const char *path, size_t limit, swm_bytes *contents) {
    *contents = (swm_bytes){0};
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return false;
    struct stat status;
    char *data = NULL;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size <= limit)
        data = swm_allocate(status.st_size);
    const bool is_read = data && read(file, data, (size_t)status.st_size) == status.st_size;
    (void)close(file);
    if (is_read)
        *contents = (swm_bytes){data, (size_t)status.st_size};
    else
        swm_free(data);
    return is_read;
}

static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

bool swm_file_write(const char *path, const void *data, size_t size) {
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= PATH_MAX) return false;
    make_folders(draft);
    const int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) return false;
    const bool is_written = write(file, data, size) == (ssize_t)size;
    if (close(file) == 0 && is_written && rename(draft, path) == 0) return true;
    (void)unlink(draft);
    return false;
}

bool swm_file_find(const char *pattern, bool (*accept)(void *context, const char *path),
                   void *context) {
    glob_t matches = {0};
    bool is_found = false;
    if (glob(pattern, GLOB_BRACE, NULL, &matches) == 0)
        for (size_t i = matches.gl_pathc; i > 0 && !is_found; i--)
            is_found = accept(context, matches.gl_pathv[i - 1]);
    globfree(&matches);
    return is_found;
}
