/* Linked into a copy of each program with --wrap, so it sees the project's allocations and those
 * of cJSON, but not those that other libraries make for themselves.
 *
 * DOAD_FAIL_ALLOCATION=N fails the Nth. DOAD_SPARE_PARSING leaves out the many that parse a config.
 * At exit, stderr gets "allocations: MADE, leaked: BLOCKS". */
#include <cjson/cJSON.h>
#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t bytes);
void *__real_reallocarray(void *block, size_t count, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
char *__real_strdup(const char *text);
char *__real_strndup(const char *text, size_t length);
void __real_free(void *block);
cJSON *__real_cJSON_ParseWithLengthOpts(const char *text, size_t bytes, const char **end, int ends);
void *__real_MHD_create_response_from_buffer(size_t bytes, void *body, int ownership);

static long doomed;
static atomic_long made;
static _Thread_local bool spared;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *live_blocks; /* a tsearch tree */
static long live_count;

static int by_address(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *remember(void *block) {
    pthread_mutex_lock(&lock);
    if (block && !tfind(block, &live_blocks, by_address))
        live_count += tsearch(block, &live_blocks, by_address) != NULL;
    pthread_mutex_unlock(&lock);
    return block;
}

/* The project also frees blocks that libc made, which were never remembered. */
static void *forget(void *block) {
    pthread_mutex_lock(&lock);
    live_count -= tdelete(block, &live_blocks, by_address) != NULL;
    pthread_mutex_unlock(&lock);
    return block;
}

static bool fails(void) {
    if (spared || ++made != doomed)
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_malloc(size_t bytes) {
    return fails() ? NULL : remember(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t size) {
    return fails() ? NULL : remember(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t bytes) {
    return fails() ? NULL : remember(__real_realloc(forget(block), bytes));
}

void *__wrap_reallocarray(void *block, size_t count, size_t size) {
    return fails() ? NULL : remember(__real_reallocarray(forget(block), count, size));
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
    return fails() ? NULL : remember(__real_aligned_alloc(alignment, bytes));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
    int status = fails() ? ENOMEM : __real_posix_memalign(block, alignment, bytes);
    if (status == 0)
        remember(*block);
    return status;
}

char *__wrap_strdup(const char *text) {
    return fails() ? NULL : remember(__real_strdup(text));
}

char *__wrap_strndup(const char *text, size_t length) {
    return fails() ? NULL : remember(__real_strndup(text, length));
}

void __wrap_free(void *block) {
    __real_free(forget(block));
}

cJSON *__wrap_cJSON_ParseWithLengthOpts(const char *text, size_t bytes, const char **end,
                                        int ends) {
    spared = getenv("DOAD_SPARE_PARSING");
    cJSON *json = __real_cJSON_ParseWithLengthOpts(text, bytes, end, ends);
    spared = false;
    return json;
}

/* The library frees the body, out of sight. */
void *__wrap_MHD_create_response_from_buffer(size_t bytes, void *body, int ownership) {
    return __real_MHD_create_response_from_buffer(bytes, forget(body), ownership);
}

__attribute__((constructor)) static void start(void) {
    const char *number = getenv("DOAD_FAIL_ALLOCATION");
    doomed = number ? strtol(number, NULL, 10) : 0;
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, __wrap_free});
}

__attribute__((destructor)) static void report(void) {
    fprintf(stderr, "allocations: %ld, leaked: %ld\n", (long)made, live_count);
}
