/* Which back end runs. */
#ifndef ENGINE_CHOICE_H
#define ENGINE_CHOICE_H

#include "dsp/array/settings.h"
#include "dsp/backend.h"

/* Writes which device that is, and why. Returns NULL where CUDA is demanded and not there. */
const backend_ops *choose_backend(backend_choice choice, uint32_t device, char *reason,
                                  size_t capacity, doa_error *error);
/* Whether the machine has an NVIDIA GPU, whether or not it works. */
bool gpu_is_present(void);

/* CUDA's current context is a setting of the thread, which a library puts back as it found it. */
void *gpu_context(void);
void gpu_restore_context(void *context);

#endif
