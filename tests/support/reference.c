#include "tests/support/reference.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_ARRAY = 1024 };

static void *zeroed(size_t count, size_t bytes) {
    void *memory = calloc(count, bytes);
    if (memory == NULL) {
        abort();
    }
    return memory;
}

double reference_uniform(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11U) * 0x1p-53;
}

static double complex gaussian(uint64_t *state) {
    double size = sqrt(-log(1 - reference_uniform(state)));
    return size * cexp(2 * M_PI * I * reference_uniform(state));
}

static void unit_vector(double azimuth_deg, double elevation_deg, double u[3]) {
    u[0] = cos(elevation_deg * M_PI / 180) * cos(azimuth_deg * M_PI / 180);
    u[1] = cos(elevation_deg * M_PI / 180) * sin(azimuth_deg * M_PI / 180);
    u[2] = sin(elevation_deg * M_PI / 180);
}

void reference_steering(reference_array array, double azimuth_deg, double elevation_deg,
                        double complex *out) {
    double u[3];
    unit_vector(azimuth_deg, elevation_deg, u);
    for (int i = 0; i < array.elements; i++) {
        const double *p = array.positions[i];
        out[i] = cexp(2 * M_PI * I * (p[0] * u[0] + p[1] * u[1] + p[2] * u[2]));
    }
}

double reference_apart_deg(reference_source a, reference_source b) {
    double u[3];
    double v[3];
    unit_vector(a.azimuth_deg, a.elevation_deg, u);
    unit_vector(b.azimuth_deg, b.elevation_deg, v);
    return 2 * asin(hypot(hypot(u[0] - v[0], u[1] - v[1]), u[2] - v[2]) / 2) * 180 / M_PI;
}

double complex *reference_scene(reference_array array, const reference_source *sources, int count,
                                int snapshots, uint64_t *state) {
    size_t values = (size_t)array.elements * snapshots;
    double complex *scene = zeroed(values, sizeof *scene);
    for (size_t i = 0; i < values; i++) {
        scene[i] = gaussian(state);
    }
    for (int s = 0; s < count; s++) {
        double complex steering[LARGEST_ARRAY];
        reference_steering(array, sources[s].azimuth_deg, sources[s].elevation_deg, steering);
        for (int t = 0; t < snapshots; t++) {
            double complex signal = pow(10, sources[s].snr_db / 20) * gaussian(state);
            for (int i = 0; i < array.elements; i++) {
                scene[(size_t)i * snapshots + t] += steering[i] * signal;
            }
        }
    }
    return scene;
}

double complex *reference_covariance(const double complex *scene, int elements, int snapshots) {
    double complex *matrix = zeroed((size_t)elements * elements, sizeof *matrix);
    double complex share = 1.0 / snapshots;
    double complex zero = 0;
    cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasConjTrans, elements, elements, snapshots, &share,
                scene, snapshots, scene, snapshots, &zero, matrix, elements);
    return matrix;
}

double complex *reference_exact_covariance(reference_array array, const reference_source *sources,
                                           int count) {
    int size = array.elements;
    double complex *matrix = zeroed((size_t)size * size, sizeof *matrix);
    for (int i = 0; i < size; i++) {
        matrix[i * size + i] = 1;
    }
    for (int s = 0; s < count; s++) {
        double complex a[LARGEST_ARRAY];
        reference_steering(array, sources[s].azimuth_deg, sources[s].elevation_deg, a);
        for (int i = 0; i < size * size; i++) {
            matrix[i] += pow(10, sources[s].snr_db / 10) * a[i / size] * conj(a[i % size]);
        }
    }
    return matrix;
}

reference_eigen reference_solve(const double complex *matrix, int size) {
    reference_eigen eigen = {size, zeroed(size, sizeof(double)),
                             zeroed((size_t)size * size, sizeof(double complex))};
    double trace = 0;
    for (int i = 0; i < size; i++) {
        trace += creal(matrix[i * size + i]);
    }
    /* Negated, so that the largest comes first; and by columns, so that each vector is a row. */
    for (int i = 0; i < size * size; i++) {
        eigen.vectors[i] = -matrix[i % size * size + i / size] / trace;
    }
    if (LAPACKE_zheevd(LAPACK_COL_MAJOR, 'V', 'L', size, eigen.vectors, size, eigen.values) != 0) {
        abort();
    }
    for (int i = 0; i < size; i++) {
        eigen.values[i] = -eigen.values[i];
    }
    return eigen;
}

void reference_release(reference_eigen *eigen) {
    free(eigen->values);
    free(eigen->vectors);
}

static double complex dot(const double complex *a, const double complex *b, int size) {
    double complex sum = 0;
    for (int i = 0; i < size; i++) {
        sum += conj(a[i]) * b[i];
    }
    return sum;
}

double reference_outside(const reference_eigen *eigen, int count, const double complex *vector) {
    double inside = 0;
    for (int k = 0; k < count; k++) {
        inside += pow(cabs(dot(eigen->vectors + (size_t)k * eigen->size, vector, eigen->size)), 2);
    }
    return 1 - inside / creal(dot(vector, vector, eigen->size));
}

double reference_null(const reference_eigen *eigen, int count, reference_array array,
                      double azimuth_deg, double elevation_deg) {
    double complex steering[LARGEST_ARRAY];
    reference_steering(array, azimuth_deg, elevation_deg, steering);
    return reference_outside(eigen, count, steering);
}

double reference_fit_cost(const reference_eigen *eigen, reference_array array,
                          const reference_source *sources, int count, int snapshots) {
    int size = eigen->size;
    reference_eigen span = {size, NULL, zeroed((size_t)count * size, sizeof(double complex))};
    for (int s = 0; s < count; s++) {
        double complex *vector = span.vectors + (size_t)s * size;
        reference_steering(array, sources[s].azimuth_deg, sources[s].elevation_deg, vector);
        for (int earlier = 0; earlier < s; earlier++) {
            const double complex *other = span.vectors + (size_t)earlier * size;
            double complex part = dot(other, vector, size);
            for (int i = 0; i < size; i++) {
                vector[i] -= part * other[i];
            }
        }
        double length = sqrt(creal(dot(vector, vector, size)));
        for (int i = 0; i < size; i++) {
            vector[i] /= length;
        }
    }
    double noise = 0;
    for (int k = count; k < size; k++) {
        noise += eigen->values[k] / (size - count);
    }
    double cost = 0;
    for (int k = 0; k < count; k++) {
        double weight = snapshots * pow(eigen->values[k] - noise, 2) / (noise * eigen->values[k]);
        cost += weight * reference_outside(&span, count, eigen->vectors + (size_t)k * size);
    }
    reference_release(&span);
    return cost;
}
