/* The module sweepmill._core: its functions, and failures as exceptions. */
#include "extension.h"

#include "system/threads.h"

PyTypeObject *view_class, *memory_class, *plan_class, *stream_class, *parts_class;

static PyObject *exception_for(swm_status status) {
    switch (status) {
    case SWM_ERROR_ARGUMENT:
    case SWM_ERROR_PIPELINE:
    case SWM_ERROR_BUDGET:
    case SWM_ERROR_DATA: return PyExc_ValueError;
    case SWM_ERROR_MEMORY: return PyExc_MemoryError;
    default: return PyExc_RuntimeError;
    }
}

PyObject *raise_error(const swm_error *error) {
    return PyErr_Format(exception_for(error->status), "%s", error->message);
}

PyObject *none_or_raise(swm_status status, const swm_error *error) {
    return status == SWM_OK ? Py_NewRef(Py_None) : raise_error(error);
}

void free_object(PyObject *self) {
    PyTypeObject *class = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(class);
}

int as_pointer(PyObject *number, void *pointer) {
    *(void **)pointer = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

PyObject *tuple_of(const int64_t *numbers, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

bool was_interrupted(void *user) {
    enum { MILLISECONDS_BETWEEN_LOOKS = 50 };
    signal_watch *watch = user;
    const int64_t now = (int64_t)(swm_now() * 1000);
    if (now < watch->next_look) return false;
    const bool has_just_begun = watch->next_look == 0;
    watch->next_look = now + MILLISECONDS_BETWEEN_LOOKS;
    if (has_just_begun) return false;
    PyEval_RestoreThread(watch->thread);
    const bool interrupted = PyErr_CheckSignals() < 0;
    watch->thread = PyEval_SaveThread();
    return interrupted;
}

static PyObject *stage(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int index = 0;
    if (!PyArg_ParseTuple(arguments, "i", &index)) return NULL;
    const swm_stage_info *info = swm_stage(index);
    if (!info) Py_RETURN_NONE;
    return Py_BuildValue("ss", info->name, info->usage);
}

static PyObject *parse_type(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &name)) return NULL;
    swm_error error;
    swm_type type = SWM_U8;
    bool big_endian = false;
    if (swm_type_parse(name, &type, &big_endian, &error) != SWM_OK) return raise_error(&error);
    return Py_BuildValue("iN", type, PyBool_FromLong(big_endian));
}

static PyObject *parse_device(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &name)) return NULL;
    swm_error error;
    int device = 0;
    if (swm_device_parse(name, &device, &error) != SWM_OK) return raise_error(&error);
    return PyLong_FromLong(device);
}

static PyObject *parse_unit(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &name)) return NULL;
    swm_error error;
    swm_unit unit = SWM_NO_UNIT;
    double factor = 1;
    if (swm_unit_parse(name, &unit, &factor, &error) != SWM_OK) return raise_error(&error);
    return Py_BuildValue("id", unit, factor);
}

static PyObject *parse_step(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &text)) return NULL;
    swm_error error;
    swm_ruler ruler;
    if (swm_ruler_parse(text, &ruler, &error) != SWM_OK) return raise_error(&error);
    return Py_BuildValue("id", ruler.unit, ruler.step);
}

static PyObject *describe_devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    char text[16384];
    WITHOUT_GIL(swm_describe_devices(text, sizeof text));
    return PyUnicode_DecodeFSDefault(text);
}

static PyObject *wait_for_stream(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int gpu = 0;
    void *stream = NULL;
    if (!PyArg_ParseTuple(arguments, "iO&", &gpu, as_pointer, &stream)) return NULL;
    swm_error error;
    swm_status status = SWM_OK;
    WITHOUT_GIL(status = swm_device_wait(gpu, stream, &error));
    return none_or_raise(status, &error);
}

static PyObject *order_streams(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int gpu = 0;
    void *earlier = NULL, *later = NULL;
    if (!PyArg_ParseTuple(arguments, "iO&O&", &gpu, as_pointer, &earlier, as_pointer, &later))
        return NULL;
    swm_error error;
    swm_status status = SWM_OK;
    if (earlier != later) WITHOUT_GIL(status = swm_device_order(gpu, earlier, later, &error));
    return none_or_raise(status, &error);
}

static PyMethodDef functions[] = {
    {"view", make_view, METH_O, NULL},
    {"allocate", allocate_memory, METH_VARARGS, NULL},
    {"layout", make_layout, METH_VARARGS, NULL},
    {"framed_layout", frame_layout, METH_VARARGS, NULL},
    {"plan", make_plan, METH_VARARGS, NULL},
    {"parts", make_parts, METH_VARARGS, NULL},
    {"stage", stage, METH_VARARGS, NULL},
    {"parse_type", parse_type, METH_VARARGS, NULL},
    {"parse_device", parse_device, METH_VARARGS, NULL},
    {"parse_unit", parse_unit, METH_VARARGS, NULL},
    {"parse_step", parse_step, METH_VARARGS, NULL},
    {"describe_devices", describe_devices, METH_NOARGS, NULL},
    {"wait", wait_for_stream, METH_VARARGS, NULL},
    {"order", order_streams, METH_VARARGS, NULL},
    {0},
};

static bool add_class(PyObject *module, PyType_Spec *spec, PyTypeObject **class) {
    *class = (PyTypeObject *)PyType_FromSpec(spec);
    return *class && PyModule_AddType(module, *class) == 0;
}

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "sweepmill._core",
                                     .m_size = -1, .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && add_class(module, &view_spec, &view_class) &&
        add_class(module, &memory_spec, &memory_class) &&
        add_class(module, &plan_spec, &plan_class) &&
        add_class(module, &stream_spec, &stream_class) &&
        add_class(module, &parts_spec, &parts_class) &&
        PyModule_AddStringConstant(module, "version", swm_version()) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
