/* Undoes the coupling C between the elements, and leaves the receivers' noise white.
 *
 * Multiplying by the inverse of C would colour that noise, and its eigenvalues would pass for
 * sources or hide them. So each frame is turned by a unitary matrix instead:
 *
 *     R = U L U^H,    C^-1 U = Q T with T triangular,    y = Q U^H x
 *
 * y has the eigenvalues of x, and for every k its k leading eigenvectors span what the inverse of C
 * makes of those of x. The rank and the noise are as received, and the signal subspace is that of
 * an array without coupling. The weights that level uneven noise floors go in before U is found. */
#include "dsp/covariance/unpacking.h"
#include "dsp/cpu/blas_room.h"
#include "dsp/cpu/kernels.h"
#include "dsp/cpu/library.h"

#include <cblas.h>
#include <lapacke.h>

enum { LAPACK_WORK_PER_ELEMENT = 64 };

static const complex32 ONE = {1, 0};
static const complex32 ZERO = {0, 0};

/* U and Q lie column by column, and the other matrices row by row. */
typedef struct {
    int size;
    int rank; /* the columns of U and Q */
    subspace *weighed;
    complex32 *matrix, *received, *ideal, *product, *work;
    float *values;
} decoupling;

static size_t carve_decoupling(const unpacking *job, void *area, decoupling *self) {
    size_t used = 0;
    size_t size = job->elements;
    size_t square_bytes = sizeof(complex32) * size * size + MATRIX_SLACK_BYTES;
    self->weighed = carve(area, &used, subspace_bytes(&job->plan->model));
    self->matrix = carve(area, &used, square_bytes);
    self->received = carve(area, &used, square_bytes);
    self->ideal = carve(area, &used, square_bytes);
    self->product =
        carve(area, &used, square_bytes + sizeof(complex32) * size * job->segment_length);
    self->work = carve(area, &used, sizeof(complex32) * size * (1 + LAPACK_WORK_PER_ELEMENT));
    self->values = carve(area, &used, sizeof(float) * 6 * size); /* and the SVD's real work */
    return used;
}

static complex32 *segment_at(const unpacking *job, int segment) {
    return job->segments + (size_t)segment * job->elements * job->segment_length;
}

static void sum_covariance(const unpacking *job, decoupling *self) {
    size_t entries = (size_t)self->size * self->size;
    if (job->frame->kind == FRAME_COVARIANCE) {
        memcpy(self->matrix, job->segments, sizeof *self->matrix * entries);
        return;
    }
    const cpu_kernels *kernels = cpu_kernels_best();
    bool own = self->size <= kernels->most_own_elements;
    for (int segment = 0; segment < segments_of(job->frame, job->segment_length); segment++) {
        (own ? kernels->covariance
             : library_covariance)(segment_at(job, segment), self->size, job->segment_length,
                                   segment > 0 ? self->product : self->matrix);
        for (size_t i = 0; segment > 0 && i < entries; i++) {
            self->matrix[i].re += self->product[i].re;
            self->matrix[i].im += self->product[i].im;
        }
    }
}

/* Returns the weights, which are 0 for a dead channel and near 1 for the others. */
static const float *weigh_channels(const unpacking *job, decoupling *self) {
    staged_frame staged = {.snapshots = (float)job->frame->snapshots};
    subspace_input in = {.frame = &staged, .matrix = self->matrix};
    cpu_kernels_best()->weigh(self->weighed, &job->plan->model, &in);
    float *weights = subspace_weights(self->weighed);
    for (int i = 0; i < self->size; i++) {
        weights[i] *= sqrtf((float)self->weighed->live);
    }
    return weights;
}

static bool find_received(decoupling *self) {
    work_buffer work = {0};
    library_solution solution;
    int size = self->size;
    bool found =
        library_solve(self->weighed, self->matrix, size, &work, &solution) && solution.converged;
    /* It has solved the transpose, and put the strongest last. */
    for (int i = 0; found && i < size * size; i++) {
        self->received[i] =
            complex_conjugate(solution.vectors[(size - 1 - i / size) * size + i % size]);
    }
    free(work.data);
    return found;
}

/* With fewer snapshots than elements, the samples give U faster than their covariance does. */
static bool find_received_in_samples(const unpacking *job, decoupling *self, const float *weights) {
    int size = self->size;
    for (int i = 0; i < size * self->rank; i++) {
        complex32 sample = job->segments[(size_t)(i % size) * job->segment_length + i / size];
        self->received[i] = complex_scaled(sample, weights[i % size]);
    }
    if (!blas_enter()) {
        return false;
    }
    lapack_int failure = LAPACKE_cgesvd_work(
        LAPACK_COL_MAJOR, 'O', 'N', size, self->rank, (lapack_complex_float *)self->received, size,
        self->values, NULL, 1, NULL, 1, (lapack_complex_float *)self->work,
        size * LAPACK_WORK_PER_ELEMENT, self->values + size);
    blas_leave();
    return failure == 0;
}

/* Finds Q. A dead channel stays empty, so that the estimator leaves it out. */
static void find_ideal(const unpacking *job, decoupling *self, const float *weights) {
    int size = self->size;
    int rank = self->rank;
    for (int i = 0; i < size * rank; i++) {
        float weight = weights[i % size];
        self->product[i] = complex_scaled(self->received[i], weight > 0 ? 1 / weight : 0);
    }
    cblas_cgemm(CblasColMajor, CblasTrans, CblasNoTrans, size, rank, size, &ONE,
                job->plan->decoupling, size, self->product, size, &ZERO, self->ideal, size);
    for (int i = 0; i < size * rank; i++) {
        self->ideal[i] = weights[i % size] > 0 ? self->ideal[i] : ZERO;
    }
    lapack_complex_float *ideal = (lapack_complex_float *)self->ideal;
    lapack_complex_float *reflectors = (lapack_complex_float *)self->work;
    int room = size * LAPACK_WORK_PER_ELEMENT;
    LAPACKE_cgeqrf_work(LAPACK_COL_MAJOR, size, rank, ideal, size, reflectors, reflectors + size,
                        room);
    LAPACKE_cungqr_work(LAPACK_COL_MAJOR, size, rank, rank, ideal, size, reflectors,
                        reflectors + size, room);
}

static void turn_frame(const unpacking *job, decoupling *self, const float *weights) {
    int size = self->size;
    int length = job->frame->kind == FRAME_COVARIANCE ? size : job->segment_length;
    complex32 *turn = self->matrix;
    for (int i = 0; i < size * self->rank; i++) {
        self->received[i] = complex_scaled(complex_conjugate(self->received[i]), weights[i % size]);
    }
    cblas_cgemm(CblasRowMajor, CblasTrans, CblasNoTrans, size, size, self->rank, &ONE, self->ideal,
                size, self->received, size, &ZERO, turn, size);
    for (int segment = 0; segment < segments_of(job->frame, job->segment_length); segment++) {
        complex32 *values = segment_at(job, segment);
        cblas_cgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, size, length, size, &ONE, turn, size,
                    values, length, &ZERO, self->product, length);
        if (job->frame->kind == FRAME_COVARIANCE) {
            cblas_cgemm(CblasRowMajor, CblasNoTrans, CblasConjTrans, size, size, size, &ONE,
                        self->product, size, turn, size, &ZERO, values, size);
        } else {
            memcpy(values, self->product, sizeof *values * size * length);
        }
    }
}

static bool decouple_in(const unpacking *job, decoupling *self, doa_error *error) {
    sum_covariance(job, self);
    const float *weights = weigh_channels(job, self);
    bool found = self->rank < self->size ? find_received_in_samples(job, self, weights)
                                         : find_received(self);
    if (!found || !blas_enter()) {
        return error_set(
            error, ERROR_NO_MEMORY,
            "the coupling cannot be undone: LAPACK has no memory, or did not converge");
    }
    find_ideal(job, self, weights);
    turn_frame(job, self, weights);
    blas_leave();
    return true;
}

bool undo_coupling(const unpacking *job, doa_error *error) {
    bool is_short =
        job->frame->kind == FRAME_SNAPSHOTS && job->frame->snapshots < (uint32_t)job->elements;
    decoupling self = {job->elements,
                       .rank = is_short ? (int)job->frame->snapshots : job->elements};
    work_buffer area = {0};
    if (!work_reserve(&area, carve_decoupling(job, NULL, &self))) {
        return error_no_memory(error);
    }
    carve_decoupling(job, area.data, &self);
    bool done = decouple_in(job, &self, error);
    free(area.data);
    return done;
}
