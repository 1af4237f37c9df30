/* PE imports against exports. Windows fails these with error 127; Wine lets them through. */
#include "internal.h"

#include <stdio.h>
#include <string.h>

static void name_symbol(const rocload_symbol *symbol, char *label, size_t size)
{
    if (symbol->name[0])
        snprintf(label, size, "%.1000s", symbol->name);
    else
        snprintf(label, size, "ordinal %lu", (unsigned long)symbol->index);
}

/* Follows forwarders, which changes `symbol`. */
static void judge_import(rocload_module *module, const rocload_link *link, rocload_module *provider,
                         rocload_symbol *symbol)
{
    enum { MOST_FORWARDERS = 16 };
    const rocload_module *first = provider;
    char library[ROCLOAD_STRING_MAX];
    char asked[1024];
    char label[1024];

    name_symbol(symbol, asked, sizeof asked);
    for (int hops = 0;
         provider->standing == ROCLOAD_READABLE && !rocload_is_system(ROCLOAD_PE, provider->name);
         hops++) {
        rocload_export found = rocload_pe_find_export(&provider->binary, symbol, library);

        rocload_spend(module->study, 20);
        if (found == ROCLOAD_EXPORT)
            return;
        if (found == ROCLOAD_NO_EXPORT || hops == MOST_FORWARDERS) {
            name_symbol(symbol, label, sizeof label);
            if (hops)
                snprintf(library, sizeof library, "%s (which %.255s forwards %s to)", label,
                         first->name, asked);
            rocload_report_lack("missing-export", provider, module, hops ? library : label,
                                link->kind == ROCLOAD_DELAYED && !module->study->sealed);
            return;
        }
        /* The target is loaded now, although no import table names it. */
        provider = rocload_import(provider, library);
    }
}

void rocload_judge_link(rocload_module *module, const rocload_link *link, rocload_module *provider)
{
    rocload_symbol symbol;

    if (provider->standing != ROCLOAD_READABLE || rocload_is_system(ROCLOAD_PE, provider->name))
        return;
    for (symbol.cursor = 0; rocload_pe_next_symbol(&module->binary, link, &symbol);)
        judge_import(module, link, provider, &symbol);
}

void rocload_judge_exports(rocload_module *module)
{
    rocload_link link;

    memset(&link, 0, sizeof link);
    for (size_t i = 0; i < module->needs.count && rocload_pe_next_link(&module->binary, &link); i++)
        rocload_judge_link(module, &link, rocload_module_at(&module->needs, i));
}
