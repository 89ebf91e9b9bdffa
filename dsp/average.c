#include "dsp/average.h"

void average_add(running_average *self, double kept, const doa_frame *frame, double frequency_hz,
                 const unpacked_frame *unpacked, staged_frame *staged) {
    double fresh = 1 - kept;
    if (frequency_hz != self->frequency_hz || frame->tag != self->tag) {
        kept = 0;
    }
    double earlier = kept * self->trace;
    self->frequency_hz = frequency_hz;
    self->tag = frame->tag;
    self->weight = kept * self->weight + fresh;
    self->variance = kept * kept * self->variance + fresh * fresh / staged->snapshots;
    self->trace = earlier + fresh * unpacked->trace * unpacked->unit;

    bool silent = !(self->trace > 0);
    staged->keep = silent ? 0 : (float)(earlier / self->trace);
    staged->add =
        silent || unpacked->trace == 0 ? 0 : (float)(fresh * unpacked->unit / self->trace);
    staged->snapshots = (float)(self->weight * self->weight / self->variance);
    staged->unit_db = (float)(10 * log10(self->trace / self->weight));
}
