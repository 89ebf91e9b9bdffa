#include "dsp/array/response.h"

#include "dsp/array/shape.h"
#include "dsp/cpu/blas_room.h"

#include <lapacke.h>
#include <stdlib.h>

/* In the 1-norm. Dipoles a tenth of a wavelength apart stay under 100, and beyond this the inverse
 * would lift float's rounding to the level of a faint source. */
static const double WORST_COUPLING_CONDITION = 1e4;

double degrees_apart(doa_direction a, doa_direction b) {
    double u[3];
    double v[3];
    unit_toward(a.azimuth_deg, a.elevation_deg, u);
    unit_toward(b.azimuth_deg, b.elevation_deg, v);
    double chord = hypot(hypot(u[0] - v[0], u[1] - v[1]), u[2] - v[2]);
    return 2 * asin(fmin(1, chord / 2)) * DEGREES_PER_RADIAN;
}

static double lead_along_s(const array_settings *array, uint32_t element, const double toward[3]) {
    double path_m = 0;
    for (int axis = 0; axis < 3; axis++) {
        path_m += (array->positions_m[element][axis] - array->positions_m[0][axis]) * toward[axis];
    }
    return path_m / array->speed_mps;
}

double response_lead_s(const array_settings *array, uint32_t element, doa_direction source) {
    double toward[3];
    unit_toward(source.azimuth_deg, source.elevation_deg, toward);
    return lead_along_s(array, element, toward);
}

void response_ideal(const array_settings *array, doa_direction source, double frequency_hz,
                    double complex *ideal) {
    double toward[3];
    unit_toward(source.azimuth_deg, source.elevation_deg, toward);
    for (uint32_t i = 0; i < array->elements; i++) {
        ideal[i] = cexp(2 * M_PI * I * frequency_hz * lead_along_s(array, i, toward));
    }
}

double response_beam_power(const array_settings *array, const double complex *heard,
                           doa_direction toward, double frequency_hz) {
    double complex ideal[MAX_ELEMENTS];
    double complex sum = 0;
    response_ideal(array, toward, frequency_hz, ideal);
    for (uint32_t i = 0; i < array->elements; i++) {
        sum += conj(ideal[i]) * heard[i];
    }
    return pow(cabs(sum), 2) / array->elements;
}

double complex response_of_channel(const array_settings *array, uint32_t element,
                                   double frequency_hz) {
    if (array->gain_db == NULL) {
        return 1;
    }
    double turns = array->phase_deg[element] / 360;
    if (array->delay_s != NULL) {
        turns -= (frequency_hz - array->calibration_hz) * array->delay_s[element];
    }
    return pow(10, array->gain_db[element] / 20) * cexp(2 * M_PI * I * turns);
}

static double complex coupling_at(const array_settings *array, size_t index) {
    return array->coupling[index][0] + I * array->coupling[index][1];
}

double complex response_of_element(const array_settings *array, uint32_t element,
                                   const double complex *ideal, double frequency_hz) {
    double complex sum = array->coupling != NULL ? 0 : ideal[element];
    for (uint32_t k = 0; array->coupling != NULL && k < array->elements; k++) {
        sum += coupling_at(array, (size_t)element * array->elements + k) * ideal[k];
    }
    return response_of_channel(array, element, frequency_hz) * sum;
}

/* Returns the condition number. LAPACK sees the transpose, and so gives the inverse's. */
static double invert_in_place(double complex *matrix, int size) {
    lapack_int pivots[MAX_COUPLED_ELEMENTS];
    double complex work[MAX_COUPLED_ELEMENTS];
    double norm = LAPACKE_zlange_work(LAPACK_COL_MAJOR, '1', size, size, matrix, size, NULL);
    if (LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, size, size, matrix, size, pivots) != 0 ||
        LAPACKE_zgetri_work(LAPACK_COL_MAJOR, size, matrix, size, pivots, work, size) != 0) {
        return INFINITY;
    }
    return norm * LAPACKE_zlange_work(LAPACK_COL_MAJOR, '1', size, size, matrix, size, NULL);
}

bool response_invert_coupling(const array_settings *array, complex32 *inverse, doa_error *error) {
    size_t entries = (size_t)array->elements * array->elements;
    double complex *matrix = calloc(entries, sizeof *matrix);
    if (matrix == NULL || !blas_enter()) {
        free(matrix);
        return error_no_memory(error);
    }
    for (size_t i = 0; i < entries; i++) {
        matrix[i] = coupling_at(array, i);
    }
    double condition = invert_in_place(matrix, (int)array->elements);
    blas_leave();
    double peak = 0;
    for (size_t i = 0; i < entries; i++) {
        peak = fmax(peak, cabs(matrix[i]));
    }
    for (size_t i = 0; inverse != NULL && i < entries; i++) {
        inverse[i] = complex_of((float)(creal(matrix[i]) / peak), (float)(cimag(matrix[i]) / peak));
    }
    free(matrix);
    return condition <= WORST_COUPLING_CONDITION ||
           error_set(error, ERROR_BAD_CONFIG,
                     "calibration.coupling: cannot be undone, as the matrix is singular or nearly "
                     "so; its diagonal should be near [1, 0]");
}
