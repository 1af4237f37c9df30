/* The names that lead to modules. */
#include "internal.h"

#include <string.h>

struct rocload_alias {
    const char *name;
    rocload_module *module;
    struct rocload_alias *next;
};

static size_t bucket_of(const char *name)
{
    size_t hash = 0;

    for (; *name; name++)
        hash = hash * 31 + (unsigned char)rocload_lower(*name);
    return hash % ROCLOAD_BUCKETS;
}

rocload_module *rocload_find_module(rocload_analysis *analysis, const char *name)
{
    for (const struct rocload_alias *alias = analysis->buckets[bucket_of(name)]; alias;
         alias = alias->next) {
        rocload_spend(analysis, 1 + strlen(name) / 16);
        if (rocload_same_name(analysis->format, alias->name, name))
            return alias->module;
    }
    return NULL;
}

void rocload_add_name(rocload_analysis *analysis, const char *name, rocload_module *module)
{
    struct rocload_alias *alias;

    if (rocload_find_module(analysis, name))
        return;
    alias = (struct rocload_alias *)rocload_allocate(analysis, sizeof *alias);
    alias->name = rocload_asprintf(analysis, "%s", name);
    alias->module = module;
    alias->next = analysis->buckets[bucket_of(name)];
    analysis->buckets[bucket_of(name)] = alias;
    rocload_append(analysis, &analysis->aliases, alias);
}

void rocload_drop_names(rocload_analysis *analysis, size_t count)
{
    while (analysis->aliases.count > count) {
        const struct rocload_alias *newest =
            (const struct rocload_alias *)analysis->aliases.items[--analysis->aliases.count];

        analysis->buckets[bucket_of(newest->name)] = newest->next;
    }
}
