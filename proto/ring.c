#include "proto/ring.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const char IPC[] = "ipc://";

bool ring_suits_input(const config_socket *input) {
    return input->bind && input->type == SOCKET_PULL && input->raw.array == NULL &&
           strncmp(input->endpoint, IPC, strlen(IPC)) == 0;
}

socklen_t ring_address(const char *endpoint, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = snprintf(address->sun_path, sizeof address->sun_path, "%s" RING_SOCKET_SUFFIX,
                             endpoint + strlen(IPC));
    if (address->sun_path[0] == '@') {
        address->sun_path[0] = '\0'; /* ZeroMQ's spelling of an abstract name */
    }
    return length < sizeof address->sun_path ? offsetof(struct sockaddr_un, sun_path) + length : 0;
}

size_t ring_bytes_for(const doa_config *config) {
    const size_t least_bytes = 16 << 20;
    return roundup(MAX(4 * (size_t)config->max_message_bytes, least_bytes), sizeof(ring_control));
}

void ring_free_slot(ring_control *self, uint32_t slot) {
    if (atomic_exchange(&self->slots[slot], SLOT_FREE) == SLOT_AWAITED) {
        syscall(SYS_futex, &self->slots[slot], FUTEX_WAKE, 1);
    }
}

void ring_await_slot(ring_control *self, uint32_t slot, int timeout_ms) {
    uint32_t state = SLOT_LENT;
    struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    if (atomic_compare_exchange_strong(&self->slots[slot], &state, SLOT_AWAITED) ||
        state != SLOT_FREE) {
        syscall(SYS_futex, &self->slots[slot], FUTEX_WAIT, SLOT_AWAITED, &timeout);
    }
}
