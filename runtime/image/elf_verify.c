/* What makes glibc refuse an ELF file, or end the process over it, whatever else is loaded. The
 * rules are those of open_verify(), _dl_map_object_from_fd() and _dl_check_map_versions(). */
#include "binary.h"

#include <string.h>

enum { ELF_OSABI_SYSV = 0, ELF_OSABI_GNU = 3 };

int rocload_elf_is_for_linux(rocload_image *image)
{
    uint64_t abi = rocload_image_number(image, 7, 1);

    return abi == ELF_OSABI_SYSV || abi == ELF_OSABI_GNU;
}

const char *rocload_elf_verify_header(rocload_image *image)
{
    enum { NEWEST_GNU_ABI = 3 };
    uint64_t data = rocload_image_number(image, 5, 1);
    uint64_t newest_abi = rocload_image_number(image, 7, 1) == ELF_OSABI_GNU ? NEWEST_GNU_ABI : 0;

    if (data != 1 && data != 2)
        return "its ELF header has no byte order";
    if (rocload_image_number(image, 6, 1) != 1 || rocload_image_number(image, 20, 4) != 1)
        return "its ELF version is not 1";
    if (rocload_image_number(image, 8, 1) > newest_abi)
        return "its ELF header has an unknown ABI version";
    return rocload_image_number(image, 9, 7) ? "the padding of its ELF header is not zero" : NULL;
}

static const char *verify_segments(rocload_image *image, unsigned glibc, uint64_t page_size)
{
    uint64_t address_space = (uint64_t)1 << (image->word == 8 ? 47 : 32);
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    uint64_t highest = 0;

    for (unsigned i = 0; i < image->segment_count; i++) {
        rocload_mapping mapping;
        uint64_t skew;

        rocload_image_mapping(image, i, &mapping);
        skew = mapping.segment.address - mapping.segment.offset;
        if (mapping.segment.type == ROCLOAD_PT_DYNAMIC && !mapping.segment.size && !image->program)
            return "one of its dynamic sections is empty";
        if (mapping.segment.type != ROCLOAD_PT_LOAD)
            continue;
        if (skew % page_size != 0 ||
            (glibc < 235 && (mapping.alignment % page_size != 0 ||
                             (mapping.alignment && (skew & (mapping.alignment - 1)) != 0))))
            return "a segment's address and offset are not aligned to the page size";
        first = first == UINT64_MAX ? mapping.segment.address : first;
        if (mapping.segment.address < first)
            return "its segments are out of order";
        if (mapping.memory_size > address_space ||
            mapping.segment.address > address_space - mapping.memory_size)
            return "a segment is too large to map";
        last = mapping.segment.address;
        highest = last > highest ? last : highest;
    }
    /* The loader reserves the memory from the first to the last. */
    return last < highest ? "its segments are out of order" : NULL;
}

/* Linkers round its end up to a page. */
static int is_relro_outside(rocload_image *image)
{
    enum { ELF_PT_GNU_RELRO = 0x6474e552, LARGEST_PAGE = 64 * 1024 };
    uint64_t image_end = 0;
    uint64_t relro_end = 0;

    for (unsigned i = 0; i < image->segment_count; i++) {
        rocload_mapping mapping;

        rocload_image_mapping(image, i, &mapping);
        if (mapping.segment.type == ROCLOAD_PT_LOAD)
            image_end = mapping.segment.address + mapping.memory_size;
        if (mapping.segment.type == ELF_PT_GNU_RELRO)
            relro_end = mapping.segment.address + mapping.memory_size;
    }
    return relro_end > image_end + LARGEST_PAGE;
}

/* The loader follows these addresses without a check, and so ends the process. */
static const char *verify_addresses(rocload_binary *binary)
{
    rocload_image *image = &binary->image;
    const uint64_t *tags = binary->elf.tags;
    rocload_mapping found = {{0, 0, 0, 0}, 0, 0, 0, 0};

    if ((tags[ELF_DT_INIT] && !rocload_binary_is_code(binary, tags[ELF_DT_INIT])) ||
        (tags[ELF_DT_INIT_ARRAYSZ] &&
         !rocload_image_find_mapping(image, tags[ELF_DT_INIT_ARRAY], &found)))
        return "its initialiser is not in its code";
    return is_relro_outside(image) ? "its RELRO segment lies outside its image" : NULL;
}

static int lacks_table(const uint64_t *tags)
{
    int has_versions = tags[ELF_DT_VERNEED] || tags[ELF_DT_VERDEF];

    return (!tags[ELF_DT_SYMTAB] && (tags[ELF_DT_RELASZ] || tags[ELF_DT_PLTRELSZ])) ||
           has_versions != (tags[ELF_DT_VERSYM] != 0) ||
           (tags[ELF_DT_PLTREL] && !tags[ELF_DT_JMPREL]);
}

static const char unwritable_target[] = "it has a relocation outside its writable segments";

static int is_known_relocation(unsigned machine, uint32_t type)
{
    static const unsigned char x86_64[] = {0, 1, 2, 5, 6, 7, 8, 10, 16, 17, 18, 32, 33, 36, 37, 38};

    if (machine == ELF_EM_X86_64)
        return type < 256 && memchr(x86_64, (int)type, sizeof x86_64);
    return machine != ELF_EM_AARCH64 || type == 0 || type == 257 || type == 258 ||
           (type >= 1024 && type <= 1032);
}

static int is_writable(rocload_binary *binary, uint64_t address, rocload_mapping *mapping)
{
    enum { ELF_DF_TEXTREL = 4 };
    const uint64_t *tags = binary->elf.tags;

    return rocload_image_find_mapping(&binary->image, address, mapping) &&
           (mapping->writable || tags[ELF_DT_TEXTREL] || (tags[ELF_DT_FLAGS] & ELF_DF_TEXTREL));
}

/* Relative relocations are too many to read, so the first and the last stand for them. */
static const char *verify_relative_relocations(rocload_binary *binary, rocload_mapping *mapping)
{
    enum { X86_64_RELATIVE = 8 };
    rocload_image *image = &binary->image;
    const uint64_t *tags = binary->elf.tags;
    uint64_t count = tags[ELF_DT_RELACOUNT];
    uint64_t first;
    uint64_t last;

    if (count == 0 || count > tags[ELF_DT_RELASZ] / binary->elf.relocation_size)
        return NULL;
    first = rocload_binary_offset(binary, tags[ELF_DT_RELA]);
    last = first + (count - 1) * binary->elf.relocation_size;
    if (image->machine == ELF_EM_X86_64 &&
        rocload_image_number(image, last + image->word, 1) != X86_64_RELATIVE)
        return "it has fewer relative relocations than it says";
    return is_writable(binary, rocload_image_number(image, first, image->word), mapping) &&
                   is_writable(binary, rocload_image_number(image, last, image->word), mapping)
               ? NULL
               : unwritable_target;
}

static const char *verify_relocations(rocload_binary *binary)
{
    const uint64_t *tags = binary->elf.tags;
    unsigned machine = binary->image.machine;
    int needs_addends = machine == ELF_EM_X86_64 || machine == ELF_EM_AARCH64;
    rocload_mapping mapping = {{0, 0, 0, 0}, 0, 0, 0, 0};
    rocload_symbol symbol;

    if ((tags[ELF_DT_RELA] && tags[ELF_DT_RELAENT] != 3 * (uint64_t)binary->image.word) ||
        (tags[ELF_DT_RELR] && tags[ELF_DT_RELRENT] != binary->image.word) ||
        (needs_addends && tags[ELF_DT_PLTREL] && tags[ELF_DT_PLTREL] != ELF_DT_RELA))
        return "its relocations are not in this machine's format";
    for (symbol.cursor = 0; rocload_elf_next_relocation(binary, &symbol);) {
        if (!is_known_relocation(machine, symbol.relocation))
            return "it has a relocation of a type that the loader does not know";
        if (symbol.relocation != 0 && !is_writable(binary, symbol.target, &mapping))
            return unwritable_target;
    }
    return verify_relative_relocations(binary, &mapping);
}

/* Packed relocations must come with the version that keeps the file from a glibc that would ignore
 * them. Only a file that links glibc with versions is held to that. */
static int lacks_relr_version(rocload_binary *binary, unsigned glibc)
{
    rocload_version version = {0, 0, 0, 0};
    rocload_symbol symbol;

    if (!binary->elf.tags[ELF_DT_RELR])
        return 0;
    while (rocload_elf_next_version(binary, &version)) {
        rocload_elf_name_version(binary, &version, &symbol);
        if (strcmp(symbol.version, "GLIBC_ABI_DT_RELR") == 0)
            return 0;
    }
    return glibc < 236 || (binary->elf.needed_versions && rocload_elf_imports(binary, "libc.so.6"));
}

const char *rocload_elf_verify(rocload_binary *binary, unsigned glibc, uint64_t page_size)
{
    rocload_image *image = &binary->image;
    uint64_t bloom_words =
        binary->elf.gnu_hash ? rocload_image_number(image, binary->elf.gnu_hash + 8, 4) : 0;
    /* The kernel maps a program, and knows nothing of p_align. */
    const char *words = verify_segments(image, image->program ? 235 : glibc, page_size);

    if (words || (words = verify_addresses(binary)) != NULL)
        return words;
    if (lacks_table(binary->elf.tags))
        return "its dynamic section leaves out a table that it needs";
    if (bloom_words & (bloom_words - 1))
        return "its symbol hash table is not valid";
    if (binary->elf.needed_versions &&
        rocload_image_number(image, binary->elf.needed_versions, 2) != 1)
        return "its version records are of an unknown format";
    if (binary->elf.dynamic && binary->elf.strings && binary->elf.tags[ELF_DT_NEEDED] &&
        lacks_relr_version(binary, glibc))
        return "it has packed relocations (DT_RELR), but not the version GLIBC_ABI_DT_RELR";
    return verify_relocations(binary);
}

/* What it asks of the process */

/* `at` is the first property of an NT_GNU_PROPERTY_TYPE_0 note. */
static void read_properties(rocload_binary *binary, uint64_t at, uint64_t end,
                            rocload_demands *demands)
{
    rocload_image *image = &binary->image;
    uint64_t padding = image->word - 1;

    for (; at + 12 <= end && !image->failed;
         at += 8 + ((rocload_image_number(image, at + 4, 4) + padding) & ~padding))
        if (rocload_image_number(image, at, 4) == 0xc0008002) /* GNU_PROPERTY_X86_ISA_1_NEEDED */
            for (uint64_t bits = rocload_image_number(image, at + 8, 4); bits; bits >>= 1)
                demands->isa_level++;
}

static void read_notes(rocload_binary *binary, const rocload_mapping *mapping,
                       rocload_demands *demands)
{
    enum { ELF_NT_GNU_ABI_TAG = 1, ELF_NT_GNU_PROPERTY_TYPE_0 = 5, HEADER = 16 };
    rocload_image *image = &binary->image;
    uint64_t padding = mapping->alignment == 8 ? 7 : 3;
    uint64_t end = mapping->segment.offset + mapping->segment.size;

    /* Both notes have the four-byte name "GNU", and come before those of other owners. */
    for (uint64_t at = mapping->segment.offset, size; end <= image->size && at + HEADER <= end;
         at += HEADER + ((size + padding) & ~padding)) {
        uint64_t type = rocload_image_number(image, at + 8, 4);

        size = rocload_image_number(image, at + 4, 4);
        if (size > end - at - HEADER || rocload_binary_compare(binary, "GNU", at + 12) != 0)
            return;
        for (unsigned i = 1; type == ELF_NT_GNU_ABI_TAG && size >= 16 && i < 4; i++)
            demands->oldest_kernel =
                demands->oldest_kernel << 8 |
                (uint32_t)(rocload_image_number(image, at + HEADER + 4 * (uint64_t)i, 4) & 0xff);
        if (type == ELF_NT_GNU_PROPERTY_TYPE_0 && image->machine == ELF_EM_X86_64 &&
            !demands->isa_level)
            read_properties(binary, at + HEADER, at + HEADER + size, demands);
    }
}

void rocload_elf_read_demands(rocload_binary *binary, rocload_demands *demands)
{
    enum { ELF_PT_INTERP = 3, ELF_PT_NOTE = 4, ELF_PT_TLS = 7, ELF_PT_GNU_STACK = 0x6474e551 };
    enum { ELF_DF_STATIC_TLS = 0x10, ELF_DF_1_NOOPEN = 0x40, ELF_DF_1_NODEFLIB = 0x800 };
    const uint64_t *tags = binary->elf.tags;

    memset(demands, 0, sizeof *demands);
    demands->static_tls = (tags[ELF_DT_FLAGS] & ELF_DF_STATIC_TLS) != 0;
    demands->no_open = (tags[ELF_DT_FLAGS_1] & ELF_DF_1_NOOPEN) != 0;
    demands->no_default_folders = (tags[ELF_DT_FLAGS_1] & ELF_DF_1_NODEFLIB) != 0;
    /* On x86-64 a file with no PT_GNU_STACK gets the old default, an executable stack. */
    demands->executable_stack = binary->image.machine == ELF_EM_X86_64;
    for (unsigned i = 0; i < binary->image.segment_count; i++) {
        rocload_mapping mapping;

        rocload_image_mapping(&binary->image, i, &mapping);
        if (mapping.segment.type == ELF_PT_GNU_STACK)
            demands->executable_stack = mapping.executable;
        if (mapping.segment.type == ELF_PT_INTERP)
            demands->interpreter = mapping.segment.offset;
        if (mapping.segment.type == ELF_PT_NOTE)
            read_notes(binary, &mapping, demands);
        if (mapping.segment.type == ELF_PT_TLS) {
            demands->tls_size = mapping.memory_size;
            demands->tls_alignment = mapping.alignment;
        }
    }
}
