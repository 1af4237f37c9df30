/* The study of a call: its preload list is played again, on top of what the process holds now. */
#include "internal.h"
#include "request.h"
#include "rocload_explain.h"

#include <string.h>

struct retrace {
    rocload_study *study;
    const rocload_error *error;
    rocload_request request;
    rocload_error scratch;  /* holds the root and the family for `request` */
    rocload_module **steps; /* by library; NULL for one that plays no part */
};

struct loaded_paths {
    rocload_study *study;
    rocload_list paths;
};

static void collect_loaded(void *context, const char *path)
{
    struct loaded_paths *loaded = (struct loaded_paths *)context;

    rocload_collect(loaded->study, &loaded->paths, path);
}

static rocload_module *open_loaded(rocload_study *study, const char *path)
{
    rocload_module *module = rocload_open_module(study, path);

    module->via = ROCLOAD_VIA_LOADED;
    if (module->fault) { /* it did load, whatever has become of its file */
        module->fault = NULL;
        module->standing = ROCLOAD_ASSUMED;
    }
    return module;
}

static void add_loaded_modules(rocload_study *study)
{
    struct loaded_paths loaded = {study, {NULL, 0, 0}};

    rocload_host_modules(collect_loaded, &loaded);
    for (size_t i = 0; i < loaded.paths.count; i++) {
        rocload_module *module = open_loaded(study, rocload_text_at(&loaded.paths, i));

        if (module->soname || study->format == ROCLOAD_PE)
            rocload_bind(study, module->soname ? module->soname : module->name, module);
        if (i == 0 && module->standing == ROCLOAD_READABLE) {
            study->program = module;
            rocload_add(study, &study->globals, module);
        }
    }
}

static int program_links(rocload_study *study, const char *name)
{
    rocload_link link;

    memset(&link, 0, sizeof link);
    while (study->program && rocload_binary_next_link(&study->program->binary, &link))
        if (link.kind == ROCLOAD_NEEDED && rocload_same_name(study->format, link.name, name))
            return 1;
    return 0;
}

static unsigned marks_of(const struct retrace *retrace, const rocload_library *library)
{
    return retrace->request.marks[library - retrace->request.libraries];
}

static rocload_status locate_step(struct retrace *retrace, const rocload_library *library)
{
    rocload_take(&retrace->request, (unsigned)(library - retrace->request.libraries));
    return rocload_locate(&retrace->request);
}

/* The module that a step stands for: its own file, a copy that is loaded, or a missing one. */
static rocload_module *open_step(struct retrace *retrace, const rocload_library *library,
                                 const rocload_module *user)
{
    rocload_study *study = retrace->study;
    rocload_request *request = &retrace->request;
    rocload_module *module;

    if (!library->file)
        return rocload_new_module(study, library->name, ROCLOAD_ASSUMED);
    if (locate_step(retrace, library) != ROCLOAD_OK) {
        module = rocload_new_module(study, library->file, ROCLOAD_BROKEN);
        module->via = ROCLOAD_VIA_PACKAGE;
    } else if (rocload_find_copy(request) == ROCLOAD_OS_OTHER_FILE) {
        module = open_loaded(study, request->loaded);
        module->rival = rocload_print(study, "%s", request->path);
    } else {
        module = rocload_open_module(study, request->path);
    }
    if (!module->is_top) /* two entries may be links to one file */
        module->parent = user;
    module->is_top = 1;
    module->name = library->file;
    module->lenient = !(marks_of(retrace, library) & ROCLOAD_VITAL);
    return module;
}

/* Breadth first from the target, so that each chain is a shortest one. */
static void open_steps(struct retrace *retrace)
{
    const rocload_table *table = retrace->request.table;
    const rocload_library *target = retrace->request.target;
    rocload_list queue = {NULL, 0, 0};

    retrace->steps[target - table->libraries] = open_step(retrace, target, NULL);
    rocload_add(retrace->study, &queue, target);
    for (size_t i = 0; i < queue.count; i++) {
        const rocload_library *user = (const rocload_library *)queue.items[i];

        if (user->file && !(marks_of(retrace, user) & (ROCLOAD_FOUND | ROCLOAD_REQUIRED)))
            continue;
        for (size_t j = 0; j < user->edge_count; j++) {
            unsigned number = user->edges[j].library;
            const rocload_library *library = &table->libraries[number];
            int may_be_absent =
                ((user->edges[j].flags | library->flags) & ROCLOAD_IS_OPTIONAL) != 0;

            if (retrace->steps[number] ||
                (may_be_absent && !(retrace->request.marks[number] & ROCLOAD_FOUND)))
                continue;
            retrace->steps[number] =
                open_step(retrace, library, retrace->steps[user - table->libraries]);
            rocload_add(retrace->study, &queue, library);
        }
    }
}

static void add_package_place(rocload_study *study, rocload_list *places, const char *folder,
                              const char *inside)
{
    char path[ROCLOAD_OS_PATH];

    if (rocload_path_join(path, folder, inside))
        rocload_add_place(study, places, path, ROCLOAD_VIA_PACKAGE);
}

static void report_absent_step(struct retrace *retrace, const rocload_library *library,
                               rocload_module *module)
{
    rocload_study *study = retrace->study;
    rocload_request *request = &retrace->request;
    const rocload_package *package = library->package;
    int no_package = locate_step(retrace, library) == ROCLOAD_MISSING_PACKAGE;
    rocload_list places = {NULL, 0, 0};
    rocload_finding *finding;

    /* Of a package that is not there at all, only the libraries that something else needs. */
    if (no_package && module->parent && module->parent->standing == ROCLOAD_BROKEN)
        return;
    for (size_t i = 0; no_package && package->directories[i]; i++)
        add_package_place(study, &places, study->root, package->directories[i]);
    if (!no_package)
        add_package_place(study, &places, request->choice.folder,
                          library->directory ? library->directory : request->table->directory);
    if (!no_package && !library->directory)
        add_package_place(study, &places, request->choice.folder, "");
    finding = rocload_report_missing(module, places);
    if (no_package && retrace->request.found == 0)
        rocload_add(
            study, &finding->notes,
            "if it is installed elsewhere, set ROCLOAD_ROOT or options.root to that folder");
    if (strcmp(finding->kind, "missing") != 0)
        return;
    finding->fix =
        rocload_print(study, "%s package \"%s\"%s%s", no_package ? "install" : "reinstall",
                      package->name, package->hint ? ": " : "", package->hint ? package->hint : "");
    if (module->lenient) {
        finding->kind = "runtime-load";
        rocload_add(study, &finding->notes,
                    "it is needed only by a run-time load, which will fail later");
    }
}

static void report_conflict(rocload_study *study, const rocload_module *module)
{
    rocload_finding *finding = rocload_report(
        study, "shadowed", module,
        rocload_print(study, "%s is shadowed: another copy wins (already loaded)", module->name),
        "preload before that copy is loaded; if it will do, set \"conflict\": \"reuse\" or "
        "options.reuse");

    finding->is_error = 1;
    finding->other_path = module->rival;
    if (program_links(study, module->name))
        rocload_add(study, &finding->notes, ROCLOAD_TOO_EARLY_NOTE);
}

/* Windows is told where the other members of an import cycle are; binding them stands for that. */
static void bind_cycles(struct retrace *retrace)
{
    const rocload_table *table = retrace->request.table;

    for (size_t i = 0; i < table->count; i++)
        if (retrace->steps[i] && (table->libraries[i].flags & ROCLOAD_IS_IN_CYCLE))
            rocload_bind(retrace->study, table->libraries[i].file, retrace->steps[i]);
}

static void play_steps(struct retrace *retrace)
{
    rocload_study *study = retrace->study;
    const rocload_library *target = retrace->request.target;

    for (size_t step = 0; step < target->order_count; step++) {
        const rocload_library *library = &retrace->request.libraries[target->order[step]];
        rocload_module *module = retrace->steps[target->order[step]];

        if (!module || (!module->path && (library->flags & ROCLOAD_IS_OPTIONAL)))
            continue;
        rocload_load_top(module);
        if (!module->path)
            report_absent_step(retrace, library, module);
        if (module->rival && !(library->flags & ROCLOAD_IS_REUSABLE) && !retrace->error->reuse)
            report_conflict(study, module);
        if (library->flags & ROCLOAD_IS_GLOBAL)
            rocload_add(study, &study->globals, module);
        rocload_resolve(study);
    }
}

static const rocload_library *find_library(const rocload_table *table, const char *name)
{
    for (size_t i = 0; name && i < table->count; i++)
        if (strcmp(table->libraries[i].name, name) == 0)
            return &table->libraries[i];
    return NULL;
}

/* For a failure that the files do not account for, what the OS said is all there is. */
static void report_status(rocload_study *study, const rocload_error *error,
                          const rocload_module *module)
{
    if (error->status == ROCLOAD_INIT_FAILED)
        rocload_report(
            study, "initialiser", module,
            "an initialiser failed: this DLL's DllMain, or that of one it imports, returned FALSE",
            "look in that library's own log: a missing driver or device is the usual reason");
    else if (error->status == ROCLOAD_BLOCKED)
        rocload_report(
            study, "policy", module,
            rocload_print(study,
                          "a Windows security policy blocks this DLL or one it imports (error %lu)",
                          error->os_code),
            "use a signed build, or have it allowed in Smart App Control, AppLocker or the virus "
            "scanner");
    else if (rocload_host_is_musl() && error->status >= ROCLOAD_MISSING_DEPENDENCY)
        rocload_report_musl(study, NULL);
    else if (error->status != ROCLOAD_OK && rocload_study_loads(study))
        rocload_add(
            study,
            &rocload_report(study, "unknown", module, "no cause was found in the files", NULL)
                 ->notes,
            rocload_print(study, "the call said: %s", error->message));
}

static void retrace_request(rocload_study *study, const rocload_error *error,
                            const rocload_library *target)
{
    static const rocload_options options = {NULL, NULL, 0, 0, NULL, NULL};
    struct retrace *retrace = (struct retrace *)rocload_allocate(study, sizeof *retrace);
    const rocload_table *table = rocload_get_table();
    const rocload_library *culprit = find_library(table, error->library);

    retrace->study = study;
    retrace->error = error;
    retrace->scratch = *error;
    retrace->steps = (rocload_module **)rocload_allocate(study, table->count * sizeof(void *));
    retrace->request.table = table;
    retrace->request.target = target;
    retrace->request.options = &options;
    retrace->request.error = &retrace->scratch;
    retrace->request.marks = (unsigned char *)rocload_allocate(study, table->count);
    retrace->request.libraries = table->libraries;
    /* A repeated call is answered from the table, before any root is chosen. */
    if (error->root[0])
        rocload_select(&retrace->request);
    else if (rocload_choose_root(&retrace->request) != ROCLOAD_OK)
        return;
    study->root = retrace->scratch.root;
    study->family = retrace->scratch.family;

    add_loaded_modules(study);
    open_steps(retrace);
    /* An initialiser runs only once every file and symbol has been found. */
    if (error->status != ROCLOAD_INIT_FAILED) {
        if (ROCLOAD_OS_WINDOWS)
            bind_cycles(retrace);
        play_steps(retrace);
        if (study->program)
            rocload_reach(study->program, NULL);
        rocload_judge(study);
    }
    report_status(study, error, culprit ? retrace->steps[culprit - table->libraries] : NULL);
}

/* The failures that come before any file is looked at. Their messages have the particulars. */
static int report_plain_failure(rocload_study *study, rocload_status status)
{
    static const struct {
        rocload_status status;
        const char *message, *fix;
    } failures[] = {
        {ROCLOAD_SKIPPED, "there is no such library here",
         "treat ROCLOAD_SKIPPED as the feature being absent"},
        {ROCLOAD_BAD_ARGUMENT, "the call has a wrong argument",
         "pass the name of one library, and no NULL"},
        {ROCLOAD_UNKNOWN_NAME, "the table does not have this name",
         "check its spelling, or add it to the manifest, scan and generate again"},
        {ROCLOAD_VERSION_MISMATCH, "the table is for another release",
         "scan that release and generate again"},
        {ROCLOAD_PATH_TOO_LONG, "a path is longer than 4095 bytes",
         "install in a folder with a shorter path"},
        {ROCLOAD_BUFFER_TOO_SMALL, "the path does not fit the buffer",
         "pass one of ROCLOAD_PATH_MAX bytes"},
        {ROCLOAD_NO_ROOT, "there is no folder to look in",
         "set options.root or ROCLOAD_ROOT to the installation"},
        {ROCLOAD_AMBIGUOUS_FAMILY, "several GPU families are installed",
         "set options.family or " ROCLOAD_FAMILY_VARIABLE ", or uninstall all but one"},
        {ROCLOAD_MISSING_DATA, "a library's data is missing", "reinstall the library's package"}};

    for (size_t i = 0; i < ROCLOAD_COUNT(failures); i++)
        if (failures[i].status == status)
            return rocload_report(study, "call", NULL, failures[i].message, failures[i].fix) !=
                   NULL;
    return 0;
}

static void examine_call(rocload_study *study, const void *argument)
{
    const rocload_error *error = (const rocload_error *)argument;
    const rocload_library *target = find_library(rocload_get_table(), error->request);

    if (report_plain_failure(study, error->status))
        return;
    if (target && target->order_count)
        retrace_request(study, error, target);
    else
        report_status(study, error, NULL);
}

void rocload_study_call(rocload_study *study, const rocload_error *error)
{
    rocload_use_host(study);
    study->in_process = 1;
    study->subject = error->request ? error->request : "";
    study->stack_refused = error->status == ROCLOAD_EXECUTABLE_STACK;
    rocload_run(study, examine_call, error);
}

size_t rocload_explain(const rocload_error *error, char *text, size_t size)
{
    rocload_study *study = error ? rocload_study_new(ROCLOAD_USUAL_FUEL) : NULL;
    rocload_output out = rocload_begin_output(text, size);

    if (!study) {
        rocload_put(&out, error ? "error: there is no memory for an explanation\n" : "");
        return out.length;
    }
    rocload_study_call(study, error);
    out.length = rocload_study_text(study, 0, text, size);
    rocload_study_free(study);
    return out.length;
}
