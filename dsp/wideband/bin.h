/* One bin's answers to the search over its band: a step of its members, or its evidence. */
#ifndef DSP_WIDEBAND_BIN_H
#define DSP_WIDEBAND_BIN_H

#include "dsp/wideband/bin_evidence.h"

/* Projects the bin on its members. */
TEAM void bin_project(fit_state *self, const bin_request *request, bin_members members) {
    self->target.rank = self->in.signal->vectors;
    FOR_CREW (source, request->count) {
        if ((members >> source & 1U) != 0) {
            self->current->directions[count_bits((uint32_t)members & ((1U << source) - 1))] =
                request->directions[source];
        }
    }
    if (crew_leads()) {
        self->current->count = count_bits((uint32_t)members);
    }
    crew_sync();
    fit_project(self, self->current);
}

CREW void bin_answer_step(fit_state *self, float *answer) {
    const subspace *signal = self->in.signal;
    const projection *fit = &self->projected;
    fit_weigh(self, self->current);
    write_normal(self, self->current, false);
    crew_sync();
    float unit = signal->live > 0 ? channel_power(self->model, signal, 1) : 0;
    float noise = self->target.knows_noise ? signal->noise : noise_left_by(self, self->current);
    member_report *reports = (member_report *)((bin_report *)answer + 1);
    float *normal = (float *)(reports + fit->sources);
    if (crew_leads()) {
        bin_report report = {unit * noise * signal->noise_share, self->array.aperture,
                             (float)fit->rank, (float)signal->live};
        *(bin_report *)answer = report;
    }
    FOR_CREW (source, fit->sources) {
        member_report report = {information_of(self, source), 0, 0, 0};
        float inside = 0;
        FOR_ROLLED (k, fit->rank) {
            float part = complex_power(amplitude_of(fit, source, k));
            report.from_errors += part * own_share(fit, source) * self->weights[k] *
                                  (1 - self->weights[k] * self->sampling[k]);
            report.power += at_most(part, 1) * signal_power(signal, k) * unit / (float)signal->live;
            report.null += part * self->current->residuals[k];
            inside += part;
        }
        report.null /= at_least(inside, 1e-20F);
        reports[source] = report;
    }
    FOR_CREW (entry, fit->angles * (fit->angles + 1)) {
        normal[entry] =
            matrix_row(&fit->normal, entry / (fit->angles + 1))[entry % (fit->angles + 1)];
    }
}

/* The whole crew calls it after fit_begin(), with room for the projection and the steering lanes.
 */
TEAM void bin_answer(fit_state *self, const bin_request *request, bin_members members,
                     float *answer) {
    if ((members & BIN_CLOSED) != 0) {
        FOR_CREW (i, request->stride) {
            answer[i] = 0;
        }
        return;
    }
    bin_project(self, request, members);
    if (request->scans) {
        bin_answer_scan(self, request, answer);
    } else {
        bin_answer_step(self, answer);
    }
}

/* Returns the bytes that a crew needs beside its fit_memory. */
PORTABLE size_t carve_bin_workspace(const array_model *model, void *area, fit_workspace *out) {
    size_t used = 0;
    out->steering_lanes = carve(area, &used, steering_lanes_bytes(model));
    out->projection = (float *)carve(
        area, &used,
        sizeof(float) * projection_floats(model, most_members(model->size), model->capacity));
    return used;
}

#endif
