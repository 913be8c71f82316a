/* An open stream of the library, and the Python objects that its threads use. */
#ifndef SWM_PYTHON_STREAM_STATE_H
#define SWM_PYTHON_STREAM_STATE_H

#include "extension.h"

typedef struct stream_state {
    swm_stream *stream;
    const swm_plan *plan;
    /* Closes `stream` when its last reference goes. Each lent buffer has one, so that its memory
     * stays. The garbage collector cannot see through the NumPy array of a lent buffer, so this
     * must refer to nothing of the user's. */
    PyObject *owner;
    PyObject *held;     /* keeps the pushed buffers alive */
    PyObject *released; /* None, or called for each buffer that comes free */
    int calls;          /* that are in the library, without the GIL */
    struct stream_state *next_deferred;
} stream_state;

/* NULL with an exception set, if it fails. */
stream_state *open_stream_state(PyObject *plan, swm_stream_options options, PyObject *held,
                                PyObject *released);
/* Has every pushed buffer released, and only then lets go of `held` and `released`. On a thread of
 * the library's, it leaves that to another thread. */
void close_stream_state(stream_state *state);

#endif
