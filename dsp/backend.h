/* What runs a batch, on the CPU or on a GPU. Each worker thread has a back end of its own. */
#ifndef DSP_BACKEND_H
#define DSP_BACKEND_H

#include "core/error.h"
#include "dsp/array/plan.h"
#include "dsp/covariance/raw.h"

typedef struct backend backend;

typedef struct {
    uint32_t device;
    bool library_solver;
    size_t array_count;
    const array_model *const *models; /* these outlive the back end, as does their list */
} backend_settings;

/* What the stages made of a batch's last answer. It lasts until the next call. */
typedef struct {
    const staged_frame *frames;  /* one for each bin */
    const void *subspaces;       /* likewise */
    const float *spectrum;       /* the first bin's null spectrum, on the search grid */
    const complex32 *covariance; /* of the last bin */
    bool by_library;             /* likewise */
} backend_view;

/* What only a GPU does. */
typedef struct device_ops {
    /* In place of `reserve` and `run`, for a batch that the device unpacks. `start` returns at
     * once, and samples that are pinned or on the device must stay until `finish` has returned. */
    bool (*start)(backend *self, const array_plan *plan, frame_batch *batch, const raw_batch *raw,
                  doa_error *error);
    bool (*finish)(backend *self, const frame_batch *batch, batch_findings *findings,
                   raw_report *report, doa_error *error);
    /* Fails, with the device unharmed, unless this is its memory. */
    bool (*owns)(backend *self, const void *memory, doa_error *error);
    bool (*download)(backend *self, void *to, const void *from, size_t bytes, void *stream,
                     doa_error *error);
    /* Any thread may have the device read host memory directly. False where it cannot. */
    bool (*pin)(uint32_t device, void *memory, size_t bytes);
    void (*unpin)(uint32_t device, void *memory);
} device_ops;

/* An error with any code but ERROR_NO_MEMORY means that the device is lost. */
typedef struct {
    const char *name;
    uint32_t most_workers;
    size_t batch_frames;
    size_t batch_bytes;   /* of samples */
    size_t working_bytes; /* of all that a batch makes on its way */

    /* Says which device this is, or why there is none. */
    bool (*probe)(uint32_t device, char *description, size_t capacity, doa_error *error);
    backend *(*create)(const backend_settings *settings, doa_error *error);
    /* Gives the batch room for its frames and their samples, for counts that may still fall. */
    bool (*reserve)(backend *self, frame_batch *batch, doa_error *error);
    /* Optional. Says that the batch's first `segment_count` segments are written, so they can set
     * off. */
    bool (*send)(backend *self, const frame_batch *batch, doa_error *error);
    /* The findings last until the next call. A batch without averaging can be run again. */
    bool (*run)(backend *self, const frame_batch *batch, batch_findings *findings,
                doa_error *error);
    bool (*inspect)(backend *self, const frame_batch *batch, backend_view *view, doa_error *error);
    void (*destroy)(backend *self);
    const device_ops *device; /* NULL for the CPU */
} backend_ops;

extern const backend_ops cpu_backend;

/* The CUDA back end is a plug-in, so that the programs also start where CUDA is not installed. */
#define CUDA_PLUGIN "libdoad-cuda.so"
#define CUDA_PLUGIN_SYMBOL "cuda_backend"

#endif
