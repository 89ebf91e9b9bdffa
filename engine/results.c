#include "engine/results.h"

#include "core/clock.h"
#include "dsp/cpu/spectrum.h"

#include <stdatomic.h>

/* A spectrum is followed by a pause of this many times what it took. */
enum { SPECTRUM_REST = 50 };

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
    const doa_source *last = found.sources + sources - (sources > 0);
    size_t aliases = sources > 0 ? last->first_alias + last->alias_count : 0;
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

bool results_add_spectrum(result_store *self, array_state *array, const backend_ops *ops,
                          backend *ran, const frame_batch *batch, doa_result *result,
                          doa_error *error) {
    int64_t interval_ns = array->spectrum_interval_ns;
    if (interval_ns == NO_SPECTRA) {
        return true;
    }
    int64_t start_ns = monotonic_ns();
    int64_t due_ns = array->next_spectrum_ns;
    /* Of the workers that find one due, the first makes it. */
    if (interval_ns > 0 &&
        (start_ns < due_ns ||
         !atomic_compare_exchange_strong(&array->next_spectrum_ns, &due_ns, INT64_MAX))) {
        return true;
    }
    backend_view view;
    kept_spectrum *kept = take_spectrum(self);
    bool made = (kept != NULL || error_no_memory(error)) &&
                ops->inspect(ran, batch, &view, error) &&
                (spectrum_make(array->plan, &view, batch_bins(batch), (spectrum_request){0},
                               &kept->memory, &kept->spectrum) ||
                 error_no_memory(error));
    result->spectrum = made ? &kept->spectrum : NULL;
    int64_t rest_ns = SPECTRUM_REST * (monotonic_ns() - start_ns);
    array->next_spectrum_ns = start_ns + (rest_ns > interval_ns ? rest_ns : interval_ns);
    /* A picture that there is no memory for costs no frame its answer. */
    return made || (interval_ns > 0 && error->code == ERROR_NO_MEMORY);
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
