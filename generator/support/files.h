/* Reading whole files, and writing them so that none is ever seen half-written. */
#ifndef FILES_H
#define FILES_H

#include "buffer.h"

/* Reads `path`, or standard input for "-", but stops soon after `limit` bytes. Returns NULL, or the
 * reason it could not. */
const char *read_file(const char *path, size_t limit, struct buffer *content);

/* With "/" for this host's separator. */
const char *portable_path(const char *path);

/* The folder that holds `path`, or ".". */
const char *folder_of(const char *path);
/* The absolute path with no links in it; `path` itself if nothing is there. */
const char *real_path(const char *path);
/* Whether both exist and lead to one place. */
bool is_same_path(const char *a, const char *b);

struct output {
    const char *name;
    struct buffer content; /* with a NULL text, the file is removed */
};

/* Writes files into `folder`, which is made if need be. All are written beside their places before
 * the first is renamed, and one whose content is the same is not touched. Reports any failure. */
bool write_folder(const char *folder, const struct output *outputs, size_t count);
/* The same for one file. */
bool write_file(const char *path, struct buffer content);

#endif
