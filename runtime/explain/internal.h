/* What the explainer's files share. A simulate_*.c file drives the loader's stages: search, map,
 * bind, and what is deferred. diagnose_file.c says why a library cannot be had. */
#ifndef ROCLOAD_INTERNAL_H
#define ROCLOAD_INTERNAL_H

#include "analysis.h"
#include "contents.h"
#include "host.h"
#include "writer.h"

/* How the loader comes by a file. From ROCLOAD_VIA_ENVIRONMENT on, the choice is the machine's or
 * the process's and not the importer's, so the file may be shadowing the one that was meant. */
typedef enum rocload_via {
    ROCLOAD_VIA_PATH,
    ROCLOAD_VIA_PACKAGE,
    ROCLOAD_VIA_RPATH,
    ROCLOAD_VIA_RUNPATH,
    ROCLOAD_VIA_BESIDE,
    ROCLOAD_VIA_REDIRECTION,
    ROCLOAD_VIA_EXTRA,
    ROCLOAD_VIA_ENVIRONMENT,
    ROCLOAD_VIA_PRELOAD,
    ROCLOAD_VIA_PATH_VARIABLE,
    ROCLOAD_VIA_DLL_DIRECTORY,
    ROCLOAD_VIA_APPLICATION,
    ROCLOAD_VIA_WORKING,
    ROCLOAD_VIA_CACHE,
    ROCLOAD_VIA_SYSTEM,
    ROCLOAD_VIA_LOADED
} rocload_via;

typedef struct rocload_search_dir {
    const char *folder;
    rocload_via via;
    const char *search_path;   /* ELF: the list that it is an element of, or NULL */
    int is_repeat;             /* the folder is earlier in the list too */
    int is_subfolder;          /* ELF: of an element, for this processor */
    int skips_default_folders; /* ELF: for the cache */
    const char *assembly;      /* PE: it has only the files that this manifest names; or NULL */
} rocload_search_dir;

/* When glibc will make the stack executable, by the values of its tunable glibc.rtld.execstack. */
typedef enum rocload_stack_rule {
    ROCLOAD_STACK_NEVER,
    ROCLOAD_STACK_ON_REQUEST,
    ROCLOAD_STACK_ALWAYS
} rocload_stack_rule;

typedef enum rocload_module_state {
    ROCLOAD_READABLE, /* `binary` is open */
    ROCLOAD_ASSUMED,  /* taken to be there and whole, unread */
    ROCLOAD_BROKEN    /* missing or unusable */
} rocload_module_state;

typedef struct rocload_module {
    rocload_analysis *analysis;
    const char *name; /* as it was first asked for */
    const char *path; /* or NULL */
    const char *soname, *rpath, *runpath;
    rocload_module_state state;
    const char *fault; /* why a file that is there is unusable; it fits after "FILE is" */
    rocload_finding_id fault_id;
    int is_passed_over; /* a search goes on after it, in spite of its fault */
    rocload_via via;
    const char *other_copy;        /* another file of its name, which it keeps out */
    int is_replaced;               /* it is loaded, and its path now leads to another file */
    struct rocload_module *parent; /* who first needed it */
    int is_by_path;                /* it is loaded by its path, and not as an import */
    int is_consumer;               /* only what it surely wants of the tree is checked */
    int is_checked;                /* its faults are part of the report */
    int may_fail;                  /* the load goes on without it */
    int is_in_conflict;
    unsigned long mark;

    const char *manifest;          /* PE: its side-by-side manifest, or ""; NULL until it is read */
    struct tool_facts *tool_facts; /* for `tool` to fill in */

    /* If it is a step of a preload */
    rocload_step *step;
    int skips_binding; /* as check mode asks */
    int loads_alone;   /* as far as this analysis has shown */

    /* Once it is mapped */
    int is_mapped;
    struct rocload_module *loader;   /* whose RPATH it inherits */
    rocload_list imports, importers; /* of modules; the latter only once all are mapped */
    rocload_list dirs;               /* where its imports are searched for */
    int is_preloaded_by_name;        /* LD_PRELOAD has it, with no slash */
    int is_from_start;               /* it is loaded before main() */
    int is_relocated;
    int has_asked_for_tls;
    uint64_t static_tls; /* its share of the surplus */
    int is_tls_optional; /* it has taken that only for speed */
    int binds_lazily;
    rocload_list failed_scope; /* where some of its symbols were not found; empty if all were */

    rocload_os_file file;
    rocload_binary binary;
    rocload_demands demands;
} rocload_module;

/* What the command-line tool adds to a simulation of files that no program has loaded: run-time
 * loads, extension modules, and what is known of a system that cannot be seen. */
typedef struct rocload_tool {
    /* Whether a library that no search has found is there all the same. */
    int (*is_provided_unseen)(rocload_module *importer, const char *name);
    /* The same for a symbol that is not in `scope`. `provider` is NULL if it has no version. */
    int (*is_defined_unseen)(rocload_module *importer, const rocload_list *scope,
                             const rocload_module *provider, const rocload_symbol *symbol);
    /* Whether an interpreter loads it. */
    int (*is_extension)(rocload_module *module);
    /* Reports a symbol that nothing defines, and returns 1, if it knows whose that is. */
    int (*report_undefined)(rocload_module *module, const rocload_symbol *symbol, int is_lazy);
    void (*check_runtime_loads)(rocload_module *module);

    /* Only in check mode: the module for an import that is taken on trust, or NULL; this machine's
     * copy of such a module, or NULL; and a check of the versions that the copy needs. */
    rocload_module *(*assume_import)(rocload_module *importer, const char *name);
    rocload_module *(*copy_of_assumed)(rocload_module *assumed);
    void (*bind_assumed)(rocload_module *assumed);
    /* Only in check mode too: sees whether a step that is mapped would also load by itself. */
    void (*note_mapped)(rocload_module *module);
} rocload_tool;

enum { ROCLOAD_BUCKETS = 1024, ROCLOAD_OPEN_FILES = 64 };

struct rocload_analysis {
    const char *subject; /* the file or the name that was asked about */
    rocload_format format;
    unsigned machine, word;
    int native;                           /* this machine's loader is the one in question */
    int in_process;                       /* and so is this process */
    rocload_tool *tool;                   /* or NULL */
    const rocload_check_mode *check_mode; /* or NULL; with one, it has a `tool` */
    rocload_plan *plan;                   /* or NULL */
    int is_for_builder;                   /* its reader has the manifest */
    const char *const *folders;
    size_t folder_count;
    const char *root;
    const char *family; /* or "" */

    /* Its environment */
    rocload_glibc glibc; /* this machine's, if the files are for it */
    int is_secure;       /* it is set-uid or set-gid */
    int binds_now;       /* LD_BIND_NOW */
    int checks_asan_order;
    rocload_stack_rule stack_rule;
    uint64_t tls_surplus, optional_tls; /* the latter is the part that TLS descriptors may take */

    /* The simulated process */
    int is_starting;
    int is_stack_executable;
    rocload_list loaded;     /* the modules that this process has, if it is the one */
    rocload_module *program; /* or NULL */
    rocload_list mapped;     /* every module, breadth first from each load */
    size_t followed;         /* how many of those have had their imports mapped */
    rocload_list globals;    /* the modules whose symbols, and whose imports', all can see */
    const char *const *cycle_folders; /* that a preload has given to AddDllDirectory, or NULL */
    rocload_list aliases;             /* every name that leads to a module, oldest first */
    struct rocload_alias *buckets[ROCLOAD_BUCKETS];
    rocload_list scope; /* the modules that symbols are being looked up in */
    unsigned long mark;
    rocload_list findings;
    const char *tls_paths; /* as LD_PRELOAD takes them, of all that static TLS has no room for */

    /* Each read once, when it is needed */
    rocload_list tree;           /* the paths of the libraries under `root` */
    const char *subject_in_root; /* as `tree` spells it; NULL until that is read */
    rocload_list listings;       /* of single folders */
    const char *variable;        /* LD_LIBRARY_PATH or PATH */
    int variable_changed;        /* since the loader read it */
    const char *loader_cache;
    size_t loader_cache_size;

    rocload_module *open_files[ROCLOAD_OPEN_FILES];
    size_t next_open_file;
    rocload_work *work;
};

ROCLOAD_INLINE rocload_module *rocload_module_at(const rocload_list *list, size_t index)
{
    return (rocload_module *)list->items[index];
}

ROCLOAD_INLINE const rocload_search_dir *rocload_dir_at(const rocload_list *list, size_t index)
{
    return (const rocload_search_dir *)list->items[index];
}

/* Whether its symbols are to be looked up. */
ROCLOAD_INLINE int rocload_needs_binding(const rocload_module *module)
{
    return module->is_checked && module->state == ROCLOAD_READABLE && !module->skips_binding;
}

/* analysis.c */

/* An analysis that reaches one of its limits jumps back out of this. */
ROCLOAD_PRIVATE void rocload_run_analysis(rocload_analysis *analysis, void (*task)(void *),
                                          void *context);
/* Makes this machine's loader the one in question. */
ROCLOAD_PRIVATE void rocload_use_host(rocload_analysis *analysis);

/* A new finding about `culprit`, which may be NULL. */
ROCLOAD_PRIVATE rocload_finding *rocload_add_finding(rocload_analysis *analysis,
                                                     rocload_finding_id id,
                                                     const rocload_module *culprit,
                                                     const char *message);
/* The same for a `culprit` that is not NULL, with the message as printf() makes it. */
ROCLOAD_PRIVATE rocload_finding *rocload_report_on(const rocload_module *culprit,
                                                   rocload_finding_id id, const char *format, ...)
    ROCLOAD_PRINTF(3, 4);
ROCLOAD_PRIVATE void rocload_add_note(rocload_finding *finding, const char *format, ...)
    ROCLOAD_PRINTF(2, 3);
/* The finding of this kind about `culprit`, which is new and no error yet if `*is_new` is set. */
ROCLOAD_PRIVATE rocload_finding *rocload_find_or_add(rocload_finding_id id,
                                                     const rocload_module *culprit, int *is_new);
/* `importer` is NULL for the one that the finding names already. */
ROCLOAD_PRIVATE void rocload_add_symbol(rocload_analysis *analysis, rocload_finding *finding,
                                        const char *symbol, const rocload_module *importer);
/* With its fields not filled in; or NULL. */
ROCLOAD_PRIVATE const char *rocload_advice_of(const rocload_finding *finding);
/* Only for a finding that has advice. */
ROCLOAD_PRIVATE void rocload_put_advice(rocload_output *out, const rocload_finding *finding,
                                        rocload_escaper *escape);
/* All of them as text, errors first. */
ROCLOAD_PRIVATE void rocload_put_findings(rocload_output *out, const rocload_analysis *analysis,
                                          int colour);

enum { ROCLOAD_CHAIN_MAX = 24 };

/* Stores the names from the top down to the finding's library, and returns how many. The middle of
 * a longer chain becomes "...". */
ROCLOAD_PRIVATE size_t rocload_chain(const rocload_finding *finding, const char **names);

/* process.c */

/* Once the format, the machine and `is_secure` are known. */
ROCLOAD_PRIVATE void rocload_read_environment(rocload_analysis *analysis);
/* LD_LIBRARY_PATH or PATH, as the loader has it. */
ROCLOAD_PRIVATE const char *rocload_search_variable(rocload_analysis *analysis);
/* A small file's bytes, and a NUL. One that cannot be read is empty. */
ROCLOAD_PRIVATE const char *rocload_read_text(rocload_analysis *analysis, const char *path,
                                              size_t *size);
/* Maps all that is loaded before main(). A `program` with no path has only libc. */
ROCLOAD_PRIVATE void rocload_start_process(rocload_module *program);
/* Starts such a program, and binds it. */
ROCLOAD_PRIVATE void rocload_start_empty_process(rocload_analysis *analysis);
/* Starts the process of a program that is READABLE. */
ROCLOAD_PRIVATE void rocload_start_program(rocload_module *program);

/* modules.c */

/* The module that an import of `name` binds to without any search, or NULL. */
ROCLOAD_PRIVATE rocload_module *rocload_find_module(rocload_analysis *analysis, const char *name);
/* The first module to be given a name keeps it. */
ROCLOAD_PRIVATE void rocload_add_name(rocload_analysis *analysis, const char *name,
                                      rocload_module *module);
/* Forgets the names after the oldest `count`, but for those of modules that are still mapped. */
ROCLOAD_PRIVATE void rocload_drop_names(rocload_analysis *analysis, size_t count);
ROCLOAD_PRIVATE rocload_module *rocload_new_module(rocload_analysis *analysis, const char *name,
                                                   rocload_module_state state);
/* The module for the file at `path`, the same one for each of its names. It may be BROKEN. */
ROCLOAD_PRIVATE rocload_module *rocload_open_module(rocload_analysis *analysis, const char *path);
/* The same for a file that this process has loaded. */
ROCLOAD_PRIVATE rocload_module *rocload_open_loaded(rocload_analysis *analysis, const char *path);
/* A module opens its file again when it is next read. */
ROCLOAD_PRIVATE void rocload_close_files(rocload_analysis *analysis);
/* Makes a module BROKEN. The second is for a fault in its format. */
ROCLOAD_PRIVATE void rocload_refuse(rocload_module *module, rocload_finding_id id,
                                    const char *fault);
ROCLOAD_PRIVATE void rocload_set_fault(rocload_module *module, rocload_fault fault);
ROCLOAD_PRIVATE const char *rocload_folder_of(rocload_analysis *analysis, const char *path);

/* search.c */

ROCLOAD_PRIVATE const char *rocload_via_words(const rocload_analysis *analysis, rocload_via via);
ROCLOAD_PRIVATE rocload_search_dir *rocload_add_dir(rocload_analysis *analysis, rocload_list *dirs,
                                                    const char *folder, rocload_via via);
/* Each folder once, for a report. */
ROCLOAD_PRIVATE rocload_list rocload_distinct_dirs(rocload_analysis *analysis,
                                                   const rocload_list *dirs);
/* Where the loader looks for a module's imports, in order. */
ROCLOAD_PRIVATE const rocload_list *rocload_import_dirs(rocload_module *module);
/* Where it looks when the module itself asks for a library, later on. Even in check mode it has
 * this machine's folders, if the files are for it. */
ROCLOAD_PRIVATE rocload_list rocload_deferred_dirs(rocload_module *module);
/* The module that a search ends on, or else the first that it had to skip, or NULL. `via` may be
 * NULL too. */
ROCLOAD_PRIVATE rocload_module *rocload_search(rocload_analysis *analysis, const rocload_list *dirs,
                                               const char *name, rocload_via *via);
/* Replaces $ORIGIN, $LIB and $PLATFORM in `text`. NULL if one is not known, or it is too long. */
ROCLOAD_PRIVATE const char *rocload_expand(rocload_analysis *analysis, const rocload_module *module,
                                           const char *text, size_t length);
ROCLOAD_PRIVATE int rocload_is_in_default_folder(const char *path);
/* The path that the loader takes from its cache for `name`, or NULL. */
ROCLOAD_PRIVATE const char *rocload_find_cached(rocload_analysis *analysis, const char *name,
                                                int skips_default_folders);

/* search_tree.c */

/* The paths of what looks like a library in `folder` itself, sorted. */
ROCLOAD_PRIVATE const rocload_list *rocload_list_folder(rocload_analysis *analysis,
                                                        const char *folder);
/* The libraries under the root; without one, those beside the subject. */
ROCLOAD_PRIVATE const rocload_list *rocload_tree(rocload_analysis *analysis);
/* The one of `paths` that is a file of this name, or NULL. That nearest the subject wins, as it is
 * likeliest to be of the same release; and then the first. */
ROCLOAD_PRIVATE const char *rocload_find_name(rocload_analysis *analysis, const rocload_list *paths,
                                              const char *name);
/* The one whose name differs least from `name`, and only in its version, "lib" or letter case. */
ROCLOAD_PRIVATE const char *rocload_find_near_in(rocload_analysis *analysis,
                                                 const rocload_list *paths, const char *name);
/* The file of the tree that an import of `name` was meant to get, or NULL. */
ROCLOAD_PRIVATE const char *rocload_find_in_tree(rocload_analysis *analysis, const char *name);

/* map.c */

/* Adds a module to the process. */
ROCLOAD_PRIVATE void rocload_map(rocload_module *module, rocload_module *parent);
/* The same for one that is loaded by its path; its `parent` is the caller's to set. */
ROCLOAD_PRIVATE void rocload_map_by_path(rocload_module *module);
/* Finds one import, and reports what is wrong with it the first time. Never NULL. */
ROCLOAD_PRIVATE rocload_module *rocload_map_import(rocload_module *importer, const char *name);
/* Whether the simulated load itself brings it in, so that all of the loader's checks apply. */
ROCLOAD_PRIVATE int rocload_is_newly_loaded(const rocload_module *module);
/* Maps all that the modules in the process import. */
ROCLOAD_PRIVATE void rocload_map_imports(rocload_analysis *analysis);

/* The rest of one load, which has mapped `loaded` and the other modules from `first` on: maps their
 * imports, verifies and binds them. Returns whether their symbols are found; all else that goes
 * wrong is a finding. */
ROCLOAD_PRIVATE int rocload_complete_load(rocload_module *loaded, size_t first, int lazily);

/* bind.c */

ROCLOAD_PRIVATE int rocload_defines(rocload_module *module, const rocload_symbol *symbol);
/* Binds the modules from `first` on, which one dlopen of `loaded` has mapped. Returns whether their
 * symbols are found. It reports only a lack of static TLS. */
ROCLOAD_PRIVATE int rocload_bind_elf(rocload_module *loaded, size_t first, int lazily);
/* Whether its symbols would be found if it were loaded by itself. */
ROCLOAD_PRIVATE int rocload_binds_alone(rocload_module *module);
ROCLOAD_PRIVATE int rocload_lacks_version(rocload_module *provider, const rocload_symbol *symbol);
/* Reports each version that it needs and that its provider lacks. */
ROCLOAD_PRIVATE void rocload_check_versions(rocload_module *module);
/* `provider`, if not NULL, has the symbol, but was out of scope when it was bound. */
ROCLOAD_PRIVATE void rocload_report_undefined(const rocload_module *module, const char *symbol,
                                              const rocload_module *provider, int is_lazy);
/* Once all loads are done: reports the versions and the symbols that stay unresolved. */
ROCLOAD_PRIVATE void rocload_finish_elf(rocload_module *module);
/* Reports the exports that `import` wants and `provider` lacks. */
ROCLOAD_PRIVATE void rocload_bind_import(rocload_module *module, const rocload_import *import,
                                         rocload_module *provider);
ROCLOAD_PRIVATE void rocload_bind_pe(rocload_module *module);

/* deferred.c */

/* Ends an analysis, once all loads are done: reports what stays unbound or will fail later. */
ROCLOAD_PRIVATE void rocload_finish(rocload_analysis *analysis);
/* `module` will not get `name` later on. `found` is the unusable file that it would, or NULL. */
ROCLOAD_PRIVATE rocload_finding *rocload_report_deferred(rocload_finding_id id,
                                                         const rocload_module *module,
                                                         const char *name, const char *verb,
                                                         const rocload_module *found);
/* So that no other module reports a later load of `name` again. */
ROCLOAD_PRIVATE void rocload_mark_reported(rocload_analysis *analysis, const char *name);

/* simulate_preload.c */

/* Gives a `module` to each step of the analysis's `plan` that plays a part. */
ROCLOAD_PRIVATE void rocload_open_steps(rocload_analysis *analysis);
/* Loads them as the core would. */
ROCLOAD_PRIVATE void rocload_simulate_preload(rocload_analysis *analysis);

/* diagnose_file.c */

ROCLOAD_PRIVATE rocload_finding *rocload_report_missing(rocload_module *module,
                                                        rocload_list searched);
/* The same for a library of the table. */
ROCLOAD_PRIVATE void rocload_report_missing_step(rocload_module *module, const rocload_step *step);
/* Whether it is found in the place of one of Windows' own DLLs. */
ROCLOAD_PRIVATE int rocload_stands_in_for_system(const rocload_module *module);
ROCLOAD_PRIVATE void rocload_report_unusable(const rocload_module *module);
/* `provider` is the file for an import of `name`, but has another SONAME or none. */
ROCLOAD_PRIVATE rocload_finding *rocload_report_soname(rocload_finding_id id,
                                                       const rocload_module *provider,
                                                       const char *name,
                                                       const rocload_module *importer);
/* The finding for a module that keeps out another copy, by how it came to win. */
ROCLOAD_PRIVATE rocload_finding_id rocload_shadow_finding(const rocload_module *winner);
/* `module` keeps out the file at `path`, which a preload wants to load as `name`. */
ROCLOAD_PRIVATE void rocload_report_conflict(rocload_module *module, const char *name,
                                             const char *path);

#endif
