/* Telling apart the ways in which a library cannot be had. */
#include "internal.h"

#include <string.h>

static const char *find_near_in(rocload_study *study, const rocload_list *paths, const char *name)
{
    char wanted[ROCLOAD_NAME_MAX];
    char stem[ROCLOAD_NAME_MAX];
    const char *best = NULL;
    unsigned least = 0;

    rocload_stem(name, wanted);
    rocload_spend(study, 20 * paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        const char *other = rocload_path_name(rocload_text_at(paths, i));

        rocload_stem(other, stem);
        if (strcmp(stem, wanted) == 0 && !rocload_same_name(study->format, other, name) &&
            (!best || rocload_distance(name, other) < least)) {
            best = rocload_text_at(paths, i);
            least = rocload_distance(name, other);
        }
    }
    return best;
}

/* A file that differs from `name` only in its version, "lib" or letter case. */
static const char *find_near_name(rocload_study *study, const rocload_list *searched,
                                  const char *name)
{
    const char *best = find_near_in(study, rocload_tree(study), name);

    for (size_t i = 0; !best && i < searched->count; i++) {
        rocload_list paths = {NULL, 0, 0};

        /* For a file of the table, another release in the system's folders would be no help. */
        if (rocload_place_at(searched, i)->via < ROCLOAD_VIA_CACHE)
            rocload_list_libraries(study, rocload_place_at(searched, i)->folder, 0, &paths);
        best = find_near_in(study, &paths, name);
    }
    return best;
}

static void explain_unreachable(const rocload_module *module, rocload_finding *finding)
{
    rocload_study *study = module->study;
    const rocload_module *file = rocload_open_module(study, finding->path);
    const char *folder = rocload_folder_of(study, finding->path);

    finding->kind = "unreachable";
    finding->message =
        rocload_print(study, "%s is in the tree, but not where it is looked for", module->name);
    if (module->via == ROCLOAD_VIA_PACKAGE) {
        finding->fix = "run rocload scan on this tree, which follows files that have moved, and "
                       "generate again";
    } else if (study->format == ROCLOAD_ELF && !file->fault &&
               (!file->soname || strcmp(file->soname, module->name) != 0)) {
        finding->kind = "soname";
        finding->message = rocload_print(
            study, "%s is in the tree, but no preload can stand for it: %s%s", module->name,
            file->soname ? "its SONAME is " : "it has no SONAME", file->soname ? file->soname : "");
        finding->fix = rocload_print(
            study, "relink it with -Wl,-soname,%s, or give its importer a RUNPATH to %s",
            module->name, folder);
    } else if (file->is_top) {
        finding->fix = "it is preloaded too late: run rocload scan, and if that reports an import "
                       "cycle, give its members a RUNPATH to each other";
    } else {
        finding->fix = rocload_print(
            study,
            "preload it (rocload scan adds it to the manifest), or have the loader search %s",
            folder);
    }
}

static void explain_near_name(const rocload_module *module, rocload_finding *finding)
{
    rocload_study *study = module->study;
    const char *other = rocload_path_name(finding->other_path);
    const char *soname = rocload_open_module(study, finding->other_path)->soname;
    int is_unlinked = soname && strcmp(soname, module->name) == 0;

    finding->kind = "near-name";
    finding->message = rocload_print(study, "%s is missing, but %s is there", module->name, other);
    if (is_unlinked)
        rocload_add(study, &finding->notes,
                    "by its SONAME that is the right library, and only a link is missing");
    if (module->via == ROCLOAD_VIA_PACKAGE)
        finding->fix =
            is_unlinked
                ? "reinstall its package, or run rocload scan on this tree and generate again"
                : "the table is for another release: run rocload scan on this tree and generate "
                  "again";
    else
        finding->fix =
            is_unlinked
                ? rocload_print(study, "in that folder, run: ln -s %s %s", other, soname)
                : "its importer was built against another release: install both from the same one";
}

static void explain_absent(const rocload_module *module, rocload_finding *finding)
{
    rocload_study *study = module->study;

    finding->other_path = find_near_name(study, &finding->searched, module->name);
    if (study->format == ROCLOAD_PE && rocload_is_compiler_runtime(ROCLOAD_PE, module->name)) {
        finding->kind = "msvc-runtime";
        finding->message =
            rocload_print(study, "%s %s; it is the MSVC runtime, which is not part of Windows",
                          module->name, study->native ? "is missing" : "is not in these folders");
        finding->fix =
            "install the Microsoft Visual C++ Redistributable, or ship the DLL with its importer";
        finding->is_error &= study->native; /* from another OS, System32 cannot be seen */
    } else if (rocload_match("libomp140*", module->name, 1) ||
               rocload_match("*140d.dll", module->name, 1) ||
               rocload_match("*140_1d.dll", module->name, 1) ||
               rocload_match("ucrtbased.dll", module->name, 1)) {
        finding->kind = "msvc-runtime";
        finding->message =
            rocload_print(study, "%s is missing; it comes only with Visual Studio", module->name);
        finding->fix =
            "rebuild its importer with a release runtime, and with an OpenMP that can be shipped";
    } else if (finding->other_path) {
        explain_near_name(module, finding);
    }
}

static int is_linked_by_program(const rocload_module *module)
{
    const rocload_module *top = module->parent;

    while (top && top->parent)
        top = top->parent;
    return top && top == module->study->program && !module->study->in_process;
}

rocload_finding *rocload_report_missing(rocload_module *module, rocload_list searched)
{
    rocload_study *study = module->study;
    rocload_finding *finding = rocload_report(
        study, "missing", module, rocload_print(study, "%s is missing", module->name),
        study->root ? "install the package that ships it"
                    : "install the package that ships it; --root DIR looks for it in a tree");

    finding->searched = searched;
    finding->path = rocload_find_name(study, rocload_tree(study), module->name);
    if (finding->path && rocload_os_probe(finding->path) == ROCLOAD_OS_ABSENT) {
        rocload_add(study, &finding->notes,
                    rocload_print(study, "%s is a link to nothing", finding->path));
        finding->path = NULL;
    }
    if (finding->path)
        explain_unreachable(module, finding);
    else
        explain_absent(module, finding);
    if (study->variable_changed && module->via != ROCLOAD_VIA_PACKAGE)
        rocload_add(study, &finding->notes,
                    "LD_LIBRARY_PATH has changed, but the loader keeps the value that the process "
                    "started with");
    if (is_linked_by_program(module) && finding->is_error) {
        rocload_add(study, &finding->notes, ROCLOAD_TOO_EARLY_NOTE);
        finding->kind = finding->path ? "too-early" : finding->kind;
        if (finding->path)
            finding->fix = study->format == ROCLOAD_ELF
                               ? "give the program a RUNPATH, or move that code into a library "
                                 "opened after the preload"
                               : "link the program with /DELAYLOAD, or move that code into a DLL "
                                 "loaded after the preload";
    }
    return finding;
}

void rocload_report_unusable(const rocload_module *module)
{
    static const char *const fixes[][2] = {
        {"a Git LFS*", "run git lfs pull"},
        {"a linker script*", "name the versioned file that the script stands for"},
        {"a symlink*",
         "unpack or check out again with symbolic links on, or copy the target over it"},
        {"for another machine*", "install the build for this machine"},
        {"built for another OS*", "install the build for Linux"},
        {"unreadable*", "check the path and its permissions"},
        {"a program*", "link it with -shared"},
        {"marked*", "relink it without -z nodlopen"},
        {"*not a*library*", "check that this is the file you mean, and if so install it again"},
        {"*", "install it again: the copy is damaged or incomplete"}};
    size_t i = 0;

    while (!rocload_match(fixes[i][0], module->fault, 0))
        i++;
    rocload_report(module->study, module->fault_kind, module,
                   rocload_print(module->study, "%s is %s", module->name, module->fault),
                   fixes[i][1]);
}

void rocload_report_slash(const rocload_module *module, const char *name,
                          const rocload_module *importer)
{
    rocload_study *study = module->study;
    const char *base = rocload_path_name(name);
    int relative = name[0] != '/';
    rocload_finding *finding = rocload_report(
        study, relative ? "working-directory" : "missing", module,
        rocload_print(study, "%s needs %s, a path %s", importer->name, name,
                      relative ? "that depends on the working directory" : "that does not exist"),
        rocload_print(study,
                      "give %s a SONAME and relink %s, or run: patchelf --replace-needed %s %s %s",
                      base, importer->name, name, base, importer->name));

    finding->name = rocload_print(study, "%s", name);
    finding->importer = importer;
    if (module->path) {
        finding->is_error = 0;
        rocload_add(study, &finding->notes,
                    "it is found from this working directory, but not from others");
    } else {
        finding->path = rocload_find_name(study, rocload_tree(study), base);
    }
}

void rocload_report_musl(rocload_study *study, const rocload_module *module)
{
    if (module)
        rocload_report(study, "musl", module,
                       rocload_print(study, "%s is %s's C library, and this machine has %s",
                                     module->name, rocload_host_is_musl() ? "glibc" : "musl",
                                     rocload_host_is_musl() ? "musl" : "glibc"),
                       "install the build for this C library; ROCm is built for glibc only");
    else
        rocload_report(
            study, "musl", NULL,
            "this process uses musl, whose loader never matches a preloaded library by name",
            "use a glibc system, which ROCm needs in any case");
}
