#include "daemon/setup.h"

#include "engine/from_config.h"
#include "net/keys.h"

static bool check_keys(const config_socket *list, size_t count, const char *list_name,
                       doa_error *error) {
    for (size_t i = 0; i < count; i++) {
        key_pair keys;
        doa_error cause;
        const char *path = list[i].curve.secret_key_file;
        if (path && !key_pair_load(path, &keys, &cause))
            return error_set(error, cause.code, "%s[%zu].curve.secret_key_file: %s", list_name, i,
                             cause.message);
    }
    return true;
}

doa_config *setup_read_config(const char *path, doa_error *error) {
    doa_config *config = config_load(path, error);
    if (!config || (check_keys(config->inputs, config->input_count, "inputs", error) &&
                    check_keys(config->outputs, config->output_count, "outputs", error)))
        return config;
    config_destroy(config);
    return NULL;
}

bool setup_load(setup *self, const char *path, doa_error *error) {
    self->config = setup_read_config(path, error);
    self->solver = self->config ? engine_from_config(self->config, error) : NULL;
    if (!self->solver)
        setup_clear(self);
    return self->solver != NULL;
}

void setup_clear(setup *self) {
    if (self->solver)
        engine_destroy(self->solver);
    if (self->config)
        config_destroy(self->config);
    *self = (setup){0};
}
