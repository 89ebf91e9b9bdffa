/* All that a user says about one array, and the defaults and limits that follow from its shape. */
#ifndef DSP_ARRAY_SETTINGS_H
#define DSP_ARRAY_SETTINGS_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

enum { MIN_ELEMENTS = 2, MAX_ELEMENTS = 1024, MAX_GRID_POINTS = 1 << 24, MAX_SNAPSHOTS = 1 << 30 };
/* A coupling matrix of this size is a file of 1.5 MB, and takes as many directions to measure. */
enum { MAX_COUPLED_ELEMENTS = 256 };

typedef enum { BACKEND_AUTO, BACKEND_CUDA, BACKEND_CPU } backend_choice;

/* Equal ends hold the angle fixed. NaN ends leave it to the geometry. */
typedef struct {
    double from_deg;
    double to_deg;
} angle_range;

typedef struct {
    bool enabled;
    double coast_s; /* 0 for "auto" */
    double confirm_s;
    double max_rate_dps; /* 0 for "auto" */
} tracking_settings;

enum { MAX_BANDS = 256, MIN_FFT_SIZE = 16, MAX_FFT_SIZE = 65536 };

typedef struct {
    double (*edges_hz)[2];
    uint32_t count;
    bool is_list; /* the config has a list, even of one, so each source names its band */
} band_list;

/* Borrows what it points to. Each list has one entry per element. */
typedef struct {
    uint32_t elements;
    double (*positions_m)[3];
    uint32_t columns, rows; /* of a URA; a ULA is one row; 0 for other geometries */
    uint32_t receivers;     /* of a MIMO radar: each transmitter's elements; 0 for others */
    double frequency_hz;    /* 0 where every frame states its own */
    double speed_mps;

    angle_range azimuth, elevation;
    double step_deg;  /* 0 for "auto" */
    uint32_t sources; /* 0 for "auto" */
    uint32_t min_sources;
    uint32_t max_sources; /* 0 where left out */

    bool forward_backward;
    uint32_t smoothing_columns, smoothing_rows; /* of a subarray; 0 for no smoothing */
    double averaging;

    bool remove_dc, conjugate;
    uint32_t *channels;          /* NULL for all, in order */
    double *gain_db, *phase_deg; /* both NULL for no calibration */
    double *delay_s;             /* NULL for none */
    double calibration_hz;       /* where `phase_deg` holds, given delays */
    double (*coupling)[2];       /* a complex matrix, row by row; NULL for none */
    bool wideband;
    band_list band_hz,
        offset_hz;      /* absolute, or from the carrier; with neither, all that is usable */
    uint32_t fft_size;  /* 0 for "auto" */
    double heading_deg; /* NaN for none */
    double max_pose_age_s;
    bool mirror_with_heading; /* adds the images that the scan leaves out to the aliases */
    tracking_settings tracking;
} array_settings;

int band_count(const array_settings *self);
/* The most in one result. `max_sources` holds for each band of a list. */
int result_sources(const array_settings *self);

/* Fills in the scan's ranges and `max_sources` where they are left out, and checks all that
 * depends on the geometry. Completing twice changes nothing. A message begins with the key that
 * is at fault, as in "scan.step_deg: ...". */
bool settings_complete(array_settings *self, doa_error *error);

#endif
