/* A manifest for a scan to change. */
#ifndef COPY_H
#define COPY_H

#include "model.h"

/* A copy whose entries and lists can be changed, and packages added. The manifest must have been
 * linked with no error, and the copy is linked too. */
struct manifest *manifest_copy(const struct manifest *manifest);

#endif
