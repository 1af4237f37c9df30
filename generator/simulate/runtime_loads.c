/* Libraries that a module may open by name, once it runs. Its strings are all the evidence. */
#include "tool.h"

#include <string.h>

struct opener {
    rocload_analysis *analysis;
    rocload_list names; /* of rocload_opened */
};

static void add_name(void *context, const char *name)
{
    struct opener *opener = context;
    rocload_analysis *analysis = opener->analysis;
    rocload_opened *opened = rocload_allocate(analysis->work, sizeof *opened);

    opened->name = rocload_strdup(analysis->work, name);
    opened->path = rocload_find_in_tree(analysis, name);
    if (!opened->path)
        opened->path = rocload_find_near_in(analysis, rocload_tree(analysis), name);
    rocload_append(analysis->work, &opener->names, opened);
}

static rocload_list list_names(rocload_module *module)
{
    static unsigned char window[128 * 1024];
    rocload_analysis *analysis = module->analysis;
    const rocload_check_mode *mode = analysis->check_mode;
    struct opener opener = {analysis, {NULL, 0, 0}};
    const rocload_opened *opened;

    for (size_t i = 0;
         mode && mode->opened_at && (module->step || module->is_consumer) &&
         (opened = mode->opened_at(mode->context, module->step ? module->step->library : NULL,
                                   module->path, i)) != NULL;
         i++)
        rocload_append(analysis->work, &opener.names, opened);
    if (analysis->root && !analysis->plan) /* a table knows its run-time loads */
        rocload_binary_find_runtime_loads(&module->binary, window, sizeof window, add_name,
                                          &opener);
    return opener.names;
}

static const rocload_opened *opened_at(const rocload_list *names, size_t index)
{
    return (const rocload_opened *)names->items[index];
}

/* The tree's file for a name, under the name by which all else loads it. */
static const char *find_meant_path(rocload_analysis *analysis, const rocload_opened *opened)
{
    const char *soname = rocload_open_module(analysis, opened->path)->soname;
    const char *path = soname ? rocload_find_in_tree(analysis, soname) : NULL;

    return path ? path : opened->path;
}

static const rocload_module *find_meant(rocload_analysis *analysis, const rocload_opened *opened)
{
    const rocload_module *file =
        opened->path ? rocload_open_module(analysis, find_meant_path(analysis, opened)) : NULL;

    return file && !file->fault ? file : NULL;
}

/* Whether a preload of the tree's file would stand for a later load of the name. */
static int preload_would_do(const rocload_module *meant, const rocload_opened *opened)
{
    rocload_format format = meant->analysis->format;

    return rocload_same_name(format, rocload_path_name(opened->path), opened->name) &&
           (!meant->soname || rocload_preload_satisfies(format, meant->soname, opened->name));
}

static int module_imports(rocload_module *module, const char *name)
{
    ROCLOAD_FOR_EACH (rocload_module *, each, module->imports)
        if (rocload_same_name(module->analysis->format, each->name, name))
            return 1;
    return 0;
}

/* Code that tries several names for one library is satisfied by the one that the tree has. The
 * name of an import is among the strings too, and is no such attempt. */
static int is_fallback(rocload_module *module, const rocload_list *names, const char *name)
{
    rocload_spend(module->analysis->work, 20 * names->count);
    for (size_t i = 0; i < names->count; i++) {
        const rocload_opened *other = opened_at(names, i);
        const rocload_module *meant;

        if (strcmp(other->name, name) != 0 && rocload_same_stem(other->name, name) &&
            (meant = find_meant(module->analysis, other)) != NULL &&
            preload_would_do(meant, other) && !module_imports(module, other->name))
            return 1;
    }
    return 0;
}

/* Whether a file lies under the root once its links are followed, or is the tree's file of its
 * name, which a link may lead to in a store. */
static int is_in_tree(const rocload_module *file)
{
    rocload_analysis *analysis = file->analysis;
    char real[ROCLOAD_PATH_MAX];
    const char *path;

    if (!analysis->root)
        return 0;
    if (rocload_os_resolve(file->path, real) > 0 && rocload_is_within(real, analysis->root))
        return 1;
    path = rocload_find_in_tree(analysis, rocload_path_name(file->path));
    return path && rocload_open_module(analysis, path) == file;
}

/* What the machine's own folders have is the machine's to give. */
static int is_foreign(const rocload_module *module, const rocload_module *found, rocload_via via)
{
    if (via == ROCLOAD_VIA_RPATH || via == ROCLOAD_VIA_RUNPATH)
        return is_in_tree(module) && !is_in_tree(found) &&
               !rocload_is_in_default_folder(found->path);
    return via == ROCLOAD_VIA_ENVIRONMENT;
}

static void check_name(rocload_module *module, const rocload_list *names,
                       const rocload_opened *opened)
{
    rocload_analysis *analysis = module->analysis;
    const char *name = opened->name;
    const rocload_module *meant = find_meant(analysis, opened);
    int is_exact = meant && preload_would_do(meant, opened);
    rocload_list dirs;
    const rocload_module *found;
    rocload_finding *finding;
    rocload_via via = ROCLOAD_VIA_PATH;

    /* Check mode has preloaded such a file, or said why not. A compiler names its runtime. */
    if (is_exact ? analysis->check_mode != NULL
                 : rocload_is_common(analysis->format, name) || is_fallback(module, names, name))
        return;
    dirs = rocload_deferred_dirs(module);
    found = rocload_search(analysis, &dirs, name, &via);
    if (meant ? found == meant : !found || found->fault || !is_foreign(module, found, via))
        return;
    if (!found || found->fault) {
        finding = rocload_report_deferred(is_exact ? ROCLOAD_FINDING_RUNTIME_LOAD
                                                   : ROCLOAD_FINDING_RUNTIME_LOAD_OTHER_NAME,
                                          module, name, "may open", found);
        finding->searched = rocload_distinct_dirs(analysis, &dirs);
        if (!found && !is_exact)
            finding->path = find_meant_path(analysis, opened);
        return;
    }
    if (is_exact && rocload_is_common(analysis->format, name))
        return;
    finding = rocload_add_finding(
        analysis,
        meant ? ROCLOAD_FINDING_RUNTIME_LOAD_OTHER_COPY : ROCLOAD_FINDING_RUNTIME_LOAD_FOREIGN,
        NULL,
        rocload_asprintf(analysis->work, "%s may open %s, and would get %s (%s)", module->name,
                         name, meant ? "a second copy" : "a file that is not the tree's",
                         rocload_via_words(analysis, via)));
    finding->name = rocload_strdup(analysis->work, name);
    finding->importer = module;
    finding->path = found->path;
    finding->other_path = meant ? find_meant_path(analysis, opened) : NULL;
    rocload_mark_reported(analysis, name);
}

void check_runtime_loads(rocload_module *module)
{
    rocload_list names = {NULL, 0, 0};

    if (rocload_needs_binding(module) ||
        (module->is_consumer && module->skips_binding && module->state == ROCLOAD_READABLE))
        names = list_names(module);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = opened_at(&names, i)->name;

        /* A path is never matched by name, and a library's own name is a label. */
        if (!strpbrk(name, "/\\") && !rocload_same_stem(name, module->name) &&
            !rocload_find_module(module->analysis, name))
            check_name(module, &names, opened_at(&names, i));
    }
}
