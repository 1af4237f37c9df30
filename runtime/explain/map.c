/* Mapping modules and their imports, breadth first, and refusing what the loaders would. */
#include "internal.h"

#include <string.h>

/* The loader's reasons to refuse a file that it has found and could read */

/* AddressSanitizer's initialiser ends a process that did not load it first. */
static int is_late_sanitizer(const rocload_module *module)
{
    const char *name = module->soname ? module->soname : "";

    return !module->analysis->is_starting && module->analysis->checks_asan_order &&
           (rocload_match("libasan.so.*", name, 0) || rocload_match("libclang_rt.asan*", name, 0));
}

static void verify_elf(rocload_module *module)
{
    enum { USUAL_GLIBC = 236, USUAL_PAGE_SIZE = 4096 };
    rocload_analysis *analysis = module->analysis;
    const rocload_glibc *glibc = &analysis->glibc;
    const char *words =
        rocload_elf_verify(&module->binary, glibc->version ? glibc->version : (unsigned)USUAL_GLIBC,
                           glibc->version ? glibc->page_size : (uint64_t)USUAL_PAGE_SIZE);

    if (words)
        rocload_refuse(module, ROCLOAD_FINDING_MALFORMED,
                       rocload_asprintf(analysis->work, "not a valid library: %s", words));
    else if (module->demands.no_open && !analysis->is_starting)
        rocload_refuse(module, ROCLOAD_FINDING_NO_DLOPEN, "marked so that dlopen refuses it");
    else if (glibc->checks_isa_level && module->demands.isa_level > glibc->isa_level)
        rocload_refuse(module, ROCLOAD_FINDING_NEWER_PROCESSOR,
                       rocload_asprintf(analysis->work,
                                        "built for x86-64-v%u, and this processor is x86-64-v%u",
                                        module->demands.isa_level, glibc->isa_level));
    else if (analysis->native && rocload_host_is_noexec(module->path))
        rocload_refuse(module, ROCLOAD_FINDING_NOEXEC_MOUNT,
                       "on a file system that is mounted noexec");
    else if (is_late_sanitizer(module))
        rocload_refuse(
            module, ROCLOAD_FINDING_LATE_SANITIZER,
            "AddressSanitizer's runtime, which ends a process that has not started with it");
}

static void verify_pe(rocload_module *module)
{
    const char *words = rocload_pe_verify(&module->binary);

    if (words)
        rocload_refuse(module, ROCLOAD_FINDING_DAMAGED,
                       rocload_asprintf(module->analysis->work, "damaged: %s", words));
}

/* From 2.41 on, glibc makes the stack executable only as a process starts. */
static void check_stack(const rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    int is_refused =
        analysis->stack_rule == ROCLOAD_STACK_NEVER || analysis->glibc.has_stack_tunable;

    if (analysis->is_starting && analysis->stack_rule != ROCLOAD_STACK_NEVER)
        analysis->is_stack_executable = 1;
    if (analysis->is_stack_executable || analysis->stack_rule == ROCLOAD_STACK_ALWAYS)
        return;
    rocload_report_on(module,
                      is_refused ? ROCLOAD_FINDING_STACK_REFUSED : ROCLOAD_FINDING_STACK_ALLOWED,
                      "%s wants an executable stack, which %s", module->name,
                      is_refused ? "this system refuses" : "glibc 2.41 and later refuse");
}

/* Reports what is wrong with the file itself, which may make it BROKEN. */
static void verify_file(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    int is_elf = module->state == ROCLOAD_READABLE && analysis->format == ROCLOAD_ELF;
    int wants_stack = is_elf && module->demands.executable_stack;

    if (module->via == ROCLOAD_VIA_LOADED) {
        analysis->is_stack_executable |= wants_stack && analysis->is_starting;
        return;
    }
    /* A DLL may import from its host program, but nothing can load one. */
    if (module->state == ROCLOAD_READABLE && module->binary.image.program &&
        module != analysis->program && (is_elf || module->is_by_path))
        rocload_set_fault(module, ROCLOAD_FAULT_PROGRAM);
    else if (module->state == ROCLOAD_READABLE && module->is_checked)
        (is_elf ? verify_elf : verify_pe)(module);
    if (module->fault)
        rocload_report_unusable(module);
    else if (wants_stack)
        check_stack(module);
}

/* A version record finds its library by a name that was asked for, which a SONAME alone is not. */
static int is_asked_for(rocload_module *module, const char *name)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_module *named = rocload_find_module(analysis, name);

    if (rocload_is_always_loaded(name) || (analysis->in_process && rocload_os_is_imported(name)))
        return 1;
    if (analysis->tool && strcmp(name, "libm.so.6") == 0 && analysis->tool->is_extension(module))
        return 1;
    if (named && named->is_preloaded_by_name && !analysis->plan)
        return 1;
    ROCLOAD_FOR_EACH (rocload_module *, other, analysis->mapped)
        if (other->state == ROCLOAD_READABLE && rocload_elf_imports(&other->binary, name))
            return 1;
    return 0;
}

/* For an ELF module whose imports are all mapped. */
static void verify_version_records(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    char name[ROCLOAD_NAME_MAX];

    for (uint64_t cursor = 0;
         rocload_elf_next_versioned(&module->binary, &cursor, name, sizeof name);) {
        rocload_spend(analysis->work, analysis->mapped.count);
        if (!rocload_elf_imports(&module->binary, name) && !is_asked_for(module, name))
            rocload_report_on(module, ROCLOAD_FINDING_UNIMPORTED_VERSIONS,
                              "%s wants symbol versions of %s, which it does not import; "
                              "the loader would end the process",
                              module->name, name);
    }
}

/* Mapping */

void rocload_map(rocload_module *module, rocload_module *parent)
{
    rocload_analysis *analysis = module->analysis;

    if (module->is_mapped)
        return;
    module->is_mapped = 1;
    module->is_from_start = analysis->is_starting;
    if (!module->is_by_path) {
        module->parent = parent;
        module->may_fail = parent && parent->may_fail;
    }
    rocload_append(analysis->work, &analysis->mapped, module);
    /* A DLL in System32 is Windows' business, or a driver's. */
    if (module->via != ROCLOAD_VIA_LOADED)
        module->is_checked |= analysis->format == ROCLOAD_PE
                                  ? module->via != ROCLOAD_VIA_SYSTEM
                                  : !rocload_is_system(ROCLOAD_ELF, module->name);
    if (module->is_consumer)
        return;
    verify_file(module);
    if (module->soname && module->state == ROCLOAD_READABLE)
        rocload_add_name(analysis, module->soname, module);
}

void rocload_map_by_path(rocload_module *module)
{
    module->is_by_path = 1;
    rocload_map(module, NULL);
    /* Windows matches a loaded DLL by its file's name, and glibc by the SONAME alone. What is
     * broken gets its name too, so that its importers do not report it again. */
    if (module->analysis->format == ROCLOAD_PE || module->state == ROCLOAD_BROKEN)
        rocload_add_name(module->analysis, module->name, module);
}

/* Looks for the file that the importer was meant to get, when it gets one of the machine's. */
static void check_shadow(rocload_module *importer, rocload_module *module, const char *name)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_list *dirs = rocload_import_dirs(importer);
    rocload_list own = {NULL, 0, 0};
    const rocload_module *meant;
    const char *path;
    rocload_finding *finding;

    /* A program's own folder is its own choice. A DLL on PATH is put there to be found. */
    if (module->via == ROCLOAD_VIA_APPLICATION && module->is_from_start)
        return;
    for (size_t i = 0; i < dirs->count; i++)
        if (rocload_dir_at(dirs, i)->via < ROCLOAD_VIA_ENVIRONMENT ||
            (rocload_dir_at(dirs, i)->via == ROCLOAD_VIA_PATH_VARIABLE &&
             module->via == ROCLOAD_VIA_SYSTEM))
            rocload_append(analysis->work, &own, dirs->items[i]);
    meant = rocload_search(analysis, &own, name, NULL);
    if (!meant && analysis->root && (path = rocload_find_in_tree(analysis, name)) != NULL)
        meant = rocload_open_module(analysis, path);
    if (!meant || meant == module || (meant->fault && meant->fault_id != ROCLOAD_FINDING_DAMAGED))
        return;
    if (!meant->fault)
        module->other_copy = meant->path;
    /* Another copy of a common library is harmless, unless a symbol is missing. */
    if (!meant->fault && rocload_is_common(analysis->format, name))
        return;
    finding = rocload_report_on(module, rocload_shadow_finding(module),
                                "%s is shadowed: another copy wins (%s)", name,
                                rocload_via_words(analysis, module->via));
    finding->importer = importer;
    finding->other_path = meant->path;
    if (meant->fault) {
        rocload_add_note(finding, "the other copy is %s", meant->fault);
        finding->advice_from = rocload_type_of(meant->fault_id);
    }
}

/* A DT_NEEDED with a slash, which may have been found. */
static void report_path_import(const rocload_module *module, const char *name,
                               const rocload_module *importer)
{
    rocload_analysis *analysis = module->analysis;
    rocload_finding_id id = ROCLOAD_FINDING_ABSOLUTE_IMPORT;
    const char *what = analysis->check_mode && name[0] == '/' ? "is absolute" : "does not exist";
    rocload_finding *finding;

    if (name[0] != '/' && name[0] != '$') {
        id = module->path ? ROCLOAD_FINDING_RELATIVE_IMPORT_FOUND : ROCLOAD_FINDING_RELATIVE_IMPORT;
        what = "depends on the working directory";
    }
    finding =
        rocload_report_on(module, id, "%s needs %s, a path that %s", importer->name, name, what);
    finding->name = rocload_strdup(analysis->work, name);
    finding->importer = importer;
    if (module->path)
        rocload_add_note(finding, "it is found from this working directory, but not from others");
    else
        finding->path = rocload_find_in_tree(analysis, rocload_path_name(name));
}

static rocload_module *import_by_path(rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    /* Only a path from $ORIGIN means the same file on another machine. */
    const char *path = analysis->check_mode && name[0] != '$'
                           ? NULL
                           : rocload_expand(analysis, importer, name, strlen(name));
    rocload_module *module = path && rocload_os_probe(path) != ROCLOAD_OS_ABSENT
                                 ? rocload_open_module(analysis, path)
                                 : rocload_new_module(analysis, name, ROCLOAD_BROKEN);

    if (!module->is_mapped && module->via != ROCLOAD_VIA_LOADED)
        module->loader = importer;
    rocload_map(module, importer);
    if (!module->path || (name[0] != '/' && name[0] != '$'))
        report_path_import(module, name, importer);
    return module;
}

static int is_other_libc(const rocload_analysis *analysis, const char *name)
{
    if (!(analysis->native || analysis->glibc.version) || analysis->format != ROCLOAD_ELF)
        return 0;
    return ROCLOAD_HOST_MUSL
               ? strcmp(name, "libc.so.6") == 0
               : strcmp(name, "libc.so") == 0 || rocload_match("libc.musl-*", name, 0);
}

static rocload_module *import_other_libc(rocload_module *importer, const char *name)
{
    rocload_module *module = rocload_new_module(importer->analysis, name, ROCLOAD_BROKEN);

    rocload_map(module, importer);
    rocload_report_on(module, ROCLOAD_FINDING_OTHER_LIBC,
                      "%s is %s's C library, and this machine has %s", name,
                      ROCLOAD_HOST_MUSL ? "glibc" : "musl", ROCLOAD_HOST_MUSL ? "musl" : "glibc");
    return module;
}

/* Unless it is a known DLL, a file of a system DLL's name wins if it comes before System32. */
static int has_stand_in(rocload_module *importer, const char *name)
{
    const rocload_list *dirs = rocload_import_dirs(importer);
    rocload_list earlier = *dirs;
    const rocload_module *found;

    earlier.count = 0;
    while (earlier.count < dirs->count &&
           rocload_dir_at(dirs, earlier.count)->via < ROCLOAD_VIA_WORKING)
        earlier.count++;
    found = rocload_search(importer->analysis, &earlier, name, NULL);
    return found && !found->is_passed_over;
}

static rocload_module *import_by_search(rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    rocload_via via = ROCLOAD_VIA_PATH;
    rocload_module *module = rocload_search(analysis, rocload_import_dirs(importer), name, &via);
    const char *path;

    if (module && !module->is_mapped && module->via != ROCLOAD_VIA_LOADED) {
        module->name = rocload_strdup(analysis->work, name);
        module->via = via;
        module->loader = importer;
    }
    if (module)
        return module;
    if (analysis->tool && analysis->tool->is_provided_unseen(importer, name))
        return rocload_new_module(analysis, name, ROCLOAD_ASSUMED);
    module = rocload_new_module(analysis, name, ROCLOAD_BROKEN);
    rocload_map(module, importer);
    path = rocload_report_missing(module, *rocload_import_dirs(importer))->path;
    /* Going on as if a preload had supplied it shows what else is wrong. */
    return path ? rocload_open_module(analysis, path) : module;
}

/* Only a native glibc is read, for the sake of its symbol versions. */
static int is_assumed_present(rocload_module *importer, const char *name)
{
    const rocload_analysis *analysis = importer->analysis;

    if (analysis->format == ROCLOAD_PE && rocload_is_system(ROCLOAD_PE, name))
        return !importer->is_checked || rocload_is_known_dll(name) || !has_stand_in(importer, name);
    if (importer->via == ROCLOAD_VIA_LOADED && !importer->is_checked)
        return 1;
    return !analysis->check_mode && rocload_is_system(analysis->format, name) &&
           (!analysis->native || ROCLOAD_HOST_MUSL);
}

static rocload_module *find_import(rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    rocload_module *assumed;

    if (is_other_libc(analysis, name))
        return import_other_libc(importer, name);
    if (is_assumed_present(importer, name))
        return rocload_new_module(analysis, name, ROCLOAD_ASSUMED);
    if (analysis->check_mode && (assumed = analysis->tool->assume_import(importer, name)) != NULL)
        return assumed;
    return strchr(name, '/') ? import_by_path(importer, name) : import_by_search(importer, name);
}

rocload_module *rocload_map_import(rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    int has_slash = strchr(name, '/') != NULL;
    rocload_module *module = has_slash ? NULL : rocload_find_module(analysis, name);
    size_t findings = analysis->findings.count;

    if (!module)
        module = find_import(importer, name);
    /* A search has found it, this importer's or an earlier one's, and not the preload. */
    if (module->step && module->state == ROCLOAD_READABLE && importer->is_checked && !has_slash &&
        !rocload_preload_satisfies(analysis->format, module->soname, name) &&
        analysis->findings.count == findings)
        rocload_report_soname(ROCLOAD_FINDING_WRONG_SONAME_FOUND, module, name, importer);
    /* What a loaded module was given is not known, and says nothing of what the next will get. */
    if (!has_slash && (importer->is_checked || module->state != ROCLOAD_ASSUMED))
        rocload_add_name(analysis, name, module);
    rocload_map(module, importer);
    if (importer->is_checked && module->state == ROCLOAD_READABLE && !module->other_copy &&
        module->via >= ROCLOAD_VIA_ENVIRONMENT && !module->is_by_path &&
        !rocload_is_system(analysis->format, name))
        check_shadow(importer, module, name);
    return module;
}

/* An auxiliary filter is loaded if it can be found. */
static void map_auxiliaries(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    rocload_import import;

    import.kind = ROCLOAD_AUXILIARY;
    for (import.cursor = 0; rocload_elf_next_import(&module->binary, &import);) {
        const rocload_module *found =
            rocload_search(analysis, rocload_import_dirs(module), import.name, NULL);

        if (found && !found->fault)
            rocload_append(analysis->work, &module->imports,
                           rocload_map_import(module, import.name));
    }
}

void rocload_map_imports(rocload_analysis *analysis)
{
    while (analysis->followed < analysis->mapped.count) {
        rocload_module *module = rocload_module_at(&analysis->mapped, analysis->followed++);
        rocload_import import;

        /* An ELF symbol may come from anywhere below; a PE import names its DLL. What a program has
         * loaded as it started is followed only to mark it so. */
        if (module->state != ROCLOAD_READABLE ||
            (!module->is_checked && analysis->format == ROCLOAD_PE &&
             !(analysis->is_starting && module->via == ROCLOAD_VIA_LOADED)))
            continue;
        memset(&import, 0, sizeof import);
        while (rocload_binary_next_import(&module->binary, &import) &&
               import.kind == ROCLOAD_NEEDED) {
            const char *name = import.name;

            /* One with a slash is expanded as a path is. */
            if (analysis->format == ROCLOAD_ELF && strchr(name, '$') && !strchr(name, '/'))
                name = rocload_expand(analysis, module, name, strlen(name));
            rocload_append(analysis->work, &module->imports,
                           rocload_map_import(module, name ? name : import.name));
        }
        if (analysis->format == ROCLOAD_ELF)
            map_auxiliaries(module);
    }
}

int rocload_is_newly_loaded(const rocload_module *module)
{
    return module->is_checked && module->state == ROCLOAD_READABLE && !module->is_consumer &&
           module->via != ROCLOAD_VIA_LOADED;
}

int rocload_complete_load(rocload_module *loaded, size_t first, int lazily)
{
    rocload_analysis *analysis = loaded->analysis;

    rocload_map_imports(analysis);
    if (analysis->format != ROCLOAD_ELF)
        return 1;
    for (size_t i = first; i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);

        if (module->state == ROCLOAD_ASSUMED && analysis->check_mode)
            analysis->tool->bind_assumed(module);
        else if (rocload_is_newly_loaded(module))
            verify_version_records(module);
    }
    return rocload_bind_elf(loaded, first, lazily);
}
