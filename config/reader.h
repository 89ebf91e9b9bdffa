/* The state of reading one config: the memory that it will own, and the path of the key at hand. */
#ifndef CONFIG_READER_H
#define CONFIG_READER_H

#include "config/config.h"

typedef struct {
    doa_config *config;
    const char *folder;
    char path[128]; /* such as "arrays[0].scan" */
    doa_error *error;
} config_reader;

/* Zeroed, and freed with the config. These three set the error when they return NULL. */
void *reader_allocate(config_reader *self, size_t count, size_t size);
__attribute__((format(printf, 2, 3))) char *reader_format(config_reader *self, const char *format,
                                                          ...);
char *reader_absolute_path(config_reader *self, const char *path);
/* The absolute path, unless that is a pipe or the like, which would hold up a reload for ever. */
char *reader_regular_file(config_reader *self, const char *path);
void reader_free_all(struct config_block *memory);

/* Each extends the path, and returns the mark that `reader_leave` cuts it back to. */
size_t reader_enter_key(config_reader *self, const char *name);
size_t reader_enter_item(config_reader *self, size_t index);
void reader_leave(config_reader *self, size_t mark);

/* Blames the key at hand, or its member `name` unless that is NULL. Returns false. */
__attribute__((format(printf, 3, 4))) bool reader_fail(config_reader *self, const char *name,
                                                       const char *format, ...);
/* Puts the key at hand and the file in front of the error that is set. Returns false. */
bool reader_fail_in_file(config_reader *self, const char *path);

#endif
