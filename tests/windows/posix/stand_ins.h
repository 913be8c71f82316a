/* The little of POSIX that the C tests use and MinGW lacks. On Windows, each test begins with this.
 */
#ifndef TESTS_WINDOWS_STAND_INS_H
#define TESTS_WINDOWS_STAND_INS_H

#include <direct.h>
#include <io.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* MinGW's own ignores its seed. */
#undef rand_r
static inline int rand_r(unsigned *seed) {
    *seed = *seed * 1664525 + 1013904223;
    return (int)((*seed ^ *seed >> 15) * 2246822519U >> 1);
}

static inline char *mkdtemp(char *path) { return _mktemp(path) && _mkdir(path) == 0 ? path : NULL; }

struct sigaction {
    void (*sa_handler)(int number);
    int sa_flags;
};
#define SA_RESETHAND 0 /* as every handler is */
#define sigaction(number, action, before) signal(number, (action)->sa_handler)

#define setenv(name, value, replaces) _putenv_s(name, value)

#endif
