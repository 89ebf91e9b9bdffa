/* A live KrakenSDR, as a recording that never ends. It reconnects until it is interrupted. */
#ifndef CTL_KRAKEN_H
#define CTL_KRAKEN_H

#include "ctl/kraken_tuner.h"

#define KRAKEN_SCHEME "heimdall://"

/* `address` is HOST, HOST:PORT or [HOST]:PORT. Connects only once a frame is asked for, and gives
 * no frame that is not tuned as `wanted`. */
reader *kraken_open(const char *address, kraken_tuning wanted, const recording_options *options,
                    doa_error *error);

#endif
