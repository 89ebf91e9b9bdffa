#include "engine/choice.h"

#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const char DRIVER[] = "libcuda.so.1";

/* Loading CUDA's libraries takes 0.1 s, which is wasted where they would find no driver. */
static bool has_driver(doa_error *error) {
    if (dlopen(DRIVER, RTLD_LAZY) == NULL) {
        return error_set(error, ERROR_SYSTEM, "no CUDA driver was found (%s)", dlerror());
    }
    return true;
}

/* The kernel lists a GPU that this process may not open, and the second path is a Jetson's. */
static bool kernel_lists_gpu(void) {
    glob_t found;
    bool listed = glob("{/proc/driver/nvidia/gpus/*,/dev/nvmap}", GLOB_BRACE, NULL, &found) == 0;
    globfree(&found);
    return listed;
}

bool gpu_is_present(void) {
    enum { CUDA_ERROR_STUB_LIBRARY = 34, CUDA_ERROR_NO_DEVICE = 100 };
    void *driver = dlopen(DRIVER, RTLD_LAZY);
    int (*initialise)(unsigned flags) = driver != NULL ? dlsym(driver, "cuInit") : NULL;
    int status = initialise != NULL ? initialise(0) : CUDA_ERROR_NO_DEVICE;
    return (status != CUDA_ERROR_NO_DEVICE && status != CUDA_ERROR_STUB_LIBRARY) ||
           kernel_lists_gpu();
}

static int (*get_context)(void **context);
static int (*set_context)(void *context);

static void find_context_calls(void) {
    void *driver = dlopen(DRIVER, RTLD_LAZY);
    get_context = driver != NULL ? dlsym(driver, "cuCtxGetCurrent") : NULL;
    set_context = driver != NULL ? dlsym(driver, "cuCtxSetCurrent") : NULL;
}

void *gpu_context(void) {
    static pthread_once_t found = PTHREAD_ONCE_INIT;
    pthread_once(&found, find_context_calls);
    void *context = NULL;
    return get_context != NULL && get_context(&context) == 0 ? context : NULL;
}

void gpu_restore_context(void *context) {
    if (context != gpu_context() && set_context != NULL) {
        set_context(context);
    }
}

/* The plug-in stays loaded, since the CUDA runtime cannot be unloaded safely. */
static const backend_ops *load_cuda(doa_error *error) {
    void *plugin = dlopen(CUDA_PLUGIN, RTLD_LAZY | RTLD_NODELETE);
    const backend_ops *ops = plugin != NULL ? dlsym(plugin, CUDA_PLUGIN_SYMBOL) : NULL;
    if (ops == NULL) {
        error_set(error, ERROR_SYSTEM, "the CUDA back end did not load (%s)", dlerror());
    }
    return ops;
}

const backend_ops *choose_backend(backend_choice choice, uint32_t device, char *reason,
                                  size_t capacity, doa_error *error) {
    doa_error cause = {.code = ERROR_NONE};
    if (choice == BACKEND_CUDA || (choice != BACKEND_CPU && has_driver(&cause))) {
        const backend_ops *cuda = load_cuda(&cause);
        if (cuda != NULL && cuda->probe(device, reason, capacity, &cause)) {
            return cuda;
        }
    }
    if (choice == BACKEND_CUDA) {
        error_set(error, ERROR_SYSTEM, "backend is \"cuda\", but %s", cause.message);
        return NULL;
    }
    cpu_backend.probe(device, reason, capacity, error);
    size_t used = strlen(reason);
    snprintf(reason + used, capacity - used, ", because %s",
             choice == BACKEND_CPU ? "the config says so" : cause.message);
    return &cpu_backend;
}
