#include "daemon/budget.h"

#include "core/clock.h"
#include "daemon/units.h"

bool budget_is_spent(const budget *self) {
    return self->spent_bytes >= self->limit_bytes;
}

void budget_spend(budget *self, size_t bytes) {
    self->spent_bytes += bytes;
}

void budget_refund(budget *self, size_t bytes) {
    if (atomic_fetch_sub(&self->spent_bytes, bytes) < self->limit_bytes)
        return;
    pthread_mutex_lock(&self->lock);
    pthread_cond_signal(&self->refunded);
    pthread_mutex_unlock(&self->lock);
}

void budget_wait(budget *self) {
    if (!budget_is_spent(self))
        return;
    int64_t until_ns = monotonic_ns() + 100 * NS_PER_MS;
    struct timespec until = {until_ns / NS_PER_S, until_ns % NS_PER_S};
    pthread_mutex_lock(&self->lock);
    if (budget_is_spent(self))
        pthread_cond_clockwait(&self->refunded, &self->lock, CLOCK_MONOTONIC, &until);
    pthread_mutex_unlock(&self->lock);
}
