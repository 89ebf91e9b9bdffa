/* Tries a calibration on looks that its fit did not see. */
#ifndef DSP_ARRAY_CALIBRATION_CHECK_H
#define DSP_ARRAY_CALIBRATION_CHECK_H

#include "dsp/array/calibration_fit.h"

/* Of one look, once the calibration is undone. */
typedef struct {
    double misfit;    /* the share of its power that the true direction does not explain */
    double error_deg; /* from the true direction to the nearest peak of its beam */
} look_score;

/* Each writes its looks' places in `scores`. The first takes the fold that the fit left out, or
 * every look where it left out none, and overwrites the fit's working memory. */
void calibration_check_fit(const array_settings *array, calibration_fit *fit, look_score *scores);
void calibration_check_none(const array_settings *array, const calibration_fit *fit,
                            look_score *scores);

/* The mean misfit and the median error, since a line has no precision at its ends. Reorders. */
look_score calibration_check_summary(look_score *scores, size_t count);

#endif
