/* A command is four letters and its little-endian values, padded to 128 bytes. Each but EXIT is
 * answered with FNSD, in the same size, whether or not it worked. */
#include "ctl/kraken_tuner.h"

#include "ctl/interrupt.h"
#include "ctl/tcp.h"

#include <math.h>
#include <string.h>

enum { WORD_BYTES = 4, MESSAGE_BYTES = 128 };

/* What an R820T can tune to. */
static const double LOWEST_HZ = 24e6, HIGHEST_HZ = 1766e6;

typedef struct {
    char word[WORD_BYTES];
    uint8_t values[MESSAGE_BYTES - WORD_BYTES];
} message;

/* Heimdall ignores a gain that is not one of the R820T's steps. */
static uint32_t nearest_step_tenth_db(double gain_db) {
    static const uint32_t STEPS[] = {0,   9,   14,  27,  37,  77,  87,  125, 144, 157,
                                     166, 197, 207, 229, 254, 280, 297, 328, 338, 364,
                                     372, 386, 402, 421, 434, 439, 445, 480, 496};
    uint32_t nearest = 0;
    for (size_t i = 0; i < sizeof STEPS / sizeof *STEPS; i++) {
        if (fabs(STEPS[i] - 10 * gain_db) < fabs(nearest - 10 * gain_db)) {
            nearest = STEPS[i];
        }
    }
    return nearest;
}

static bool has_carrier(const kraken_tuning *wanted, const heimdall_header *now) {
    return wanted->frequency_hz == 0 ||
           round(wanted->frequency_hz) == now->samples.frame.frequency_hz;
}

static bool has_gain(const kraken_tuning *wanted, const heimdall_header *now) {
    for (size_t i = 0; !isnan(wanted->gain_db) && i < now->samples.frame.channels; i++) {
        if (now->gains_tenth_db[i] != nearest_step_tenth_db(wanted->gain_db)) {
            return false;
        }
    }
    return true;
}

bool kraken_is_tuned(const kraken_tuning *wanted, const heimdall_header *now) {
    return has_carrier(wanted, now) && has_gain(wanted, now);
}

static bool command(int connection, message request, doa_error *error) {
    message reply;
    return tcp_send(connection, &request, sizeof request, error) &&
           tcp_receive(connection, &reply, sizeof reply, error) &&
           (memcmp(reply.word, "FNSD", WORD_BYTES) == 0 ||
            error_set(error, ERROR_SYSTEM, "does not answer as Heimdall does"));
}

/* The gain goes first, since a new carrier starts a calibration, which holds commands up. */
static bool converse(int connection, const kraken_tuning *wanted, const heimdall_header *now,
                     doa_error *error) {
    message gain = {.word = "GAIN"}, carrier = {.word = "FREQ"};
    uint32_t step = nearest_step_tenth_db(wanted->gain_db);
    for (size_t i = 0; i < smaller(now->samples.frame.channels, sizeof gain.values / sizeof step);
         i++) {
        memcpy(gain.values + i * sizeof step, &step, sizeof step);
    }
    uint64_t frequency_hz = (uint64_t)round(wanted->frequency_hz);
    memcpy(carrier.values, &frequency_hz, sizeof frequency_hz);
    return command(connection, (message){.word = "INIT"}, error) &&
           (has_gain(wanted, now) || command(connection, gain, error)) &&
           (has_carrier(wanted, now) || command(connection, carrier, error));
}

bool kraken_tune(const char *host, const kraken_tuning *wanted, const heimdall_header *now,
                 doa_error *error) {
    if (!has_carrier(wanted, now) &&
        (wanted->frequency_hz < LOWEST_HZ || wanted->frequency_hz > HIGHEST_HZ)) {
        return error_set(error, ERROR_BAD_CONFIG, "it tunes from %g to %g MHz", LOWEST_HZ / 1e6,
                         HIGHEST_HZ / 1e6);
    }
    doa_error cause;
    bool asked = false;
    int connection = tcp_connect(host, wanted->control_port, &cause);
    if (connection >= 0) {
        console_hold_exit();
        asked = converse(connection, wanted, now, &cause);
        tcp_hang_up(connection, &(message){.word = "EXIT"}, sizeof(message));
        console_release_exit();
    }
    return asked || error_set(error, ERROR_SYSTEM, "its control port %u: %s", wanted->control_port,
                              cause.message);
}
