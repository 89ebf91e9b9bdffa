/* White noise times the Cholesky factor of the field's coherence matrix has that coherence. A
 * wideband frame is drawn as a spectrum, in slices that each have their own factor. */
#include "ctl/ambient.h"

#include "dsp/array/response.h"

#include <cblas.h>
#include <kissfft/kiss_fft.h>
#include <lapacke.h>

typedef enum { FROM_ALL_AROUND, FROM_THE_SURFACE, FROM_THE_HORIZON, SHAPE_COUNT } field_shape;

/* From one slice to the next, the longest way across the array changes by this part of a wave. */
static const double SLICE_WAVELENGTHS = 1.0 / 16;
/* White noise 60 dB down, without which a dense array's matrix would be singular. */
static const double LOADING = 1e-6;
enum { MOST_FACTOR_BYTES = 1 << 29, FEWEST_RINGS = 16 };

struct ambient {
    const array_settings *array;
    field_shape shape;
    bool level;    /* all elements are at one height */
    double span_m; /* at least the largest distance between two elements */
    size_t length; /* of a row */
    size_t bins;   /* that hold noise: all of a row, or its lower half for real samples */
    size_t slices;
    kiss_fft_cfg inverse; /* NULL for narrowband frames, whose bins are their snapshots */
    float complex *factors, *white, *rows;
};

/* Dipoles in the plane above: the power from an angle to the vertical goes with its cosine. The sum
 * is over rings of equal angle, so that the matrix is that of a real field however few they are. */
static double complex surface_coherence(double across, double up, int rings) {
    double complex sum = 0;
    double weights = 0;
    for (int ring = 0; ring < rings; ring++) {
        double angle = M_PI_2 * (ring + 0.5) / rings;
        sum += sin(2 * angle) * j0(across * sin(angle)) * cexp(I * up * cos(angle));
        weights += sin(2 * angle);
    }
    return sum / weights;
}

/* Distances are in radians of the wave. */
static double complex coherence(const ambient *self, double across, double up, int rings) {
    double apart = hypot(across, up);
    if (apart == 0) {
        return 1;
    }
    if (self->shape == FROM_THE_SURFACE) {
        return self->level ? 2 * j1(apart) / apart : surface_coherence(across, up, rings);
    }
    return self->shape == FROM_THE_HORIZON ? j0(across) : sin(apart) / apart;
}

/* `matrix` is room for the work. Both it and the factor go column by column. */
static bool make_factor(const ambient *self, double frequency_hz, double size,
                        double complex *matrix, float complex *factor) {
    const array_settings *array = self->array;
    size_t elements = array->elements;
    double wavenumber = 2 * M_PI * frequency_hz / array->speed_mps;
    int rings = FEWEST_RINGS + (int)fmin(fabs(wavenumber) * self->span_m, 1e4);
    for (size_t i = 0; i < elements * elements; i++) {
        size_t row = i % elements;
        size_t column = i / elements;
        const double *p = array->positions_m[row];
        const double *q = array->positions_m[column];
        matrix[i] = row < column ? 0
                                 : coherence(self, wavenumber * hypot(p[0] - q[0], p[1] - q[1]),
                                             wavenumber * (p[2] - q[2]), rings) +
                                       (row == column ? LOADING : 0);
    }
    if (LAPACKE_zpotrf(LAPACK_COL_MAJOR, 'L', (int)elements, matrix, (int)elements) != 0) {
        return false;
    }
    for (size_t i = 0; i < elements * elements; i++) {
        factor[i] = size * response_of_element(array, i % elements,
                                               matrix + i / elements * elements, frequency_hz);
    }
    return true;
}

static size_t first_bin(const ambient *self, size_t slice) {
    return slice * self->bins / self->slices;
}

static bool make_factors(ambient *self, const doa_frame *header, double level_db,
                         doa_error *error) {
    size_t values = (size_t)self->array->elements * self->array->elements;
    /* Taking the real part halves the power. */
    double power = pow(10, level_db / 10) * (sample_is_complex(header->type) ? 1 : 2);
    double size = sqrt(self->inverse != NULL ? power / (double)self->bins : power);
    double complex *matrix = malloc(sizeof *matrix * values);
    if (matrix == NULL) {
        return error_no_memory(error);
    }
    bool made = true;
    for (size_t slice = 0; made && slice < self->slices; slice++) {
        double turns = (double)(first_bin(self, slice) + first_bin(self, slice + 1) - 1) / 2 /
                       (double)self->length;
        double frequency_hz =
            header->frequency_hz + (turns < 0.5 ? turns : turns - 1) * header->sample_rate_hz;
        made = make_factor(self, frequency_hz, size, matrix, self->factors + slice * values) ||
               error_set(error, ERROR_BAD_CONFIG, "--ambient finds no such field for this array");
    }
    free(matrix);
    return made;
}

static void lay_out(ambient *self, const doa_frame *header) {
    const array_settings *array = self->array;
    self->level = true;
    for (uint32_t i = 0; i < array->elements; i++) {
        const double *p = array->positions_m[i];
        const double *first = array->positions_m[0];
        self->span_m =
            fmax(self->span_m, 2 * hypot(hypot(p[0] - first[0], p[1] - first[1]), p[2] - first[2]));
        self->level &= p[2] == first[2];
    }
    self->length = self->bins = header->snapshots;
    self->slices = 1;
    if (header->sample_rate_hz > 0) {
        size_t sides = sample_is_complex(header->type) ? 2 : 1;
        size_t half = (size_t)kiss_fft_next_fast_size((int)(header->snapshots + 1) / 2);
        double wavelengths = self->span_m * header->sample_rate_hz / 2 / array->speed_mps;
        self->length = 2 * half;
        self->bins = sides * half;
        self->slices = sides * (size_t)fmin(ceil(wavelengths / SLICE_WAVELENGTHS), (double)half);
    }
}

static bool make_room(ambient *self, const doa_frame *header, doa_error *error) {
    size_t elements = self->array->elements;
    if (sizeof *self->factors * self->slices * elements * elements > MOST_FACTOR_BYTES) {
        error_set(error, ERROR_TOO_LARGE,
                  "--ambient needs over %d MiB for this array; lower --sample-rate or --snapshots",
                  MOST_FACTOR_BYTES >> 20);
        return false;
    }
    self->inverse =
        header->sample_rate_hz > 0 ? kiss_fft_alloc((int)self->length, true, NULL, NULL) : NULL;
    self->factors = calloc(self->slices * elements * elements, sizeof *self->factors);
    self->white = calloc(elements * self->length, sizeof *self->white);
    self->rows = calloc(elements * self->length, sizeof *self->rows);
    bool made = self->factors && self->white && self->rows &&
                (self->inverse || header->sample_rate_hz == 0);
    if (!made) {
        error_no_memory(error);
    }
    return made;
}

static bool choose_shape(ambient *self, const char *word, doa_error *error) {
    static const char *const words[SHAPE_COUNT] = {"all", "surface", "horizon"};
    while (self->shape < SHAPE_COUNT && strcmp(word, words[self->shape]) != 0) {
        self->shape++;
    }
    return self->shape < SHAPE_COUNT ||
           error_set(error, ERROR_BAD_CONFIG, "--ambient takes all, surface or horizon, not \"%s\"",
                     word);
}

ambient *ambient_create(const array_settings *array, const doa_frame *header, const char *shape,
                        double level_db, doa_error *error) {
    ambient *self = calloc(1, sizeof *self);
    if (self == NULL) {
        error_no_memory(error);
        return NULL;
    }
    self->array = array;
    lay_out(self, header);
    if (choose_shape(self, shape, error) && make_room(self, header, error) &&
        make_factors(self, header, level_db, error)) {
        return self;
    }
    ambient_destroy(self);
    return NULL;
}

void ambient_execute(ambient *self, random_stream *random) {
    const float complex one = 1;
    const float complex zero = 0;
    int elements = (int)self->array->elements;
    random_noise(random, 1, self->white, elements * self->bins);
    memset(self->rows, 0, sizeof *self->rows * elements * self->length);
    for (size_t slice = 0; slice < self->slices; slice++) {
        size_t first = first_bin(self, slice);
        int bins = (int)(first_bin(self, slice + 1) - first);
        cblas_cgemm(CblasRowMajor, CblasTrans, CblasNoTrans, elements, bins, elements, &one,
                    self->factors + slice * elements * elements, elements,
                    self->white + first * elements, bins, &zero, self->rows + first,
                    (int)self->length);
    }
    for (int i = 0; self->inverse != NULL && i < elements; i++) {
        float complex *row = self->rows + i * self->length;
        kiss_fft(self->inverse, (kiss_fft_cpx *)row, (kiss_fft_cpx *)self->white);
        memcpy(row, self->white, sizeof *row * self->length);
    }
    for (size_t i = 0; self->array->conjugate && i < elements * self->length; i++) {
        self->rows[i] = conjf(self->rows[i]);
    }
}

const float complex *ambient_row(const ambient *self, uint32_t element) {
    return self->rows + element * self->length;
}

void ambient_destroy(ambient *self) {
    if (self != NULL) {
        kiss_fft_free(self->inverse);
        free(self->factors);
        free(self->white);
        free(self->rows);
    }
    free(self);
}
