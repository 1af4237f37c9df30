/* An analysis simulates the OS loader on the files, and notes what would go wrong. */
#ifndef ROCLOAD_ANALYSIS_H
#define ROCLOAD_ANALYSIS_H

#include "binary.h"
#include "call.h"
#include "findings.h"

typedef struct rocload_analysis rocload_analysis;

typedef struct rocload_finding {
    rocload_analysis *analysis;
    rocload_finding_id id;
    const rocload_finding_type *advice_from; /* if it is not that of `id` */
    int is_error;                            /* or else the load succeeds in spite of it */
    const char *message;
    const char *name;                      /* of the library at fault, or NULL */
    const char *path;                      /* its file, or NULL */
    const char *other_path;                /* a second copy, near name or provider, or NULL */
    const rocload_package *package;        /* or NULL */
    const struct rocload_module *importer; /* the end of the chain that leads to it, or NULL */
    rocload_list searched;                 /* of rocload_search_dir */
    rocload_list symbols;                  /* of text: the first few */
    size_t more_symbols;
    rocload_list notes; /* of text */
} rocload_finding;

/* A string that may name a run-time load. */
typedef struct rocload_opened {
    const char *name;
    const char *path; /* the tree's file of that name, or else of that stem; or NULL */
} rocload_opened;

/* Puts an analysis in check mode: a check of a tree by itself. This machine is asked only about its
 * C and C++ runtimes, and about what a run-time load would get. */
typedef struct rocload_check_mode {
    rocload_format format;
    unsigned machine, word;
    /* The path of the tree's file for an import. NULL: the tree is not meant to have it, or that
     * has been reported, and so the import is taken on trust. */
    const char *(*find_provider)(void *context, const char *name, int for_consumer);
    /* Each such string in turn, of a library or else of the consumer at `path`; NULL past the last.
     * This function and the next may be left out. */
    const rocload_opened *(*opened_at)(void *context, const rocload_library *library,
                                       const char *path, size_t index);
    /* The path of each consumer, of any list, that imports a name; NULL past the last. */
    const char *(*importer_at)(void *context, const char *name, size_t index);
    void *context;
    /* Files that are loaded after the preload, and have other libraries that are not known. */
    const char *const *consumers;
    size_t consumer_count;
    /* For each library of the table: an analysis has shown that it needs neither an importer nor a
     * `global` library, so the next ones do not bind it again. NULL: no symbol is bound at all. */
    unsigned char *loads_alone;
    /* The files will be loaded from a copy, where only a search path from $ORIGIN leads to them. */
    int is_for_copy;
} rocload_check_mode;

/* Returns NULL without memory. `fuel` bounds the work, at roughly 10 ns a unit. */
ROCLOAD_PRIVATE rocload_analysis *rocload_analysis_new(uint64_t fuel);
ROCLOAD_PRIVATE void rocload_analysis_free(rocload_analysis *analysis);

/* An analysis answers one question. It copies nothing that it is given. */

/* Why did this call on `table` fail, in this process? Unlike that of rocload_explain(), its advice
 * is for a reader who has the manifest. */
ROCLOAD_PRIVATE void rocload_analyze_call(rocload_analysis *analysis, const rocload_table *table,
                                          const rocload_error *error);

typedef enum rocload_process {
    ROCLOAD_THIS_PROCESS,
    ROCLOAD_THIS_PROGRAM, /* started again, with its own imports and no more */
    ROCLOAD_EMPTY_PROGRAM /* which has only the C library */
} rocload_process;

/* Would a preload succeed in the root that a search has put in `error`? */
ROCLOAD_PRIVATE void rocload_analyze_root(rocload_analysis *analysis, const rocload_table *table,
                                          const rocload_error *error, rocload_process process);

/* After a load: whether the library that is imported as `opener` could dlopen `name`. */
ROCLOAD_PRIVATE int rocload_would_find(rocload_analysis *analysis, const char *opener,
                                       const char *name);

/* NULL past the last. */
ROCLOAD_PRIVATE const rocload_finding *rocload_analysis_finding(const rocload_analysis *analysis,
                                                                size_t index);
/* Whether it ran to its end, within its limits. */
ROCLOAD_PRIVATE int rocload_analysis_is_complete(const rocload_analysis *analysis);
/* Whether it is complete and found no error. */
ROCLOAD_PRIVATE int rocload_analysis_loads(const rocload_analysis *analysis);

/* One finding on one line, without its severity; and its advice, which may be "". Neither is
 * escaped. Both return the length needed, as snprintf does. */
ROCLOAD_PRIVATE size_t rocload_finding_line(const rocload_finding *finding, char *text,
                                            size_t size);
ROCLOAD_PRIVATE size_t rocload_finding_advice(const rocload_finding *finding, char *text,
                                              size_t size);

#endif
