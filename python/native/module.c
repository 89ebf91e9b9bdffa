#include "python/native/native.h"

PyObject *raise_error(const doad_error *error) {
    const struct {
        const char *code;
        PyObject *type;
    } types[] = {{"timeout", PyExc_TimeoutError},
                 {"no_memory", PyExc_MemoryError},
                 {"system", PyExc_OSError}};
    PyObject *type = PyExc_ValueError;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        type = strcmp(error->code, types[i].code) == 0 ? types[i].type : type;
    }
    return PyErr_Occurred() ? NULL : PyErr_Format(type, "%s", error->message);
}

PyMODINIT_FUNC PyInit__native(void) { // NOLINT(readability-identifier-naming)
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "doad._native", .m_size = -1,
                                     .m_methods = finder_functions};
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL && (PyModule_AddFunctions(module, client_functions) != 0 ||
                           PyModule_AddStringConstant(module, "version", doad_version()) != 0)) {
        Py_CLEAR(module);
    }
    return module;
}
