#include "core/buffer.h"
#include "ctl/direction.h"
#include "ctl/replay.h"
#include "dsp/array/pilot.h"

static bool add_frames(pilot *meter, replay *file, doa_error *error) {
    work_buffer samples = {0};
    for (doa_frame frame; replay_next(file, &frame, error);) {
        bool read = work_reserve(&samples, frame_payload_bytes(&frame))
                        ? replay_read(file, samples.data, error)
                        : error_no_memory(error);
        frame.samples = samples.data;
        if (!read || !(pilot_add(meter, &frame, error) || replay_blame(file, error)))
            break;
    }
    free(samples.data);
    return error->code == ERROR_NONE;
}

static void print_list(const char *key, const double *values, uint32_t count) {
    printf("\"%s\": [", key);
    /* Adding zero turns a rounded -0 into 0. */
    for (uint32_t i = 0; i < count; i++)
        printf("%s%.3f", i > 0 ? ", " : "", round(values[i] * 1000) / 1000 + 0.0);
    printf("]");
}

static bool measure(pilot *meter, replay *file, doa_error *error) {
    double gain_db[MAX_ELEMENTS], phase_deg[MAX_ELEMENTS];
    if (!add_frames(meter, file, error))
        return false;
    if (!pilot_solve(meter, gain_db, phase_deg, error))
        return replay_blame(file, error);
    uint32_t elements = file->task->array->settings.elements;
    printf("{");
    print_list("gain_db", gain_db, elements);
    printf(", ");
    print_list("phase_deg", phase_deg, elements);
    printf("}\n");
    return true;
}

bool run_calibrate(const job *task, doa_error *error) {
    if (task->asked.source_count != 1)
        return error_set(error, ERROR_BAD_CONFIG, "calibrate needs one --source AZ[,EL]");
    const array_settings *array = &task->array->settings;
    replay file;
    pilot *meter = NULL;
    if (replay_open(&file, task, OFFLINE_MAX_FRAME_BYTES, error))
        meter = pilot_create(array, direction_on_scan(array, task->asked.sources[0].from), error);
    bool measured = meter && measure(meter, &file, error);
    pilot_destroy(meter);
    replay_close(&file);
    return measured;
}
