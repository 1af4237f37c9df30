/* PE imports, delay imports and exports. */
#include "binary.h"

#include <stdlib.h>
#include <string.h>

/* Fields of the export directory. */
enum {
    ORDINAL_BASE = 16,
    FUNCTION_COUNT = 20,
    NAME_COUNT = 24,
    FUNCTIONS = 28,
    NAMES = 32,
    NAME_ORDINALS = 36
};

static uint64_t field(rocload_binary *binary, uint64_t offset)
{
    return rocload_image_number(&binary->image, offset, 4);
}

/* The file offset of what the RVA stored at `offset` points to. */
static uint64_t follow(rocload_binary *binary, uint64_t offset)
{
    return rocload_binary_offset(binary, field(binary, offset));
}

rocload_fault rocload_pe_open(rocload_binary *binary)
{
    enum { PE32 = 0x10b, PE32_PLUS = 0x20b };
    enum { EXPORTS = 0, IMPORTS = 1, RESOURCES = 2, RELOCATIONS = 5, TLS = 9 };
    enum { LOAD_CONFIG = 10, DELAY_IMPORTS = 13 };
    rocload_image *image = &binary->image;
    rocload_pe *pe = &binary->pe;
    uint64_t magic = rocload_image_number(image, image->header, 2);
    uint64_t directories = image->header + (image->word == 8 ? 112 : 96);
    uint64_t count = field(binary, directories - 4); /* NumberOfRvaAndSizes */

    if ((magic != PE32 && magic != PE32_PLUS) || directories > image->segments)
        return ROCLOAD_FAULT_BAD_PE_HEADER;
    if (count > (image->segments - directories) / 8) /* SizeOfOptionalHeader bounds them too */
        count = (image->segments - directories) / 8;
    pe->image_base = rocload_image_number(image, image->header + 32 - image->word, image->word);
    if (count > EXPORTS) {
        pe->exports_address = field(binary, directories);
        pe->exports_size = field(binary, directories + 4);
        pe->exports = follow(binary, directories);
    }
    if (count > IMPORTS)
        pe->imports = follow(binary, directories + 8 * (uint64_t)IMPORTS);
    if (count > RESOURCES)
        pe->resources_address = field(binary, directories + 8 * (uint64_t)RESOURCES);
    if (count > RELOCATIONS && field(binary, directories + 8 * (uint64_t)RELOCATIONS + 4))
        pe->relocations_address = field(binary, directories + 8 * (uint64_t)RELOCATIONS);
    if (count > TLS)
        pe->tls_address = field(binary, directories + 8 * (uint64_t)TLS);
    if (count > LOAD_CONFIG)
        pe->load_config_address = field(binary, directories + 8 * (uint64_t)LOAD_CONFIG);
    if (count > DELAY_IMPORTS)
        pe->delay_imports = follow(binary, directories + 8 * (uint64_t)DELAY_IMPORTS);
    return ROCLOAD_NO_FAULT;
}

/* The loader takes a name with no extension to mean a ".dll". There is room for it. */
static void add_extension(char *name)
{
    if (!strchr(name, '.'))
        memcpy(name + strlen(name), ".dll", sizeof ".dll");
}

static int read_name(rocload_binary *binary, uint64_t address, char *name)
{
    if (rocload_binary_string(binary, rocload_binary_offset(binary, address), name,
                              ROCLOAD_STRING_MAX - sizeof ".dll"))
        return 1;
    binary->image.failed = 1;
    return 0;
}

static int next_import(rocload_binary *binary, rocload_import *import)
{
    uint64_t at = binary->pe.imports + 20 * import->cursor++;

    if (!binary->pe.imports || !field(binary, at + 12))
        return 0;
    /* Some linkers leave out the lookup table. The address table says the same until it is bound,
     * which sets the time stamp. */
    import->thunks = field(binary, at);
    if (!import->thunks && !field(binary, at + 4))
        import->thunks = field(binary, at + 16);
    import->bias = 0;
    return read_name(binary, field(binary, at + 12), import->name);
}

static int next_delay_import(rocload_binary *binary, rocload_import *import)
{
    uint64_t at = binary->pe.delay_imports + 32 * import->cursor++;
    uint64_t name = binary->pe.delay_imports ? field(binary, at + 4) : 0;

    if (!name)
        return 0;
    /* Without the first attribute bit, old linkers stored addresses and not RVAs. */
    import->bias =
        !(field(binary, at) & 1) && name >= binary->pe.image_base ? binary->pe.image_base : 0;
    import->thunks = field(binary, at + 16) - import->bias;
    return read_name(binary, name - import->bias, import->name);
}

static int is_forwarder(const rocload_binary *binary, uint64_t address)
{
    return address >= binary->pe.exports_address &&
           address - binary->pe.exports_address < binary->pe.exports_size;
}

/* Cuts "DLL.symbol" down to the DLL, and returns the symbol, or NULL if that is not its form. */
static const char *read_forwarder(rocload_binary *binary, uint64_t address, char *library)
{
    char *dot = read_name(binary, address, library) ? strrchr(library, '.') : NULL;

    if (!dot)
        return NULL;
    *dot = '\0';
    return dot + 1;
}

static int next_forwarder(rocload_binary *binary, rocload_import *import)
{
    uint64_t count = binary->pe.exports ? field(binary, binary->pe.exports + FUNCTION_COUNT) : 0;
    uint64_t functions = count ? follow(binary, binary->pe.exports + FUNCTIONS) : 0;

    import->thunks = 0;
    while (import->cursor < count && !binary->image.failed) {
        uint64_t address = field(binary, functions + 4 * import->cursor++);

        if (is_forwarder(binary, address) && read_forwarder(binary, address, import->name))
            return 1;
    }
    return 0;
}

int rocload_pe_next_import(rocload_binary *binary, rocload_import *import)
{
    while (import->kind == ROCLOAD_NEEDED    ? !next_import(binary, import)
           : import->kind == ROCLOAD_DELAYED ? !next_delay_import(binary, import)
                                             : !next_forwarder(binary, import)) {
        if (import->kind == ROCLOAD_FORWARDED)
            return 0;
        import->kind = import->kind == ROCLOAD_NEEDED ? ROCLOAD_DELAYED : ROCLOAD_FORWARDED;
        import->cursor = 0;
    }
    add_extension(import->name);
    return 1;
}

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
        hint = rocload_binary_offset(binary, thunk - import->bias);
        symbol->index = (uint32_t)rocload_image_number(&binary->image, hint, 2);
        if (rocload_binary_string(binary, hint + 2, symbol->name, sizeof symbol->name))
            return 1;
    }
    return 0;
}

/* The place in the export address table of the name with this index. */
static uint64_t index_for_hint(rocload_binary *binary, uint64_t hint)
{
    return rocload_image_number(&binary->image,
                                follow(binary, binary->pe.exports + NAME_ORDINALS) + 2 * hint, 2);
}

static uint64_t export_address(rocload_binary *binary, uint64_t index)
{
    return index < field(binary, binary->pe.exports + FUNCTION_COUNT)
               ? field(binary, follow(binary, binary->pe.exports + FUNCTIONS) + 4 * index)
               : 0;
}

/* The index of a name in the export address table, or UINT64_MAX. Like the loader, this tries the
 * importer's hint and then relies on the names being sorted. */
static uint64_t find_name(rocload_binary *binary, const rocload_symbol *symbol)
{
    uint64_t low = 0;
    uint64_t high = field(binary, binary->pe.exports + NAME_COUNT);
    uint64_t names = high ? follow(binary, binary->pe.exports + NAMES) : 0;
    uint64_t middle = symbol->index < high ? symbol->index : high / 2;

    for (; low < high; middle = low + (high - low) / 2) {
        int order =
            rocload_binary_compare(binary, symbol->name, follow(binary, names + 4 * middle));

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
    const char *target;

    if (!exports)
        return ROCLOAD_NO_EXPORT;
    index = symbol->name[0] ? find_name(binary, symbol)
                            : symbol->index - field(binary, exports + ORDINAL_BASE);
    address = export_address(binary, index);
    if (!is_forwarder(binary, address))
        return address ? ROCLOAD_EXPORT : ROCLOAD_NO_EXPORT;
    target = read_forwarder(binary, address, library);
    if (!target)
        return ROCLOAD_NO_EXPORT;
    symbol->index = *target == '#' ? (uint32_t)strtoul(target + 1, NULL, 10) : 0;
    if (*target == '#')
        target = "";
    memcpy(symbol->name, target, strlen(target) + 1);
    add_extension(library);
    return ROCLOAD_FORWARDER;
}

int rocload_pe_next_export(rocload_binary *binary, rocload_symbol *symbol)
{
    uint64_t exports = binary->pe.exports;

    symbol->index = (uint32_t)symbol->cursor++;
    return exports && symbol->index < field(binary, exports + NAME_COUNT) &&
           rocload_binary_string(
               binary,
               follow(binary, follow(binary, exports + NAMES) + 4 * (uint64_t)symbol->index),
               symbol->name, sizeof symbol->name);
}

/* PE has no symbol types, so the section tells. */
rocload_export_kind rocload_pe_export_kind(rocload_binary *binary, uint32_t hint)
{
    uint64_t address = export_address(binary, index_for_hint(binary, hint));

    if (!address)
        return ROCLOAD_EXPORTS_NOTHING;
    return is_forwarder(binary, address) || rocload_binary_is_code(binary, address)
               ? ROCLOAD_EXPORTS_FUNCTION
               : ROCLOAD_EXPORTS_DATA;
}
