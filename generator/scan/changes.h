/* Saying what a scan changed. */
#ifndef CHANGES_H
#define CHANGES_H

#include "model.h"

/* A copy of a linked manifest that a scan of the original leaves as it is. */
const struct manifest *snapshot_manifest(const struct manifest *manifest);

/* One line for each difference between two linked manifests, by name. */
string_vector describe_changes(const struct manifest *before, const struct manifest *after);

/* Whether a file that had an exact name has another now. */
bool has_renamed_file(const struct manifest *before, const struct manifest *after);

#endif
