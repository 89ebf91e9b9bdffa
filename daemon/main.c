#include "daemon/descriptors.h"
#include "daemon/log.h"
#include "daemon/service.h"
#include "daemon/setup.h"
#include "dsp/cpu/blas_room.h"
#include "net/net.h"

#include <getopt.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_BAD_USAGE };

static const char USAGE[] =
    "Usage: doad -c CONFIG [--check]\n"
    "\n"
    "Takes antenna frames over ZeroMQ and publishes their directions of arrival.\n"
    "\n"
    "  -c, --config CONFIG  the JSON config file\n"
    "      --check          validate it, print it with every default, and bind nothing\n"
    "  -h, --help           show this help\n"
    "  -V, --version        show the version\n"
    "\n"
    "SIGHUP reloads the config. SIGTERM and SIGINT answer what has arrived, then stop.\n"
    "Exit status: 0 done, 1 failed while running, 2 bad usage or config.\n";

static const struct option OPTIONS[] = {
    {"config", required_argument, NULL, 'c'},
    {"check", no_argument, NULL, 'k'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static bool check(const char *path, doa_error *error) {
    doa_config *config = setup_read_config(path, error);
    if (!config)
        return false;
    bool printed = config_print(config, stdout, error);
    config_destroy(config);
    return printed;
}

static int bad_usage(const char *cause) {
    if (cause)
        log_line(LOG_ERR, "%s", cause);
    fputs("Try 'doad --help'.\n", stderr);
    return EXIT_BAD_USAGE;
}

int main(int argc, char **argv) {
    const char *path = NULL;
    bool check_only = false;
    blas_shed_threads(argv);
    log_open();
    for (int option; (option = getopt_long(argc, argv, "c:hV", OPTIONS, NULL)) != -1;) {
        if (option == 'h' || option == 'V')
            return fputs(option == 'h' ? USAGE : "doad " DOAD_VERSION "\n", stdout) < 0;
        if (option == '?')
            return bad_usage(NULL);
        path = option == 'c' ? optarg : path;
        check_only |= option == 'k';
    }
    if (!path || optind < argc)
        return bad_usage("name one config file, with -c");

    descriptors_raise_limit();
    net_keep_freed_memory();
    doa_error error;
    if (check_only ? check(path, &error) : service_run(path, &error))
        return EXIT_DONE;
    log_line(LOG_ERR, "%s", error.message);
    bool users_fault = error.code == ERROR_BAD_CONFIG || error.code == ERROR_BAD_FILE;
    return users_fault ? EXIT_BAD_USAGE : EXIT_FAILED;
}
