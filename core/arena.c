#include "core/arena.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct arena_block {
    arena_block *next;
    _Alignas(max_align_t) char bytes[ARENA_BLOCK_BYTES];
};

void *arena_copy(arena *self, const void *from, size_t bytes) {
    assert(bytes <= ARENA_BLOCK_BYTES);
    if (self->current == NULL || self->used + bytes > ARENA_BLOCK_BYTES) {
        arena_block **next = self->current != NULL ? &self->current->next : &self->first;
        if (*next == NULL) {
            *next = malloc(sizeof **next);
            if (*next == NULL) {
                return NULL;
            }
            (*next)->next = NULL;
        }
        self->current = *next;
        self->used = 0;
    }
    void *copy = memcpy(self->current->bytes + self->used, from, bytes);
    self->used += roundup(bytes, _Alignof(max_align_t));
    return copy;
}

void arena_clear(arena *self) {
    self->current = NULL;
}

void arena_release(arena *self) {
    for (arena_block *next; self->first != NULL; self->first = next) {
        next = self->first->next;
        free(self->first);
    }
    self->current = NULL;
}
