/* Splits CSV text, as spreadsheets write it, into rows of cells. */
#ifndef CONFIG_CSV_H
#define CONFIG_CSV_H

#include <stdbool.h>
#include <stddef.h>

/* What lies beyond these is cut off. No number or column's name is that long. */
enum { CSV_MOST_CELLS = 64, CSV_CELL_BYTES = 64 };

typedef struct {
    const char *at;
    char delimiter; /* a space stands for any run of blanks */
    size_t line;    /* where the row starts, from 1 */
    size_t lines_passed;
    bool is_comment; /* the row began with a #, which is no part of its cells */
    bool is_spaced;  /* a blank follows that # */
    int count;       /* up to the last cell that is not empty */
    char cells[CSV_MOST_CELLS][CSV_CELL_BYTES];
} csv_rows;

void csv_begin(csv_rows *self, const char *text, char delimiter);
/* Reads the next row that is not empty. False at the end. */
bool csv_next(csv_rows *self);

#endif
