/* Sets a KrakenSDR's carrier and gain, through Heimdall's control port. */
#ifndef CTL_KRAKEN_TUNER_H
#define CTL_KRAKEN_TUNER_H

#include "proto/recording/heimdall.h"

/* The gains of its R820T tuners lie from 0 to this. */
#define KRAKEN_MAX_GAIN_DB 49.6

typedef struct {
    double frequency_hz;   /* 0 leaves it as it is */
    double gain_db;        /* NaN leaves it as it is; else the nearest step is taken */
    unsigned control_port; /* 0 for the one after the data port */
} kraken_tuning;

bool kraken_is_tuned(const kraken_tuning *wanted, const heimdall_header *now);
/* Asks for what differs. Frames that are on their way still have the old settings. */
bool kraken_tune(const char *host, const kraken_tuning *wanted, const heimdall_header *now,
                 doa_error *error);

#endif
