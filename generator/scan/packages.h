/* Finding the package folders under a root. */
#ifndef PACKAGES_H
#define PACKAGES_H

#include "scan.h"
#include "tree.h"

/* Fills in the tree's folders. Those of the manifest's packages are chosen as the runtime chooses
 * them; other packages are added for wheel folders, or else for a flat install or top-level
 * folders. Reports a GPU family that is not chosen. */
void find_packages(struct tree *tree, struct manifest *manifest,
                   const struct scan_options *options);

#endif
