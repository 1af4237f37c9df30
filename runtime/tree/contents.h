/* What the optional parts and the generator take from a tree, besides its libraries. */
#ifndef ROCLOAD_CONTENTS_H
#define ROCLOAD_CONTENTS_H

#include "tree.h"

/* Whether `path` is spelt as `folder`, or as something under it. */
ROCLOAD_PRIVATE int rocload_is_within(const char *path, const char *folder);
/* A file's first `limit` bytes at most, and a NUL. One that cannot be read is empty. */
ROCLOAD_PRIVATE char *rocload_read_start(rocload_work *work, const char *path, size_t limit,
                                         size_t *size);
/* Of the paths under `folder` that a pattern has matched, that for the library at `library`; or
 * NULL. One in the library's own folder comes first, then one that is numbered for its version, and
 * then the highest. */
ROCLOAD_PRIVATE const char *rocload_choose_data(const char *const *paths, size_t count,
                                                const char *folder, const char *library);
/* The root's folders that hold other releases than the one that `subject` lies in, or else than
 * those that its links lead to. The root is resolved, and `subject` may be "". */
ROCLOAD_PRIVATE rocload_list rocload_list_other_releases(rocload_work *work, const char *root,
                                                         const char *subject, const char **problem);

#endif
