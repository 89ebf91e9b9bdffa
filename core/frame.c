#include "core/frame.h"

const char *const SAMPLE_TYPE_NAMES[SAMPLE_TYPE_COUNT] = {"cf32", "cf64", "ci16", "ci8",
                                                          "cu8",  "f32",  "i16",  "i32"};

/* A gyro may count whole turns, but no platform has made this many. */
static const double LARGEST_VALUE = 1e9;

bool frame_check_extension(const doa_frame *frame, doa_error *error) {
    static const char *const names[] = {"heading_deg", "pitch_deg", "roll_deg", "doppler_cycles"};
    frame_extension stated = frame_stated(frame);
    double values[] = {stated.pose.heading_deg, stated.pose.pitch_deg, stated.pose.roll_deg,
                       stated.doppler_cycles};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        if (fabs(values[i]) > LARGEST_VALUE) {
            return error_set(error, ERROR_BAD_EXTENSION,
                             "the extension's %s is %g; a value that is not known must be NaN",
                             names[i], values[i]);
        }
    }
    return true;
}
