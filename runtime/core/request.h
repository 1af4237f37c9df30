/* One call's work in progress, and the stages that it goes through: choose a root, select what is
 * wanted there, locate each file, load it. A stage that fails only returns a status, and leaves the
 * particulars here for rocload_describe(). */
#ifndef ROCLOAD_REQUEST_H
#define ROCLOAD_REQUEST_H

#include "policy.h"

struct rocload_package_folder {
    const rocload_package *package;
    const char *folder; /* from the root; NULL if the package is not installed */
};

/* The folders that have been chosen under one root, so that no package is looked for twice. */
typedef struct rocload_package_folders {
    struct rocload_package_folder items[256];
    size_t count, used;
    char texts[6 * 1024];
} rocload_package_folders;

enum { ROCLOAD_SEARCH_MEMORY = 16 * 1024 * 1024 }; /* of the heap, for one call with a finder */

typedef struct rocload_request {
    const rocload_table *table;
    const rocload_library *target;
    const char *major; /* the only major version that will do for the target, or NULL */
    const rocload_options *options;
    rocload_error *error;   /* never NULL; holds the root and the family too */
    unsigned char *flags;   /* ROCLOAD_WANTED and so on, for each library in the table */
    size_t found;           /* how many of those that must load are there */
    int has_package_folder; /* its root has one, though perhaps with none of the files */
    int has_loaded;         /* a file of its root is in the process now */
    int needed_reuse;       /* it would have been a conflict, but for the caller's option */
    int may_do_more;        /* it has skipped something that another try might load */

    const rocload_library *current; /* the library being worked on, or NULL */
    int needs_search;               /* some file is not simply in its first directory */
    uintptr_t identity;             /* of what was last probed at `path`, or 0 */
    rocload_status package_status;  /* of the folder in `choice`, which is the last one located */

    const char *not_found;    /* the name, data key, version or root that matched nothing */
    const char *nearest_name; /* to an unknown one, or NULL */
    const char *reason;       /* why an argument, a root or a file was refused */
    const char *roots_tried;  /* if none of the table's would do */
    const char *wording;      /* a finder's own words for the status, or NULL */

    size_t origin_length;           /* of what $ORIGIN and each ".." gave to a root; or 0 */
    const char *const *passed_over; /* a sentence for each unusable root; ends with NULL */
    const char *unusable_root[2];   /* that list, for a fixed table */

    /* Only with a finder */
    struct rocload_discovery *discovery; /* its own */
    struct rocload_pool *pool;           /* if not NULL, it keeps here all that it finds */

    /* From here on, too large to be cleared for each call. */
    char path[ROCLOAD_OS_PATH];        /* of the current library */
    char loaded_path[ROCLOAD_OS_PATH]; /* of a copy of it that is already loaded */
    char reused_paths[1024];           /* of such copies that stand in for ours */
    char unusable_text[1024];          /* the sentence of `unusable_root` */
    rocload_choice choice;
    rocload_package_folders folders;
    rocload_os_failure failure;
} rocload_request;

typedef struct rocload_file_facts {
    uintptr_t identity;
    char soname[256];     /* or "" */
    char stray_name[256]; /* a library whose versions it needs and that nothing imports, or "" */
} rocload_file_facts;

/* `root` is as options.root takes it. `written` is its item of the table's `roots`, or NULL. */
typedef void rocload_root_visitor(void *context, const char *root, int trust, const char *written);

/* What a portable table does in its own way. To choose a root, it makes a table of what it finds
 * there, and gives that to the request with its own `target` and `flags`. */
typedef struct rocload_finder {
    /* In place of the core's own steps of these names. `root` is NULL if none is named or pinned.
     */
    rocload_status (*choose_root)(rocload_request *request, const char *root);
    rocload_status (*locate)(rocload_request *request, int is_found);
    rocload_status (*inspect)(rocload_request *request, rocload_file_facts *facts);
    /* Around the core's. The last also frees that table. */
    rocload_status (*load)(rocload_request *request);
    rocload_status (*describe)(rocload_request *request, rocload_status status);

    /* For the support report, on a request with a `pool`. The first two follow choose_root(). */

    /* Visits the chosen root, with no `written`; and then, unless options.root is set, each that
     * the search would try. It leaves out those that have no part of ROCm. */
    rocload_status (*visit_installations)(rocload_request *request, rocload_root_visitor *visit,
                                          void *context);
    /* Why the search would pass over the chosen root; or OK. */
    rocload_status (*check)(rocload_request *request);
    /* As rocload_installed_version(). */
    rocload_status (*read_version)(rocload_request *request, char *text, size_t size);
} rocload_finder;

/* NULL for a fixed table. A folder that is generated with one compiles to no use of a finder. */
ROCLOAD_INLINE const rocload_finder *rocload_finder_of(const rocload_request *request)
{
#ifdef ROCLOAD_PORTABLE
    return request->table->finder;
#else
    (void)request;
    return NULL;
#endif
}

/* Makes a step of the target's preload list the current library, and returns its flags. */
ROCLOAD_INLINE unsigned char *rocload_set_current(rocload_request *request, size_t step)
{
    unsigned index = request->target->order[step];

    request->current = &request->table->libraries[index];
    return &request->flags[index];
}

/* python.c */

/* For __init__.py, which keeps the texts: a root, and then pairs of a package and the root that has
 * it in that one's place, up to a NULL. */
#ifdef __cplusplus
extern "C"
#endif
    ROCLOAD_API void
    rocload_set_package_roots(const char *const *texts);
/* The root in which to look for a package of `root`. */
ROCLOAD_PRIVATE const char *rocload_imported_root(const char *root, const char *package);

/* request.c */

/* `flags` has a byte for each library in the table. `options` may be NULL. */
ROCLOAD_PRIVATE void rocload_begin_request(rocload_request *request, const rocload_table *table,
                                           const rocload_options *options, rocload_error *error,
                                           unsigned char *flags);

/* root.c */

/* Sets `path` to one of the table's roots, with its $ORIGIN or $VARIABLE filled in. SKIPPED means
 * that it names no folder, and `reason` says why, or is "" if that is not worth telling. A module
 * that was opened by a link has a second $ORIGIN, which `is_as_opened` asks for. */
ROCLOAD_PRIVATE rocload_status rocload_expand_root(rocload_request *request, const char *root,
                                                   int is_as_opened);
/* The `trust` of a folder that such a root has led to, given its `origin_length`. */
ROCLOAD_PRIVATE int rocload_trust_of(const char *folder, size_t origin_length);
/* Whether a file or a folder that exists under `root` may be used. */
ROCLOAD_PRIVATE int rocload_is_trusted(int trust, const char *root, const char *path);
/* As rocload_choose_root(), where none is named or pinned. */
ROCLOAD_PRIVATE rocload_status rocload_search_roots(rocload_request *request);
/* Puts the root, its trust and the family in `error`, and selects there. For options.root, the
 * trust stays as it is. */
ROCLOAD_PRIVATE rocload_status rocload_choose_root(rocload_request *request);

/* pin.c */

/* Sets `path` to the pinned root, and `family` to the pinned family. Either may be "". Returns
 * the root's trust. */
ROCLOAD_PRIVATE int rocload_get_pin(char *path, char *family);
/* Chooses a root and loads from it, pinning it for later calls unless the call fails and leaves
 * none of its files loaded. Returns SKIPPED if none of the files is there, and none has to be. */
ROCLOAD_PRIVATE rocload_status rocload_load_pinned(rocload_request *request);

/* select.c */

/* Sets `flags` and `found` for the root in `error`. Fails if a required file is not there. */
ROCLOAD_PRIVATE rocload_status rocload_select(rocload_request *request);

/* locate.c */

/* Whether there is anything at `path`: OK, `if_absent` or UNREADABLE. What is not trusted
 * counts as unreadable. */
ROCLOAD_PRIVATE rocload_status rocload_probe(rocload_request *request, rocload_status if_absent);
/* Sets `choice` for the current library's package, under the root in `error`, and then `path`. If
 * the file `is_found` already, it may not be probed again. */
ROCLOAD_PRIVATE rocload_status rocload_locate(rocload_request *request, int is_found);
/* Whether the root in `error` has a wheel with one of the table's files. */
ROCLOAD_PRIVATE int rocload_has_wheel(rocload_request *request);

/* inspect.c */

/* Is the file at `path` a whole library for this machine? */
ROCLOAD_PRIVATE rocload_status rocload_inspect(rocload_request *request, rocload_file_facts *facts);

/* load.c */

/* Checks every selected file, and then loads them in order. */
ROCLOAD_PRIVATE rocload_status rocload_load(rocload_request *request);

/* resolve.c: the two halves of rocload_resolve(), which suit a portable table too if the request
 * has a `pool` */

/* Chooses a root and fills in `error`. Returns whether there are steps to visit. */
ROCLOAD_PRIVATE int rocload_begin_resolving(rocload_request *request,
                                            const rocload_library *target);
ROCLOAD_PRIVATE void rocload_visit_steps(rocload_request *request, rocload_step_visitor *visit,
                                         void *context);

/* report.c */

/* Fills in `error`, and returns `status`. */
ROCLOAD_PRIVATE rocload_status rocload_describe(rocload_request *request, rocload_status status);
/* Adds what came of one of the table's roots to `list`, a path buffer. */
ROCLOAD_PRIVATE void rocload_describe_root(const rocload_request *request, const char *root,
                                           rocload_status status, char *list);
ROCLOAD_PRIVATE void rocload_trace(const rocload_request *request, rocload_event event,
                                   const char *detail);

#endif
