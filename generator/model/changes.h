/* Comparing manifests, key by key. */
#ifndef CHANGES_H
#define CHANGES_H

#include "keys.h"

/* Whether two objects say the same under `key`, on both platforms. */
bool same_values(const void *a, const void *b, const struct key *key);

/* One line for each difference between two linked manifests, by name. */
string_vector describe_changes(const struct manifest *before, const struct manifest *after);

#endif
