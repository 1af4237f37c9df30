/* What a simulation of Windows' loader reads of a PE file, beyond the names of its imports. */
#include "binary.h"

#include <stdlib.h>

/* Data directories */
enum { RESOURCES = 2, BASE_RELOCATIONS = 5, THREAD_STORAGE = 9, LOAD_CONFIG = 10 };
/* Fields of the export directory */
enum { ORDINAL_BASE = 16, NAME_COUNT = 24, NAMES = 32, NAME_ORDINALS = 36 };

/* Symbols */

int rocload_pe_next_symbol(rocload_binary *binary, const rocload_import *import,
                           rocload_symbol *symbol)
{
    unsigned word = binary->image.word;
    uint64_t table = rocload_binary_offset(binary, import->thunks);
    uint64_t thunk;

    while (table && (thunk = rocload_image_number(&binary->image, table + word * symbol->cursor++,
                                                  word)) != 0) {
        uint64_t hint;

        if (thunk >> (8 * word - 1)) {
            symbol->index = (uint32_t)(thunk & 0xffff);
            symbol->name[0] = '\0';
            return 1;
        }
        hint = rocload_binary_offset(binary, thunk);
        symbol->index = (uint32_t)rocload_image_number(&binary->image, hint, 2);
        if (rocload_binary_string(binary, hint + 2, symbol->name, sizeof symbol->name))
            return 1;
    }
    return 0;
}

/* The place in the export address table of the name with this index. */
static uint64_t index_for_hint(rocload_binary *binary, uint64_t hint)
{
    return rocload_image_number(
        &binary->image, pe_follow(binary, binary->pe.exports + NAME_ORDINALS) + 2 * hint, 2);
}

static uint64_t export_address(rocload_binary *binary, uint64_t index)
{
    return index < pe_field(binary, binary->pe.exports + PE_FUNCTION_COUNT)
               ? pe_field(binary, pe_follow(binary, binary->pe.exports + PE_FUNCTIONS) + 4 * index)
               : 0;
}

/* The index of a name in the export address table, or UINT64_MAX. Like the loader, this tries the
 * importer's hint and then relies on the names being sorted. */
static uint64_t find_name(rocload_binary *binary, const rocload_symbol *symbol)
{
    uint64_t low = 0;
    uint64_t high = pe_field(binary, binary->pe.exports + NAME_COUNT);
    uint64_t names = high ? pe_follow(binary, binary->pe.exports + NAMES) : 0;
    uint64_t middle = symbol->index < high ? symbol->index : high / 2;

    for (; low < high; middle = low + (high - low) / 2) {
        int order =
            rocload_binary_compare(binary, symbol->name, pe_follow(binary, names + 4 * middle));

        if (order == 0)
            return index_for_hint(binary, middle);
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return UINT64_MAX;
}

rocload_export rocload_pe_find_export(rocload_binary *binary, rocload_symbol *symbol, char *library)
{
    uint64_t exports = binary->pe.exports;
    uint64_t index;
    uint64_t address;

    if (!exports)
        return ROCLOAD_NO_EXPORT;
    index = symbol->name[0] ? find_name(binary, symbol)
                            : symbol->index - pe_field(binary, exports + ORDINAL_BASE);
    address = export_address(binary, index);
    if (!rocload_pe_is_forwarder(binary, address))
        return address ? ROCLOAD_EXPORT : ROCLOAD_NO_EXPORT;
    if (!rocload_pe_read_forwarder(binary, address, library, symbol->name))
        return ROCLOAD_NO_EXPORT;
    symbol->index = 0;
    if (symbol->name[0] == '#') {
        symbol->index = (uint32_t)strtoul(symbol->name + 1, NULL, 10);
        symbol->name[0] = '\0';
    }
    return ROCLOAD_FORWARDER;
}

int rocload_pe_next_export(rocload_binary *binary, rocload_symbol *symbol)
{
    uint64_t exports = binary->pe.exports;
    uint64_t hint = symbol->cursor++;

    if (!exports || hint >= pe_field(binary, exports + NAME_COUNT))
        return 0;
    symbol->index = (uint32_t)hint;
    symbol->target = export_address(binary, index_for_hint(binary, hint));
    return rocload_binary_string(binary,
                                 pe_follow(binary, pe_follow(binary, exports + NAMES) + 4 * hint),
                                 symbol->name, sizeof symbol->name);
}

/* Where its imports are to be found */

unsigned rocload_pe_dependent_load_flags(rocload_binary *binary)
{
    rocload_image *image = &binary->image;
    uint64_t size;
    uint64_t config =
        rocload_binary_offset(binary, rocload_pe_directory(binary, LOAD_CONFIG, &size));
    unsigned flags_at = image->word == 8 ? 0x4e : 0x36;

    /* Its first field is its size, which has grown with each release of Windows. */
    if (!config || rocload_image_number(image, config, 4) < flags_at + 2)
        return 0;
    return (unsigned)rocload_image_number(image, config + flags_at, 2);
}

/* The file offset of what a resource directory's entry of this ID leads to, or 0. The first
 * numbered entry will do for an ID of 0. */
static uint64_t find_resource(rocload_binary *binary, uint64_t top, uint64_t directory, unsigned id)
{
    rocload_image *image = &binary->image;
    uint64_t named = directory ? rocload_image_number(image, directory + 12, 2) : 0;
    uint64_t numbered = directory ? rocload_image_number(image, directory + 14, 2) : 0;

    for (uint64_t i = named; i < named + numbered; i++)
        if (id == 0 || rocload_image_number(image, directory + 16 + 8 * i, 4) == id)
            return top + (rocload_image_number(image, directory + 20 + 8 * i, 4) & 0x7fffffff);
    return 0;
}

uint64_t rocload_pe_manifest(rocload_binary *binary, uint64_t *size)
{
    enum { PE_RT_MANIFEST = 24, FOR_PROCESS = 1, FOR_DLL = 2 };
    uint64_t top = rocload_binary_offset(binary, rocload_pe_directory(binary, RESOURCES, size));
    uint64_t at = find_resource(binary, top, top, PE_RT_MANIFEST);

    at = find_resource(binary, top, at, binary->image.program ? FOR_PROCESS : FOR_DLL);
    at = find_resource(binary, top, at, 0); /* any language */
    *size = at ? pe_field(binary, at + 4) : 0;
    return at ? pe_follow(binary, at) : 0;
}

/* What makes Windows refuse it, or fault as it starts it, whatever else is loaded */

static const char *verify_sections(rocload_binary *binary, uint64_t image_size)
{
    enum { SECTION_ALIGNMENT = 32, FILE_ALIGNMENT = 36, SMALLEST_PAGE = 4096 };
    uint64_t alignment = pe_field(binary, binary->image.header + SECTION_ALIGNMENT);

    for (unsigned i = 0; i < binary->image.segment_count; i++) {
        rocload_mapping mapping;

        rocload_image_mapping(&binary->image, i, &mapping);
        if (mapping.segment.address + mapping.memory_size > image_size)
            return "a section lies outside its image";
        /* Below the page size, the file is mapped as it lies. */
        if (alignment < SMALLEST_PAGE &&
            (alignment != pe_field(binary, binary->image.header + FILE_ALIGNMENT) ||
             (mapping.segment.size && mapping.segment.address != mapping.segment.offset)))
            return "its sections are not aligned to the page size";
    }
    return NULL;
}

/* A copy that was sized first and never filled has zeros where something must be. */
static int is_blank(rocload_binary *binary, uint64_t address)
{
    for (unsigned i = 0; address && i < binary->image.segment_count; i++) {
        rocload_segment section;
        uint64_t within;

        rocload_image_segment(&binary->image, i, &section);
        within = address - section.address;
        if (address >= section.address && within + 8 <= section.size)
            return rocload_image_number(&binary->image, section.offset + within, 8) == 0;
    }
    return 0;
}

const char *rocload_pe_verify(rocload_binary *binary)
{
    enum { ENTRY_POINT = 16, SIZE_OF_IMAGE = 56, PAGE_MASK = 4095 };
    uint64_t image_size =
        (pe_field(binary, binary->image.header + SIZE_OF_IMAGE) + PAGE_MASK) & ~(uint64_t)PAGE_MASK;
    uint64_t entry_point = pe_field(binary, binary->image.header + ENTRY_POINT);
    uint64_t size;
    uint64_t tls = rocload_pe_directory(binary, THREAD_STORAGE, &size);
    uint64_t relocations = rocload_pe_directory(binary, BASE_RELOCATIONS, &size);
    const char *words = verify_sections(binary, image_size);

    if (words)
        return words;
    if (entry_point >= image_size || tls >= image_size)
        return "its start-up code lies outside its image";
    if (is_blank(binary, entry_point) || (size && is_blank(binary, relocations)))
        return "a part of it is blank";
    return NULL;
}
