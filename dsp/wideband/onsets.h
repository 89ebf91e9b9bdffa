/* Where a sound begins, it has come by the direct path and its reverberation has not, and it is
 * seldom two sounds at once (the precedence effect; Huang, Ohnishi and Sugie, 1997). An onset is a
 * bin of one window in which the power has just risen. */
#ifndef DSP_WIDEBAND_ONSETS_H
#define DSP_WIDEBAND_ONSETS_H

#include "dsp/covariance/bins.h"
#include "dsp/wideband/state.h"

typedef struct {
    int bin, window;
    float power;
    float mean;                     /* of its likelihood over all directions */
    float mixture;                  /* its likelihood under the sources so far, over that */
    float likelihoods[MAX_SOURCES]; /* under each of them */
} onset;

typedef struct {
    band_state *band;
    frame_batch batch; /* with its values in host memory */
    onset *onsets;     /* bin by bin */
    int count, most;
    bool rings_on;                   /* as sound does in a room */
    float *powers, *sorted, *levels; /* room for each window */
} onset_list;

static inline complex32 onsets_value(const onset_list *self, int bin, int element, int window) {
    return *bin_value(&self->batch, &self->band->model, self->band->request.first_bin + bin,
                      element, window);
}

/* Leaves the list empty where the sound is steady. */
void onsets_find(onset_list *self);
/* Returns the power of the bins that come and go. In a room it closes them to the steady search. */
double onsets_claim_bins(const onset_list *self);

#endif
