/* Copying what some libraries need into a folder, at the same paths under the root. */
#ifndef BUNDLE_H
#define BUNDLE_H

#include "system.h"
#include "table.h"

/* A file or a folder of a bundle. */
struct bundle_item {
    const char *place;         /* its path in the bundle, with "/" */
    const char *source;        /* what it is copied from, which is itself no link */
    struct file_status status; /* of the source; its kind is FILE or FOLDER */
    bool is_library;
};

typedef VECTOR(struct bundle_item) item_vector;

struct bundle_request {
    struct graph *graph;
    const rocload_table *table;
    number_vector names;
    const char *root; /* a real_path(), which may be the first of an overlay */
    const char *out;
    const char *family; /* or NULL */
    gpu_vector gpus;    /* none: every GPU */
    bool force;         /* as for may_replace() */

    /* From bundle_list() */
    step_vector libraries; /* what a preload of the names would load for these GPUs, in order */
    /* In the order in which a bundle is put together: folders from the top down, then data, then
     * the libraries in load order. So no library is there before what it needs. */
    item_vector contents;
};

struct bundle_totals {
    size_t files, copied, removed;
    uint64_t bytes; /* a file with two names counts once */
};

/* As folder_of(), but with "/" on every host. */
const char *parent_of(const char *path);
/* The path of a step's file or folder under the root, or ".". */
const char *place_under(const char *root, const char *path);
/* Whether a bundle's record can hold it. */
bool is_valid_place(const char *place);

/* Finds the libraries and their data. Reports what is missing, or cannot be read. */
void bundle_list(struct bundle_request *request);
/* A source that lies in `out`, or that `out` lies in; or NULL. */
const char *bundle_find_overlap(const struct bundle_request *request);
/* Makes `out` hold the contents, unless other files there would lead a preload away from the
 * libraries. Reports any failure, and then leaves it as it was. */
bool bundle_write(const struct bundle_request *request, struct bundle_totals *totals);

#endif
