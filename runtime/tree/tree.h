/* Finding things among folders: listing, `*`, GPU families, and $ORIGIN in a search path.
 *
 * What cannot be read is never taken for absent. A function with a `problem` sets it to a sentence
 * about the first such thing, unless it is set already or is NULL. But a transient error stops the
 * work, and so does a path that is too long. */
#ifndef ROCLOAD_TREE_H
#define ROCLOAD_TREE_H

#include "layouts.h"
#include "work.h"

#define ROCLOAD_FAMILY_VARIABLE "ROCM_SDK_TARGET_FAMILY"

/* As rocload_path_join(), and returns `path`. */
ROCLOAD_PRIVATE char *rocload_join_in(rocload_work *work, char *path, const char *folder,
                                      const char *part);
ROCLOAD_PRIVATE char *rocload_join(rocload_work *work, const char *folder, const char *part);
/* Right after an OS call on `path` has failed, for this reason. */
ROCLOAD_PRIVATE void rocload_note_unreadable(rocload_work *work, const char *path,
                                             const char *reason, const char **problem);
/* As rocload_os_stat() and rocload_os_probe(). */
ROCLOAD_PRIVATE rocload_os_kind rocload_stat(rocload_work *work, const char *path,
                                             uintptr_t *identity, const char **problem);
ROCLOAD_PRIVATE rocload_os_kind rocload_probe(rocload_work *work, const char *path,
                                              const char **problem);

/* The names in a folder that pass a test, highest version first. The others take no memory. */
typedef int rocload_name_test(const void *context, const char *name);
ROCLOAD_PRIVATE rocload_list rocload_list_names(rocload_work *work, const char *folder,
                                                rocload_name_test *test, const void *context,
                                                const char **problem);
ROCLOAD_PRIVATE int rocload_fits_pattern(const void *pattern, const char *name);
/* The paths under `parent` that fit `pattern` and are not absent, highest version first. */
ROCLOAD_PRIVATE rocload_list rocload_glob(rocload_work *work, const char *parent,
                                          const char *pattern, const char **problem);

typedef struct rocload_modules {
    rocload_list names, paths; /* of text, as rocload_os_modules() gives them */
} rocload_modules;

/* The loaded modules whose names pass a test, which may be NULL; oldest first. */
ROCLOAD_PRIVATE rocload_modules rocload_list_modules(rocload_work *work, rocload_name_test *test,
                                                     const void *context);

/* The length of $NAME or ${NAME} at `text`, as glibc reads it; or 0. */
ROCLOAD_PRIVATE size_t rocload_token_length(const char *text, const char *name);
/* The elements of the RPATH or RUNPATH of the file at `path`, with a leading $ORIGIN spelled out.
 * One may still be relative, or have a token such as $LIB. `text` may be NULL. */
ROCLOAD_PRIVATE rocload_list rocload_search_path(rocload_work *work, const char *text,
                                                 const char *path);

/* A package's `hint`, which may be NULL, as it suits a root: pip cannot repair /usr. For a root of
 * no known kind, pip's hint stands unless the reader is `any_user`, who may have no Python. */
ROCLOAD_PRIVATE const char *rocload_fit_hint(const char *hint, const char *root, int any_user);

/* How well a folder's name fits a GPU family: 2 if it ends with it, 1 if more follows, or 0. */
ROCLOAD_PRIVATE int rocload_family_fit(const char *name, const char *family);

/* The choice of a package's folder by one of its `directories`, which may hold a `*`. */
typedef struct rocload_choice {
    /* OK if `folder` has the package, MISSING_PACKAGE if not; or UNREADABLE, with the `problem`. */
    rocload_status (*holds)(struct rocload_choice *choice, const char *folder,
                            const char **problem);
    void *context;
    const char *family; /* or "" */

    size_t match_count; /* of the directory, for `holds` */
    int family_fits;    /* set, and never cleared, when a folder is of this family */
    const char *folder;
    const char *candidates; /* their names */
    const char *problem;    /* for UNREADABLE and AMBIGUOUS_FAMILY */
} rocload_choice;

/* Returns OK, MISSING_PACKAGE, AMBIGUOUS_FAMILY or UNREADABLE. */
ROCLOAD_PRIVATE rocload_status rocload_choose_folder(rocload_work *work, rocload_choice *choice,
                                                     const char *root, const char *directory);

#endif
