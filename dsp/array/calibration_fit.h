/* Fits the model of response.h to pilots in known directions, by alternating least squares:
 *
 *     minimise  sum over the looks l of |x_l - s_l G(f_l) C a_l|^2  +  ridge |C - I|^2
 *
 * with a free complex amplitude s_l for each look. The model is that of Friedlander, "Antenna array
 * calibration for a general linear transformation of the array manifold" (2019). The ridge keeps C
 * at the identity in whatever the looks do not show. */
#ifndef DSP_ARRAY_CALIBRATION_FIT_H
#define DSP_ARRAY_CALIBRATION_FIT_H

#include "dsp/array/response.h"

/* The pilot in one direction at one carrier. */
typedef struct {
    doa_direction direction;
    double frequency_hz;
    double complex *ratios; /* of what each element received to the ideal, with a length of 1 */
    int fold;               /* the looks of one fold are left out together */
} pilot_look;

enum { NO_FOLD = -1 };

/* Matrices lie row by row. */
typedef struct {
    const pilot_look *looks;
    size_t count, size;
    int left_out;        /* the fold that the fit does not see */
    double reference_hz; /* where the gains hold; 0 fits no delays */

    double complex *gains, *coupling;
    double *delays_s;
    bool coupled;

    double complex *ideal, *heard;      /* a and x, for each look */
    double complex *scaled, *predicted; /* s a and s G C a; 0 where the look is left out */
    double complex *gram, *cross;
    double *first_delays_s;
} calibration_fit;

/* The looks are in the order of their carriers, and outlive it. NULL when out of memory. */
calibration_fit *calibration_fit_create(const array_settings *array, const pilot_look *looks,
                                        size_t count, double reference_hz);
/* Starts afresh, with no coupling. */
void calibration_fit_gains(calibration_fit *self, int left_out);
/* Goes on from the last fit. The ridge is a share of the looks' whole weight. */
void calibration_fit_coupling(calibration_fit *self, double ridge);
/* One entry of G. */
double complex calibration_fit_channel(const calibration_fit *self, size_t look, size_t element);
void calibration_fit_destroy(calibration_fit *self);

#endif
