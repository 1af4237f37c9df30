/* Reading whole files, and telling which file a path means. */
#ifndef FILES_H
#define FILES_H

#include "buffer.h"
#include "os.h"

enum { MOST_LINKS = 40 }; /* on the way to one file: the kernel's own limit */

/* Reads `path`, or standard input for "-", but stops soon after `limit` bytes. Returns NULL, or the
 * reason it could not. */
const char *read_file(const char *path, size_t limit, struct buffer *content);

/* With "/" for this host's separator. */
const char *portable_path(const char *path);

/* The folder that holds `path`, or ".". */
const char *folder_of(const char *path);
/* What follows `folder` in a path that lies in it: "" for the folder itself, and else NULL. */
const char *path_inside(const char *path, const char *folder);
/* The absolute path with no links in it; `path` itself if nothing is there. */
const char *real_path(const char *path);
/* Whether both exist and lead to one place. */
bool is_same_path(const char *a, const char *b);

/* A text that is the same for every name of a file. NULL if `path` is no regular file that can be
 * read; "-" is standard input. */
const char *file_identity(const char *path);
/* The same for a file or a folder whose numbers are known. */
const char *inode_identity(uint64_t device, uint64_t inode, const char *path);

#endif
