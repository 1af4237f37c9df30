/* The ELF dynamic section. */
#include "binary.h"

#include <string.h>

enum {
    ELF_DT_NEEDED = 1,
    ELF_DT_PLTRELSZ = 2,
    ELF_DT_HASH = 4,
    ELF_DT_STRTAB = 5,
    ELF_DT_SYMTAB = 6,
    ELF_DT_RELA = 7,
    ELF_DT_RELASZ = 8,
    ELF_DT_SONAME = 14,
    ELF_DT_RPATH = 15,
    ELF_DT_REL = 17,
    ELF_DT_RELSZ = 18,
    ELF_DT_PLTREL = 20,
    ELF_DT_JMPREL = 23,
    ELF_DT_BIND_NOW = 24,
    ELF_DT_RUNPATH = 29,
    ELF_DT_FLAGS = 30,
    /* The GNU tags, folded in after the standard ones by tag_slot(). */
    ELF_DT_VERSYM = 32 + 0x0,
    ELF_DT_GNU_HASH = 32 + 0x5,
    ELF_DT_RELACOUNT = 32 + 0x9,
    ELF_DT_RELCOUNT = 32 + 0xa,
    ELF_DT_FLAGS_1 = 32 + 0xb,
    ELF_DT_VERDEF = 32 + 0xc,
    ELF_DT_VERNEED = 32 + 0xe,
    ELF_DT_SLOTS = 48,
    ELF_DT_FILTER = 0x7fffffff
};

static unsigned tag_slot(uint64_t tag)
{
    if (tag == 0x6ffffef5)
        return ELF_DT_GNU_HASH;
    if (tag >> 4 == 0x6ffffff && (tag & 0xf) != 0x5)
        return 32 + (unsigned)(tag & 0xf);
    return tag < 32 ? (unsigned)tag : 0;
}

/* Reads the entry at `*cursor` and steps past it. Returns its tag, 0 at the end. */
static uint64_t next_tag(rocload_binary *binary, uint64_t *cursor, uint64_t *value)
{
    unsigned word = binary->image.word;
    uint64_t at = binary->elf.dynamic.offset + *cursor;

    *cursor += 2 * (uint64_t)word;
    if (*cursor > binary->elf.dynamic.size)
        return 0;
    *value = rocload_image_number(&binary->image, at + word, word);
    return rocload_image_number(&binary->image, at, word);
}

static void read_segments(rocload_binary *binary)
{
    enum { ELF_EM_386 = 3, ELF_EM_X86_64 = 62 };
    rocload_elf *elf = &binary->elf;

    /* On x86 a file with no PT_GNU_STACK gets the old default, an executable stack. */
    elf->executable_stack =
        binary->image.machine == ELF_EM_386 || binary->image.machine == ELF_EM_X86_64;
    for (unsigned i = 0; i < binary->image.segment_count; i++) {
        rocload_segment segment;

        rocload_image_segment(&binary->image, i, &segment);
        if (segment.type == ROCLOAD_PT_GNU_STACK)
            elf->executable_stack = segment.executable;
        if (segment.type == ROCLOAD_PT_INTERP)
            elf->interpreter = segment.offset;
        if (segment.type == ROCLOAD_PT_DYNAMIC && segment.size) {
            elf->dynamic.offset = rocload_binary_offset(binary, segment.address);
            elf->dynamic.size = segment.size;
        }
    }
}

static void find_relocations(rocload_binary *binary, const uint64_t *tags)
{
    rocload_span *spans = binary->elf.relocations;
    int addends = tags[ELF_DT_RELA] || tags[ELF_DT_PLTREL] == ELF_DT_RELA;
    unsigned size = binary->image.word * (addends ? 3 : 2);
    uint64_t total = tags[addends ? ELF_DT_RELASZ : ELF_DT_RELSZ];
    /* Relative relocations come first, name no symbol, and are most of a large library's. */
    uint64_t relative = tags[addends ? ELF_DT_RELACOUNT : ELF_DT_RELCOUNT];

    binary->elf.relocation_size = size;
    if (relative < total / size) {
        spans[0].offset = rocload_binary_offset(binary, tags[addends ? ELF_DT_RELA : ELF_DT_REL]) +
                          relative * size;
        spans[0].size = total - relative * size;
    }
    if (tags[ELF_DT_PLTRELSZ]) {
        spans[1].offset = rocload_binary_offset(binary, tags[ELF_DT_JMPREL]);
        spans[1].size = tags[ELF_DT_PLTRELSZ];
    }
}

rocload_fault rocload_elf_open(rocload_binary *binary)
{
    enum {
        ELF_DF_BIND_NOW = 8,
        ELF_DF_1_NOW = 1,
        ELF_DF_1_NOOPEN = 0x40,
        ELF_DF_1_NODEFLIB = 0x800,
        ELF_DF_1_PIE = 0x8000000
    };
    rocload_elf *elf = &binary->elf;
    uint64_t tags[ELF_DT_SLOTS];
    uint64_t cursor = 0;
    uint64_t tag;
    uint64_t value;

    read_segments(binary);
    if (!elf->dynamic.offset)
        return binary->image.program ? ROCLOAD_NO_FAULT : ROCLOAD_FAULT_NO_DYNAMIC;
    memset(tags, 0, sizeof tags);
    while ((tag = next_tag(binary, &cursor, &value)) != 0)
        tags[tag_slot(tag)] = tag == ELF_DT_BIND_NOW ? 1 : value;

    elf->strings = rocload_binary_offset(binary, tags[ELF_DT_STRTAB]);
    elf->symbols = rocload_binary_offset(binary, tags[ELF_DT_SYMTAB]);
    elf->hash = rocload_binary_offset(binary, tags[ELF_DT_HASH]);
    elf->gnu_hash = rocload_binary_offset(binary, tags[ELF_DT_GNU_HASH]);
    elf->symbol_versions = rocload_binary_offset(binary, tags[ELF_DT_VERSYM]);
    elf->defined_versions = rocload_binary_offset(binary, tags[ELF_DT_VERDEF]);
    elf->needed_versions = rocload_binary_offset(binary, tags[ELF_DT_VERNEED]);
    elf->soname = tags[ELF_DT_SONAME] ? elf->strings + tags[ELF_DT_SONAME] : 0;
    elf->rpath = tags[ELF_DT_RPATH] ? elf->strings + tags[ELF_DT_RPATH] : 0;
    elf->runpath = tags[ELF_DT_RUNPATH] ? elf->strings + tags[ELF_DT_RUNPATH] : 0;
    elf->bind_now = tags[ELF_DT_BIND_NOW] || (tags[ELF_DT_FLAGS] & ELF_DF_BIND_NOW) ||
                    (tags[ELF_DT_FLAGS_1] & ELF_DF_1_NOW);
    elf->no_open = (tags[ELF_DT_FLAGS_1] & ELF_DF_1_NOOPEN) != 0;
    elf->no_default_folders = (tags[ELF_DT_FLAGS_1] & ELF_DF_1_NODEFLIB) != 0;
    binary->image.program |= (tags[ELF_DT_FLAGS_1] & ELF_DF_1_PIE) != 0;
    /* A library's GNU hash table holds just the defined symbols. An empty one may claim them all.
     */
    if (elf->gnu_hash && !binary->image.program)
        elf->first_defined = rocload_image_number(&binary->image, elf->gnu_hash + 4, 4);
    if (elf->first_defined == 1)
        elf->first_defined = 0;
    find_relocations(binary, tags);
    return elf->strings ? ROCLOAD_NO_FAULT : ROCLOAD_FAULT_NO_STRINGS;
}

int rocload_elf_next_import(rocload_binary *binary, rocload_import *import)
{
    uint64_t tag;
    uint64_t value;

    while ((tag = next_tag(binary, &import->cursor, &value)) != 0) {
        if (tag != ELF_DT_NEEDED && tag != ELF_DT_FILTER) /* a filtee must load too */
            continue;
        if (rocload_binary_string(binary, binary->elf.strings + value, import->name,
                                  sizeof import->name))
            return 1;
        binary->image.failed = 1;
    }
    return 0;
}
