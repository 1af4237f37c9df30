/* The loaders' search orders. */
#include "internal.h"

#include <stdio.h>
#include <string.h>

const char *rocload_via_words(const rocload_study *study, rocload_via via)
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

    return via == ROCLOAD_VIA_SYSTEM && study->format == ROCLOAD_PE ? "system folder" : words[via];
}

void rocload_add_place(rocload_study *study, rocload_list *places, const char *folder,
                       rocload_via via)
{
    rocload_place *place;

    rocload_spend(study, places->count * (1 + strlen(folder) / 16));
    for (size_t i = 0; i < places->count; i++)
        if (strcmp(rocload_place_at(places, i)->folder, folder) == 0)
            return;
    place = (rocload_place *)rocload_allocate(study, sizeof *place);
    place->folder = rocload_print(study, "%s", folder);
    place->via = via;
    rocload_add(study, places, place);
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

const char *rocload_expand(rocload_study *study, const rocload_module *module, const char *text,
                           size_t length)
{
    char result[ROCLOAD_OS_PATH] = "";
    char system[ROCLOAD_OS_PATH];
    size_t used = 0;

    for (size_t at = 0, step; at < length && used < sizeof result; at += step) {
        char letter[2] = {text[at], '\0'};
        const char *piece = letter;

        /* $ORIGIN is the folder of the name that was opened, not that of a link's target. */
        if ((step = token_length(text + at, "ORIGIN")) != 0)
            piece = module && module->path ? rocload_folder_of(study, module->path) : NULL;
        else if ((step = token_length(text + at, "LIB")) != 0)
            piece = study->native && rocload_host_system_folder(0, system) ? system + 1 : NULL;
        else if ((step = token_length(text + at, "PLATFORM")) != 0)
            piece = NULL; /* the loader picks it by the processor's features */
        else
            step = 1;
        if (!piece)
            return NULL;
        used += (size_t)snprintf(result + used, sizeof result - used, "%s", piece);
    }
    rocload_spend(study, 10 * length);
    return used < sizeof result ? rocload_print(study, "%s", result) : NULL;
}

/* An empty element means the working directory; an empty list has no elements. */
static void add_path_list(rocload_study *study, rocload_list *places, const rocload_module *owner,
                          const char *list, rocload_via via)
{
    const char *separators = via == ROCLOAD_VIA_PATH_VARIABLE ? ";"
                             : via == ROCLOAD_VIA_ENVIRONMENT ? ":;"
                                                              : ":";

    for (const char *element = list && *list ? list : NULL; element;) {
        size_t length = strcspn(element, separators);
        const char *folder = length ? rocload_expand(study, owner, element, length) : ".";

        if (folder)
            rocload_add_place(study, places, folder, via);
        element = element[length] ? element + length + 1 : NULL;
    }
}

static const char *read_variable(rocload_study *study, const char *name,
                                 size_t (*read)(const char *, char *, size_t))
{
    enum { LONGEST = 32 * 1024 };
    char *value = (char *)rocload_allocate(study, LONGEST);

    return read(name, value, LONGEST) < LONGEST ? value : "";
}

static void add_variable(rocload_study *study, rocload_list *places, const char *name,
                         rocload_via via)
{
    if (study->native && !study->variable) {
        study->variable = read_variable(study, name, rocload_host_loader_variable);
        study->variable_changed =
            strcmp(study->variable, read_variable(study, name, rocload_os_variable)) != 0;
    }
    add_path_list(study, places, study->program, study->variable, via);
}

static void add_extra_folders(rocload_study *study, rocload_list *places)
{
    for (size_t i = 0; i < study->folder_count; i++)
        rocload_add_place(study, places, study->folders[i], ROCLOAD_VIA_EXTRA);
}

static void add_system_folders(rocload_study *study, rocload_list *places)
{
    char folder[ROCLOAD_OS_PATH];

    for (unsigned i = 0; study->native && rocload_host_system_folder(i, folder); i++)
        rocload_add_place(study, places, folder, ROCLOAD_VIA_SYSTEM);
}

static void add_elf_places(rocload_module *module, rocload_list *places)
{
    rocload_study *study = module->study;

    /* RPATHs are inherited from the modules that brought this one in, and from the program. */
    for (const rocload_module *owner = module; owner && !module->runpath; owner = owner->loader) {
        rocload_spend(study, 1);
        add_path_list(study, places, owner, owner->rpath, ROCLOAD_VIA_RPATH);
    }
    if (study->program && !module->runpath)
        add_path_list(study, places, study->program, study->program->rpath, ROCLOAD_VIA_RPATH);
    add_variable(study, places, "LD_LIBRARY_PATH", ROCLOAD_VIA_ENVIRONMENT);
    add_extra_folders(study, places);
    add_path_list(study, places, module, module->runpath, ROCLOAD_VIA_RUNPATH);
    if (study->native && !module->binary.elf.no_default_folders) {
        rocload_add_place(study, places, "/etc/ld.so.cache", ROCLOAD_VIA_CACHE);
        add_system_folders(study, places);
    }
}

static void add_program_folder(rocload_study *study, rocload_list *places)
{
    if (study->program)
        rocload_add_place(study, places, rocload_folder_of(study, study->program->path),
                          ROCLOAD_VIA_APPLICATION);
}

/* The order of LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, where only the
 * first DLL's folder counts, and extra folders are those of AddDllDirectory. */
static void add_flagged_places(const rocload_module *top, rocload_list *places)
{
    rocload_study *study = top->study;
    char system[ROCLOAD_OS_PATH];

    rocload_add_place(study, places, rocload_folder_of(study, top->path), ROCLOAD_VIA_BESIDE);
    add_program_folder(study, places);
    add_extra_folders(study, places);
    if (study->native && rocload_host_system_folder(0, system))
        rocload_add_place(study, places, system, ROCLOAD_VIA_SYSTEM);
}

/* Windows' standard order, in which extra folders are like those of PATH. The working directory is
 * known only for a program that is about to start. */
static void add_standard_places(rocload_study *study, rocload_list *places, int at_start)
{
    add_program_folder(study, places);
    add_system_folders(study, places);
    if (at_start)
        rocload_add_place(study, places, ".", ROCLOAD_VIA_WORKING);
    add_extra_folders(study, places);
    add_variable(study, places, "PATH", ROCLOAD_VIA_PATH_VARIABLE);
}

const rocload_list *rocload_import_places(rocload_module *module)
{
    const rocload_module *top = module;

    if (module->places.count)
        return &module->places;
    for (; top->loader; top = top->loader)
        rocload_spend(module->study, 1);
    if (module->study->format == ROCLOAD_ELF)
        add_elf_places(module, &module->places);
    else if (top == module->study->program)
        add_standard_places(module->study, &module->places, 1);
    else
        add_flagged_places(top, &module->places);
    return &module->places;
}

rocload_list rocload_later_places(rocload_module *module)
{
    rocload_list places = {NULL, 0, 0};

    if (module->study->format == ROCLOAD_ELF)
        return *rocload_import_places(module);
    add_standard_places(module->study, &places, 0);
    return places;
}

/* The path of `name` in a folder, as the file is spelt; NULL if it is not there. */
static const char *find_file(rocload_study *study, const char *folder, const char *name)
{
    enum { COST = 200 };
    rocload_list paths = {NULL, 0, 0};
    char path[ROCLOAD_OS_PATH];

    rocload_spend(study, COST);
    if (rocload_path_join(path, folder, name) && rocload_os_probe(path) != ROCLOAD_OS_ABSENT)
        return rocload_print(study, "%s", path);
    if (study->format == ROCLOAD_PE && !ROCLOAD_OS_WINDOWS)
        rocload_list_libraries(study, folder, 0, &paths);
    return rocload_find_name(study, &paths, name);
}

/* glibc goes on past a file for another machine or one that it may not open; all else ends it. */
static int ends_search(const rocload_module *module)
{
    if (module->study->format != ROCLOAD_ELF || !module->fault)
        return 1;
    if (strcmp(module->fault_kind, "unreadable") == 0)
        return rocload_os_probe(module->path) == ROCLOAD_OS_FOLDER;
    return strcmp(module->fault_kind, "wrong-machine") != 0 ||
           module->binary.image.format != ROCLOAD_ELF;
}

rocload_module *rocload_search(rocload_study *study, const rocload_list *places, const char *name,
                               rocload_via *via)
{
    rocload_module *skipped = NULL;

    for (size_t i = 0; i < places->count; i++) {
        const rocload_place *place = rocload_place_at(places, i);
        int cached = place->via == ROCLOAD_VIA_CACHE;
        size_t cursor = 0;
        const char *path = cached ? rocload_next_cached(study, name, &cursor)
                                  : find_file(study, place->folder, name);

        for (; path; path = cached ? rocload_next_cached(study, name, &cursor) : NULL) {
            rocload_module *module = rocload_open_module(study, path);

            if (ends_search(module)) {
                *via = place->via;
                return module;
            }
            if (!skipped && !cached) {
                skipped = module;
                *via = place->via;
            }
        }
    }
    return skipped;
}
