/* On random configs: what is printed loads as the same values, and prints the same again. */
#include "tests/support/config_text.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static unsigned short seed[3] = {1, 2, 3};

static double between(double low, double high) {
    return low + (high - low) * erand48(seed);
}

static int below(int count) {
    return (int)between(0, count);
}

/* Writes a key half of the time. */
#define MAYBE(...) (below(2) ? fprintf(out, ", " __VA_ARGS__) : 0)

static void write_numbers(FILE *out, int count, double limit) {
    for (int i = 0; i < count; i++)
        fprintf(out, "%c%.17g", i ? ',' : '[', between(-limit, limit));
    fputc(']', out);
}

/* Returns the number of elements. */
static int write_geometry(FILE *out) {
    const char *unit = below(2) ? "m" : "wavelengths";
    int elements = 2 * (3 + below(4));
    double size = between(0.1, 0.5);
    switch (below(4)) {
    case 0:
        MAYBE("'smoothing': %d", 4 + below(2));
        fprintf(out,
                ", 'geometry': {'type': 'ula', 'elements': %d, 'spacing_%s': %.17g, 'axis': '%c'}",
                elements, unit, size, 'x' + below(2));
        break;
    case 1:
        fprintf(
            out,
            ", 'geometry': {'type': 'uca', 'elements': %d, 'radius_%s': %.17g, 'clockwise': %s}",
            elements, unit, size, below(2) ? "true" : "false");
        break;
    case 2:
        MAYBE("'smoothing': [2, 2]");
        fprintf(out, ", 'geometry': {'type': 'ura', 'columns': %d, 'rows': 2, 'spacing_%s': %.17g",
                elements / 2, unit, size);
        MAYBE("'plane': 'xy'");
        fputc('}', out);
        break;
    default:
        fprintf(out, ", 'geometry': {'type': 'custom', 'positions_%s': ", unit);
        for (int i = 0; i < elements; i++) {
            fputc(i ? ',' : '[', out);
            write_numbers(out, 3, 1);
        }
        fputs("]}", out);
    }
    return elements;
}

static void write_wideband(FILE *out) {
    const char *keys[] = {"band_hz", "offset_hz"};
    int key = below(3);
    fputs(", 'wideband': {", out);
    if (key < 2) {
        int listed = below(4);
        fprintf(out, "'%s': %s", keys[key], listed > 0 ? "[" : "");
        for (int i = 0; i == 0 || i < listed; i++) {
            fprintf(out, "%s[%.17g, %.17g]", i > 0 ? ", " : "", between(-1e8 * key, 1e8),
                    between(2e8, 3e8));
        }
        fputs(listed > 0 ? "]" : "", out);
        MAYBE("'fft_size': %s", below(2) ? "'auto'" : "960");
    }
    fputc('}', out);
}

static void write_array(FILE *out, int id) {
    fprintf(out, "{'id': %d, 'frequency_hz': %.17g", id, between(1e8, 3e8));
    int elements = write_geometry(out);
    MAYBE("'speed_mps': %.17g", between(2e8, 3e8));
    MAYBE("'scan': {'azimuth_deg': [%.17g, %.17g], 'step_deg': %s}", between(-180, 0),
          between(1, 180), below(2) ? "'auto'" : "0.7");
    MAYBE("'%s': %d", below(2) ? "sources" : "max_sources", 1 + below(2));
    MAYBE("'min_sources': %d", below(2));
    MAYBE("'averaging': %.17g", between(0, 1));
    MAYBE("'conjugate': true");
    MAYBE("'heading_deg': %d", 90 * below(3));
    /* The first array may get a raw stream, with no sample rate. */
    if (id > 0 && below(2)) {
        write_wideband(out);
    }
    if (MAYBE("'calibration': {'%s': ", below(2) ? "gain_db" : "phase_deg")) {
        write_numbers(out, elements, 10);
        fputc('}', out);
    }
    fputc('}', out);
}

static char *random_config(void) {
    char *text = NULL;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    fputs("{'arrays': [", out);
    for (int id = below(3); id >= 0; id--) {
        write_array(out, id);
        fputc(id ? ',' : ']', out);
    }
    MAYBE("'backend': 'cpu', 'threads': %d", 1 + below(9));
    MAYBE("'overload': 'drop_oldest', 'max_age_ms': %d", 1 + below(999));
    MAYBE("'inputs': [{'connect': 'ipc://a \\\\ \\' \\t \xc3\xa9', 'raw': {'array': 'array0', "
          "'snapshots': 9}}]");
    MAYBE("'outputs': [{'bind': 'tcp://*:1', 'curve': {'secret_key_file': 'k', 'peer_keys': "
          "['%s']}}]",
          ANY_PUBLIC_KEY);
    MAYBE("'http': {'listen': '[::]:80', 'insecure': true}");
    fputc('}', out);
    fclose(out);
    return text;
}

#define assert_same(member) assert_memory_equal(&a->member, &b->member, sizeof a->member)

static void assert_same_bands(const band_list *a, const band_list *b) {
    assert_same(count);
    assert_same(is_list);
    for (uint32_t i = 0; i < a->count; i++) {
        assert_same(edges_hz[i]);
    }
}

static void assert_same_array(const array_settings *a, const array_settings *b) {
    assert_same(elements);
    assert_same(frequency_hz);
    assert_same(speed_mps);
    assert_same(azimuth);
    assert_same(elevation);
    assert_same(step_deg);
    assert_same(sources);
    assert_same(min_sources);
    assert_same(max_sources);
    assert_same(smoothing_columns);
    assert_same(smoothing_rows);
    assert_same(averaging);
    assert_same(conjugate);
    assert_same(wideband);
    assert_same(fft_size);
    assert_same_bands(&a->band_hz, &b->band_hz);
    assert_same_bands(&a->offset_hz, &b->offset_hz);
    assert_true(a->heading_deg == b->heading_deg ||
                (isnan(a->heading_deg) && isnan(b->heading_deg)));
    assert_memory_equal(a->positions_m, b->positions_m, a->elements * sizeof *a->positions_m);
    assert_int_equal(!a->gain_db, !b->gain_db);
    if (a->gain_db) {
        assert_memory_equal(a->gain_db, b->gain_db, a->elements * sizeof(double));
        assert_memory_equal(a->phase_deg, b->phase_deg, a->elements * sizeof(double));
    }
}

static void assert_same_config(const doa_config *a, const doa_config *b) {
    assert_same(backend);
    assert_same(threads);
    assert_same(overload);
    assert_same(max_age_ms);
    assert_same(http.address);
    assert_same(inputs->bind);
    assert_same(inputs->raw.snapshots);
    assert_same(outputs->curve.peer_key_count);
    assert_string_equal(a->inputs->endpoint, b->inputs->endpoint);
    assert_same(array_count);
    for (size_t i = 0; i < a->array_count; i++)
        assert_same_array(&a->arrays[i].settings, &b->arrays[i].settings);
}

static void printing_loses_nothing(void **state) {
    (void)state;
    for (int round = 0; round < 300; round++) {
        char *text = random_config();
        doa_config *first = valid_config(text);
        char *printed = printed_config(first);
        doa_error error;
        doa_config *second = config_parse(printed, strlen(printed), "/elsewhere", &error);
        if (!second)
            fail_msg("%s\nin %s", error.message, printed);
        else
            assert_same_config(first, second);
        char *printed_again = printed_config(second);
        assert_string_equal(printed, printed_again);

        config_destroy(first);
        config_destroy(second);
        free(text);
        free(printed);
        free(printed_again);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(printing_loses_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
