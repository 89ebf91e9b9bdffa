/* doad's Python sees to it that one thread at a time uses a client. */
#include "python/native/native.h"

static const char SENDER[] = "doad.sender";
static const char LISTENER[] = "doad.listener";

/* Runs Python's signal handlers. What they raise stays set for the call that waits. */
static bool interrupted(void *context) {
    (void)context;
    PyGILState_STATE state = PyGILState_Ensure();
    bool raised = PyErr_Occurred() != NULL || PyErr_CheckSignals() != 0;
    PyGILState_Release(state);
    return raised;
}

static void destroy_sender(PyObject *capsule) {
    doad_sender_destroy(PyCapsule_GetPointer(capsule, SENDER));
}

static void destroy_listener(PyObject *capsule) {
    doad_listener_destroy(PyCapsule_GetPointer(capsule, LISTENER));
}

static int to_sender(PyObject *capsule, void *out) {
    return (*(void **)out = PyCapsule_GetPointer(capsule, SENDER)) != NULL;
}

static PyObject *client_create(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *path;
    int sends, socket, shares;
    doad_client_options options = {.interrupted = interrupted};
    if (!PyArg_ParseTuple(arguments, "pyzzzipd", &sends, &path, &options.endpoint,
                          &options.secret_key_file, &options.daemon_key, &socket, &shares,
                          &options.timeout_s)) {
        return NULL;
    }
    options.has_socket = socket >= 0;
    options.socket = socket;
    options.shared_memory = shares;
    doad_error error;
    PyThreadState *state = PyEval_SaveThread();
    void *client = sends ? (void *)doad_sender_create(path, &options, &error)
                         : (void *)doad_listener_create(path, &options, &error);
    PyEval_RestoreThread(state);
    return client == NULL ? raise_error(&error)
           : sends        ? PyCapsule_New(client, SENDER, destroy_sender)
                          : PyCapsule_New(client, LISTENER, destroy_listener);
}

static PyObject *outcome(bool done, const doad_error *error) {
    return done && !PyErr_Occurred() ? Py_NewRef(Py_None) : done ? NULL : raise_error(error);
}

static PyObject *sender_send(PyObject *module, PyObject *arguments) {
    (void)module;
    doad_sender *sender;
    PyObject *samples, *labels;
    unsigned averaged;
    held_frames held = {0};
    PyObject *none = NULL;
    if (PyArg_ParseTuple(arguments, "O&OOI", to_sender, &sender, &samples, &labels, &averaged) &&
        hold_frames(&held, samples, labels, averaged)) {
        doad_error error;
        PyThreadState *state = PyEval_SaveThread();
        bool sent = doad_sender_send(sender, &held.frames, &error);
        PyEval_RestoreThread(state);
        none = outcome(sent, &error);
    }
    release_frames(&held);
    return none;
}

/* Returns the address of a slot for a frame like `pattern`. */
static PyObject *sender_slot(PyObject *module, PyObject *arguments) {
    (void)module;
    doad_sender *sender;
    PyObject *pattern, *labels;
    unsigned averaged;
    held_frames held = {0};
    PyObject *address = NULL;
    if (PyArg_ParseTuple(arguments, "O&OOI", to_sender, &sender, &pattern, &labels, &averaged) &&
        hold_frames(&held, pattern, labels, averaged)) {
        doad_error error = {"bad_header", "a slot holds one frame, shaped (elements, snapshots)"};
        PyThreadState *state = PyEval_SaveThread();
        void *slot =
            held.frames.count == 1 ? doad_sender_slot(sender, &held.frames, false, &error) : NULL;
        PyEval_RestoreThread(state);
        address = slot != NULL ? PyLong_FromVoidPtr(slot) : raise_error(&error);
    }
    release_frames(&held);
    return address;
}

static PyObject *sender_pose(PyObject *module, PyObject *arguments) {
    (void)module;
    doad_sender *sender;
    const char *bytes;
    Py_ssize_t size;
    doad_labels pose = {0};
    if (!PyArg_ParseTuple(arguments, "O&y#", to_sender, &sender, &bytes, &size)) {
        return NULL;
    }
    if (size != sizeof pose) {
        return PyErr_Format(PyExc_ValueError, "a pose has one value for each angle");
    }
    memcpy(&pose, bytes, sizeof pose);
    doad_error error;
    PyThreadState *state = PyEval_SaveThread();
    bool sent = doad_sender_pose(sender, &pose, &error);
    PyEval_RestoreThread(state);
    return outcome(sent, &error);
}

static PyObject *retract_slot(PyObject *module, PyObject *capsule) {
    (void)module;
    doad_sender *sender;
    if (!to_sender(capsule, &sender)) {
        return NULL;
    }
    doad_sender_retract(sender);
    return Py_NewRef(Py_None);
}

static PyObject *next_sequence(PyObject *module, PyObject *capsule) {
    (void)module;
    doad_sender *sender;
    return to_sender(capsule, &sender) ? PyLong_FromUnsignedLongLong(doad_sender_sequence(sender))
                                       : NULL;
}

static PyObject *sender_flush(PyObject *module, PyObject *arguments) {
    (void)module;
    doad_sender *sender;
    int finishes;
    if (!PyArg_ParseTuple(arguments, "O&p", to_sender, &sender, &finishes)) {
        return NULL;
    }
    doad_error error;
    PyThreadState *state = PyEval_SaveThread();
    bool done = (finishes ? doad_sender_finish : doad_sender_flush)(sender, &error);
    PyEval_RestoreThread(state);
    return outcome(done, &error);
}

static PyObject *listener_receive(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule;
    double timeout_s;
    doad_listener *listener = PyArg_ParseTuple(arguments, "Od", &capsule, &timeout_s)
                                  ? PyCapsule_GetPointer(capsule, LISTENER)
                                  : NULL;
    if (listener == NULL) {
        return NULL;
    }
    doad_message message;
    doad_error error;
    PyThreadState *state = PyEval_SaveThread();
    bool received = doad_listener_receive(listener, timeout_s, &message, &error);
    PyEval_RestoreThread(state);
    return received ? Py_BuildValue("Ny#", PyBool_FromLong(message.kind == DOAD_MESSAGE_STATUS),
                                    message.json, (Py_ssize_t)message.bytes)
                    : raise_error(&error);
}

PyMethodDef client_functions[] = {
    {"client_create", client_create, METH_VARARGS, NULL},
    {"sender_send", sender_send, METH_VARARGS, NULL},
    {"sender_slot", sender_slot, METH_VARARGS, NULL},
    {"sender_pose", sender_pose, METH_VARARGS, NULL},
    {"sender_retract", retract_slot, METH_O, NULL},
    {"sender_sequence", next_sequence, METH_O, NULL},
    {"sender_flush", sender_flush, METH_VARARGS, NULL},
    {"listener_receive", listener_receive, METH_VARARGS, NULL},
    {0},
};
