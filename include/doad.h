/* libdoad: doad's estimator, and both ends of its protocol. Link with `pkg-config --libs doad`.
 *
 * A function that can fail returns false or NULL and fills in its `doad_error`. Every `destroy`
 * takes NULL. Structs start as zeros, which gives the defaults. The library prints nothing, and
 * changes no signal handler, limit or thread count of the process. */
#ifndef DOAD_H
#define DOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Such as "0.2.0". */
const char *doad_version(void);

typedef struct {
    const char *code; /* stable, as in the daemon's errors; or "timeout" or "interrupted" */
    char message[384];
} doad_error;

/* ---- Frames ---- */

/* A complex sample is I, then Q. The last three are real, for wideband arrays. */
typedef enum {
    DOAD_SAMPLE_CF32,
    DOAD_SAMPLE_CF64,
    DOAD_SAMPLE_CI16,
    DOAD_SAMPLE_CI8,
    DOAD_SAMPLE_CU8, /* zero is at 127.5 */
    DOAD_SAMPLE_F32,
    DOAD_SAMPLE_I16,
    DOAD_SAMPLE_I32,
} doad_sample_type;

/* What a frame says beside its samples. */
typedef struct {
    uint64_t sequence;
    int64_t time_ns;
    uint64_t tag;
    double frequency_hz;   /* 0 takes the array's */
    double sample_rate_hz; /* needed for wideband only */
    /* These four are read only with `has_extension`. NaN then leaves one unstated. */
    double heading_deg; /* the compass heading of +x */
    double pitch_deg, roll_deg;
    double doppler_cycles; /* for `mimo`: the phase gained from one transmitter to the next */
    uint32_t array_id;     /* a finder has one array, and ignores it */
    bool has_extension;
    uint8_t reserved[19];
} doad_labels;

/* Frames of one shape, in memory that stays the caller's. */
typedef struct {
    const void *samples;
    doad_sample_type type;
    size_t count;
    uint32_t channels;
    uint32_t snapshots; /* for a covariance, how many were averaged */
    bool covariance;    /* each frame is a matrix of channels by channels */
    /* Bytes to the next frame, channel and snapshot, of any sign. NULL packs them as in C. */
    const int64_t *strides;
    /* None, one for each frame, or one for all, whose `sequence` then counts up. */
    const doad_labels *labels;
    size_t label_count;
    bool on_gpu;  /* in the device memory of the finder's GPU */
    void *stream; /* the cudaStream_t whose queued work makes them; NULL is the default stream */
    uint64_t reserved[4];
} doad_frames;

/* ---- The estimator ---- */

typedef struct doad_finder doad_finder;
typedef struct doad_results doad_results;

typedef struct {
    const char *backend; /* "auto", which is the default, "cuda" or "cpu" */
    uint32_t device;
    uint32_t threads; /* 0 takes the cores available */
    uint64_t reserved[4];
} doad_finder_options;

/* `array_json` is one entry of a config's `arrays`. `options` may be NULL. */
doad_finder *doad_finder_create(const char *array_json, const doad_finder_options *options,
                                doad_error *error);
void doad_finder_destroy(doad_finder *self);
/* "cpu" or "cuda". */
const char *doad_finder_backend(const doad_finder *self);
/* Replaces what `results` holds, and returns once it is complete. A frame with bad samples or
 * labels has an error of its own there; a shape that the array refuses fails the call.
 * Threads may share a finder, and take turns. Each needs results of its own. */
bool doad_finder_estimate(doad_finder *self, const doad_frames *frames, doad_results *results,
                          doad_error *error);

/* The keys of a source or a track. */
typedef enum {
    DOAD_AZIMUTH_DEG,
    DOAD_ELEVATION_DEG,
    DOAD_AZIMUTH_SIGMA_DEG,
    DOAD_ELEVATION_SIGMA_DEG,
    DOAD_SNR_DB,
    DOAD_PEAK_DB,
    DOAD_BEARING_DEG,
    DOAD_ALTITUDE_DEG,
    DOAD_FREQUENCY_HZ,
    DOAD_BANDWIDTH_HZ,
    DOAD_BAND,
    DOAD_TRACK, /* the id of a track, or of the one that a source feeds */
    DOAD_AZIMUTH_RATE_DPS,
    DOAD_ELEVATION_RATE_DPS,
    DOAD_AGE_S,
    DOAD_COASTING, /* 0 or 1 */
} doad_key;

/* Results outlive their finder. Using them again saves allocations. */
doad_results *doad_results_create(void);
void doad_results_destroy(doad_results *self);
size_t doad_results_frames(const doad_results *self);
uint32_t doad_results_max_sources(const doad_results *self);
/* These take a frame below doad_results_frames(). Sources come strongest first. A value is NaN
 * where JSON leaves it out, and beyond the count. A frame with an error has a count of 0. */
uint32_t doad_results_count(const doad_results *self, size_t frame);
double doad_results_noise_db(const doad_results *self, size_t frame);
double doad_results_value(const doad_results *self, size_t frame, uint32_t source, doad_key key);
/* The same for the frame's tracks, oldest first. With `tracking`, a finder follows its frames from
 * one call to the next. */
uint32_t doad_results_track_count(const doad_results *self, size_t frame);
double doad_results_track_value(const doad_results *self, size_t frame, uint32_t index,
                                doad_key key);
/* Returns whether the frame has an error. */
bool doad_results_error(const doad_results *self, size_t frame, doad_error *error);
/* The frame's answer as the daemon publishes it, with aliases and tracks. Like snprintf, it returns
 * the length of the whole text, and writes what fits with a closing NUL. */
size_t doad_results_json(const doad_results *self, size_t frame, char *text, size_t capacity);

/* ---- The daemon's clients. Each is for one thread at a time. ---- */

typedef struct doad_sender doad_sender;
typedef struct doad_listener doad_listener;

typedef struct {
    const char *endpoint;        /* in place of the config's, for a daemon on another host */
    const char *secret_key_file; /* the client's own, where the socket has CURVE */
    const char *daemon_key;      /* public; NULL derives it from the daemon's secret key file */
    bool has_socket;             /* without it, the most suitable one is taken */
    uint32_t socket;             /* which of the config's inputs or outputs, from 0 */
    bool shared_memory;          /* for a sender; needs an ipc:// input */
    /* How long a sender waits for the daemon. With 0, that is 10 s for the first response, and
     * then for ever. */
    double timeout_s;
    /* Optional. Called now and then during a wait, which true ends with "interrupted". */
    bool (*interrupted)(void *context);
    void *context;
    uint64_t reserved[4];
} doad_client_options;

/* `config_path` names the daemon's config. `options` may be NULL. */
doad_sender *doad_sender_create(const char *config_path, const doad_client_options *options,
                                doad_error *error);
/* Copies and sends frames from host memory. It waits while the daemon holds its senders back. */
bool doad_sender_send(doad_sender *self, const doad_frames *frames, doad_error *error);
/* Adds one frame of this shape, and returns where to write its samples, which saves the copy.
 * They lie channel by channel, or snapshot by snapshot with `interleaved`. Write them before the
 * next call on this sender. Frames gather until a flush, or until they fill a message. */
void *doad_sender_slot(doad_sender *self, const doad_frames *shape, bool interleaved,
                       doad_error *error);
/* Takes back the slot of the call before, which could not be filled. */
void doad_sender_retract(doad_sender *self);
/* One more than the last frame's. A frame with no labels gets it. */
uint64_t doad_sender_sequence(const doad_sender *self);
/* Sends a heading, pitch and roll with no samples, for the array's later frames that state none. */
bool doad_sender_pose(doad_sender *self, const doad_labels *pose, doad_error *error);
bool doad_sender_flush(doad_sender *self, doad_error *error);
/* Waits until the daemon has every frame, and fails if some may be lost. Only `destroy` follows. */
bool doad_sender_finish(doad_sender *self, doad_error *error);
/* Drops what the daemon does not have yet. */
void doad_sender_destroy(doad_sender *self);

typedef enum { DOAD_MESSAGE_RESULT = 1, DOAD_MESSAGE_ERROR, DOAD_MESSAGE_STATUS } doad_message_kind;

/* Lasts until the listener's next call. */
typedef struct {
    doad_message_kind kind;
    const char *json; /* whatever the output's encoding; with no closing NUL */
    size_t bytes;
} doad_message;

/* Where the daemon runs, this waits for the connection, so that no later answer is missed. */
doad_listener *doad_listener_create(const char *config_path, const doad_client_options *options,
                                    doad_error *error);
/* Fails with "timeout" if nothing comes in time. A negative `timeout_s` waits for ever. */
bool doad_listener_receive(doad_listener *self, double timeout_s, doad_message *message,
                           doad_error *error);
void doad_listener_destroy(doad_listener *self);

#ifdef __cplusplus
}
#endif

#endif
