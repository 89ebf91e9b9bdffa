#include "engine/helpers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    work_part part;
    void *job;
    int parts;
    _Atomic int next;
    _Atomic int helping;
} shared_task;

struct helpers {
    pthread_mutex_t lock; /* of the next three */
    pthread_cond_t changed;
    shared_task *task; /* NULL once its parts are all taken */
    bool stopping;
    size_t count;
    pthread_t threads[];
};

static void do_parts(shared_task *task) {
    for (int part; (part = task->next++) < task->parts;) {
        task->part(task->job, part);
    }
}

static void withdraw(helpers *self, const shared_task *task) {
    self->task = self->task == task ? NULL : self->task;
}

static void *help(void *argument) {
    helpers *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        shared_task *task = self->task;
        if (task == NULL) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        task->helping++;
        pthread_mutex_unlock(&self->lock);
        do_parts(task);
        pthread_mutex_lock(&self->lock);
        withdraw(self, task);
        task->helping--;
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* The caller takes parts too, so helpers that wake late cost nothing. */
static void share(void *context, work_part part, void *job, int parts) {
    helpers *self = context;
    shared_task task = {.part = part, .job = job, .parts = parts};
    pthread_mutex_lock(&self->lock);
    self->task = self->task != NULL ? self->task : &task;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_broadcast(&self->changed);
    do_parts(&task);

    pthread_mutex_lock(&self->lock);
    withdraw(self, &task);
    pthread_mutex_unlock(&self->lock);
    while (task.helping > 0) {
        sched_yield(); /* for the length of one part, which is less than a sleep takes */
    }
}

helpers *helpers_create(size_t count) {
    helpers *self = calloc(1, sizeof *self + sizeof(pthread_t) * count);
    if (self == NULL) {
        return NULL;
    }
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    while (self->count < count &&
           pthread_create(&self->threads[self->count], NULL, help, self) == 0) {
        self->count++;
    }
    return self;
}

work_sharing helpers_sharing(helpers *self) {
    return (work_sharing){self->count > 0 ? share : NULL, self};
}

void helpers_destroy(helpers *self) {
    if (self == NULL) {
        return;
    }
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_broadcast(&self->changed);
    for (size_t i = 0; i < self->count; i++) {
        pthread_join(self->threads[i], NULL);
    }
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
