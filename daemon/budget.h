/* Bytes in use against a limit, which the last spending may overshoot. For any thread. */
#ifndef DAEMON_BUDGET_H
#define DAEMON_BUDGET_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    size_t limit_bytes;
    atomic_size_t spent_bytes;
    pthread_mutex_t lock;
    pthread_cond_t refunded;
} budget;

#define BUDGET_OF(bytes)                                                                           \
    { (bytes), 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER }

bool budget_is_spent(const budget *self);
void budget_spend(budget *self, size_t bytes);
void budget_refund(budget *self, size_t bytes);
/* Returns as soon as some is left, or after a tenth of a second. One thread at a time may wait. */
void budget_wait(budget *self);

#endif
