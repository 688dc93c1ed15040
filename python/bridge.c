/* What ctypes cannot do safely: DLPack's capsules, whose deleters may run on any thread, and
 * callbacks, whose exceptions it would swallow. */
#define Py_LIMITED_API 0x030b0000
#include <Python.h>

#include <stdlib.h>
#include <string.h>

#include <tern/simulation.h>

/* The layout that version 1 of the DLPack standard prescribes. */
typedef struct dl_tensor {
    void *data;
    int32_t device_kind, device;
    int32_t rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t offset;
} dl_tensor;

typedef struct dl_plain {
    dl_tensor tensor;
    void *manager;
    void (*deleter)(struct dl_plain *);
} dl_plain;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dl_versioned *);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

enum { DL_READ_ONLY = 1, DL_COPIED = 2, MAX_RANK = 2 };
static const char plain_name[] = "dltensor", versioned_name[] = "dltensor_versioned";

typedef struct exported {
    dl_plain plain;
    dl_versioned versioned;
    int64_t shape[MAX_RANK], strides[MAX_RANK];
    PyObject *owner;
} exported;

static void release(exported *e)
{
    if (Py_IsInitialized()) {
        const PyGILState_STATE lock = PyGILState_Ensure();
        Py_DECREF(e->owner);
        PyGILState_Release(lock);
    }
    free(e);
}

static void release_plain(dl_plain *self)
{
    release(self->manager);
}

static void release_versioned(dl_versioned *self)
{
    release(self->manager);
}

/* A consumer renames the capsule, and calls the deleter itself. */
static void drop_capsule(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, plain_name))
        release_plain(PyCapsule_GetPointer(capsule, plain_name));
    else if (PyCapsule_IsValid(capsule, versioned_name))
        release_versioned(PyCapsule_GetPointer(capsule, versioned_name));
}

static PyObject *export_array(PyObject *module, PyObject *arguments)
{
    (void)module;
    dl_tensor t = {.lanes = 1};
    unsigned long long address = 0;
    long long rows = 0, columns = 0;
    PyObject *owner = NULL;
    int versioned = 0;
    if (!PyArg_ParseTuple(arguments, "K(ii)(bb)iLLOp", &address, &t.device_kind, &t.device, &t.code,
                          &t.bits, &t.rank, &rows, &columns, &owner, &versioned))
        return NULL;
    exported *e = malloc(sizeof *e);
    if (!e)
        return PyErr_NoMemory();
    memcpy(&t.data, &address, sizeof t.data);
    t.shape = e->shape, t.strides = e->strides;
    *e = (exported){{t, e, release_plain},
                    {1, 0, e, release_versioned, 0, t},
                    {rows, columns},
                    {columns, 1},
                    Py_NewRef(owner)};
    PyObject *capsule = versioned ? PyCapsule_New(&e->versioned, versioned_name, drop_capsule)
                                  : PyCapsule_New(&e->plain, plain_name, drop_capsule);
    if (!capsule)
        release(e);
    return capsule;
}

/* The capsule stays unconsumed, so the memory lives as long as it does. */
static PyObject *describe(PyObject *module, PyObject *capsule)
{
    (void)module;
    const bool versioned = PyCapsule_IsValid(capsule, versioned_name);
    const void *managed = PyCapsule_GetPointer(capsule, versioned ? versioned_name : plain_name);
    if (!managed)
        return NULL;
    const dl_versioned *v = versioned ? managed : NULL;
    if (v && v->major != 1)
        return PyErr_Format(PyExc_BufferError, "DLPack version %u is not known", v->major);
    const dl_tensor *t = v ? &v->tensor : &((const dl_plain *)managed)->tensor;
    PyObject *shape = PyTuple_New(t->rank);
    bool dense = true;
    int64_t size = 1;
    for (int32_t k = t->rank - 1; shape && k >= 0; size *= t->shape[k--]) {
        dense &= !t->strides || t->shape[k] == 1 || t->strides[k] == size;
        PyObject *length = PyLong_FromLongLong(t->shape[k]);
        if (!length || PyTuple_SetItem(shape, k, length) != 0)
            Py_CLEAR(shape);
    }
    const bool writable = !v || !(v->flags & (DL_READ_ONLY | DL_COPIED));
    return Py_BuildValue("K(ii)Nii", (unsigned long long)(uintptr_t)t->data + t->offset, t->code,
                         t->bits * t->lanes, shape, dense || size == 0, writable);
}

/* `data` is a list of a callable and of the exception that it last raised. One that asks the
 * program to end, such as KeyboardInterrupt, is never replaced. */
static tern_status call_python(void *data, const tern_force_call *call)
{
    const PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *earlier = PyList_GetItem(data, 1), *result = NULL;
    if (earlier == Py_None || PyErr_GivenExceptionMatches(earlier, PyExc_Exception))
        result = PyObject_CallFunction(PyList_GetItem(data, 0), "LdOK", (long long)call->step,
                                       call->time, call->needs_energy ? Py_True : Py_False,
                                       (unsigned long long)(uintptr_t)call);
    if (PyErr_Occurred()) {
        PyObject *kind = NULL, *exception = NULL, *trace = NULL;
        PyErr_Fetch(&kind, &exception, &trace);
        PyErr_NormalizeException(&kind, &exception, &trace);
        if (trace)
            PyException_SetTraceback(exception, trace);
        PyList_SetItem(data, 1, exception);
        Py_XDECREF(kind);
        Py_XDECREF(trace);
    }
    const tern_status status = result ? TERN_OK : TERN_ERR_ARGUMENT;
    Py_XDECREF(result);
    PyGILState_Release(lock);
    return status;
}

static PyObject *force_callback(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    return PyLong_FromUnsignedLongLong((uintptr_t)call_python);
}

PyMODINIT_FUNC PyInit__bridge(void) /* NOLINT(bugprone-reserved-identifier) */
{
    static PyMethodDef functions[] = {{"export", export_array, METH_VARARGS, NULL},
                                      {"describe", describe, METH_O, NULL},
                                      {"force_callback", force_callback, METH_NOARGS, NULL},
                                      {NULL, NULL, 0, NULL}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_bridge",
                                 .m_methods = functions};
    return PyModule_Create(&module);
}
