#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void swm_set_error(swm_error *error, swm_status status, const char *format, ...) {
    if (!error) return;
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
