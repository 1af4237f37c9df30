/* What discovery's files share. For one call it tries root after root: it finds the files, follows
 * their imports, and makes of them a table for the core. */
#ifndef ROCLOAD_DISCOVERY_H
#define ROCLOAD_DISCOVERY_H

#include "host.h"
#include "names.h"
#include "order.h"
#include "pool.h"
#include "request.h"
#include "rocload_discover.h"

#include <setjmp.h>
#include <string.h>

#define ROCLOAD_HOST_FORMAT (ROCLOAD_OS_WINDOWS ? ROCLOAD_PE : ROCLOAD_ELF)

/* A folder that exists. */
typedef struct rocload_folder {
    const char *path;
    uintptr_t identity;    /* or 0 */
    const char *home;      /* the package folder that it belongs to */
    const char *directory; /* the item of `directories` that led to `home`, or NULL */
    struct rocload_root *root;
} rocload_folder;

/* A place that may hold an installation. */
typedef struct rocload_root {
    const char *name; /* as rocload_error has it */
    const char *path; /* its real folder */
    int is_system;    /* it is folders of the OS loader's search, of which `path` is the main one */
    int trust;

    int is_tried;

    /* From rocload_list_folders() */
    int has_folders;
    rocload_list homes;    /* of folders: one for each package folder */
    rocload_list folders;  /* those that may hold libraries, in the order of a search */
    rocload_list unchosen; /* the same, of GPU families among which there is no choosing */
    const char *families;  /* their names */
    int family_fits;

    const char *unreadable, *reason; /* the first path that would not open, or NULL */
    int hides_libraries;             /* more is wrong than that the root itself cannot be listed */
} rocload_root;

typedef struct rocload_file {
    const char *name; /* by which it is imported */
    const char *path;
    const rocload_folder *folder;
    const char *soname; /* or "" */
    uintptr_t identity;
    rocload_status status; /* as from rocload_inspect() */
    const char *reason;
    int has_stray_name;

    rocload_list imports;     /* of text */
    size_t needed_count;      /* those after these are deferred: delayed, or forwarded to */
    rocload_list search_path; /* of text: the elements of its RUNPATH or RPATH */
    int has_long_search_path; /* too long to be read */
} rocload_file;

/* A library or list that a call wants, and a row of the table that is made for it. */
typedef struct rocload_need {
    const char *name;
    const rocload_library *library; /* the portable table's, or NULL if that has none for it */
    const rocload_package *package;
    const rocload_file *file; /* or NULL */
    rocload_list links;
    unsigned row;

    /* With a file */
    rocload_list left_to_loader; /* the imports that neither the root nor its search path has */
    const char *unmatched;       /* one that the root has, but the loader would not take; or NULL */

    /* With none */
    const char *wanted;                  /* a name or pattern */
    const struct rocload_need *importer; /* if it is that one, and not the program, that insists */
    const rocload_file *other;           /* of another version, or NULL */
    const rocload_folder *expected_in;   /* where others of its package are, or NULL */
    int is_unchosen;                     /* it is there, for several GPU families */
} rocload_need;

typedef struct rocload_link {
    const rocload_need *to;
    rocload_edge_kind kind;
    int optional;
} rocload_link;

/* One root, tried for one call. */
typedef struct rocload_attempt {
    rocload_root *root; /* NULL for the packages' own roots alone */
    rocload_list needs; /* once there is a table, they go by row */
    rocload_need *target;
    rocload_table table;
    unsigned char *flags;
} rocload_attempt;

typedef struct rocload_discovery {
    rocload_request *request;
    const rocload_portable_table *portable;
    const rocload_library *target; /* in that */
    unsigned char *flags;          /* the request's own, for that */
    rocload_attempt *attempt;      /* whose table the request has, or NULL */

    rocload_list tried;       /* of text: each root, and what came of it */
    rocload_list passed_over; /* of text: a sentence for each that has an installation */

    /* Each read once, when it is needed */
    rocload_list listings;
    rocload_list files;
    rocload_list roots;
    rocload_list os_folders;
    rocload_list loader_folders;
    int has_loader_folders;

    /* For each row of the portable table and then for all, the letters that its names start with */
    uint32_t *initials;

    /* For the core's functions to work in, so that a search never spoils what `request` holds of a
     * failure */
    rocload_request scratch;

    rocload_os_census census;
    rocload_pool *pool, own_pool;
    rocload_cache cache; /* its fuel is for all the work */
    rocload_block blocks[4];
    jmp_buf *stop;
} rocload_discovery;

ROCLOAD_INLINE const rocload_entry *rocload_entry_of(const rocload_discovery *discovery,
                                                     const rocload_library *library)
{
    return &discovery->portable->entries[rocload_index_of(&discovery->portable->table, library)];
}

ROCLOAD_INLINE rocload_folder *rocload_folder_at(const rocload_list *list, size_t index)
{
    return (rocload_folder *)list->items[index];
}

ROCLOAD_INLINE rocload_root *rocload_root_at(const rocload_list *list, size_t index)
{
    return (rocload_root *)list->items[index];
}

ROCLOAD_INLINE rocload_need *rocload_need_at(const rocload_list *list, size_t index)
{
    return (rocload_need *)list->items[index];
}

/* The name by which the loader knows a file once it is loaded. */
ROCLOAD_INLINE const char *rocload_loader_name(const rocload_file *file)
{
    return *file->soname ? file->soname : file->name;
}

/* memory.c: a discovery that reaches one of its limits jumps back out of rocload_discover(). */

typedef rocload_status rocload_work(rocload_discovery *discovery, const void *argument);

/* Gives the request a new discovery, in place of any that it had, and runs `work` in that. */
ROCLOAD_PRIVATE rocload_status rocload_discover(rocload_request *request, rocload_work *work,
                                                const void *argument);
/* Runs more work in the discovery that the request has. */
ROCLOAD_PRIVATE rocload_status rocload_resume(rocload_request *request, rocload_work *work,
                                              const void *argument);
/* Gives the request its portable table again, and frees what was found. */
ROCLOAD_PRIVATE void rocload_end_discovery(rocload_request *request);
/* Takes fuel, and jumps if that or the memory is used up. */
ROCLOAD_PRIVATE void rocload_charge(rocload_discovery *discovery, size_t fuel);
ROCLOAD_PRIVATE void *rocload_new_memory(rocload_discovery *discovery, size_t size);
#define ROCLOAD_NEW(discovery, type, count)                                                        \
    ((type *)rocload_new_memory(discovery, sizeof(type) * (count)))
ROCLOAD_PRIVATE char *rocload_copy_text(rocload_discovery *discovery, const char *text);
ROCLOAD_PRIVATE char *rocload_new_text(rocload_discovery *discovery, const char *format, ...)
    ROCLOAD_PRINTF(2, 3);
ROCLOAD_PRIVATE void rocload_push(rocload_discovery *discovery, rocload_list *list,
                                  const void *item);
/* A file's first `limit` bytes at most, and a NUL. One that cannot be read is empty. */
ROCLOAD_PRIVATE char *rocload_slurp(rocload_discovery *discovery, const char *path, size_t limit,
                                    size_t *size);

/* accept.c: which library a file name belongs to */

/* Whether a file fits one of the entry's `accept`: by its name, its SONAME or its link's target. */
ROCLOAD_PRIVATE int rocload_accepts_file(const rocload_entry *entry, const rocload_file *file);
/* Whether it is the library's name in some version. */
ROCLOAD_PRIVATE int rocload_has_stem(const rocload_entry *entry, const char *name);
/* The portable table's row for a file of this name, in any version; or NULL. */
ROCLOAD_PRIVATE const rocload_library *rocload_owner_of(rocload_discovery *discovery,
                                                        const char *name);
/* Whether it is a part of ROCm itself, and so is never left to the OS loader. It may be NULL. */
ROCLOAD_PRIVATE int rocload_is_own(const rocload_discovery *discovery,
                                   const rocload_library *library);

/* listing.c */

/* The path, or NULL if it is too long. */
ROCLOAD_PRIVATE const char *rocload_joined(rocload_discovery *discovery, const char *folder,
                                           const char *part);
/* The names in a folder. If it will not open they are none, and `root` keeps the reason. */
ROCLOAD_PRIVATE const rocload_list *rocload_names_in(rocload_discovery *discovery, const char *path,
                                                     rocload_root *root, int has_libraries);
/* Notes the OS's reason for not opening `path`, unless `root` is NULL. */
ROCLOAD_PRIVATE void rocload_note_unreadable(rocload_discovery *discovery, rocload_root *root,
                                             const char *path, const char *reason,
                                             int has_libraries);
/* The paths under `parent` that `relative` stands for, which may have a star in one part; highest
 * version first. They need not exist. */
ROCLOAD_PRIVATE rocload_list rocload_expand_star(rocload_discovery *discovery, rocload_root *root,
                                                 const char *parent, const char *relative);

/* folders.c: the layouts that a root may have */

/* A folder of the same package as `beside`; NULL if `path` is NULL or no folder. */
ROCLOAD_PRIVATE rocload_folder *rocload_new_folder(rocload_discovery *discovery,
                                                   const rocload_folder *beside, const char *path);
/* With its links followed, if they can be. */
ROCLOAD_PRIVATE const char *rocload_real_path(rocload_discovery *discovery, const char *path);
/* The one of `folders` that is `folder`, by whatever name; or NULL. */
ROCLOAD_PRIVATE const rocload_folder *rocload_same_folder_in(rocload_discovery *discovery,
                                                             const rocload_list *folders,
                                                             const rocload_folder *folder);
/* Finds the root's folders, the first time. */
ROCLOAD_PRIVATE void rocload_list_folders(rocload_discovery *discovery, rocload_root *root);
/* The installation that a folder such as /usr/lib64 belongs to; any other folder is its own. */
ROCLOAD_PRIVATE const char *rocload_prefix_of(rocload_discovery *discovery, const char *folder);

/* system.c: the OS loader's own folders */

/* Adds a root for each of them that holds ROCm; or only for `main_folder`, unless that is NULL. */
ROCLOAD_PRIVATE void rocload_add_system_roots(rocload_discovery *discovery, rocload_list *roots,
                                              const char *main_folder);
/* Whether it is one of the loader's last resorts, such as /usr/lib or System32. */
ROCLOAD_PRIVATE int rocload_is_os_folder(rocload_discovery *discovery,
                                         const rocload_folder *folder);
/* Whether an import that is no part of ROCm is better left to the loader, though the root has it.
 */
ROCLOAD_PRIVATE int rocload_is_left_to_loader(rocload_discovery *discovery,
                                              const rocload_file *file);

/* roots.c */

/* The one root of this name and trust, which is new if there has been none. */
ROCLOAD_PRIVATE rocload_root *rocload_root_named(rocload_discovery *discovery, const char *name,
                                                 const char *path, int trust);
/* Adds the root at `path` to `roots`. Returns OK, NO_ROOT, UNREADABLE or PATH_TOO_LONG. */
ROCLOAD_PRIVATE rocload_status rocload_add_root(rocload_discovery *discovery, rocload_list *roots,
                                                const char *path, int trust);
/* The roots that an item of `roots` stands for. If they are none, `outcome` is text for the list of
 * those that were tried, or NULL if that is not worth telling. */
ROCLOAD_PRIVATE rocload_list rocload_roots_for(rocload_discovery *discovery, const char *written,
                                               const char **outcome);
/* Adds those that are for a library's package alone. */
ROCLOAD_PRIVATE void rocload_add_package_roots(rocload_discovery *discovery, rocload_list *roots,
                                               const rocload_library *library);

/* files.c */

/* NULL if the folder has no such file. */
ROCLOAD_PRIVATE const rocload_file *rocload_file_in(rocload_discovery *discovery,
                                                    const rocload_folder *folder, const char *name);

ROCLOAD_INLINE int rocload_is_untrusted(const rocload_file *file)
{
    return file && strcmp(file->reason, ROCLOAD_UNTRUSTED) == 0;
}

/* lookup.c: searching a root */

/* Any whose name fits `pattern`; with a NULL pattern, any version of the library. */
typedef struct rocload_query {
    const rocload_library *library; /* or NULL */
    const char *pattern;
    const rocload_list *first; /* folders to try before the root's own, or NULL */
} rocload_query;

/* Whether it is the target's, and not of the major version that the call insists on. */
ROCLOAD_PRIVATE int rocload_is_other_major(const rocload_discovery *discovery,
                                           const rocload_library *library,
                                           const rocload_file *file);
/* Whether it is that, or is untrusted or for another machine; and so of use only for a message. */
ROCLOAD_PRIVATE int rocload_is_ruled_out(const rocload_discovery *discovery,
                                         const rocload_library *library, const rocload_file *file);
/* The highest version of what is asked for, or NULL. It is not ruled out, unless all are. */
ROCLOAD_PRIVATE const rocload_file *rocload_look_in(rocload_discovery *discovery,
                                                    rocload_root *root, const rocload_query *query);
/* The first folder of `folders` with a file of ROCm's own that is of this library, or else of this
 * package; both may be NULL. */
ROCLOAD_PRIVATE const rocload_folder *rocload_find_folder_with(rocload_discovery *discovery,
                                                               const rocload_list *folders,
                                                               const rocload_library *library,
                                                               const rocload_package *package);

/* pairing.c */

ROCLOAD_INLINE int rocload_is_row(const rocload_discovery *discovery,
                                  const rocload_library *library, const char *stem)
{
    return strcmp(rocload_entry_of(discovery, library)->stem, stem) == 0;
}

/* The first, or NULL. */
ROCLOAD_PRIVATE const rocload_library *rocload_row_with_stem(const rocload_portable_table *portable,
                                                             const char *stem);
/* HIP's row for hiprtc's, and the reverse; or NULL. */
ROCLOAD_PRIVATE const rocload_library *rocload_partner_of(const rocload_discovery *discovery,
                                                          const rocload_library *library);

/* entries.c: each of these gives NULL if the root has no such file */

/* One of the major version in the file name `partner` comes first, unless that is NULL. */
ROCLOAD_PRIVATE const rocload_file *rocload_find_accepted(rocload_discovery *discovery,
                                                          rocload_root *root,
                                                          const rocload_library *library,
                                                          const char *partner);
ROCLOAD_PRIVATE const rocload_file *rocload_find_any_version(rocload_discovery *discovery,
                                                             rocload_root *root,
                                                             const rocload_library *library);
/* The query's `pattern` is the imported name. */
ROCLOAD_PRIVATE const rocload_file *
rocload_find_import(rocload_discovery *discovery, rocload_root *root, const rocload_query *query);

/* imports.c */

typedef struct rocload_search_path {
    rocload_list inside;    /* the folders that are of the file's own root; last, its own */
    rocload_list outside;   /* of text: the rest */
    int has_unknown_folder; /* one that only the loader can spell out */
} rocload_search_path;

ROCLOAD_PRIVATE rocload_search_path rocload_search_path_of(rocload_discovery *discovery,
                                                           const rocload_file *file);
/* Whether a name is the OS's own, by rule or by the manifest's `system`; or is a path. */
ROCLOAD_PRIVATE int rocload_is_system_import(const rocload_discovery *discovery, const char *name);
/* Whether the part of a file's search path that is outside its root may have this name. */
ROCLOAD_PRIVATE int rocload_may_be_outside(rocload_discovery *discovery,
                                           const rocload_search_path *search_path,
                                           const char *name);
/* Whether the loader, asked for `name` by the owner of the search path, would come to `file`. */
ROCLOAD_PRIVATE int rocload_loader_takes(rocload_discovery *discovery,
                                         const rocload_search_path *search_path, const char *name,
                                         const rocload_file *file);

/* needs.c */

/* Finds the target and all that it needs, for `root`, which may be NULL. */
ROCLOAD_PRIVATE rocload_attempt *rocload_gather_needs(rocload_discovery *discovery,
                                                      rocload_root *root);

/* data.c */

/* The data of an entry whose file has been found: each key once, with an absolute path. */
ROCLOAD_PRIVATE const rocload_data *rocload_find_data_paths(rocload_discovery *discovery,
                                                            const rocload_need *need);

/* table.c */

/* Orders the attempt's needs, and makes its table. */
ROCLOAD_PRIVATE void rocload_make_table(rocload_discovery *discovery, rocload_attempt *attempt);

/* attempt.c */

/* Both of the above. */
ROCLOAD_PRIVATE rocload_attempt *rocload_new_attempt(rocload_discovery *discovery,
                                                     rocload_root *root);
/* Hands the attempt's table to the core, which selects in it. */
ROCLOAD_PRIVATE rocload_status rocload_use_attempt(rocload_discovery *discovery,
                                                   rocload_attempt *attempt);
/* That of the request's current row. */
ROCLOAD_PRIVATE rocload_need *rocload_current_need(const rocload_discovery *discovery);
/* The finder's locate() and inspect(). They allocate nothing, and so never jump. */
ROCLOAD_PRIVATE rocload_status rocload_locate_need(rocload_request *request, int is_found);
ROCLOAD_PRIVATE rocload_status rocload_inspect_need(rocload_request *request,
                                                    rocload_file_facts *facts);

/* loaded.c: what one call leaves for the next. None of these jumps. */

/* A copy that lasts as long as the process; NULL once there is no room for more. */
ROCLOAD_PRIVATE const char *rocload_intern(const char *name);
/* The name of the file that a row of the portable table is loaded from, by anyone; or NULL. */
ROCLOAD_PRIVATE const char *rocload_loaded_name(rocload_discovery *discovery,
                                                const rocload_library *library);
/* Gives the current attempt's table the handles of earlier calls. */
ROCLOAD_PRIVATE void rocload_recall_states(rocload_discovery *discovery);
/* Whether its entry is loaded in another version. If so, the request has both paths. */
ROCLOAD_PRIVATE int rocload_is_second_version(rocload_discovery *discovery,
                                              const rocload_need *need);
/* The finder's load(). */
ROCLOAD_PRIVATE rocload_status rocload_load_found(rocload_request *request);

/* check.c */

/* Why the current attempt would not load; or OK. */
ROCLOAD_PRIVATE rocload_status rocload_check_attempt(rocload_discovery *discovery);

/* choose.c */

/* As the finder's choose_root(), with its `root` for the argument. */
ROCLOAD_PRIVATE rocload_work rocload_choose_attempt;
/* Tries a root, and says whether it has a part of ROCm, or cannot be read and so may have. */
ROCLOAD_PRIVATE int rocload_has_installation(rocload_discovery *discovery, rocload_root *root);
/* For a program in /usr/bin, "$ORIGIN/.." is no copy of its own, and must not outrank ROCM_PATH. */
ROCLOAD_PRIVATE int rocload_is_left_to_system(rocload_discovery *discovery, rocload_root *root,
                                              const char *written);

/* installations.c */

/* The finder's visit_installations(). */
ROCLOAD_PRIVATE rocload_status rocload_visit_installations(rocload_request *request,
                                                           rocload_root_visitor *visit,
                                                           void *context);

/* wording.c */

/* Words a failure where the core cannot, and returns the status that fits it best. The argument
 * points to the status so far. */
ROCLOAD_PRIVATE rocload_work rocload_word_failure;
/* Adds to `tried`, but never the same text twice. */
ROCLOAD_PRIVATE void rocload_note_tried(rocload_discovery *discovery, const char *text);
/* Adds the current attempt to `tried`, and to `passed_over` if its root has something to do with
 * the call. `written` is its item of `roots`. */
ROCLOAD_PRIVATE void rocload_note_attempt(rocload_discovery *discovery, const char *written,
                                          rocload_status status, int is_passed_over);
/* The texts of a list, with commas between all but the last two. */
ROCLOAD_PRIVATE const char *rocload_join_texts(rocload_discovery *discovery,
                                               const rocload_list *texts,
                                               const char *last_separator);

/* version.c */

/* The finder's read_version(). */
ROCLOAD_PRIVATE rocload_status rocload_read_version(rocload_request *request, char *text,
                                                    size_t size);

#endif
