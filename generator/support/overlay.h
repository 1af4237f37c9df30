/* Several folders seen as one, as if they were installed together.
 *
 * The scan, the core and the explainer all reach files through os.h. In the generator, its stat,
 * open, resolve and list are defined here, around the real ones. While folders are mounted, a path
 * under any of them means that place in their union, and resolves to a path under the first.
 * Nothing is written. */
#ifndef OVERLAY_H
#define OVERLAY_H

#include "arena.h"

/* Whether it is a folder. If not, it is reported. */
bool require_root(const char *root);

/* The roots as they were given, each once; `real` gets their real_path()s. Reports one that is no
 * folder, or that lies in another. */
string_vector distinct_roots(string_vector roots, string_vector *real);

/* The paths are real_path()s, and none lies in another. Fewer than two end the overlay. */
void overlay_mount(string_vector folders);

/* Where `path` really is: in each of the folders that has it, or else at `path` itself. */
string_vector overlay_sources(const char *path);
/* The first of those. */
const char *overlay_source(const char *path);

#endif
