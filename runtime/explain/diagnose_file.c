/* Telling apart the ways in which a library cannot be had. */
#include "internal.h"

#include <string.h>

static const char too_early_note[] =
    "the program's own imports are loaded before main(), too early for any preload";

/* A file that differs from `name` only in its version, "lib" or letter case. */
static const char *find_near_name(rocload_analysis *analysis, const rocload_list *searched,
                                  const char *name)
{
    const char *best = rocload_find_near_in(analysis, rocload_tree(analysis), name);

    /* For a file of the table, another release in the system's folders would be no help. */
    for (size_t i = 0; !best && i < searched->count; i++)
        if (rocload_dir_at(searched, i)->via < ROCLOAD_VIA_CACHE)
            best = rocload_find_near_in(
                analysis, rocload_list_folder(analysis, rocload_dir_at(searched, i)->folder), name);
    return best;
}

rocload_finding *rocload_report_soname(rocload_finding_id id, const rocload_module *provider,
                                       const char *name, const rocload_module *importer)
{
    rocload_finding *finding = rocload_report_on(
        importer, id, "preloading cannot satisfy %s, which imports %s: that has %s%s",
        importer->name, name, provider->soname ? "the SONAME " : "no SONAME",
        provider->soname ? provider->soname : "");

    finding->name = rocload_strdup(importer->analysis->work, name);
    finding->path = provider->path;
    finding->importer = importer;
    if (provider->soname)
        rocload_add_note(finding,
                         "its SONAME is %s, and glibc finds a preloaded library again by that only",
                         provider->soname);
    return finding;
}

/* The tree has the file, at `path`. */
static rocload_finding *report_unreachable(const rocload_module *module, const char *path)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_module *file = rocload_open_module(analysis, path);
    const rocload_module *importer = module->parent;
    rocload_finding_id id =
        analysis->plan ? ROCLOAD_FINDING_NOT_IN_TABLE : ROCLOAD_FINDING_UNREACHABLE;
    rocload_finding *finding;

    if (module->step || !importer) {
        id = ROCLOAD_FINDING_MOVED;
    } else if (!file->fault &&
               !rocload_preload_satisfies(analysis->format, file->soname, module->name)) {
        /* A consumer's search path may lead there once it is installed. */
        int may_find = importer->is_consumer && (importer->rpath || importer->runpath);

        return rocload_report_soname(may_find ? ROCLOAD_FINDING_WRONG_SONAME_FOUND
                                              : ROCLOAD_FINDING_WRONG_SONAME,
                                     file, module->name, importer);
    } else if (file->step) {
        id = ROCLOAD_FINDING_PRELOADED_TOO_LATE;
    }
    finding = rocload_report_on(module, id, "%s is in the tree, but not where it is looked for",
                                module->name);
    finding->path = path;
    return finding;
}

static rocload_finding *report_near_name(const rocload_module *module, const char *other_path)
{
    const char *soname = rocload_open_module(module->analysis, other_path)->soname;
    rocload_finding *finding = rocload_report_on(
        module,
        module->step ? ROCLOAD_FINDING_TABLE_OF_OTHER_RELEASE : ROCLOAD_FINDING_OTHER_RELEASE,
        "%s is missing, but %s is there", module->name, rocload_path_name(other_path));

    if (soname && strcmp(soname, module->name) == 0) {
        finding->id =
            module->step ? ROCLOAD_FINDING_LOST_SYMLINK_OF_TABLE : ROCLOAD_FINDING_LOST_SYMLINK;
        rocload_add_note(finding,
                         "by its SONAME that is the right library, and only a link is missing");
    }
    return finding;
}

static int comes_with_visual_studio(const char *name)
{
    return rocload_match("libomp140*", name, 1) || rocload_match("*140d.dll", name, 1) ||
           rocload_match("*140_1d.dll", name, 1) || rocload_match("ucrtbased.dll", name, 1);
}

/* The tree has no file of this name. */
static rocload_finding *report_absent(const rocload_module *module, const char *near_path)
{
    rocload_analysis *analysis = module->analysis;
    const char *name = module->name;
    rocload_finding_id id =
        analysis->root ? ROCLOAD_FINDING_MISSING : ROCLOAD_FINDING_MISSING_WITHOUT_TREE;

    /* From another OS, System32 cannot be seen. */
    if (analysis->format == ROCLOAD_PE && rocload_is_compiler_runtime(ROCLOAD_PE, name))
        return rocload_report_on(module,
                                 analysis->native ? ROCLOAD_FINDING_MSVC_RUNTIME
                                                  : ROCLOAD_FINDING_MSVC_RUNTIME_UNSEEN,
                                 "%s %s; it is the MSVC runtime, which is not part of Windows",
                                 name, analysis->native ? "is missing" : "is not in these folders");
    if (comes_with_visual_studio(name))
        return rocload_report_on(module, ROCLOAD_FINDING_VISUAL_STUDIO_ONLY,
                                 "%s is missing; it comes only with Visual Studio", name);
    if (module->parent && module->parent->demands.no_default_folders &&
        rocload_find_cached(analysis, name, 0))
        return rocload_report_on(module, ROCLOAD_FINDING_NO_DEFAULT_FOLDERS,
                                 "%s is in a default folder, which %s does not search", name,
                                 module->parent->name);
    if (near_path)
        return report_near_name(module, near_path);
    return rocload_report_on(module, id, "%s is missing", name);
}

rocload_finding *rocload_report_missing(rocload_module *module, rocload_list searched)
{
    rocload_analysis *analysis = module->analysis;
    const char *path = rocload_find_in_tree(analysis, module->name);
    rocload_finding *finding;

    if (path && rocload_os_probe(path) != ROCLOAD_OS_ABSENT) {
        finding = report_unreachable(module, path);
    } else {
        const char *near_path = find_near_name(analysis, &searched, module->name);

        finding = report_absent(module, near_path);
        finding->other_path = near_path;
        if (path)
            rocload_add_note(finding, "%s is a link to nothing", path);
    }
    finding->searched = rocload_distinct_dirs(analysis, &searched);
    if (analysis->variable_changed && !module->step)
        rocload_add_note(finding,
                         "LD_LIBRARY_PATH has changed, but the loader keeps the value that the "
                         "process started with");
    if (module->is_from_start && !analysis->in_process && finding->is_error) {
        rocload_add_note(finding, "%s", too_early_note);
        if (finding->path)
            finding->id = analysis->format == ROCLOAD_ELF ? ROCLOAD_FINDING_ELF_TOO_EARLY
                                                          : ROCLOAD_FINDING_PE_TOO_EARLY;
        else if (module->parent && !module->parent->parent &&
                 !rocload_is_system(analysis->format, module->name) &&
                 !rocload_is_compiler_runtime(analysis->format, module->name))
            rocload_add_note(
                finding,
                "the program could start without it, if its maker would " ROCLOAD_ADVISE_STUBS);
    }
    return finding;
}

static void add_package_dir(rocload_analysis *analysis, rocload_list *dirs, const char *folder,
                            const char *inside)
{
    char path[ROCLOAD_PATH_MAX];

    if (rocload_path_join(path, folder, inside))
        rocload_add_dir(analysis, dirs, path, ROCLOAD_VIA_PACKAGE);
}

static rocload_list dirs_of_step(rocload_analysis *analysis, const rocload_step *step)
{
    const char *const *folders = step->package->directories;
    const char *own = step->library ? step->library->directory : NULL;
    const char *usual = analysis->plan->request->table->directory;
    rocload_list dirs = {NULL, 0, 0};

    if (step->folder && analysis->plan->request->table->finder)
        add_package_dir(analysis, &dirs, step->folder, "");
    else if (step->folder)
        for (size_t i = 0; rocload_directory_at(own, usual, i); i++)
            add_package_dir(analysis, &dirs, step->folder, rocload_directory_at(own, usual, i));
    else if (analysis->root)
        for (size_t i = 0; folders[i]; i++)
            add_package_dir(analysis, &dirs, analysis->root, folders[i]);
    return dirs;
}

static int has_found_any(const rocload_plan *plan)
{
    ROCLOAD_FOR_EACH (rocload_step *, step, plan->steps)
        if (step->path && (step->need & ROCLOAD_MUST_LOAD))
            return 1;
    return 0;
}

/* Nothing of the table was found. A portable table knows each layout and goes by SONAME, so a file
 * that the tree has all the same is no other release: the root is too high. */
static void suspect_root(rocload_analysis *analysis, rocload_finding *finding)
{
    if (analysis->plan->request->table->finder && (finding->path || finding->other_path)) {
        finding->id = ROCLOAD_FINDING_BELOW_ROOT;
        finding->path = finding->path ? finding->path : finding->other_path;
        finding->other_path = NULL;
    } else {
        rocload_add_note(
            finding, "if it is installed elsewhere, set the variable ROCLOAD_ROOT to that folder");
    }
}

void rocload_report_missing_step(rocload_module *module, const rocload_step *step)
{
    rocload_analysis *analysis = module->analysis;
    rocload_finding *finding;

    /* Of a package that is not there at all, only the libraries that something else needs. */
    if (!step->folder && module->parent && module->parent->state == ROCLOAD_BROKEN)
        return;
    finding = rocload_report_missing(module, dirs_of_step(analysis, step));
    if (!step->folder && !has_found_any(analysis->plan))
        suspect_root(analysis, finding);
    if (finding->id != ROCLOAD_FINDING_MISSING)
        return;
    if (module->may_fail) {
        finding->id = step->folder ? ROCLOAD_FINDING_RUNTIME_LOAD_NO_FILE
                                   : ROCLOAD_FINDING_RUNTIME_LOAD_NO_PACKAGE;
        rocload_add_note(finding, "it is needed only by a run-time load, which will fail later");
    } else {
        finding->id =
            step->folder ? ROCLOAD_FINDING_MISSING_FROM_PACKAGE : ROCLOAD_FINDING_MISSING_PACKAGE;
    }
}

int rocload_stands_in_for_system(const rocload_module *module)
{
    return module->analysis->format == ROCLOAD_PE && !module->is_by_path &&
           module->via != ROCLOAD_VIA_SYSTEM && rocload_is_system(ROCLOAD_PE, module->name);
}

void rocload_report_unusable(const rocload_module *module)
{
    rocload_finding *finding =
        rocload_report_on(module, module->fault_id, "%s is %s", module->name, module->fault);

    if (rocload_stands_in_for_system(module))
        finding->advice_from = rocload_type_of(ROCLOAD_FINDING_IN_PLACE_OF_SYSTEM);
}

rocload_finding_id rocload_shadow_finding(const rocload_module *winner)
{
    rocload_format format = winner->analysis->format;

    if (winner->via == ROCLOAD_VIA_PRELOAD)
        return ROCLOAD_FINDING_SHADOWED_BY_PRELOAD;
    if (winner->is_from_start && format == ROCLOAD_PE)
        return ROCLOAD_FINDING_SHADOWED_IN_PE_PROGRAM;
    if (winner->is_from_start && rocload_is_compiler_runtime(format, winner->name))
        return ROCLOAD_FINDING_SHADOWED_IN_CXX_PROGRAM;
    if (winner->is_from_start && winner->via > ROCLOAD_VIA_PRELOAD)
        return ROCLOAD_FINDING_SHADOWED_IN_ELF_PROGRAM;
    if (winner->via == ROCLOAD_VIA_LOADED)
        return ROCLOAD_FINDING_SHADOWED_BY_LOADED;
    return winner->via == ROCLOAD_VIA_SYSTEM && format == ROCLOAD_PE
               ? ROCLOAD_FINDING_SHADOWED_BY_SYSTEM32
               : ROCLOAD_FINDING_SHADOWED;
}

void rocload_report_conflict(rocload_module *module, const char *name, const char *path)
{
    rocload_analysis *analysis = module->analysis;
    int is_loaded = module->via == ROCLOAD_VIA_LOADED;
    rocload_finding *finding;

    module->is_in_conflict = 1;
    if (module->is_replaced) {
        finding = rocload_report_on(module, ROCLOAD_FINDING_REPLACED,
                                    "%s has been replaced since this process loaded it", name);
        finding->is_error = 1;
        return;
    }
    finding = rocload_report_on(
        module, is_loaded ? ROCLOAD_FINDING_CONFLICT : ROCLOAD_FINDING_CONFLICT_WITHIN_PRELOAD,
        "%s is shadowed: another copy wins (%s)", name,
        module->via == ROCLOAD_VIA_PATH ? "preloaded with that SONAME"
                                        : rocload_via_words(analysis, module->via));
    finding->is_error = 1; /* even for a library that may otherwise fail */
    finding->other_path = path;
    if (is_loaded || module->via == ROCLOAD_VIA_PRELOAD)
        finding->advice_from = rocload_type_of(rocload_shadow_finding(module));
    if (module->is_from_start)
        rocload_add_note(finding, "%s", too_early_note);
    if (is_loaded)
        rocload_add_note(finding, "with the variable ROCLOAD_REUSE=1, a preload takes that copy");
}
