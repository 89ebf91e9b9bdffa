/* What the daemon publishes, one JSON object at a time, whatever the output's encoding. */
#ifndef CLIENT_RECEIVER_H
#define CLIENT_RECEIVER_H

#include "client/link.h"
#include "proto/json.h"

typedef enum { NEWS_NONE, NEWS_RESULT, NEWS_ERROR, NEWS_STATUS } news_kind;

/* Lasts until the next one is received. */
typedef struct {
    news_kind kind;
    const char *array_name; /* of a result */
    const char *json;       /* with no closing NUL */
    size_t bytes;
} news;

typedef struct receiver receiver;

receiver *receiver_create(const link_settings *settings, doa_error *error);
daemon_link *receiver_link(receiver *self);
/* Gives NEWS_NONE if nothing that it knows comes within `wait_ms`. */
bool receiver_next(receiver *self, int wait_ms, news *out, doa_error *error);
/* Waits for news. Gives NEWS_NONE on an interrupt, and fails as `link_keep_waiting` does. */
bool receiver_await(receiver *self, double limit_s, news *out, doa_error *error);
void receiver_destroy(receiver *self);

#endif
