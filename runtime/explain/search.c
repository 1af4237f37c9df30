/* Where each loader looks for a library, and which file it takes. */
#include "internal.h"
#include "loader_cache.h"

#include <stdio.h>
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
    rocload_search_dir *dir = ROCLOAD_NEW(analysis->work, rocload_search_dir, 1);

    for (size_t i = 0; i < dirs->count && !dir->is_repeat; i++) {
        rocload_spend(analysis->work, 1 + strlen(folder) / 16);
        dir->is_repeat = strcmp(rocload_dir_at(dirs, i)->folder, folder) == 0 &&
                         !rocload_dir_at(dirs, i)->assembly;
    }
    dir->folder = rocload_strdup(analysis->work, folder);
    dir->via = via;
    rocload_append(analysis->work, dirs, dir);
    return dir;
}

rocload_list rocload_distinct_dirs(rocload_analysis *analysis, const rocload_list *dirs)
{
    rocload_list distinct = {NULL, 0, 0};

    ROCLOAD_FOR_EACH (const rocload_search_dir *, dir, *dirs)
        if (!dir->is_repeat)
            rocload_append(analysis->work, &distinct, dir);
    return distinct;
}

/* glibc's search order, from dl-load.c and dl-hwcaps.c */

int rocload_is_in_default_folder(const char *path)
{
    char folder[ROCLOAD_PATH_MAX];

    for (unsigned i = 0; rocload_host_system_folder(i, folder); i++)
        if (rocload_is_within(path, folder))
            return 1;
    return 0;
}

/* A set-uid program may use $ORIGIN only for a folder that the loader trusts. */
static int is_forbidden_origin(const rocload_module *module, const char *folder)
{
    char resolved[ROCLOAD_PATH_MAX];

    return module->analysis->is_secure && module == module->analysis->program &&
           (rocload_os_resolve(folder, resolved) <= 0 || !rocload_is_in_default_folder(resolved));
}

const char *rocload_expand(rocload_analysis *analysis, const rocload_module *module,
                           const char *text, size_t length)
{
    char result[ROCLOAD_PATH_MAX] = "";
    char system[ROCLOAD_PATH_MAX];
    size_t used = 0;
    int has_origin = 0;

    for (size_t at = 0, step; at < length && used < sizeof result; at += step) {
        char letter[2] = {text[at], '\0'};
        const char *piece = letter;

        /* $ORIGIN is the folder of the name that was opened, not that of a link's target. */
        if ((step = rocload_token_length(text + at, "ORIGIN")) != 0) {
            piece = module && module->path ? rocload_folder_of(analysis, module->path) : NULL;
            has_origin = 1;
        } else if ((step = rocload_token_length(text + at, "LIB")) != 0) {
            piece = analysis->glibc.version && rocload_host_system_folder(0, system) ? system + 1
                                                                                     : NULL;
        } else if ((step = rocload_token_length(text + at, "PLATFORM")) != 0) {
            piece = analysis->glibc.platform;
        } else {
            step = 1;
        }
        if (!piece)
            return NULL;
        used += (size_t)snprintf(result + used, sizeof result - used, "%s", piece);
    }
    rocload_spend(analysis->work, 10 * length);
    if (used >= sizeof result || (has_origin && is_forbidden_origin(module, result)))
        return NULL;
    return rocload_strdup(analysis->work, result);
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
    char path[ROCLOAD_PATH_MAX];

    rocload_spend(analysis->work, COST);
    return rocload_path_join(path, folder, name) && rocload_os_probe(path) == ROCLOAD_OS_FOLDER
               ? rocload_strdup(analysis->work, path)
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
    int is_for_copy = analysis->check_mode && analysis->check_mode->is_for_copy;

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
    int skips_defaults = module->demands.no_default_folders;
    char folder[ROCLOAD_PATH_MAX];

    rocload_add_dir(module->analysis, dirs, ROCLOAD_LOADER_CACHE_PATH, ROCLOAD_VIA_CACHE)
        ->skips_default_folders = skips_defaults;
    for (unsigned i = 0; !skips_defaults && rocload_host_system_folder(i, folder); i++)
        add_with_hwcaps(&path, folder);
}

static void add_elf_dirs(const rocload_module *module, rocload_list *dirs, int on_this_machine)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_module *program = analysis->program;
    struct search_path extra = {analysis, dirs, ROCLOAD_VIA_EXTRA, NULL};

    /* RPATHs are inherited from the modules that brought this one in, and from the program. */
    for (const rocload_module *owner = module; owner && !module->runpath; owner = owner->loader) {
        rocload_spend(analysis->work, 1);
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

/* Which entry of its cache glibc takes */

enum { PLAIN_RANK = 100, NO_RANK };

/* An entry with capability bits is a build in a subfolder, whose path says what it needs. */
static unsigned rank_entry(rocload_analysis *analysis, const rocload_cached *entry)
{
    int is_named_subfolder = (entry->hwcap >> 62 & 1) != 0;
    const rocload_glibc *glibc = &analysis->glibc;
    const char *folder = rocload_folder_of(analysis, entry->path);

    for (unsigned i = 0; is_named_subfolder && glibc->hwcaps[i]; i++)
        if (strcmp(rocload_path_name(folder), glibc->hwcaps[i]) == 0)
            return i;
    if (is_named_subfolder)
        return NO_RANK;
    for (uint64_t bits = entry->hwcap; bits; bits &= bits - 1) {
        const char *const *name = glibc->legacy_names;

        while (*name && strcmp(rocload_path_name(folder), *name) != 0)
            name++;
        if (!*name)
            return NO_RANK;
        folder = rocload_folder_of(analysis, folder);
    }
    return PLAIN_RANK;
}

const char *rocload_find_cached(rocload_analysis *analysis, const char *name,
                                int skips_default_folders)
{
    rocload_cached entry = {0, NULL, NULL, 0};
    const char *best = NULL;
    unsigned best_rank = NO_RANK;

    if (!analysis->loader_cache)
        analysis->loader_cache =
            rocload_read_text(analysis, ROCLOAD_LOADER_CACHE_PATH, &analysis->loader_cache_size);
    while (rocload_next_cached(analysis->loader_cache, analysis->loader_cache_size, &entry)) {
        unsigned rank =
            strcmp(entry.name, name) == 0 ? rank_entry(analysis, &entry) : (unsigned)NO_RANK;

        /* The entry's flags tell the loader the machine; its file tells us. */
        if (rank < best_rank && !rocload_open_module(analysis, entry.path)->is_passed_over) {
            best = entry.path;
            best_rank = rank;
        }
    }
    rocload_spend(analysis->work, entry.cursor);
    if (!best || (skips_default_folders && rocload_is_in_default_folder(best)))
        return NULL;
    return rocload_os_probe(best) == ROCLOAD_OS_ABSENT ? NULL : best;
}

/* Windows' search orders for desktop programs, with safe DLL search mode on as it is by default */

/* LOAD_LIBRARY_SEARCH_* */
enum {
    SEARCH_DLL_LOAD_DIR = 0x100,
    SEARCH_APPLICATION_DIR = 0x200,
    SEARCH_USER_DIRS = 0x400,
    SEARCH_SYSTEM32 = 0x800,
    SEARCH_DEFAULT_DIRS = 0x1000
};

/* Whether some attribute in `xml` has this value. */
static int xml_names(rocload_analysis *analysis, const char *xml, const char *name)
{
    rocload_spend(analysis->work, strlen(xml));
    return rocload_match(rocload_asprintf(analysis->work, "*\"%s\"*", name), xml, 1) ||
           rocload_match(rocload_asprintf(analysis->work, "*'%s'*", name), xml, 1);
}

/* The text of a module's side-by-side manifest, or "". A program's may be a file beside it. */
static const char *read_manifest(rocload_module *module)
{
    enum { LARGEST = 64 * 1024 };
    rocload_analysis *analysis = module->analysis;
    rocload_image *image = &module->binary.image;
    int had_failed = image->failed;
    uint64_t length;
    uint64_t offset = rocload_pe_manifest(&module->binary, &length);
    size_t size = length < LARGEST ? (size_t)length : (size_t)LARGEST;
    char *text = (char *)rocload_allocate(analysis->work, size + 1);

    image->failed = had_failed; /* Windows goes on without resources that it cannot read */
    if (offset)
        image->read(image->context, offset, text, size);
    else if (module == analysis->program)
        return rocload_read_text(
            analysis, rocload_asprintf(analysis->work, "%s.manifest", module->path), &size);
    return text;
}

/* A private assembly called NAME is the files that NAME/NAME.manifest lists. */
static void add_assemblies(const rocload_module *module, rocload_list *dirs)
{
    rocload_analysis *analysis = module->analysis;

    for (const char *at = module->manifest; (at = strstr(at, "name=")) != NULL;) {
        char folder[ROCLOAD_PATH_MAX];
        char path[ROCLOAD_PATH_MAX];
        const char *name;
        const char *assembly;
        size_t size;

        at += strlen("name=");
        at += *at != '\0'; /* the quote */
        name = rocload_asprintf(analysis->work, "%.*s", (int)strcspn(at, "\"'/\\"), at);
        rocload_spend(analysis->work, 1000);
        if (!rocload_path_join(folder, rocload_folder_of(analysis, module->path), name) ||
            !rocload_path_join(path, folder, rocload_asprintf(analysis->work, "%s.manifest", name)))
            continue;
        assembly = rocload_read_text(analysis, path, &size);
        if (size > 0)
            rocload_add_dir(analysis, dirs, folder, ROCLOAD_VIA_REDIRECTION)->assembly = assembly;
    }
}

/* These come before any search. A folder PROGRAM.local counts only if there is no manifest. */
static void add_redirections(rocload_module *module, rocload_list *dirs)
{
    rocload_analysis *analysis = module->analysis;

    if (module->state != ROCLOAD_READABLE)
        return;
    if (!module->manifest)
        module->manifest = read_manifest(module);
    add_assemblies(module, dirs);
    if (module == analysis->program && !module->manifest[0]) {
        const char *local = rocload_asprintf(analysis->work, "%s.local", module->path);

        if (rocload_os_probe(local) == ROCLOAD_OS_FOLDER)
            rocload_add_dir(analysis, dirs, local, ROCLOAD_VIA_REDIRECTION);
    }
    if (analysis->program && module != analysis->program)
        add_redirections(analysis->program, dirs);
}

static void add_program_folder(rocload_analysis *analysis, rocload_list *dirs)
{
    if (analysis->program)
        rocload_add_dir(analysis, dirs, rocload_folder_of(analysis, analysis->program->path),
                        ROCLOAD_VIA_APPLICATION);
}

static void add_dll_directory(rocload_analysis *analysis, rocload_list *dirs)
{
    char folder[ROCLOAD_PATH_MAX];

    if (analysis->in_process && rocload_host_dll_directory(folder))
        rocload_add_dir(analysis, dirs, folder, ROCLOAD_VIA_DLL_DIRECTORY);
}

static void add_extra_folders(rocload_analysis *analysis, rocload_list *dirs)
{
    for (size_t i = 0; i < analysis->folder_count; i++)
        rocload_add_dir(analysis, dirs, analysis->folders[i], ROCLOAD_VIA_EXTRA);
}

static void add_system_folders(rocload_analysis *analysis, rocload_list *dirs, unsigned count)
{
    char folder[ROCLOAD_PATH_MAX];

    for (unsigned i = 0; analysis->native && i < count && rocload_host_system_folder(i, folder);
         i++)
        rocload_add_dir(analysis, dirs, folder, ROCLOAD_VIA_SYSTEM);
}

/* Only the folder of `dll` counts as the DLL's own. Extra folders are those of AddDllDirectory. */
static void add_flagged_dirs(const rocload_module *dll, unsigned flags, rocload_list *dirs)
{
    rocload_analysis *analysis = dll->analysis;

    if (flags & SEARCH_DEFAULT_DIRS)
        flags |= SEARCH_APPLICATION_DIR | SEARCH_USER_DIRS | SEARCH_SYSTEM32;
    if (flags & SEARCH_DLL_LOAD_DIR)
        rocload_add_dir(analysis, dirs, rocload_folder_of(analysis, dll->path), ROCLOAD_VIA_BESIDE);
    if (flags & SEARCH_APPLICATION_DIR)
        add_program_folder(analysis, dirs);
    if (flags & SEARCH_USER_DIRS) {
        add_dll_directory(analysis, dirs);
        add_extra_folders(analysis, dirs);
        for (const char *const *folder = analysis->cycle_folders; folder && *folder; folder++)
            rocload_add_dir(analysis, dirs, *folder, ROCLOAD_VIA_PACKAGE);
    }
    if (flags & SEARCH_SYSTEM32)
        add_system_folders(analysis, dirs, 1);
}

/* Extra folders are like those of PATH. The working directory is known only for a program that is
 * about to start. */
static void add_standard_dirs(rocload_analysis *analysis, rocload_list *dirs, int at_start)
{
    const char *list = analysis->native ? rocload_search_variable(analysis) : "";

    add_program_folder(analysis, dirs);
    add_dll_directory(analysis, dirs);
    add_system_folders(analysis, dirs, 3);
    if (at_start)
        rocload_add_dir(analysis, dirs, ".", ROCLOAD_VIA_WORKING);
    add_extra_folders(analysis, dirs);
    for (size_t length; *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ";");
        if (length > 0)
            rocload_add_dir(analysis, dirs,
                            rocload_asprintf(analysis->work, "%.*s", (int)length, list),
                            ROCLOAD_VIA_PATH_VARIABLE);
    }
}

static unsigned read_own_flags(rocload_module *module)
{
    int had_failed = module->binary.image.failed;
    unsigned flags =
        module->state == ROCLOAD_READABLE ? rocload_pe_dependent_load_flags(&module->binary) : 0;

    module->binary.image.failed = had_failed;
    return flags & (2 * SEARCH_DEFAULT_DIRS - SEARCH_DLL_LOAD_DIR);
}

static void add_pe_import_dirs(rocload_module *module, rocload_list *dirs)
{
    const rocload_module *top = module;
    unsigned own_flags = read_own_flags(module);

    for (; top->loader; top = top->loader)
        rocload_spend(module->analysis->work, 1);
    add_redirections(module, dirs);
    if (own_flags)
        add_flagged_dirs(module, own_flags, dirs);
    else if (top == module->analysis->program)
        add_standard_dirs(module->analysis, dirs, 1);
    else /* as the runtime asks, and Python */
        add_flagged_dirs(top, SEARCH_DLL_LOAD_DIR | SEARCH_DEFAULT_DIRS, dirs);
}

/* Going through a list of directories, for either loader */

const rocload_list *rocload_import_dirs(rocload_module *module)
{
    if (module->dirs.count == 0 && module->analysis->format == ROCLOAD_ELF)
        add_elf_dirs(module, &module->dirs, module->analysis->native);
    else if (module->dirs.count == 0)
        add_pe_import_dirs(module, &module->dirs);
    return &module->dirs;
}

rocload_list rocload_deferred_dirs(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    rocload_list dirs = {NULL, 0, 0};

    if (analysis->format == ROCLOAD_PE) {
        if (analysis->program)
            add_redirections(analysis->program, &dirs);
        add_standard_dirs(analysis, &dirs, 0);
    } else {
        add_elf_dirs(module, &dirs, analysis->native || analysis->glibc.version);
    }
    return dirs;
}

/* The path of `name` in a directory, as the file is spelt; NULL if it is not there. */
static const char *find_file(rocload_analysis *analysis, const rocload_search_dir *dir,
                             const char *name)
{
    enum { COST = 200 };
    char path[ROCLOAD_PATH_MAX];

    rocload_spend(analysis->work, COST);
    if (dir->via == ROCLOAD_VIA_CACHE)
        return rocload_find_cached(analysis, name, dir->skips_default_folders);
    if (dir->assembly && !xml_names(analysis, dir->assembly, name))
        return NULL;
    if (rocload_path_join(path, dir->folder, name) && rocload_os_probe(path) != ROCLOAD_OS_ABSENT)
        return rocload_strdup(analysis->work, path);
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

    ROCLOAD_FOR_EACH (const rocload_search_dir *, dir, *dirs) {
        const char *path;
        rocload_module *module;
        int is_last;

        if (dir->search_path ? dir->search_path == abandoned : dir->is_repeat)
            continue;
        path = find_file(analysis, dir, name);
        if (!path) {
            if (gives_up_search_path(dir))
                abandoned = dir->search_path;
            continue;
        }
        module = rocload_open_module(analysis, path);
        is_last = ends_search(module);
        if (via && (is_last || !skipped))
            *via = dir->via;
        if (is_last)
            return module;
        skipped = skipped ? skipped : module;
    }
    return skipped;
}
