/* The command line, from one table that also gives each command's help. */
#ifndef CTL_OPTIONS_H
#define CTL_OPTIONS_H

#include "core/error.h"
#include "core/result.h"

#include <math.h>
#include <stdio.h>

/* Bits, so that an option can name the commands that take it. */
typedef enum {
    SIM = 1 << 0,
    SEND = 1 << 1,
    LISTEN = 1 << 2,
    ESTIMATE = 1 << 3,
    CALIBRATE = 1 << 4,
    BENCH = 1 << 5,
    STATUS = 1 << 6,
    KEYGEN = 1 << 7,
} command_id;

typedef struct {
    doa_direction from, to; /* the same for a source that stands still */
    double snr_db;
    bool is_echo; /* of the last source that is none; `snr_db` is then its gain over that */
    double delay_s;
} source_option;

/* Enough for a recording at every half degree. */
enum { MAX_PILOT_RECORDINGS = 720 };

/* What was not given is NULL, false or NaN. */
typedef struct {
    const char *config, *array, *spectrum, *variable, *raw, *ambient;
    const char *const *files;
    size_t file_count;
    const char *endpoint, *key, *daemon_key;
    double input, output, timeout_s;
    double snapshots, covariance, frequency_hz, sample_rate_hz, channels;
    double gain_db, control_port;
    double heading_deg, turn_dps, mounting_deg, ambient_db;
    double frames, rate_hz, period_s, seed, seconds;
    bool realtime, iq, no_tune, compare, with_status, csv, hop, help, version;
    size_t source_count;
    source_option sources[MAX_PILOT_RECORDINGS];
} options;

static inline double given_or(double value, double otherwise) {
    return isnan(value) ? otherwise : value;
}

/* `arguments` starts with the command's name. */
bool options_parse(options *self, command_id command, int count, char **arguments,
                   doa_error *error);
void options_print_help(command_id command, FILE *out);

#endif
