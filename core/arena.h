/* Memory for lists that stay where they are until all are cleared. It only grows, so that steady
 * traffic allocates nothing. */
#ifndef CORE_ARENA_H
#define CORE_ARENA_H

#include <stddef.h>

typedef struct arena_block arena_block;

/* Starts as zeros. */
typedef struct {
    arena_block *first, *current;
    size_t used; /* of the current block */
} arena;

enum { ARENA_BLOCK_BYTES = 64 << 10 };

/* Takes up to ARENA_BLOCK_BYTES. Returns the copy, or NULL when out of memory. */
void *arena_copy(arena *self, const void *from, size_t bytes);
void arena_clear(arena *self);
void arena_release(arena *self);

#endif
