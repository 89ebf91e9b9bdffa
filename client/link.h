/* A client's socket to one of the daemon's, and its patience while the daemon does not respond. */
#ifndef CLIENT_LINK_H
#define CLIENT_LINK_H

#include "net/net.h"

/* Whatever waits asks whether it is interrupted at least this often. */
enum { LINK_WAKE_PERIOD_MS = 50 };

/* The config outlives the link. The texts are read only while it opens. */
typedef struct {
    const doa_config *config;
    double socket;        /* which input or output; NaN for the most suitable one */
    const char *endpoint; /* in place of that socket's; may be NULL */
    net_client_keys keys;
    const char *socket_option, *key_option; /* as messages name them to this user */
    double timeout_s;                       /* NaN where none is asked for */
    bool shared_memory;
    /* Each of these may be NULL. */
    net_notice *hear;
    __attribute__((format(printf, 1, 2))) void (*note)(const char *format, ...);
    bool (*interrupted)(void *context);
    void *context;
} link_settings;

typedef struct {
    link_settings settings;
    const config_socket *daemon_side;
    net *network;
    net_socket *socket;
    int64_t waiting_since_ns; /* 0 while all goes well */
    bool wait_noted;
} daemon_link;

/* The output that was asked for, or else the most suitable one. */
const config_socket *link_choose_output(const link_settings *settings, doa_error *error);
/* A link starts as zeros, and can be closed whether or not these succeed. */
bool link_to_input(daemon_link *self, const link_settings *settings, doa_error *error);
bool link_to_output(daemon_link *self, const link_settings *settings, doa_error *error);

/* Call this again and again during a wait. It tells the user of a long one, and fails after
 * `limit_s`, unless that is 0, or when the connection is refused or forbidden. */
bool link_keep_waiting(daemon_link *self, double limit_s, doa_error *error);
bool link_interrupted(const daemon_link *self);
/* Waits a moment for the handshake, where the daemon is there to be connected to. */
void link_await_peer(daemon_link *self);
void link_end_wait(daemon_link *self);
void link_close(daemon_link *self, int linger_ms);

#endif
