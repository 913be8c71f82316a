/* What the exported functions share. */
#ifndef SWM_API_API_H
#define SWM_API_API_H

#include "exec/engine.h"

#include <stdatomic.h>

struct swm_plan {
    swm_program *program;
    swm_engine engine;
    swm_text explanation;
    atomic_int holders; /* the caller, and each CUDA graph that replays a run */
};

/* Fails unless `condition` holds of the caller's arguments. */
#define SWM_REQUIRE(condition, error, ...)                                                         \
    do {                                                                                           \
        if (!(condition)) return swm_fail(error, SWM_ERROR_ARGUMENT, __VA_ARGS__);                 \
    } while (0)

/* ---- arguments.c ---- */

/* Copies a struct that begins with its size, unless it is NULL, over its defaults. An earlier
 * header's is shorter, down to `first_size`, and a later one's longer. A new member must lie past
 * all of the padding that the struct had, where a caller leaves anything. */
swm_status swm_read_grown_struct(void *defaults, const void *given, size_t first_size,
                                 const char *name, swm_error *error);

/* The same for one that has never grown. */
static inline swm_status swm_read_struct(void *defaults, const void *given, const char *name,
                                         swm_error *error) {
    return swm_read_grown_struct(defaults, given, *(size_t *)defaults, name, error);
}

swm_status swm_check_place(const swm_engine *engine, swm_place place, swm_error *error);
/* Checks room for `records` results of an output. */
swm_status swm_check_buffer(const swm_engine *engine, int output, const swm_buffer *buffer,
                            int64_t records, swm_error *error);

/* ---- holders.c ---- */

/* Frees the plan with its last holder. */
void swm_plan_let_go(swm_plan *plan);
/* If a run's stream is being captured, makes the graph a holder of the plan, and sets a workspace
 * that lasts as long. Fails, and leaves the capture sound, if the run would have to wait. */
swm_status swm_prepare_for_capture(const swm_plan *plan, const swm_buffer *outputs,
                                   swm_run_options *options, swm_error *error);
/* Frees what graphs that have ended were holding. */
void swm_free_ended_captures(void);

/* ---- layout.c ---- */

/* Checks a caller's layout, and gives it with no stride along an axis of one value. */
swm_status swm_read_layout(const swm_layout *given, swm_layout *layout, swm_error *error);

/* ---- device.c, choice.c ---- */

/* `device` is the CPU or a GPU. */
swm_status swm_open_backend(int device, int threads, swm_backend *backend, swm_error *error);
/* The device for a program, and in `reason` why. Loads CUDA only if a GPU would be faster. */
int swm_choose_device(const swm_program *program, const swm_options *options, const char **reason);

#endif
