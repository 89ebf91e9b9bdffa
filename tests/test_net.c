/* A subscriber that stops reading is disconnected, and one that reads is not. */
#include "core/clock.h"
#include "net/net.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

enum { STALL_MS = 1000, PATIENCE_S = 60 };

static void only_a_stalled_subscriber_is_cut_off(void **state) {
    (void)state;
    char endpoint[64];
    snprintf(endpoint, sizeof endpoint, "ipc://@doad-test-net-%d", getpid());
    config_socket output = {.endpoint = endpoint, .bind = true, .type = SOCKET_PUB};
    doa_error error;
    net *network = net_create(NULL, &error);
    net_socket *publisher = net_open(network, &output, (net_limits){100, 0, STALL_MS}, &error);
    net_socket *subscriber =
        net_open_client(network, &output, (net_client_keys){0}, (net_limits){1, 0, 0}, &error);
    assert_true(publisher != NULL && subscriber != NULL);

    static char status[1 << 16];
    for (int64_t start_ns = monotonic_ns(); seconds_since(start_ns) < 2e-3 * STALL_MS;) {
        zmq_send(net_handle(publisher), status, sizeof status, 0);
        usleep(10000);
        while (zmq_recv(net_handle(subscriber), status, 1, ZMQ_DONTWAIT) >= 0) {
        }
    }
    assert_int_equal(net_count(network).subscribers_cut_off, 0);
    for (int64_t start_ns = monotonic_ns(); net_count(network).subscribers_cut_off == 0;) {
        assert_true(seconds_since(start_ns) < PATIENCE_S);
        zmq_send(net_handle(publisher), status, sizeof status, 0);
        usleep(10000);
    }
    net_close(subscriber, 0);
    net_close(publisher, 0);
    net_destroy(network);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_stalled_subscriber_is_cut_off)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
