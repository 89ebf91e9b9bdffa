#include "ctl/client.h"

#include "ctl/console.h"

static void note(const char *endpoint, const char *what, bool is_loss) {
    (void)is_loss;
    console_note("%s: %s", endpoint, what);
}

static bool interrupted(void *context) {
    (void)context;
    return console_interrupted();
}

static link_settings settings_of(const job *task, double socket, const char *socket_option) {
    const options *asked = &task->asked;
    return (link_settings){.config = task->config,
                           .socket = socket,
                           .socket_option = socket_option,
                           .endpoint = asked->endpoint,
                           .keys = {asked->key, asked->daemon_key},
                           .key_option = "--key",
                           .timeout_s = asked->timeout_s,
                           .hear = note,
                           .note = console_note,
                           .interrupted = interrupted};
}

sender *open_sender(const job *task, bool endless, doa_error *error) {
    link_settings settings = settings_of(task, task->asked.input, "--input");
    return sender_create(&settings, endless, error);
}

receiver *open_receiver(const job *task, doa_error *error) {
    link_settings settings = settings_of(task, task->asked.output, "--output");
    return receiver_create(&settings, error);
}

const config_socket *choose_output(const job *task, doa_error *error) {
    link_settings settings = settings_of(task, task->asked.output, "--output");
    return link_choose_output(&settings, error);
}
