/* ELF symbols and their versions, matched by the rules of glibc's loader. */
#include "binary.h"

#include <string.h>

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

/* Tables */

static void find_relocations(rocload_binary *binary, const uint64_t *tags)
{
    int addends = tags[ELF_DT_RELA] || tags[ELF_DT_PLTREL] == ELF_DT_RELA;
    unsigned size = binary->image.word * (addends ? 3 : 2);
    uint64_t total = tags[addends ? ELF_DT_RELASZ : ELF_DT_RELSZ];
    /* Relative relocations come first, name no symbol, and are most of a large library's. */
    uint64_t relative = tags[addends ? ELF_DT_RELACOUNT : ELF_DT_RELCOUNT];

    binary->elf.relocation_size = size;
    if (relative < total / size) {
        binary->elf.relocations[0] =
            rocload_binary_offset(binary, tags[addends ? ELF_DT_RELA : ELF_DT_REL]) +
            relative * size;
        binary->elf.relocations_size[0] = total - relative * size;
    }
    binary->elf.relocations_size[1] = tags[ELF_DT_PLTRELSZ];
    if (tags[ELF_DT_PLTRELSZ])
        binary->elf.relocations[1] = rocload_binary_offset(binary, tags[ELF_DT_JMPREL]);
}

void rocload_elf_find_tables(rocload_binary *binary)
{
    const uint64_t *tags = binary->elf.tags;
    rocload_mapping last;

    /* The loader reads all the program headers. Reading the last fails the image if it is cut. */
    if (binary->image.segment_count > 0)
        rocload_image_mapping(&binary->image, binary->image.segment_count - 1, &last);
    binary->elf.symbols = rocload_binary_offset(binary, tags[ELF_DT_SYMTAB]);
    binary->elf.hash = rocload_binary_offset(binary, tags[ELF_DT_HASH]);
    binary->elf.gnu_hash = rocload_binary_offset(binary, tags[ELF_DT_GNU_HASH]);
    binary->elf.symbol_versions = rocload_binary_offset(binary, tags[ELF_DT_VERSYM]);
    binary->elf.defined_versions = rocload_binary_offset(binary, tags[ELF_DT_VERDEF]);
    /* A library's GNU hash table holds just the defined symbols. An empty one may claim all. */
    if (binary->elf.gnu_hash && !binary->image.program)
        binary->elf.first_defined = read_u32(binary, binary->elf.gnu_hash + 4);
    if (binary->elf.first_defined == 1)
        binary->elf.first_defined = 0;
    find_relocations(binary, tags);
}

/* Versions */

int rocload_elf_next_version(rocload_binary *binary, rocload_version *version)
{
    enum { VNA_FLAGS = 4, VNA_OTHER = 6, VNA_NEXT = 12, FLAG_WEAK = 2 };
    uint32_t step = version->entry ? read_u32(binary, version->auxiliary + VNA_NEXT) : 0;

    if (step) {
        version->auxiliary += step;
    } else {
        uint64_t next = version->entry ? read_u32(binary, version->entry + ELF_VN_NEXT)
                                       : binary->elf.needed_versions;

        if (!next)
            return 0;
        version->entry += next;
        version->auxiliary = version->entry + read_u32(binary, version->entry + ELF_VN_AUX);
    }
    version->index = read_u16(binary, version->auxiliary + VNA_OTHER) & VERSION_INDEX;
    version->weak = (read_u16(binary, version->auxiliary + VNA_FLAGS) & FLAG_WEAK) != 0;
    return !binary->image.failed;
}

void rocload_elf_name_version(rocload_binary *binary, const rocload_version *version,
                              rocload_symbol *symbol)
{
    enum { VNA_NAME = 8 };

    rocload_binary_string(binary, string_at(binary, version->entry + ELF_VN_FILE), symbol->provider,
                          sizeof symbol->provider);
    rocload_binary_string(binary, string_at(binary, version->auxiliary + VNA_NAME), symbol->version,
                          sizeof symbol->version);
    symbol->version_hash = read_u32(binary, version->auxiliary);
    symbol->is_version_weak = version->weak;
}

unsigned rocload_elf_find_version(rocload_binary *binary, const rocload_symbol *symbol)
{
    enum { ELF_VD_NDX = 4, ELF_VD_HASH = 8, ELF_VD_AUX = 12, ELF_VD_NEXT = 16 };
    uint64_t step = binary->elf.defined_versions;
    unsigned index = 0;

    /* The first entry is the file's own name, which a real version may have too. */
    for (uint64_t entry = step; step && index < FIRST_NAMED_VERSION; entry += step) {
        uint64_t auxiliary = entry + read_u32(binary, entry + ELF_VD_AUX);

        if (read_u16(binary, entry) != 1) /* a format that the loader does not know */
            break;
        if (read_u32(binary, entry + ELF_VD_HASH) == symbol->version_hash &&
            rocload_binary_compare(binary, symbol->version, string_at(binary, auxiliary)) == 0)
            index = read_u16(binary, entry + ELF_VD_NDX) & VERSION_INDEX;
        step = read_u32(binary, entry + ELF_VD_NEXT);
    }
    return index;
}

static unsigned version_of_symbol(rocload_binary *binary, uint32_t index)
{
    uint64_t table = binary->elf.symbol_versions;

    return table ? read_u16(binary, table + 2 * (uint64_t)index) : 0;
}

/* Symbols */

struct symbol_entry {
    uint64_t at;
    unsigned binding, type, visibility, section;
};

static struct symbol_entry read_symbol(rocload_binary *binary, uint32_t index)
{
    int wide = binary->image.word == 8;
    struct symbol_entry entry;
    uint64_t info_at;
    unsigned info;

    entry.at = binary->elf.symbols + (uint64_t)index * (wide ? 24 : 16);
    info_at = entry.at + (wide ? 4 : 12); /* st_info, then st_other and st_shndx */
    info = (unsigned)rocload_image_number(&binary->image, info_at, 1);
    entry.binding = info >> 4;
    entry.type = info & 0xf;
    entry.visibility = (unsigned)rocload_image_number(&binary->image, info_at + 1, 1) & 3;
    entry.section = read_u16(binary, info_at + 2);
    return entry;
}

static uint64_t value_of_symbol(rocload_binary *binary, struct symbol_entry entry)
{
    return rocload_image_number(&binary->image, entry.at + binary->image.word, binary->image.word);
}

/* Whether the loader would bind another file's reference to it. */
static int is_exported(rocload_binary *binary, struct symbol_entry entry)
{
    enum { ELF_STT_SECTION = 3, ELF_STT_FILE = 4, ELF_STT_TLS = 6 };
    enum { ELF_STV_INTERNAL = 1, ELF_STV_HIDDEN = 2 };

    return entry.section != 0 && entry.binding != ELF_STB_LOCAL && entry.type != ELF_STT_SECTION &&
           entry.type != ELF_STT_FILE && entry.visibility != ELF_STV_INTERNAL &&
           entry.visibility != ELF_STV_HIDDEN &&
           (entry.type == ELF_STT_TLS || entry.section == ELF_SHN_ABS ||
            value_of_symbol(binary, entry) != 0);
}

static uint32_t add_to_gnu_hash(uint32_t hash, unsigned char byte)
{
    return hash * 33 + byte;
}

/* C++ templates make names of any length. A long one is known by its GNU hash alone. */
static void read_long_name(rocload_image *image, uint64_t offset, rocload_symbol *symbol)
{
    unsigned char byte;

    memset(symbol->name, 0, sizeof symbol->name);
    for (size_t i = 0; (byte = (unsigned char)rocload_image_number(image, offset + i, 1)) != 0;
         i++) {
        symbol->hash = add_to_gnu_hash(symbol->hash, byte);
        if (i + 1 < sizeof symbol->name)
            symbol->name[i] = (char)byte;
    }
}

static int read_symbol_name(rocload_binary *binary, uint64_t offset, rocload_symbol *symbol)
{
    symbol->hash = 5381;
    symbol->is_cut = !rocload_binary_string(binary, offset, symbol->name, sizeof symbol->name);
    if (symbol->is_cut)
        read_long_name(&binary->image, offset, symbol);
    for (const char *c = symbol->name; !symbol->is_cut && *c; c++)
        symbol->hash = add_to_gnu_hash(symbol->hash, (unsigned char)*c);
    return !binary->image.failed;
}

/* Fills in the rest of the symbol at its `index`. Returns 0 if the name cannot be read. */
static int describe_symbol(rocload_binary *binary, struct symbol_entry entry,
                           rocload_symbol *symbol)
{
    unsigned wanted = version_of_symbol(binary, symbol->index) & VERSION_INDEX;
    rocload_version version = {0, 0, 0, 0};

    if (!read_symbol_name(binary, string_at(binary, entry.at), symbol))
        return 0;
    symbol->is_defined = entry.section != 0;
    symbol->version[0] = symbol->provider[0] = '\0';
    while (wanted >= FIRST_NAMED_VERSION && rocload_elf_next_version(binary, &version)) {
        if (version.index == wanted) {
            rocload_elf_name_version(binary, &version, symbol);
            break;
        }
    }
    return 1;
}

static int binds_now(const uint64_t *tags)
{
    enum { ELF_DF_BIND_NOW = 8, ELF_DF_1_NOW = 1 };

    return tags[ELF_DT_BIND_NOW] || (tags[ELF_DT_FLAGS] & ELF_DF_BIND_NOW) ||
           (tags[ELF_DT_FLAGS_1] & ELF_DF_1_NOW);
}

int rocload_elf_next_relocation(rocload_binary *binary, rocload_symbol *symbol)
{
    enum { X86_64_COPY = 5, AARCH64_COPY = 1024 };
    rocload_image *image = &binary->image;
    unsigned word = image->word;
    int is_plt = symbol->cursor >= binary->elf.relocations_size[0];
    uint64_t within = symbol->cursor - (is_plt ? binary->elf.relocations_size[0] : 0);
    uint64_t info;

    if (within >= binary->elf.relocations_size[is_plt])
        return 0;
    info = rocload_image_number(image, binary->elf.relocations[is_plt] + within + word, word);
    symbol->target = rocload_image_number(image, binary->elf.relocations[is_plt] + within, word);
    symbol->index = (uint32_t)(info >> (word == 8 ? 32 : 8));
    symbol->relocation = (uint32_t)(info & (word == 8 ? 0xffffffff : 0xff));
    /* A program has a copy of each variable that it imports, and so seems to define it. */
    symbol->is_copy = image->program &&
                      ((image->machine == ELF_EM_X86_64 && symbol->relocation == X86_64_COPY) ||
                       (image->machine == ELF_EM_AARCH64 && symbol->relocation == AARCH64_COPY));
    symbol->is_lazy = is_plt && !binds_now(binary->elf.tags);
    symbol->cursor += binary->elf.relocation_size;
    return !image->failed;
}

/* An undefined symbol that no relocation refers to is never looked up, so it cannot fail a load. */
int rocload_elf_next_symbol(rocload_binary *binary, rocload_symbol *symbol)
{
    uint32_t previous = symbol->cursor ? symbol->index : 0;

    for (; rocload_elf_next_relocation(binary, symbol); previous = symbol->index) {
        struct symbol_entry entry;

        if (symbol->index == 0 || symbol->index == previous || /* linkers sort them by symbol */
            (binary->elf.first_defined && symbol->index >= binary->elf.first_defined))
            continue;
        entry = read_symbol(binary, symbol->index);
        if ((!entry.section || symbol->is_copy) && entry.binding == ELF_STB_GLOBAL &&
            describe_symbol(binary, entry, symbol))
            return 1;
    }
    return 0;
}

int rocload_elf_next_static_tls(rocload_binary *binary, rocload_symbol *symbol)
{
    enum { X86_64_TPOFF64 = 18, X86_64_TLSDESC = 36, AARCH64_TPREL = 1030, AARCH64_TLSDESC = 1031 };
    int is_x86 = binary->image.machine == ELF_EM_X86_64;
    uint32_t offset = is_x86 ? X86_64_TPOFF64 : AARCH64_TPREL; /* from the thread pointer */
    uint32_t descriptor = is_x86 ? X86_64_TLSDESC : AARCH64_TLSDESC;

    while (rocload_elf_next_relocation(binary, symbol)) {
        if ((symbol->relocation == offset || symbol->relocation == descriptor) &&
            describe_symbol(binary, read_symbol(binary, symbol->index), symbol)) {
            symbol->is_defined |= symbol->index == 0;
            symbol->is_descriptor = symbol->relocation == descriptor;
            return 1;
        }
    }
    return 0;
}

static int satisfies(rocload_binary *binary, uint32_t index, const rocload_symbol *symbol)
{
    struct symbol_entry entry = read_symbol(binary, index);
    unsigned version;

    if (!is_exported(binary, entry) ||
        (!symbol->is_cut &&
         rocload_binary_compare(binary, symbol->name, string_at(binary, entry.at)) != 0))
        return 0;
    version = version_of_symbol(binary, index);
    /* A reference with no version takes the oldest or the default one. */
    if (!symbol->version[0])
        return (version & VERSION_INDEX) <= FIRST_NAMED_VERSION || !(version & VERSION_HIDDEN);
    return version < FIRST_NAMED_VERSION ||
           (version & VERSION_INDEX) == rocload_elf_find_version(binary, symbol);
}

struct gnu_hash {
    uint32_t bucket_count, first, bloom_words, bloom_shift;
    uint64_t bloom, buckets, chains;
};

static struct gnu_hash read_gnu_hash(rocload_binary *binary)
{
    uint64_t at = binary->elf.gnu_hash;
    struct gnu_hash table;

    table.bucket_count = read_u32(binary, at);
    table.first = read_u32(binary, at + 4);
    table.bloom_words = read_u32(binary, at + 8);
    table.bloom_shift = read_u32(binary, at + 12) % 32;
    table.bloom = at + 16;
    table.buckets = table.bloom + (uint64_t)table.bloom_words * binary->image.word;
    table.chains = table.buckets + 4 * (uint64_t)table.bucket_count;
    return table;
}

static int passes_bloom_filter(rocload_binary *binary, const struct gnu_hash *table, uint32_t hash)
{
    unsigned size = binary->image.word;
    uint64_t index = hash / (8 * size) & (table->bloom_words - 1);
    uint64_t word = rocload_image_number(&binary->image, table->bloom + index * size, size);

    return (word >> hash % (8 * size) & word >> (hash >> table->bloom_shift) % (8 * size) & 1) != 0;
}

static int search_gnu_hash(rocload_binary *binary, const rocload_symbol *symbol)
{
    struct gnu_hash table = read_gnu_hash(binary);
    uint32_t index;

    if (!table.bucket_count || !table.bloom_words ||
        !passes_bloom_filter(binary, &table, symbol->hash))
        return 0;
    index = read_u32(binary, table.buckets + 4 * (uint64_t)(symbol->hash % table.bucket_count));
    for (; index != 0 && index >= table.first && !binary->image.failed; index++) {
        uint32_t link = read_u32(binary, table.chains + 4 * (uint64_t)(index - table.first));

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
    return binary->elf.hash && (symbol->is_cut || search_sysv_hash(binary, symbol));
}

/* No tag gives the size of the symbol table, but the hash table covers it. */
static uint32_t count_symbols(rocload_binary *binary)
{
    struct gnu_hash table;
    uint32_t last = 0;

    if (!binary->elf.gnu_hash)
        return binary->elf.hash ? read_u32(binary, binary->elf.hash + 4) : 0;
    table = read_gnu_hash(binary);
    for (uint64_t i = table.bucket_count; i-- > 0 && last == 0 && !binary->image.failed;)
        last = read_u32(binary, table.buckets + 4 * i);
    if (last == 0 || last < table.first)
        return 0;
    while (!(read_u32(binary, table.chains + 4 * (uint64_t)(last - table.first)) & 1) &&
           !binary->image.failed)
        last++;
    return last + 1;
}

/* From the last to the first. */
int rocload_elf_next_export(rocload_binary *binary, rocload_symbol *symbol)
{
    if (symbol->cursor++ == 0)
        symbol->index = count_symbols(binary);
    symbol->is_copy = 0;
    while (symbol->index > 1 && !binary->image.failed) {
        struct symbol_entry entry = read_symbol(binary, --symbol->index);

        if (!is_exported(binary, entry) || !describe_symbol(binary, entry, symbol))
            continue;
        symbol->target = value_of_symbol(binary, entry);
        symbol->binding = entry.binding;
        symbol->type = entry.type;
        symbol->section = entry.section;
        symbol->is_old_version = (version_of_symbol(binary, symbol->index) & VERSION_HIDDEN) != 0;
        return 1;
    }
    return 0;
}
