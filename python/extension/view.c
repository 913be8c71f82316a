/* Reads where an array's values lie, from the buffer protocol or from a DLPack capsule. */
#include "dlpack.h"
#include "extension.h"

#include "api/device.h"

#include <string.h>

static const uint8_t dlpack_codes[] = {
    [SWM_U8] = DLPACK_UINT,      [SWM_I8] = DLPACK_INT,      [SWM_U16] = DLPACK_UINT,
    [SWM_I16] = DLPACK_INT,      [SWM_U32] = DLPACK_UINT,    [SWM_I32] = DLPACK_INT,
    [SWM_I64] = DLPACK_INT,      [SWM_F32] = DLPACK_FLOAT,   [SWM_F64] = DLPACK_FLOAT,
    [SWM_CF32] = DLPACK_COMPLEX, [SWM_CF64] = DLPACK_COMPLEX};

uint8_t dlpack_code_of(swm_type type) { return dlpack_codes[type]; }

static int64_t value_bytes(const view_object *view) { return swm_type_bits(view->type) / 8; }

static bool refuse_type(void) {
    PyErr_SetString(PyExc_TypeError, "unsupported element type");
    return false;
}

static bool set_type(view_object *view, int code, int64_t bits) {
    for (view->type = SWM_U8; view->type <= SWM_CF64; view->type++)
        if (dlpack_codes[view->type] == code && swm_type_bits(view->type) == bits) return true;
    return refuse_type();
}

/* `strides` count units of `unit` bytes; NULL means a dense array. */
static bool set_axes(view_object *view, int dimensions, const int64_t *lengths,
                     const int64_t *strides, int64_t unit) {
    if (dimensions > MOST_DIMENSIONS) {
        PyErr_Format(PyExc_ValueError, "an array of %d dimensions has too many", dimensions);
        return false;
    }
    view->dimensions = dimensions;
    int64_t dense = value_bytes(view);
    for (int axis = dimensions - 1; axis >= 0; axis--) {
        view->lengths[axis] = lengths[axis];
        /* The product wraps on purpose: CuPy divides a negative stride as an unsigned number. */
        const bool matters = strides && lengths[axis] > 1;
        view->strides[axis] = matters ? (int64_t)((uint64_t)strides[axis] * (uint64_t)unit) : dense;
        dense *= lengths[axis];
    }
    return true;
}

/* From a format of the struct module, or -1. */
static int code_of_format(const char *format) {
    if (format[0] == 'Z') return DLPACK_COMPLEX;
    if (strlen(format) != 1) return -1;
    if (strchr("bhilq", format[0])) return DLPACK_INT;
    if (strchr("BHILQ", format[0])) return DLPACK_UINT;
    return strchr("fd", format[0]) ? DLPACK_FLOAT : -1;
}

static bool read_buffer(view_object *view, PyObject *source) {
    Py_buffer *buffer = &view->buffer;
    if (PyObject_GetBuffer(source, buffer, PyBUF_RECORDS_RO) < 0) {
        /* That is how NumPy refuses dates and other types that have no format. */
        return PyErr_ExceptionMatches(PyExc_ValueError) && refuse_type();
    }
    view->data = buffer->buf;
    view->where = ON_HOST;
    view->is_writable = !buffer->readonly;
    view->big_endian = buffer->format[0] == '>' || buffer->format[0] == '!';
    const char *format = buffer->format + strspn(buffer->format, "@=<>!");
    return set_type(view, code_of_format(format), buffer->itemsize * 8) &&
           set_axes(view, buffer->ndim, buffer->shape, buffer->strides, 1);
}

static const dlpack_tensor *open_capsule(view_object *view, PyObject *capsule) {
    view->is_writable = true;
    if (!PyCapsule_IsValid(capsule, DLPACK_VERSIONED_CAPSULE))
        return PyCapsule_GetPointer(capsule, DLPACK_CAPSULE);
    const dlpack_versioned *versioned = PyCapsule_GetPointer(capsule, DLPACK_VERSIONED_CAPSULE);
    if (versioned->major != 1) {
        PyErr_Format(PyExc_BufferError, "DLPack %u is not supported; 1 is", versioned->major);
        return NULL;
    }
    view->is_writable = !(versioned->flags & DLPACK_READ_ONLY);
    view->is_copy = versioned->flags & DLPACK_IS_COPIED;
    return &versioned->tensor;
}

/* DLPack gives managed memory the device 0, whichever GPU allocated it. */
static bool find_gpu(view_object *view) {
    swm_error error;
    swm_status status = SWM_OK;
    WITHOUT_GIL(status = swm_memory_device(view->data, &view->where, &error));
    return status == SWM_OK || raise_error(&error);
}

static bool set_where(view_object *view, const dlpack_tensor *tensor) {
    switch (tensor->device_type) {
    case DLPACK_CPU: view->where = ON_HOST; return true;
    case DLPACK_CUDA_HOST: view->where = ON_PINNED_HOST; return true;
    case DLPACK_CUDA: view->where = tensor->device_id; return true;
    case DLPACK_CUDA_MANAGED:
        view->where = tensor->device_id;
        return view_bytes(view) == 0 || find_gpu(view);
    default:
        PyErr_SetString(PyExc_BufferError, "the array is neither on the host nor on a CUDA GPU");
        return false;
    }
}

/* The capsule is kept rather than consumed, so its own destructor lets go of the array. */
static bool read_capsule(view_object *view, PyObject *capsule) {
    const dlpack_tensor *tensor = open_capsule(view, capsule);
    if (!tensor) return false;
    view->capsule = Py_NewRef(capsule);
    view->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    return set_type(view, tensor->lanes == 1 ? tensor->code : -1, tensor->bits) &&
           set_axes(view, tensor->ndim, tensor->shape, tensor->strides, value_bytes(view)) &&
           set_where(view, tensor);
}

PyObject *make_view(PyObject *Py_UNUSED(module), PyObject *source) {
    view_object *view = (view_object *)PyType_GenericAlloc(view_class, 0);
    if (view && !(PyCapsule_CheckExact(source) ? read_capsule : read_buffer)(view, source))
        Py_CLEAR(view);
    return (PyObject *)view;
}

static void destroy_view(view_object *view) {
    PyBuffer_Release(&view->buffer);
    Py_XDECREF(view->capsule);
    free_object((PyObject *)view);
}

const view_object *as_view(PyObject *object) {
    if (object && Py_IS_TYPE(object, view_class)) return (const view_object *)object;
    PyErr_SetString(PyExc_TypeError, "expected a view of the input and of each output");
    return NULL;
}

int64_t view_bytes(const view_object *view) {
    int64_t bytes = value_bytes(view);
    for (int axis = 0; axis < view->dimensions; axis++) bytes *= view->lengths[axis];
    return bytes;
}

swm_buffer view_as_buffer(const view_object *view, const swm_output *output) {
    const int64_t capacity =
        output->record_bytes ? view_bytes(view) / output->record_bytes : INT64_MAX;
    return (swm_buffer){view->data, place_of(view->where), capacity, 0};
}

/* Padding is zeroed, since the bytes are the key to a cached plan. */
void fill_layout(const view_object *view, swm_layout *layout) {
    const int last = view->dimensions - 1;
    memset(layout, 0, sizeof *layout);
    layout->size = sizeof *layout;
    layout->big_endian = view->big_endian;
    layout->shape.type = view->type;
    layout->shape.axes = SWM_AXIS_SAMPLES;
    layout->shape.records = layout->shape.channels = 1;
    layout->shape.samples = view->lengths[last];
    layout->sample_stride = view->strides[last];
    layout->record_stride = layout->channel_stride = layout->shape.samples * value_bytes(view);
    if (last >= 1) {
        layout->shape.axes |= SWM_AXIS_RECORDS;
        layout->shape.records = view->lengths[0];
        layout->record_stride = view->strides[0];
    }
    if (last == 2) {
        layout->shape.axes |= SWM_AXIS_CHANNELS;
        layout->shape.channels = view->lengths[1];
        layout->channel_stride = view->strides[1];
    }
}

static PyObject *get_layout(view_object *view, void *Py_UNUSED(closure)) {
    if (view->dimensions < 1 || view->dimensions > 3)
        return PyErr_Format(PyExc_ValueError,
                            "the input has %d dimensions; it must be samples, records x samples "
                            "or records x channels x samples",
                            view->dimensions);
    swm_layout layout;
    fill_layout(view, &layout);
    return PyBytes_FromStringAndSize((const char *)&layout, sizeof layout);
}

static PyObject *get_shape(view_object *view, void *Py_UNUSED(closure)) {
    return tuple_of(view->lengths, view->dimensions);
}

static bool is_dense(const view_object *view) {
    int64_t dense = value_bytes(view);
    for (int axis = view->dimensions - 1; axis >= 0; dense *= view->lengths[axis--])
        if (view->strides[axis] != dense) return view_bytes(view) == 0;
    return true;
}

static PyObject *get_is_dense(view_object *view, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(is_dense(view));
}

static PyObject *get_takes_results(view_object *view, void *Py_UNUSED(closure)) {
    const bool is_aligned = (intptr_t)view->data % value_bytes(view) == 0;
    return PyBool_FromLong(is_dense(view) && is_aligned && !view->big_endian && !view->is_copy);
}

/* The addresses [*low, *high) that a view lies within. */
static void find_span(const view_object *view, intptr_t *low, intptr_t *high) {
    *low = (intptr_t)view->data;
    *high = *low + value_bytes(view);
    for (int axis = 0; axis < view->dimensions; axis++)
        *(view->strides[axis] < 0 ? low : high) += view->strides[axis] * (view->lengths[axis] - 1);
}

static PyObject *may_overlap(view_object *view, PyObject *arguments) {
    const view_object *other = NULL;
    if (!PyArg_ParseTuple(arguments, "O!", view_class, &other)) return NULL;
    intptr_t low = 0, high = 0, other_low = 0, other_high = 0;
    find_span(view, &low, &high);
    find_span(other, &other_low, &other_high);
    return PyBool_FromLong(low < other_high && other_low < high);
}

static PyMemberDef members[] = {
    {"type", T_INT, offsetof(view_object, type), READONLY, NULL},
    {"where", T_INT, offsetof(view_object, where), 0, NULL},
    {"big_endian", T_BOOL, offsetof(view_object, big_endian), READONLY, NULL},
    {"is_copy", T_BOOL, offsetof(view_object, is_copy), READONLY, NULL},
    {"is_writable", T_BOOL, offsetof(view_object, is_writable), READONLY, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {.name = "layout", .get = (getter)get_layout},
    {.name = "shape", .get = (getter)get_shape},
    {.name = "is_dense", .get = (getter)get_is_dense},
    {.name = "takes_results", .get = (getter)get_takes_results},
    {0},
};

static PyMethodDef methods[] = {{"may_overlap", (PyCFunction)may_overlap, METH_VARARGS, NULL}, {0}};

static PyType_Slot slots[] = {{Py_tp_dealloc, destroy_view},
                              {Py_tp_members, members},
                              {Py_tp_getset, properties},
                              {Py_tp_methods, methods},
                              {0}};

PyType_Spec view_spec = {"sweepmill._core.View", sizeof(view_object), 0, PRIVATE_CLASS, slots};
