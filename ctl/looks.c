#include "ctl/looks.h"

#include "ctl/console.h"
#include "ctl/direction.h"
#include "ctl/replay.h"
#include "dsp/array/pilot.h"
#include "dsp/array/shape.h"

/* One recording on its way into the list. */
typedef struct {
    look_list *list;
    const array_settings *array;
    pilot *meter;
    replay file;
    work_buffer samples;
    doa_direction from, to;
    pilot_look open; /* whose frames the meter holds */
    size_t looks, unclear;
    doa_error why_unclear;
} look_reader;

static bool is_turning(const look_reader *self) {
    return self->from.azimuth_deg != self->to.azimuth_deg ||
           self->from.elevation_deg != self->to.elevation_deg;
}

static pilot_look look_of(const look_reader *self, const doa_frame *frame) {
    double share =
        is_turning(self) ? (double)(self->file.frames - 1) / (double)(self->file.total - 1) : 0;
    doa_direction from = self->from;
    double carrier_hz = frame->frequency_hz != 0 ? frame->frequency_hz : self->array->frequency_hz;
    return (pilot_look){
        .direction = {from.azimuth_deg + share * (self->to.azimuth_deg - from.azimuth_deg),
                      from.elevation_deg + share * (self->to.elevation_deg - from.elevation_deg)},
        .frequency_hz =
            self->array->band_hz.count > 0 ? design_frequency_hz(self->array) : carrier_hz,
    };
}

/* A look with no clear pilot is left out, as a transmitter may pause during a turn. */
static bool close_look(look_reader *self, doa_error *error) {
    look_list *list = self->list;
    size_t size = self->array->elements;
    if (!work_reserve(&list->looks, sizeof(pilot_look) * (list->count + 1)) ||
        !work_reserve(&list->ratios, sizeof(double complex) * size * (list->count + 1))) {
        return error_no_memory(error);
    }
    self->looks++;
    if (pilot_take(self->meter, (double complex *)list->ratios.data + size * list->count,
                   &self->why_unclear)) {
        ((pilot_look *)list->looks.data)[list->count++] = self->open;
        return true;
    }
    self->unclear++;
    return self->why_unclear.code == ERROR_BAD_SAMPLES || error_no_memory(error);
}

static bool add_frame(look_reader *self, doa_frame *frame, doa_error *error) {
    pilot_look look = look_of(self, frame);
    bool moved = is_turning(self) || look.frequency_hz != self->open.frequency_hz;
    if (self->file.frames > 1 && moved && !close_look(self, error)) {
        return false;
    }
    self->open = look;
    if (!work_reserve(&self->samples, frame_payload_bytes(frame))) {
        return error_no_memory(error);
    }
    frame->samples = self->samples.data;
    return replay_read(&self->file, self->samples.data, error) &&
           (pilot_add(self->meter, frame, look.direction, error) ||
            replay_blame(&self->file, error));
}

static bool read_frames(look_reader *self, doa_error *error) {
    if (is_turning(self) && self->file.total < 2) {
        error_set(error, ERROR_BAD_CONFIG, "--to spreads the frames over the turn, so %s",
                  self->file.live ? "--frames has to say how many it takes"
                                  : "it needs several; --snapshots cuts them");
        return replay_blame(&self->file, error);
    }
    for (doa_frame frame; replay_next(&self->file, &frame, error);) {
        if (!add_frame(self, &frame, error)) {
            return false;
        }
    }
    if (error->code != ERROR_NONE || !close_look(self, error)) {
        return false;
    }
    if (2 * self->unclear > self->looks) {
        *error = self->why_unclear;
        if (is_turning(self)) {
            replay_advise(error, "if a frame spans more than a degree or two, lower --snapshots");
        }
        return replay_blame(&self->file, error);
    }
    if (self->unclear > 0) {
        console_note("%s: %zu of %zu directions or carriers have no clear pilot, and are left out",
                     self->file.name, self->unclear, self->looks);
    }
    return true;
}

static bool read_recording(look_list *list, const job *task, pilot *meter,
                           const source_option *source, doa_error *error) {
    const array_settings *array = &task->array->settings;
    look_reader self = {list, array, meter, .from = direction_on_scan(array, source->from),
                        .to = direction_on_scan(array, source->to)};
    bool read =
        replay_open(&self.file, task, OFFLINE_MAX_FRAME_BYTES, error) && read_frames(&self, error);
    replay_close(&self.file);
    free(self.samples.data);
    return read;
}

bool looks_read(look_list *self, const job *task, doa_error *error) {
    const options *asked = &task->asked;
    if (asked->source_count == 0 ||
        (asked->source_count > 1 && asked->source_count != asked->file_count)) {
        return error_set(error, ERROR_BAD_CONFIG,
                         "calibrate needs one --source AZ[,EL] for each recording, and has %zu for "
                         "%zu files",
                         asked->source_count, asked->file_count);
    }
    pilot *meter = pilot_create(&task->array->settings, error);
    bool read = meter != NULL;
    /* With one source, several files are the channels of one recording. */
    job one = *task;
    one.asked.file_count = asked->source_count > 1 ? 1 : asked->file_count;
    for (size_t k = 0; read && k < asked->source_count; k++) {
        one.asked.files = asked->files + k;
        read = read_recording(self, &one, meter, &asked->sources[k], error);
    }
    pilot_destroy(meter);
    for (size_t l = 0; l < self->count; l++) {
        ((pilot_look *)self->looks.data)[l].ratios =
            (double complex *)self->ratios.data + l * task->array->settings.elements;
    }
    return read;
}

void looks_free(look_list *self) {
    free(self->looks.data);
    free(self->ratios.data);
}
