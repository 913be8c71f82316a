#include "destination.h"

#include "signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The full path of a file that does not exist yet. */
static swm_status resolve_new(const char *path, char **resolved, swm_error *error) {
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    char *given = slash ? strndup(path, (size_t)(file - path)) : strdup(".");
    char *folder = given ? realpath(given, NULL) : NULL;
    swm_status status = folder ? SWM_OK : system_failure(error);
    if (folder && asprintf(resolved, "%s/%s", folder, file) < 0) {
        *resolved = NULL;
        status = no_memory(error);
    }
    free(given);
    free(folder);
    return status;
}

/* The same, but a link that leads nowhere yet is followed. stat has shown that the links end. */
static swm_status resolve_links(const char *path, char **resolved, swm_error *error) {
    char target[PATH_MAX], followed[2 * PATH_MAX];
    const ssize_t length = readlink(path, target, sizeof target);
    if (length < 0) return resolve_new(path, resolved, error);
    const char *slash = *target == '/' ? NULL : strrchr(path, '/');
    snprintf(followed, sizeof followed, "%.*s%.*s", slash ? (int)(slash + 1 - path) : 0, path,
             (int)length, target);
    return resolve_links(followed, resolved, error);
}

swm_status find_destination(destination *to, int index, const char *path, swm_error *error) {
    *to = (destination){.index = index, .name = path, .fd = -1};
    if (is_standard_stream(path) || strcmp(path, "/dev/stdout") == 0) {
        to->name = "standard output";
        to->exists = to->is_stream = true;
        return fstat(STDOUT_FILENO, &to->found) == 0 ? SWM_OK : system_failure(error);
    }
    to->exists = stat(path, &to->found) == 0;
    if (!to->exists)
        return errno == ENOENT ? resolve_links(path, &to->path, error) : system_failure(error);
    if (S_ISDIR(to->found.st_mode)) return bad_call(error, "it is a folder; name a file in it");
    to->is_stream = !S_ISREG(to->found.st_mode);
    to->path = to->is_stream ? strdup(path) : realpath(path, NULL);
    return to->path ? SWM_OK : system_failure(error);
}

bool same_destination(const destination *a, const destination *b) {
    return a->path && b->path ? strcmp(a->path, b->path) == 0 : a->path == b->path;
}

static swm_status open_stream(const destination *to, int *fd, swm_error *error) {
    *fd = to->path ? open(to->path, O_WRONLY) : dup(STDOUT_FILENO);
    return *fd < 0 ? system_failure(error) : SWM_OK;
}

static swm_status create_draft(destination *to, swm_error *error) {
    const int folder = (int)(strrchr(to->path, '/') - to->path);
    char *draft;
    if (asprintf(&draft, "%.*s/.sweepmill-XXXXXX", folder, to->path) < 0) return no_memory(error);
    to->fd = mkstemp(draft);
    if (to->fd < 0) {
        set_system_error(error);
        free(draft);
        return error->status;
    }
    to->draft = draft;
    const mode_t mask = umask(0);
    umask(mask);
    /* Some file systems have no modes, which is no reason to stop. */
    fchmod(to->fd, to->exists ? (to->found.st_mode & 0777) | 0600 : 0666 & ~mask);
    return SWM_OK;
}

swm_status open_destination(destination *to, bool postponed, swm_error *error) {
    if (to->is_stream && !postponed) return open_stream(to, &to->fd, error);
    hold_signals(true);
    const swm_status status =
        to->is_stream ? create_scratch_file(&to->draft, &to->fd, error) : create_draft(to, error);
    set_unfinished(to->index, to->draft);
    hold_signals(false);
    return status;
}

static swm_status copy_file(int from, int to, swm_error *error) {
    char piece[1 << 16];
    if (lseek(from, 0, SEEK_SET) != 0) return system_failure(error);
    for (int64_t got = 1; got > 0;) {
        TRY(read_fully(from, piece, sizeof piece, &got, error));
        TRY(write_all(to, piece, got, error));
    }
    return SWM_OK;
}

swm_status complete_destination(destination *to, swm_error *error) {
    if (to->is_stream && to->draft) {
        int stream;
        TRY(open_stream(to, &stream, error));
        const swm_status status = copy_file(to->fd, stream, error);
        close(stream);
        TRY(status);
    }
    /* Or a power cut could leave the name on a file whose bytes never reached the disk. */
    if (!to->is_stream && fsync(to->fd) != 0 && errno != EINVAL) return system_failure(error);
    const int closed = close(to->fd); /* a network file system reports a full disk only now */
    to->fd = -1;
    return closed == 0 ? SWM_OK : system_failure(error);
}

void forget_draft(destination *to) {
    set_unfinished(to->index, NULL);
    free(to->draft);
    to->draft = NULL;
}

static int rename_unless_taken(const char *from, const char *to) {
    struct stat found;
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return 0;
    if (errno != EINVAL && errno != ENOSYS) return -1;
    if (lstat(to, &found) != 0) return rename(from, to); /* NFS, for one, lacks that flag */
    errno = EEXIST;
    return -1;
}

/* Makes the new name last. The file is whole by now, so a failure is no reason to stop. */
static void sync_folder(const char *path) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s/", (int)(strrchr(path, '/') - path), path);
    const int fd = open(folder, O_RDONLY);
    if (fd < 0) return;
    fsync(fd);
    close(fd);
}

swm_status rename_draft(const destination *to, bool replaces, swm_error *error) {
    if (to->is_stream || (replaces ? rename : rename_unless_taken)(to->draft, to->path) == 0)
        return SWM_OK;
    return errno == EEXIST
               ? bad_call(error, "it appeared during the run, and only --force replaces it")
               : system_failure(error);
}

swm_status publish_destination(destination *to, bool force, swm_error *error) {
    if (to->is_stream) return SWM_OK;
    TRY(rename_draft(to, force || to->is_ours, error));
    forget_draft(to);
    sync_folder(to->path);
    return SWM_OK;
}

void close_destination(destination *to) {
    if (to->fd >= 0) close(to->fd);
    if (to->draft) unlink(to->draft);
    forget_draft(to);
    free(to->path);
}
