/* The loaders' search orders. */
#include "internal.h"

#include <stdio.h>
#include <string.h>

const char *rocload_via_words(const rocload_analysis *analysis, rocload_via via)
{
    static const char *const words[] = {"by path",
                                        "package",
                                        "RPATH",
                                        "RUNPATH",
                                        "the DLL's folder",
                                        "--path",
                                        "LD_LIBRARY_PATH",
                                        "PATH",
                                        "the program's folder",
                                        "working directory",
                                        "loader cache",
                                        "default folder",
                                        "already loaded"};

    return via == ROCLOAD_VIA_SYSTEM && analysis->format == ROCLOAD_PE ? "system folder"
                                                                       : words[via];
}

void rocload_add_dir(rocload_analysis *analysis, rocload_list *dirs, const char *folder,
                     rocload_via via)
{
    rocload_search_dir *dir;

    rocload_spend(analysis, dirs->count * (1 + strlen(folder) / 16));
    for (size_t i = 0; i < dirs->count; i++)
        if (strcmp(rocload_dir_at(dirs, i)->folder, folder) == 0)
            return;
    dir = (rocload_search_dir *)rocload_allocate(analysis, sizeof *dir);
    dir->folder = rocload_asprintf(analysis, "%s", folder);
    dir->via = via;
    rocload_append(analysis, dirs, dir);
}

/* The length of $NAME or ${NAME} at `text`, or 0. */
static size_t token_length(const char *text, const char *name)
{
    size_t length = strlen(name);
    size_t braces = text[0] == '$' && text[1] == '{';
    char after;

    if (text[0] != '$' || strncmp(text + 1 + braces, name, length) != 0)
        return 0;
    after = text[1 + braces + length];
    if (braces)
        return after == '}' ? length + 3 : 0;
    return after == '\0' || strchr("/:;.-", after) ? length + 1 : 0;
}

const char *rocload_expand(rocload_analysis *analysis, const rocload_module *module,
                           const char *text, size_t length)
{
    char result[ROCLOAD_OS_PATH] = "";
    char system[ROCLOAD_OS_PATH];
    size_t used = 0;

    for (size_t at = 0, step; at < length && used < sizeof result; at += step) {
        char letter[2] = {text[at], '\0'};
        const char *piece = letter;

        /* $ORIGIN is the folder of the name that was opened, not that of a link's target. */
        if ((step = token_length(text + at, "ORIGIN")) != 0)
            piece = module && module->path ? rocload_folder_of(analysis, module->path) : NULL;
        else if ((step = token_length(text + at, "LIB")) != 0)
            piece = analysis->native && rocload_host_system_folder(0, system) ? system + 1 : NULL;
        else if ((step = token_length(text + at, "PLATFORM")) != 0)
            piece = NULL; /* the loader picks it by the processor's features */
        else
            step = 1;
        if (!piece)
            return NULL;
        used += (size_t)snprintf(result + used, sizeof result - used, "%s", piece);
    }
    rocload_spend(analysis, 10 * length);
    return used < sizeof result ? rocload_asprintf(analysis, "%s", result) : NULL;
}

/* An empty element means the working directory; an empty list has no elements. */
static void add_path_list(rocload_analysis *analysis, rocload_list *dirs,
                          const rocload_module *owner, const char *list, rocload_via via)
{
    const char *separators = via == ROCLOAD_VIA_PATH_VARIABLE ? ";"
                             : via == ROCLOAD_VIA_ENVIRONMENT ? ":;"
                                                              : ":";

    for (const char *element = list && *list ? list : NULL; element;) {
        size_t length = strcspn(element, separators);
        const char *folder = length ? rocload_expand(analysis, owner, element, length) : ".";

        if (folder)
            rocload_add_dir(analysis, dirs, folder, via);
        element = element[length] ? element + length + 1 : NULL;
    }
}

static const char *read_variable(rocload_analysis *analysis, const char *name,
                                 size_t (*read)(const char *, char *, size_t))
{
    enum { LONGEST = 32 * 1024 };
    char *value = (char *)rocload_allocate(analysis, LONGEST);

    return read(name, value, LONGEST) < LONGEST ? value : "";
}

static void add_variable(rocload_analysis *analysis, rocload_list *dirs, const char *name,
                         rocload_via via)
{
    if (analysis->native && !analysis->variable) {
        analysis->variable = read_variable(analysis, name, rocload_host_loader_variable);
        analysis->variable_changed =
            strcmp(analysis->variable, read_variable(analysis, name, rocload_os_variable)) != 0;
    }
    add_path_list(analysis, dirs, analysis->program, analysis->variable, via);
}

static void add_extra_folders(rocload_analysis *analysis, rocload_list *dirs)
{
    for (size_t i = 0; i < analysis->folder_count; i++)
        rocload_add_dir(analysis, dirs, analysis->folders[i], ROCLOAD_VIA_EXTRA);
}

static void add_system_folders(rocload_analysis *analysis, rocload_list *dirs)
{
    char folder[ROCLOAD_OS_PATH];

    for (unsigned i = 0; analysis->native && rocload_host_system_folder(i, folder); i++)
        rocload_add_dir(analysis, dirs, folder, ROCLOAD_VIA_SYSTEM);
}

static void add_elf_dirs(rocload_module *module, rocload_list *dirs)
{
    rocload_analysis *analysis = module->analysis;

    /* RPATHs are inherited from the modules that brought this one in, and from the program. */
    for (const rocload_module *owner = module; owner && !module->runpath; owner = owner->loader) {
        rocload_spend(analysis, 1);
        add_path_list(analysis, dirs, owner, owner->rpath, ROCLOAD_VIA_RPATH);
    }
    if (analysis->program && !module->runpath)
        add_path_list(analysis, dirs, analysis->program, analysis->program->rpath,
                      ROCLOAD_VIA_RPATH);
    add_variable(analysis, dirs, "LD_LIBRARY_PATH", ROCLOAD_VIA_ENVIRONMENT);
    add_extra_folders(analysis, dirs);
    add_path_list(analysis, dirs, module, module->runpath, ROCLOAD_VIA_RUNPATH);
    if (analysis->native && !module->binary.elf.no_default_folders) {
        rocload_add_dir(analysis, dirs, "/etc/ld.so.cache", ROCLOAD_VIA_CACHE);
        add_system_folders(analysis, dirs);
    }
}

static void add_program_folder(rocload_analysis *analysis, rocload_list *dirs)
{
    if (analysis->program)
        rocload_add_dir(analysis, dirs, rocload_folder_of(analysis, analysis->program->path),
                        ROCLOAD_VIA_APPLICATION);
}

/* The order of LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, where only the
 * first DLL's folder counts, and extra folders are those of AddDllDirectory. */
static void add_flagged_dirs(const rocload_module *top, rocload_list *dirs)
{
    rocload_analysis *analysis = top->analysis;
    char system[ROCLOAD_OS_PATH];

    rocload_add_dir(analysis, dirs, rocload_folder_of(analysis, top->path), ROCLOAD_VIA_BESIDE);
    add_program_folder(analysis, dirs);
    add_extra_folders(analysis, dirs);
    for (size_t i = 0; i < analysis->cycle_dirs.count; i++)
        rocload_add_dir(analysis, dirs, rocload_dir_at(&analysis->cycle_dirs, i)->folder,
                        ROCLOAD_VIA_PACKAGE);
    if (analysis->native && rocload_host_system_folder(0, system))
        rocload_add_dir(analysis, dirs, system, ROCLOAD_VIA_SYSTEM);
}

/* Windows' standard order, in which extra folders are like those of PATH. The working directory is
 * known only for a program that is about to start. */
static void add_standard_dirs(rocload_analysis *analysis, rocload_list *dirs, int at_start)
{
    add_program_folder(analysis, dirs);
    add_system_folders(analysis, dirs);
    if (at_start)
        rocload_add_dir(analysis, dirs, ".", ROCLOAD_VIA_WORKING);
    add_extra_folders(analysis, dirs);
    add_variable(analysis, dirs, "PATH", ROCLOAD_VIA_PATH_VARIABLE);
}

const rocload_list *rocload_import_dirs(rocload_module *module)
{
    const rocload_module *top = module;

    if (module->dirs.count)
        return &module->dirs;
    for (; top->loader; top = top->loader)
        rocload_spend(module->analysis, 1);
    if (module->analysis->format == ROCLOAD_ELF)
        add_elf_dirs(module, &module->dirs);
    else if (top == module->analysis->program)
        add_standard_dirs(module->analysis, &module->dirs, 1);
    else
        add_flagged_dirs(top, &module->dirs);
    return &module->dirs;
}

rocload_list rocload_deferred_dirs(rocload_module *module)
{
    rocload_list dirs = {NULL, 0, 0};

    if (module->analysis->format == ROCLOAD_ELF)
        return *rocload_import_dirs(module);
    add_standard_dirs(module->analysis, &dirs, 0);
    return dirs;
}

/* The path of `name` in a folder, as the file is spelt; NULL if it is not there. */
static const char *find_file(rocload_analysis *analysis, const char *folder, const char *name)
{
    enum { COST = 200 };
    rocload_list paths = {NULL, 0, 0};
    char path[ROCLOAD_OS_PATH];

    rocload_spend(analysis, COST);
    if (rocload_path_join(path, folder, name) && rocload_os_probe(path) != ROCLOAD_OS_ABSENT)
        return rocload_asprintf(analysis, "%s", path);
    if (analysis->format == ROCLOAD_PE && !ROCLOAD_OS_WINDOWS)
        rocload_list_libraries(analysis, folder, 0, &paths);
    return rocload_find_name(analysis, &paths, name);
}

/* glibc goes on past a file for another machine or one that it may not open; all else ends it. */
static int ends_search(const rocload_module *module)
{
    if (module->analysis->format != ROCLOAD_ELF || !module->fault)
        return 1;
    if (module->fault_id == ROCLOAD_FINDING_UNREADABLE)
        return rocload_os_probe(module->path) == ROCLOAD_OS_FOLDER;
    return module->fault_id != ROCLOAD_FINDING_WRONG_MACHINE ||
           module->binary.image.format != ROCLOAD_ELF;
}

rocload_module *rocload_search(rocload_analysis *analysis, const rocload_list *dirs,
                               const char *name, rocload_via *via)
{
    rocload_module *skipped = NULL;

    for (size_t i = 0; i < dirs->count; i++) {
        const rocload_search_dir *dir = rocload_dir_at(dirs, i);
        int cached = dir->via == ROCLOAD_VIA_CACHE;
        size_t cursor = 0;
        const char *path = cached ? rocload_next_cached(analysis, name, &cursor)
                                  : find_file(analysis, dir->folder, name);

        for (; path; path = cached ? rocload_next_cached(analysis, name, &cursor) : NULL) {
            rocload_module *module = rocload_open_module(analysis, path);

            if (ends_search(module)) {
                *via = dir->via;
                return module;
            }
            if (!skipped && !cached) {
                skipped = module;
                *via = dir->via;
            }
        }
    }
    return skipped;
}
