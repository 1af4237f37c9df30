/* What a file may count on without linking it: its interpreter, and libraries that cannot be read
 * from here. A program needs none of this, since it can ask its own process. */
#include "tool.h"

#include <string.h>

/* Of one module; each is read once, when it is needed. */
struct tool_facts {
    const rocload_language *language; /* if it is an extension module */
    int is_language_known, is_copy_known;
    rocload_module *machine_copy; /* of one that check mode takes on trust */
    rocload_list machine_scope;
};

static struct tool_facts *facts_of(rocload_module *module)
{
    if (!module->tool_facts)
        module->tool_facts = rocload_allocate(module->analysis->work, sizeof *module->tool_facts);
    return module->tool_facts;
}

/* Check mode maps only the tree. This machine's copies of what it takes on trust are asked whether
 * they exist, and for their symbols and versions. */

rocload_module *machine_copy(rocload_module *module, const char *name)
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

static rocload_module *copy_of_assumed(rocload_module *assumed)
{
    rocload_analysis *analysis = assumed->analysis;

    if (!facts_of(assumed)->is_copy_known && assumed->state == ROCLOAD_ASSUMED &&
        analysis->check_mode && analysis->glibc.version) {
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
    ROCLOAD_FOR_EACH (rocload_module *, module, *scope) {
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

/* Whether this machine's copy of a module that is taken on trust, or what that imports, has the
 * symbol: 1 or 0, or -1 if they are not there to ask. */
static int machine_defines(rocload_module *assumed, const rocload_symbol *symbol)
{
    rocload_module *copy = copy_of_assumed(assumed);
    const rocload_list *scope;

    if (copy && rocload_defines(copy, symbol))
        return 1;
    scope = machine_scope(assumed);
    ROCLOAD_FOR_EACH (rocload_module *, module, *scope)
        if (rocload_defines(module, symbol))
            return 1;
    return scope->count > 0 ? 0 : -1;
}

static rocload_module *assume_import(rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    const rocload_check_mode *mode = analysis->check_mode;
    int has_slash = strchr(name, '/') != NULL;
    rocload_module *module;

    /* A system DLL comes this far only if another file stands in for it. */
    if ((has_slash && !importer->is_consumer) ||
        (analysis->format == ROCLOAD_PE && rocload_is_system(ROCLOAD_PE, name)))
        return NULL;
    /* A consumer's path from $ORIGIN leads somewhere only once it is installed. */
    if (!(has_slash && name[0] == '$') &&
        mode->find_provider(mode->context, has_slash ? rocload_path_name(name) : name,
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

static void bind_assumed(rocload_module *assumed)
{
    const rocload_list *scope;

    if (!assumed->parent || assumed->parent->is_consumer ||
        rocload_is_system(ROCLOAD_ELF, assumed->name))
        return;
    scope = machine_scope(assumed);
    ROCLOAD_FOR_EACH (rocload_module *, module, *scope)
        if (!module->is_mapped)
            rocload_check_versions(module);
}

/* A step loads alone if all that it imports is taken on trust or is a step that it links to, and
 * each of those loads alone, and it finds its symbols in them. */
static void note_mapped(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_step *step = module->step;
    unsigned long mark = ++analysis->mark;

    if (!analysis->check_mode->loads_alone || module->loads_alone || !module->is_mapped ||
        module->state != ROCLOAD_READABLE)
        return;
    ROCLOAD_FOR_EACH (const rocload_link *, link, step->links) {
        const rocload_step *to = link->to;

        if (!to->path || (link->flags & ROCLOAD_IS_OPENED))
            continue;
        if (!to->module->loads_alone)
            return;
        if (rocload_preload_satisfies(analysis->format, to->module->soname, to->file))
            to->module->mark = mark;
    }
    ROCLOAD_FOR_EACH (rocload_module *, each, module->imports)
        if (each->state != ROCLOAD_ASSUMED && each->mark != mark)
            return;
    if (module->skips_binding || analysis->format == ROCLOAD_PE || rocload_binds_alone(module))
        module->loads_alone =
            analysis->check_mode
                ->loads_alone[rocload_index_of(analysis->plan->request->table, step->library)] = 1;
}

/* Interpreters, and systems that cannot be seen */

/* The language of the extension module that `module` is, or is loaded for; or NULL. */
static const rocload_language *host_language(rocload_module *module)
{
    for (; module; module = module->parent) {
        struct tool_facts *facts = facts_of(module);

        rocload_spend(module->analysis->work, 1);
        if (!facts->is_language_known && module->state == ROCLOAD_READABLE)
            facts->language = rocload_language_of_file(&module->binary);
        facts->is_language_known = 1;
        if (facts->language && !module->is_from_start)
            return facts->language;
    }
    return NULL;
}

static int is_extension(rocload_module *module)
{
    return host_language(module) != NULL;
}

/* The interpreter has loaded it, or it is part of a system that cannot be seen from here. */
static int is_provided_unseen(rocload_module *importer, const char *name)
{
    rocload_analysis *analysis = importer->analysis;
    const rocload_language *language = rocload_language_of_library(name);

    if (language && language == host_language(importer) &&
        !rocload_is_for_other_version(importer->name, name)) {
        tool_of(analysis)->host = language;
        if (language->shared_build && rocload_match(language->shared_build, name, 0)) {
            rocload_finding *finding = rocload_add_finding(
                analysis, ROCLOAD_FINDING_INTERPRETER_LIBRARY, NULL,
                rocload_asprintf(analysis->work,
                                 "%s is not found, and only some builds of %s load it", name,
                                 language->name));

            finding->name = rocload_strdup(analysis->work, name);
            finding->importer = importer;
        }
        return 1;
    }
    if (analysis->native || analysis->check_mode)
        return 0;
    return analysis->format == ROCLOAD_ELF
               ? rocload_is_compiler_runtime(ROCLOAD_ELF, name)
               : rocload_is_inbox_dll(name) && !rocload_find_in_tree(analysis, name);
}

/* Whether a library that nobody can be asked about could have a symbol with no version. */
static int might_define(const char *library, const char *symbol)
{
    static const char *const runtime_symbols[] = {
        "__*", "_Unwind*", "_ZS*", "_ZNS*", "_ZNKS*", "_Zn*", "_Zd*", "_ZT*", "_ZN*gnu_cxx*"};

    if (!rocload_is_compiler_runtime(ROCLOAD_ELF, library))
        return !rocload_is_system(ROCLOAD_ELF, library);
    for (size_t i = 0; i < ROCLOAD_COUNT(runtime_symbols); i++)
        if (rocload_match(runtime_symbols[i], symbol, 0))
            return 1;
    return 0;
}

/* Every process has libc. For another processor, all of glibc here answers. */
static int libc_defines(rocload_analysis *analysis, const rocload_symbol *symbol)
{
    if (!analysis->glibc.version)
        return rocload_host_glibc_has(symbol->name);
    if (!tool_of(analysis)->libc)
        tool_of(analysis)->libc = rocload_new_module(analysis, "libc.so.6", ROCLOAD_ASSUMED);
    return machine_defines(tool_of(analysis)->libc, symbol);
}

/* An interpreter has its own symbols, and those of the maths library that it links. */
static int is_left_to_host(rocload_module *module, const char *symbol)
{
    const rocload_language *host = host_language(module);

    if (!host ||
        (rocload_language_of_symbol(symbol) != host && rocload_host_glibc_has(symbol) <= 0))
        return 0;
    tool_of(module->analysis)->host = host;
    return 1;
}

static int is_defined_unseen(rocload_module *importer, const rocload_list *scope,
                             const rocload_module *provider, const rocload_symbol *symbol)
{
    rocload_analysis *analysis = importer->analysis;

    /* glibc has moved symbols among its libraries, and kept their versions. */
    if (provider)
        return !provider->is_mapped && analysis->check_mode &&
               machine_defines(rocload_find_module(analysis, symbol->provider), symbol) != 0;
    /* Linking to glibc or libstdc++ gives their symbols versions, but a library may use them
     * without linking. */
    ROCLOAD_FOR_EACH (rocload_module *, other, *scope) {
        int is_defined;

        if (other->state != ROCLOAD_ASSUMED || !other->name[0])
            continue;
        rocload_spend(analysis->work, 50);
        is_defined = machine_defines(other, symbol);
        if (is_defined < 0 ? might_define(other->name, symbol->name) : is_defined)
            return 1;
    }
    return (!analysis->native && libc_defines(analysis, symbol) != 0) ||
           is_left_to_host(importer, symbol->name);
}

static int imports_same_stem(const rocload_module *module, const rocload_module *other)
{
    ROCLOAD_FOR_EACH (rocload_module *, each, module->imports)
        if (rocload_same_stem(each->name, other->name))
            return 1;
    return 0;
}

/* A library of the tree that the module should have linked. Another release of one that it does
 * link is not that. */
static const rocload_module *find_unlinked_provider(rocload_module *module,
                                                    const rocload_symbol *symbol)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_list *paths = rocload_tree(analysis);
    rocload_list *modules = &tool_of(analysis)->tree_modules;

    for (size_t i = 0; i < paths->count; i++) {
        if (i == modules->count)
            rocload_append(analysis->work, modules,
                           rocload_open_module(analysis, rocload_text_at(paths, i)));
        if (rocload_defines(rocload_module_at(modules, i), symbol) &&
            !imports_same_stem(module, rocload_module_at(modules, i)))
            return rocload_module_at(modules, i);
    }
    return NULL;
}

static int report_undefined(rocload_module *module, const rocload_symbol *symbol, int is_lazy)
{
    /* The search is slow, and once the check has failed, it could only better the advice. */
    const rocload_module *provider =
        module->analysis->check_mode && rocload_analysis_loads(module->analysis)
            ? find_unlinked_provider(module, symbol)
            : NULL;

    if (!provider && !rocload_language_of_symbol(symbol->name))
        return 0;
    rocload_report_undefined(module, symbol->name, provider, is_lazy);
    return 1;
}

void start_with_tool(rocload_analysis *analysis)
{
    struct tool *tool = rocload_allocate(analysis->work, sizeof *tool);

    tool->functions = (rocload_tool){is_provided_unseen, is_defined_unseen,   is_extension,
                                     report_undefined,   check_runtime_loads, assume_import,
                                     copy_of_assumed,    bind_assumed,        note_mapped};
    analysis->tool = &tool->functions;
}

/* What an interpreter should have given has advice of its own. */
void finish_with_tool(rocload_analysis *analysis)
{
    rocload_finish(analysis);
    for (size_t i = 0; i < analysis->findings.count; i++) {
        rocload_finding *finding = analysis->findings.items[i];

        if (finding->id == ROCLOAD_FINDING_UNDEFINED_SYMBOL &&
            rocload_language_of_symbol(rocload_text_at(&finding->symbols, 0)))
            finding->id = ROCLOAD_FINDING_INTERPRETER_SYMBOL;
        if ((finding->id == ROCLOAD_FINDING_MISSING ||
             finding->id == ROCLOAD_FINDING_MISSING_WITHOUT_TREE) &&
            finding->importer && !finding->importer->is_from_start &&
            rocload_language_of_library(finding->name))
            finding->id = ROCLOAD_FINDING_MISSING_FROM_INTERPRETER;
    }
}
