#include "base/text.h"

#include "system/memory.h"

#include <stdarg.h>
#include <stdio.h>

static bool reserve(swm_text *text, size_t more) {
    if (text->length + more < text->capacity) return true;
    const size_t capacity = 2 * (text->length + more) + 256;
    char *chars = swm_reallocate(text->chars, (int64_t)capacity);
    if (!chars) return false;
    text->chars = chars;
    text->capacity = capacity;
    return true;
}

void swm_text_add(swm_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int more = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    text->failed = text->failed || more < 0 || !reserve(text, (size_t)more);
    if (text->failed) return;
    va_start(arguments, format);
    (void)vsnprintf(text->chars + text->length, (size_t)more + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)more;
}
