/* From the files of a manifest to one tree of JSON. */
#ifndef EXTENDS_H
#define EXTENDS_H

#include "json.h"
#include "model.h"

/* Parses a manifest and those that it extends, and merges them into one object. Notes those files
 * in `manifest`. Returns NULL, having reported why, if one has no tree or is of a later format. */
const cJSON *parse_with_bases(struct json *json, const char *file, struct buffer bytes,
                              struct manifest *manifest);

#endif
