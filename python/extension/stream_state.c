/* Opens and closes a stream, which can happen on any thread and while its buffers are on loan. */
#include "stream_state.h"

#include "system/threads.h"

#include <stdlib.h>

static _Thread_local bool is_library_thread;

/* Streams that a callback has closed or dropped, and that are still open. The GIL guards the list.
 */
static stream_state *deferred;

static void report_release(void *user, const void *Py_UNUSED(data)) {
    const stream_state *state = user;
    is_library_thread = true;
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = PyObject_CallNoArgs(state->released);
    if (!result) PyErr_WriteUnraisable(state->released);
    Py_XDECREF(result);
    PyGILState_Release(gil);
}

static void destroy_owner(PyObject *owner) {
    swm_stream *stream = PyCapsule_GetPointer(owner, NULL);
    WITHOUT_GIL(swm_stream_close(stream));
    Py_DECREF((PyObject *)PyCapsule_GetContext(owner));
}

static void free_state(stream_state *state) {
    Py_XDECREF(state->owner);
    Py_DECREF(state->held);
    Py_DECREF(state->released);
    PyMem_Free(state);
}

stream_state *open_stream_state(PyObject *plan, swm_stream_options options, PyObject *held,
                                PyObject *released) {
    stream_state *state = PyMem_Malloc(sizeof *state);
    if (!state) return (stream_state *)PyErr_NoMemory();
    *state = (stream_state){.plan = ((plan_object *)plan)->plan,
                            .held = Py_NewRef(held),
                            .released = Py_NewRef(released)};
    options.released = released == Py_None ? NULL : report_release;
    options.user = state;
    swm_error error;
    swm_status status = SWM_OK;
    WITHOUT_GIL(status = swm_stream_open(state->plan, &options, &state->stream, &error));
    if (status == SWM_OK)
        state->owner = PyCapsule_New(state->stream, NULL, destroy_owner);
    else
        raise_error(&error);
    if (state->owner) {
        PyCapsule_SetContext(state->owner, Py_NewRef(plan));
        return state;
    }
    swm_stream_close(state->stream);
    free_state(state);
    return NULL;
}

static void pause_briefly(void) { swm_sleep(0.001); }

static void discard_results(const stream_state *state, int output) {
    enum { BYTES_AT_ONCE = 1 << 22 };
    const int64_t bytes = swm_plan_output(state->plan, output)->record_bytes;
    const int64_t records = BYTES_AT_ONCE / (bytes + 1) + 1;
    swm_buffer buffer = {malloc((size_t)(records * bytes) + 1), SWM_HOST, records, 0};
    (void)swm_stream_read(state->stream, output, &buffer, NULL, NULL);
    free(buffer.data);
}

/* A stream that cannot be closed yet releases its buffers only by working through them. */
static void drain(const stream_state *state) {
    for (;;) {
        swm_counters counters = SWM_COUNTERS_INIT;
        swm_stream_counters(state->stream, &counters);
        if (counters.buffers_released == counters.buffers_pushed) return;
        for (int output = 0; output < swm_plan_output_count(state->plan); output++)
            discard_results(state, output);
        /* A stream that has failed still releases its buffers, but cannot be waited for. */
        const unsigned events = SWM_EVENT_FREE | SWM_EVENT_RESULTS;
        if (swm_stream_wait(state->stream, events, SWM_FOREVER, NULL) != SWM_OK) pause_briefly();
    }
}

static int close_deferred(void *Py_UNUSED(nothing)) {
    while (deferred) {
        stream_state *state = deferred;
        deferred = state->next_deferred;
        /* Another thread's call ends with its slice of waiting. */
        while (state->calls) WITHOUT_GIL(pause_briefly());
        if (Py_REFCNT(state->owner) > 1) WITHOUT_GIL(drain(state));
        free_state(state);
    }
    return 0;
}

void close_stream_state(stream_state *state) {
    state->next_deferred = deferred;
    deferred = state;
    /* Closing waits for the library's threads, so one of them leaves it to Python's main thread. */
    if (is_library_thread)
        Py_AddPendingCall(close_deferred, NULL);
    else
        close_deferred(NULL);
}
