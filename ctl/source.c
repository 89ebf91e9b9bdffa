#include "ctl/source.h"

#include "ctl/kraken.h"

#include <string.h>

static bool set_raw_type(const char *word, recording_options *how, doa_error *error) {
    how->raw = true;
    for (how->raw_type = 0; how->raw_type < SAMPLE_TYPE_COUNT; how->raw_type++) {
        if (strcmp(word, SAMPLE_TYPE_NAMES[how->raw_type]) == 0) {
            return true;
        }
    }
    return error_set(error, ERROR_BAD_CONFIG, "--raw knows no type \"%s\"; see --help", word);
}

static bool set_channels(const job *task, recording_options *how, doa_error *error) {
    const array_settings *array = &task->array->settings;
    uint32_t least = array->channels ? 0 : array->elements;
    for (uint32_t i = 0; array->channels && i < array->elements; i++) {
        least = array->channels[i] < least ? least : array->channels[i] + 1;
    }
    how->channels = (uint32_t)given_or(task->asked.channels, least);
    how->may_have_more_channels = array->channels && isnan(task->asked.channels);
    how->needs_complex = !array->wideband;
    /* An array that leaves channels out may leave out the last ones too. */
    bool unknown = how->may_have_more_channels && least != array->elements;
    return !how->raw || !unknown || task->asked.file_count > 1 ||
           error_set(error, ERROR_BAD_CONFIG,
                     "the array picks its `channels`, so --channels has to say how many there are");
}

static recording *open_receiver(const job *task, const recording_options *how, doa_error *error) {
    const options *asked = &task->asked;
    if (asked->file_count > 1 || asked->raw || asked->iq || asked->variable ||
        how->covariance_snapshots > 0) {
        error_set(error, ERROR_BAD_CONFIG,
                  "takes no other file, and no --raw, --iq, --variable or --covariance");
        return NULL;
    }
    double wanted_hz = given_or(asked->frequency_hz, task->array->settings.frequency_hz);
    kraken_tuning wanted = {.frequency_hz = asked->no_tune ? 0 : wanted_hz,
                            .gain_db = asked->gain_db,
                            .control_port = (unsigned)given_or(asked->control_port, 0)};
    reader *receiver = kraken_open(asked->files[0] + strlen(KRAKEN_SCHEME), wanted, how, error);
    return receiver ? recording_create(receiver, how, error) : NULL;
}

recording *source_open(const job *task, recording_options *how, doa_error *error) {
    const options *asked = &task->asked;
    how->cut = isnan(asked->snapshots) ? CUT_AS_STORED
               : asked->snapshots > 0  ? CUT_EVERY
                                       : CUT_NOWHERE;
    how->snapshots = (uint32_t)given_or(asked->snapshots, 0);
    how->covariance_snapshots = (uint32_t)given_or(asked->covariance, 0);
    how->frequency_hz = given_or(asked->frequency_hz, 0);
    how->sample_rate_hz = given_or(asked->sample_rate_hz, 0);
    how->variable = asked->variable;
    how->iq_pairs = asked->iq;
    if (strncmp(asked->files[0], KRAKEN_SCHEME, strlen(KRAKEN_SCHEME)) == 0) {
        return open_receiver(task, how, error);
    }
    if (!isnan(asked->gain_db) || !isnan(asked->control_port) || asked->no_tune) {
        error_set(error, ERROR_BAD_CONFIG,
                  "--gain, --no-tune and --control-port are for " KRAKEN_SCHEME " alone");
        return NULL;
    }
    if ((asked->raw && !set_raw_type(asked->raw, how, error)) || !set_channels(task, how, error)) {
        return NULL;
    }
    return recording_open(asked->files, asked->file_count, how, error);
}
