#include "ctl/client.h"
#include "ctl/console.h"

#include <cjson/cJSON.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_S = 5, VALUE_COLUMN = 22 };

static void print_plain(const cJSON *value) {
    if (cJSON_IsString(value))
        console_print_text(value->valuestring, strlen(value->valuestring));
    else if (cJSON_IsNumber(value))
        printf("%.15g", value->valuedouble);
    else if (cJSON_IsBool(value))
        fputs(cJSON_IsTrue(value) ? "yes" : "no", stdout);
    else if (!value->child)
        fputs("none", stdout);
    for (const cJSON *item = value->child; item; item = item->next) {
        print_plain(item);
        fputs(item->next ? " " : "", stdout);
    }
}

/* Knows no key by name, so it shows a newer daemon's status in full. */
static void print_members(const cJSON *object, int indent) {
    for (const cJSON *member = object->child; member && member->string; member = member->next) {
        printf("%*s", indent, "");
        console_print_text(member->string, strlen(member->string));
        if (cJSON_IsObject(member)) {
            putchar('\n');
            print_members(member, indent + 2);
        } else if (cJSON_IsObject(member->child)) {
            for (const cJSON *item = member->child; item; item = item->next) {
                putchar('\n');
                print_members(item, indent + 2);
            }
        } else {
            int gap = VALUE_COLUMN - indent - (int)strlen(member->string);
            printf("%*s", gap > 0 ? gap : 1, "");
            print_plain(member);
            putchar('\n');
        }
    }
}

static bool print_status(const news *item, doa_error *error) {
    if (!isatty(STDOUT_FILENO)) {
        console_print_text(item->json, item->bytes);
        putchar('\n');
        return true;
    }
    cJSON *status = cJSON_ParseWithLength(item->json, item->bytes);
    if (!status)
        return error_set(error, ERROR_SYSTEM, "the daemon's status is not JSON");
    print_members(status, 0);
    cJSON_Delete(status);
    return true;
}

static bool await_status(receiver *source, const job *task, doa_error *error) {
    /* A busy daemon's answers would only stand in line before its status. */
    void *socket = net_handle(receiver_link(source)->socket);
    zmq_setsockopt(socket, ZMQ_SUBSCRIBE, "status/", strlen("status/"));
    zmq_setsockopt(socket, ZMQ_UNSUBSCRIBE, "", 0);
    news item = {NEWS_NONE};
    while (item.kind != NEWS_STATUS)
        if (!receiver_await(source, given_or(task->asked.timeout_s, PATIENCE_S), &item, error))
            return false;
    return print_status(&item, error);
}

bool run_status(const job *task, doa_error *error) {
    /* Merely connecting to a push output would take answers from its reader. */
    const config_socket *output = choose_output(task, error);
    if (!output)
        return false;
    if (output->type != SOCKET_PUB)
        return error_set(error, ERROR_BAD_CONFIG,
                         "status goes out on pub outputs, and %s is none; add one, or get /status "
                         "from the `http` listener",
                         output->endpoint);
    receiver *source = open_receiver(task, error);
    bool shown = source && await_status(source, task, error);
    receiver_destroy(source);
    return shown;
}
