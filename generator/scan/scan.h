/* Bringing a manifest into line with a tree of binaries. */
#ifndef SCAN_H
#define SCAN_H

#include "model.h"

/* Binaries outside the tree, whose needs become a list. */
struct consumer {
    const char *list, *path;
};

struct scan_options {
    const char *root;
    const char *family;  /* or "" */
    const char *version; /* or NULL */
    unsigned platforms;  /* 0: whichever the tree has */
    VECTOR(struct consumer) consumers;
    bool everything; /* every library of the tree becomes an entry */
    bool drop_missing, imports_only;
    bool checking; /* also look for all that would break a load, and call it an error */
};

struct scan_result {
    unsigned platforms;    /* those that were scanned */
    string_vector changes; /* one line each; none with `everything` */
    string_vector inputs;  /* the files and folders that the result depends on */
};

/* Changes a linked manifest, and leaves it linked. After an error it is fit only for `changes`. */
struct scan_result scan_tree(struct manifest *manifest, const struct scan_options *options);

#endif
