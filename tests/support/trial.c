#include "tests/support/trial.h"

#include "engine/choice.h"
#include "tests/support/config_text.h"

#include <stdlib.h>
#include <string.h>

static backend_choice choice;
static const backend_ops *chosen;

static int run_on(backend_choice wanted, const char *name, const struct CMUnitTest *tests,
                  size_t count) {
    char reason[512];
    doa_error error;
    choice = wanted;
    chosen = choose_backend(wanted, 0, reason, sizeof reason, &error);
    print_message("On %s: %s\n", name, chosen != NULL ? reason : error.message);
    return _cmocka_run_group_tests(name, tests, count, NULL, NULL);
}

int run_on_each_backend(const struct CMUnitTest *tests, size_t count) {
    const char *only = getenv("DOAD_BACKEND");
    if (only != NULL && strcmp(only, "cuda") == 0) {
        return run_on(BACKEND_CUDA, "cuda", tests, count) != 0 || chosen == NULL;
    }
    int failures = run_on(BACKEND_CPU, "cpu", tests, count);
    return failures + run_on(BACKEND_CUDA, "cuda", tests, count) != 0;
}

backend_choice trial_backend(void) {
    if (chosen == NULL) {
        skip();
    }
    return choice;
}

static void expect(bool done, const doa_error *error) {
    if (!done) {
        fail_msg("%s", error->message);
    }
}

trial *trial_open(bool library_solver, const char *format, ...) {
    trial_backend();
    char keys[1024];
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(keys, sizeof keys, format, arguments);
    va_end(arguments);
    snprintf(text, sizeof text, "{'arrays': [{'frequency_hz': 299792458, %s}]}", keys);

    trial *self = test_calloc(1, sizeof *self);
    self->config = valid_config(text);
    self->ops = chosen;
    const array_settings *settings = &self->config->arrays->settings;
    assert_true(arrays_fill(&self->arrays, &(engine_array){0, "trial", settings}, 1));
    self->array = (reference_array){(int)settings->elements, settings->positions_m};
    self->model = self->arrays.models[0];
    doa_error error;
    backend_settings shared = {0, library_solver, 1, self->arrays.models};
    self->estimator = estimator_create(chosen, &shared, &self->arrays, (work_sharing){0}, &error);
    expect(self->estimator != NULL, &error);
    return self;
}

void trial_close(trial *self) {
    estimator_destroy(self->estimator);
    arrays_release(&self->arrays);
    config_destroy(self->config);
    test_free(self);
}

doa_answer trial_snapshots(const trial *self, const double complex *scene, int snapshots) {
    doa_frame frame = {.type = SAMPLE_CF64,
                       .channels = self->array.elements,
                       .snapshots = snapshots,
                       .samples = scene};
    return (doa_answer){.frame = frame, .has_header = true};
}

doa_answer trial_covariance(const trial *self, const double complex *matrix, int snapshots) {
    doa_answer answer = trial_snapshots(self, matrix, snapshots);
    answer.frame.kind = FRAME_COVARIANCE;
    return answer;
}

void trial_answer(trial *self, doa_answer *answers, size_t count) {
    doa_error fault = {.code = ERROR_NONE};
    estimator_admit(self->estimator, answers, count);
    expect(estimator_execute(self->estimator, &fault), &fault);
    for (size_t i = 0; i < count; i++) {
        expect(answers[i].error.code == ERROR_NONE, &answers[i].error);
    }
}

const frame_batch *trial_run(trial *self, doa_answer *answers, size_t count) {
    doa_error error;
    batch_findings findings;
    estimator_admit(self->estimator, answers, count);
    const frame_batch *batch = estimator_stage(self->estimator, &error);
    expect(batch != NULL &&
               self->ops->run(estimator_backend(self->estimator), batch, &findings, &error),
           &error);
    return batch;
}

backend_view trial_view(trial *self, const frame_batch *batch, int frame) {
    doa_error error;
    backend_view view;
    backend *ran = estimator_backend(self->estimator);
    frame_batch shorter = *batch;
    shorter.frame_count = (frame + 1) * batch_bins(batch);
    batch_findings findings;
    expect(self->ops->run(ran, &shorter, &findings, &error) &&
               self->ops->inspect(ran, &shorter, &view, &error),
           &error);
    return view;
}
