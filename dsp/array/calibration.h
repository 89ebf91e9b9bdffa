/* From looks at a pilot to a calibration: gains and phases, with delays where the carriers differ,
 * and with the coupling where that explains directions better that the fit did not see. */
#ifndef DSP_ARRAY_CALIBRATION_H
#define DSP_ARRAY_CALIBRATION_H

#include "dsp/array/calibration_check.h"

/* Gains are relative to their mean in dB, and phases and delays to the first element's. */
typedef struct {
    double gain_db[MAX_ELEMENTS], phase_deg[MAX_ELEMENTS], delay_s[MAX_ELEMENTS];
    double reference_hz;   /* where the phases hold; 0 where no delays were measured */
    double (*coupling)[2]; /* with a diagonal of 1, for the caller to free; NULL for none */

    size_t directions, carriers;
    doa_direction covered; /* the spans of the looks' angles */
    double lowest_hz, highest_hz;
    /* On directions left out of the fit. With one direction, on that. */
    look_score calibrated, uncalibrated;
} measured_calibration;

/* With more misfit than this, the nearest peak of the beam is no bearing. */
#define LOST_BEARING_MISFIT 0.5

/* Reorders the looks. Fails for a result that explains little, or that is worse than none. */
bool calibration_measure(const array_settings *array, pilot_look *looks, size_t count,
                         measured_calibration *out, doa_error *error);

#endif
