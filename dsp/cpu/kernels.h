/* The CPU's stages, built once for each instruction set and chosen at run time. */
#ifndef DSP_CPU_KERNELS_H
#define DSP_CPU_KERNELS_H

#include "core/buffer.h"
#include "dsp/covariance/bins.h"
#include "dsp/fit/input.h"
#include "dsp/wideband/request.h"

/* Vector loads may read this far past a matrix. What they find there is not used. */
enum { MATRIX_SLACK_BYTES = 256 };

/* The FFT's tables and room. Starts as zeros, and its owner frees `memory`. */
typedef struct {
    int fft_size;
    bool is_real;
    work_buffer memory;
} band_transform;

typedef struct {
    const char *name;
    /* Up to here, our covariance is as fast as BLAS's at its best. It is twice as fast on a small
     * array, and where BLAS is older than the processor. */
    int most_own_elements;
    size_t (*scratch_bytes)(const array_model *model);
    size_t (*fit_bytes)(const array_model *model, int most_cells);

    float (*row_power)(const complex32 *row, int length);
    /* Returns the row's power. A GPU reads what went past the cache twice as fast, but may do so
     * only after end_copies(). */
    float (*copy_row)(complex32 *row, const void *samples, int length, bool past_cache);
    void (*end_copies)(void);
    bool (*prepare_transform)(band_transform *self, const band_layout *band);
    /* Writes a wideband batch's values, and the moments for each bin. */
    void (*transform)(const band_transform *self, const frame_batch *batch,
                      const array_model *model, bin_moments *moments);
    void (*covariance)(const complex32 *segment, int elements, int length, complex32 *matrix);
    void (*weigh)(subspace *out, const array_model *model, const subspace_input *in);
    void (*solve)(subspace *out, const array_model *model, const subspace_input *in,
                  float *scratch);
    void (*adopt)(subspace *out, const array_model *model, bool converged, const float *values,
                  const complex32 *vectors);
    bool (*finish)(subspace *out, const array_model *model, const subspace_input *in,
                   float *scratch);
    /* Writes up to ROW_MULTIPLE values past the last cell. */
    void (*scan)(const array_model *model, const staged_frame *frame, const subspace *signal,
                 float *spectrum, float *scratch);
    void (*fit)(const array_model *model, const fit_input *in, int most_cells, void *memory,
                batch_findings out);
    void (*settle)(const frame_batch *batch, const array_model *model, int bin, bin_moments moments,
                   subspace *signal);
    void (*answer_for_bin)(const array_model *model, const fit_input *in,
                           const bin_request *request, bin_members members, void *memory,
                           float *answer);
} cpu_kernels;

extern const cpu_kernels cpu_kernels_baseline, cpu_kernels_avx2, cpu_kernels_avx512;

/* The widest set that this processor runs. DOAD_SIMD=baseline or avx2 holds it lower. */
const cpu_kernels *cpu_kernels_best(void);

#endif
