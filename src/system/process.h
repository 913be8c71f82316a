/* The process: its environment, its libraries, and the signals that end it. */
#ifndef SWM_SYSTEM_PROCESS_H
#define SWM_SYSTEM_PROCESS_H

#include "system/files.h"

/* NULL if the variable is unset or empty, or the program runs with raised privileges. */
const char *swm_variable(const char *name);

/* As strtod, with a decimal point whatever the program's locale. */
double swm_strtod(const char *text, char **end);

/* Until it is restored, this thread's arithmetic keeps all the digits of a long double. Windows
 * otherwise rounds it to those of a double. */
unsigned swm_widen_long_double(void);
void swm_restore_long_double(unsigned before);

/* ---- Libraries that are loaded at run time, for the life of the process ---- */

/* A bare name is looked for where the system keeps libraries. Both give NULL if they fail. */
void *swm_load_library(const char *path);
void *swm_find_function(void *library, const char *name);
/* Says why this thread's last call of those two failed. */
void swm_describe_load_failure(const char *path, const char *name, char *text, size_t capacity);
/* The full path of the library or program that holds the code or constant at `address`, or "". */
void swm_path_of_code(const void *address, char path[SWM_PATH_BYTES]);

/* ---- Where this system keeps things ---- */

/* `below` follows a root, which `key` gives. A list of these ends with {0}. */
typedef struct swm_place_rule {
    const char *key, *below;
} swm_place_rule;

typedef struct swm_conventions {
    bool shell_expands_wildcards;
    char list_separator;          /* between the paths in a variable */
    const swm_place_rule *caches; /* the keys are variables */
    const char *cuda_driver;
    /* NVRTC's file is its prefix, its major version and its suffix. That of its builtins has the
     * minor version too, after the separator. */
    struct {
        const char *prefix, *separator, *suffix;
    } nvrtc, nvrtc_builtins;
    /* Patterns for NVRTC's folder. In the first list a key is part of this code's own path, which
     * the root comes before. In the second it is a variable, or "" for no root. */
    const swm_place_rule *nvrtc_nearby, *nvrtc_elsewhere;
} swm_conventions;

extern const swm_conventions swm_system;

/* ---- For a program. The library calls none of these. ---- */

/* Call this first in main. It makes the standard streams binary, and gives the arguments in UTF-8
 * for the life of the process, or NULL if memory ran out. */
char **swm_begin_program(int *count, char **arguments);

/* From now on, Ctrl-C and its kin call `handle`, as a signal's handler or on a thread of its own.
 * A closed pipe and a limit on file size fail a write, and do not end the process. */
void swm_catch_signals(void (*handle)(int number));
/* Ends the process as that signal would have. */
void swm_die_of_signal(int number);
/* From now on, a read of a mapped page that its file no longer gives calls `report`. The process
 * then ends with status 1. */
void swm_catch_lost_pages(void (*report)(const void *address));

#endif
