/* A plan: the files of one request under one root, in load order. Whatever makes one loads nothing,
 * and whatever uses one need not know which kind of table made it. */
#ifndef ROCLOAD_PLAN_H
#define ROCLOAD_PLAN_H

#include "tree.h"

/* Which of a root's files may be used: the `trust` of a rocload_error. */
enum {
    ROCLOAD_TRUST_ALL,    /* somebody has named the root */
    ROCLOAD_TRUST_OWNERS, /* $ORIGIN has led to it, so only those that no other user has planted */
    ROCLOAD_TRUST_NONE    /* another user may have planted the root itself */
};
#define ROCLOAD_UNTRUSTED "another user's files are not trusted where everyone may write"

/* The roots of a portable table that are made of the loader's folders: all that it searches, those
 * of the variable, and those that it has loaded from. Each such root is named "@system:FOLDER". */
#define ROCLOAD_SYSTEM_ROOT "@system"
#define ROCLOAD_VARIABLE_ROOT "@LD_LIBRARY_PATH"
#define ROCLOAD_LOADED_ROOT "@loaded"

typedef struct rocload_root {
    const char *name;    /* as options.root takes it; "" if there is no folder */
    const char *path;    /* the folder, with its links followed */
    const char *pattern; /* its item of the table's `roots`, or NULL */
    int trust;
    const char *problem;  /* why there is no folder, or why it cannot be read; or NULL */
    rocload_list folders; /* of text: for "@system", the loader's folders that it is made of */
} rocload_root;

/* How a request has come by its root. */
typedef enum rocload_source {
    ROCLOAD_BY_OPTION,
    ROCLOAD_BY_PIN,
    ROCLOAD_BY_OTHER_THREAD, /* whose load is under way, and may yet fail */
    ROCLOAD_BY_VARIABLE,
    ROCLOAD_BY_SEARCH
} rocload_source;

typedef struct rocload_request {
    rocload_work *work;
    const rocload_table *table;
    const rocload_library *target;
    const char *file; /* NULL; or the path of the caller's own file, and `target` is no row */
    rocload_options options; /* with the root and the family that count, or "" */
    rocload_source source;
    int trust;        /* of that root */
    int is_for_stubs; /* a library will do only in the `major` version of its rocload_state */
    int wants_data;
    int is_traced;
    int is_exhaustive;  /* the search makes a plan for every root, even after it has chosen */
    rocload_list plans; /* that the search has made */
} rocload_request;

/* What a file says of itself. */
typedef struct rocload_facts {
    const char *path;
    const char *soname; /* or else the file's name */
    uintptr_t identity;
    rocload_status status; /* whether it is a whole library for this machine */
    const char *problem;
    rocload_list imports;    /* of text, in the file's order */
    size_t needed_count;     /* PE: those after these are delayed, or are forwarded to */
    const char *search_path; /* ELF: its RUNPATH or RPATH, or NULL */
    int has_runpath;
    rocload_list unimported; /* ELF: libraries whose symbol versions it needs, and never imports */
} rocload_facts;

/* How much a step matters to the request. One that nothing there leads to has none of these. */
enum {
    ROCLOAD_WANTED = 1,     /* to be loaded if it is there */
    ROCLOAD_MUST_LOAD = 2,  /* if it is there, failing to load it is an error */
    ROCLOAD_MUST_EXIST = 4, /* its absence is an error too */
    ROCLOAD_ASKED_FOR = 8   /* it is the target, or a member of the target list */
};

typedef struct rocload_step {
    const char *name;
    const char *file;               /* the name by which it is imported, or was looked for */
    const rocload_library *library; /* its row of the table; NULL for an import that has none */
    const rocload_package *package;
    unsigned flags;     /* ROCLOAD_IS_GLOBAL and so on */
    rocload_list links; /* to what it needs directly */
    unsigned need;
    const struct rocload_step *dependent; /* the nearest to the target; NULL if it is asked for */

    rocload_status status; /* why it has no `path`; or later, why it does not load */
    const char *problem;
    const char *path;
    const char *folder;       /* of its package, or NULL if that is not installed */
    const rocload_data *data; /* from that folder */
    rocload_facts *facts;     /* NULL until the file is read */
    const char *rival;        /* another version of it that is in the process, or NULL */

    /* For whatever uses the plan */
    rocload_event event;
    const char *copy; /* the path of the loaded file that stands for it, or NULL */
    int is_loaded;
    void *handle;
    struct rocload_module *module; /* in a simulation */
    size_t mark;
} rocload_step;

typedef struct rocload_link {
    rocload_step *to;
    unsigned flags; /* ROCLOAD_IS_OPTIONAL, ROCLOAD_IS_OPENED */
} rocload_link;

/* How near a root comes to serving a request. If all fail, the nearest is reported. */
enum {
    ROCLOAD_HAS_NOTHING,
    ROCLOAD_HAS_NO_HIP,     /* other parts of ROCm, as for OpenCL: it is passed over, but no more */
    ROCLOAD_IS_LAST_RESORT, /* the plan with no root */
    ROCLOAD_HAS_FOLDER,     /* for a fixed table, any root that exists says more than that */
    ROCLOAD_MAY_HAVE_SOME,  /* from here on, the root is an installation, and is passed over */
    ROCLOAD_HAS_SOME,       /* a plan's maker adds to this as it sees fit */
    ROCLOAD_HAS_ALL = 1 << 30
};

typedef struct rocload_plan {
    rocload_request *request;
    rocload_work *work;
    const rocload_root *root;
    const char *pin;      /* the root's name; "" if every file is from a package's own roots */
    int family_fits;      /* the request's family has picked a folder */
    rocload_step *target; /* that of a list has no file, and is none of the `steps` */
    rocload_list steps;

    rocload_status status; /* SKIPPED if there is nothing to load, and need not be */
    const rocload_step *culprit;
    const char *problem;
    const char *absence; /* a few words for a root that has nothing; NULL leaves it unsaid */
    unsigned long os_code;
    int nearness;
    int is_final;   /* whatever its status, no other root may be tried */
    int has_loaded; /* a file of its root is in the process now */
    size_t mark;
} rocload_plan;

/* What a portable table has in place of the core's own. */
typedef struct rocload_finder {
    void (*make_plan)(rocload_plan *plan);
    /* The roots that one of the names with an "@" stands for. */
    rocload_list (*list_system_roots)(rocload_request *request, const char *name);
    /* The installed release, or "" if the files do not say. NULL sets the plan that says why. */
    const char *(*read_release)(const rocload_request *request, const rocload_plan **plan);
} rocload_finder;

ROCLOAD_INLINE rocload_step *rocload_step_at(const rocload_list *steps, size_t index)
{
    return (rocload_step *)steps->items[index];
}

ROCLOAD_INLINE const rocload_link *rocload_link_at(const rocload_step *step, size_t index)
{
    return (const rocload_link *)step->links.items[index];
}

ROCLOAD_INLINE size_t rocload_index_of(const rocload_table *table, const rocload_library *library)
{
    return (size_t)(library - table->libraries);
}

/* NULL for a step that has no row. */
ROCLOAD_INLINE rocload_state *rocload_state_of(const rocload_table *table,
                                               const rocload_library *library)
{
    return library ? &table->states[rocload_index_of(table, library)] : NULL;
}

/* An edge's own flags, and those of the library that it leads to. */
ROCLOAD_INLINE unsigned rocload_edge_flags(const rocload_table *table, const rocload_edge *edge)
{
    return edge->flags | table->libraries[edge->library].flags;
}

/* The folders of its package where a library is looked for, in order; NULL past the last. `own` is
 * its "directory" or NULL, and `usual` is the platform's. */
ROCLOAD_INLINE const char *rocload_directory_at(const char *own, const char *usual, size_t index)
{
    if (index == 0)
        return own ? own : usual;
    return index == 1 && !own ? "." : NULL;
}

/* The name of the nearest step that the table has, since no other outlasts the call; or NULL. */
ROCLOAD_INLINE const char *rocload_entry_name(const rocload_step *step)
{
    while (step && !step->library)
        step = step->dependent;
    return step ? step->name : NULL;
}

/* Whether it is worth reporting that its root is passed over. */
ROCLOAD_INLINE int rocload_is_installation(const rocload_plan *plan)
{
    return (plan->nearness >= ROCLOAD_MAY_HAVE_SOME || plan->nearness == ROCLOAD_HAS_NO_HIP) &&
           plan->status != ROCLOAD_SKIPPED;
}

ROCLOAD_INLINE int rocload_is_absent(const rocload_step *step)
{
    return step->status == ROCLOAD_MISSING_PACKAGE || step->status == ROCLOAD_MISSING_FILE ||
           step->status == ROCLOAD_VERSION_MISMATCH;
}

ROCLOAD_INLINE int rocload_has_import(const rocload_step *step, const char *name)
{
    return step->facts && rocload_has_text(&step->facts->imports, name);
}

/* plan.c: for the makers of plans */

/* It is one of the plan's steps, unless `library` is a list. */
ROCLOAD_PRIVATE rocload_step *rocload_add_step(rocload_plan *plan, const rocload_library *library);
ROCLOAD_PRIVATE void rocload_add_link(rocload_plan *plan, rocload_step *from, rocload_step *to,
                                      unsigned flags);
/* Says that the step, which a reader knows as `title`, is absent with its package. */
ROCLOAD_PRIVATE void rocload_lack_package(rocload_plan *plan, rocload_step *step,
                                          const rocload_package *package, const char *title);
/* Once the steps are in order: sets each `need`, drops the steps that have none, and sets the
 * plan's status. Returns how many of the files that must load are there. */
ROCLOAD_PRIVATE int rocload_select(rocload_plan *plan);
/* Makes a step's problem the plan's. */
ROCLOAD_PRIVATE void rocload_fail_plan(rocload_plan *plan, const rocload_step *culprit);
/* Why something that exists under `folder` must not be used, or NULL. Callers count it as
 * unreadable, which a search passes over and never takes for absent. */
ROCLOAD_PRIVATE const char *rocload_distrust(rocload_work *work, int trust, const char *folder,
                                             const char *path);
/* A string of any length, at a file offset. NULL if that is 0, or if the read fails. */
ROCLOAD_PRIVATE const char *rocload_read_string(rocload_work *work, rocload_binary *binary,
                                                uint64_t offset);
/* The facts that are in an open dynamic section. */
ROCLOAD_PRIVATE void rocload_read_elf_facts(rocload_work *work, rocload_binary *binary,
                                            rocload_facts *facts);
/* Reads the file at `facts->path`. For PE, `read_pe` may read the imports; it can be NULL. */
typedef rocload_fault rocload_pe_reader(rocload_work *work, rocload_binary *binary,
                                        rocload_facts *facts);
ROCLOAD_PRIVATE void rocload_read_facts(rocload_work *work, rocload_facts *facts,
                                        rocload_pe_reader *read_pe);

/* fixed.c */

ROCLOAD_PRIVATE void rocload_make_fixed_plan(rocload_plan *plan);
/* Whether the plan's root has a wheel with one of the table's files. */
ROCLOAD_PRIVATE int rocload_has_wheel(rocload_plan *plan);

/* python_roots.c, which is generated only for Python */

ROCLOAD_PRIVATE const char *rocload_root_of_package(const char *root,
                                                    const rocload_package *package);

#endif
