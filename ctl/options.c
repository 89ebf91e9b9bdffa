#include "ctl/options.h"

#include "ctl/kraken_tuner.h"

#include <getopt.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef enum { FLAG, TEXT, NUMBER, WHOLE, SOURCE, ECHO, DESTINATION } value_kind;

typedef struct {
    unsigned commands;
    const char *name, *value;
    value_kind kind;
    size_t offset;
    double least, most;
    const char *help;
} option_row;

enum {
    READERS = SEND | ESTIMATE | CALIBRATE,
    CLIENTS = SIM | SEND | LISTEN | STATUS,
    ALL = READERS | CLIENTS | BENCH | KEYGEN,
};

#define AT(field) offsetof(options, field)

/* clang-format off */
static const option_row ROWS[] = {
    {ALL & ~KEYGEN, "config", "FILE", TEXT, AT(config), 0, 0, "the daemon's config; also -c"},
    {READERS | SIM | BENCH, "array", "NAME", TEXT, AT(array), 0, 0, "the array, where the config has several"},
    {LISTEN, "array", "NAME", TEXT, AT(array), 0, 0, "show this array alone"},
    {SIM, "source", "AZ[,EL[,SNR]]", SOURCE, 0, 0, 0, "add a source, in degrees and dB (20)"},
    {CALIBRATE, "source", "AZ[,EL]", SOURCE, 0, 0, 0, "where the source stood; one for each recording"},
    {CALIBRATE, "to", "AZ[,EL]", DESTINATION, 0, 0, 0, "where it stood in the last frame of a turn"},
    {SIM, "to", "AZ[,EL]", DESTINATION, 0, 0, 0, "make the last source swing there and back"},
    {SIM, "period", "SECONDS", NUMBER, AT(period_s), 1e-9, 1e9, "how long there and back takes (10)"},
    {SIM, "echo", "AZ[,EL[,DB[,S]]]", ECHO, 0, 0, 0, "add an echo of the last source: gain (-6), delay"},
    {SIM, "ambient", "SHAPE", TEXT, AT(ambient), 0, 0, "add noise from all around: all, surface or horizon"},
    {SIM, "ambient-db", "DB", NUMBER, AT(ambient_db), -100, 100, "its power over an element's own noise (10)"},
    {SIM, "heading", "DEG", NUMBER, AT(heading_deg), -360, 360, "the heading that the first frame states"},
    {SIM, "turn", "DEG/S", NUMBER, AT(turn_dps), -1e4, 1e4, "turn the platform clockwise at this rate"},
    {SEND, "mounting", "DEG", NUMBER, AT(mounting_deg), -360, 360, "for gpsd: how far +x points right of ahead"},
    {READERS, "snapshots", "N", WHOLE, AT(snapshots), 0, UINT32_MAX, "cut frames of N; 0 makes all one frame"},
    {SIM | BENCH, "snapshots", "N", WHOLE, AT(snapshots), 1, UINT32_MAX, "in each frame (256, or 16384 if broadband)"},
    {READERS, "covariance", "N", WHOLE, AT(covariance), 1, UINT32_MAX, "the file holds covariances of N snapshots"},
    {READERS, "raw", "TYPE", TEXT, AT(raw), 0, 0, "bare samples: cf32, cf64, ci16, ci8, cu8, f32, i16 or i32"},
    {READERS, "channels", "N", WHOLE, AT(channels), 1, 65536, "how many bare samples or a matrix have"},
    {READERS, "iq", "", FLAG, AT(iq), 0, 0, "the audio's channels are pairs of I and Q"},
    {READERS, "variable", "NAME", TEXT, AT(variable), 0, 0, "which of a .mat file's variables to read"},
    {READERS | SIM | BENCH, "frequency", "HZ", NUMBER, AT(frequency_hz), 1e-9, 1e18, "the carrier that frames state"},
    {READERS, "sample-rate", "HZ", NUMBER, AT(sample_rate_hz), 1, 1e18, "the sample rate that frames state"},
    {SIM | BENCH, "sample-rate", "HZ", NUMBER, AT(sample_rate_hz), 1, 1e18, "make broadband sources, for `wideband`"},
    {READERS, "gain", "DB", NUMBER, AT(gain_db), 0, KRAKEN_MAX_GAIN_DB, "set a KrakenSDR's gain"},
    {READERS, "no-tune", "", FLAG, AT(no_tune), 0, 0, "leave a KrakenSDR's carrier as it is"},
    {READERS, "control-port", "PORT", WHOLE, AT(control_port), 1, UINT16_MAX, "a KrakenSDR's (its data port + 1)"},
    {READERS | SIM | LISTEN, "frames", "N", WHOLE, AT(frames), 1, 1e15, "stop after N frames"},
    {SIM, "rate", "HZ", NUMBER, AT(rate_hz), 0, 1e9, "frames a second (10); 0 is flat out"},
    {SEND, "rate", "HZ", NUMBER, AT(rate_hz), 0, 1e9, "frames a second; 0, the default, is flat out"},
    {SEND, "realtime", "", FLAG, AT(realtime), 0, 0, "keep the recording's own pace"},
    {SIM | BENCH, "seed", "N", WHOLE, AT(seed), 0, 1e15, "of the random numbers (1)"},
    {SIM, "compare", "", FLAG, AT(compare), 0, 0, "show each answer beside the truth"},
    {LISTEN, "status", "", FLAG, AT(with_status), 0, 0, "write status messages into a pipe too"},
    {ESTIMATE, "csv", "", FLAG, AT(csv), 0, 0, "write a row for each source, not JSON lines"},
    {ESTIMATE, "spectrum", "FILE", TEXT, AT(spectrum), 0, 0, "also write each frame's spectrum to a new .npy"},
    {BENCH, "seconds", "S", NUMBER, AT(seconds), 1e-3, 1e5, "for each of the three timings (1)"},
    {BENCH, "hop", "", FLAG, AT(hop), 0, 0, "change the carrier with every frame"},
    {SIM | SEND, "input", "INDEX", WHOLE, AT(input), 0, 1e6, "which of the config's inputs to feed"},
    {SIM | LISTEN | STATUS, "output", "INDEX", WHOLE, AT(output), 0, 1e6, "which of the config's outputs to read"},
    {CLIENTS, "endpoint", "ADDRESS", TEXT, AT(endpoint), 0, 0, "reach that socket here, as from another host"},
    {CLIENTS, "key", "FILE", TEXT, AT(key), 0, 0, "your secret key, for a socket with CURVE"},
    {CLIENTS, "daemon-key", "KEY", TEXT, AT(daemon_key), 0, 0, "the daemon's public key (from its key file)"},
    {CLIENTS, "timeout", "SECONDS", NUMBER, AT(timeout_s), 0, 1e9, "the longest wait for the daemon; 0 for ever"},
    {ALL, "help", "", FLAG, AT(help), 0, 0, "show this; also -h"},
    {ALL, "version", "", FLAG, AT(version), 0, 0, "show the version"},
};
/* clang-format on */

enum { ROW_COUNT = sizeof ROWS / sizeof *ROWS, FIRST_ROW_CODE = 256 };

static void *field(options *self, const option_row *row) {
    return (char *)self + row->offset;
}

/* Reads up to `most` finite numbers with commas between them, and leaves the rest as they are. */
static bool parse_numbers(const char *text, double *out, size_t most) {
    for (size_t i = 0; i < most; i++) {
        char *end;
        out[i] = strtod(text, &end);
        if (end == text || !isfinite(out[i]) || (*end != '\0' && *end != ','))
            return false;
        if (*end == '\0')
            return true;
        text = end + 1;
    }
    return false;
}

static bool set_number(options *self, const option_row *row, const char *text, doa_error *error) {
    double *value = field(self, row);
    if (parse_numbers(text, value, 1) && *value >= row->least && *value <= row->most &&
        (row->kind == NUMBER || *value == floor(*value)))
        return true;
    return error_set(error, ERROR_BAD_CONFIG, "--%s takes a %s from %.10g to %.10g, not \"%s\"",
                     row->name, row->kind == WHOLE ? "whole number" : "number", row->least,
                     row->most, text);
}

static bool set_source(options *self, const option_row *row, const char *text, doa_error *error) {
    double values[] = {NAN, NAN, NAN, NAN};
    size_t most_values = row->kind == ECHO ? 4 : 2 + (strstr(row->value, "SNR") != NULL);
    if (!parse_numbers(text, values, most_values) || fabs(values[0]) > 720 ||
        fabs(values[1]) > 90 || fabs(values[2]) > 200 || values[3] < 0 || values[3] > 1e6)
        return error_set(error, ERROR_BAD_CONFIG,
                         "--%s takes %s with an elevation from -90 to 90, not \"%s\"", row->name,
                         row->value, text);
    if (row->kind != SOURCE && self->source_count == 0)
        return error_set(error, ERROR_BAD_CONFIG, "--%s comes after the --source that it %s",
                         row->name, row->kind == ECHO ? "repeats" : "moves");
    size_t most = row->commands == CALIBRATE ? MAX_PILOT_RECORDINGS : MAX_SOURCES;
    if (row->kind != DESTINATION && self->source_count == most)
        return error_set(error, ERROR_BAD_CONFIG, "this command takes at most %zu sources", most);
    if (row->kind != DESTINATION)
        self->sources[self->source_count++] = (source_option){.from = {values[0], values[1]},
                                                              .snr_db = values[2],
                                                              .is_echo = row->kind == ECHO,
                                                              .delay_s = values[3]};
    source_option *last = &self->sources[self->source_count - 1];
    last->to = (doa_direction){values[0], given_or(values[1], last->from.elevation_deg)};
    return true;
}

static bool set(options *self, const option_row *row, const char *text, doa_error *error) {
    if (row->kind == SOURCE || row->kind == ECHO || row->kind == DESTINATION)
        return set_source(self, row, text, error);
    if (row->kind == NUMBER || row->kind == WHOLE)
        return set_number(self, row, text, error);
    if (row->kind == TEXT)
        *(const char **)field(self, row) = text;
    else
        *(bool *)field(self, row) = true;
    return true;
}

/* Lists the command's options for getopt, and marks every number as not given. */
static void prepare(options *self, command_id command, struct option *list) {
    *self = (options){0};
    for (int i = 0; i < ROW_COUNT; i++) {
        if (ROWS[i].kind == NUMBER || ROWS[i].kind == WHOLE)
            *(double *)field(self, &ROWS[i]) = NAN;
        if (ROWS[i].commands & command)
            *list++ = (struct option){ROWS[i].name, ROWS[i].kind != FLAG, NULL, FIRST_ROW_CODE + i};
    }
}

static bool take(options *self, int code, const char *word, doa_error *error) {
    if (code >= FIRST_ROW_CODE)
        return set(self, &ROWS[code - FIRST_ROW_CODE], optarg, error);
    if (code == 'c')
        self->config = optarg;
    else if (code == 'h')
        self->help = true;
    else if (code == ':')
        return error_set(error, ERROR_BAD_CONFIG, "%s needs a value", word);
    else
        return error_set(error, ERROR_BAD_CONFIG, "%s is no option of this command; see --help",
                         word);
    return true;
}

bool options_parse(options *self, command_id command, int count, char **arguments,
                   doa_error *error) {
    struct option list[ROW_COUNT + 1] = {0};
    prepare(self, command, list);
    const char *letters = command == KEYGEN ? ":h" : ":c:h";
    for (int code; (code = getopt_long(count, arguments, letters, list, NULL)) != -1;)
        if (!take(self, code, arguments[optind - 1], error))
            return false;
    self->files = (const char *const *)arguments + optind;
    self->file_count = command & READERS ? count - optind : command == KEYGEN && optind < count;
    optind += (int)self->file_count;
    if (optind < count)
        return error_set(error, ERROR_BAD_CONFIG, "\"%s\" is one argument too many; see --help",
                         arguments[optind]);
    return true;
}

void options_print_help(command_id command, FILE *out) {
    for (const option_row *row = ROWS; row < ROWS + ROW_COUNT; row++)
        if (row->commands & command)
            fprintf(out, "  --%s %-*s%s\n", row->name, 22 - (int)strlen(row->name), row->value,
                    row->help);
}
