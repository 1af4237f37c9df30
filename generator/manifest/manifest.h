/* Between JSON text and the model. */
#ifndef MANIFEST_H
#define MANIFEST_H

#include "model.h"

enum { MAX_MANIFEST_MIB = 64 };

/* Reads a manifest or another text of the user's, from standard input for "-". Returns its name for
 * messages; or NULL, having reported why at `where`. */
const char *read_input_file(const char *path, struct buffer *bytes, struct location where);

/* Converts UTF-16 and UTF-32, with or without a byte-order mark, and drops the mark. A unit that is
 * no character becomes a byte that is not UTF-8, so that the parser reports its location. */
struct buffer decode_text(struct buffer bytes);

/* Reads a manifest from `path`, or standard input for "-", and reports every wrong value. What
 * could be read comes back even then, not yet linked; NULL means that nothing could. */
struct manifest *manifest_read(const char *path);
/* The same from bytes, which it changes. `file` is the name for messages. */
struct manifest *manifest_parse(const char *file, struct buffer bytes);

/* The one form in which manifests are written. */
struct buffer manifest_write(const struct manifest *manifest);

/* The manifest in a file that is just as manifest_write() left it, linked; or NULL. */
const struct manifest *manifest_read_canonical(const char *path);

/* A scan that writes to another file than its manifest adds a checksum. So the next one knows the
 * file for a scan's, and sees whether anybody has edited it. */
enum checksum {
    CHECKSUM_ABSENT,
    CHECKSUM_WRONG,
    CHECKSUM_OF_MANIFEST, /* right, for a scan that had a manifest */
    CHECKSUM_OF_TREE      /* right, for one that had none */
};
const char *manifest_write_with_checksum(const struct manifest *manifest, enum checksum kind);
enum checksum read_checksum(const char *path);

#endif
