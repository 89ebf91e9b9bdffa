#include "dsp/covariance/average.h"

static bool same_scene(average_scene a, average_scene b) {
    return a.tag == b.tag && a.first_frequency == b.first_frequency &&
           a.frequency_step == b.frequency_step && a.bins == b.bins;
}

void average_add(running_average *self, double kept, average_scene scene, double unit, double trace,
                 staged_frame *staged) {
    double fresh = 1 - kept;
    kept = same_scene(scene, self->scene) ? kept : 0;
    double earlier = kept * self->trace;
    self->scene = scene;
    self->weight = kept * self->weight + fresh;

    self->trace = earlier + fresh * trace;

    staged->keep = earlier > 0 ? (float)(earlier / self->trace) : 0;
    staged->add = trace > 0 ? (float)(fresh * unit / self->trace) : 0;
    /* A frame weighs in by its power, so one loud frame leaves few snapshots that matter. */
    double share = earlier > 0 ? earlier / self->trace : 0;
    self->variance = share * share * self->variance + (1 - share) * (1 - share) / staged->snapshots;
    staged->snapshots = (float)(1 / self->variance);
    staged->unit_db = (float)(10 * log10(self->trace / self->weight));
}

void average_copy(running_average *self, const running_average *from) {
    work_buffer own = self->matrices;
    if (from->matrices.data != NULL && work_reserve(&own, from->matrices.bytes)) {
        memcpy(own.data, from->matrices.data, from->matrices.bytes);
        *self = *from;
        self->matrices = own;
    }
}
