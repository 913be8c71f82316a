/* A string that grows. Start from {0}; after a failed allocation, `failed` stays set. */
#ifndef SWM_BASE_TEXT_H
#define SWM_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct swm_text {
    char *chars; /* to be given to swm_free */
    size_t length;
    size_t capacity;
    bool failed;
} swm_text;

void swm_text_add(swm_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
