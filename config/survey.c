#include "config/survey.h"

#include "config/csv.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FAIL(self, format, ...)                                                                    \
    error_set((self)->error, ERROR_BAD_CONFIG, "line %zu: " format, (self)->rows.line, __VA_ARGS__)

/* Those that can stand beside a decimal comma come before the comma. */
static const char DELIMITERS[] = ";\t|, ";

typedef enum { AXIS_WORD, UNIT_WORD, FILLER_WORD } word_kind;

/* What a column's name is made of. A unit of 0 is the wavelength. */
/* clang-format off */
static const struct { const char *text; word_kind kind; double value; } WORDS[] = {
    {"x", AXIS_WORD, 0}, {"east", AXIS_WORD, 0}, {"easting", AXIS_WORD, 0},
    {"y", AXIS_WORD, 1}, {"north", AXIS_WORD, 1}, {"northing", AXIS_WORD, 1},
    {"z", AXIS_WORD, 2}, {"up", AXIS_WORD, 2}, {"height", AXIS_WORD, 2}, {"elevation", AXIS_WORD, 2},
    {"m", UNIT_WORD, 1}, {"metres", UNIT_WORD, 1}, {"meters", UNIT_WORD, 1},
    {"cm", UNIT_WORD, 0.01}, {"mm", UNIT_WORD, 0.001}, {"ft", UNIT_WORD, 0.3048},
    {"wavelengths", UNIT_WORD, 0},
    {"pos", FILLER_WORD, 0}, {"position", FILLER_WORD, 0}, {"coord", FILLER_WORD, 0},
    {"coordinate", FILLER_WORD, 0},
};
/* clang-format on */

typedef struct {
    int axis;      /* -1 for none */
    double unit_m; /* NaN where none is named */
    bool is_plain; /* it has no word beside an axis and a unit */
} column_name;

typedef struct {
    csv_rows rows;
    bool in_metres;
    doa_error *error;
    int width;      /* the header's cells */
    int columns[3]; /* -1 for an axis that is left out */
    double scales[3];
    /* The first number of each sort, and a decimal comma that cannot be one of thousands. */
    char with_point[CSV_CELL_BYTES], with_comma[CSV_CELL_BYTES];
    bool has_sure_comma;
} survey_reader;

static void add_word(column_name *name, const char *word, size_t length) {
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++) {
        if (strlen(WORDS[i].text) == length && strncasecmp(word, WORDS[i].text, length) == 0) {
            if (WORDS[i].kind == AXIS_WORD) {
                name->is_plain &= name->axis < 0 || name->axis == (int)WORDS[i].value;
                name->axis = (int)WORDS[i].value;
            }
            name->unit_m = WORDS[i].kind == UNIT_WORD ? WORDS[i].value : name->unit_m;
            return;
        }
    }
    name->is_plain = false;
}

static column_name name_of(const char *cell) {
    static const char BETWEEN[] = " _-()[]/.,";
    column_name name = {-1, NAN, true};
    for (cell += strspn(cell, BETWEEN); *cell != '\0'; cell += strspn(cell, BETWEEN)) {
        size_t length = strcspn(cell, BETWEEN);
        add_word(&name, cell, length);
        cell += length;
    }
    return name;
}

static bool is_header(const csv_rows *rows) {
    int axes = 0;
    for (int i = 0; i < rows->count; i++) {
        column_name name = name_of(rows->cells[i]);
        axes += name.axis >= 0 && name.is_plain;
    }
    return axes >= 2;
}

static bool take_unit(survey_reader *self, int axis, const char *cell) {
    double unit_m = name_of(cell).unit_m;
    self->scales[axis] = unit_m > 0 ? unit_m : 1;
    return isnan(unit_m) || (unit_m > 0) == self->in_metres ||
           FAIL(self, "\"%s\" is not in the unit that this key's name ends in", cell);
}

/* Some tables have their units in a row of their own, under the header. */
static bool is_units_row(const survey_reader *self) {
    bool all = true;
    for (int axis = 0; axis < 3; axis++) {
        int column = self->columns[axis];
        column_name name =
            name_of(column >= 0 && column < self->rows.count ? self->rows.cells[column] : "");
        all &= column < 0 || (name.is_plain && name.axis < 0 && !isnan(name.unit_m));
    }
    return all;
}

static bool read_units(survey_reader *self) {
    for (int axis = 0; axis < 3; axis++) {
        if (self->columns[axis] >= 0 &&
            !take_unit(self, axis, self->rows.cells[self->columns[axis]])) {
            return false;
        }
    }
    return true;
}

static bool take_column(survey_reader *self, int index, column_name name) {
    const char *cell = self->rows.cells[index];
    if (self->columns[name.axis] >= 0) {
        return FAIL(self, "\"%s\" and \"%s\" name the same axis",
                    self->rows.cells[self->columns[name.axis]], cell);
    }
    self->columns[name.axis] = index;
    return take_unit(self, name.axis, cell);
}

static bool read_header(survey_reader *self) {
    self->width = self->rows.count;
    memset(self->columns, -1, sizeof self->columns);
    for (int i = 0; i < self->width; i++) {
        column_name name = name_of(self->rows.cells[i]);
        if (name.axis >= 0 && name.is_plain && !take_column(self, i, name)) {
            return false;
        }
    }
    /* An axis may be left out, unless another column could be meant for it. */
    bool lacks_axis = self->columns[0] < 0 || self->columns[1] < 0 || self->columns[2] < 0;
    for (int i = 0; lacks_axis && i < self->width; i++) {
        column_name name = name_of(self->rows.cells[i]);
        if (!name.is_plain || name.axis < 0) {
            bool is_label = i == 0 && name.axis < 0;
            if (!is_label) {
                return FAIL(self,
                            "the header lacks an axis, and \"%s\" names none; name the "
                            "columns x, y and z, with m, cm, mm or ft",
                            self->rows.cells[i]);
            }
        }
    }
    return true;
}

static bool parse_number(const char *cell, double *value) {
    char text[CSV_CELL_BYTES];
    snprintf(text, sizeof text, "%s", cell);
    char *comma = strchr(text, ',');
    if (comma != NULL) {
        *comma = '.';
    }
    char *end;
    *value = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value);
}

static bool could_be_thousands(const char *cell) {
    cell += strspn(cell, "+-");
    size_t digits = strspn(cell, "0123456789");
    return cell[0] != '0' && digits >= 1 && digits <= 3 && strlen(cell + digits) == strlen(",000");
}

static void note_decimal_mark(survey_reader *self, const char *cell) {
    char *first = strchr(cell, ',') != NULL ? self->with_comma : self->with_point;
    if (first[0] == '\0' && strpbrk(cell, ",.") != NULL) {
        snprintf(first, CSV_CELL_BYTES, "%s", cell);
    }
    self->has_sure_comma |=
        first == self->with_comma && (self->rows.delimiter == ';' || !could_be_thousands(cell));
}

static bool read_point(survey_reader *self, double point[3]) {
    const csv_rows *rows = &self->rows;
    if (rows->count > self->width || (rows->delimiter == ' ' && rows->count < self->width)) {
        return FAIL(self, "has %d cells, and should have %d", rows->count, self->width);
    }
    for (int axis = 0; axis < 3; axis++) {
        int column = self->columns[axis];
        const char *cell = column < 0 ? "0" : (column < rows->count ? rows->cells[column] : "");
        if (!parse_number(cell, &point[axis])) {
            return FAIL(self, "%c is \"%s\", and must be a plain number", "xyz"[axis], cell);
        }
        note_decimal_mark(self, cell);
        point[axis] *= self->scales[axis];
    }
    return self->with_point[0] == '\0' || self->with_comma[0] == '\0' ||
           FAIL(self, "%s and %s differ in their decimal mark; write no mark for thousands",
                self->with_point, self->with_comma);
}

/* Refuses the rows that may or may not be an element's. */
static bool check_row(survey_reader *self) {
    static const char *const SUMMARIES[] = {"total", "totals", "sum", "mean", "average"};
    const csv_rows *rows = &self->rows;
    double value;
    if (rows->is_comment) {
        return rows->is_spaced || rows->count < 3 || !parse_number(rows->cells[2], &value) ||
               FAIL(self, "\"#%s\" may begin an element or a comment; a comment begins with \"# \"",
                    rows->cells[0]);
    }
    for (size_t i = 0; i < sizeof SUMMARIES / sizeof *SUMMARIES; i++) {
        if (strcasecmp(rows->cells[0], SUMMARIES[i]) == 0) {
            return FAIL(self, "\"%s\" is no element; take that row out", rows->cells[0]);
        }
    }
    return true;
}

static bool is_bare_point(const csv_rows *rows) {
    double value;
    return !rows->is_comment && rows->count == 3 && parse_number(rows->cells[0], &value) &&
           parse_number(rows->cells[1], &value) && parse_number(rows->cells[2], &value);
}

/* Stops at the first row that passes the test with some delimiter. */
static bool find_row(survey_reader *self, const char *text, bool (*test)(const csv_rows *)) {
    bool found = false;
    for (const char *delimiter = DELIMITERS; *delimiter != '\0'; delimiter++) {
        csv_rows rows;
        csv_begin(&rows, text, *delimiter);
        /* A title's words are cells too, so blanks are the last resort. */
        while (!(found && *delimiter == ' ') && csv_next(&rows) &&
               (!found || rows.line < self->rows.line)) {
            if (test(&rows)) {
                self->rows = rows;
                found = true;
            }
        }
    }
    return found;
}

/* With no header, only a title in one cell may stand above the numbers. */
static bool skip_title(survey_reader *self, const char *text) {
    size_t first_line = self->rows.line;
    csv_begin(&self->rows, text, self->rows.delimiter);
    for (csv_rows next = self->rows; csv_next(&next) && next.line < first_line;) {
        self->rows = next;
        if (next.is_comment && !check_row(self)) {
            return false;
        }
        if (!next.is_comment && (next.count > 1 || !isalpha((unsigned char)next.cells[0][0]))) {
            return FAIL(self, "\"%s\" begins neither three numbers nor a header with x, y and z",
                        next.cells[0]);
        }
    }
    return true;
}

static bool find_start(survey_reader *self, const char *text) {
    if (find_row(self, text, is_header)) {
        return read_header(self);
    }
    return find_row(self, text, is_bare_point)
               ? skip_title(self, text)
               : error_set(self->error, ERROR_BAD_CONFIG,
                           "needs a header that names the columns x, y and z, or else rows of "
                           "three numbers alone");
}

static bool read_row(survey_reader *self, survey *out) {
    if (out->count == 0 && is_units_row(self)) {
        return read_units(self);
    }
    return out->count < MAX_ELEMENTS ? read_point(self, out->points[out->count++])
                                     : FAIL(self, "the limit is %d positions", MAX_ELEMENTS);
}

bool survey_parse(const char *text, bool in_metres, survey *out, doa_error *error) {
    survey_reader self = {.in_metres = in_metres,
                          .error = error,
                          .width = 3,
                          .columns = {0, 1, 2},
                          .scales = {1, 1, 1}};
    out->count = 0;
    if (!find_start(&self, text)) {
        return false;
    }
    while (csv_next(&self.rows)) {
        if (!check_row(&self) || !(self.rows.is_comment || read_row(&self, out))) {
            return false;
        }
    }
    return self.with_comma[0] == '\0' || self.has_sure_comma ||
           error_set(error, ERROR_BAD_CONFIG,
                     "the comma in %s may mark decimals or thousands; write a decimal point, and "
                     "no mark for thousands",
                     self.with_comma);
}
