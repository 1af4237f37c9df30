/* Joining a manifest's names up, and the rules that span its entries. */
#ifndef LINKING_H
#define LINKING_H

#include "model.h"

/* Sorts and indexes the entries and finds each reference's target. Reports duplicate names and
 * files, and unknown names. With `rescanning`, an unknown name that a scan wrote is dropped. */
void manifest_link(struct manifest *manifest, bool rescanning);

/* Before linking: adds an empty list for a scan to fill, if another list names it already. */
void manifest_expect_list(struct manifest *manifest, const char *name);

void warn_of_package_typos(const struct manifest *manifest);

/* The library or list of this name. Reports the nearest if there is none. */
struct library *manifest_find(const struct manifest *manifest, const char *name);

/* Reports what only a scan can settle, on these platforms: patterns, and no file or package. */
void manifest_require_files(const struct manifest *manifest, unsigned platforms);

/* A copy whose entries and lists can be changed, and packages added. The manifest must have been
 * linked with no error, and the copy is linked too. */
struct manifest *manifest_copy(const struct manifest *manifest);

#endif
