/* WAV and FLAC files as recorders write them give the samples of a clean one. */
#include "ctl/random.h"
#include "proto/recording/recording.h"

#include <fcntl.h>
#include <setjmp.h>
#include <sndfile.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

enum { CHANNELS = 3, RATE_HZ = 8000, LENGTH = 20011, WAV_HEADER_BYTES = 44 };

static char folder[] = "/tmp/doad-audio-XXXXXX";
static short sound[LENGTH][CHANNELS];
static doa_error error;

static int enter_folder(void **state) {
    (void)state;
    random_stream random = {1};
    for (size_t i = 0; i < LENGTH * CHANNELS; i++) {
        sound[i / CHANNELS][i % CHANNELS] = (short)random_bits(&random);
    }
    return !mkdtemp(folder) || chdir(folder) != 0;
}

static int leave_folder(void **state) {
    (void)state;
    return rmdir(folder);
}

static SNDFILE *start_recording(const char *name, int format) {
    SF_INFO info = {.samplerate = RATE_HZ, .channels = CHANNELS, .format = format};
    SNDFILE *file = sf_open(name, SFM_WRITE, &info);
    sf_command(file, SFC_SET_SCALE_INT_FLOAT_WRITE, NULL, SF_TRUE);
    return file;
}

static void record(const char *name, int format) {
    SNDFILE *file = start_recording(name, format);
    assert_int_equal(sf_writef_short(file, sound[0], LENGTH), LENGTH);
    sf_close(file);
}

static void copy(const char *from, const char *to) {
    int in = open(from, O_RDONLY), out = open(to, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_true(sendfile(out, in, NULL, 4 * sizeof sound) > 0);
    close(in);
    close(out);
}

static void patch(const char *name, off_t offset, uint32_t value) {
    int file = open(name, O_WRONLY);
    assert_int_equal(pwrite(file, &value, sizeof value, offset), sizeof value);
    close(file);
}

static void cut(const char *name, off_t bytes) {
    struct stat about;
    assert_int_equal(stat(name, &about) || truncate(name, about.st_size - bytes), 0);
}

/* Checks each frame against the sound, and deletes the file. Returns how many snapshots came. */
static size_t play(const char *name, recording_cut where) {
    static float heard[LENGTH][CHANNELS];
    recording_options options = {.cut = where, .snapshots = 997, .max_frame_bytes = sizeof heard};
    error = (doa_error){0};
    recording *file = recording_open(&name, 1, &options, &error);
    size_t count = 0;
    for (doa_frame frame; file && recording_next(file, &frame, &error); count += frame.snapshots) {
        assert_true(frame.type == SAMPLE_F32 && frame.interleaved && frame.channels == CHANNELS);
        assert_true(frame.sample_rate_hz == RATE_HZ);
        assert_int_equal(frame.time_ns, count * 1000000000 / RATE_HZ);
        assert_true(recording_read(file, heard, &error));
        for (size_t i = 0; i < frame.snapshots; i++) {
            for (size_t k = 0; k < CHANNELS; k++) {
                assert_true(heard[i][k] * 32768 == sound[count + i][k]);
            }
        }
    }
    recording_close(file);
    unlink(name);
    return count;
}

static void every_container_and_depth_gives_the_same_samples(void **state) {
    (void)state;
    static const struct {
        const char *name;
        int format;
    } kinds[] = {
        {"a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16},
        {"A.WAV", SF_FORMAT_WAV | SF_FORMAT_PCM_24},
        {"a.wav", SF_FORMAT_WAVEX | SF_FORMAT_PCM_24},
        {"a.wav", SF_FORMAT_WAVEX | SF_FORMAT_PCM_32},
        {"a.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT},
        {"a.wav", SF_FORMAT_RF64 | SF_FORMAT_PCM_16},
        {"a.w64", SF_FORMAT_W64 | SF_FORMAT_PCM_16},
        {"a.flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_16},
        {"a.Flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_24},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        record(kinds[i].name, kinds[i].format);
        assert_int_equal(play(kinds[i].name, CUT_NOWHERE), LENGTH);
    }
}

static void frames_last_a_second_unless_told_otherwise(void **state) {
    (void)state;
    record("a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16);
    assert_int_equal(play("a.wav", CUT_AS_STORED), 2 * RATE_HZ);
    record("a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16);
    assert_int_equal(play("a.wav", CUT_EVERY), 20 * 997);
}

static void a_wav_recorder_that_was_cut_off_loses_nothing_else(void **state) {
    (void)state;
    const uint32_t claims[][2] = {
        {UINT32_MAX, UINT32_MAX}, {0x80000024, 0x80000000}, {8, 0}, {36, 0}, {0, 0}};
    for (size_t i = 0; i < sizeof claims / sizeof *claims; i++) {
        record("a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16);
        patch("a.wav", 4, claims[i][0]);
        patch("a.wav", WAV_HEADER_BYTES - 4, claims[i][1]);
        cut("a.wav", 3);
        assert_int_equal(play("a.wav", CUT_NOWHERE), LENGTH - 1);
    }
}

static void a_header_that_claims_too_little_loses_nothing(void **state) {
    (void)state;
    enum { EARLY_LENGTH = 997 };
    const int formats[] = {
        SF_FORMAT_WAV | SF_FORMAT_PCM_16,  SF_FORMAT_WAV | SF_FORMAT_PCM_16 | SF_ENDIAN_BIG,
        SF_FORMAT_WAV | SF_FORMAT_FLOAT,   SF_FORMAT_WAVEX | SF_FORMAT_PCM_24,
        SF_FORMAT_RF64 | SF_FORMAT_PCM_24, SF_FORMAT_W64 | SF_FORMAT_PCM_16};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        SNDFILE *file = start_recording("b.wav", formats[i]);
        sf_writef_short(file, sound[0], EARLY_LENGTH);
        sf_command(file, SFC_UPDATE_HEADER_NOW, NULL, 0);
        sf_writef_short(file, sound[EARLY_LENGTH], LENGTH - EARLY_LENGTH);
        copy("b.wav", "a.wav");
        sf_close(file);
        unlink("b.wav");
        assert_int_equal(play("a.wav", CUT_NOWHERE), LENGTH);
    }
}

static void what_follows_the_samples_is_not_taken_for_more(void **state) {
    (void)state;
    /* The 24-bit samples have an odd number of bytes, and so a byte of padding. */
    const int formats[] = {SF_FORMAT_WAV | SF_FORMAT_PCM_16, SF_FORMAT_WAV | SF_FORMAT_PCM_24,
                           SF_FORMAT_RF64 | SF_FORMAT_PCM_16};
    static const char tails[][128] = {"mine\x08\0\0\0abcdefghmore\x68", "LIST\x04\0\0\0INFO",
                                      "TAGa title"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        for (size_t k = 0; k < sizeof tails / sizeof *tails; k++) {
            record("a.wav", formats[i]);
            int file = open("a.wav", O_WRONLY | O_APPEND);
            assert_int_equal(write(file, tails[k], sizeof tails[k]), sizeof tails[k]);
            close(file);
            assert_int_equal(play("a.wav", CUT_NOWHERE), LENGTH);
        }
    }
}

static void a_flac_recorder_that_was_cut_off_keeps_its_whole_blocks(void **state) {
    (void)state;
    enum { STATED_LENGTH_AT = 22, BLOCK = 4096 };
    record("a.flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_16);
    patch("a.flac", STATED_LENGTH_AT, 0);
    cut("a.flac", 100);
    assert_int_equal(play("a.flac", CUT_NOWHERE), LENGTH / BLOCK * BLOCK);
}

static void a_damaged_file_is_refused_before_its_first_frame(void **state) {
    (void)state;
    record("a.flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_16);
    cut("a.flac", 100);
    assert_int_equal(play("a.flac", CUT_EVERY), 0);
    assert_non_null(strstr(error.message, "cut short"));
    for (off_t kept = 0; kept < WAV_HEADER_BYTES + 2 * CHANNELS; kept++) {
        record("a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16);
        assert_int_equal(truncate("a.wav", kept), 0);
        assert_int_equal(play("a.wav", CUT_AS_STORED), 0);
        assert_int_equal(error.code, ERROR_BAD_FILE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_container_and_depth_gives_the_same_samples),
        cmocka_unit_test(frames_last_a_second_unless_told_otherwise),
        cmocka_unit_test(a_wav_recorder_that_was_cut_off_loses_nothing_else),
        cmocka_unit_test(a_header_that_claims_too_little_loses_nothing),
        cmocka_unit_test(what_follows_the_samples_is_not_taken_for_more),
        cmocka_unit_test(a_flac_recorder_that_was_cut_off_keeps_its_whole_blocks),
        cmocka_unit_test(a_damaged_file_is_refused_before_its_first_frame),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
