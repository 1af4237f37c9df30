/* The ELF dynamic section. */
#include "binary.h"

#include <string.h>

enum {
    TAG_NEEDED = 1,
    TAG_PLTRELSZ = 2,
    TAG_HASH = 4,
    TAG_STRTAB = 5,
    TAG_SYMTAB = 6,
    TAG_RELA = 7,
    TAG_RELASZ = 8,
    TAG_SONAME = 14,
    TAG_RPATH = 15,
    TAG_REL = 17,
    TAG_RELSZ = 18,
    TAG_PLTREL = 20,
    TAG_JMPREL = 23,
    TAG_BIND_NOW = 24,
    TAG_RUNPATH = 29,
    TAG_FLAGS = 30,
    /* The GNU tags, folded in after the standard ones by tag_slot(). */
    TAG_VERSYM = 32 + 0x0,
    TAG_GNU_HASH = 32 + 0x5,
    TAG_RELACOUNT = 32 + 0x9,
    TAG_RELCOUNT = 32 + 0xa,
    TAG_FLAGS_1 = 32 + 0xb,
    TAG_VERDEF = 32 + 0xc,
    TAG_VERNEED = 32 + 0xe,
    TAG_SLOTS = 48
};

static unsigned tag_slot(uint64_t tag)
{
    if (tag == 0x6ffffef5)
        return TAG_GNU_HASH;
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
    enum { X86 = 3, X86_64 = 62 };
    rocload_elf *elf = &binary->elf;

    /* On x86 a file with no PT_GNU_STACK gets the old default, an executable stack. */
    elf->executable_stack = binary->image.machine == X86 || binary->image.machine == X86_64;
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
    int addends = tags[TAG_RELA] || tags[TAG_PLTREL] == TAG_RELA;
    unsigned size = binary->image.word * (addends ? 3 : 2);
    uint64_t total = tags[addends ? TAG_RELASZ : TAG_RELSZ];
    /* Relative relocations come first, name no symbol, and are most of a large library's. */
    uint64_t relative = tags[addends ? TAG_RELACOUNT : TAG_RELCOUNT];

    binary->elf.relocation_size = size;
    if (relative < total / size) {
        spans[0].offset =
            rocload_binary_offset(binary, tags[addends ? TAG_RELA : TAG_REL]) + relative * size;
        spans[0].size = total - relative * size;
    }
    if (tags[TAG_PLTRELSZ]) {
        spans[1].offset = rocload_binary_offset(binary, tags[TAG_JMPREL]);
        spans[1].size = tags[TAG_PLTRELSZ];
    }
}

const char *rocload_elf_open(rocload_binary *binary)
{
    enum { BIND_NOW = 8, NOW_1 = 1, NO_OPEN = 0x40, NO_DEFAULT_FOLDERS = 0x800, PIE = 0x8000000 };
    rocload_elf *elf = &binary->elf;
    uint64_t tags[TAG_SLOTS];
    uint64_t cursor = 0;
    uint64_t tag;
    uint64_t value;

    read_segments(binary);
    if (!elf->dynamic.offset)
        return binary->image.program ? NULL : "not a library: it has no dynamic section";
    memset(tags, 0, sizeof tags);
    while ((tag = next_tag(binary, &cursor, &value)) != 0)
        tags[tag_slot(tag)] = tag == TAG_BIND_NOW ? 1 : value;

    elf->strings = rocload_binary_offset(binary, tags[TAG_STRTAB]);
    elf->symbols = rocload_binary_offset(binary, tags[TAG_SYMTAB]);
    elf->hash = rocload_binary_offset(binary, tags[TAG_HASH]);
    elf->gnu_hash = rocload_binary_offset(binary, tags[TAG_GNU_HASH]);
    elf->symbol_versions = rocload_binary_offset(binary, tags[TAG_VERSYM]);
    elf->defined_versions = rocload_binary_offset(binary, tags[TAG_VERDEF]);
    elf->needed_versions = rocload_binary_offset(binary, tags[TAG_VERNEED]);
    elf->soname = tags[TAG_SONAME] ? elf->strings + tags[TAG_SONAME] : 0;
    elf->rpath = tags[TAG_RPATH] ? elf->strings + tags[TAG_RPATH] : 0;
    elf->runpath = tags[TAG_RUNPATH] ? elf->strings + tags[TAG_RUNPATH] : 0;
    elf->bind_now =
        tags[TAG_BIND_NOW] || (tags[TAG_FLAGS] & BIND_NOW) || (tags[TAG_FLAGS_1] & NOW_1);
    elf->no_open = (tags[TAG_FLAGS_1] & NO_OPEN) != 0;
    elf->no_default_folders = (tags[TAG_FLAGS_1] & NO_DEFAULT_FOLDERS) != 0;
    binary->image.program |= (tags[TAG_FLAGS_1] & PIE) != 0;
    /* A library's GNU hash table holds just the defined symbols. An empty one may claim them all.
     */
    if (elf->gnu_hash && !binary->image.program)
        elf->first_defined = rocload_image_number(&binary->image, elf->gnu_hash + 4, 4);
    if (elf->first_defined == 1)
        elf->first_defined = 0;
    find_relocations(binary, tags);
    return elf->strings ? NULL : "damaged: it has no string table";
}

int rocload_elf_next_link(rocload_binary *binary, rocload_link *link)
{
    uint64_t tag;
    uint64_t value;

    while ((tag = next_tag(binary, &link->cursor, &value)) != 0) {
        if (tag != TAG_NEEDED && tag != 0x7fffffff) /* a DT_FILTER must load too */
            continue;
        if (rocload_binary_string(binary, binary->elf.strings + value, link->name,
                                  sizeof link->name))
            return 1;
        binary->image.failed = 1;
    }
    return 0;
}
