/* Stands between the command and the C library. FAIL_CALL=N fails the Nth call of those below, and
 * FAIL_CALL=N+ every call from then on. The first failure prints "injected" and its name.
 *
 * Loading the formats' libraries takes longer than a small run. So with FAIL_ON_REQUEST, standard
 * input is a socket: each setting that comes is run in a forked child, whose status goes back. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((constructor)) static void serve_requests(void) {
    if (!getenv("FAIL_ON_REQUEST")) return;
    for (char setting[32] = ""; recv(STDIN_FILENO, setting, sizeof setting - 1, 0) > 0;) {
        const pid_t child = fork();
        if (child == 0 && setenv("FAIL_CALL", setting, 1) == 0) return;
        int status;
        if (child <= 0 || waitpid(child, &status, 0) != child) _exit(3);
        send(STDIN_FILENO, &status, sizeof status, 0);
    }
    _exit(0);
}

static bool fails(const char *name, int cause) {
    static atomic_long calls;
    const char *setting = getenv("FAIL_CALL");
    if (!setting) return false;
    char *rest;
    const long chosen = strtol(setting, &rest, 10), call = ++calls;
    if (call == chosen) fprintf(stderr, "injected %s\n", name);
    if (call < chosen || (call > chosen && *rest != '+')) return false;
    errno = cause;
    return true;
}

#define WRAP(type, name, cause, failure, parameters, ...)                                          \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return fails(#name, cause) ? failure : __real_##name(__VA_ARGS__);                         \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names */
WRAP(void *, malloc, ENOMEM, NULL, (size_t size), size)
WRAP(void *, calloc, ENOMEM, NULL, (size_t count, size_t size), count, size)
WRAP(void *, realloc, ENOMEM, NULL, (void *old, size_t size), old, size)
WRAP(int, posix_memalign, ENOMEM, ENOMEM, (void **to, size_t unit, size_t size), to, unit, size)
WRAP(int, pthread_create, EAGAIN, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *kind, void *(*body)(void *), void *argument),
     thread, kind, body, argument)
WRAP(char *, strdup, ENOMEM, NULL, (const char *text), text)
WRAP(char *, strndup, ENOMEM, NULL, (const char *text, size_t size), text, size)
WRAP(char *, realpath, EIO, NULL, (const char *path, char *to), path, to)
WRAP(int, open64, EIO, -1, (const char *path, int flags, mode_t mode), path, flags, mode)
WRAP(int, mkstemp64, ENOSPC, -1, (char *path), path)
WRAP(int, mkostemp64, ENOSPC, -1, (char *path, int flags), path, flags)
WRAP(int, fstat64, EIO, -1, (int fd, struct stat *to), fd, to)
WRAP(int, dup, EMFILE, -1, (int fd), fd)
WRAP(int, dup2, EMFILE, -1, (int fd, int to), fd, to)
WRAP(ssize_t, read, EIO, -1, (int fd, void *to, size_t size), fd, to, size)
WRAP(ssize_t, pread64, EIO, -1, (int fd, void *to, size_t size, off_t at), fd, to, size, at)
WRAP(ssize_t, write, ENOSPC, -1, (int fd, const void *from, size_t size), fd, from, size)
WRAP(off_t, lseek64, EIO, -1, (int fd, off_t offset, int whence), fd, offset, whence)
WRAP(void *, mmap64, ENOMEM, MAP_FAILED,
     (void *at, size_t size, int access, int flags, int fd, off_t offset), at, size, access, flags,
     fd, offset)
WRAP(int, fsync, EIO, -1, (int fd), fd)
WRAP(int, close, EIO, (__real_close(fd), -1), (int fd), fd)
WRAP(int, rename, EIO, -1, (const char *from, const char *to), from, to)
WRAP(int, renameat2, EIO, -1,
     (int here, const char *from, int there, const char *to, unsigned flags), here, from, there, to,
     flags)
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
