/* Check mode: a preload in a new process, and then the consumers that count on it. It maps only the
 * tree. This machine's copies of what it takes on trust are asked whether they exist, and for their
 * symbols and versions. */
#include "tool.h"

#include <string.h>

/* The copy that `module` would get on this machine with no preload, or NULL. */
static rocload_module *machine_copy(rocload_module *module, const char *name)
{
    rocload_list dirs = rocload_deferred_dirs(module);
    rocload_via via = ROCLOAD_VIA_PATH;
    rocload_module *copy = rocload_search(module->analysis, &dirs, name, &via);

    if (!copy || copy->state != ROCLOAD_READABLE)
        return NULL;
    if (!copy->is_mapped && !copy->is_by_path)
        copy->via = via;
    return copy;
}

rocload_module *copy_of_assumed(rocload_module *assumed)
{
    rocload_analysis *analysis = assumed->analysis;

    if (!facts_of(assumed)->is_copy_known && assumed->state == ROCLOAD_ASSUMED && analysis->gate &&
        analysis->glibc.version) {
        /* Every process has these, whatever its importer's flags say. */
        rocload_module *importer = rocload_is_always_loaded(assumed->name)
                                       ? rocload_new_module(analysis, "", ROCLOAD_ASSUMED)
                                       : assumed->parent;

        facts_of(assumed)->machine_copy = importer ? machine_copy(importer, assumed->name) : NULL;
    }
    facts_of(assumed)->is_copy_known = 1;
    return facts_of(assumed)->machine_copy;
}

static void add_once(rocload_analysis *analysis, rocload_list *modules, rocload_module *module)
{
    rocload_spend(analysis->work, modules->count);
    for (size_t i = 0; i < modules->count; i++)
        if (modules->items[i] == module)
            return;
    rocload_append(analysis->work, modules, module);
}

/* What is loaded by now stands for the machine's file of that name. */
static rocload_module *find_machine_import(rocload_module *importer, const char *name)
{
    rocload_module *loaded = rocload_find_module(importer->analysis, name);

    return loaded && loaded->state == ROCLOAD_READABLE ? loaded : machine_copy(importer, name);
}

/* The machine's copy and all that it imports; empty if some of that cannot be found. */
static const rocload_list *machine_scope(rocload_module *assumed)
{
    rocload_list *scope = &facts_of(assumed)->machine_scope;
    rocload_import import;

    if (scope->items || !copy_of_assumed(assumed))
        return scope;
    rocload_append(assumed->analysis->work, scope, facts_of(assumed)->machine_copy);
    for (size_t i = 0; i < scope->count; i++) {
        rocload_module *module = rocload_module_at(scope, i);

        memset(&import, 0, sizeof import);
        while (scope->count > 0 && rocload_elf_next_import(&module->binary, &import)) {
            rocload_module *needed = find_machine_import(module, import.name);

            if (needed)
                add_once(assumed->analysis, scope, needed);
            else
                scope->count = 0;
        }
    }
    return scope;
}

int machine_defines(rocload_module *assumed, const rocload_symbol *symbol)
{
    rocload_module *copy = copy_of_assumed(assumed);
    const rocload_list *scope;

    if (copy && rocload_defines(copy, symbol))
        return 1;
    scope = machine_scope(assumed);
    for (size_t i = 0; i < scope->count; i++)
        if (rocload_defines(rocload_module_at(scope, i), symbol))
            return 1;
    return scope->count > 0 ? 0 : -1;
}

rocload_module *assume_import(rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    const rocload_gate *gate = analysis->gate;
    int has_slash = strchr(name, '/') != NULL;
    rocload_module *module;

    /* A system DLL comes this far only if another file stands in for it. */
    if ((has_slash && !importer->is_consumer) ||
        (analysis->format == ROCLOAD_PE && rocload_is_system(ROCLOAD_PE, name)))
        return NULL;
    /* A consumer's path from $ORIGIN leads somewhere only once it is installed. */
    if (!(has_slash && name[0] == '$') &&
        gate->find_provider(gate->context, has_slash ? rocload_path_name(name) : name,
                            importer->is_consumer))
        return NULL;
    module = rocload_new_module(analysis, name, ROCLOAD_ASSUMED);
    /* A name that looks like glibc's or the compiler's need not be one that this machine has. */
    if (!analysis->glibc.version || importer->is_consumer || rocload_is_always_loaded(name) ||
        !(rocload_is_libc(name) || rocload_is_compiler_runtime(ROCLOAD_ELF, name)))
        return module;
    rocload_map(module, importer);
    if (!copy_of_assumed(module)) {
        module->state = ROCLOAD_BROKEN;
        rocload_report_missing(module, rocload_deferred_dirs(importer));
    }
    return module;
}

void bind_assumed(rocload_module *assumed)
{
    const rocload_list *scope;

    if (!assumed->parent || assumed->parent->is_consumer ||
        rocload_is_system(ROCLOAD_ELF, assumed->name))
        return;
    scope = machine_scope(assumed);
    for (size_t i = 0; i < scope->count; i++)
        if (!rocload_module_at(scope, i)->is_mapped)
            rocload_check_versions(rocload_module_at(scope, i));
}

static void load_consumer(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    size_t first = analysis->mapped.count;

    if (module->is_mapped)
        return;
    module->is_consumer = 1;
    module->skips_binding = !analysis->gate->loads_alone;
    rocload_map(module, NULL);
    rocload_complete_load(module, first, 0);
}

/* Steps `version`, from zero, to the next that `module` needs of the library `name` and that
 * `provider` lacks; and describes it in `symbol`. */
static int next_lacking_version(rocload_module *module, const char *name, rocload_module *provider,
                                rocload_version *version, rocload_symbol *symbol)
{
    while (rocload_elf_next_version(&module->binary, version)) {
        rocload_elf_name_version(&module->binary, version, symbol);
        if (strcmp(symbol->provider, name) == 0 && rocload_lacks_version(provider, symbol))
            return 1;
    }
    return 0;
}

/* `importer` needs a `version` of the tree's `own` C++ runtime that the `consumer`'s copy lacks. */
static void report_old_runtime(const rocload_module *consumer, const rocload_module *copy,
                               const rocload_module *own, const rocload_module *importer,
                               const char *version)
{
    rocload_analysis *analysis = copy->analysis;
    int is_new;
    rocload_finding *finding =
        rocload_find_or_add(ROCLOAD_FINDING_NEWER_THAN_CONSUMER, copy, &is_new);

    if (is_new) {
        finding->message = rocload_asprintf(
            analysis->work,
            "%s may load this machine's %s before the preload, and that lacks a version that %s "
            "needs",
            consumer->name, own->name, importer->name);
        finding->importer = importer;
        finding->other_path = own->path;
        finding->advice_from = rocload_type_of(ROCLOAD_FINDING_SHADOWED_IN_CXX_PROGRAM);
    }
    rocload_add_symbol(analysis, finding, version, finding->importer == importer ? NULL : importer);
}

/* A consumer that links the C++ runtime may have the machine's loaded before the tree's can be. */
static void check_runtime(rocload_module *consumer, const rocload_module *own)
{
    rocload_analysis *analysis = consumer->analysis;
    rocload_module *copy = machine_copy(consumer, own->name);

    for (size_t i = 0; copy && copy != own && i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);
        rocload_version version = {0, 0, 0, 0};
        rocload_symbol symbol;

        while (module->step && module->state == ROCLOAD_READABLE &&
               next_lacking_version(module, own->name, copy, &version, &symbol))
            report_old_runtime(consumer, copy, own, module, symbol.version);
    }
}

/* Any consumer may ask for any preload, whatever its own list is. */
static void check_runtimes(rocload_analysis *analysis)
{
    const rocload_gate *gate = analysis->gate;

    for (size_t i = 0; i < analysis->mapped.count; i++) {
        const rocload_module *own = rocload_module_at(&analysis->mapped, i);
        const char *path;

        if (!own->step || !rocload_is_compiler_runtime(ROCLOAD_ELF, own->name))
            continue;
        for (size_t j = 0; (path = gate->importer_at(gate->context, own->name, j)) != NULL; j++)
            check_runtime(rocload_open_module(analysis, path), own);
    }
}

/* So it does if all that it imports is taken on trust or is a step that it links to, and each of
 * those loads alone, and it finds its symbols in them. */
void note_mapped(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_step *step = module->step;
    unsigned long mark = ++analysis->mark;

    if (!analysis->gate->loads_alone || module->loads_alone || !module->is_mapped ||
        module->state != ROCLOAD_READABLE)
        return;
    for (size_t i = 0; i < step->links.count; i++) {
        const rocload_step *to = rocload_link_at(step, i)->to;

        if (!to->path || (rocload_link_at(step, i)->flags & ROCLOAD_IS_OPENED))
            continue;
        if (!to->module->loads_alone)
            return;
        if (rocload_preload_satisfies(analysis->format, to->module->soname, to->file))
            to->module->mark = mark;
    }
    for (size_t i = 0; i < module->imports.count; i++)
        if (rocload_module_at(&module->imports, i)->state != ROCLOAD_ASSUMED &&
            rocload_module_at(&module->imports, i)->mark != mark)
            return;
    if (module->skips_binding || analysis->format == ROCLOAD_PE || rocload_binds_alone(module))
        module->loads_alone =
            analysis->gate
                ->loads_alone[rocload_index_of(analysis->plan->request->table, step->library)] = 1;
}

static void simulate_check(void *context)
{
    rocload_analysis *analysis = context;

    start_with_tool(analysis);
    rocload_read_environment(analysis);
    rocload_open_steps(analysis);
    rocload_simulate_preload(analysis);
    for (size_t i = 0; i < analysis->gate->consumer_count; i++)
        load_consumer(rocload_open_module(analysis, analysis->gate->consumers[i]));
    if (analysis->glibc.version && analysis->gate->loads_alone && analysis->gate->importer_at)
        check_runtimes(analysis);
    finish_with_tool(analysis);
}

void rocload_analyze_preload(rocload_analysis *analysis, rocload_plan *plan,
                             const rocload_gate *gate)
{
    analysis->subject = plan->target->name;
    analysis->format = gate->format;
    analysis->machine = gate->machine;
    analysis->word = gate->word;
    analysis->gate = gate;
    analysis->is_for_builder = 1;
    analysis->plan = plan;
    analysis->root = plan->root->path;
    plan->work = analysis->work;
    analysis->family = plan->request->options.family;
    rocload_run_analysis(analysis, simulate_check, analysis);
}
