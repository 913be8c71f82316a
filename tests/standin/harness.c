/* Settings, injected failures and reports. */
#include "standin.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

standin_counters standin_counts;

long standin_setting(const char *name, long usual) {
    const char *value = getenv(name);
    return value && *value ? strtol(value, NULL, 10) : usual;
}

unsigned standin_random(void) {
    static uint64_t state;
    if (!state) state = (uint64_t)standin_setting("STANDIN_SEED", 1);
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33);
}

/* As floats these bytes are huge, of one sign or the other, so that no min or max hides both. */
void standin_poison(void *data, size_t bytes) {
    memset(data, standin_random() % 2 ? 0x7e : 0xfe, bytes);
}

void *standin_allocate(size_t bytes) {
    void *memory = calloc(1, bytes + 1);
    if (!memory) standin_abort("the host is out of memory");
    return memory;
}

bool standin_should_fail(const char *function) {
    static _Atomic long matches;
    standin_counts.calls++;
    const char *rule = getenv("STANDIN_FAIL");
    if (!rule) return false;
    const char *colon = strchr(rule, ':');
    if (colon && strncmp(function, rule, (size_t)(colon - rule)) != 0) return false;
    char *rest = NULL;
    const long first = strtol(colon ? colon + 1 : rule, &rest, 10);
    const long match = ++matches;
    const bool fails = *rest == '+' ? match >= first : match == first;
    standin_counts.failures += fails;
    return fails;
}

void standin_abort(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("stand-in: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

__attribute__((destructor)) static void report(void) {
    const char *path = getenv("STANDIN_REPORT");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file) return;
    const standin_counters *counts = &standin_counts;
    fprintf(file,
            "{\"calls\": %ld, \"failures\": %ld, \"compilations\": %ld, \"launches\": %ld, "
            "\"held\": %ld}\n",
            counts->calls, counts->failures, counts->compilations, counts->launches, counts->held);
    fclose(file);
}
