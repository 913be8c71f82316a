/* A stream as a Python object. It closes when it is told to, freed or found to be garbage. */
#include "stream_state.h"

typedef struct stream_object {
    PyObject ob_base;
    stream_state *state;   /* NULL once it is closed */
    swm_counters counters; /* as last seen, or as they ended */
    bool is_finished;
} stream_object;

PyObject *open_stream(PyObject *plan, PyObject *arguments) {
    swm_stream_options options = SWM_STREAM_OPTIONS_INIT;
    PyObject *held = NULL, *released = NULL;
    if (!PyArg_ParseTuple(arguments, "iiO&OO", &options.queue_depth, &options.lent_buffers,
                          as_pointer, &options.cuda_stream, &held, &released))
        return NULL;
    stream_object *self = (stream_object *)PyType_GenericAlloc(stream_class, 0);
    if (!self) return NULL;
    self->counters = (swm_counters)SWM_COUNTERS_INIT;
    self->state = open_stream_state(plan, options, held, released);
    if (!self->state) Py_CLEAR(self);
    return (PyObject *)self;
}

static int traverse_stream(stream_object *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    if (!self->state) return 0;
    Py_VISIT(self->state->held);
    Py_VISIT(self->state->released);
    return 0;
}

/* The garbage collector calls this before it takes a cycle apart, so the library's threads stop
 * while the buffers and the callback are whole. */
static void finalize_stream(stream_object *self) {
    stream_state *state = self->state;
    if (!state) return;
    self->state = NULL;
    swm_stream_counters(state->stream, &self->counters);
    self->counters.buffers_released = self->counters.buffers_pushed;
    close_stream_state(state);
}

static PyObject *close_stream(stream_object *self, PyObject *Py_UNUSED(nothing)) {
    finalize_stream(self);
    Py_RETURN_NONE;
}

static void destroy_stream(stream_object *self) {
    PyTypeObject *class = Py_TYPE((PyObject *)self);
    PyObject_GC_UnTrack(self);
    finalize_stream(self);
    PyObject_GC_Del(self);
    Py_DECREF(class);
}

static stream_state *state_of(const stream_object *self) {
    if (!self->state) PyErr_SetString(PyExc_ValueError, "the stream is closed");
    return self->state;
}

/* As WITHOUT_GIL, and the stream stays open meanwhile. */
#define CALL_LIBRARY(state, statement)                                                             \
    do {                                                                                           \
        (state)->calls++;                                                                          \
        WITHOUT_GIL(statement);                                                                    \
        (state)->calls--;                                                                          \
    } while (0)

/* For a call that may run out of time: whether it did its work. */
static PyObject *outcome(swm_status status, const swm_error *error) {
    if (status == SWM_FULL || status == SWM_TIMED_OUT) Py_RETURN_FALSE;
    return status == SWM_OK ? Py_NewRef(Py_True) : raise_error(error);
}

static PyObject *push(stream_object *self, PyObject *arguments) {
    const view_object *view = NULL;
    double timeout = 0;
    if (!PyArg_ParseTuple(arguments, "O!d", view_class, &view, &timeout)) return NULL;
    stream_state *state = state_of(self);
    if (!state) return NULL;
    swm_error error;
    swm_status status = SWM_OK;
    CALL_LIBRARY(state, status = swm_stream_push(state->stream, view->data, view_bytes(view),
                                                 place_of(view->where), timeout, &error));
    return outcome(status, &error);
}

static PyObject *borrow(stream_object *self, PyObject *arguments) {
    double timeout = 0;
    if (!PyArg_ParseTuple(arguments, "d", &timeout)) return NULL;
    stream_state *state = state_of(self);
    if (!state) return NULL;
    swm_error error;
    swm_status status = SWM_OK;
    void *data = NULL;
    int64_t bytes = 0;
    CALL_LIBRARY(state, status = swm_stream_borrow(state->stream, &data, &bytes, timeout, &error));
    return status == SWM_OK ? lend_memory(state->owner, data, bytes) : outcome(status, &error);
}

static PyObject *wait_for(stream_object *self, PyObject *arguments) {
    unsigned events = 0;
    double timeout = 0;
    if (!PyArg_ParseTuple(arguments, "Id", &events, &timeout)) return NULL;
    stream_state *state = state_of(self);
    if (!state) return NULL;
    swm_error error;
    swm_status status = SWM_OK;
    CALL_LIBRARY(state, status = swm_stream_wait(state->stream, events, timeout, &error));
    return outcome(status, &error);
}

static PyObject *gap(stream_object *self, PyObject *arguments) {
    int64_t records = 0;
    if (!PyArg_ParseTuple(arguments, "L", &records)) return NULL;
    stream_state *state = state_of(self);
    if (!state) return NULL;
    swm_error error;
    return none_or_raise(swm_stream_gap(state->stream, records, &error), &error);
}

static PyObject *reset(stream_object *self, PyObject *arguments) {
    int output = 0;
    if (!PyArg_ParseTuple(arguments, "i", &output)) return NULL;
    stream_state *state = state_of(self);
    if (!state) return NULL;
    swm_error error;
    return none_or_raise(swm_stream_reset(state->stream, output, &error), &error);
}

static PyObject *finish(stream_object *self, PyObject *Py_UNUSED(nothing)) {
    const stream_state *state = state_of(self);
    if (!state) return NULL;
    swm_error error;
    const swm_status status = swm_stream_finish(state->stream, &error);
    self->is_finished |= status == SWM_OK;
    return none_or_raise(status, &error);
}

/* Fills the list `report`. A value that it returned could be lost to Ctrl-C. */
static PyObject *read_results(stream_object *self, PyObject *arguments) {
    int output = 0;
    const view_object *view = NULL;
    PyObject *report = NULL;
    if (!PyArg_ParseTuple(arguments, "iO!O!", &output, view_class, &view, &PyList_Type, &report))
        return NULL;
    stream_state *state = state_of(self);
    if (!state) return NULL;
    swm_buffer buffer = view_as_buffer(view, swm_plan_output(state->plan, output));
    swm_batch batch = {0};
    swm_error error;
    swm_status status = SWM_OK;
    CALL_LIBRARY(state, status = swm_stream_read(state->stream, output, &buffer, &batch, &error));
    if (status != SWM_OK) return raise_error(&error);
    PyObject *counts =
        tuple_of((int64_t[]){buffer.records, batch.first, batch.terms, batch.ended}, 4);
    const bool is_filled = counts && PyList_SetSlice(report, 0, 0, counts) == 0;
    Py_XDECREF(counts);
    return is_filled ? Py_NewRef(Py_None) : NULL;
}

static PyObject *snapshot(stream_object *self, PyObject *arguments) {
    int output = 0;
    const view_object *view = NULL, *terms = NULL;
    if (!PyArg_ParseTuple(arguments, "iO!O!", &output, view_class, &view, view_class, &terms))
        return NULL;
    stream_state *state = state_of(self);
    if (!state) return NULL;
    swm_buffer buffer = view_as_buffer(view, swm_plan_output(state->plan, output));
    swm_error error;
    swm_status status = SWM_OK;
    CALL_LIBRARY(state, status = swm_stream_snapshot(state->stream, output, &buffer,
                                                     (int64_t *)terms->data, &error));
    return none_or_raise(status, &error);
}

static PyObject *counters(stream_object *self, PyObject *Py_UNUSED(nothing)) {
    if (self->state) swm_stream_counters(self->state->stream, &self->counters);
    const swm_counters now = self->counters;
    return Py_BuildValue("LLLLLLLd", now.buffers_pushed, now.buffers_released, now.records_in,
                         now.records_lost, now.records_left_over, now.bytes_left_over,
                         now.values_outside, now.longest_hold);
}

static PyObject *get_held(stream_object *self, void *Py_UNUSED(closure)) {
    const stream_state *state = state_of(self);
    return state ? Py_NewRef(state->held) : NULL;
}

static PyObject *get_is_finished(stream_object *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(self->is_finished);
}

static PyGetSetDef properties[] = {
    {.name = "held", .get = (getter)get_held},
    {.name = "is_finished", .get = (getter)get_is_finished},
    {0},
};

static PyMethodDef methods[] = {
    {"push", (PyCFunction)push, METH_VARARGS, NULL},
    {"borrow", (PyCFunction)borrow, METH_VARARGS, NULL},
    {"wait", (PyCFunction)wait_for, METH_VARARGS, NULL},
    {"gap", (PyCFunction)gap, METH_VARARGS, NULL},
    {"reset", (PyCFunction)reset, METH_VARARGS, NULL},
    {"finish", (PyCFunction)finish, METH_NOARGS, NULL},
    {"read", (PyCFunction)read_results, METH_VARARGS, NULL},
    {"snapshot", (PyCFunction)snapshot, METH_VARARGS, NULL},
    {"close", (PyCFunction)close_stream, METH_NOARGS, NULL},
    {"counters", (PyCFunction)counters, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, destroy_stream},   {Py_tp_traverse, traverse_stream},
    {Py_tp_finalize, finalize_stream}, {Py_tp_getset, properties},
    {Py_tp_methods, methods},          {0},
};

PyType_Spec stream_spec = {"sweepmill._core.Stream", sizeof(stream_object), 0,
                           PRIVATE_CLASS | Py_TPFLAGS_HAVE_GC, slots};
