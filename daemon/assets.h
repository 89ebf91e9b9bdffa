/* The live page's files, which are built into the program. */
#ifndef DAEMON_ASSETS_H
#define DAEMON_ASSETS_H

typedef struct {
    const char *path, *type, *text;
} asset;

/* NULL where no file has this path. */
const asset *asset_find(const char *path);

#endif
