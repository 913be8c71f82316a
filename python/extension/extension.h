/* What the files of sweepmill._core share. python/sweepmill/_core.pyi describes it for Python. */
#ifndef SWM_PYTHON_EXTENSION_H
#define SWM_PYTHON_EXTENSION_H

#include <Python.h>
#include <structmember.h>

#include "sweepmill.h"

/* One wheel serves Python 3.11 and later, whichever built it. Later headers break that in two ways.
 * From 3.13 on, a format with a length, such as y#, fails on earlier versions, so none is used.
 * From 3.12 on, these macros count no reference, and 3.11 would in the end free None. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)

/* ---- module.c ---- */

/* Runs a statement while other Python threads run. */
#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *const saved_ = PyEval_SaveThread();                                         \
        statement;                                                                                 \
        PyEval_RestoreThread(saved_);                                                              \
    } while (0)

/* The flags of a class that only the module's functions make. */
#define PRIVATE_CLASS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION)

extern PyTypeObject *view_class, *memory_class, *plan_class, *stream_class;

/* Both raise the library's failure; the second gives None if there is none. */
PyObject *raise_error(const swm_error *error);
PyObject *none_or_raise(swm_status status, const swm_error *error);
/* The last step of a destructor. */
void free_object(PyObject *self);
/* A converter for "O&", from an integer to a void pointer. */
int as_pointer(PyObject *number, void *pointer);
PyObject *tuple_of(const int64_t *numbers, int count);

/* A run holds no GIL, and takes it back now and then to let Python handle signals. */
typedef struct signal_watch {
    PyThreadState *thread;
    int64_t next_look; /* in milliseconds; 0 before the first block */
} signal_watch;

/* Takes a signal_watch. If it gives true, an exception is set. */
bool was_interrupted(void *user);

/* ---- view.c ---- */

enum { MOST_DIMENSIONS = 8 };

/* Where an array lies: one of these, or the number of a GPU. */
enum { ON_HOST = -1, ON_PINNED_HOST = -2 };

static inline swm_place place_of(int where) {
    return where >= 0 ? SWM_ON_GPU : where == ON_HOST ? SWM_HOST : SWM_PINNED;
}

/* An array of any library, which stays alive and in place as long as this does. */
typedef struct view_object {
    PyObject ob_base;
    Py_buffer buffer;  /* either this has an owner, */
    PyObject *capsule; /* or there is a DLPack capsule */
    char *data;
    swm_type type;
    int where;
    int dimensions;
    bool big_endian, is_writable;
    bool is_copy; /* the array's library gave a copy, so writing here does not change the array */
    int64_t lengths[MOST_DIMENSIONS];
    int64_t strides[MOST_DIMENSIONS]; /* in bytes */
} view_object;

extern PyType_Spec view_spec;
PyObject *make_view(PyObject *module, PyObject *source);
/* The object, if it is a view; else it raises. */
const view_object *as_view(PyObject *object);
int64_t view_bytes(const view_object *view);
/* For a view of 1 to 3 dimensions. */
void fill_layout(const view_object *view, swm_layout *layout);
uint8_t dlpack_code_of(swm_type type);
/* The room that a dense view has for an output's records. */
swm_buffer view_as_buffer(const view_object *view, const swm_output *output);

/* ---- memory.c ---- */

extern PyType_Spec memory_spec;
PyObject *allocate_memory(PyObject *module, PyObject *arguments);
/* Host memory that belongs to `owner`, which it keeps alive. */
PyObject *lend_memory(PyObject *owner, void *data, int64_t bytes);

/* ---- plan.c ---- */

typedef struct plan_object {
    PyObject ob_base;
    swm_plan *plan;
} plan_object;

/* What a plan is made from. It points into the Python objects that it was read from. */
typedef struct plan_request {
    const char *text;
    swm_layout layout;
    swm_options options;
} plan_request;

extern PyType_Spec plan_spec;
PyObject *make_layout(PyObject *module, PyObject *arguments);
PyObject *frame_layout(PyObject *module, PyObject *arguments);
PyObject *make_plan(PyObject *module, PyObject *arguments);
/* After success, the request must be released. */
bool read_request(PyObject *arguments, plan_request *request);
void release_request(plan_request *request);
PyObject *describe_output(const swm_output *output);

/* ---- program.c ---- */

struct swm_program;
int64_t program_bytes(const struct swm_program *program);
/* With its kernels' copies of vectors and weights, on the host or a GPU. */
int64_t plan_bytes(const swm_plan *plan);

/* ---- stream.c ---- */

extern PyType_Spec stream_spec;
PyObject *open_stream(PyObject *plan, PyObject *arguments);

/* ---- parts.c ---- */

extern PyTypeObject *parts_class;
extern PyType_Spec parts_spec;
PyObject *make_parts(PyObject *module, PyObject *arguments);

#endif
