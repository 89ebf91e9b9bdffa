/* The frames that the load generator sends, and the answers that they should get. */
#ifndef BENCH_LOAD_SCENE_H
#define BENCH_LOAD_SCENE_H

#include "core/frame.h"

/* The config's `arrays` entry: a radar's 4 x 2 panel that scans a sector for two sources. */
extern const char SCENE_ARRAY[];

typedef struct {
    const char *name;
    uint32_t columns, rows, snapshots;
    bool upright;
    const char *array; /* its entry, with the count left to doad */
} scene_panel;

extern const scene_panel SECTOR8, PANEL256;

/* As cf32 or ci16. */
void scene_write_samples(const scene_panel *panel, sample_type type, uint64_t sequence, void *out);

/* These two are for SCENE_ARRAY. */
size_t scene_frame_bytes(frame_kind kind);
/* Each sequence number has its own directions and noise. */
void scene_write_frame(frame_kind kind, uint64_t sequence, uint8_t *out);
/* Whether these two azimuths, in either order, are those of that frame. */
bool scene_agrees(uint64_t sequence, double one_deg, double other_deg);

#endif
