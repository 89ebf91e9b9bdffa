#include "engine/painter.h"

#include "core/clock.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

/* A spectrum is followed by a pause of this many times the processor time that it took. */
enum { SPECTRUM_REST = 50 };
/* On a core that it shares with a worker, this leaves the painter a tenth of the time. */
enum { PAINTER_NICENESS = 10 };

struct painter {
    const array_table *arrays;
    pthread_t thread;
    work_buffer memory;
    band_map by_frequency;
    atomic_bool stopping;

    pthread_mutex_t showing; /* of `port` */
    const engine_port *port;

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t changed;
    size_t first, count; /* of the ring, which holds each array once at most */
    array_state *ring[];
};

static int64_t own_time_ns(void) {
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* A picture that there is no memory for is left out. */
static void paint(painter *self, array_state *array) {
    sketch *drawn = array->sketch;
    int64_t start_ns = own_time_ns();
    backend_view view = sketch_view(drawn);
    spectrum_request request = {array->spectrum_for_screen, &self->stopping, &self->by_frequency};
    doa_spectrum spectrum;
    if (spectrum_make(array->plan, &view, drawn->bins, request, &self->memory, &spectrum)) {
        doa_answer answer = drawn->stored.answer;
        answer.result.spectrum = &spectrum;
        pthread_mutex_lock(&self->showing);
        if (self->port != NULL) {
            self->port->show(self->port->context, array - self->arrays->arrays, &answer,
                             request.for_screen);
        }
        pthread_mutex_unlock(&self->showing);
    }
    int64_t rest_ns = SPECTRUM_REST * (drawn->copying_ns + own_time_ns() - start_ns);
    int64_t interval_ns = array->spectrum_interval_ns;
    array->next_spectrum_ns = drawn->began_ns + (rest_ns > interval_ns ? rest_ns : interval_ns);
}

static void *keep_painting(void *argument) {
    painter *self = argument;
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, 0) + PAINTER_NICENESS);
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        if (self->count == 0) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        array_state *array = self->ring[self->first];
        self->first = (self->first + 1) % self->arrays->count;
        self->count--;
        pthread_mutex_unlock(&self->lock);
        paint(self, array);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

painter *painter_create(const array_table *arrays, doa_error *error) {
    painter *self = calloc(1, sizeof *self + sizeof(array_state *) * arrays->count);
    if (self == NULL) {
        error_no_memory(error);
        return NULL;
    }
    self->arrays = arrays;
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_init(&self->showing, NULL);
    pthread_cond_init(&self->changed, NULL);
    int failure = pthread_create(&self->thread, NULL, keep_painting, self);
    if (failure == 0) {
        return self;
    }
    free(self);
    error_set(error, ERROR_SYSTEM, "cannot start a thread: %s", strerror(failure));
    return NULL;
}

void painter_serve(painter *self, const engine_port *port) {
    pthread_mutex_lock(&self->showing);
    self->port = port;
    pthread_mutex_unlock(&self->showing);
}

void painter_submit(painter *self, array_state *array) {
    pthread_mutex_lock(&self->lock);
    self->ring[(self->first + self->count++) % self->arrays->count] = array;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->changed);
}

void painter_destroy(painter *self) {
    if (self == NULL) {
        return;
    }
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->changed);
    pthread_join(self->thread, NULL);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->showing);
    pthread_mutex_destroy(&self->lock);
    free(self->memory.data);
    free(self);
}
