/* Hides the mirror images that an imbalance of I and Q makes of strong sources. Their steering
 * vectors are the conjugates, which are those of the opposite direction. */
#ifndef DSP_FIT_IMAGES_H
#define DSP_FIT_IMAGES_H

#include "dsp/fit/projection.h"
#include "dsp/subspace/harmonics.h"

/* A mixer with errors of 1.5 dB and 12 degrees gives this share of the source's power. */
#define STRONGEST_MIXER_IMAGE 0.02F
/* How alike the steering vectors have to be, where the waveforms can confirm it and where not. */
#define IMAGE_LIKENESS 0.9F
#define UNCONFIRMED_IMAGE_LIKENESS 0.999F

/* The beam that hears one source and nulls the others. It takes the place of one of the slopes. */
TEAM const float *beam_of(const fit_state *self, int source) {
    const projection *fit = &self->projected;
    float *beam = vector_in(self, fit->slopes, source);
    vector_copy(beam, 0, fit->steering, self->model->size, self->model->pitch);
    FOR_ROLLED (other, fit->sources) {
        vector_subtract(beam, matrix_entry(&fit->gram, other, source),
                        vector_in(self, fit->steering, other), self->model->size,
                        self->model->pitch);
    }
    team_sync();
    return beam;
}

TEAM bool is_image_of(const fit_state *self, int strong, int weak) {
    if (!(self->sources[weak].power < STRONGEST_MIXER_IMAGE * self->sources[strong].power)) {
        return false;
    }
    const vec3 *directions = self->current->directions;
    float likeness =
        beam_pattern(&self->array, vec3_scaled(directions[strong], -1), directions[weak]);
    if (self->frame->samples < FEWEST_COMPARED) {
        return likeness > UNCONFIRMED_IMAGE_LIKENESS;
    }
    return likeness > IMAGE_LIKENESS &&
           waveform_is_image(self->in.signal, self->model, &self->in.frame, beam_of(self, strong),
                             beam_of(self, weak), 1);
}

/* For the first team. */
TEAM void hide_images(fit_state *self) {
    int count = self->current->count;
    FOR_ROLLED (pair, count * count) {
        if (is_image_of(self, pair % count, pair / count) && team_leads()) {
            self->sources[pair / count].shown = false;
        }
    }
}

#endif
