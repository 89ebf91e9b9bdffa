/* Takes the place of the CUDA plug-in. It is the CPU back end, but a frame of a certain length
 * makes it fail as a lost GPU does, or hang. */
#include "dsp/backend.h"

#include <unistd.h>

enum { FAILING_SNAPSHOTS = 13, HANGING_SNAPSHOTS = 17 };

backend_ops cuda_backend;

static bool run(backend *self, const frame_batch *batch, batch_findings *findings,
                doa_error *error) {
    for (int i = 0; i < batch->frame_count; i++) {
        if (batch->frames[i].samples == FAILING_SNAPSHOTS)
            return error_set(error, ERROR_SYSTEM, "the GPU fell off the bus");
        while (batch->frames[i].samples == HANGING_SNAPSHOTS)
            pause();
    }
    return cpu_backend.run(self, batch, findings, error);
}

__attribute__((constructor)) static void fill_in(void) {
    cuda_backend = cpu_backend;
    cuda_backend.run = run;
}
