#include "engine/results.h"

#include "dsp/cpu/spectrum.h"

struct kept_spectrum {
    kept_spectrum *next;
    work_buffer memory;
    doa_spectrum spectrum;
};

void results_clear(result_store *self) {
    self->source_count = self->alias_count = 0;
    while (self->spectra != NULL) {
        kept_spectrum *used = self->spectra;
        self->spectra = used->next;
        used->next = self->spare_spectra;
        self->spare_spectra = used;
    }
}

static bool append(work_buffer *buffer, size_t *count, const void *items, size_t more,
                   size_t item_bytes) {
    if (!work_reserve(buffer, item_bytes * (*count + more))) {
        return false;
    }
    memcpy((char *)buffer->data + item_bytes * *count, items, item_bytes * more);
    *count += more;
    return true;
}

bool results_keep(result_store *self, batch_findings found, doa_result *result,
                  result_place *place) {
    uint32_t sources = found.summaries->source_count;
    size_t aliases = aliases_of(found.sources, sources);
    *result = (doa_result){.noise_db = found.summaries->noise_db, .source_count = sources};
    *place = (result_place){self->source_count, self->alias_count};
    return append(&self->sources, &self->source_count, found.sources, sources,
                  sizeof(doa_source)) &&
           append(&self->aliases, &self->alias_count, found.aliases, aliases,
                  sizeof(doa_direction));
}

void results_point(const result_store *self, result_place place, doa_result *result) {
    result->sources = (doa_source *)self->sources.data + place.first_source;
    result->aliases = (doa_direction *)self->aliases.data + place.first_alias;
}

static kept_spectrum *take_spectrum(result_store *self) {
    kept_spectrum *kept =
        self->spare_spectra != NULL ? self->spare_spectra : calloc(1, sizeof *kept);
    if (kept != NULL) {
        self->spare_spectra = kept->next;
        kept->next = self->spectra;
        self->spectra = kept;
    }
    return kept;
}

bool results_add_spectrum(result_store *self, const array_plan *plan, const backend_view *view,
                          int bins, doa_result *result) {
    kept_spectrum *kept = take_spectrum(self);
    if (kept == NULL ||
        !spectrum_make(plan, view, bins, (spectrum_request){0}, &kept->memory, &kept->spectrum)) {
        return false;
    }
    result->spectrum = &kept->spectrum;
    return true;
}

void results_release(result_store *self) {
    results_clear(self);
    while (self->spare_spectra != NULL) {
        kept_spectrum *spare = self->spare_spectra;
        self->spare_spectra = spare->next;
        free(spare->memory.data);
        free(spare);
    }
    free(self->sources.data);
    free(self->aliases.data);
}
