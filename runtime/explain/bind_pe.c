/* PE imports against exports. Windows fails these with error 127; Wine lets them through. */
#include "internal.h"

#include <stdio.h>
#include <string.h>

/* Windows' own DLLs are taken on trust, but not a file that stands in for one. */
static int has_exports_to_check(const rocload_module *provider)
{
    return provider->state == ROCLOAD_READABLE &&
           (!rocload_is_system(ROCLOAD_PE, provider->name) ||
            (provider->is_checked && provider->via != ROCLOAD_VIA_LOADED));
}

static void name_symbol(const rocload_symbol *symbol, char *label, size_t size)
{
    if (symbol->name[0])
        snprintf(label, size, "%.1000s", symbol->name);
    else
        snprintf(label, size, "ordinal %lu", (unsigned long)symbol->index);
}

/* Follows forwarders, which changes `symbol`. */
static void bind_symbol(rocload_module *module, const rocload_import *import,
                        rocload_module *provider, rocload_symbol *symbol)
{
    enum { MOST_FORWARDERS = 16 };
    const rocload_module *first = provider;
    char library[ROCLOAD_STRING_MAX];
    char asked[1024];
    char label[1024];

    name_symbol(symbol, asked, sizeof asked);
    for (int hops = 0; has_exports_to_check(provider); hops++) {
        rocload_export found = rocload_pe_find_export(&provider->binary, symbol, library);

        rocload_spend(module->analysis, 20);
        if (found == ROCLOAD_EXPORT)
            return;
        if (found == ROCLOAD_NO_EXPORT || hops == MOST_FORWARDERS) {
            name_symbol(symbol, label, sizeof label);
            if (hops)
                snprintf(library, sizeof library, "%s (which %.255s forwards %s to)", label,
                         first->name, asked);
            rocload_report_lack(ROCLOAD_LACKS_EXPORT, provider, module, hops ? library : label,
                                import->kind == ROCLOAD_DELAYED);
            return;
        }
        /* The target is loaded now, although no import table names it. */
        provider = rocload_map_import(provider, library);
    }
}

void rocload_bind_import(rocload_module *module, const rocload_import *import,
                         rocload_module *provider)
{
    rocload_symbol symbol;

    if (!has_exports_to_check(provider))
        return;
    for (symbol.cursor = 0; rocload_pe_next_symbol(&module->binary, import, &symbol);)
        bind_symbol(module, import, provider, &symbol);
}

void rocload_bind_pe(rocload_module *module)
{
    rocload_import import;

    memset(&import, 0, sizeof import);
    for (size_t i = 0;
         i < module->imports.count && rocload_pe_next_import(&module->binary, &import); i++)
        rocload_bind_import(module, &import, rocload_module_at(&module->imports, i));
}
