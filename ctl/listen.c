#include "ctl/board.h"
#include "ctl/console.h"
#include "ctl/fields.h"

#include <string.h>
#include <unistd.h>

/* An error that names no array may be about any. */
static bool is_wanted(const news *item, const config_array *array) {
    if (!array || item->kind == NEWS_NONE || item->kind == NEWS_STATUS)
        return item->kind != NEWS_NONE;
    if (item->kind == NEWS_RESULT)
        return strcmp(item->array_name, array->name) == 0;
    cJSON *json = cJSON_ParseWithLength(item->json, item->bytes);
    bool wanted = !field_of(json, "array") || strcmp(text_of(json, "array"), array->name) == 0;
    cJSON_Delete(json);
    return wanted;
}

/* Lines are flushed only when no more are waiting, so a pipe is both prompt and fast. */
static bool next_news(receiver *source, const job *task, news *item, doa_error *error) {
    if (!receiver_next(source, 0, item, error))
        return false;
    return item->kind != NEWS_NONE ||
           (console_flush(error) &&
            link_keep_waiting(receiver_link(source), given_or(task->asked.timeout_s, 0), error) &&
            receiver_next(source, WAKE_PERIOD_MS, item, error));
}

static void show(const news *item, const job *task, board *table) {
    if (table)
        board_note(table, item);
    else if (item->kind != NEWS_STATUS || task->asked.with_status) {
        console_print_text(item->json, item->bytes);
        putchar('\n');
    }
}

static bool follow(receiver *source, const job *task, board *table, doa_error *error) {
    uint64_t left = (uint64_t)given_or(task->asked.frames, 1e18);
    while (left > 0 && !console_interrupted()) {
        news item;
        if (!next_news(source, task, &item, error))
            return false;
        if (is_wanted(&item, task->array)) {
            show(&item, task, table);
            left -= item.kind != NEWS_STATUS;
        }
        if (table)
            board_draw(table, left == 0);
    }
    return true;
}

static bool follow_on_terminal(receiver *source, const job *task, doa_error *error) {
    daemon_link *link = receiver_link(source);
    link->wait_noted = true; /* the table says so itself */
    board *table = board_create(net_endpoint(link->socket), error);
    bool followed = table && follow(source, task, table, error);
    board_destroy(table);
    return followed;
}

bool run_listen(const job *task, doa_error *error) {
    console_catch_interrupts();
    receiver *source = open_receiver(task, error);
    if (!source)
        return false;
    if (receiver_link(source)->daemon_side->type == SOCKET_PUSH)
        console_note("this is a push output, so its other readers do not get what is shown here");
    bool followed = isatty(STDOUT_FILENO) ? follow_on_terminal(source, task, error)
                                          : follow(source, task, NULL, error);
    receiver_destroy(source);
    return followed;
}
