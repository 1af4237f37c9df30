/* Copying what some libraries need into a folder, at the same paths under the root. */
#ifndef BUNDLE_H
#define BUNDLE_H

#include "system.h"
#include "table.h"

struct bundle_request {
    struct graph *graph;
    const rocload_table *table;
    number_vector names;
    const char *root;   /* a real_path(), which may be the first of an overlay */
    const char *family; /* or NULL */
    gpu_vector gpus;    /* none: every GPU */
    bool force;         /* as for may_replace() */
};

/* A file or a folder of a bundle. */
struct bundle_item {
    const char *place;         /* its path in the bundle, with "/" */
    const char *source;        /* what it is copied from, which is itself no link */
    struct file_status status; /* of the source; its kind is FILE or FOLDER */
    bool is_library;
};

/* In the order in which a bundle is put together: folders from the top down, then data, then the
 * libraries in load order. So no library is there before what it needs. */
typedef VECTOR(struct bundle_item) bundle_contents;

struct bundle_totals {
    size_t files, copied, removed;
    uint64_t bytes; /* a file with two names counts once */
};

/* What a preload of the names would load for these GPUs, in load order. Reports what is missing. */
step_vector bundle_libraries(const struct bundle_request *request);
/* Warns of each of them that may not run on one of the GPUs. */
void bundle_check_gpus(const struct bundle_request *request, step_vector libraries);
/* Those libraries with their data. Reports what cannot be read. */
bundle_contents bundle_list(const struct bundle_request *request, step_vector libraries);

/* A source that lies in `out`, or that `out` lies in; or NULL. */
const char *bundle_find_overlap(const char *root, bundle_contents contents, const char *out);
/* Makes `out` hold the contents, unless other files there would lead a preload away from the
 * libraries. Reports any failure, and then leaves it as it was. */
bool bundle_write(const struct bundle_request *request, step_vector libraries,
                  bundle_contents contents, const char *out, struct bundle_totals *totals);

#endif
