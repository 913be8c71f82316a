/* The library's memory, for Python: on the host as a buffer, on a GPU through DLPack. */
#include "dlpack.h"
#include "extension.h"

#include <stdlib.h>

typedef struct memory_object {
    PyObject ob_base;
    PyObject *owner; /* NULL if the memory is this object's to free */
    void *data;
    int64_t bytes;
    int where;
} memory_object;

static PyObject *wrap_memory(PyObject *owner, void *data, int64_t bytes, int where) {
    memory_object *memory = PyObject_New(memory_object, memory_class);
    if (memory) *memory = (memory_object){memory->ob_base, Py_XNewRef(owner), data, bytes, where};
    return (PyObject *)memory;
}

PyObject *lend_memory(PyObject *owner, void *data, int64_t bytes) {
    return wrap_memory(owner, data, bytes, ON_HOST);
}

PyObject *allocate_memory(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int where = 0;
    long long bytes = 0;
    if (!PyArg_ParseTuple(arguments, "iL", &where, &bytes)) return NULL;
    swm_error error;
    swm_status status = SWM_OK;
    void *data = NULL;
    WITHOUT_GIL(status =
                    swm_memory_allocate(where, place_of(where), bytes ? bytes : 1, &data, &error));
    if (status != SWM_OK) return raise_error(&error);
    PyObject *memory = wrap_memory(NULL, data, bytes, where);
    if (!memory) swm_memory_free(where, place_of(where), data);
    return memory;
}

static void destroy_memory(memory_object *memory) {
    if (!memory->owner)
        WITHOUT_GIL(swm_memory_free(memory->where, place_of(memory->where), memory->data));
    Py_XDECREF(memory->owner);
    free_object((PyObject *)memory);
}

static int get_buffer(memory_object *memory, Py_buffer *buffer, int flags) {
    if (memory->where < 0)
        return PyBuffer_FillInfo(buffer, (PyObject *)memory, memory->data, memory->bytes, 0, flags);
    PyErr_SetString(PyExc_BufferError, "the memory is on a GPU");
    return -1;
}

typedef struct exported {
    dlpack_managed managed;
    int64_t lengths[3], strides[3];
} exported;

/* A consumer may call this on any thread, even after Python has ended. */
static void delete_exported(dlpack_managed *managed) {
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)managed->context);
        PyGILState_Release(state);
    }
    free(managed);
}

/* A consumer that takes over the tensor renames the capsule. */
static void destroy_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, DLPACK_CAPSULE))
        delete_exported(PyCapsule_GetPointer(capsule, DLPACK_CAPSULE));
}

static PyObject *export_array(memory_object *memory, PyObject *arguments) {
    exported *array = calloc(1, sizeof *array);
    if (!array) return PyErr_NoMemory();
    swm_type type = SWM_U8;
    int64_t *lengths = array->lengths;
    if (!PyArg_ParseTuple(arguments, "i|LLL", &type, lengths, lengths + 1, lengths + 2)) {
        free(array);
        return NULL;
    }
    const int dimensions = (int)PyTuple_Size(arguments) - 1;
    int64_t stride = 1;
    for (int axis = dimensions - 1; axis >= 0; stride *= lengths[axis--])
        array->strides[axis] = stride;
    const bool on_gpu = memory->where >= 0;
    const dlpack_tensor tensor = {.data = memory->data,
                                  .device_type = on_gpu ? DLPACK_CUDA : DLPACK_CPU,
                                  .device_id = on_gpu ? memory->where : 0,
                                  .ndim = dimensions,
                                  .code = dlpack_code_of(type),
                                  .bits = (uint8_t)swm_type_bits(type),
                                  .lanes = 1,
                                  .shape = lengths,
                                  .strides = array->strides};
    array->managed = (dlpack_managed){tensor, Py_NewRef((PyObject *)memory), delete_exported};
    PyObject *capsule = PyCapsule_New(array, DLPACK_CAPSULE, destroy_capsule);
    if (!capsule) delete_exported(&array->managed);
    return capsule;
}

static PyMethodDef methods[] = {{"export", (PyCFunction)export_array, METH_VARARGS, NULL}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, destroy_memory}, {Py_tp_methods, methods}, {Py_bf_getbuffer, get_buffer}, {0}};

PyType_Spec memory_spec = {"sweepmill._core.Memory", sizeof(memory_object), 0, PRIVATE_CLASS,
                           slots};
