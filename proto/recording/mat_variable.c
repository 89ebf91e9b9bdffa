#include "proto/recording/mat_variable.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* A real variable this short holds gains or positions, and no sound. */
enum { MOST_COORDINATES = 3 };

typedef struct {
    char text[220];
} variable_list;

static bool is_numeric_array(const matvar_t *variable) {
    bool numeric = variable->class_type >= MAT_C_DOUBLE && variable->class_type <= MAT_C_UINT64 &&
                   !variable->isLogical && variable->dims && variable->rank >= 2 &&
                   variable->rank <= 3;
    uint64_t values = 1;
    for (int axis = 0; numeric && axis < variable->rank; axis++) {
        numeric = variable->dims[axis] > 0 && variable->dims[axis] <= INT_MAX &&
                  !__builtin_mul_overflow(values, variable->dims[axis], &values);
    }
    return numeric;
}

stored_format mat_number_format(const matvar_t *variable) {
    enum matio_classes class = variable->class_type;
    /* The integer classes come in pairs, of which the signed one is first. */
    number_kind whole = (class - MAT_C_INT8) % 2 == 0 ? NUMBER_SIGNED : NUMBER_UNSIGNED;
    return (stored_format){.is_complex = variable->isComplex != 0,
                           .kind = class < MAT_C_INT8 ? NUMBER_FLOAT : whole,
                           .number_bytes = Mat_SizeOfClass(class)};
}

matrix_shape mat_shape(const matvar_t *variable) {
    return (matrix_shape){.frames = variable->rank == 3 ? variable->dims[0] : 1,
                          .rows = variable->dims[variable->rank - 2],
                          .columns = variable->dims[variable->rank - 1],
                          .fortran_order = true,
                          .type = stored_float_type(mat_number_format(variable))};
}

static bool fits(const matvar_t *variable, const recording_options *options) {
    if (!is_numeric_array(variable)) {
        return false;
    }
    if (options->variable) {
        return strcmp(variable->name, options->variable) == 0;
    }
    matrix_shape shape = mat_shape(variable);
    if (options->covariance_snapshots > 0) {
        return variable->isComplex && shape.rows == shape.columns &&
               matrix_axis_fits(shape.rows, options);
    }
    if (options->needs_complex && !variable->isComplex) {
        return false;
    }
    uint64_t too_short = variable->isComplex ? 0 : MOST_COORDINATES;
    return (matrix_axis_fits(shape.rows, options) && shape.columns > too_short) ||
           (matrix_axis_fits(shape.columns, options) && shape.rows > too_short);
}

/* As in "X (complex 8 x 256)". */
static void add_to_list(variable_list *list, const matvar_t *variable) {
    char kind[80] = "no numeric array of 2 or 3 axes";
    if (is_numeric_array(variable)) {
        int used = snprintf(kind, sizeof kind, "%s %zu", variable->isComplex ? "complex" : "real",
                            variable->dims[0]);
        for (int axis = 1; axis < variable->rank; axis++) {
            used += snprintf(kind + used, sizeof kind - used, " x %zu", variable->dims[axis]);
        }
    }
    size_t used = strlen(list->text);
    if (snprintf(list->text + used, sizeof list->text - used, "%s%s (%s)", used ? ", " : "",
                 variable->name, kind) >= (int)(sizeof list->text - used)) {
        memcpy(list->text + sizeof list->text - sizeof "...", "...", sizeof "...");
    }
}

matvar_t *mat_choose_variable(mat_t *file, const recording_options *options, size_t *place,
                              doa_error *error) {
    variable_list all = {""}, fitting = {""};
    matvar_t *chosen = NULL;
    size_t fitting_count = 0, seen = 0;
    for (matvar_t *variable; (variable = Mat_VarReadNextInfo(file)); seen++) {
        /* MATLAB keeps the insides of its objects in a variable with no name. */
        bool named = variable->name && *variable->name;
        if (named) {
            add_to_list(&all, variable);
        }
        if (!named || !fits(variable, options)) {
            Mat_VarFree(variable);
            continue;
        }
        add_to_list(&fitting, variable);
        fitting_count++;
        Mat_VarFree(chosen);
        chosen = variable;
        *place = seen;
    }
    if (fitting_count == 1) {
        return chosen;
    }
    Mat_VarFree(chosen);
    if (!*all.text) {
        error_set(error, ERROR_BAD_FILE, "is cut short, or holds no variable");
    } else if (fitting_count > 1) {
        error_set(error, ERROR_BAD_FILE,
                  "has several variables that fit; choose with --variable: %s", fitting.text);
    } else if (options->variable) {
        error_set(error, ERROR_BAD_FILE, "has no array of samples \"%s\"; its variables: %s",
                  options->variable, all.text);
    } else {
        error_set(error, ERROR_BAD_FILE, "has no %svariable with %u channels; its variables: %s",
                  options->needs_complex ? "complex " : "", options->channels, all.text);
    }
    return NULL;
}
