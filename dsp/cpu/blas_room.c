#include "dsp/cpu/blas_room.h"

#include <cblas.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* OpenBLAS's buffer is 128 MiB on x86-64, and less on ARM. The rest is for other threads' needs. */
static const size_t BUFFER_BYTES = (128 + 16) << 20;

static pthread_rwlock_t turns = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static atomic_size_t callers;
static bool has_buffer; /* OpenBLAS keeps those that it has mapped; guarded by `turns` */
static pthread_once_t limits_read = PTHREAD_ONCE_INIT;
static bool limited;

static bool has_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static void read_limits(void) {
    limited = has_limit(RLIMIT_AS) || has_limit(RLIMIT_DATA);
}

static bool is_limited(void) {
    pthread_once(&limits_read, read_limits);
    return limited;
}

static bool has_room(size_t buffers) {
    size_t bytes = buffers * BUFFER_BYTES;
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

/* The smallest call that always takes a buffer. */
static void map_buffer(void) {
    float value[2] = {0};
    float product[2] = {0};
    cblas_cherk(CblasRowMajor, CblasUpper, CblasNoTrans, 1, 1, 1, value, 1, 0, product, 1);
}

bool blas_enter(void) {
    if (!is_limited()) {
        return true;
    }
    pthread_rwlock_rdlock(&turns);
    size_t at_once = ++callers;
    if (has_buffer && has_room(at_once)) {
        return true;
    }
    pthread_rwlock_unlock(&turns);
    pthread_rwlock_wrlock(&turns);
    if (!has_buffer && has_room(1)) {
        map_buffer();
        has_buffer = true;
    }
    if (has_buffer) {
        return true;
    }
    blas_leave();
    return false;
}

void blas_leave(void) {
    if (is_limited()) {
        callers--;
        pthread_rwlock_unlock(&turns);
    }
}

void blas_shed_threads(char **argv) {
    static const char VARIABLE[] = "OPENBLAS_NUM_THREADS";
    const char *threads = getenv(VARIABLE);
    if (is_limited() && (threads == NULL || strcmp(threads, "1") != 0) &&
        setenv(VARIABLE, "1", true) == 0) {
        execv((const char *)getauxval(AT_EXECFN), argv); // NOLINT(performance-no-int-to-ptr)
    }
}
