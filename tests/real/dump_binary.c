/* Prints what the readers find in each file, a fact a line, for comparing with other tools. */
#include "binary.h"
#include "os.h"

#include <stdio.h>

static void dump_string(rocload_binary *binary, const char *label, uint64_t offset)
{
    char text[ROCLOAD_STRING_MAX];

    if (rocload_binary_string(binary, offset, text, sizeof text))
        printf("%s %s\n", label, text);
}

static void dump_links(rocload_binary *binary)
{
    static const char *const kinds[] = {"needed", "delayed", "forwarded"};
    rocload_import import = {0};

    while (rocload_binary_next_import(binary, &import)) {
        rocload_symbol symbol = {0};

        printf("%s %s\n", kinds[import.kind], import.name);
        while (binary->image.format == ROCLOAD_PE &&
               rocload_pe_next_symbol(binary, &import, &symbol))
            printf("symbol %s (%u)\n", symbol.name, (unsigned)symbol.index);
    }
}

static void dump_elf(rocload_binary *binary)
{
    rocload_version version = {0};
    rocload_symbol symbol = {0};

    dump_string(binary, "soname", binary->elf.soname);
    dump_string(binary, "rpath", binary->elf.rpath);
    dump_string(binary, "runpath", binary->elf.runpath);
    while (rocload_elf_next_version(binary, &version)) {
        rocload_elf_name_version(binary, &version, &symbol);
        printf("version %s %s\n", symbol.provider, symbol.version);
    }
}

int main(int argc, char **argv)
{
    static rocload_block blocks[16];
    rocload_cache cache = {blocks, ROCLOAD_COUNT(blocks), UINT64_MAX, 0};

    for (int i = 1; i < argc; i++) {
        rocload_os_file file;
        rocload_binary binary;
        rocload_fault fault;

        if (rocload_os_open(argv[i], &file))
            return 1;
        printf("file %s\n", argv[i]);
        fault = rocload_image_open(&binary.image, rocload_os_read, &file, file.size, &cache);
        if (!fault)
            fault = rocload_binary_open(&binary);
        if (!fault) {
            dump_links(&binary);
            dump_elf(&binary);
        }
        if (fault || binary.image.failed)
            printf("fault %s\n", fault ? rocload_fault_text(fault) : "a failed read");
        rocload_os_close(&file);
    }
    return 0;
}
