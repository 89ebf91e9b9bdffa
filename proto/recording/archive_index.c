#include "proto/recording/archive_index.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Room for the two files of each stream in the largest collection, and as many others. */
enum { MAX_MEMBERS = 16384, BLOCK_BYTES = 64 << 10 };

static bool fail(struct archive *source, doa_error *error) {
    const char *cause = archive_error_string(source);
    return error_set(error, ERROR_BAD_FILE, "is cut short, or is no tar or zip archive: %s",
                     cause ? cause : "it cannot be read");
}

static bool unpack(archive_index *self, struct archive *source, sample_file *out,
                   doa_error *error) {
    if (self->unpacked.descriptor < 0 && !sample_file_open_temporary(&self->unpacked, error)) {
        return false;
    }
    *out = (sample_file){.descriptor = self->unpacked.descriptor, .start = self->unpacked.bytes};
    uint8_t block[BLOCK_BYTES];
    for (la_ssize_t got; (got = archive_read_data(source, block, sizeof block)) != 0;) {
        if (got < 0) {
            return fail(source, error);
        }
        if (!sample_file_append(&self->unpacked, block, (size_t)got, error)) {
            return false;
        }
    }
    out->bytes = self->unpacked.bytes - out->start;
    return true;
}

static bool lies_in_place(struct archive *source, struct archive_entry *entry) {
    return archive_filter_code(source, 0) == ARCHIVE_FILTER_NONE &&
           (archive_format(source) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
           archive_entry_sparse_count(entry) == 0;
}

static bool add_member(archive_index *self, struct archive *source, struct archive_entry *entry,
                       doa_error *error) {
    const char *path = archive_entry_pathname(entry);
    /* macOS adds a "._" twin for each file, which holds its attributes. */
    if (!path || archive_entry_filetype(entry) != AE_IFREG ||
        strncmp(basename(path), "._", 2) == 0) {
        return true;
    }
    if (self->count == MAX_MEMBERS) {
        return error_set(error, ERROR_BAD_FILE, "holds more than %d files", MAX_MEMBERS);
    }
    archive_member *member = &self->members[self->count++];
    member->path = strdup(path);
    if (!member->path) {
        return error_no_memory(error);
    }
    if (!lies_in_place(source, entry)) {
        return unpack(self, source, &member->file, error);
    }
    member->file = (sample_file){.descriptor = self->packed.descriptor,
                                 .start = (uint64_t)archive_filter_bytes(source, 0),
                                 .bytes = (uint64_t)archive_entry_size(entry)};
    return member->file.bytes <= self->packed.bytes - member->file.start ||
           error_set(error, ERROR_BAD_FILE, "is cut short in %s", basename(path));
}

static bool list_members(archive_index *self, struct archive *source, doa_error *error) {
    archive_read_support_format_tar(source);
    archive_read_support_format_zip(source);
    archive_read_support_filter_gzip(source);
    archive_read_support_filter_xz(source);
    if (archive_read_open_fd(source, self->packed.descriptor, BLOCK_BYTES) != ARCHIVE_OK) {
        return fail(source, error);
    }
    struct archive_entry *entry;
    for (int state; (state = archive_read_next_header(source, &entry)) != ARCHIVE_EOF;) {
        /* It warns of a name that is not in the locale's encoding, and keeps its bytes. */
        if (state != ARCHIVE_OK && state != ARCHIVE_WARN) {
            return fail(source, error);
        }
        if (!add_member(self, source, entry, error)) {
            return false;
        }
    }
    return true;
}

bool archive_index_open(archive_index *self, const char *path, doa_error *error) {
    *self = (archive_index){.unpacked.descriptor = -1};
    if (!sample_file_open(&self->packed, path, error)) {
        return false;
    }
    self->members = calloc(MAX_MEMBERS, sizeof *self->members);
    struct archive *source = archive_read_new();
    /* libarchive loses a name that the locale cannot spell, and SigMF's names are UTF-8. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    bool listed =
        self->members && source ? list_members(self, source, error) : error_no_memory(error);
    uselocale(before);
    if (utf8) {
        freelocale(utf8);
    }
    archive_read_free(source);
    return listed;
}

bool archive_index_open_member(const archive_index *self, const char *path, sample_file *out,
                               doa_error *error) {
    const archive_member *exact = NULL, *namesake = NULL;
    size_t namesakes = 0;
    for (const archive_member *member = self->members; member < self->members + self->count;
         member++) {
        exact = strcmp(member->path, path) == 0 ? member : exact;
        if (strcmp(basename(member->path), basename(path)) == 0) {
            namesake = member;
            namesakes++;
        }
    }
    out->descriptor = -1;
    if (!exact && namesakes != 1) {
        return error_set(error, ERROR_BAD_FILE, "is %s the archive",
                         namesakes == 0 ? "not in" : "in several folders of");
    }
    *out = (exact ? exact : namesake)->file;
    out->descriptor = dup(out->descriptor);
    return out->descriptor >= 0 || error_set(error, ERROR_SYSTEM, "cannot be opened: %m");
}

void archive_index_close(archive_index *self) {
    for (size_t i = 0; i < self->count; i++) {
        free(self->members[i].path);
    }
    free(self->members);
    sample_file_close(&self->packed);
    sample_file_close(&self->unpacked);
}
