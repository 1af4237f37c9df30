/* The ELF dynamic section, as far as a preload needs it. */
#include "image.h"

#include <string.h>

enum { ELF_DT_AUXILIARY = 0x7ffffffd, ELF_DT_FILTER = 0x7fffffff };

static unsigned tag_slot(uint64_t tag)
{
    if (tag == 0x6ffffef5 || (tag >> 4 == 0x6ffffff && tag != 0x6ffffff5)) /* DT_GNU_HASH takes 5 */
        return ELF_DT_GNU + (unsigned)(tag & 0xf);
    return tag < ELF_DT_GNU ? (unsigned)tag : 0;
}

/* Reads the entry at `*cursor` and steps past it. Returns its tag, 0 at the end. */
static uint64_t next_tag(rocload_binary *binary, uint64_t *cursor, uint64_t *value)
{
    unsigned word = binary->image.word;
    uint64_t at = binary->elf.dynamic + *cursor;

    *cursor += 2 * (uint64_t)word;
    if (*cursor > binary->elf.dynamic_size)
        return 0;
    *value = rocload_image_number(&binary->image, at + word, word);
    return rocload_image_number(&binary->image, at, word);
}

static void find_dynamic_section(rocload_binary *binary)
{
    for (unsigned i = 0; i < binary->image.segment_count; i++) {
        rocload_segment segment;

        rocload_image_segment(&binary->image, i, &segment);
        if (segment.type == ROCLOAD_PT_DYNAMIC && segment.size) {
            binary->elf.dynamic = rocload_binary_offset(binary, segment.address);
            binary->elf.dynamic_size = segment.size;
        }
    }
}

rocload_fault rocload_elf_open(rocload_binary *binary)
{
    enum { ELF_DF_1_PIE = 0x8000000 };
    uint64_t *tags = binary->elf.tags;
    uint64_t cursor = 0;
    uint64_t imports_end = 0;
    uint64_t tag;
    uint64_t value;

    memset(&binary->elf, 0, sizeof binary->elf);
    binary->recent.type = 0;
    find_dynamic_section(binary);
    if (!binary->elf.dynamic)
        return binary->image.program ? ROCLOAD_NO_FAULT : ROCLOAD_FAULT_NO_DYNAMIC;
    while ((tag = next_tag(binary, &cursor, &value)) != 0) {
        tags[tag_slot(tag)] = tag == ELF_DT_BIND_NOW || tag == ELF_DT_TEXTREL ? 1 : value;
        if (tag == ELF_DT_NEEDED || tag >= ELF_DT_AUXILIARY)
            imports_end = cursor;
    }
    binary->elf.dynamic_size = imports_end;
    binary->elf.strings = rocload_binary_offset(binary, tags[ELF_DT_STRTAB]);
    binary->elf.needed_versions = rocload_binary_offset(binary, tags[ELF_DT_VERNEED]);
    binary->elf.soname = tags[ELF_DT_SONAME] ? binary->elf.strings + tags[ELF_DT_SONAME] : 0;
    binary->elf.rpath = tags[ELF_DT_RPATH] ? binary->elf.strings + tags[ELF_DT_RPATH] : 0;
    binary->elf.runpath = tags[ELF_DT_RUNPATH] ? binary->elf.strings + tags[ELF_DT_RUNPATH] : 0;
    binary->image.program |= (tags[ELF_DT_FLAGS_1] & ELF_DF_1_PIE) != 0;
    return binary->elf.strings ? ROCLOAD_NO_FAULT : ROCLOAD_FAULT_NO_STRINGS;
}

int rocload_elf_next_import(rocload_binary *binary, rocload_import *import)
{
    uint64_t tag;
    uint64_t value;

    while ((tag = next_tag(binary, &import->cursor, &value)) != 0) {
        if (import->kind == ROCLOAD_AUXILIARY
                ? tag != ELF_DT_AUXILIARY
                : tag != ELF_DT_NEEDED && tag != ELF_DT_FILTER) /* a filtee must load too */
            continue;
        if (rocload_binary_string(binary, binary->elf.strings + value, import->name,
                                  sizeof import->name))
            return 1;
        binary->image.failed = 1;
    }
    return 0;
}

int rocload_elf_next_versioned(rocload_binary *binary, uint64_t *cursor, char *name, size_t size)
{
    rocload_image *image = &binary->image;
    uint64_t step;

    while ((step = *cursor ? rocload_image_number(image, *cursor + ELF_VN_NEXT, 4)
                           : binary->elf.needed_versions) != 0) {
        uint64_t file = rocload_image_number(image, (*cursor += step) + ELF_VN_FILE, 4);

        if (rocload_binary_string(binary, binary->elf.strings + file, name, size))
            return !image->failed;
    }
    return 0;
}
