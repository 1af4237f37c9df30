/* Where the path of an output leads. */
#ifndef OUTPUT_PATH_H
#define OUTPUT_PATH_H

#include <stdbool.h>

/* As real_path(), but for a path that need not exist yet. */
const char *target_of(const char *path);
/* /dev/stdout and its like name an open descriptor, whose offset and O_APPEND a new open of its
 * file would not share. Returns -1 for any other path. */
int descriptor_of(const char *target);
/* A rename would put a file in the place of /dev/null. A folder fails as a stream, and early. */
bool is_stream(const char *target);
/* Whether `path` leads to a regular file that writing would replace, and not to a stream. */
bool replaces_file(const char *path);
/* Whether both are one file, which need not exist yet. */
bool is_same_output(const char *a, const char *b);

#endif
