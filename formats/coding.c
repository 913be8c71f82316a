#include "coding.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_blank(const char *text) { return !text[strspn(text, " \t\r\n")]; }

bool parse_code(const char *text, cell_code *code) {
    char *end;
    errno = 0;
    *code = (cell_code)strtoll(text, &end, 10);
    if (end != text && is_blank(end) && !errno) return true;
    errno = 0;
    *code = strtod(text, &end);
    return end != text && is_blank(end) && !(errno && isinf(*code));
}
