/* Every function of the reader for FUZZED_FORMAT. A file's imports are looked up in itself. */
#include "fuzz.h"
#include "reader.h"

#include <string.h>

struct input {
    const uint8_t *data;
    size_t size;
};

static size_t read_input(void *context, uint64_t offset, void *buffer, size_t size)
{
    const struct input *input = context;

    if (offset >= input->size)
        return 0;
    size = size < input->size - offset ? size : input->size - offset;
    memcpy(buffer, input->data + offset, size);
    return size;
}

static void use_name(void *context, const char *name)
{
    char stem[ROCLOAD_NAME_MAX];

    (void)context;
    rocload_stem(name, stem);
    rocload_versioned_stem(name, stem);
    rocload_is_system(FUZZED_FORMAT, name);
}

static void walk_elf(rocload_binary *binary)
{
    rocload_version version = {0};
    rocload_symbol symbol = {0};

    while (rocload_elf_next_symbol(binary, &symbol))
        rocload_elf_defines(binary, &symbol);
    while (rocload_elf_next_version(binary, &version)) {
        rocload_elf_name_version(binary, &version, &symbol);
        rocload_elf_find_version(binary, &symbol);
    }
    for (symbol.cursor = 0; rocload_elf_next_static_tls(binary, &symbol);)
        use_name(NULL, symbol.name);
    for (uint64_t cursor = 0;
         rocload_elf_next_versioned(binary, &cursor, symbol.name, sizeof symbol.name);)
        use_name(NULL, symbol.name);
    rocload_elf_read_demands(binary, &(rocload_demands){0});
    rocload_elf_verify_header(&binary->image);
    rocload_elf_verify(binary, 228, 4096);
    rocload_binary_string(binary, binary->elf.soname, symbol.name, sizeof symbol.name);
}

static void walk_pe(rocload_binary *binary)
{
    uint64_t size;

    rocload_pe_dependent_load_flags(binary);
    rocload_pe_manifest(binary, &size);
    rocload_pe_verify(binary);
}

static void walk_links(rocload_binary *binary)
{
    rocload_import import = {0};
    rocload_symbol exported = {0};

    while (rocload_binary_next_export(binary, &exported))
        rocload_binary_export_kind(binary, &exported);
    while (rocload_binary_next_import(binary, &import)) {
        rocload_symbol symbol = {0};
        char library[ROCLOAD_STRING_MAX];

        use_name(NULL, import.name);
        while (binary->image.format == ROCLOAD_PE &&
               rocload_pe_next_symbol(binary, &import, &symbol))
            rocload_pe_find_export(binary, &symbol, library);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rocload_block blocks[4] = {0};
    rocload_cache cache = {blocks, ROCLOAD_COUNT(blocks), 100000, 0};
    struct input input = {data, size};
    unsigned char window[4096];
    rocload_binary binary;

    if (rocload_image_open(&binary.image, read_input, &input, size, &cache) ||
        binary.image.format != FUZZED_FORMAT || rocload_binary_open(&binary))
        return 0;
    rocload_binary_find_runtime_loads(&binary, window, sizeof window, use_name, NULL);
    walk_links(&binary);
    if (binary.image.format == ROCLOAD_ELF)
        walk_elf(&binary);
    else
        walk_pe(&binary);
    rocload_language_of_file(&binary);
    return 0;
}
