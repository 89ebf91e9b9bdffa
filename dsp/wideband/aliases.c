/* A wideband source has its mirror image, and grating lobes only if it is narrow in frequency. */
#include "dsp/cpu/kernels.h"
#include "dsp/wideband/state.h"

/* A lobe is an alias while its phases change by less than this, rms, across the source's band. */
#define ALIAS_PHASE_SPREAD 0.2F
/* The nearest grating lobe is half a turn of rms phase away, on an array of two. */
#define NEAREST_LOBE_PHASE 3.0F

/* Has the narrowband fit find a perfect source at `u`, for the lobes that it lists. */
static bool fit_one_source(band_state *self, vec3 u, float aperture, batch_findings *out) {
    const cpu_kernels *kernels = cpu_kernels_best();
    array_model model = self->model;
    model.fixed_count = model.max_sources = 1;
    staged_frame frame = {.snapshots = 1e6F, .aperture = aperture, .grid = self->frames->grid};
    int cells = round_up(grid_cells(&frame.grid), ROW_MULTIPLE);
    size_t bytes[] = {subspace_bytes(&model), sizeof(float) * cells,
                      sizeof(grid_minimum) * most_minima(cells), kernels->scratch_bytes(&model),
                      kernels->fit_bytes(&model, cells)};
    void *parts[sizeof bytes / sizeof *bytes];
    for (size_t pass = 0, used = 0; pass < 2; pass++) {
        if (!work_reserve(&self->memory->scratch, used)) {
            return error_no_memory(self->error);
        }
        used = 0;
        for (size_t i = 0; i < sizeof bytes / sizeof *bytes; i++) {
            parts[i] = carve(pass > 0 ? self->memory->scratch.data : NULL, &used, bytes[i]);
        }
    }
    subspace *signal = parts[0];
    begin_one_vector(signal, &model);
    manifold array = manifold_of(&model, signal, aperture);
    steering_vector(&array, u, subspace_vector(signal, &model, 0));
    fit_input in = {{.frame = &frame}, signal, signal, parts[1], parts[2]};
    kernels->scan(&model, &frame, signal, parts[1], parts[3]);
    kernels->fit(&model, &in, cells, parts[4], *out);
    return true;
}

static vec3 direction_from(const scan_region *scan, doa_direction angles) {
    double unit[3];
    unit_toward(scans_azimuth(scan) ? angles.azimuth_deg : scan->azimuth_from_deg,
                scans_elevation(scan) ? angles.elevation_deg : scan->elevation_from_deg, unit);
    return vec3_of((float)unit[0], (float)unit[1], (float)unit[2]);
}

int band_list_aliases(band_state *self, const band_source *source, vec3 *directions, int room) {
    const scan_region *scan = &self->model.scan;
    const band_layout *band = &self->batch->band;
    vec3 u = region_folded(scan, source->direction);
    int count = 0;
    directions[count++] = u;
    if (scan->crosses_mirror && vec3_dot(u, scan->mirror) > LEAST_MIRROR_HEIGHT && room > 1) {
        directions[count++] = region_mirrored(scan, u);
    }
    double place = source->place / source->power;
    float aperture = band_aperture(band, (float)place);
    float spread = band->aperture_per_bin *
                   (float)sqrt(fmax(source->place2 / source->power - place * place, 0));
    frame_summary summary = {0, 0};
    doa_source found;
    doa_direction lobes[MAX_ALIASES];
    if (NEAREST_LOBE_PHASE * spread < ALIAS_PHASE_SPREAD * aperture &&
        !fit_one_source(self, u, aperture, &(batch_findings){&summary, &found, lobes})) {
        return 0;
    }
    for (int i = -1; summary.source_count > 0 && i < (int)found.alias_count && count < room; i++) {
        vec3 lobe = direction_from(scan, i < 0 ? found.direction : lobes[i]);
        vec3 apart = vec3_plus(lobe, -1, u);
        if (region_phase2(scan, aperture, apart) > 1 &&
            region_phase2(scan, spread, apart) < square(ALIAS_PHASE_SPREAD)) {
            directions[count++] = lobe;
        }
    }
    for (int i = 1; i < count; i++) {
        if (region_prefers(scan, directions[i], directions[0])) {
            vec3 preferred = directions[i];
            directions[i] = directions[0];
            directions[0] = preferred;
        }
    }
    return count;
}
