/* The null spectrum of one snapshot x in reverberation, which comes from all around:
 *
 *     null(u) = 1 - |(W x)^H W a(u)|^2 / (|W x|^2 |W a(u)|^2)
 *
 * W whitens that field. Without it, reverberation looks to a small array like sound from overhead.
 */
#ifndef DSP_WIDEBAND_REVERBERATION_H
#define DSP_WIDEBAND_REVERBERATION_H

#include "dsp/subspace/record.h"

/* A larger array's beams keep the reverberation out by themselves. */
enum { MOST_MICROPHONES = 16 };

typedef struct {
    array_model model; /* with room for a vector for each element */
    subspace *rows;    /* of W */
    subspace *snapshot;
    float *stopped; /* 1 - |W a|^2 in each cell */
    void *scratch;
} reverberation_filter;

/* For grids of up to `cells`, a multiple of ROW_MULTIPLE. */
void carve_reverberation(reverberation_filter *self, const array_model *model, int cells,
                         void *area, size_t *used);
void reverberation_begin(const reverberation_filter *self);
/* Makes W for a bin's aperture and grid, which the scans that follow share. */
void reverberation_tune(const reverberation_filter *self, const staged_frame *frame);
void reverberation_scan(const reverberation_filter *self, const staged_frame *frame,
                        const complex32 *snapshot, float *nulls);

#endif
