/* Discovery makes a plan from what is installed: the folders of a root (layout.c, system.c), a file
 * for each entry (match.c, places.c), the imports, breadth first (follow.c), and then a verdict on
 * the root (judge.c). Each of those uses only the ones before it. */
#ifndef ROCLOAD_DISCOVERY_H
#define ROCLOAD_DISCOVERY_H

#include "call.h"
#include "names.h"
#include "rocload_discover.h"

#define ROCLOAD_HOST_FORMAT (ROCLOAD_OS_WINDOWS ? ROCLOAD_PE : ROCLOAD_ELF)

/* A folder that exists. */
typedef struct rocload_folder {
    const char *path;
    uintptr_t identity;         /* or 0 */
    const char *package_folder; /* that it belongs to */
    const char *directory;      /* the item of `directories` that led there, or NULL */
    struct rocload_layout *layout;
    rocload_list *names; /* those in it that belong to an entry; NULL until they are listed */
} rocload_folder;

/* The folders of a root. */
typedef struct rocload_layout {
    const rocload_request *request;
    const rocload_root *root;
    const char *top;       /* the folder that has the packages' */
    rocload_list wheels;   /* of text: their names */
    rocload_list packages; /* a folder for each package */
    rocload_list folders;  /* those that may hold libraries, in the order of a search */
    size_t own_count;      /* for "@system", those after these are other folders of the loader's */
    struct rocload_layout *outside; /* has the folders elsewhere that search paths have led to */
    rocload_list unchosen;          /* the same, of GPU families among which there is no choosing */
    const char *ambiguity;          /* says so */
    int family_fits;
    const char *problem;  /* what cannot be read, or NULL */
    const char *unlisted; /* the same of the root itself, which is often no installation at all */
} rocload_layout;

/* A file that a search has come to. */
typedef struct rocload_candidate {
    rocload_facts facts; /* first, so that a step's `facts` lead to the rest */
    rocload_folder *folder;
    int is_untrusted;
    rocload_list search_folders; /* where its RPATH or RUNPATH leads, once it is a step's */
} rocload_candidate;

ROCLOAD_INLINE const rocload_entry *rocload_entry_of(const rocload_table *table,
                                                     const rocload_library *library)
{
    return &((const rocload_portable_table *)table)->entries[rocload_index_of(table, library)];
}

ROCLOAD_INLINE rocload_folder *rocload_folder_at(const rocload_list *list, size_t index)
{
    return (rocload_folder *)list->items[index];
}

/* Whether the root is made of the loader's folders. */
ROCLOAD_INLINE int rocload_is_system_root(const rocload_root *root)
{
    return root->folders.count > 0;
}

/* layout.c */

/* Whether a name fits one of the entry's `accept`. */
ROCLOAD_PRIVATE int rocload_accepts_name(const rocload_entry *entry, const char *name);
/* Whether it is the entry's name in some version. */
ROCLOAD_PRIVATE int rocload_has_stem(const rocload_entry *entry, const char *name);
/* The row for a file of this name, in any version; or NULL. */
ROCLOAD_PRIVATE const rocload_library *rocload_owner_of(const rocload_table *table,
                                                        const char *name);
/* The same as a rocload_name_test, for the name of a library. */
ROCLOAD_PRIVATE int rocload_has_owner(const void *table, const char *name);
/* Whether it is a part of ROCm itself, and so is never left to the OS loader. It may be NULL. */
ROCLOAD_PRIVATE int rocload_is_own(const rocload_table *table, const rocload_library *library);

/* The first has no folders. */
ROCLOAD_PRIVATE rocload_layout *rocload_empty_layout(const rocload_request *request,
                                                     const rocload_root *root);
ROCLOAD_PRIVATE rocload_layout *rocload_new_layout(const rocload_request *request,
                                                   const rocload_root *root);
/* A folder of the same package as `beside`; NULL if there is none at `path`. */
ROCLOAD_PRIVATE rocload_folder *rocload_new_folder(const rocload_folder *beside, const char *path,
                                                   const char **problem);
/* Adds one that belongs to no package, and returns it; or NULL if it is absent or is there. */
ROCLOAD_PRIVATE rocload_folder *rocload_add_folder(rocload_layout *layout, rocload_list *folders,
                                                   const char *path);
/* The one of `folders` that is `folder`, by whatever name; or NULL. */
ROCLOAD_PRIVATE rocload_folder *rocload_same_folder_in(const rocload_list *folders,
                                                       const rocload_folder *folder);
ROCLOAD_PRIVATE const rocload_list *rocload_names_in(rocload_folder *folder);
/* Whether it has a file of this library; or for NULL, one of ROCm's own that is of this package,
 * which may be NULL too. */
ROCLOAD_PRIVATE int rocload_folder_has(rocload_folder *folder, const rocload_library *library,
                                       const rocload_package *package);
/* The first that has, or NULL. */
ROCLOAD_PRIVATE const rocload_folder *rocload_find_folder_with(const rocload_list *folders,
                                                               const rocload_library *library,
                                                               const rocload_package *package);
/* The installation that a folder such as /usr/lib64 belongs to; any other folder is its own. */
ROCLOAD_PRIVATE const char *rocload_prefix_of(rocload_work *work, const char *folder);

/* system.c */

/* The loader's last resorts, such as /usr/lib or System32. */
ROCLOAD_PRIVATE rocload_list rocload_list_os_folders(rocload_layout *layout);
/* These add to a layout's folders: the program's RPATH, which its libraries inherit;
 * LD_LIBRARY_PATH; and the rest of the loader's search for the import `name`, or else for ROCm. */
ROCLOAD_PRIVATE void rocload_add_program_folders(rocload_layout *layout);
ROCLOAD_PRIVATE void rocload_add_variable_folders(rocload_layout *layout);
ROCLOAD_PRIVATE void rocload_add_later_folders(rocload_layout *layout, const char *name);
ROCLOAD_PRIVATE rocload_list rocload_list_system_roots(rocload_request *request, const char *name);

/* match.c */

typedef struct rocload_query {
    const rocload_library *library; /* or NULL */
    const char *const *patterns;    /* best first; ends with NULL */
    rocload_list first;             /* folders to try before the root's own */
    /* What decides among several versions, weightiest first. Each may be NULL. */
    const char *soname;             /* that is loaded, or is imported */
    const char *partner;            /* the name of a file whose major version it should have */
    const rocload_facts *dependent; /* which names the version that it opens */
} rocload_query;

/* The best file that fits a pattern, or else the best of the library in any version, or NULL. It is
 * untrusted, for another machine or not of the request's major version only if all are. */
ROCLOAD_PRIVATE rocload_candidate *rocload_match_file(rocload_layout *layout,
                                                      const rocload_query *query);
/* The file at `path`, which need not exist. */
ROCLOAD_PRIVATE rocload_candidate *rocload_read_candidate(rocload_folder *folder, const char *path);
/* Sets a file's `search_folders`. Those that are not under its root go to the `outside` too. */
ROCLOAD_PRIVATE void rocload_read_search_path(rocload_candidate *file);
/* The release that the installation says it is, or else that the file's name does; or "". */
ROCLOAD_PRIVATE const char *rocload_release_of(const rocload_candidate *file, int trusts_name);
/* Whether a file fits one of the entry's `accept`: by its name, its SONAME or its link's target. */
ROCLOAD_PRIVATE int rocload_accepts_file(const rocload_entry *entry, const rocload_facts *file);
/* Whether the request is for link stubs, and the library's are for another major version. */
ROCLOAD_PRIVATE int rocload_is_other_major(const rocload_request *request,
                                           const rocload_library *library, const char *soname);
/* "found HIP 5 in /usr; this program needs 6 or 7". `importer` wants the file `imported`; both are
 * NULL if it is the table that insists. */
ROCLOAD_PRIVATE const char *rocload_describe_mismatch(const rocload_library *library,
                                                      const rocload_candidate *found,
                                                      const char *importer, const char *imported);
/* "a, b or c" */
ROCLOAD_PRIVATE const char *rocload_list_choices(rocload_work *work, const char *const *texts);
/* The library's data: each key once, with an absolute path. */
ROCLOAD_PRIVATE const rocload_data *rocload_match_data(const rocload_library *library,
                                                       const rocload_candidate *file);

/* places.c */

/* The making of one plan. */
typedef struct rocload_discovery {
    rocload_plan *plan;
    rocload_work *work;
    const rocload_table *table;
    rocload_layout *layout;
    rocload_layout *callers; /* of the request's `file`, and of the libraries that come with it */
    /* The program's RPATH, LD_LIBRARY_PATH and the loader's whole search; NULL until needed */
    rocload_layout *inherited, *variable, *everywhere;
    rocload_list package_layouts; /* of the packages' own roots */
    rocload_list os_folders;
    rocload_modules loaded; /* those that have an entry, in any version */
    /* A root may hold two versions of a library. This is the name of the one that is loaded or is
     * imported, for each row; or NULL. */
    const char **versions;
    int must_restart; /* another version has been taken already */
} rocload_discovery;

ROCLOAD_INLINE const rocload_candidate *rocload_file_of(const rocload_step *step)
{
    return (const rocload_candidate *)step->facts;
}

ROCLOAD_INLINE int rocload_is_callers(const rocload_discovery *discovery, const rocload_step *step)
{
    return step->facts && rocload_file_of(step)->folder->layout == discovery->callers;
}

/* The name of a library's version that is loaded, by anyone, or NULL; with its `path`, unless that
 * is NULL. */
ROCLOAD_PRIVATE const char *rocload_find_loaded(const rocload_discovery *discovery,
                                                const rocload_library *library,
                                                int must_be_accepted, const char **path);
/* Adds the layouts of the roots that are for a library's package alone. */
ROCLOAD_PRIVATE void rocload_add_package_layouts(rocload_discovery *discovery,
                                                 rocload_list *layouts,
                                                 const rocload_library *library);

typedef struct rocload_places {
    rocload_list first; /* folders, for the first of the layouts */
    rocload_list layouts;
    int ends_with_loader; /* and then the loader's whole search */
} rocload_places;

/* For the file `name` of `library`, which may be NULL. The call is a `dependent` with no file. */
ROCLOAD_PRIVATE rocload_places rocload_places_for(rocload_discovery *discovery,
                                                  const rocload_library *library,
                                                  const rocload_step *dependent, const char *name,
                                                  int may_leave_root);
/* The layout for the search at `index`, with the query set for it; or NULL past the last. */
ROCLOAD_PRIVATE rocload_layout *rocload_next_layout(rocload_discovery *discovery,
                                                    const rocload_places *places, size_t index,
                                                    rocload_query *query);

/* follow.c */

/* The first row with this stem, or NULL. */
ROCLOAD_PRIVATE const rocload_library *rocload_row_with_stem(const rocload_table *table,
                                                             const char *stem);
/* Gives the plan its target and its steps, in load order. */
ROCLOAD_PRIVATE void rocload_follow(rocload_discovery *discovery);

/* judge.c */

ROCLOAD_PRIVATE void rocload_discover_plan(rocload_plan *plan);

#endif
