#include "binary.h"

#include <string.h>

const char *rocload_binary_open(rocload_binary *binary)
{
    const char *fault;

    memset(&binary->recent, 0, sizeof binary->recent);
    memset(&binary->elf, 0, sizeof binary->elf);
    memset(&binary->pe, 0, sizeof binary->pe);
    fault =
        binary->image.format == ROCLOAD_ELF ? rocload_elf_open(binary) : rocload_pe_open(binary);
    return binary->image.failed ? ROCLOAD_BAD_TABLES : fault;
}

int rocload_binary_next_link(rocload_binary *binary, rocload_link *link)
{
    return binary->image.format == ROCLOAD_ELF ? rocload_elf_next_link(binary, link)
                                               : rocload_pe_next_link(binary, link);
}

int rocload_binary_loads_libraries(rocload_binary *binary)
{
    rocload_link link;
    rocload_symbol symbol;

    memset(&link, 0, sizeof link);
    symbol.cursor = 0;
    if (binary->image.format == ROCLOAD_ELF) {
        while (rocload_elf_next_symbol(binary, &symbol))
            if (strcmp(symbol.name, "dlopen") == 0 || strcmp(symbol.name, "dlmopen") == 0)
                return 1;
        return 0;
    }
    while (rocload_pe_next_link(binary, &link))
        for (symbol.cursor = 0; rocload_pe_next_symbol(binary, &link, &symbol);)
            if (rocload_match("LoadLibrary*", symbol.name, 0))
                return 1;
    return 0;
}
