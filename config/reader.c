#include "config/reader.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct config_block {
    struct config_block *next;
    max_align_t data[];
};

void *reader_allocate(config_reader *self, size_t count, size_t size) {
    struct config_block *block = calloc(1, sizeof *block + count * size);
    if (!block) {
        error_no_memory(self->error);
        return NULL;
    }
    block->next = self->config->memory;
    self->config->memory = block;
    return block->data;
}

void reader_free_all(struct config_block *memory) {
    while (memory) {
        struct config_block *next = memory->next;
        free(memory);
        memory = next;
    }
}

char *reader_format(config_reader *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = reader_allocate(self, size, 1);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

char *reader_absolute_path(config_reader *self, const char *path) {
    if (path[0] == '/')
        return reader_format(self, "%s", path);
    return reader_format(self, "%s/%s", strcmp(self->folder, "/") == 0 ? "" : self->folder, path);
}

char *reader_regular_file(config_reader *self, const char *path) {
    char *absolute = reader_absolute_path(self, path);
    struct stat status;
    if (absolute && stat(absolute, &status) == 0 && !S_ISREG(status.st_mode)) {
        reader_fail(self, NULL, "%s: not a regular file", absolute);
        return NULL;
    }
    return absolute;
}

size_t reader_enter_key(config_reader *self, const char *name) {
    size_t mark = strlen(self->path);
    snprintf(self->path + mark, sizeof self->path - mark, "%s%s", mark ? "." : "", name);
    return mark;
}

size_t reader_enter_item(config_reader *self, size_t index) {
    size_t mark = strlen(self->path);
    snprintf(self->path + mark, sizeof self->path - mark, "[%zu]", index);
    return mark;
}

void reader_leave(config_reader *self, size_t mark) {
    self->path[mark] = '\0';
}

bool reader_fail(config_reader *self, const char *name, const char *format, ...) {
    char cause[sizeof self->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    if (name)
        reader_enter_key(self, name);
    return error_set(self->error, ERROR_BAD_CONFIG, "%s: %s",
                     self->path[0] ? self->path : "the config", cause);
}

bool reader_fail_in_file(config_reader *self, const char *path) {
    return self->error->code != ERROR_NO_MEMORY &&
           reader_fail(self, NULL, "%s: %s", path, self->error->message);
}
