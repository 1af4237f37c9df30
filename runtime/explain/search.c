/* Going through a list of search directories, for either loader. */
#include "internal.h"

#include <string.h>

const char *rocload_via_words(const rocload_analysis *analysis, rocload_via via)
{
    static const char *const words[] = {
        "by path",           "package",      "RPATH",           "RUNPATH",
        "the DLL's folder",  "redirection",  "--path",          "LD_LIBRARY_PATH",
        "LD_PRELOAD",        "PATH",         "SetDllDirectory", "the program's folder",
        "working directory", "loader cache", "default folder",  "already loaded"};

    return via == ROCLOAD_VIA_SYSTEM && analysis->format == ROCLOAD_PE ? "system folder"
                                                                       : words[via];
}

rocload_search_dir *rocload_add_dir(rocload_analysis *analysis, rocload_list *dirs,
                                    const char *folder, rocload_via via)
{
    rocload_search_dir *dir = (rocload_search_dir *)rocload_allocate(analysis, sizeof *dir);

    for (size_t i = 0; i < dirs->count && !dir->is_repeat; i++) {
        rocload_spend(analysis, 1 + strlen(folder) / 16);
        dir->is_repeat = strcmp(rocload_dir_at(dirs, i)->folder, folder) == 0 &&
                         !rocload_dir_at(dirs, i)->assembly;
    }
    dir->folder = rocload_asprintf(analysis, "%s", folder);
    dir->via = via;
    rocload_append(analysis, dirs, dir);
    return dir;
}

rocload_list rocload_distinct_dirs(rocload_analysis *analysis, const rocload_list *dirs)
{
    rocload_list distinct = {NULL, 0, 0};

    for (size_t i = 0; i < dirs->count; i++)
        if (!rocload_dir_at(dirs, i)->is_repeat)
            rocload_append(analysis, &distinct, rocload_dir_at(dirs, i));
    return distinct;
}

const rocload_list *rocload_import_dirs(rocload_module *module)
{
    if (module->dirs.count == 0 && module->analysis->format == ROCLOAD_ELF)
        rocload_add_elf_dirs(module, &module->dirs, module->analysis->native);
    else if (module->dirs.count == 0)
        rocload_add_pe_import_dirs(module, &module->dirs);
    return &module->dirs;
}

rocload_list rocload_deferred_dirs(rocload_module *module)
{
    rocload_list dirs = {NULL, 0, 0};

    if (module->analysis->format == ROCLOAD_PE)
        rocload_add_pe_deferred_dirs(module, &dirs);
    else
        rocload_add_elf_dirs(module, &dirs,
                             module->analysis->native || module->analysis->glibc.version);
    return dirs;
}

/* The path of `name` in a directory, as the file is spelt; NULL if it is not there. */
static const char *find_file(rocload_analysis *analysis, const rocload_search_dir *dir,
                             const char *name)
{
    enum { COST = 200 };
    char path[ROCLOAD_OS_PATH];

    rocload_spend(analysis, COST);
    if (dir->via == ROCLOAD_VIA_CACHE)
        return rocload_find_cached(analysis, name, dir->skips_default_folders);
    if (dir->assembly && !rocload_xml_names(analysis, dir->assembly, name))
        return NULL;
    if (rocload_path_join(path, dir->folder, name) && rocload_os_probe(path) != ROCLOAD_OS_ABSENT)
        return rocload_asprintf(analysis, "%s", path);
    if (analysis->format == ROCLOAD_PE && !ROCLOAD_OS_WINDOWS)
        return rocload_find_name(analysis, rocload_list_folder(analysis, dir->folder), name);
    return NULL;
}

/* Both loaders go on past a file for another machine, and glibc past one that it may not open or
 * that is for a newer kernel. All else ends the search. */
static int ends_search(const rocload_module *module)
{
    if (!module->fault || module->is_passed_over)
        return !module->fault;
    return module->analysis->format != ROCLOAD_ELF ||
           module->fault_id != ROCLOAD_FINDING_UNREADABLE ||
           rocload_os_probe(module->path) == ROCLOAD_OS_FOLDER;
}

/* After a file was not found in `dir`. glibc gives up at a loop of links, unless it has seen that
 * the folder itself does not exist; it takes a relative one on trust. */
static int gives_up_search_path(const rocload_search_dir *dir)
{
    return dir->search_path && !dir->is_subfolder && rocload_host_met_link_loop() &&
           (dir->folder[0] != '/' || rocload_os_probe(dir->folder) == ROCLOAD_OS_FOLDER);
}

rocload_module *rocload_search(rocload_analysis *analysis, const rocload_list *dirs,
                               const char *name, rocload_via *via)
{
    rocload_module *skipped = NULL;
    const char *abandoned = NULL;

    for (size_t i = 0; i < dirs->count; i++) {
        const rocload_search_dir *dir = rocload_dir_at(dirs, i);
        const char *path;
        rocload_module *module;

        if (dir->search_path ? dir->search_path == abandoned : dir->is_repeat)
            continue;
        path = find_file(analysis, dir, name);
        if (!path) {
            if (gives_up_search_path(dir))
                abandoned = dir->search_path;
            continue;
        }
        module = rocload_open_module(analysis, path);
        if (ends_search(module)) {
            *via = dir->via;
            return module;
        }
        if (!skipped) {
            skipped = module;
            *via = dir->via;
        }
    }
    return skipped;
}
