/* A stream of the library. It closes when its last reference goes, so never under a call that
 * another thread is making, nor under a buffer that it has lent. */
#include "extension.h"

#include <unistd.h>

typedef struct stream_object {
    PyObject ob_base;
    swm_stream *stream;
    plan_object *plan;
    PyObject *held;     /* keeps the pushed buffers alive */
    PyObject *released; /* None, or called for each buffer that comes free */
    pid_t process;
} stream_object;

static _Thread_local bool is_reporting_release;

static void report_release(void *user, const void *Py_UNUSED(data)) {
    const stream_object *self = user;
    const PyGILState_STATE state = PyGILState_Ensure();
    is_reporting_release = true;
    PyObject *result = PyObject_CallNoArgs(self->released);
    if (!result) PyErr_WriteUnraisable(self->released);
    Py_XDECREF(result);
    is_reporting_release = false;
    PyGILState_Release(state);
}

PyObject *open_stream(PyObject *plan, PyObject *arguments) {
    swm_stream_options options = SWM_STREAM_OPTIONS_INIT;
    PyObject *held = NULL, *released = NULL;
    if (!PyArg_ParseTuple(arguments, "iiO&OO", &options.queue_depth, &options.lent_buffers,
                          as_pointer, &options.cuda_stream, &held, &released))
        return NULL;
    stream_object *self = (stream_object *)PyType_GenericAlloc(stream_class, 0);
    if (!self) return NULL;
    self->plan = (plan_object *)Py_NewRef(plan);
    self->held = Py_NewRef(held);
    self->released = Py_NewRef(released);
    self->process = getpid();
    options.released = released == Py_None ? NULL : report_release;
    options.user = self;
    swm_error error;
    swm_status status = SWM_OK;
    WITHOUT_GIL(status = swm_stream_open(self->plan->plan, &options, &self->stream, &error));
    if (status == SWM_OK) return (PyObject *)self;
    Py_DECREF(self);
    return raise_error(&error);
}

static int close_stream(void *object) {
    stream_object *self = object;
    /* A forked child does not have the threads that closing would wait for. */
    if (self->stream && self->process == getpid()) WITHOUT_GIL(swm_stream_close(self->stream));
    Py_DECREF(self->plan);
    Py_DECREF(self->held);
    Py_DECREF(self->released);
    free_object(object);
    return 0;
}

/* A thread of the library's cannot wait for itself to end, so it leaves that to the main one. */
static void destroy_stream(stream_object *self) {
    if (is_reporting_release)
        Py_AddPendingCall(close_stream, self);
    else
        close_stream(self);
}

/* For a call that may run out of time: whether it did its work. */
static PyObject *outcome(swm_status status, const swm_error *error) {
    if (status == SWM_FULL || status == SWM_TIMED_OUT) Py_RETURN_FALSE;
    return status == SWM_OK ? Py_NewRef(Py_True) : raise_error(error);
}

static PyObject *push(stream_object *self, PyObject *arguments) {
    const view_object *view = NULL;
    double timeout = 0;
    if (!PyArg_ParseTuple(arguments, "O!d", view_class, &view, &timeout)) return NULL;
    swm_error error;
    swm_status status = SWM_OK;
    WITHOUT_GIL(status = swm_stream_push(self->stream, view->data, view_bytes(view),
                                         place_of(view->where), timeout, &error));
    return outcome(status, &error);
}

static PyObject *borrow(stream_object *self, PyObject *arguments) {
    double timeout = 0;
    if (!PyArg_ParseTuple(arguments, "d", &timeout)) return NULL;
    swm_error error;
    swm_status status = SWM_OK;
    void *data = NULL;
    int64_t bytes = 0;
    WITHOUT_GIL(status = swm_stream_borrow(self->stream, &data, &bytes, timeout, &error));
    return status == SWM_OK ? lend_memory((PyObject *)self, data, bytes) : outcome(status, &error);
}

static PyObject *wait_for(stream_object *self, PyObject *arguments) {
    unsigned events = 0;
    double timeout = 0;
    if (!PyArg_ParseTuple(arguments, "Id", &events, &timeout)) return NULL;
    swm_error error;
    swm_status status = SWM_OK;
    WITHOUT_GIL(status = swm_stream_wait(self->stream, events, timeout, &error));
    return outcome(status, &error);
}

static PyObject *gap(stream_object *self, PyObject *arguments) {
    int64_t records = 0;
    if (!PyArg_ParseTuple(arguments, "L", &records)) return NULL;
    swm_error error;
    return none_or_raise(swm_stream_gap(self->stream, records, &error), &error);
}

static PyObject *reset(stream_object *self, PyObject *arguments) {
    int output = 0;
    if (!PyArg_ParseTuple(arguments, "i", &output)) return NULL;
    swm_error error;
    return none_or_raise(swm_stream_reset(self->stream, output, &error), &error);
}

static PyObject *finish(stream_object *self, PyObject *Py_UNUSED(nothing)) {
    swm_error error;
    return none_or_raise(swm_stream_finish(self->stream, &error), &error);
}

static PyObject *read_results(stream_object *self, PyObject *arguments) {
    int output = 0;
    const view_object *view = NULL;
    if (!PyArg_ParseTuple(arguments, "iO!", &output, view_class, &view)) return NULL;
    swm_buffer buffer = view_as_buffer(view, swm_plan_output(self->plan->plan, output));
    swm_batch batch = {0};
    swm_error error;
    swm_status status = SWM_OK;
    WITHOUT_GIL(status = swm_stream_read(self->stream, output, &buffer, &batch, &error));
    if (status != SWM_OK) return raise_error(&error);
    return tuple_of((int64_t[]){buffer.records, batch.first, batch.terms, batch.ended}, 4);
}

static PyObject *snapshot(stream_object *self, PyObject *arguments) {
    int output = 0;
    const view_object *view = NULL, *terms = NULL;
    if (!PyArg_ParseTuple(arguments, "iO!O!", &output, view_class, &view, view_class, &terms))
        return NULL;
    swm_buffer buffer = view_as_buffer(view, swm_plan_output(self->plan->plan, output));
    swm_error error;
    swm_status status = SWM_OK;
    WITHOUT_GIL(status = swm_stream_snapshot(self->stream, output, &buffer, (int64_t *)terms->data,
                                             &error));
    return none_or_raise(status, &error);
}

static PyObject *counters(stream_object *self, PyObject *Py_UNUSED(nothing)) {
    swm_counters now = SWM_COUNTERS_INIT;
    swm_stream_counters(self->stream, &now);
    return Py_BuildValue("LLLLLLLd", now.buffers_pushed, now.buffers_released, now.records_in,
                         now.records_lost, now.records_left_over, now.bytes_left_over,
                         now.values_outside, now.longest_hold);
}

static PyMethodDef methods[] = {
    {"push", (PyCFunction)push, METH_VARARGS, NULL},
    {"borrow", (PyCFunction)borrow, METH_VARARGS, NULL},
    {"wait", (PyCFunction)wait_for, METH_VARARGS, NULL},
    {"gap", (PyCFunction)gap, METH_VARARGS, NULL},
    {"reset", (PyCFunction)reset, METH_VARARGS, NULL},
    {"finish", (PyCFunction)finish, METH_NOARGS, NULL},
    {"read", (PyCFunction)read_results, METH_VARARGS, NULL},
    {"snapshot", (PyCFunction)snapshot, METH_VARARGS, NULL},
    {"counters", (PyCFunction)counters, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, destroy_stream}, {Py_tp_methods, methods}, {0}};

PyType_Spec stream_spec = {"sweepmill._core.Stream", sizeof(stream_object), 0, PRIVATE_CLASS,
                           slots};
