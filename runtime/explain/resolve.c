/* Following imports breadth first, as the loaders do. */
#include "internal.h"

#include <string.h>

static void refuse(rocload_module *module, const char *fault)
{
    module->standing = ROCLOAD_BROKEN;
    module->fault = fault;
}

static void check_stack(const rocload_module *module)
{
    rocload_study *study = module->study;
    int refused = study->stack_refused || rocload_host_refuses_executable_stack();
    rocload_finding *finding = rocload_report(
        study, "executable-stack", module,
        rocload_print(study, "%s wants an executable stack, which %s", module->name,
                      refused ? "this system refuses" : "glibc 2.41 and later refuse"),
        "relink it with -Wl,-z,noexecstack, or use --clear-execstack of patchelf 0.18");

    finding->is_error &= refused;
}

/* Reports what is wrong with the file itself. */
static void check_file(rocload_module *module)
{
    rocload_study *study = module->study;
    int is_elf_library = module->standing == ROCLOAD_READABLE && study->format == ROCLOAD_ELF &&
                         module != study->program;

    /* A DLL may import from its host program, but nothing can load one. */
    if (module->standing == ROCLOAD_READABLE && module->binary.image.program &&
        module != study->program && (is_elf_library || module->is_top))
        refuse(module, "a program, not a library");
    else if (is_elf_library && module->binary.elf.no_open && module->parent != study->program)
        refuse(module, "marked so that dlopen refuses it");
    if (module->fault)
        rocload_report_unusable(module);
    else if (is_elf_library && module->binary.elf.executable_stack)
        check_stack(module);
}

void rocload_reach(rocload_module *module, const rocload_module *parent)
{
    rocload_study *study = module->study;

    if (module->reached)
        return;
    module->reached = 1;
    if (!module->is_top) {
        module->parent = parent;
        module->lenient = parent && parent->lenient;
    }
    rocload_add(study, &study->queue, module);
    if (module->via == ROCLOAD_VIA_LOADED)
        return;
    /* A DLL in System32 is Windows' business, or a driver's. */
    module->judged = !rocload_is_system(study->format, module->name) &&
                     !(study->format == ROCLOAD_PE && module->via == ROCLOAD_VIA_SYSTEM);
    if (module->is_consumer)
        return;
    check_file(module);
    if (module->soname && module->standing == ROCLOAD_READABLE)
        rocload_bind(study, module->soname, module);
}

void rocload_load_top(rocload_module *module)
{
    rocload_study *study = module->study;

    module->is_top = 1;
    rocload_reach(module, NULL);
    /* Windows matches a loaded DLL by its file's name, and glibc by the SONAME alone. What is
     * broken is bound too, so that its importers do not report it again. */
    if (study->format == ROCLOAD_PE || module->standing == ROCLOAD_BROKEN)
        rocload_bind(study, module->name, module);
    module->judged |= module->standing == ROCLOAD_READABLE && !module->rival;
}

/* Looks for the file that the importer was meant to get, when it gets one of the machine's. */
static void check_shadow(rocload_module *importer, rocload_module *module, const char *name)
{
    rocload_study *study = module->study;
    const rocload_list *places = rocload_import_places(importer);
    rocload_list own = {NULL, 0, 0};
    const rocload_module *rival;
    rocload_finding *finding;
    rocload_via via;

    for (size_t i = 0; i < places->count; i++)
        if (rocload_place_at(places, i)->via < ROCLOAD_VIA_ENVIRONMENT)
            rocload_add(study, &own, places->items[i]);
    rival = rocload_search(study, &own, name, &via);
    if (!rival && study->root && rocload_find_name(study, rocload_tree(study), name))
        rival = rocload_open_module(study, rocload_find_name(study, rocload_tree(study), name));
    if (!rival || rival == module || rival->fault)
        return;
    module->rival = rival->path;
    if (rocload_is_common(study->format, name)) /* usual, and harmless unless a symbol is missing */
        return;
    finding = rocload_report(
        study, "shadowed", module,
        rocload_print(study, "%s is shadowed: another copy wins (%s)", name,
                      rocload_via_words(study, module->via)),
        "preload the copy that you mean before anything loads the other, or remove the other");
    finding->is_error = 0;
    finding->importer = importer;
    finding->other_path = rival->path;
}

static rocload_module *import_by_path(rocload_module *importer, const char *name)
{
    rocload_study *study = importer->study;
    const char *path = rocload_expand(study, importer, name, strlen(name));
    rocload_module *module = path && rocload_os_probe(path) != ROCLOAD_OS_ABSENT
                                 ? rocload_open_module(study, path)
                                 : rocload_new_module(study, name, ROCLOAD_BROKEN);

    if (!module->reached && module->via != ROCLOAD_VIA_LOADED)
        module->loader = importer;
    rocload_reach(module, importer);
    if (!module->path || (name[0] != '/' && name[0] != '$'))
        rocload_report_slash(module, name, importer);
    return module;
}

static int is_other_libc(const rocload_study *study, const char *name)
{
    if (!study->native || study->format != ROCLOAD_ELF)
        return 0;
    return rocload_host_is_musl()
               ? strcmp(name, "libc.so.6") == 0
               : strcmp(name, "libc.so") == 0 || rocload_match("libc.musl-*", name, 0);
}

/* Only a native glibc is read, for the sake of its symbol versions. */
static int is_taken_on_trust(const rocload_module *importer, const char *name)
{
    const rocload_study *study = importer->study;

    if (study->sealed || (importer->via == ROCLOAD_VIA_LOADED && !importer->judged))
        return 1;
    return rocload_is_system(study->format, name) &&
           (study->format == ROCLOAD_PE || !study->native || rocload_host_is_musl());
}

static rocload_module *import_by_search(rocload_module *importer, const char *name)
{
    rocload_study *study = importer->study;
    rocload_via via = ROCLOAD_VIA_PATH;
    rocload_module *module = rocload_search(study, rocload_import_places(importer), name, &via);
    const char *path;

    if (module && !module->reached && module->via != ROCLOAD_VIA_LOADED) {
        module->name = rocload_print(study, "%s", name);
        module->via = via;
        module->loader = importer;
    }
    if (module)
        return module;
    if (!study->native && study->format == ROCLOAD_ELF &&
        rocload_is_compiler_runtime(ROCLOAD_ELF, name))
        return rocload_new_module(study, name, ROCLOAD_ASSUMED);
    module = rocload_new_module(study, name, ROCLOAD_BROKEN);
    rocload_reach(module, importer);
    path = rocload_report_missing(module, *rocload_import_places(importer))->path;
    /* Going on as if a preload had mended that shows what else is wrong. */
    return path ? rocload_open_module(study, path) : module;
}

rocload_module *rocload_import(rocload_module *importer, const char *name)
{
    rocload_study *study = importer->study;
    int has_slash = strchr(name, '/') != NULL;
    rocload_module *module = has_slash ? NULL : rocload_known(study, name);

    if (!module && is_other_libc(study, name)) {
        module = rocload_new_module(study, name, ROCLOAD_BROKEN);
        rocload_reach(module, importer);
        rocload_report_musl(study, module);
    } else if (!module && is_taken_on_trust(importer, name)) {
        module = rocload_new_module(study, name, ROCLOAD_ASSUMED);
    } else if (!module) {
        module = has_slash ? import_by_path(importer, name) : import_by_search(importer, name);
    }
    /* What a loaded module was given is not known, and says nothing of what the next will get. */
    if (!has_slash && (importer->judged || module->standing != ROCLOAD_ASSUMED))
        rocload_bind(study, name, module);
    rocload_reach(module, importer);
    if (importer->judged && module->standing == ROCLOAD_READABLE && !module->rival &&
        module->via >= ROCLOAD_VIA_ENVIRONMENT && !module->is_top &&
        !rocload_is_system(study->format, name))
        check_shadow(importer, module, name);
    return module;
}

static void resolve_module(rocload_module *module)
{
    rocload_study *study = module->study;
    rocload_link link;

    memset(&link, 0, sizeof link);
    while (rocload_binary_next_link(&module->binary, &link) && link.kind == ROCLOAD_NEEDED) {
        rocload_module *need = rocload_import(module, link.name);

        rocload_add(study, &module->needs, need);
        if (!module->is_consumer)
            rocload_add(study, &need->users, module);
    }
}

void rocload_resolve(rocload_study *study)
{
    while (study->resolved < study->queue.count) {
        rocload_module *module = rocload_module_at(&study->queue, study->resolved++);

        /* An ELF symbol may come from anywhere below; a PE import names its DLL. */
        if (module->standing == ROCLOAD_READABLE &&
            (module->judged || study->format == ROCLOAD_ELF))
            resolve_module(module);
    }
}
