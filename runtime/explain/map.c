/* Mapping modules and their imports, breadth first, as the loaders do. */
#include "internal.h"

#include <string.h>

void rocload_map(rocload_module *module, const rocload_module *parent)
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
    rocload_append(analysis, &analysis->mapped, module);
    /* A DLL in System32 is Windows' business, or a driver's. */
    if (module->via != ROCLOAD_VIA_LOADED)
        module->is_checked |= analysis->format == ROCLOAD_PE
                                  ? module->via != ROCLOAD_VIA_SYSTEM
                                  : !rocload_is_system(ROCLOAD_ELF, module->name);
    if (module->is_consumer)
        return;
    rocload_verify_file(module);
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
    rocload_via via;

    /* A program's own folder is its own choice. A DLL on PATH is put there to be found. */
    if (module->via == ROCLOAD_VIA_APPLICATION && module->is_from_start)
        return;
    for (size_t i = 0; i < dirs->count; i++)
        if (rocload_dir_at(dirs, i)->via < ROCLOAD_VIA_ENVIRONMENT ||
            (rocload_dir_at(dirs, i)->via == ROCLOAD_VIA_PATH_VARIABLE &&
             module->via == ROCLOAD_VIA_SYSTEM))
            rocload_append(analysis, &own, dirs->items[i]);
    meant = rocload_search(analysis, &own, name, &via);
    if (!meant && analysis->root && (path = rocload_find_in_tree(analysis, name)) != NULL)
        meant = rocload_open_module(analysis, path);
    if (!meant || meant == module || meant->fault)
        return;
    module->other_copy = meant->path;
    if (rocload_is_common(analysis->format, name)) /* harmless, unless a symbol is missing */
        return;
    finding =
        rocload_add_finding(analysis, rocload_shadow_finding(module), module,
                            rocload_asprintf(analysis, "%s is shadowed: another copy wins (%s)",
                                             name, rocload_via_words(analysis, module->via)));
    finding->importer = importer;
    finding->other_path = meant->path;
}

static rocload_module *import_by_path(rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    /* Only a path from $ORIGIN means the same file on another machine. */
    const char *path = analysis->gate && name[0] != '$'
                           ? NULL
                           : rocload_expand(analysis, importer, name, strlen(name));
    rocload_module *module = path && rocload_os_probe(path) != ROCLOAD_OS_ABSENT
                                 ? rocload_open_module(analysis, path)
                                 : rocload_new_module(analysis, name, ROCLOAD_BROKEN);

    if (!module->is_mapped && module->via != ROCLOAD_VIA_LOADED)
        module->loader = importer;
    rocload_map(module, importer);
    if (!module->path || (name[0] != '/' && name[0] != '$'))
        rocload_report_path_import(module, name, importer);
    return module;
}

static int is_other_libc(const rocload_analysis *analysis, const char *name)
{
    if (!(analysis->native || analysis->glibc.version) || analysis->format != ROCLOAD_ELF)
        return 0;
    return rocload_host_is_musl()
               ? strcmp(name, "libc.so.6") == 0
               : strcmp(name, "libc.so") == 0 || rocload_match("libc.musl-*", name, 0);
}

static rocload_module *import_other_libc(rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    rocload_module *module = rocload_new_module(analysis, name, ROCLOAD_BROKEN);
    int is_musl = rocload_host_is_musl();

    rocload_map(module, importer);
    rocload_add_finding(analysis, ROCLOAD_FINDING_OTHER_LIBC, module,
                        rocload_asprintf(analysis, "%s is %s's C library, and this machine has %s",
                                         name, is_musl ? "glibc" : "musl",
                                         is_musl ? "musl" : "glibc"));
    return module;
}

/* Unless it is a known DLL, a file of a system DLL's name wins if it comes before System32. */
static int has_stand_in(rocload_module *importer, const char *name)
{
    const rocload_list *dirs = rocload_import_dirs(importer);
    rocload_list earlier = *dirs;
    const rocload_module *found;
    rocload_via via;

    earlier.count = 0;
    while (earlier.count < dirs->count &&
           rocload_dir_at(dirs, earlier.count)->via < ROCLOAD_VIA_WORKING)
        earlier.count++;
    found = rocload_search(importer->analysis, &earlier, name, &via);
    return found && !found->is_passed_over;
}

static int is_assumed_present(rocload_module *importer, const char *name)
{
    const rocload_analysis *analysis = importer->analysis;
    const rocload_gate *gate = analysis->gate;

    if (analysis->format == ROCLOAD_PE && rocload_is_system(ROCLOAD_PE, name))
        return !importer->is_checked || rocload_is_known_dll(name) || !has_stand_in(importer, name);
    /* A consumer's path from $ORIGIN leads somewhere only once it is installed. */
    if (gate && strchr(name, '/'))
        return importer->is_consumer &&
               (name[0] == '$' || !gate->find_provider(gate->context, rocload_path_name(name), 1));
    if (gate)
        return !gate->find_provider(gate->context, name, importer->is_consumer);
    if (importer->via == ROCLOAD_VIA_LOADED && !importer->is_checked)
        return 1;
    /* Only a native glibc is read, for the sake of its symbol versions. */
    return rocload_is_system(analysis->format, name) &&
           (!analysis->native || rocload_host_is_musl());
}

int rocload_is_provided_unseen(const rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    const rocload_language *language = rocload_language_of_library(name);

    if (language && language == rocload_host_language(importer) &&
        !rocload_is_for_other_version(importer->name, name)) {
        analysis->host = language;
        if (language->shared_build && rocload_match(language->shared_build, name, 0)) {
            rocload_finding *finding = rocload_add_finding(
                analysis, ROCLOAD_FINDING_INTERPRETER_LIBRARY, NULL,
                rocload_asprintf(analysis, "%s is not found, and only some builds of %s load it",
                                 name, language->name));

            finding->name = rocload_asprintf(analysis, "%s", name);
            finding->importer = importer;
        }
        return 1;
    }
    if (analysis->native || analysis->gate)
        return 0;
    return analysis->format == ROCLOAD_ELF
               ? rocload_is_compiler_runtime(ROCLOAD_ELF, name)
               : rocload_is_inbox_dll(name) && !rocload_find_in_tree(analysis, name);
}

static rocload_module *import_by_search(rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    rocload_via via = ROCLOAD_VIA_PATH;
    rocload_module *module = rocload_search(analysis, rocload_import_dirs(importer), name, &via);
    const char *path;

    if (module && !module->is_mapped && module->via != ROCLOAD_VIA_LOADED) {
        module->name = rocload_asprintf(analysis, "%s", name);
        module->via = via;
        module->loader = importer;
    }
    if (module)
        return module;
    if (rocload_is_provided_unseen(importer, name))
        return rocload_new_module(analysis, name, ROCLOAD_ASSUMED);
    module = rocload_new_module(analysis, name, ROCLOAD_BROKEN);
    rocload_map(module, importer);
    path = rocload_report_missing(module, *rocload_import_dirs(importer))->path;
    /* Going on as if a preload had mended that shows what else is wrong. */
    return path ? rocload_open_module(analysis, path) : module;
}

/* A name that looks like glibc's or the compiler's need not be one that this machine has. */
static rocload_module *assume_import(rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    rocload_module *module = rocload_new_module(analysis, name, ROCLOAD_ASSUMED);

    if (!analysis->gate || !analysis->glibc.version || importer->is_consumer ||
        rocload_is_always_loaded(name) ||
        !(rocload_is_system(ROCLOAD_ELF, name) || rocload_is_compiler_runtime(ROCLOAD_ELF, name)))
        return module;
    rocload_map(module, importer);
    if (!rocload_copy_of_assumed(module)) {
        module->state = ROCLOAD_BROKEN;
        rocload_report_missing(module, rocload_deferred_dirs(importer));
    }
    return module;
}

static rocload_module *find_import(rocload_module *importer, const char *name)
{
    if (is_other_libc(importer->analysis, name))
        return import_other_libc(importer, name);
    if (is_assumed_present(importer, name))
        return assume_import(importer, name);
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
    if (module->library && module->state == ROCLOAD_READABLE && importer->is_checked &&
        !has_slash && !rocload_preload_satisfies(analysis->format, module->soname, name)) {
        if (analysis->findings.count == findings)
            rocload_report_soname(ROCLOAD_FINDING_WRONG_SONAME_FOUND, module, name, importer);
        module->loads_alone = 0;
    }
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
        rocload_via via;
        const rocload_module *found =
            rocload_search(analysis, rocload_import_dirs(module), import.name, &via);

        if (found && !found->fault)
            rocload_append(analysis, &module->imports, rocload_map_import(module, import.name));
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
            rocload_append(analysis, &module->imports,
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

        if (module->state == ROCLOAD_ASSUMED)
            rocload_bind_assumed(module);
        else if (rocload_is_newly_loaded(module))
            rocload_verify_version_records(module);
    }
    rocload_bind_static_tls(analysis, first);
    return rocload_bind_elf(loaded, first, lazily);
}

rocload_checkpoint rocload_save(const rocload_analysis *analysis)
{
    rocload_checkpoint checkpoint = {analysis->mapped.count, analysis->aliases.count,
                                     analysis->findings.count};

    return checkpoint;
}

void rocload_restore(rocload_analysis *analysis, rocload_checkpoint checkpoint)
{
    while (analysis->mapped.count > checkpoint.mapped) {
        rocload_module *module = rocload_module_at(&analysis->mapped, --analysis->mapped.count);

        module->is_mapped = module->is_relocated = 0;
        module->has_asked_for_tls = module->is_tls_optional = 0;
        module->static_tls = 0;
        module->loader = NULL;
        module->imports.count = module->dirs.count = module->failed_scope.count = 0;
    }
    analysis->followed = checkpoint.mapped;
    analysis->findings.count = checkpoint.findings;
    rocload_drop_names(analysis, checkpoint.aliases);
}
