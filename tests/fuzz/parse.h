/* For the fuzzers whose input is, or begins with, a manifest. */
#ifndef PARSE_H
#define PARSE_H

#include "manifest.h"

/* The linked manifest, which may have errors; or NULL. */
static inline struct manifest *parse(const void *text, size_t size, bool rescanning)
{
    struct buffer bytes = {0};
    struct manifest *manifest;

    buffer_append(&bytes, text, size);
    manifest = manifest_parse("fuzz.json", bytes);
    if (manifest)
        manifest_link(manifest, rescanning);
    return manifest;
}

#endif
