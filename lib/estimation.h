/* One call of a finder: the way that its frames take, from wherever they lie. */
#ifndef LIB_ESTIMATION_H
#define LIB_ESTIMATION_H

#include "config/config.h"
#include "engine/direct.h"
#include "include/doad.h"

/* For one thread at a time. After a failure, the results hold no frames. */
bool estimation_execute(engine *core, direct *runner, const config_array *array,
                        const doad_frames *frames, doad_results *results, doa_error *error);

#endif
