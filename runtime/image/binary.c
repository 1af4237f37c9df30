#include "binary.h"

#include <string.h>

rocload_fault rocload_binary_open(rocload_binary *binary)
{
    rocload_fault fault;

    memset(&binary->recent, 0, sizeof binary->recent);
    memset(&binary->elf, 0, sizeof binary->elf);
    memset(&binary->pe, 0, sizeof binary->pe);
    fault =
        binary->image.format == ROCLOAD_ELF ? rocload_elf_open(binary) : rocload_pe_open(binary);
    if (!fault && binary->image.format == ROCLOAD_ELF)
        rocload_elf_find_tables(binary);
    return binary->image.failed ? ROCLOAD_FAULT_BAD_TABLES : fault;
}

void rocload_image_mapping(rocload_image *image, unsigned index, rocload_segment *segment)
{
    enum { ELF_PF_X = 1, ELF_PF_W = 2, SCN_MEM_EXECUTE_BIT = 29, SCN_MEM_WRITE_BIT = 31 };
    unsigned word = image->word;
    uint64_t at;
    uint64_t flags;

    rocload_image_segment(image, index, segment);
    if (image->format == ROCLOAD_PE) {
        at = image->segments + (uint64_t)index * 40;
        flags = rocload_image_number(image, at + 36, 4);
        segment->memory_size = rocload_image_number(image, at + 8, 4);
        if (segment->memory_size == 0) /* some linkers leave out VirtualSize */
            segment->memory_size = segment->size;
        segment->alignment = 0;
        segment->executable = (flags >> SCN_MEM_EXECUTE_BIT & 1) != 0;
        segment->writable = (flags >> SCN_MEM_WRITE_BIT & 1) != 0;
        return;
    }
    at = image->segments + (uint64_t)index * (word == 8 ? 56 : 32);
    flags = rocload_image_number(image, at + (word == 8 ? 4 : 24), 4);
    segment->memory_size = rocload_image_number(image, at + (word == 8 ? 40 : 20), word);
    segment->alignment = rocload_image_number(image, at + (word == 8 ? 48 : 28), word);
    segment->executable = (flags & ELF_PF_X) != 0;
    segment->writable = (flags & ELF_PF_W) != 0;
}

int rocload_image_find_mapping(rocload_image *image, uint64_t address, rocload_segment *segment)
{
    for (unsigned i = 0;; i++) {
        if (segment->type == ROCLOAD_PT_LOAD && address >= segment->address &&
            address - segment->address < segment->memory_size)
            return 1;
        if (i == image->segment_count || image->failed)
            return 0;
        rocload_image_mapping(image, i, segment);
    }
}

int rocload_binary_compare(rocload_binary *binary, const char *text, uint64_t offset)
{
    const unsigned char *bytes = NULL;
    size_t left = 0;

    for (;; text++, offset++, bytes++, left--) {
        if (left == 0 && (bytes = rocload_image_bytes(&binary->image, offset, &left)) == NULL)
            return 1;
        if ((unsigned char)*text != *bytes || !*text)
            return (unsigned char)*text - *bytes;
    }
}

int rocload_binary_next_import(rocload_binary *binary, rocload_import *import)
{
    return binary->image.format == ROCLOAD_ELF ? rocload_elf_next_import(binary, import)
                                               : rocload_pe_next_import(binary, import);
}

int rocload_binary_next_export(rocload_binary *binary, rocload_symbol *symbol)
{
    return binary->image.format == ROCLOAD_ELF ? rocload_elf_next_export(binary, symbol)
                                               : rocload_pe_next_export(binary, symbol);
}

rocload_export_kind rocload_binary_export_kind(rocload_binary *binary, const rocload_symbol *symbol)
{
    return binary->image.format == ROCLOAD_ELF ? rocload_elf_export_kind(binary, symbol->index)
                                               : rocload_pe_export_kind(binary, symbol->index);
}

int rocload_binary_is_code(rocload_binary *binary, uint64_t address)
{
    rocload_segment segment = {0, 0, 0, 0, 0, 0, 0, 0};

    return rocload_image_find_mapping(&binary->image, address, &segment) && segment.executable;
}

int rocload_binary_loads_libraries(rocload_binary *binary)
{
    rocload_import import;
    rocload_symbol symbol;

    memset(&import, 0, sizeof import);
    symbol.cursor = 0;
    if (binary->image.format == ROCLOAD_ELF) {
        while (rocload_elf_next_symbol(binary, &symbol))
            if (strcmp(symbol.name, "dlopen") == 0 || strcmp(symbol.name, "dlmopen") == 0)
                return 1;
        return 0;
    }
    while (rocload_pe_next_import(binary, &import))
        for (symbol.cursor = 0; rocload_pe_next_symbol(binary, &import, &symbol);)
            if (rocload_match("LoadLibrary*", symbol.name, 0))
                return 1;
    return 0;
}
