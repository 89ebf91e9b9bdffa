#include "client/ring_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { MESSAGE_ALIGNMENT = 64 };

struct ring_writer {
    int memory, connection;
    bool joined;
    ring_reply reply;
    ring_control *control;
    size_t bytes;
    size_t head, open_bytes; /* of the open message */
    uint64_t oldest, next;   /* the messages that are lent, counted from the first */
    size_t offsets[RING_SLOTS];
};

ring_writer *ring_writer_create(size_t bytes, doa_error *error) {
    ring_writer *self = calloc(1, sizeof *self);
    if (self == NULL) {
        error_no_memory(error);
        return NULL;
    }
    size_t whole = sizeof(ring_control) + bytes;
    self->bytes = bytes;
    self->connection = -1;
    self->memory = memfd_create("doad-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    bool sealed = self->memory >= 0 && ftruncate(self->memory, (off_t)whole) == 0 &&
                  fcntl(self->memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
    self->control = sealed ? mmap(NULL, whole, PROT_READ | PROT_WRITE, MAP_SHARED, self->memory, 0)
                           : MAP_FAILED;
    if (self->control != MAP_FAILED) {
        return self;
    }
    error_set(error, ERROR_SYSTEM, "cannot make %zu bytes of shared memory: %m", whole);
    ring_writer_destroy(self);
    return NULL;
}

static void hang_up(ring_writer *self) {
    if (self->connection >= 0) {
        close(self->connection);
    }
    self->connection = -1;
}

void ring_writer_destroy(ring_writer *self) {
    if (self == NULL) {
        return;
    }
    if (self->control != MAP_FAILED) {
        munmap(self->control, sizeof(ring_control) + self->bytes);
    }
    if (self->memory >= 0) {
        close(self->memory);
    }
    hang_up(self);
    free(self);
}

static bool send_memory(const ring_writer *self) {
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr offer = {.msg_iov = &(struct iovec){&(uint8_t){RING_VERSION}, 1},
                           .msg_iovlen = 1,
                           .msg_control = rights,
                           .msg_controllen = sizeof rights};
    struct cmsghdr *header = CMSG_FIRSTHDR(&offer);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &self->memory, sizeof self->memory);
    /* A daemon that refuses may hang up first, and its reply says why. */
    return sendmsg(self->connection, &offer, MSG_NOSIGNAL) == 1 || errno == EPIPE;
}

static bool offer(ring_writer *self, const char *endpoint, doa_error *error) {
    struct sockaddr_un address;
    socklen_t length = ring_address(endpoint, &address);
    if (length == 0) {
        return error_set(error, ERROR_BAD_CONFIG, "%s is too long for shared memory", endpoint);
    }
    self->connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (self->connection >= 0 &&
        connect(self->connection, (struct sockaddr *)&address, length) == 0 && send_memory(self)) {
        return true;
    }
    if (errno != ENOENT && errno != ECONNREFUSED && errno != EAGAIN && errno != EINTR) {
        error_set(error, ERROR_SYSTEM, "cannot reach %s" RING_SOCKET_SUFFIX ": %m", endpoint);
    }
    hang_up(self);
    return false;
}

static bool has_news(const ring_writer *self, int wait_ms) {
    return poll(&(struct pollfd){self->connection, POLLIN, 0}, 1, wait_ms) > 0;
}

bool ring_writer_join(ring_writer *self, const char *endpoint, int wait_ms, doa_error *error) {
    error->code = ERROR_NONE;
    if (self->joined || (self->connection < 0 && !offer(self, endpoint, error)) ||
        !has_news(self, wait_ms)) {
        return self->joined;
    }
    ring_reply *reply = &self->reply;
    bool replied = recv(self->connection, reply, sizeof *reply, 0) == sizeof *reply;
    self->joined = replied && reply->refusal[0] == '\0';
    if (replied && !self->joined) {
        error_set(error, ERROR_SYSTEM, "the daemon at %s refused the shared memory: %.*s", endpoint,
                  (int)sizeof reply->refusal, reply->refusal);
    }
    if (!self->joined) {
        hang_up(self);
    }
    return self->joined;
}

bool ring_writer_is_orphaned(const ring_writer *self) {
    return self->joined && has_news(self, 0);
}

size_t ring_writer_open_bytes(const ring_writer *self) {
    return self->open_bytes;
}

/* Returns how many messages are still lent. */
static size_t reclaim(ring_writer *self) {
    while (self->oldest < self->next &&
           self->control->slots[self->oldest % RING_SLOTS] == SLOT_FREE) {
        self->oldest++;
    }
    return self->next - self->oldest;
}

void *ring_writer_extend(ring_writer *self, size_t bytes) {
    size_t lent = reclaim(self);
    size_t tail = lent > 0 ? self->offsets[self->oldest % RING_SLOTS] : 0;
    /* An idle ring starts over, so that a slow stream stays in the cache. */
    bool wraps = tail < self->head && self->head + bytes > self->bytes && bytes <= tail;
    if (self->open_bytes == 0 && (lent == 0 || wraps)) {
        self->head = 0;
    }
    size_t limit = lent > 0 && self->head <= tail ? tail : self->bytes;
    size_t start = self->head + self->open_bytes;
    if (lent == RING_SLOTS || start + bytes > limit) {
        return NULL;
    }
    self->open_bytes += bytes;
    return (char *)(self->control + 1) + start;
}

void ring_writer_shorten(ring_writer *self, size_t bytes) {
    self->open_bytes -= bytes;
}

ring_notice ring_writer_seal(ring_writer *self) {
    ring_notice notice = {.magic = RING_NOTICE_MAGIC,
                          .slot = self->next++ % RING_SLOTS,
                          .offset = self->head,
                          .bytes = self->open_bytes};
    memcpy(notice.token, self->reply.token, sizeof notice.token);
    self->offsets[notice.slot] = self->head;
    self->control->slots[notice.slot] = SLOT_LENT;
    self->head = roundup(self->head + self->open_bytes, MESSAGE_ALIGNMENT);
    self->open_bytes = 0;
    return notice;
}

bool ring_writer_await(ring_writer *self, int wait_ms) {
    if (reclaim(self) > 0) {
        ring_await_slot(self->control, self->oldest % RING_SLOTS, wait_ms);
    }
    return reclaim(self) > 0;
}
