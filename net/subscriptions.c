/* An XPUB socket tells when a prefix gets its first subscriber, and when it loses its last. */
#include "net/internal.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TOPIC = 255 };

static int compare(const void *a, const void *b) {
    return strcmp(a, b);
}

static void note(net_socket *self, bool subscribed, const char *prefix) {
    char **node = tfind(prefix, &self->prefixes, compare);
    char *known = node ? *node : NULL;
    if (known && !subscribed) {
        tdelete(prefix, &self->prefixes, compare);
        free(known);
    } else if (!known && subscribed) {
        char *copy = strdup(prefix);
        if (copy && !tsearch(copy, &self->prefixes, compare))
            free(copy);
    }
}

/* A prefix that is too long, or holds a NUL, matches no topic. */
void net_read_subscriptions(net_socket *self) {
    char news[1 + LONGEST_TOPIC + 1];
    for (int bytes; (bytes = zmq_recv(self->handle, news, sizeof news, ZMQ_DONTWAIT)) >= 0;) {
        if (bytes == 0 || bytes >= (int)sizeof news || memchr(news + 1, 0, bytes - 1))
            continue;
        news[bytes] = '\0';
        if (news[0] == 0 || news[0] == 1)
            note(self, news[0], news + 1);
    }
}

bool net_has_subscriber(const net_socket *self, const char *topic, size_t bytes) {
    char prefix[LONGEST_TOPIC + 1] = "";
    for (size_t length = 0; !tfind(prefix, &self->prefixes, compare); length++) {
        if (length == bytes || length == LONGEST_TOPIC)
            return false;
        prefix[length] = topic[length];
    }
    return true;
}

void net_forget_subscribers(net_socket *self) {
    tdestroy(self->prefixes, free);
}
