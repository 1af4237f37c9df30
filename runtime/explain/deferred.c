/* What is settled only once all loads are done: delay imports, second copies of a library, and
 * symbols that stay unbound. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

void rocload_mark_reported(rocload_analysis *analysis, const char *name)
{
    rocload_add_name(analysis, name, rocload_new_module(analysis, name, ROCLOAD_BROKEN));
}

rocload_finding *rocload_report_deferred(rocload_finding_id id, const rocload_module *module,
                                         const char *name, const char *verb,
                                         const rocload_module *found)
{
    rocload_analysis *analysis = module->analysis;
    rocload_finding *finding = rocload_add_finding(
        analysis, id, NULL,
        rocload_asprintf(analysis->work, "%s %s %s, which will fail later: it is %s", module->name,
                         verb, name, found ? found->fault : "not where the loader will look"));

    finding->name = rocload_strdup(analysis->work, name);
    finding->importer = module;
    finding->path = found ? found->path : rocload_find_in_tree(analysis, name);
    rocload_mark_reported(analysis, name);
    return finding;
}

struct later_search {
    rocload_analysis *analysis;
    const char *opener, *name;
    const rocload_module *found;
};

static void search_later(void *context)
{
    struct later_search *search = (struct later_search *)context;
    rocload_module *opener = rocload_find_module(search->analysis, search->opener);
    rocload_list dirs;

    search->found = rocload_find_module(search->analysis, search->name);
    if (search->found || !opener)
        return;
    dirs = rocload_deferred_dirs(opener);
    search->found = rocload_search(search->analysis, &dirs, search->name, NULL);
}

int rocload_would_find(rocload_analysis *analysis, const char *opener, const char *name)
{
    struct later_search search = {analysis, opener, name, NULL};

    rocload_run_analysis(analysis, search_later, &search);
    return search.found && !search.found->fault;
}

/* The module that a delay import will get, or NULL. */
static rocload_module *find_delay_import(rocload_module *module, const char *name)
{
    rocload_analysis *analysis = module->analysis;
    rocload_module *found = rocload_find_module(analysis, name);
    rocload_list dirs;

    if (found || analysis->check_mode)
        return found;
    dirs = rocload_deferred_dirs(module);
    found = rocload_search(analysis, &dirs, name, NULL);
    if (found && !found->fault)
        return found;
    if (found || !analysis->tool || !analysis->tool->is_provided_unseen(module, name))
        rocload_report_deferred(ROCLOAD_FINDING_DELAY_IMPORT, module, name, "delay-loads", found)
            ->searched = rocload_distinct_dirs(analysis, &dirs);
    return NULL;
}

static void check_delay_imports(rocload_module *module)
{
    rocload_import import;

    memset(&import, 0, sizeof import);
    while (rocload_pe_next_import(&module->binary, &import) && import.kind != ROCLOAD_FORWARDED) {
        rocload_module *provider;

        rocload_spend(module->analysis->work, 20);
        if (import.kind != ROCLOAD_DELAYED || rocload_is_system(ROCLOAD_PE, import.name))
            continue;
        provider = find_delay_import(module, import.name);
        if (provider)
            rocload_bind_import(module, &import, provider);
    }
}

/* Two copies or versions of one library in one process. Both load; but then one binds to the
 * other's symbols, or both register the same thing. */

struct module_by_stem {
    char stem[ROCLOAD_NAME_MAX];
    rocload_module *module;
    size_t position;
};

static int compare_stems(const void *a, const void *b)
{
    const struct module_by_stem *left = (const struct module_by_stem *)a;
    const struct module_by_stem *right = (const struct module_by_stem *)b;
    int order = strcmp(left->stem, right->stem);

    return order ? order : left->position < right->position ? -1 : 1;
}

static const char *linked_name(const rocload_module *module)
{
    return module->soname ? rocload_path_name(module->soname) : module->name;
}

/* The Windows driver's HIP has a comgr of its own, which is meant to be loaded beside the SDK's. */
static int is_driver_comgr(const rocload_module *module)
{
    return rocload_match("amd_comgr_*.dll", module->name, 1);
}

static int has_export(rocload_module *module, rocload_symbol *symbol)
{
    char forwarded_to[ROCLOAD_STRING_MAX];
    rocload_symbol copy;

    if (module->analysis->format == ROCLOAD_ELF)
        return rocload_defines(module, symbol);
    copy = *symbol; /* a forwarder changes it */
    return rocload_pe_find_export(&module->binary, &copy, forwarded_to) == ROCLOAD_EXPORT;
}

/* Not one that linkers and the C++ library's headers put in any file. */
static int is_own_export(const char *name)
{
    if (strncmp(name, "_ZN", 3) == 0) /* in a namespace or class, of which "St" is std */
        return name[3] >= '1' && name[3] <= '9' && !strstr(name, "gnu_cxx");
    return name[0] != '_' && strcmp(name, "DllMain") != 0;
}

/* A number in a name need not be a version, as libpcre2-8 and libpcre2-16 show. Then it takes an
 * export in common. */
static int are_one_library(rocload_module *a, rocload_module *b)
{
    enum { MOST_TRIED = 5000 };
    const char *so = strstr(linked_name(a), ".so");
    rocload_symbol symbol;

    if (is_driver_comgr(a) != is_driver_comgr(b))
        return 0;
    if (so && strncmp(linked_name(a), linked_name(b), (size_t)(so - linked_name(a)) + 3) == 0)
        return 1;
    for (symbol.cursor = 0;
         symbol.cursor < MOST_TRIED && rocload_binary_next_export(&a->binary, &symbol);)
        if (is_own_export(symbol.name) && has_export(b, &symbol))
            return 1;
    return 0;
}

static void report_copies(const rocload_module *first, const rocload_module *second)
{
    rocload_finding *finding = rocload_report_on(
        second, ROCLOAD_FINDING_TWO_COPIES,
        "%s and %s are two copies of one library, and both are loaded", first->name, second->name);

    finding->other_path = first->path;
    if (first->parent && first->parent->name[0])
        rocload_add_note(finding, "%s is needed by %s", first->name, first->parent->name);
}

/* A conflict has been reported as that. */
static size_t add_stems(struct module_by_stem *all, size_t count, const rocload_list *modules)
{
    ROCLOAD_FOR_EACH (rocload_module *, module, *modules) {
        if (module->mark == module->analysis->mark || module->state != ROCLOAD_READABLE ||
            module->binary.image.program || module->is_consumer || module->is_in_conflict)
            continue;
        module->mark = module->analysis->mark;
        rocload_stem(linked_name(module), all[count].stem);
        all[count].module = module;
        all[count].position = count;
        count++;
    }
    return count;
}

static void check_copies(rocload_analysis *analysis)
{
    struct module_by_stem *all = ROCLOAD_NEW(analysis->work, struct module_by_stem,
                                             analysis->loaded.count + analysis->mapped.count);
    size_t count;

    analysis->mark++;
    count = add_stems(all, add_stems(all, 0, &analysis->loaded), &analysis->mapped);
    qsort(all, count, sizeof *all, compare_stems);
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j-- > 0 && strcmp(all[j].stem, all[i].stem) == 0;) {
            rocload_spend(analysis->work, 10);
            if ((all[j].module->is_checked || all[i].module->is_checked) &&
                are_one_library(all[j].module, all[i].module)) {
                report_copies(all[j].module, all[i].module);
                break;
            }
        }
    }
}

/* One LD_PRELOAD must name all the libraries for which there is no room. */
static void join_tls_advice(rocload_analysis *analysis)
{
    for (size_t i = 0; i < analysis->findings.count; i++) {
        const rocload_finding *finding = rocload_analysis_finding(analysis, i);
        const char *paths = analysis->tls_paths;

        if (finding->id == ROCLOAD_FINDING_STATIC_TLS)
            analysis->tls_paths =
                paths ? rocload_asprintf(analysis->work, "%s:%s", paths, finding->path)
                      : finding->path;
    }
}

static void list_importers(rocload_analysis *analysis)
{
    ROCLOAD_FOR_EACH (const rocload_module *, module, analysis->mapped)
        for (size_t j = 0; j < module->imports.count && !module->is_consumer; j++)
            rocload_append(analysis->work, &rocload_module_at(&module->imports, j)->importers,
                           module);
}

void rocload_finish(rocload_analysis *analysis)
{
    list_importers(analysis);
    ROCLOAD_FOR_EACH (rocload_module *, module, analysis->mapped) {
        rocload_map_imports(analysis); /* a forwarder may have added a module */
        if (rocload_needs_binding(module))
            (analysis->format == ROCLOAD_ELF ? rocload_finish_elf : rocload_bind_pe)(module);
    }
    ROCLOAD_FOR_EACH (rocload_module *, module, analysis->mapped) {
        if (rocload_needs_binding(module) && analysis->format == ROCLOAD_PE)
            check_delay_imports(module);
        if (analysis->tool)
            analysis->tool->check_runtime_loads(module);
        rocload_spend(analysis->work, 0); /* reads also fail when the fuel runs out */
        if (rocload_needs_binding(module) && module->binary.image.failed) {
            rocload_set_fault(module, ROCLOAD_FAULT_BAD_TABLES);
            rocload_report_unusable(module);
        }
    }
    check_copies(analysis);
    join_tls_advice(analysis);
}
