/* Runs frames of one array through a back end, with no threads, and opens its stages to view. */
#ifndef TESTS_SUPPORT_TRIAL_H
#define TESTS_SUPPORT_TRIAL_H

#include "config/config.h"
#include "dsp/subspace/record.h"
#include "engine/estimator.h"
#include "tests/support/reference.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Written so that NaN fails. */
#define assert_at_most(value, limit)                                                               \
    do {                                                                                           \
        double measured = (value);                                                                 \
        if (!(measured <= (limit))) {                                                              \
            fail_msg("%s is %g, above %g", #value, measured, (double)(limit));                     \
        }                                                                                          \
    } while (0)

typedef struct {
    doa_config *config;
    const backend_ops *ops;
    array_table arrays;
    estimator *estimator;
    reference_array array;
    const array_model *model;
} trial;

/* Runs the tests on the CPU, and again on the GPU, where they are skipped if there is none.
 * DOAD_BACKEND=cuda runs them on the GPU alone, and fails without one. */
int run_on_each_backend(const struct CMUnitTest *tests, size_t count);
/* The back end that the running test is for. */
backend_choice trial_backend(void);

/* The format gives an array's keys, with ' for ". A wavelength is a metre. */
__attribute__((format(printf, 2, 3))) trial *trial_open(bool library_solver, const char *format,
                                                        ...);
void trial_close(trial *self);

doa_answer trial_snapshots(const trial *self, const double complex *scene, int snapshots);
doa_answer trial_covariance(const trial *self, const double complex *matrix, int snapshots);
/* Each answer must get a result, which lasts until the next call. */
void trial_answer(trial *self, doa_answer *answers, size_t count);
/* Runs the answers' frames as one batch, for trial_view(). */
const frame_batch *trial_run(trial *self, doa_answer *answers, size_t count);
/* Runs the batch again as far as this frame. */
backend_view trial_view(trial *self, const frame_batch *batch, int frame);

#endif
