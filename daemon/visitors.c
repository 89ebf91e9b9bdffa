#include "daemon/visitors.h"

#include <sys/socket.h>

void visitors_forget(visitors *self, int descriptor) {
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->descriptors[i] != descriptor) {
            self->descriptors[kept++] = self->descriptors[i];
        }
    }
    self->count = kept;
}

void visitors_hear_from(visitors *self, int descriptor) {
    visitors_forget(self, descriptor);
    if (self->count == MAX_VISITORS) {
        shutdown(self->descriptors[0], SHUT_RDWR);
        visitors_forget(self, self->descriptors[0]);
    }
    self->descriptors[self->count++] = descriptor;
}
