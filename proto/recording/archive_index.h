/* The files in a tar or zip archive. Those of a plain tar are read in place, and others from one
 * temporary file. A member's name is never used as a path on disk. */
#ifndef PROTO_RECORDING_ARCHIVE_INDEX_H
#define PROTO_RECORDING_ARCHIVE_INDEX_H

#include "proto/recording/sample_file.h"

typedef struct {
    char *path;
    sample_file file; /* which borrows its descriptor */
} archive_member;

typedef struct {
    sample_file packed, unpacked;
    size_t count;
    archive_member *members;
} archive_index;

/* It can be closed whether or not this succeeds. */
bool archive_index_open(archive_index *self, const char *path, doa_error *error);
/* The member at this path, or else the only one with this file name. It outlives the index. */
bool archive_index_open_member(const archive_index *self, const char *path, sample_file *out,
                               doa_error *error);
void archive_index_close(archive_index *self);

#endif
