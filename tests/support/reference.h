/* Scenes and textbook MUSIC in float64. This shares no code with the product. */
#ifndef TESTS_SUPPORT_REFERENCE_H
#define TESTS_SUPPORT_REFERENCE_H

#include <complex.h>
#include <stdint.h>

/* Positions are in wavelengths. */
typedef struct {
    int elements;
    double (*positions)[3];
} reference_array;

typedef struct {
    double azimuth_deg, elevation_deg;
    double snr_db;
} reference_source;

/* The eigenpairs of a matrix that is scaled to a trace of 1, from the largest. */
typedef struct {
    int size;
    double *values;
    double complex *vectors; /* a row each */
} reference_eigen;

/* From a seeded sequence, in [0, 1). */
double reference_uniform(uint64_t *state);
void reference_steering(reference_array array, double azimuth_deg, double elevation_deg,
                        double complex *out);
double reference_apart_deg(reference_source a, reference_source b);

/* The caller frees what these three return. A scene has a row for each element, over unit noise. */
double complex *reference_scene(reference_array array, const reference_source *sources, int count,
                                int snapshots, uint64_t *state);
double complex *reference_covariance(const double complex *scene, int elements, int snapshots);
/* What infinitely many snapshots would give. */
double complex *reference_exact_covariance(reference_array array, const reference_source *sources,
                                           int count);

reference_eigen reference_solve(const double complex *matrix, int size);
void reference_release(reference_eigen *eigen);
/* The share of a vector's power that lies outside the first `count` eigenvectors. */
double reference_outside(const reference_eigen *eigen, int count, const double complex *vector);
double reference_null(const reference_eigen *eigen, int count, reference_array array,
                      double azimuth_deg, double elevation_deg);
/* The cost of weighted subspace fitting, which is minus a log-likelihood, on `count` eigenvectors.
 */
double reference_fit_cost(const reference_eigen *eigen, reference_array array,
                          const reference_source *sources, int count, int snapshots);

#endif
