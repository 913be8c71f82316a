#include "destination.h"

#include "signals.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static swm_status keep_path(destination *to, const char *path, swm_error *error) {
    char resolved[SWM_PATH_BYTES];
    if (!to->is_stream && !swm_resolve_path(path, resolved)) return system_failure(error);
    to->path = strdup(to->is_stream ? path : resolved);
    return to->path ? SWM_OK : no_memory(error);
}

swm_status find_destination(destination *to, int index, const char *path, swm_error *error) {
    *to = (destination){.index = index, .name = path, .fd = -1};
    if (is_standard_stream(path) || strcmp(path, "/dev/stdout") == 0) {
        to->name = "standard output";
        to->exists = to->is_stream = true;
        return swm_examine(SWM_STDOUT, &to->found) ? SWM_OK : system_failure(error);
    }
    to->exists = swm_examine_path(path, &to->found);
    if (!to->exists) return errno == ENOENT ? keep_path(to, path, error) : system_failure(error);
    if (to->found.kind == SWM_FOLDER) return bad_call(error, "it is a folder; name a file in it");
    to->is_stream = to->found.kind != SWM_ORDINARY_FILE;
    return keep_path(to, path, error);
}

bool same_destination(const destination *a, const destination *b) {
    return a->path && b->path ? swm_is_same_path(a->path, b->path) : a->path == b->path;
}

static swm_status open_stream(const destination *to, int *fd, swm_error *error) {
    *fd = to->path ? swm_open_for_writing(to->path) : swm_duplicate(SWM_STDOUT);
    return *fd < 0 ? system_failure(error) : SWM_OK;
}

static swm_status create_draft(destination *to, swm_error *error) {
    const int folder = (int)(strrchr(to->path, '/') - to->path);
    char *draft;
    if (asprintf(&draft, "%.*s/.sweepmill-XXXXXX", folder, to->path) < 0) return no_memory(error);
    to->fd = swm_create_unique(draft);
    if (to->fd < 0) {
        set_system_error(error);
        free(draft);
        return error->status;
    }
    to->draft = draft;
    swm_set_permissions(to->fd, to->exists ? &to->found : NULL);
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
    if (swm_seek(from, 0, SEEK_SET) != 0) return system_failure(error);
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
        swm_close(stream);
        TRY(status);
    }
    /* Or a power cut could leave the name on a file whose bytes never reached the disk. */
    if (!to->is_stream && !swm_flush(to->fd)) return system_failure(error);
    /* A network file system reports a full disk only now. */
    const bool is_closed = swm_close(to->fd);
    to->fd = -1;
    return is_closed ? SWM_OK : system_failure(error);
}

void forget_draft(destination *to) {
    hold_signals(true);
    set_unfinished(to->index, NULL);
    hold_signals(false);
    free(to->draft);
    to->draft = NULL;
}

/* Makes the new name last. The file is whole by now, so a failure is no reason to stop. */
static void sync_folder(const char *path) {
    char folder[SWM_PATH_BYTES];
    snprintf(folder, sizeof folder, "%.*s/", (int)(strrchr(path, '/') - path), path);
    swm_flush_folder(folder);
}

swm_status rename_draft(const destination *to, bool replaces, swm_error *error) {
    if (to->is_stream || swm_rename(to->draft, to->path, replaces)) return SWM_OK;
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
    if (to->fd >= 0) swm_close(to->fd);
    if (to->draft) swm_remove(to->draft);
    forget_draft(to);
    free(to->path);
}
