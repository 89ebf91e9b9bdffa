/* How many eigenvalues belong to sources. docs/accuracy.md explains the rule. */
#ifndef DSP_SUBSPACE_COUNT_H
#define DSP_SUBSPACE_COUNT_H

#include "dsp/subspace/floors.h"
#include "dsp/subspace/whiteness.h"

/* However slow the noise seems, it is credited with enough snapshots to have a level. */
TEAM float snapshots_for_count(const subspace *self, int count, float independent) {
    return clamp(independent, (float)count + 3, self->snapshots);
}

TEAM void subspace_set_count(subspace *self, int count, float noise, float snapshots) {
    team_sync();
    if (team_leads()) {
        self->count = count;
        self->noise = noise;
        self->snapshots = snapshots;
    }
    team_sync();
}

TEAM int count_sources(const subspace *self, const array_model *model, const subspace_input *in,
                       int most, float snapshots) {
    for (;;) {
        int count = count_by_values(self, model, most, snapshots);
        if (model->fixed_count > 0 || count == 0 ||
            clears_uneven_floors(self, model, in, count, 0.8F)) {
            return count;
        }
        most = count - 1;
    }
}

/* Ends a solved subspace with its count, its noise level and its independent snapshots. */
TEAM void subspace_count(subspace *self, const array_model *model, const subspace_input *in,
                         float *scratch) {
    float snapshots = self->snapshots;
    int count = self->known;
    /* The first count says where the noise is, and a second follows if that noise is not white. */
    FOR_ROLLED (pass, 2) {
        count = count_sources(self, model, in, count, snapshots);
        /* With no noise above rounding, the noise subspace holds only a trace of the sources. */
        if (pass > 0 || count == 0 || subspace_tail(self, count) <= ROUNDING_SHARE) {
            break;
        }
        bool faint = model->fixed_count == 0 &&
                     self->values[count - 1] < 20 * noise_under(self, model, count, snapshots);
        float independent =
            snapshots / snapshots_per_independent(self, model, in, count, faint, scratch);
        independent = snapshots_for_count(self, count, independent);
        if (independent >= snapshots) {
            break;
        }
        snapshots = independent;
    }
    float noise = self->live > 0 ? noise_under(self, model, count, snapshots) : NAN;
    subspace_set_count(self, count, noise, snapshots);
}

#endif
