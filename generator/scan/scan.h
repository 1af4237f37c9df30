/* Finding what a tree of binaries has to say about a manifest. */
#ifndef SCAN_H
#define SCAN_H

#include "stubs.h"
#include "table.h"

/* Binaries outside the tree, whose needs become a list. */
struct consumer {
    const char *list, *path;
};

struct scan_options {
    string_vector roots; /* they count as one tree */
    const char *family;  /* or "" */
    const char *version; /* or NULL */
    unsigned platforms;  /* 0: whichever the tree has */
    VECTOR(struct consumer) consumers;
    bool all;             /* as if the manifest had "all": true */
    bool has_no_manifest; /* so each library of the tree becomes an entry, as if it were
                             hand-written */
    bool targets;         /* each entry that has any is to get the key */
    gpu_vector gpus;      /* for check_tree() */
    bool any_version;     /* for find_exports() */
    bool drop_missing, imports_only;
    enum severity load_severity; /* of what would break a load */
};

struct scan_result {
    struct manifest *manifest; /* linked; NULL if the scan could not begin */
    const char *roots;         /* as they were given, for messages */
    unsigned platforms;        /* those that were scanned */
    const struct platform_scan *scans[PLATFORM_COUNT];
    string_vector unlisted; /* sentences about public libraries that no entry asks for */
    string_vector inputs;   /* the files and folders that the result depends on */
    struct map files_read;  /* by file_identity() */
};

/* Brings a copy of a linked manifest into line with the tree. Reports what it cannot find. Several
 * roots stay mounted as an overlay, for the checks below, until scan_finish(). */
struct scan_result scan_tree(const struct manifest *manifest, const struct scan_options *options);
void scan_finish(void);

/* Both take the graph of the scan's manifest, on one of the platforms that were scanned. */

/* Warns of imports that no preload can satisfy, and of files that the runtime would not choose. */
void warn_of_imports(const struct scan_result *result, struct graph *graph);
/* Reports all that would break a load, and what is likely to on another machine. Returns whether
 * it could simulate all the preloads. */
bool check_tree(const struct scan_result *result, struct graph *graph);

/* Reports all that would break a preload of each of the names, where the only files are those of
 * `libraries` under `root`, and warns of `plugins` that need more. Returns what the libraries
 * import from the machine, besides the OS's own. */
string_vector check_bundle(const struct graph *graph, const rocload_table *table,
                           number_vector names, step_vector libraries, string_vector plugins,
                           const char *root, const char *family);

/* Takes back, on each platform, what `all` has written of libraries that nothing asks for. */
void forget_other_libraries(const struct scan_result *result, const struct manifest *before);

/* The entries that the binaries at `paths` need directly, sorted. Reports what nothing supplies. */
string_vector list_needs(const struct manifest *manifest, string_vector paths, unsigned platforms,
                         bool imports_only);

/* Reads each library's file on every one of the options' platforms that has one, and reports a
 * library that has none. Returns the files and folders that this depends on. scan_finish() must
 * follow. */
string_vector find_exports(const struct manifest *manifest, const struct scan_options *options,
                           stubbed_vector libraries);

/* Each of these gives the first such thing, in words such as `the "comment" of "x"`; or NULL. */

/* What a person wrote in a manifest, and its scan has dropped. An entry's name and plain references
 * to it do not count: dropping those is what --drop-missing asks for. */
const char *find_dropped_work(const struct manifest *before, const struct manifest *after);
/* What shows that `old`, which has no checksum, is more than an earlier scan of `source`; or, if
 * that is NULL, of every library. */
const char *find_manual_edit(const struct manifest *old, const struct manifest *source,
                             const struct scan_result *result);

#endif
