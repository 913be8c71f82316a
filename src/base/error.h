#ifndef SWM_BASE_ERROR_H
#define SWM_BASE_ERROR_H

#include "sweepmill.h"

/* Fills `error`, if there is one. */
void swm_set_error(swm_error *error, swm_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* As an expression whose value is `status`, which static analysis can then follow. */
#define swm_fail(error, status, ...) (swm_set_error(error, status, __VA_ARGS__), (status))

#define swm_out_of_memory(error) swm_fail(error, SWM_ERROR_MEMORY, "the host is out of memory")

/* Returns from the calling function if `call` fails. */
#define SWM_TRY(call)                                                                              \
    do {                                                                                           \
        const swm_status tried_ = (call);                                                          \
        if (tried_ != SWM_OK) return tried_;                                                       \
    } while (0)

#endif
