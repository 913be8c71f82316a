/* What MinGW lacks of the C library of Linux. On Windows, every file begins with this.
 */
#ifndef SWM_SYSTEM_WINDOWS_LIBC_H
#define SWM_SYSTEM_WINDOWS_LIBC_H

#include <stdlib.h>
#include <string.h>

static inline char *swm_strndup(const char *text, size_t most) {
    const size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

static inline char *swm_stpcpy(char *to, const char *text) {
    return strcpy(to, text) + strlen(text);
}

static inline char *swm_strsep(char **rest, const char *separators) {
    char *word = *rest, *end = word ? strpbrk(word, separators) : NULL;
    *rest = end ? end + 1 : NULL;
    if (end) *end = '\0';
    return word;
}

static inline char *swm_strcasestr(const char *text, const char *part) {
    for (const size_t length = strlen(part); _strnicmp(text, part, length) != 0; text++)
        if (!*text) return NULL;
    return (char *)text;
}

static inline void *swm_memmem(const void *data, size_t size, const void *part, size_t length) {
    for (size_t i = 0; i + length <= size; i++)
        if (memcmp((const char *)data + i, part, length) == 0) return (char *)data + i;
    return NULL;
}

#define EDQUOT ENOSPC

#define strndup swm_strndup
#define stpcpy swm_stpcpy
#define strsep swm_strsep
#define strcasestr swm_strcasestr
#define memmem swm_memmem

#endif
