#include "python/native/native.h"

static const char FINDER[] = "doad.finder";
static const char RESULTS[] = "doad.results";

/* Fresh pages would cost a GPU's batch more than its kernels. The GIL guards it. */
static doad_results *spare_results;

static void destroy_finder(PyObject *capsule) {
    doad_finder_destroy(PyCapsule_GetPointer(capsule, FINDER));
}

static void recycle(doad_results *results) {
    doad_results_destroy(spare_results);
    spare_results = results;
}

static void destroy_results(PyObject *capsule) {
    recycle(PyCapsule_GetPointer(capsule, RESULTS));
}

static PyObject *finder_create(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *array;
    doad_finder_options options = {0};
    if (!PyArg_ParseTuple(arguments, "ssii", &array, &options.backend, &options.device,
                          &options.threads)) {
        return NULL;
    }
    doad_error error;
    PyThreadState *state = PyEval_SaveThread();
    doad_finder *finder = doad_finder_create(array, &options, &error);
    PyEval_RestoreThread(state);
    return finder == NULL ? raise_error(&error)
                          : Py_BuildValue("Ns", PyCapsule_New(finder, FINDER, destroy_finder),
                                          doad_finder_backend(finder));
}

static PyObject *estimate_held(doad_finder *finder, const doad_frames *frames) {
    doad_results *results = spare_results != NULL ? spare_results : doad_results_create();
    spare_results = NULL;
    if (results == NULL) {
        return PyErr_NoMemory();
    }
    doad_error error;
    PyThreadState *state = PyEval_SaveThread();
    bool done = doad_finder_estimate(finder, frames, results, &error);
    PyEval_RestoreThread(state);
    if (!done) {
        recycle(results);
        return raise_error(&error);
    }
    return PyCapsule_New(results, RESULTS, destroy_results);
}

static PyObject *finder_estimate(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule, *samples, *labels;
    unsigned averaged;
    if (!PyArg_ParseTuple(arguments, "OOOI", &capsule, &samples, &labels, &averaged)) {
        return NULL;
    }
    doad_finder *finder = PyCapsule_GetPointer(capsule, FINDER);
    held_frames held = {0};
    PyObject *results = finder != NULL && hold_frames(&held, samples, labels, averaged)
                            ? estimate_held(finder, &held.frames)
                            : NULL;
    release_frames(&held);
    return results;
}

static PyObject *results_shape(PyObject *module, PyObject *capsule) {
    (void)module;
    const doad_results *results = PyCapsule_GetPointer(capsule, RESULTS);
    return results == NULL ? NULL
                           : Py_BuildValue("nI", (Py_ssize_t)doad_results_frames(results),
                                           doad_results_max_sources(results));
}

static int to_results(PyObject *capsule, void *out) {
    return (*(void **)out = PyCapsule_GetPointer(capsule, RESULTS)) != NULL;
}

/* In place of a source's key: one value for each frame. */
enum { COLUMN_COUNT = -1, COLUMN_NOISE = -2 };

static void fill_source_row(const doad_results *results, size_t frame, int key, double *row,
                            uint32_t width) {
    uint32_t count = doad_results_count(results, frame);
    if (key < 0) {
        *row = key == COLUMN_COUNT ? count : doad_results_noise_db(results, frame);
    }
    for (uint32_t i = 0; key >= 0 && i < width; i++) {
        row[i] = i < count ? doad_results_value(results, frame, i, (doad_key)key) : NAN;
    }
}

static void fill_track_row(const doad_results *results, size_t frame, int key, double *row,
                           uint32_t width) {
    for (uint32_t i = 0; i < width; i++) {
        row[i] = doad_results_track_value(results, frame, i, (doad_key)key);
    }
}

static uint32_t most_tracks(const doad_results *results) {
    uint32_t most = 0;
    for (size_t frame = 0; frame < doad_results_frames(results); frame++) {
        most = Py_MAX(most, doad_results_track_count(results, frame));
    }
    return most;
}

/* The float64 values of a source's key or a track's, in a row for each frame. */
static PyObject *results_column(PyObject *module, PyObject *arguments) {
    (void)module;
    const doad_results *results;
    int key, of_tracks;
    if (!PyArg_ParseTuple(arguments, "O&ip", to_results, &results, &key, &of_tracks)) {
        return NULL;
    }
    size_t frames = doad_results_frames(results);
    uint32_t sources = key < 0 ? 1 : doad_results_max_sources(results);
    uint32_t width = of_tracks ? most_tracks(results) : sources;
    PyObject *column =
        PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(sizeof(double) * frames * width));
    double *row = column != NULL ? (double *)PyByteArray_AsString(column) : NULL;
    for (size_t frame = 0; row != NULL && frame < frames; frame++, row += width) {
        (of_tracks ? fill_track_row : fill_source_row)(results, frame, key, row, width);
    }
    return column;
}

static PyObject *results_errors(PyObject *module, PyObject *capsule) {
    (void)module;
    const doad_results *results = PyCapsule_GetPointer(capsule, RESULTS);
    PyObject *errors = results != NULL ? PyList_New(0) : NULL;
    for (size_t frame = 0; errors != NULL && frame < doad_results_frames(results); frame++) {
        doad_error error;
        if (doad_results_error(results, frame, &error)) {
            PyObject *pair = Py_BuildValue("ns", (Py_ssize_t)frame, error.code);
            if (pair == NULL || PyList_Append(errors, pair) != 0) {
                Py_CLEAR(errors);
            }
            Py_XDECREF(pair);
        }
    }
    return errors;
}

static PyObject *results_json(PyObject *module, PyObject *arguments) {
    (void)module;
    const doad_results *results;
    Py_ssize_t frame;
    if (!PyArg_ParseTuple(arguments, "O&n", to_results, &results, &frame)) {
        return NULL;
    }
    if ((size_t)frame >= doad_results_frames(results)) {
        return PyErr_Format(PyExc_IndexError, "there is no frame %zd", frame);
    }
    size_t bytes = doad_results_json(results, frame, NULL, 0);
    PyObject *text = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)bytes);
    if (text != NULL) {
        doad_results_json(results, frame, PyBytes_AsString(text), bytes + 1);
    }
    return text;
}

PyMethodDef finder_functions[] = {
    {"finder_create", finder_create, METH_VARARGS, NULL},
    {"finder_estimate", finder_estimate, METH_VARARGS, NULL},
    {"results_shape", results_shape, METH_O, NULL},
    {"results_column", results_column, METH_VARARGS, NULL},
    {"results_errors", results_errors, METH_O, NULL},
    {"results_json", results_json, METH_VARARGS, NULL},
    {0},
};
