/* A live KrakenSDR, as a recording that never ends. It reconnects until it is interrupted. */
#ifndef CTL_KRAKEN_H
#define CTL_KRAKEN_H

#include "proto/recording/reader.h"

#define KRAKEN_SCHEME "heimdall://"

/* `address` is HOST, HOST:PORT or [HOST]:PORT. Connects only once a frame is asked for. */
reader *kraken_open(const char *address, doa_error *error);

#endif
