/* The tables, flags and notes that only a simulation of the loader needs. */
#include "binary.h"

/* `at` is the first property of an NT_GNU_PROPERTY_TYPE_0 note. */
static void read_properties(rocload_binary *binary, uint64_t at, uint64_t end)
{
    rocload_image *image = &binary->image;
    uint64_t padding = image->word - 1;

    for (; at + 12 <= end && !image->failed;
         at += 8 + ((rocload_image_number(image, at + 4, 4) + padding) & ~padding))
        if (rocload_image_number(image, at, 4) == 0xc0008002) /* GNU_PROPERTY_X86_ISA_1_NEEDED */
            for (uint64_t bits = rocload_image_number(image, at + 8, 4); bits; bits >>= 1)
                binary->elf.isa_level++;
}

static void read_notes(rocload_binary *binary, const rocload_segment *segment)
{
    enum { ELF_NT_GNU_ABI_TAG = 1, ELF_NT_GNU_PROPERTY_TYPE_0 = 5, HEADER = 16 };
    rocload_image *image = &binary->image;
    uint64_t padding = segment->alignment == 8 ? 7 : 3;
    uint64_t end = segment->offset + segment->size;

    /* Both notes have the four-byte name "GNU", and come before those of other owners. */
    for (uint64_t at = segment->offset, size; end <= image->size && at + HEADER <= end;
         at += HEADER + ((size + padding) & ~padding)) {
        uint64_t type = rocload_image_number(image, at + 8, 4);

        size = rocload_image_number(image, at + 4, 4);
        if (size > end - at - HEADER || rocload_binary_compare(binary, "GNU", at + 12) != 0)
            return;
        for (unsigned i = 1; type == ELF_NT_GNU_ABI_TAG && size >= 16 && i < 4; i++)
            binary->elf.oldest_kernel =
                binary->elf.oldest_kernel << 8 |
                (uint32_t)(rocload_image_number(image, at + HEADER + 4 * (uint64_t)i, 4) & 0xff);
        if (type == ELF_NT_GNU_PROPERTY_TYPE_0 && image->machine == ELF_EM_X86_64 &&
            !binary->elf.isa_level)
            read_properties(binary, at + HEADER, at + HEADER + size);
    }
}

void rocload_elf_read_segments(rocload_binary *binary)
{
    rocload_elf *elf = &binary->elf;

    /* On x86 a file with no PT_GNU_STACK gets the old default, an executable stack. */
    elf->executable_stack =
        binary->image.machine == ELF_EM_386 || binary->image.machine == ELF_EM_X86_64;
    for (unsigned i = 0; i < binary->image.segment_count; i++) {
        rocload_segment segment;

        rocload_image_mapping(&binary->image, i, &segment);
        if (segment.type == ROCLOAD_PT_GNU_STACK)
            elf->executable_stack = segment.executable;
        if (segment.type == ROCLOAD_PT_INTERP)
            elf->interpreter = segment.offset;
        if (segment.type == ROCLOAD_PT_TLS)
            elf->tls = segment;
        if (segment.type == ROCLOAD_PT_NOTE)
            read_notes(binary, &segment);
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

void rocload_elf_find_tables(rocload_binary *binary)
{
    enum { ELF_DF_TEXTREL = 4, ELF_DF_BIND_NOW = 8, ELF_DF_STATIC_TLS = 0x10 };
    enum { ELF_DF_1_NOW = 1, ELF_DF_1_NOOPEN = 0x40, ELF_DF_1_NODEFLIB = 0x800 };
    rocload_elf *elf = &binary->elf;
    const uint64_t *tags = elf->tags;
    rocload_segment last;

    /* The loader reads all of the program headers. Reading the last fails the image if it is cut.
     */
    if (binary->image.segment_count > 0)
        rocload_image_mapping(&binary->image, binary->image.segment_count - 1, &last);
    elf->symbols = rocload_binary_offset(binary, tags[ELF_DT_SYMTAB]);
    elf->hash = rocload_binary_offset(binary, tags[ELF_DT_HASH]);
    elf->gnu_hash = rocload_binary_offset(binary, tags[ELF_DT_GNU_HASH]);
    elf->symbol_versions = rocload_binary_offset(binary, tags[ELF_DT_VERSYM]);
    elf->defined_versions = rocload_binary_offset(binary, tags[ELF_DT_VERDEF]);
    elf->rpath = tags[ELF_DT_RPATH] ? elf->strings + tags[ELF_DT_RPATH] : 0;
    elf->runpath = tags[ELF_DT_RUNPATH] ? elf->strings + tags[ELF_DT_RUNPATH] : 0;
    elf->bind_now = tags[ELF_DT_BIND_NOW] || (tags[ELF_DT_FLAGS] & ELF_DF_BIND_NOW) ||
                    (tags[ELF_DT_FLAGS_1] & ELF_DF_1_NOW);
    elf->text_relocations = tags[ELF_DT_TEXTREL] || (tags[ELF_DT_FLAGS] & ELF_DF_TEXTREL);
    elf->static_tls = (tags[ELF_DT_FLAGS] & ELF_DF_STATIC_TLS) != 0;
    elf->no_open = (tags[ELF_DT_FLAGS_1] & ELF_DF_1_NOOPEN) != 0;
    elf->no_default_folders = (tags[ELF_DT_FLAGS_1] & ELF_DF_1_NODEFLIB) != 0;
    /* A library's GNU hash table holds just the defined symbols. An empty one may claim them all.
     */
    if (elf->gnu_hash && !binary->image.program)
        elf->first_defined = rocload_image_number(&binary->image, elf->gnu_hash + 4, 4);
    if (elf->first_defined == 1)
        elf->first_defined = 0;
    find_relocations(binary, tags);
}
