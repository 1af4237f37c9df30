/* Between JSON text and the model. */
#ifndef MANIFEST_H
#define MANIFEST_H

#include "model.h"

enum { MAX_MANIFEST_MIB = 64 };

/* Reads a manifest from `path`, or standard input for "-", and reports every wrong value. What
 * could be read comes back even then, not yet linked; NULL means that nothing could. */
struct manifest *manifest_read(const char *path);
/* The same from bytes, which it changes. `file` is the name for messages. */
struct manifest *manifest_parse(const char *file, struct buffer bytes);

/* The one form in which manifests are written. */
struct buffer manifest_write(const struct manifest *manifest);

/* What a person has put in a file, and would lose if it were overwritten. */
enum handiwork { NO_HANDIWORK, WRITTEN_KEYS, LOOSE_COMMENTS };
enum handiwork find_handiwork(const char *path);

#endif
