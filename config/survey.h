/* Positions from CSV text, as surveys and spreadsheets give them. */
#ifndef CONFIG_SURVEY_H
#define CONFIG_SURVEY_H

#include "dsp/array/settings.h"

typedef struct {
    size_t count;
    double points[MAX_ELEMENTS][3];
} survey;

/* Where the header names a length's unit, the points come in metres. `in_metres` is false where
 * they are to be wavelengths. A message names the line. */
bool survey_parse(const char *text, bool in_metres, survey *out, doa_error *error);

#endif
