#include "pe_imports.h"

#include <string.h>

static uint64_t find_directories(const rocload_image *image)
{
    return image->header + (image->word == 8 ? 112 : 96);
}

uint64_t rocload_pe_directory(rocload_binary *binary, unsigned index, uint64_t *size)
{
    uint64_t first = find_directories(&binary->image);
    uint64_t at = first + 8 * (uint64_t)index;
    /* Both NumberOfRvaAndSizes and SizeOfOptionalHeader bound them. */
    int is_there = index < pe_field(binary, first - 4) && at + 8 <= binary->image.segments;

    *size = is_there ? pe_field(binary, at + 4) : 0;
    return is_there ? pe_field(binary, at) : 0;
}

rocload_fault rocload_pe_open(rocload_binary *binary)
{
    enum { PE32 = 0x10b, PE32_PLUS = 0x20b, EXPORTS = 0, IMPORTS = 1, DELAY_IMPORTS = 13 };
    rocload_image *image = &binary->image;
    uint64_t magic = rocload_image_number(image, image->header, 2);
    uint64_t size;

    memset(&binary->elf, 0, sizeof binary->elf);
    binary->recent.type = 0;
    if ((magic != PE32 && magic != PE32_PLUS) || find_directories(image) > image->segments)
        return ROCLOAD_FAULT_BAD_PE_HEADER;
    binary->pe.exports_address = rocload_pe_directory(binary, EXPORTS, &binary->pe.exports_size);
    binary->pe.exports = rocload_binary_offset(binary, binary->pe.exports_address);
    binary->pe.imports =
        rocload_binary_offset(binary, rocload_pe_directory(binary, IMPORTS, &size));
    binary->pe.delay_imports =
        rocload_binary_offset(binary, rocload_pe_directory(binary, DELAY_IMPORTS, &size));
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

    if (!binary->pe.imports || !pe_field(binary, at + 12))
        return 0;
    /* Some linkers leave out the lookup table. The address table says the same until it is bound,
     * which sets the time stamp. */
    import->thunks = pe_field(binary, at);
    if (!import->thunks && !pe_field(binary, at + 4))
        import->thunks = pe_field(binary, at + 16);
    return read_name(binary, pe_field(binary, at + 12), import->name);
}

/* Without the first attribute bit, a record has addresses and not RVAs: a 32-bit relic. */
static int next_delay_import(rocload_binary *binary, rocload_import *import)
{
    uint64_t at = binary->pe.delay_imports + 32 * import->cursor++;

    if (!binary->pe.delay_imports || !pe_field(binary, at + 4) || !(pe_field(binary, at) & 1))
        return 0;
    import->thunks = pe_field(binary, at + 16);
    return read_name(binary, pe_field(binary, at + 4), import->name);
}

int rocload_pe_is_forwarder(const rocload_binary *binary, uint64_t address)
{
    return address >= binary->pe.exports_address &&
           address - binary->pe.exports_address < binary->pe.exports_size;
}

int rocload_pe_read_forwarder(rocload_binary *binary, uint64_t address, char *library, char *symbol)
{
    char *dot = read_name(binary, address, library) ? strrchr(library, '.') : NULL;

    if (!dot)
        return 0;
    if (symbol)
        memcpy(symbol, dot + 1, strlen(dot + 1) + 1);
    *dot = '\0';
    add_extension(library);
    return 1;
}

static int next_forwarder(rocload_binary *binary, rocload_import *import)
{
    uint64_t count =
        binary->pe.exports ? pe_field(binary, binary->pe.exports + PE_FUNCTION_COUNT) : 0;
    uint64_t functions = count ? pe_follow(binary, binary->pe.exports + PE_FUNCTIONS) : 0;

    import->thunks = 0;
    while (import->cursor < count && !binary->image.failed) {
        uint64_t address = pe_field(binary, functions + 4 * import->cursor++);

        if (rocload_pe_is_forwarder(binary, address) &&
            rocload_pe_read_forwarder(binary, address, import->name, NULL))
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
