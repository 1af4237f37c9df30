/* The binaries that --consumer names. */
#ifndef CONSUMERS_H
#define CONSUMERS_H

#include "scan.h"
#include "tree.h"

struct consumers {
    VECTOR(const struct binary *) binaries;
    struct map own_files[PLATFORM_COUNT]; /* what they ship, and so do not need from the tree */
};

/* Maps each list's name to its consumers, and adds the lists that are new to the manifest. Returns
 * the platforms of the binaries. */
unsigned read_consumers(struct tree *tree, struct manifest *manifest,
                        const struct scan_options *options, struct map *by_list,
                        string_vector *inputs);

#endif
