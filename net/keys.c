#include "net/keys.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

static bool read_line(const char *path, char *line, size_t capacity) {
    /* A FIFO at this path must not hang the caller. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    ssize_t bytes = read(file, line, capacity - 1);
    close(file);
    if (bytes < 0)
        return false;
    line[bytes] = '\0';
    line[strcspn(line, "\r\n")] = '\0';
    return true;
}

bool key_pair_load(const char *path, key_pair *keys, doa_error *error) {
    char line[CURVE_KEY_LENGTH + 2];
    if (!read_line(path, line, sizeof line))
        return error_set(error, ERROR_BAD_FILE, "cannot read the secret key file %s: %m", path);
    if (!config_is_key(line) || zmq_curve_public(keys->public_key.text, line) != 0)
        return error_set(error, ERROR_BAD_FILE,
                         "the secret key file %s must hold %d characters of Z85, as `doactl "
                         "keygen` writes them",
                         path, CURVE_KEY_LENGTH);
    memcpy(keys->secret_key.text, line, sizeof keys->secret_key.text);
    return true;
}
