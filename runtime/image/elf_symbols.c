/* ELF symbols and their versions, matched by the rules of glibc's loader. */
#include "binary.h"

enum { VERSION_INDEX = 0x7fff, VERSION_HIDDEN = 0x8000, FIRST_NAMED_VERSION = 2 };

static uint32_t read_u32(rocload_binary *binary, uint64_t offset)
{
    return (uint32_t)rocload_image_number(&binary->image, offset, 4);
}

static unsigned read_u16(rocload_binary *binary, uint64_t offset)
{
    return (unsigned)rocload_image_number(&binary->image, offset, 2);
}

/* The file offset of the string whose table index is stored at `offset`. */
static uint64_t string_at(rocload_binary *binary, uint64_t offset)
{
    return binary->elf.strings + read_u32(binary, offset);
}

/* Versions */

int rocload_elf_next_version(rocload_binary *binary, rocload_version *version)
{
    enum { VN_AUX = 8, VN_NEXT = 12, VNA_FLAGS = 4, VNA_OTHER = 6, VNA_NEXT = 12, FLAG_WEAK = 2 };
    uint32_t step = version->entry ? read_u32(binary, version->auxiliary + VNA_NEXT) : 0;

    if (step) {
        version->auxiliary += step;
    } else {
        uint64_t next = version->entry ? read_u32(binary, version->entry + VN_NEXT)
                                       : binary->elf.needed_versions;

        if (!next)
            return 0;
        version->entry += next;
        version->auxiliary = version->entry + read_u32(binary, version->entry + VN_AUX);
    }
    version->index = read_u16(binary, version->auxiliary + VNA_OTHER) & VERSION_INDEX;
    version->weak = (read_u16(binary, version->auxiliary + VNA_FLAGS) & FLAG_WEAK) != 0;
    return !binary->image.failed;
}

void rocload_elf_name_version(rocload_binary *binary, const rocload_version *version,
                              rocload_symbol *symbol)
{
    enum { VN_FILE = 4, VNA_NAME = 8 };

    rocload_binary_string(binary, string_at(binary, version->entry + VN_FILE), symbol->provider,
                          sizeof symbol->provider);
    rocload_binary_string(binary, string_at(binary, version->auxiliary + VNA_NAME), symbol->version,
                          sizeof symbol->version);
}

unsigned rocload_elf_find_version(rocload_binary *binary, const char *name)
{
    enum { VD_NDX = 4, VD_AUX = 12, VD_NEXT = 16 };
    uint64_t step = binary->elf.defined_versions;
    unsigned index = 0;

    /* The first entry is the file's own name, which a real version may have too. */
    for (uint64_t entry = step; step && index < FIRST_NAMED_VERSION; entry += step) {
        uint64_t auxiliary = entry + read_u32(binary, entry + VD_AUX);

        if (rocload_binary_compare(binary, name, string_at(binary, auxiliary)) == 0)
            index = read_u16(binary, entry + VD_NDX) & VERSION_INDEX;
        step = read_u32(binary, entry + VD_NEXT);
    }
    return index;
}

static unsigned version_of_symbol(rocload_binary *binary, uint32_t index)
{
    uint64_t table = binary->elf.symbol_versions;

    return table ? read_u16(binary, table + 2 * (uint64_t)index) : 0;
}

/* Symbols */

enum { ELF_STB_LOCAL, ELF_STB_GLOBAL };

struct symbol_entry {
    uint64_t at;
    unsigned binding;
    int defined;
};

static struct symbol_entry read_symbol(rocload_binary *binary, uint32_t index)
{
    int wide = binary->image.word == 8;
    struct symbol_entry entry;
    uint64_t info;

    entry.at = binary->elf.symbols + (uint64_t)index * (wide ? 24 : 16);
    info = entry.at + (wide ? 4 : 12); /* st_info, then st_other and st_shndx */
    entry.binding = (unsigned)rocload_image_number(&binary->image, info, 1) >> 4;
    entry.defined = read_u16(binary, info + 2) != 0;
    return entry;
}

static void describe_symbol(rocload_binary *binary, rocload_symbol *symbol)
{
    unsigned wanted = version_of_symbol(binary, symbol->index) & VERSION_INDEX;
    rocload_version version = {0, 0, 0, 0};

    symbol->hash = 5381;
    for (const char *c = symbol->name; *c; c++)
        symbol->hash = symbol->hash * 33 + (unsigned char)*c;
    symbol->version[0] = symbol->provider[0] = '\0';
    while (wanted >= FIRST_NAMED_VERSION && rocload_elf_next_version(binary, &version)) {
        if (version.index == wanted) {
            rocload_elf_name_version(binary, &version, symbol);
            return;
        }
    }
}

/* A program has a copy of each variable that it takes from a library, and so seems to define it. */
static int is_copy(const rocload_binary *binary, uint64_t type)
{
    /* e_machine and its R_*_COPY: x86, x86-64, ARM, AArch64, PowerPC64 and RISC-V */
    static const unsigned short copies[][2] = {{3, 5},      {62, 5},  {40, 20},
                                               {183, 1024}, {21, 19}, {243, 4}};

    for (size_t i = 0; binary->image.program && i < ROCLOAD_COUNT(copies); i++)
        if (copies[i][0] == binary->image.machine && copies[i][1] == type)
            return 1;
    return 0;
}

/* Reads the relocation at the symbol's cursor, and steps past it. */
static int next_relocation(rocload_binary *binary, rocload_symbol *symbol)
{
    const rocload_span *span = binary->elf.relocations;
    unsigned word = binary->image.word;
    uint64_t within = symbol->cursor;
    uint64_t info;

    if (within >= span->size)
        within -= (span++)->size;
    if (within >= span->size)
        return 0;
    info = rocload_image_number(&binary->image, span->offset + within + word, word);
    symbol->index = (uint32_t)(info >> (word == 8 ? 32 : 8));
    symbol->is_copy = is_copy(binary, info & (word == 8 ? 0xffffffff : 0xff));
    symbol->is_lazy = span != binary->elf.relocations && !binary->elf.bind_now;
    symbol->cursor += binary->elf.relocation_size;
    return !binary->image.failed;
}

/* An undefined symbol that no relocation refers to is never looked up, so it cannot fail a load. */
int rocload_elf_next_symbol(rocload_binary *binary, rocload_symbol *symbol)
{
    uint32_t previous = symbol->cursor ? symbol->index : 0;

    for (; next_relocation(binary, symbol); previous = symbol->index) {
        struct symbol_entry entry;

        if (symbol->index == 0 || symbol->index == previous || /* linkers sort them by symbol */
            (binary->elf.first_defined && symbol->index >= binary->elf.first_defined))
            continue;
        entry = read_symbol(binary, symbol->index);
        if ((!entry.defined || symbol->is_copy) && entry.binding == ELF_STB_GLOBAL &&
            rocload_binary_string(binary, string_at(binary, entry.at), symbol->name,
                                  sizeof symbol->name)) {
            describe_symbol(binary, symbol);
            return 1;
        }
    }
    return 0;
}

static int satisfies(rocload_binary *binary, uint32_t index, const rocload_symbol *symbol)
{
    struct symbol_entry entry = read_symbol(binary, index);
    unsigned version;

    if (!entry.defined || entry.binding == ELF_STB_LOCAL ||
        rocload_binary_compare(binary, symbol->name, string_at(binary, entry.at)) != 0)
        return 0;
    version = version_of_symbol(binary, index);
    /* A reference with no version takes the oldest or the default one. */
    if (!symbol->version[0])
        return (version & VERSION_INDEX) <= FIRST_NAMED_VERSION || !(version & VERSION_HIDDEN);
    return version < FIRST_NAMED_VERSION ||
           (version & VERSION_INDEX) == rocload_elf_find_version(binary, symbol->version);
}

static int search_gnu_hash(rocload_binary *binary, const rocload_symbol *symbol)
{
    uint64_t table = binary->elf.gnu_hash;
    uint32_t bucket_count = read_u32(binary, table);
    uint32_t first = read_u32(binary, table + 4);
    uint64_t buckets = table + 16 + (uint64_t)read_u32(binary, table + 8) * binary->image.word;
    uint64_t chains = buckets + 4 * (uint64_t)bucket_count;
    uint32_t index =
        bucket_count ? read_u32(binary, buckets + 4 * (uint64_t)(symbol->hash % bucket_count)) : 0;

    for (; index != 0 && index >= first && !binary->image.failed; index++) {
        uint32_t link = read_u32(binary, chains + 4 * (uint64_t)(index - first));

        if ((link | 1) == (symbol->hash | 1) && satisfies(binary, index, symbol))
            return 1;
        if (link & 1)
            break;
    }
    return 0;
}

static int search_sysv_hash(rocload_binary *binary, const rocload_symbol *symbol)
{
    uint64_t buckets = binary->elf.hash + 8;
    uint32_t bucket_count = read_u32(binary, binary->elf.hash);
    uint32_t left = read_u32(binary, binary->elf.hash + 4); /* a chain could loop */
    uint32_t hash = 0;
    uint32_t index;

    for (const char *c = symbol->name; *c; c++) {
        hash = (hash << 4) + (unsigned char)*c;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    index = bucket_count ? read_u32(binary, buckets + 4 * (uint64_t)(hash % bucket_count)) : 0;
    for (; index != 0 && left > 0; left--) {
        if (satisfies(binary, index, symbol))
            return 1;
        index = read_u32(binary, buckets + 4 * ((uint64_t)bucket_count + index));
    }
    return 0;
}

int rocload_elf_defines(rocload_binary *binary, const rocload_symbol *symbol)
{
    if (binary->elf.gnu_hash)
        return search_gnu_hash(binary, symbol);
    return binary->elf.hash && search_sysv_hash(binary, symbol);
}
