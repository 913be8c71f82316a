/* Layouts, plans, and runs on whole arrays. A layout travels through Python as its bytes. */
#include "extension.h"

#include <string.h>

enum { MOST_OUTPUTS = 32 };

/* ---- Layouts ---- */

static PyObject *layout_bytes(const swm_layout *layout) {
    return PyBytes_FromStringAndSize((const char *)layout, sizeof *layout);
}

PyObject *make_layout(PyObject *Py_UNUSED(module), PyObject *arguments) {
    swm_layout layout;
    memset(&layout, 0, sizeof layout);
    layout.size = sizeof layout;
    swm_shape *shape = &layout.shape;
    int big_endian = 0;
    if (!PyArg_ParseTuple(arguments, "(ip)I(LLL)(LLL)", &shape->type, &big_endian, &shape->axes,
                          &shape->records, &shape->channels, &shape->samples, &layout.record_stride,
                          &layout.channel_stride, &layout.sample_stride))
        return NULL;
    layout.big_endian = big_endian;
    return layout_bytes(&layout);
}

PyObject *frame_layout(PyObject *Py_UNUSED(module), PyObject *arguments) {
    swm_framing framing = SWM_FRAMING_INIT;
    swm_type type = SWM_U8;
    int64_t records = 0, samples = 0, channel_stride = 0;
    int big_endian = 0, planar = 0;
    if (!PyArg_ParseTuple(arguments, "(ip)(LLL)(pLLL)", &type, &big_endian, &records,
                          &framing.channels, &samples, &planar, &framing.header, &framing.footer,
                          &channel_stride))
        return NULL;
    framing.big_endian = big_endian;
    framing.planar = planar;
    /* With a channel stride, each channel's share of a buffer is framed as if it were alone. */
    const int64_t channels = framing.channels;
    if (channel_stride && channels) framing.channels = 1;
    swm_layout layout;
    swm_error error;
    if (swm_layout_framed(type, records, samples, &framing, &layout, &error) != SWM_OK)
        return raise_error(&error);
    if (channel_stride && channels) {
        layout.shape.channels = channels;
        layout.channel_stride = channel_stride * (type == SWM_I12P ? 2 : 1);
    }
    return layout_bytes(&layout);
}

/* ---- Making and describing plans ---- */

/* A binding is a name, a type, the bytes of the values, and whether they came as several rows. */
static bool read_binding(PyObject *item, swm_binding *binding, int *has_rows) {
    PyObject *values = NULL;
    if (!PyArg_ParseTuple(item, "siSp", &binding->name, &binding->type, &values, has_rows))
        return false;
    binding->values = PyBytes_AsString(values);
    binding->length = PyBytes_Size(values) * 8 / swm_type_bits(binding->type);
    return true;
}

static bool read_bindings(PyObject *items, swm_options *options) {
    const Py_ssize_t count = PyTuple_Size(items);
    swm_binding *bindings = PyMem_Calloc((size_t)count, sizeof *bindings);
    if (!bindings) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        int has_rows = 0;
        const bool is_read = read_binding(PyTuple_GetItem(items, i), &bindings[i], &has_rows);
        if (i < 64) options->section_bindings |= (uint64_t)has_rows << i;
        if (is_read) continue;
        PyMem_Free(bindings);
        return false;
    }
    options->bindings = bindings;
    options->binding_count = (size_t)count;
    return true;
}

/* Each item is an axis's place, its ruler, and None or a text for its name and its fault. */
static bool read_axes(PyObject *items, const swm_shape *shape, swm_options *options) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(items); i++) {
        int axis = 0;
        swm_ruler ruler = {0};
        const char *name = NULL, *fault = NULL;
        if (!PyArg_ParseTuple(PyTuple_GetItem(items, i), "iiddzz", &axis, &ruler.unit, &ruler.start,
                              &ruler.step, &name, &fault))
            return false;
        if (axis < 0 || axis > 2 || !(shape->axes >> axis & 1))
            return PyErr_Format(PyExc_ValueError, "steps names the %s, but the input has only %s",
                                axis ? "channels" : "records",
                                shape->axes & SWM_AXIS_RECORDS ? "records and samples" : "samples");
        options->rulers[axis] = ruler;
        options->axis_names[axis] = name;
        options->why_no_ruler[axis] = fault;
    }
    return true;
}

bool read_request(PyObject *arguments, plan_request *request) {
    swm_options *options = &request->options;
    *options = (swm_options)SWM_OPTIONS_INIT;
    int where = 0, has_nodata = 0;
    PyObject *layout = NULL, *axes = NULL, *bindings = NULL;
    if (!PyArg_ParseTuple(arguments, "sSiiLiL(pddd)O!O!", &request->text, &layout, &where,
                          &options->device, &options->memory, &options->threads, &options->chunk,
                          &has_nodata, &options->nodata, &options->scale, &options->offset,
                          &PyTuple_Type, &axes, &PyTuple_Type, &bindings))
        return false;
    options->has_nodata = has_nodata;
    options->is_packed = options->scale != 1 || options->offset != 0;
    if (PyBytes_Size(layout) != sizeof request->layout)
        return PyErr_Format(PyExc_ValueError, "not a layout");
    memcpy(&request->layout, PyBytes_AsString(layout), sizeof request->layout);
    options->input = place_of(where);
    return read_axes(axes, &request->layout.shape, options) && read_bindings(bindings, options);
}

void release_request(plan_request *request) { PyMem_Free((void *)request->options.bindings); }

PyObject *make_plan(PyObject *Py_UNUSED(module), PyObject *arguments) {
    plan_request request;
    if (!read_request(arguments, &request)) return NULL;
    swm_error error;
    swm_status status = SWM_OK;
    swm_plan *plan = NULL;
    WITHOUT_GIL(
        status = swm_plan_create(request.text, &request.layout, &request.options, &plan, &error));
    release_request(&request);
    if (status != SWM_OK) return raise_error(&error);
    plan_object *object = PyObject_New(plan_object, plan_class);
    if (object)
        object->plan = plan;
    else
        swm_plan_destroy(plan);
    return (PyObject *)object;
}

static void destroy_plan(plan_object *self) {
    swm_plan_destroy(self->plan);
    free_object((PyObject *)self);
}

static PyObject *describe_columns(const swm_output *output) {
    PyObject *titles = PyTuple_New(output->columns ? output->shape.samples : 0);
    for (Py_ssize_t i = 0; titles && output->columns && i < output->shape.samples; i++) {
        PyObject *title = PyUnicode_FromString(output->columns[i]);
        if (!title || PyTuple_SetItem(titles, i, title) < 0) Py_CLEAR(titles);
    }
    return titles;
}

static PyObject *describe_axis(const swm_output *output, int axis, swm_grid grid) {
    const swm_ruler ruler = output->rulers[axis];
    return Py_BuildValue("(Idd)(idd)(dd)z", grid.source, grid.origin, grid.step, ruler.unit,
                         ruler.start, ruler.step, output->periods[axis],
                         output->period_starts[axis], output->axis_names[axis]);
}

PyObject *describe_output(const swm_output *output) {
    const swm_shape *shape = &output->shape;
    PyObject *nodata = output->has_nodata ? PyFloat_FromDouble(output->nodata) : Py_NewRef(Py_None);
    return Py_BuildValue("siI(LLL)N(NNN)NN", output->name, shape->type, shape->axes, shape->records,
                         shape->channels, shape->samples, describe_columns(output),
                         describe_axis(output, 0, output->record_grid),
                         describe_axis(output, 1, output->channel_grid),
                         describe_axis(output, 2, output->sample_grid), nodata,
                         PyBool_FromLong(output->holds_codes));
}

static PyObject *output(plan_object *self, PyObject *arguments) {
    int index = 0;
    if (!PyArg_ParseTuple(arguments, "i", &index)) return NULL;
    if (index >= swm_plan_output_count(self->plan)) Py_RETURN_NONE;
    return describe_output(swm_plan_output(self->plan, index));
}

static PyObject *explain(plan_object *self, PyObject *Py_UNUSED(nothing)) {
    return PyUnicode_FromString(swm_plan_explain(self->plan));
}

static PyObject *device(plan_object *self, PyObject *Py_UNUSED(nothing)) {
    return PyLong_FromLong(swm_plan_device(self->plan));
}

static PyObject *size(plan_object *self, PyObject *Py_UNUSED(nothing)) {
    return PyLong_FromLongLong(plan_bytes(self->plan));
}

/* ---- Running ---- */

/* A view, or the address of a dense array that was made for the whole output, beside the input. */
static bool read_room(PyObject *room, const view_object *input, const swm_output *output,
                      swm_buffer *buffer) {
    if (room && PyLong_CheckExact(room)) {
        *buffer = (swm_buffer){.place = input->where >= 0 ? SWM_ON_GPU : SWM_HOST,
                               .capacity = output->shape.records};
        return as_pointer(room, &buffer->data);
    }
    const view_object *view = as_view(room);
    if (view) *buffer = view_as_buffer(view, output);
    return view;
}

/* Takes a CUDA stream, whether to count, the input's view and a list of the outputs' rooms. Gives
 * the records left over, the values outside histograms, and each output's records; for a peak table
 * that did not fit, those that it needs. */
static PyObject *run(plan_object *self, PyObject *const *arguments, Py_ssize_t count) {
    swm_run_options options = SWM_RUN_OPTIONS_INIT;
    swm_counters counters = SWM_COUNTERS_INIT;
    const view_object *input = as_view(count == 4 ? arguments[2] : NULL);
    if (!input || !as_pointer(arguments[0], &options.cuda_stream)) return NULL;
    if (arguments[1] == Py_True) options.counters = &counters;
    const int outputs = swm_plan_output_count(self->plan);
    swm_buffer buffers[MOST_OUTPUTS];
    for (int i = 0; i < outputs; i++)
        if (!read_room(PyList_GetItem(arguments[3], i), input, swm_plan_output(self->plan, i),
                       &buffers[i]))
            return NULL;

    swm_error error;
    signal_watch watch = {PyEval_SaveThread(), 0};
    options.cancelled = was_interrupted;
    options.user = &watch;
    const swm_status status = swm_run(self->plan, input->data, buffers, &options, &error);
    PyEval_RestoreThread(watch.thread);
    if (PyErr_Occurred()) return NULL;
    if (status != SWM_OK && status != SWM_FULL) return raise_error(&error);

    int64_t counts[2 + MOST_OUTPUTS] = {counters.records_left_over, counters.values_outside};
    for (int i = 0; i < outputs; i++) counts[2 + i] = buffers[i].records;
    return tuple_of(counts, 2 + outputs);
}

static PyMethodDef methods[] = {
    {"run", (PyCFunction)(void (*)(void))run, METH_FASTCALL, NULL},
    {"open", open_stream, METH_VARARGS, NULL},
    {"output", (PyCFunction)output, METH_VARARGS, NULL},
    {"explain", (PyCFunction)explain, METH_NOARGS, NULL},
    {"device", (PyCFunction)device, METH_NOARGS, NULL},
    {"size", (PyCFunction)size, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, destroy_plan}, {Py_tp_methods, methods}, {0}};

PyType_Spec plan_spec = {"sweepmill._core.Plan", sizeof(plan_object), 0, PRIVATE_CLASS, slots};
