/* The allow-list. Without it, CURVE lets in whoever knows the server's public key.
 * The protocol is ZAP, ZeroMQ's RFC 27. */
#include "net/internal.h"

#include <string.h>

enum { VERSION, REQUEST_ID, DOMAIN, ADDRESS, ROUTING_ID, MECHANISM, CLIENT_KEY, REQUEST_PARTS };
enum { PART_MAX_BYTES = 255, KEY_BYTES = 32 };

typedef struct {
    size_t bytes;
    char text[PART_MAX_BYTES + 1];
} request_part;

static bool read_request(void *zap, request_part parts[REQUEST_PARTS]) {
    int more = true;
    size_t size = sizeof more;
    for (size_t i = 0; more; i++) {
        request_part spare, *part = i < REQUEST_PARTS ? &parts[i] : &spare;
        int bytes = zmq_recv(zap, part->text, PART_MAX_BYTES, ZMQ_DONTWAIT);
        if (bytes < 0 || zmq_getsockopt(zap, ZMQ_RCVMORE, &more, &size) != 0)
            return false;
        part->bytes = bytes < PART_MAX_BYTES ? bytes : PART_MAX_BYTES;
    }
    return true;
}

static bool admits(const net_socket *socket, const request_part parts[REQUEST_PARTS]) {
    if (socket->public_key.text[0] == '\0') {
        return true;
    }
    if (strcmp(parts[MECHANISM].text, "CURVE") != 0 || parts[CLIENT_KEY].bytes != KEY_BYTES)
        return false;
    curve_key key;
    zmq_z85_encode(key.text, (const uint8_t *)parts[CLIENT_KEY].text, KEY_BYTES);
    for (size_t i = 0; i < socket->peer_key_count; i++)
        if (strcmp(socket->peer_keys[i].text, key.text) == 0)
            return true;
    char what[400];
    snprintf(what, sizeof what, "refused the peer at %s: its key %s is not in peer_keys",
             parts[ADDRESS].text, key.text);
    net_tell(socket, what);
    return false;
}

void zap_answer(net *self) {
    request_part parts[REQUEST_PARTS] = {0};
    if (!read_request(self->zap, parts))
        return;
    const net_socket *socket = self->sockets;
    while (socket && strcmp(socket->name, parts[DOMAIN].text) != 0)
        socket = socket->next;

    zmq_send(self->zap, "1.0", 3, ZMQ_SNDMORE);
    zmq_send(self->zap, parts[REQUEST_ID].text, parts[REQUEST_ID].bytes, ZMQ_SNDMORE);
    zmq_send(self->zap, socket && admits(socket, parts) ? "200" : "400", 3, ZMQ_SNDMORE);
    zmq_send(self->zap, "", 0, ZMQ_SNDMORE); /* status text */
    zmq_send(self->zap, "", 0, ZMQ_SNDMORE); /* user id */
    zmq_send(self->zap, "", 0, 0);           /* metadata */
}
