/* Windows' search orders for desktop programs, with safe DLL search mode on as it is by default. */
#include "internal.h"

#include <string.h>

/* LOAD_LIBRARY_SEARCH_* */
enum {
    SEARCH_DLL_LOAD_DIR = 0x100,
    SEARCH_APPLICATION_DIR = 0x200,
    SEARCH_USER_DIRS = 0x400,
    SEARCH_SYSTEM32 = 0x800,
    SEARCH_DEFAULT_DIRS = 0x1000
};

int rocload_xml_names(rocload_analysis *analysis, const char *xml, const char *name)
{
    rocload_spend(analysis, strlen(xml));
    return rocload_match(rocload_asprintf(analysis, "*\"%s\"*", name), xml, 1) ||
           rocload_match(rocload_asprintf(analysis, "*'%s'*", name), xml, 1);
}

/* The text of a module's side-by-side manifest, or "". A program's may be a file beside it. */
static const char *read_manifest(rocload_module *module)
{
    enum { LARGEST = 64 * 1024 };
    rocload_analysis *analysis = module->analysis;
    rocload_image *image = &module->binary.image;
    int had_failed = image->failed;
    rocload_span span = rocload_pe_manifest(&module->binary);
    size_t size = span.size < LARGEST ? (size_t)span.size : (size_t)LARGEST;
    char *text = (char *)rocload_allocate(analysis, size + 1);

    image->failed = had_failed; /* Windows goes on without resources that it cannot read */
    if (span.offset)
        image->read(image->context, span.offset, text, size);
    else if (module == analysis->program)
        return rocload_read_text(analysis, rocload_asprintf(analysis, "%s.manifest", module->path),
                                 &size);
    return text;
}

/* A private assembly called NAME is the files that NAME/NAME.manifest lists. */
static void add_assemblies(const rocload_module *module, rocload_list *dirs)
{
    rocload_analysis *analysis = module->analysis;

    for (const char *at = module->manifest; (at = strstr(at, "name=")) != NULL;) {
        char folder[ROCLOAD_OS_PATH];
        char path[ROCLOAD_OS_PATH];
        const char *name;
        const char *assembly;
        size_t size;

        at += strlen("name=");
        at += *at != '\0'; /* the quote */
        name = rocload_asprintf(analysis, "%.*s", (int)strcspn(at, "\"'/\\"), at);
        rocload_spend(analysis, 1000);
        if (!rocload_path_join(folder, rocload_folder_of(analysis, module->path), name) ||
            !rocload_path_join(path, folder, rocload_asprintf(analysis, "%s.manifest", name)))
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
        const char *local = rocload_asprintf(analysis, "%s.local", module->path);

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
    char folder[ROCLOAD_OS_PATH];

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
    char folder[ROCLOAD_OS_PATH];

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
        for (size_t i = 0; i < analysis->cycle_dirs.count; i++)
            rocload_add_dir(analysis, dirs, rocload_dir_at(&analysis->cycle_dirs, i)->folder,
                            ROCLOAD_VIA_PACKAGE);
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
            rocload_add_dir(analysis, dirs, rocload_asprintf(analysis, "%.*s", (int)length, list),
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

void rocload_add_pe_import_dirs(rocload_module *module, rocload_list *dirs)
{
    const rocload_module *top = module;
    unsigned own_flags = read_own_flags(module);

    for (; top->loader; top = top->loader)
        rocload_spend(module->analysis, 1);
    add_redirections(module, dirs);
    if (own_flags)
        add_flagged_dirs(module, own_flags, dirs);
    else if (top == module->analysis->program)
        add_standard_dirs(module->analysis, dirs, 1);
    else /* as the runtime asks, and Python */
        add_flagged_dirs(top, SEARCH_DLL_LOAD_DIR | SEARCH_DEFAULT_DIRS, dirs);
}

void rocload_add_pe_deferred_dirs(rocload_module *module, rocload_list *dirs)
{
    if (module->analysis->program)
        add_redirections(module->analysis->program, dirs);
    add_standard_dirs(module->analysis, dirs, 0);
}
