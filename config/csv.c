#include "config/csv.h"

#include <string.h>

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
/* Characters that word processors put in place of ASCII's. */
static const struct {
    const char *utf8;
    char ascii;
} LOOKALIKES[] = {{"\xe2\x88\x92", '-'}, {"\xc2\xa0", ' '}};

void csv_begin(csv_rows *self, const char *text, char delimiter) {
    bool marked = strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
    *self = (csv_rows){.at = text + (marked ? strlen(BYTE_ORDER_MARK) : 0), .delimiter = delimiter};
}

static bool ends_line(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

static bool ends_cell(const csv_rows *self, char c) {
    return ends_line(c) || c == self->delimiter || (self->delimiter == ' ' && c == '\t');
}

static char take_character(csv_rows *self) {
    for (size_t i = 0; i < sizeof LOOKALIKES / sizeof *LOOKALIKES; i++) {
        size_t bytes = strlen(LOOKALIKES[i].utf8);
        if (strncmp(self->at, LOOKALIKES[i].utf8, bytes) == 0) {
            self->at += bytes;
            return LOOKALIKES[i].ascii;
        }
    }
    char c = *self->at++;
    self->lines_passed += c == '\n' || (c == '\r' && *self->at != '\n');
    return c;
}

static void skip_blanks(csv_rows *self) {
    self->at += strspn(self->at, self->delimiter == '\t' ? " " : " \t");
}

/* A quote that is never closed is a plain character, and does not swallow the rows below it. */
static void read_cell(csv_rows *self, char cell[CSV_CELL_BYTES]) {
    skip_blanks(self);
    bool has_quotes = *self->at == '"' && strchr(self->at + 1, '"') != NULL;
    bool quoted = false;
    size_t length = 0;
    size_t kept = 0;
    while (*self->at != '\0' && (quoted || !ends_cell(self, *self->at))) {
        char c = take_character(self);
        if (has_quotes && c == '"') {
            quoted = !quoted && strchr(self->at, '"') != NULL;
        } else if (length < CSV_CELL_BYTES - 1 && (c != ' ' || length > 0)) {
            cell[length++] = c;
            kept = c != ' ' && c != '\t' ? length : kept;
        }
    }
    cell[kept] = '\0';
}

static void read_row(csv_rows *self) {
    self->line = self->lines_passed + 1;
    self->count = 0;
    skip_blanks(self);
    self->is_comment = self->at[0] == '#' && self->at[1] != self->delimiter;
    self->is_comment |= self->at[0] == '#' && self->delimiter == ' ';
    self->at += self->is_comment;
    self->is_spaced = *self->at == ' ';
    for (int index = 0;; index++) {
        char beyond[CSV_CELL_BYTES];
        char *cell = index < CSV_MOST_CELLS ? self->cells[index] : beyond;
        read_cell(self, cell);
        self->count = cell[0] != '\0' && index < CSV_MOST_CELLS ? index + 1 : self->count;
        if (*self->at == '\0' || ends_line(take_character(self))) {
            return;
        }
    }
}

bool csv_next(csv_rows *self) {
    while (*self->at != '\0') {
        read_row(self);
        if (self->count > 0) {
            return true;
        }
    }
    return false;
}
