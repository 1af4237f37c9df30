/* What makes glibc refuse an ELF file, or stop on an assertion, whatever else is loaded. The rules
 * are those of open_verify(), _dl_map_object_from_fd() and _dl_check_map_versions(). */
#include "binary.h"

#include <string.h>

int rocload_elf_is_for_linux(rocload_image *image)
{
    enum { ELF_OSABI_SYSV = 0, ELF_OSABI_GNU = 3, ELF_OSABI_ARM_EABI = 64 };
    uint64_t abi = rocload_image_number(image, 7, 1);

    return abi == ELF_OSABI_SYSV || abi == ELF_OSABI_GNU ||
           (abi == ELF_OSABI_ARM_EABI && image->machine == ELF_EM_ARM);
}

const char *rocload_elf_verify_header(rocload_image *image)
{
    enum { ELF_OSABI_GNU = 3, NEWEST_GNU_ABI = 3 };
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
    uint64_t previous = 0;

    for (unsigned i = 0; i < image->segment_count; i++) {
        rocload_segment segment;
        uint64_t skew;

        rocload_image_mapping(image, i, &segment);
        skew = segment.address - segment.offset;
        if (segment.type != ROCLOAD_PT_LOAD)
            continue;
        if (skew % page_size != 0 ||
            (glibc < 235 && (segment.alignment % page_size != 0 ||
                             (segment.alignment && (skew & (segment.alignment - 1)) != 0))))
            return "a segment's address and offset are not aligned to the page size";
        if (segment.address < previous)
            return "its segments are out of order";
        if (segment.memory_size > address_space ||
            segment.address > address_space - segment.memory_size)
            return "a segment is too large to map";
        previous = segment.address;
    }
    return NULL;
}

static int is_known_relocation(unsigned machine, uint32_t type)
{
    static const unsigned char x86_64[] = {0, 1, 2, 5, 6, 7, 8, 10, 16, 17, 18, 32, 33, 36, 37, 38};

    if (machine == ELF_EM_X86_64)
        return type < 256 && memchr(x86_64, (int)type, sizeof x86_64);
    return machine != ELF_EM_AARCH64 || type == 0 || type == 257 || type == 258 ||
           (type >= 1024 && type <= 1032);
}

static const char *verify_relocations(rocload_binary *binary)
{
    const uint64_t *tags = binary->elf.tags;
    unsigned machine = binary->image.machine;
    int needs_addends = machine == ELF_EM_X86_64 || machine == ELF_EM_AARCH64;
    rocload_symbol symbol;

    if ((tags[ELF_DT_RELA] && tags[ELF_DT_RELAENT] != 3 * (uint64_t)binary->image.word) ||
        (needs_addends && tags[ELF_DT_PLTREL] && tags[ELF_DT_PLTREL] != ELF_DT_RELA))
        return "its relocations are not in this machine's format";
    for (symbol.cursor = 0; rocload_elf_next_relocation(binary, &symbol);)
        if (!is_known_relocation(machine, symbol.relocation))
            return "it has a relocation of a type that the loader does not know";
    return NULL;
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
    const rocload_elf *elf = &binary->elf;
    uint64_t bloom_words = elf->gnu_hash ? rocload_image_number(image, elf->gnu_hash + 8, 4) : 0;
    /* The kernel maps a program, and knows nothing of p_align. */
    const char *words = verify_segments(image, image->program ? 235 : glibc, page_size);

    if (words)
        return words;
    if (bloom_words & (bloom_words - 1))
        return "its symbol hash table is not valid";
    if (elf->needed_versions && rocload_image_number(image, elf->needed_versions, 2) != 1)
        return "its version records are of an unknown format";
    if (elf->dynamic.offset && elf->strings && elf->tags[ELF_DT_NEEDED] &&
        lacks_relr_version(binary, glibc))
        return "it has packed relocations (DT_RELR), but not the version GLIBC_ABI_DT_RELR";
    return verify_relocations(binary);
}
