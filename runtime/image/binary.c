/* What the two formats have in common for a simulation of the loader. */
#include "binary.h"

#include <string.h>

rocload_fault rocload_binary_open(rocload_binary *binary)
{
    int is_elf = binary->image.format == ROCLOAD_ELF;
    rocload_fault fault = is_elf ? rocload_elf_open(binary) : rocload_pe_open(binary);

    if (!fault && is_elf)
        rocload_elf_find_tables(binary);
    return binary->image.failed ? ROCLOAD_FAULT_BAD_TABLES : fault;
}

int rocload_elf_imports(rocload_binary *binary, const char *name)
{
    rocload_import import;

    import.kind = ROCLOAD_NEEDED;
    for (import.cursor = 0; rocload_elf_next_import(binary, &import);)
        if (strcmp(import.name, name) == 0)
            return 1;
    return 0;
}

void rocload_image_mapping(rocload_image *image, unsigned index, rocload_mapping *mapping)
{
    enum { ELF_PF_X = 1, ELF_PF_W = 2, SCN_MEM_EXECUTE_BIT = 29, SCN_MEM_WRITE_BIT = 31 };
    unsigned word = image->word;
    uint64_t at;
    uint64_t flags;

    rocload_image_segment(image, index, &mapping->segment);
    if (image->format == ROCLOAD_PE) {
        at = image->segments + (uint64_t)index * 40;
        flags = rocload_image_number(image, at + 36, 4);
        mapping->memory_size = rocload_image_number(image, at + 8, 4);
        if (mapping->memory_size == 0) /* some linkers leave out VirtualSize */
            mapping->memory_size = mapping->segment.size;
        mapping->alignment = 0;
        mapping->executable = (flags >> SCN_MEM_EXECUTE_BIT & 1) != 0;
        mapping->writable = (flags >> SCN_MEM_WRITE_BIT & 1) != 0;
        return;
    }
    at = image->segments + (uint64_t)index * (word == 8 ? 56 : 32);
    flags = rocload_image_number(image, at + (word == 8 ? 4 : 24), 4);
    mapping->memory_size = rocload_image_number(image, at + (word == 8 ? 40 : 20), word);
    mapping->alignment = rocload_image_number(image, at + (word == 8 ? 48 : 28), word);
    mapping->executable = (flags & ELF_PF_X) != 0;
    mapping->writable = (flags & ELF_PF_W) != 0;
}

int rocload_image_find_mapping(rocload_image *image, uint64_t address, rocload_mapping *mapping)
{
    for (unsigned i = 0;; i++) {
        if (mapping->segment.type == ROCLOAD_PT_LOAD && address >= mapping->segment.address &&
            address - mapping->segment.address < mapping->memory_size)
            return 1;
        if (i == image->segment_count || image->failed)
            return 0;
        rocload_image_mapping(image, i, mapping);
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

int rocload_binary_is_code(rocload_binary *binary, uint64_t address)
{
    rocload_mapping mapping = {{0, 0, 0, 0}, 0, 0, 0, 0};

    return rocload_image_find_mapping(&binary->image, address, &mapping) && mapping.executable;
}
