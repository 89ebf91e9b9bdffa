/* Keeps the results of a worker's batches until they are delivered, since a back end keeps only
 * those of its last. */
#ifndef ENGINE_RESULTS_H
#define ENGINE_RESULTS_H

#include "dsp/backend.h"
#include "engine/arrays.h"

typedef struct kept_spectrum kept_spectrum;

/* Starts as zeros. */
typedef struct {
    work_buffer sources, aliases;
    size_t source_count, alias_count;
    kept_spectrum *spectra, *spare_spectra;
} result_store;

typedef struct {
    size_t first_source, first_alias;
} result_place;

void results_clear(result_store *self);
/* Sets the result's numbers. Returns false when out of memory. */
bool results_keep(result_store *self, batch_findings found, doa_result *result,
                  result_place *place);
/* Sets its pointers, once all results are in and the store no longer moves. */
void results_point(const result_store *self, result_place place, doa_result *result);
/* Gives a result its spectrum. Returns false when out of memory. */
bool results_add_spectrum(result_store *self, const array_plan *plan, const backend_view *view,
                          int bins, doa_result *result);
void results_release(result_store *self);

#endif
