/* glibc's search order, from dl-load.c and dl-hwcaps.c. */
#include "internal.h"
#include "loader_cache.h"

#include <stdio.h>
#include <string.h>

/* The length of $NAME or ${NAME} at `text`, or 0. */
static size_t token_length(const char *text, const char *name)
{
    size_t length = strlen(name);
    size_t braces = text[0] == '$' && text[1] == '{';
    char after;

    if (text[0] != '$' || strncmp(text + 1 + braces, name, length) != 0)
        return 0;
    after = rocload_lower(text[1 + braces + length]);
    if (braces)
        return after == '}' ? length + 3 : 0;
    return (after >= 'a' && after <= 'z') || (after >= '0' && after <= '9') || after == '_'
               ? 0
               : length + 1;
}

int rocload_is_in_default_folder(const char *path)
{
    char folder[ROCLOAD_OS_PATH];

    for (unsigned i = 0; rocload_host_system_folder(i, folder); i++)
        if (strncmp(path, folder, strlen(folder)) == 0 &&
            (path[strlen(folder)] == '/' || path[strlen(folder)] == '\0'))
            return 1;
    return 0;
}

/* A set-uid program may use $ORIGIN only for a folder that the loader trusts. */
static int is_forbidden_origin(const rocload_module *module, const char *folder)
{
    char resolved[ROCLOAD_OS_PATH];

    return module->analysis->is_secure && module == module->analysis->program &&
           (rocload_os_resolve(folder, resolved) <= 0 || !rocload_is_in_default_folder(resolved));
}

const char *rocload_expand(rocload_analysis *analysis, const rocload_module *module,
                           const char *text, size_t length)
{
    char result[ROCLOAD_OS_PATH] = "";
    char system[ROCLOAD_OS_PATH];
    size_t used = 0;
    int has_origin = 0;

    for (size_t at = 0, step; at < length && used < sizeof result; at += step) {
        char letter[2] = {text[at], '\0'};
        const char *piece = letter;

        /* $ORIGIN is the folder of the name that was opened, not that of a link's target. */
        if ((step = token_length(text + at, "ORIGIN")) != 0) {
            piece = module && module->path ? rocload_folder_of(analysis, module->path) : NULL;
            has_origin = 1;
        } else if ((step = token_length(text + at, "LIB")) != 0) {
            piece = analysis->glibc.version && rocload_host_system_folder(0, system) ? system + 1
                                                                                     : NULL;
        } else if ((step = token_length(text + at, "PLATFORM")) != 0) {
            piece = analysis->glibc.platform;
        } else {
            step = 1;
        }
        if (!piece)
            return NULL;
        used += (size_t)snprintf(result + used, sizeof result - used, "%s", piece);
    }
    rocload_spend(analysis, 10 * length);
    if (used >= sizeof result || (has_origin && is_forbidden_origin(module, result)))
        return NULL;
    return rocload_asprintf(analysis, "%s", result);
}

/* One search path, as it is added to a list of directories. */
struct search_path {
    rocload_analysis *analysis;
    rocload_list *dirs;
    rocload_via via;
    const char *text; /* or NULL */
};

/* The path of a subfolder, or NULL if there is none. */
static const char *find_subfolder(rocload_analysis *analysis, const char *folder, const char *name)
{
    enum { COST = 200 };
    char path[ROCLOAD_OS_PATH];

    rocload_spend(analysis, COST);
    return rocload_path_join(path, folder, name) && rocload_os_probe(path) == ROCLOAD_OS_FOLDER
               ? rocload_asprintf(analysis, "%s", path)
               : NULL;
}

/* Any of `names` may be nested, in their order, and a subfolder comes before its parent. */
static rocload_search_dir *add_nested(const struct search_path *path, const char *folder,
                                      const char *const *names)
{
    rocload_search_dir *dir;

    for (; *names; names++) {
        const char *subfolder = find_subfolder(path->analysis, folder, *names);

        if (subfolder)
            add_nested(path, subfolder, names + 1)->is_subfolder = 1;
    }
    dir = rocload_add_dir(path->analysis, path->dirs, folder, path->via);
    dir->search_path = path->text;
    return dir;
}

/* Before a folder come those of its subfolders that hold builds for this processor. */
static void add_with_hwcaps(const struct search_path *path, const char *folder)
{
    static const char *const none[] = {NULL};
    const rocload_glibc *glibc = &path->analysis->glibc;
    const char *hwcaps =
        glibc->hwcaps[0] ? find_subfolder(path->analysis, folder, "glibc-hwcaps") : NULL;

    for (const char *const *name = glibc->hwcaps; hwcaps && *name; name++) {
        const char *subfolder = find_subfolder(path->analysis, hwcaps, *name);

        if (subfolder)
            add_nested(path, subfolder, none)->is_subfolder = 1;
    }
    add_nested(path, folder, glibc->legacy_names);
}

/* An empty element means the working directory; an empty list has no elements. */
static void add_path_list(rocload_analysis *analysis, rocload_list *dirs,
                          const rocload_module *owner, const char *list, rocload_via via)
{
    struct search_path path = {analysis, dirs, via, list};
    int is_for_copy = analysis->gate && analysis->gate->is_for_copy;

    for (const char *element = list && *list ? list : NULL; element;) {
        size_t length = strcspn(element, via == ROCLOAD_VIA_ENVIRONMENT ? ":;" : ":");
        const char *folder = length ? rocload_expand(analysis, owner, element, length) : ".";

        if (folder && (!is_for_copy || element[0] == '$'))
            add_with_hwcaps(&path, folder);
        element = element[length] ? element + length + 1 : NULL;
    }
}

/* DF_1_NODEFLIB leaves the cache, but for what it has in the default folders. */
static void add_machine_dirs(const rocload_module *module, rocload_list *dirs)
{
    struct search_path path = {module->analysis, dirs, ROCLOAD_VIA_SYSTEM, NULL};
    int skips_defaults = module->binary.elf.no_default_folders;
    char folder[ROCLOAD_OS_PATH];

    rocload_add_dir(module->analysis, dirs, ROCLOAD_LOADER_CACHE_PATH, ROCLOAD_VIA_CACHE)
        ->skips_default_folders = skips_defaults;
    for (unsigned i = 0; !skips_defaults && rocload_host_system_folder(i, folder); i++)
        add_with_hwcaps(&path, folder);
}

void rocload_add_elf_dirs(const rocload_module *module, rocload_list *dirs, int on_this_machine)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_module *program = analysis->program;
    struct search_path extra = {analysis, dirs, ROCLOAD_VIA_EXTRA, NULL};

    /* RPATHs are inherited from the modules that brought this one in, and from the program. */
    for (const rocload_module *owner = module; owner && !module->runpath; owner = owner->loader) {
        rocload_spend(analysis, 1);
        add_path_list(analysis, dirs, owner, owner->rpath, ROCLOAD_VIA_RPATH);
    }
    if (program && !module->runpath)
        add_path_list(analysis, dirs, program, program->rpath, ROCLOAD_VIA_RPATH);
    if (on_this_machine)
        add_path_list(analysis, dirs, program, rocload_search_variable(analysis),
                      ROCLOAD_VIA_ENVIRONMENT);
    for (size_t i = 0; i < analysis->folder_count; i++)
        add_with_hwcaps(&extra, analysis->folders[i]);
    add_path_list(analysis, dirs, module, module->runpath, ROCLOAD_VIA_RUNPATH);
    if (on_this_machine)
        add_machine_dirs(module, dirs);
}
