/* The live table: each array's latest sources, drawn over and over on a terminal. */
#ifndef CTL_BOARD_H
#define CTL_BOARD_H

#include "ctl/client.h"

typedef struct board board;

board *board_create(const char *endpoint, doa_error *error);
/* Only keeps a copy, so that a flood of answers costs no parsing. */
void board_note(board *self, const news *item);
/* Does nothing if it has just drawn, unless this is the `last` time. */
void board_draw(board *self, bool last);
void board_destroy(board *self);

#endif
