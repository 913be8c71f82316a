/* What a file's stored values stand for: which are missing, and how the others are packed. */
#ifndef FORMATS_CODING_H
#define FORMATS_CODING_H

#include "support.h"

/* A stored value of any real type. On x86-64 and on Linux for ARM it holds every i64. */
typedef long double cell_code;

/* Whether the whole text is a number, nan or inf. */
bool parse_code(const char *text, cell_code *code);

#endif
