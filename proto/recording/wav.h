/* What WAV files and WAV pipes share. A header's length cannot be trusted in either: a recorder
 * that was cut off leaves an old one, and one that writes to a pipe makes one up. */
#ifndef PROTO_RECORDING_WAV_H
#define PROTO_RECORDING_WAV_H

#include "proto/recording/sample_file.h"

#include <sndfile.h>

/* A chunk's name, and the byte of padding that may come before it. */
enum { WAV_PEEK_BYTES = 5 };

/* Of any audio: floats, which are complex where the options pair the channels. */
bool audio_frame(const SF_INFO *info, const recording_options *options, doa_frame *out,
                 doa_error *error);
/* Says why libsndfile could not open it, and returns false. */
bool audio_fail(doa_error *error);
/* 0 unless it is WAV, RF64 or Wave64 with samples of a fixed width. */
size_t wav_snapshot_bytes(const SF_INFO *info);
/* The format that decodes the same samples with no header. */
int wav_headerless_format(const SF_INFO *info);
/* Whether these bytes, from where the header says that the samples end, start a well-known tag. */
bool wav_starts_tag(const uint8_t next[WAV_PEEK_BYTES], const recording_options *options);
/* Whether the file goes on with samples at `stated_end`, and not with chunks or tags. */
bool wav_has_more_samples(const sample_file *file, const SF_INFO *info, uint64_t stated_end,
                          const recording_options *options);

#endif
