/* Files and folders. Paths are UTF-8, with '/' between their parts, and a file's bytes are never
 * translated. A failure gives -1, false or NULL, and sets errno. */
#ifndef SWM_SYSTEM_FILES_H
#define SWM_SYSTEM_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { SWM_STDIN, SWM_STDOUT, SWM_STDERR };
enum { SWM_PATH_BYTES = 4096 };

/* ---- What a file is ---- */

typedef enum swm_file_kind { SWM_ORDINARY_FILE, SWM_FOLDER, SWM_PIPE_OR_DEVICE } swm_file_kind;

typedef struct swm_file_facts {
    swm_file_kind kind;
    int64_t bytes;
    uint64_t disk, number; /* together they tell it from every other file */
    unsigned permissions;
} swm_file_facts;

/* Links are followed. */
bool swm_examine_path(const char *path, swm_file_facts *facts);
bool swm_examine(int fd, swm_file_facts *facts);

static inline bool swm_is_same_file(const swm_file_facts *a, const swm_file_facts *b) {
    return a->disk == b->disk && a->number == b->number;
}

bool swm_is_terminal(int fd);
/* What this user may still write to a folder's disk. */
int64_t swm_free_disk_bytes(const char *folder);

/* ---- Opening ---- */

/* For reading. A named pipe is waited for. */
int swm_open(const char *path);
/* For reading. Anything but an ordinary file fails at once. */
int swm_open_ordinary(const char *path);
/* Opens a pipe or a device, as it is. */
int swm_open_for_writing(const char *path);
/* Makes a file for this user alone, to read and write. It replaces the XXXXXX that ends `path`. */
int swm_create_unique(char *path);
/* Gives such a file the permissions of the one that it will replace, or of any new file if NULL. */
void swm_set_permissions(int fd, const swm_file_facts *replaced);
/* For libraries that read a FILE. */
FILE *swm_open_stream(const char *path);
/* The two share their position. */
int swm_duplicate(int fd);
bool swm_close(int fd);

/* ---- Reading and writing. Each may do fewer than `bytes`, and 0 are read only at the end. ---- */

int64_t swm_read(int fd, void *to, int64_t bytes);
/* Leaves the position as it is, and may be called by several threads at once. */
int64_t swm_read_at(int fd, void *to, int64_t bytes, int64_t offset);
int64_t swm_write(int fd, const void *data, int64_t bytes);
/* `origin` is SEEK_SET, SEEK_CUR or SEEK_END. Gives the new position. */
int64_t swm_seek(int fd, int64_t offset, int origin);
bool swm_truncate(int fd, int64_t bytes);
/* Waits until the file's bytes are on its disk. */
bool swm_flush(int fd);
/* Whether a read from a pipe or device would not wait, now or within `seconds`. */
bool swm_becomes_readable(int fd, double seconds);
/* Lets a pipe hold `bytes`, where the system allows it. */
void swm_widen_pipe(int fd, int bytes);

/* ---- Mapped files ---- */

/* Shows part of a file as memory, to be read. If `is_eager`, its pages are read in at once. */
const char *swm_map(int fd, int64_t offset, int64_t bytes, bool is_eager);
void swm_unmap(const char *data, int64_t bytes);
/* Whether the byte at `offset` is known to be in memory. */
bool swm_is_cached(int fd, int64_t offset);

/* ---- Names ---- */

/* A file that is open may be removed, or renamed. A handler of signals may call this. */
bool swm_remove(const char *path);
/* In one step. Unless it `replaces`, it fails with EEXIST if `to` is taken. */
bool swm_rename(const char *from, const char *to, bool replaces);
/* Makes the names in a folder outlast a power cut, where that can be asked for. */
void swm_flush_folder(const char *path);
/* For this user alone. */
bool swm_make_folder(const char *path);

/* The full path, with links followed. The file itself need not exist yet, but its folder must. */
bool swm_resolve_path(const char *path, char resolved[SWM_PATH_BYTES]);
/* For resolved paths. Windows ignores case. */
bool swm_is_same_path(const char *a, const char *b);
bool swm_is_absolute(const char *path);
/* Puts '/' for the system's other separator, in a path that a user or a file gave. */
void swm_use_slashes(char *path);
/* The folder for large temporary files, which TMPDIR can name. */
void swm_scratch_folder(char path[SWM_PATH_BYTES]);

/* Returns true to end the search. */
typedef bool swm_path_visitor(void *context, const char *path);

/* Visits each path that is `root` as it stands, followed by a match of `pattern`, in which * and ?
 * are wildcards. They come in the order of strcmp, or its reverse, and without hidden files. Gives
 * 1 if `visit` ended the search, and else 0. To list a folder, give "folder/" and "*". */
int swm_find_paths(const char *root, const char *pattern, bool is_reversed, swm_path_visitor *visit,
                   void *context);

#endif
