/* Describes a NumPy or DLPack array as frames, with no copy. */
#include "python/native/native.h"

enum { MOST_AXES = 4 };
/* The codes and the tensor's layout are those of the DLPack specification. */
enum { KIND_INT, KIND_UINT, KIND_FLOAT, KIND_COMPLEX = 5, KIND_OTHER = 255 };
enum { ON_CPU = 1, ON_CUDA = 2, ON_CUDA_HOST = 3, ON_CUDA_MANAGED = 13 };

typedef struct {
    char *data;
    int32_t device_type, device_id, axes;
    uint8_t kind, bits;
    uint16_t lanes;
    const int64_t *shape, *strides; /* in values; no strides means C's order */
    uint64_t byte_offset;
} dlpack_tensor;

typedef struct {
    int kind, axes;
    int64_t value_bytes;
    int64_t shape[MOST_AXES], strides[MOST_AXES]; /* in bytes */
} array_layout;

static bool refuse(const char *message) {
    PyErr_SetString(PyExc_ValueError, message);
    return false;
}

static bool read_tensor(held_frames *self, PyObject *capsule, array_layout *out) {
    const dlpack_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    if (tensor == NULL) {
        return false;
    }
    int place = tensor->device_type;
    self->frames.on_gpu = place == ON_CUDA || place == ON_CUDA_MANAGED;
    if (!self->frames.on_gpu && place != ON_CPU && place != ON_CUDA_HOST) {
        return refuse("the samples are neither on the host nor on a CUDA GPU");
    }
    self->frames.samples = tensor->data != NULL ? tensor->data + tensor->byte_offset : NULL;
    *out = (array_layout){.kind = tensor->lanes == 1 ? tensor->kind : KIND_OTHER,
                          .axes = tensor->axes,
                          .value_bytes = tensor->bits / CHAR_BIT};
    int64_t packed = 1;
    for (int i = out->axes <= MOST_AXES ? out->axes - 1 : -1; i >= 0; i--) {
        out->shape[i] = tensor->shape[i];
        out->strides[i] = out->value_bytes * (tensor->strides ? tensor->strides[i] : packed);
        packed *= tensor->shape[i];
    }
    return true;
}

static int kind_of(const char *format) {
    format += strspn(format, "@=<");
    return *format == 'Z'               ? KIND_COMPLEX
           : *format == 'f'             ? KIND_FLOAT
           : *format == 'B'             ? KIND_UINT
           : strspn(format, "bhil") > 0 ? KIND_INT
                                        : KIND_OTHER;
}

static bool read_buffer(held_frames *self, PyObject *samples, array_layout *out) {
    Py_buffer *view = &self->samples;
    if (PyObject_GetBuffer(samples, view, PyBUF_RECORDS_RO) != 0) {
        return false;
    }
    self->frames.samples = view->buf;
    *out = (array_layout){
        .kind = kind_of(view->format), .axes = view->ndim, .value_bytes = view->itemsize};
    for (int i = 0; i < out->axes && i < MOST_AXES; i++) {
        out->shape[i] = view->shape[i];
        out->strides[i] = view->strides[i];
    }
    return true;
}

/* Integers with a last axis of I and Q are complex, and lose that axis. */
static bool find_type(array_layout *layout, doad_sample_type *type) {
    static const struct {
        int kind, bytes;
        bool paired;
    } TYPES[] = {[DOAD_SAMPLE_CF32] = {KIND_COMPLEX, 8, false},
                 [DOAD_SAMPLE_CF64] = {KIND_COMPLEX, 16, false},
                 [DOAD_SAMPLE_CI16] = {KIND_INT, 2, true},
                 [DOAD_SAMPLE_CI8] = {KIND_INT, 1, true},
                 [DOAD_SAMPLE_CU8] = {KIND_UINT, 1, true},
                 [DOAD_SAMPLE_F32] = {KIND_FLOAT, 4, false},
                 [DOAD_SAMPLE_I16] = {KIND_INT, 2, false},
                 [DOAD_SAMPLE_I32] = {KIND_INT, 4, false}};
    int last = layout->axes - 1;
    bool paired = layout->kind <= KIND_UINT && last >= 2 && layout->shape[last] == 2;
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++) {
        if (TYPES[i].kind == layout->kind && TYPES[i].bytes == layout->value_bytes &&
            TYPES[i].paired == paired && (!paired || layout->strides[last] == TYPES[i].bytes)) {
            *type = (doad_sample_type)i;
            layout->axes -= paired;
            return true;
        }
    }
    return refuse("samples must be complex64 or complex128; int16, int8 or uint8 with a last axis "
                  "of I and Q side by side; or, for wideband, float32, int16 or int32");
}

static bool has_axes(const array_layout *layout, int most) {
    return (layout->axes >= 2 && layout->axes <= most) ||
           refuse("samples must be shaped (frames, elements, snapshots) or (elements, snapshots)");
}

static bool hold_labels(held_frames *self, PyObject *labels) {
    if (labels == Py_None) {
        return true;
    }
    if (PyObject_GetBuffer(labels, &self->labels, PyBUF_SIMPLE) != 0) {
        return false;
    }
    self->frames.labels = self->labels.buf;
    self->frames.label_count = self->labels.len / sizeof(doad_labels);
    return true;
}

bool hold_frames(held_frames *self, PyObject *samples, PyObject *labels, unsigned averaged) {
    doad_frames *frames = &self->frames;
    array_layout layout;
    if (!(PyCapsule_CheckExact(samples) ? read_tensor : read_buffer)(self, samples, &layout) ||
        !has_axes(&layout, MOST_AXES) || !find_type(&layout, &frames->type) ||
        !has_axes(&layout, MOST_AXES - 1)) {
        return false;
    }
    int channel_axis = layout.axes - 2;
    const int64_t *shape = layout.shape + channel_axis;
    if (shape[0] > UINT32_MAX || shape[1] > UINT32_MAX) {
        return refuse("a frame has too many channels or snapshots");
    }
    if (averaged > 0 && shape[0] != shape[1]) {
        return refuse("a covariance must be shaped (elements, elements)");
    }
    frames->count = channel_axis > 0 ? layout.shape[0] : 1;
    frames->channels = (uint32_t)shape[0];
    frames->covariance = averaged > 0;
    frames->snapshots = averaged > 0 ? averaged : (uint32_t)shape[1];
    frames->strides = self->strides;
    self->strides[0] = layout.strides[0];
    self->strides[1] = layout.strides[channel_axis];
    self->strides[2] = layout.strides[channel_axis + 1];
    return hold_labels(self, labels);
}

void release_frames(held_frames *self) {
    PyBuffer_Release(&self->samples);
    PyBuffer_Release(&self->labels);
}
