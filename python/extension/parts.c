/* A pipeline as passes that can be cut into parts, for Dask. It has no device until a part runs. */
#include "extension.h"

#include "api/part.h"
#include "plan/bursts.h"
#include "plan/footprint.h"

typedef struct parts_object {
    PyObject ob_base;
    swm_program *program;
    bool is_split;
} parts_object;

PyObject *make_parts(PyObject *Py_UNUSED(module), PyObject *arguments) {
    plan_request request;
    PyObject *given = NULL;
    int may_split = 0;
    if (!PyArg_ParseTuple(arguments, "O!p", &PyTuple_Type, &given, &may_split) ||
        !read_request(given, &request))
        return NULL;
    request.options.split_above = may_split;
    parts_object *self = (parts_object *)PyType_GenericAlloc(parts_class, 0);
    swm_error error;
    if (self && swm_part_program(request.text, &request.layout, &request.options, &self->program,
                                 &error) != SWM_OK) {
        Py_CLEAR(self);
        raise_error(&error);
    }
    if (self)
        self->is_split = self->program->graph.input.shape.samples != request.layout.shape.samples;
    release_request(&request);
    return (PyObject *)self;
}

static void destroy_parts(parts_object *self) {
    swm_program_destroy(self->program);
    free_object((PyObject *)self);
}

/* ---- Converters for "O&" ---- */

static int as_part(PyObject *ranges, void *part) {
    swm_range *along = ((swm_part *)part)->along;
    return PyArg_Parse(ranges, "((LL)(LL)(LL))", &along[0].first, &along[0].stop, &along[1].first,
                       &along[1].stop, &along[2].first, &along[2].stop);
}

/* From the views of slots x bytes and of the terms, which the caller keeps alive. */
static int as_accumulators(PyObject *views, void *accumulators) {
    const view_object *data = NULL, *terms = NULL;
    if (!PyArg_ParseTuple(views, "O!O!", view_class, &data, view_class, &terms)) return 0;
    *(swm_accumulators *)accumulators =
        (swm_accumulators){data->data, (int64_t *)terms->data, data->lengths[0], data->lengths[1]};
    return 1;
}

/* ---- Planning ---- */

static PyObject *output(parts_object *self, PyObject *arguments) {
    int index = 0;
    if (!PyArg_ParseTuple(arguments, "i", &index)) return NULL;
    if (index >= self->program->graph.output_count) Py_RETURN_NONE;
    return describe_output(&self->program->graph.outputs[index]);
}

/* Of an output, or for -1 of the input. */
static PyObject *is_split(parts_object *self, PyObject *arguments) {
    int index = 0;
    if (!PyArg_ParseTuple(arguments, "i", &index)) return NULL;
    return PyBool_FromLong(index < 0 ? self->is_split
                                     : self->program->graph.outputs[index].is_split);
}

static PyObject *size(parts_object *self, PyObject *Py_UNUSED(nothing)) {
    return PyLong_FromLongLong(program_bytes(self->program));
}

static PyObject *describe_pass(parts_object *self, PyObject *arguments) {
    int index = 0;
    if (!PyArg_ParseTuple(arguments, "i", &index)) return NULL;
    if (index >= self->program->pass_count) Py_RETURN_NONE;
    const swm_pass *pass = &self->program->passes[index];
    int64_t totals[SWM_AXES], least[SWM_AXES], guides[SWM_AXES];
    for (int axis = 0; axis < SWM_AXES; axis++) {
        totals[axis] = swm_part_total(pass, axis);
        least[axis] = swm_part_least(pass, axis);
        guides[axis] = swm_part_guide(pass, axis);
    }
    /* The samples after the last frame of a split record are not records to the caller. */
    const int64_t left_over =
        self->is_split && swm_pass_reshapes(pass) ? 0 : swm_pass_left_over(pass, pass->records);
    return Py_BuildValue("NNNL", tuple_of(totals, SWM_AXES), tuple_of(least, SWM_AXES),
                         tuple_of(guides, SWM_AXES), left_over);
}

static PyObject *describe_input(parts_object *self, PyObject *arguments) {
    int pass = 0, index = 0;
    if (!PyArg_ParseTuple(arguments, "ii", &pass, &index)) return NULL;
    if (index >= self->program->passes[pass].input_count) Py_RETURN_NONE;
    const swm_input *input = &self->program->passes[pass].inputs[index];
    return Py_BuildValue("iN", input->source, PyBool_FromLong(input->is_transposed));
}

static PyObject *describe_sink(parts_object *self, PyObject *arguments) {
    int pass = 0, index = 0;
    if (!PyArg_ParseTuple(arguments, "ii", &pass, &index)) return NULL;
    if (index >= self->program->passes[pass].sink_count) Py_RETURN_NONE;
    const swm_sink *sink = &self->program->passes[pass].sinks[index];
    const swm_shape *shape = &sink->result;
    return Py_BuildValue("iii(LLL)L", sink->output, sink->source, shape->type, shape->records,
                         shape->channels, shape->samples, swm_slot_records(sink));
}

/* 0 unless the pass finds bursts. */
static PyObject *burst_state_bytes(parts_object *self, PyObject *arguments) {
    int index = 0;
    if (!PyArg_ParseTuple(arguments, "i", &index)) return NULL;
    const swm_pass *pass = &self->program->passes[index];
    return PyLong_FromLongLong(swm_sink_finds_bursts(&pass->sinks[0]) ? swm_burst_state_bytes(pass)
                                                                      : 0);
}

/* For each value of a row. */
static PyObject *carry_bytes(parts_object *self, PyObject *arguments) {
    int index = 0;
    if (!PyArg_ParseTuple(arguments, "i", &index)) return NULL;
    return PyLong_FromLongLong(
        swm_operator_along(&self->program->passes[index], SWM_RECORDS)->footprint.carry_bytes);
}

static PyObject *cut(parts_object *self, PyObject *arguments) {
    int pass = 0;
    int axis = SWM_RECORDS;
    int64_t index = 0;
    if (!PyArg_ParseTuple(arguments, "iiL", &pass, &axis, &index)) return NULL;
    return PyLong_FromLongLong(swm_part_cut(&self->program->passes[pass], axis, index));
}

static PyObject *reach(parts_object *self, PyObject *arguments) {
    int index = 0, input = 0;
    int axis = SWM_RECORDS;
    swm_range range = {0, 0};
    if (!PyArg_ParseTuple(arguments, "iii(LL)", &index, &input, &axis, &range.first, &range.stop))
        return NULL;
    const swm_pass *pass = &self->program->passes[index];
    range = swm_part_reach(pass, &pass->inputs[input], axis, range);
    return Py_BuildValue("LL", range.first, range.stop);
}

static PyObject *results(parts_object *self, PyObject *arguments) {
    int index = 0, sink = 0;
    swm_part part;
    if (!PyArg_ParseTuple(arguments, "iiO&", &index, &sink, as_part, &part)) return NULL;
    const swm_pass *pass = &self->program->passes[index];
    swm_range along[SWM_AXES];
    for (int axis = 0; axis < SWM_AXES; axis++)
        along[axis] = swm_part_results(pass, &pass->sinks[sink], axis, part.along[axis]);
    return Py_BuildValue("((LL)(LL)(LL))L", along[0].first, along[0].stop, along[1].first,
                         along[1].stop, along[2].first, along[2].stop,
                         swm_part_slot_bytes(pass, &pass->sinks[sink], &part));
}

/* ---- Running ---- */

static bool read_input(PyObject *item, const swm_input *input, swm_part_input *given) {
    const view_object *view = as_view(item);
    if (!view) return false;
    if (view->type != input->encoding || view->big_endian != input->big_endian)
        return PyErr_Format(PyExc_TypeError, "a chunk is not of the dtype that its array declares");
    given->data = view->data;
    given->place = place_of(view->where);
    fill_layout(view, &given->layout);
    return true;
}

/* From the view of the results or the accumulators, and the view of the terms, or None. */
static bool read_output(PyObject *views, swm_part_output *output) {
    const view_object *data = NULL;
    PyObject *terms = NULL;
    if (!views || !PyArg_ParseTuple(views, "O!O", view_class, &data, &terms)) return false;
    output->buffer = (swm_buffer){data->data, place_of(data->where), data->lengths[0], 0};
    if (Py_IS_TYPE(terms, view_class)) output->terms = (int64_t *)((view_object *)terms)->data;
    return true;
}

/* Gives the length of a peak table. A state of bursts may follow that table among the outputs.
 * With a carry and no outputs, it writes the part's summary to the carry. */
static PyObject *run(parts_object *self, PyObject *arguments) {
    swm_part_call call = {0};
    int pass = 0;
    PyObject *inputs = NULL, *outputs = NULL, *carry = NULL;
    if (!PyArg_ParseTuple(arguments, "iO&O!O!iiO&O", &pass, as_part, &call.part, &PyList_Type,
                          &inputs, &PyList_Type, &outputs, &call.device, &call.threads, as_pointer,
                          &call.cuda_stream, &carry))
        return NULL;
    call.pass = &self->program->passes[pass];
    call.carry = Py_IS_TYPE(carry, view_class) ? ((view_object *)carry)->data : NULL;
    call.summarises = call.carry && PyList_Size(outputs) == 0;
    for (int i = 0; i < call.pass->input_count; i++)
        if (!read_input(PyList_GetItem(inputs, i), &call.pass->inputs[i], &call.inputs[i]))
            return NULL;
    for (int s = 0; s < call.pass->sink_count && !call.summarises; s++)
        if (!read_output(PyList_GetItem(outputs, s), &call.outputs[s])) return NULL;
    if (swm_sink_finds_bursts(&call.pass->sinks[0]) && PyList_Size(outputs) > 1 &&
        !read_output(PyList_GetItem(outputs, 1), &call.bursts))
        return NULL;
    swm_error error;
    signal_watch watch = {PyEval_SaveThread(), 0};
    call.interruption = (swm_interruption){was_interrupted, &watch};
    const swm_status status = swm_part_run(&call, &error);
    PyEval_RestoreThread(watch.thread);
    if (PyErr_Occurred()) return NULL;
    if (status != SWM_OK) return raise_error(&error);
    return PyLong_FromLongLong(call.outputs[0].buffer.records);
}

/* Makes the summary of so many rows into the carry after them. */
static PyObject *chain(parts_object *self, PyObject *arguments) {
    int pass = 0;
    const view_object *before = NULL, *summary = NULL;
    int64_t rows = 0;
    if (!PyArg_ParseTuple(arguments, "iO!O!L", &pass, view_class, &before, view_class, &summary,
                          &rows))
        return NULL;
    const swm_operator *op = swm_operator_along(&self->program->passes[pass], SWM_RECORDS);
    WITHOUT_GIL(op->is->chain(op, before->data, summary->data, summary->lengths[0], rows));
    Py_RETURN_NONE;
}

static PyObject *merge(parts_object *self, PyObject *arguments) {
    int pass = 0, sink = 0;
    swm_accumulators into, from;
    if (!PyArg_ParseTuple(arguments, "iiO&O&", &pass, &sink, as_accumulators, &into,
                          as_accumulators, &from))
        return NULL;
    WITHOUT_GIL(swm_part_merge(&self->program->passes[pass].sinks[sink], &into, &from));
    Py_RETURN_NONE;
}

static PyObject *finish(parts_object *self, PyObject *arguments) {
    int pass = 0, index = 0;
    swm_accumulators accumulators;
    const view_object *into = NULL;
    if (!PyArg_ParseTuple(arguments, "iiO&O!", &pass, &index, as_accumulators, &accumulators,
                          view_class, &into))
        return NULL;
    const swm_sink *sink = &self->program->passes[pass].sinks[index];
    const int64_t values = swm_slot_records(sink) * into->lengths[1] * into->lengths[2];
    swm_error error;
    swm_status status = SWM_OK;
    WITHOUT_GIL(status = swm_part_finish(sink, &accumulators, values, into->data, &error));
    return none_or_raise(status, &error);
}

static PyMethodDef methods[] = {
    {"output", (PyCFunction)output, METH_VARARGS, NULL},
    {"is_split", (PyCFunction)is_split, METH_VARARGS, NULL},
    {"size", (PyCFunction)size, METH_NOARGS, NULL},
    {"describe_pass", (PyCFunction)describe_pass, METH_VARARGS, NULL},
    {"describe_input", (PyCFunction)describe_input, METH_VARARGS, NULL},
    {"describe_sink", (PyCFunction)describe_sink, METH_VARARGS, NULL},
    {"burst_state_bytes", (PyCFunction)burst_state_bytes, METH_VARARGS, NULL},
    {"carry_bytes", (PyCFunction)carry_bytes, METH_VARARGS, NULL},
    {"chain", (PyCFunction)chain, METH_VARARGS, NULL},
    {"cut", (PyCFunction)cut, METH_VARARGS, NULL},
    {"reach", (PyCFunction)reach, METH_VARARGS, NULL},
    {"results", (PyCFunction)results, METH_VARARGS, NULL},
    {"run", (PyCFunction)run, METH_VARARGS, NULL},
    {"merge", (PyCFunction)merge, METH_VARARGS, NULL},
    {"finish", (PyCFunction)finish, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, destroy_parts}, {Py_tp_methods, methods}, {0}};

PyType_Spec parts_spec = {"sweepmill._core.Parts", sizeof(parts_object), 0, PRIVATE_CLASS, slots};
