/* What the files of doad._native share. The module moves arguments, and doad's Python the rest. */
#ifndef PYTHON_NATIVE_H
#define PYTHON_NATIVE_H

/* Buffers joined the stable ABI in Python 3.11. */
#include <patchlevel.h>
#if PY_VERSION_HEX >= 0x030B0000
#define Py_LIMITED_API 0x030B0000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <doad.h>
#include <string.h>

/* Frames, and the holds on the objects behind them. Starts as zeros. */
typedef struct {
    doad_frames frames;
    int64_t strides[3];
    Py_buffer samples, labels;
} held_frames;

/* `samples` has a buffer, or is a DLPack capsule that the caller keeps. `labels` may be None.
 * With `averaged` above 0 they are covariances. Returns false with an exception set. */
bool hold_frames(held_frames *self, PyObject *samples, PyObject *labels, unsigned averaged);
void release_frames(held_frames *self);

/* Sets the exception that suits the error, unless one is set, and returns NULL. */
PyObject *raise_error(const doad_error *error);

extern PyMethodDef finder_functions[], client_functions[];

#endif
