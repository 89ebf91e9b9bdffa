#include "ctl/commands.h"
#include "net/keys.h"

#include <fcntl.h>
#include <unistd.h>
#include <zmq.h>

static bool write_secret(const char *path, const curve_key *key, doa_error *error) {
    /* A key that is written over is lost for good. */
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return error_set(error, ERROR_BAD_FILE, "cannot create %s: %m", path);
    bool written = dprintf(file, "%s\n", key->text) > 0 && fsync(file) == 0;
    if (!written) {
        error_set(error, ERROR_SYSTEM, "cannot write %s: %m", path);
        unlink(path);
    }
    close(file);
    return written;
}

bool run_keygen(const job *task, doa_error *error) {
    key_pair keys;
    if (zmq_curve_keypair(keys.public_key.text, keys.secret_key.text) != 0)
        return error_set(error, ERROR_SYSTEM, "this libzmq was built without CURVE");
    if (task->asked.file_count == 0)
        printf("{\"public_key\": \"%s\", \"secret_key\": \"%s\"}\n", keys.public_key.text,
               keys.secret_key.text);
    else if (write_secret(task->asked.files[0], &keys.secret_key, error))
        puts(keys.public_key.text);
    else
        return false;
    return true;
}
