/* What the explainer's files share. */
#ifndef ROCLOAD_INTERNAL_H
#define ROCLOAD_INTERNAL_H

#include "escape.h"
#include "host.h"
#include "study.h"

#include <setjmp.h>

/* How the loader comes by a file. From ROCLOAD_VIA_ENVIRONMENT on, the choice is the machine's or
 * the process's and not the importer's, so the file may be shadowing the one that was meant. */
typedef enum rocload_via {
    ROCLOAD_VIA_PATH,
    ROCLOAD_VIA_PACKAGE,
    ROCLOAD_VIA_RPATH,
    ROCLOAD_VIA_RUNPATH,
    ROCLOAD_VIA_BESIDE,
    ROCLOAD_VIA_EXTRA,
    ROCLOAD_VIA_ENVIRONMENT,
    ROCLOAD_VIA_PATH_VARIABLE,
    ROCLOAD_VIA_APPLICATION,
    ROCLOAD_VIA_WORKING,
    ROCLOAD_VIA_CACHE,
    ROCLOAD_VIA_SYSTEM,
    ROCLOAD_VIA_LOADED
} rocload_via;

typedef struct rocload_place {
    const char *folder;
    rocload_via via;
} rocload_place;

typedef enum rocload_standing {
    ROCLOAD_READABLE, /* `binary` is open */
    ROCLOAD_ASSUMED,  /* taken to be there and whole, unread */
    ROCLOAD_BROKEN    /* missing or unusable */
} rocload_standing;

typedef struct rocload_module {
    rocload_study *study;
    const char *name; /* as it was first asked for */
    const char *path; /* or NULL */
    const char *soname, *rpath, *runpath;
    rocload_standing standing;
    const char *fault, *fault_kind; /* why a file that is there is unusable */
    rocload_via via;
    const char *rival; /* another file of its name, which it keeps out */

    const struct rocload_module *parent; /* who first needed it */
    struct rocload_module *loader;       /* whose RPATH it inherits */
    rocload_list needs, users;           /* of modules */
    rocload_list places;                 /* where its imports are searched for */
    int is_top;                          /* it is loaded by its path, and not as an import */
    int is_consumer;                     /* only what it surely wants of the set is judged */
    int consumer_has_own;                /* a consumer ships another file of its name */
    int is_global;                       /* in a set, where the order of loads is not known */
    int is_alone;                        /* it is loaded before its users, and not by them */
    int reached;                         /* it has a place in `queue` */
    int judged;                          /* its faults are part of the report */
    int lenient;                         /* and are warnings, since the load goes on without it */
    unsigned long mark;

    rocload_os_file file;
    rocload_binary binary;
} rocload_module;

enum { ROCLOAD_BUCKETS = 1024, ROCLOAD_OPEN_FILES = 64 };

struct rocload_study {
    const char *subject; /* the file or the name that was asked about */
    rocload_format format;
    unsigned machine, word;
    int native;     /* this machine's loader is the one in question */
    int in_process; /* and so is this process */
    int sealed;     /* no folder is searched, and every unknown name is assumed */
    int stack_refused;
    const char *const *folders;
    size_t folder_count;
    const char *root;
    const char *family; /* or "" */

    rocload_module *program; /* or NULL */
    rocload_list globals; /* the modules whose symbols, and whose libraries' symbols, all can see */
    rocload_list scope;   /* the modules that the one being judged can see */
    rocload_list wide_scope; /* the same with all that its users bring; empty until it is needed */
    size_t above_end;        /* where its users, and theirs, end in that list */
    rocload_list queue;      /* every module reached, breadth first */
    size_t resolved;         /* how many of those have had their imports followed */
    struct rocload_alias *names[ROCLOAD_BUCKETS];
    unsigned long mark;
    rocload_list findings;

    rocload_list tree; /* the paths of the libraries under `root` */
    int tree_is_read;
    const char *variable;  /* LD_LIBRARY_PATH or PATH, once it is read */
    int variable_changed;  /* since the loader read it */
    unsigned char *window; /* for the search for strings */
    const char *loader_cache;
    size_t loader_cache_size;

    rocload_cache cache;
    rocload_module *open_files[ROCLOAD_OPEN_FILES];
    size_t next_open_file;
    struct rocload_chunk *chunks;
    size_t memory_used;
    int stopped;
    jmp_buf stop;
};

static inline rocload_module *rocload_module_at(const rocload_list *list, size_t index)
{
    return (rocload_module *)list->items[index];
}

static inline const rocload_place *rocload_place_at(const rocload_list *list, size_t index)
{
    return (const rocload_place *)list->items[index];
}

/* Whether an ELF symbol with no version could be this module's; glibc's all have one. */
static inline int rocload_may_provide(const rocload_module *module)
{
    return module->standing == ROCLOAD_READABLE && !rocload_is_system(ROCLOAD_ELF, module->name);
}

/* study.c: memory and findings. A study that reaches a limit jumps back out of rocload_run(). */

ROCLOAD_PRIVATE void rocload_run(rocload_study *study, void (*work)(rocload_study *, const void *),
                                 const void *argument);
/* Takes fuel, and stops the study if that or a read has used it up. */
ROCLOAD_PRIVATE void rocload_spend(rocload_study *study, size_t fuel);
ROCLOAD_PRIVATE void *rocload_allocate(rocload_study *study, size_t size);
ROCLOAD_PRIVATE char *rocload_print(rocload_study *study, const char *format, ...)
    ROCLOAD_PRINTF(2, 3);
ROCLOAD_PRIVATE void rocload_add(rocload_study *study, rocload_list *list, const void *item);
/* Adds a copy of `text`. It is for the OS's callbacks, so it never jumps; the next step will. */
ROCLOAD_PRIVATE void rocload_collect(rocload_study *study, rocload_list *list, const char *text);
/* A new finding about `culprit`, which may be NULL. It is an error unless that is lenient. */
ROCLOAD_PRIVATE rocload_finding *rocload_report(rocload_study *study, const char *kind,
                                                const rocload_module *culprit, const char *message,
                                                const char *fix);

/* module.c */

ROCLOAD_PRIVATE rocload_module *rocload_new_module(rocload_study *study, const char *name,
                                                   rocload_standing standing);
/* The module for the file at `path`, the same one for each of its names. It may be BROKEN. */
ROCLOAD_PRIVATE rocload_module *rocload_open_module(rocload_study *study, const char *path);
/* The module that an import of `name` binds to without any search, or NULL. */
ROCLOAD_PRIVATE rocload_module *rocload_known(rocload_study *study, const char *name);
/* The first module to be given a name keeps it. */
ROCLOAD_PRIVATE void rocload_bind(rocload_study *study, const char *name, rocload_module *module);
ROCLOAD_PRIVATE const char *rocload_folder_of(rocload_study *study, const char *path);

/* ld_cache.c */

/* The next path that the loader cache has for `name`, or NULL. `*cursor` starts at 0. */
ROCLOAD_PRIVATE const char *rocload_next_cached(rocload_study *study, const char *name,
                                                size_t *cursor);

/* places.c */

ROCLOAD_PRIVATE const char *rocload_via_words(const rocload_study *study, rocload_via via);
ROCLOAD_PRIVATE void rocload_add_place(rocload_study *study, rocload_list *places,
                                       const char *folder, rocload_via via);
/* Replaces $ORIGIN and $LIB in `text`. NULL if it has another token, or is too long. */
ROCLOAD_PRIVATE const char *rocload_expand(rocload_study *study, const rocload_module *module,
                                           const char *text, size_t length);
/* Where the loader looks for a module's imports, in order. */
ROCLOAD_PRIVATE const rocload_list *rocload_import_places(rocload_module *module);
/* Where it looks when the module itself asks for a library, later on. */
ROCLOAD_PRIVATE rocload_list rocload_later_places(rocload_module *module);
/* The module that a search ends on, or else the first that it had to skip, or NULL. */
ROCLOAD_PRIVATE rocload_module *rocload_search(rocload_study *study, const rocload_list *places,
                                               const char *name, rocload_via *via);

/* tree.c */

/* The paths of what looks like a library in `folder`, down to `depth` more folders, sorted. */
ROCLOAD_PRIVATE void rocload_list_libraries(rocload_study *study, const char *folder,
                                            unsigned depth, rocload_list *paths);
/* The libraries under the root; without one, those beside the subject. */
ROCLOAD_PRIVATE const rocload_list *rocload_tree(rocload_study *study);
/* The first of `paths` that is a file of this name, or NULL. */
ROCLOAD_PRIVATE const char *rocload_find_name(rocload_study *study, const rocload_list *paths,
                                              const char *name);

/* missing.c: the reports of a module that cannot be had */

#define ROCLOAD_TOO_EARLY_NOTE                                                                     \
    "the program's own links are loaded before main(), too early for any preload"

ROCLOAD_PRIVATE rocload_finding *rocload_report_missing(rocload_module *module,
                                                        rocload_list searched);
ROCLOAD_PRIVATE void rocload_report_unusable(const rocload_module *module);
/* A DT_NEEDED with a slash, which may have been found. */
ROCLOAD_PRIVATE void rocload_report_slash(const rocload_module *module, const char *name,
                                          const rocload_module *importer);
ROCLOAD_PRIVATE void rocload_report_musl(rocload_study *study, const rocload_module *module);

/* resolve.c */

/* Puts a module in the queue, as the loader maps it. */
ROCLOAD_PRIVATE void rocload_reach(rocload_module *module, const rocload_module *parent);
/* The same for one that is loaded by its path; its `parent` is the caller's to set. */
ROCLOAD_PRIVATE void rocload_load_top(rocload_module *module);
/* Finds one import, and reports what is wrong with it the first time. Never NULL. */
ROCLOAD_PRIVATE rocload_module *rocload_import(rocload_module *importer, const char *name);
/* Follows the imports of every module in the queue. */
ROCLOAD_PRIVATE void rocload_resolve(rocload_study *study);

/* lacks.c. `later` is set for a symbol that is bound at its first call, and so fails no load. */

/* Adds `symbol` to the one finding of this kind about `provider`, and returns that; or NULL for a
 * consumer that may get another copy. */
ROCLOAD_PRIVATE rocload_finding *rocload_report_lack(const char *kind,
                                                     const rocload_module *provider,
                                                     const rocload_module *importer,
                                                     const char *symbol, int later);
/* For a symbol with no provider to blame. `lender`, if not NULL, has it but is loaded too late. */
ROCLOAD_PRIVATE void rocload_report_undefined(const rocload_module *module,
                                              const rocload_module *lender, const char *symbol,
                                              int later);

/* symbols.c, exports.c and later.c: each judges one module whose imports are resolved */

ROCLOAD_PRIVATE void rocload_judge_symbols(rocload_module *module);
/* Checks what `link` imports from `provider`. */
ROCLOAD_PRIVATE void rocload_judge_link(rocload_module *module, const rocload_link *link,
                                        rocload_module *provider);
ROCLOAD_PRIVATE void rocload_judge_exports(rocload_module *module);
ROCLOAD_PRIVATE void rocload_judge_later(rocload_module *module);

/* examine.c */

/* Judges every module in the queue. */
ROCLOAD_PRIVATE void rocload_judge(rocload_study *study);
/* Makes this machine's loader the one in question. */
ROCLOAD_PRIVATE void rocload_use_host(rocload_study *study);

/* print.c */

/* Text that is counted to its end and stored as far as it fits. */
typedef struct rocload_output {
    char *text;
    size_t size, length;
} rocload_output;

ROCLOAD_PRIVATE rocload_output rocload_begin_output(char *text, size_t size);
ROCLOAD_PRIVATE void rocload_put(rocload_output *out, const char *text);
ROCLOAD_PRIVATE void rocload_put_escaped(rocload_output *out, const char *text,
                                         rocload_escaper *escape);
ROCLOAD_PRIVATE void rocload_put_number(rocload_output *out, size_t number);

enum { ROCLOAD_CHAIN_MAX = 24 };

/* Stores the names from the top down to the finding's library, and returns how many. The middle of
 * a longer chain becomes "...". */
ROCLOAD_PRIVATE size_t rocload_chain(const rocload_finding *finding, const char **names);

#endif
