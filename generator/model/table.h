/* A graph as the runtime's own table, which `generate` prints and `load` runs. */
#ifndef TABLE_H
#define TABLE_H

#include "call.h"
#include "graph.h"
#include "rocload_discover.h"

/* The lengths of one platform's preload lists, added up. A chain of n libraries has n * n / 2. */
enum { MAX_PRELOAD_STEPS = 1000000 };

/* Gives a preload list to the nodes in `wanted`, or to all if that is NULL. Reports lists that are
 * too long, and then returns NULL. */
const rocload_table *table_build(struct graph *graph, const number_vector *wanted);

/* Warns of data that still has alternatives. A fixed table takes the first that has no star. */
void warn_of_unchosen_data(const struct graph *graph);
/* Warns if a fixed table can use none of the manifest's roots. */
void warn_of_lost_roots(const struct manifest *manifest);

/* Warns if a package's folder is a wheel for another GPU family than `family`, which may be "". */
void warn_of_other_family(const char *folder, const char *family);

/* A copy that ends with NULL, as the lists in a table do. */
const char *const *terminated(string_vector strings);

/* The tables that need no scan: a portable one, which keeps only what no binary can show, and pure
 * Python's */

/* Reports the roots that discovery could not follow, and the names that it could not accept. */
void manifest_check_portable(const struct manifest *manifest);

/* As table_build(). The result is the start of a rocload_portable_table. */
const rocload_table *portable_table_build(const struct manifest *manifest, enum platform platform,
                                          const number_vector *wanted);

/* Whether a scan has recorded imports on the platform. */
bool is_scanned(const struct manifest *manifest, enum platform platform);
/* What pure Python matches in a wheel that lacks the entry's exact file, best first. A pattern with
 * no dot stands for a stem. */
string_vector wheel_patterns(const struct library *library, enum platform platform, bool scanned);
/* A fixed table in which an entry with no exact file has the first of those. The manifest
 * `takes_patterns`. */
const rocload_table *python_table_build(const struct manifest *manifest, enum platform platform);

/* NULL if the table is a fixed one. */
static inline const rocload_portable_table *as_portable(const rocload_table *table)
{
    return table->finder ? (const rocload_portable_table *)table : NULL;
}

/* Asking the runtime */

/* Runs a task of the runtime's with `work`, which has no limit but the machine's, and gives its
 * memory back. Returns NULL, or why it has stopped. */
const char *run_with_work(rocload_work *work, void (*task)(void *), void *context);

/* The paths, with "/", that a function such as rocload_glob() gives. It says nothing of what cannot
 * be read. */
typedef rocload_list path_finder(rocload_work *, const char *, const char *, const char **);
string_vector find_paths(path_finder *find, const char *folder, const char *detail);

/* Asks the runtime for the plan of a preload of node `number`, which lasts as long as the visit.
 * `error` has the status by then. */
void table_plan(const rocload_table *table, unsigned number, const char *root, const char *family,
                rocload_error *error, void (*visit)(rocload_plan *, void *), void *context);

typedef VECTOR(rocload_step) step_vector;

/* Where the files of some preloads are. Of each step it keeps the row, the folder, the path and the
 * data. */
struct resolution {
    step_vector steps;      /* of each preload in turn */
    rocload_step *by_node;  /* the last of those for each row of the table, or a zeroed one */
    string_vector failures; /* a message for each preload that has no whole plan */
};
struct resolution table_resolve(const rocload_table *table, number_vector nodes, const char *root,
                                const char *family);

#endif
