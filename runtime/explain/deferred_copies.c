/* Two copies or versions of one library in one process. Both load; but then one binds to the
 * other's symbols, or both register the same thing. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

struct namesake {
    const char *stem;
    rocload_module *module;
    size_t position;
};

static int compare_namesakes(const void *a, const void *b)
{
    const struct namesake *left = (const struct namesake *)a;
    const struct namesake *right = (const struct namesake *)b;
    int order = strcmp(left->stem, right->stem);

    return order ? order : left->position < right->position ? -1 : 1;
}

static const char *linked_name(const rocload_module *module)
{
    return module->soname ? rocload_path_name(module->soname) : module->name;
}

static const char *stem_of_module(rocload_module *module)
{
    char *stem = (char *)rocload_allocate(module->analysis, ROCLOAD_NAME_MAX);

    rocload_stem(linked_name(module), stem);
    return stem;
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
    rocload_analysis *analysis = first->analysis;
    rocload_finding *finding = rocload_add_finding(
        analysis, ROCLOAD_FINDING_TWO_COPIES, second,
        rocload_asprintf(analysis, "%s and %s are two copies of one library, and both are loaded",
                         first->name, second->name));

    finding->other_path = first->path;
    if (first->parent && first->parent->name[0])
        rocload_append(
            analysis, &finding->notes,
            rocload_asprintf(analysis, "%s is needed by %s", first->name, first->parent->name));
}

/* A conflict has been reported as that. */
static size_t add_namesakes(struct namesake *all, size_t count, const rocload_list *modules)
{
    for (size_t i = 0; i < modules->count; i++) {
        rocload_module *module = rocload_module_at(modules, i);
        struct namesake namesake = {NULL, module, count};

        if (module->mark == module->analysis->mark || module->state != ROCLOAD_READABLE ||
            module->binary.image.program || module->is_consumer || module->is_in_conflict)
            continue;
        module->mark = module->analysis->mark;
        namesake.stem = stem_of_module(module);
        all[count++] = namesake;
    }
    return count;
}

void rocload_check_copies(rocload_analysis *analysis)
{
    struct namesake *all = (struct namesake *)rocload_allocate(
        analysis, (analysis->loaded.count + analysis->mapped.count) * sizeof *all);
    size_t count;

    analysis->mark++;
    count = add_namesakes(all, add_namesakes(all, 0, &analysis->loaded), &analysis->mapped);
    qsort(all, count, sizeof *all, compare_namesakes);
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j-- > 0 && strcmp(all[j].stem, all[i].stem) == 0;) {
            rocload_spend(analysis, 10);
            if ((all[j].module->is_checked || all[i].module->is_checked) &&
                are_one_library(all[j].module, all[i].module)) {
                report_copies(all[j].module, all[i].module);
                break;
            }
        }
    }
}
