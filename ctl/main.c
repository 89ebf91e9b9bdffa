#include "ctl/commands.h"
#include "ctl/console.h"
#include "dsp/cpu/blas_room.h"

#include <string.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_BAD_INPUT };

typedef struct {
    const char *name;
    command_id id;
    command_function *run;
    const char *usage, *purpose;
} command;

static const command COMMANDS[] = {
    {"sim", SIM, run_sim, "-c CONFIG --source AZ[,EL[,SNR]]...",
     "Stream a simulated scene to the daemon"},
    {"send", SEND, run_send, "-c CONFIG RECORDING...", "Replay a recording to the daemon"},
    {"listen", LISTEN, run_listen, "-c CONFIG",
     "Show the daemon's answers: a table on a terminal, JSON lines into a pipe"},
    {"estimate", ESTIMATE, run_estimate, "-c CONFIG RECORDING...",
     "Answer each frame of a recording with a JSON line, with no daemon"},
    {"calibrate", CALIBRATE, run_calibrate, "-c CONFIG (--source AZ[,EL] RECORDING)...",
     "Measure gains, phases, delays and coupling from a source in known directions"},
    {"bench", BENCH, run_bench, "-c CONFIG", "Check and time the config's engine"},
    {"status", STATUS, run_status, "-c CONFIG", "Show the daemon's status"},
    {"keygen", KEYGEN, run_keygen, "[SECRET_KEY_FILE]",
     "Make a CURVE key pair; with a file, print only the public key"},
};

enum { COMMAND_COUNT = sizeof COMMANDS / sizeof *COMMANDS };

static void print_overview(FILE *out) {
    fputs("Usage: doactl COMMAND [OPTION]...\n\n", out);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        fprintf(out, "  %-11s%s\n", COMMANDS[i].name, COMMANDS[i].purpose);
    fputs("\nA recording is a NumPy, MATLAB, WAV, FLAC, SigMF or Heimdall file, a file for each\n"
          "channel, - for standard input, or heimdall://HOST:PORT for a live KrakenSDR.\n"
          "`send` also takes gpsd://HOST, for the heading of a compass or a GPS receiver.\n"
          "`doactl COMMAND --help` lists a command's options.\n",
          out);
}

static void print_help(const command *chosen) {
    printf("Usage: doactl %s %s [OPTION]...\n%s.\n\n", chosen->name, chosen->usage,
           chosen->purpose);
    options_print_help(chosen->id, stdout);
}

static bool pick_array(job *task, command_id id, doa_error *error) {
    const doa_config *config = task->config;
    const char *name = task->asked.array;
    if (!name && (id & (LISTEN | STATUS)))
        return true;
    if (!name && config->array_count > 1)
        return error_set(error, ERROR_BAD_CONFIG,
                         "the config has %zu arrays, so pick one, as in --array %s",
                         config->array_count, config->arrays[0].name);
    task->array = name ? config_find_array(config, name) : config->arrays;
    return task->array ||
           error_set(error, ERROR_BAD_CONFIG, "the config has no array \"%s\"", name);
}

static bool run_with_config(const command *chosen, job *task, doa_error *error) {
    if (!task->asked.config)
        return error_set(error, ERROR_BAD_CONFIG, "%s needs -c CONFIG; see --help", chosen->name);
    doa_config *config = config_load(task->asked.config, error);
    task->config = config;
    bool done = config && pick_array(task, chosen->id, error) && chosen->run(task, error);
    config_destroy(config);
    return done;
}

static bool run_command(const command *chosen, int count, char **arguments, doa_error *error) {
    job task = {0};
    if (!options_parse(&task.asked, chosen->id, count, arguments, error))
        return false;
    if (task.asked.help)
        print_help(chosen);
    else if (task.asked.version)
        puts("doactl " DOAD_VERSION);
    else
        return chosen->id == KEYGEN ? chosen->run(&task, error)
                                    : run_with_config(chosen, &task, error);
    return true;
}

static bool dispatch(int count, char **arguments, doa_error *error) {
    const char *word = arguments[0];
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(word, COMMANDS[i].name) == 0)
            return run_command(&COMMANDS[i], count, arguments, error);
    if (strcmp(word, "--version") == 0)
        puts("doactl " DOAD_VERSION);
    else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        print_overview(stdout);
    else
        return error_set(error, ERROR_BAD_CONFIG, "\"%s\" is no command; see --help", word);
    return true;
}

int main(int count, char **arguments) {
    blas_shed_threads(arguments);
    if (count < 2) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    doa_error error = {0};
    if (dispatch(count - 1, arguments + 1, &error) && console_flush(&error))
        return EXIT_DONE;
    console_note("%s", error.message);
    return error.code == ERROR_SYSTEM || error.code == ERROR_NO_MEMORY ? EXIT_FAILED
                                                                       : EXIT_BAD_INPUT;
}
