/* The block cache, the headers of both formats, and ELF's dynamic section. */
#include "image.h"

#include <string.h>

enum { MISS_COST = 128 }; /* about what a system call costs beside a cached read */

/* The block that has the bytes at `start`, or else the one to read them into. The cache is
 * set-associative, so that the few tables which are read together do not evict each other. */
static rocload_block *find_block(rocload_image *image, uint64_t start)
{
    enum { WAYS = 4 };
    const rocload_cache *cache = image->cache;
    size_t slot = (size_t)(start / ROCLOAD_BLOCK_SIZE) + image->owner * 97;

    for (size_t way = 0; way < WAYS; way++) {
        rocload_block *block = &cache->blocks[(slot ^ way) & (cache->count - 1)];

        if (block->owner != image->owner || block->start == start)
            return block;
    }
    return &cache->blocks[(slot - slot % WAYS + image->evictions++ % WAYS) & (cache->count - 1)];
}

const unsigned char *rocload_image_bytes(rocload_image *image, uint64_t offset, size_t *length)
{
    rocload_cache *cache = image->cache;
    size_t within = (size_t)(offset % ROCLOAD_BLOCK_SIZE);
    rocload_block *block = image->recent = find_block(image, offset - within);

    if (!image->failed && offset < image->size && cache->fuel > MISS_COST) {
        cache->fuel--;
        if (block->owner != image->owner || block->start != offset - within) {
            cache->fuel -= MISS_COST;
            block->owner = image->owner;
            block->start = offset - within;
            block->length =
                image->read(image->context, block->start, block->bytes, ROCLOAD_BLOCK_SIZE);
        }
        if (within < block->length) {
            *length = block->length - within;
            return block->bytes + within;
        }
        image->is_unreadable = 1;
    }
    image->failed = 1;
    return NULL;
}

/* The slow way, for any byte order and across blocks. */
static uint64_t read_bytewise(rocload_image *image, uint64_t offset, unsigned width)
{
    size_t length;
    const unsigned char *byte = rocload_image_bytes(image, offset, &length);
    uint64_t first = byte ? *byte : 0;
    uint64_t rest = byte && width > 1 ? rocload_image_number(image, offset + 1, width - 1) : 0;

    return image->failed       ? 0
           : image->big_endian ? first << 8 * (width - 1) | rest
                               : first | rest << 8;
}

uint64_t rocload_image_number(rocload_image *image, uint64_t offset, unsigned width)
{
    const rocload_block *block = image->recent;
    uint64_t within = offset - block->start;
    const unsigned char *b;

    /* Nearly every number is little-endian, and well inside the block of the last read. */
    if (within >= block->length || within + 8 > block->length || block->owner != image->owner ||
        image->big_endian || image->failed || image->cache->fuel <= MISS_COST)
        return read_bytewise(image, offset, width);
    image->cache->fuel--;
    b = block->bytes + within; /* compilers make one load of what follows */
    return ((uint64_t)b[0] | (uint64_t)b[1] << 8 | (uint64_t)b[2] << 16 | (uint64_t)b[3] << 24 |
            (uint64_t)b[4] << 32 | (uint64_t)b[5] << 40 | (uint64_t)b[6] << 48 |
            (uint64_t)b[7] << 56) &
           UINT64_MAX >> (64 - 8 * width);
}

static rocload_fault read_elf_header(rocload_image *image)
{
    enum { ELF_ET_EXEC = 2, ELF_ET_DYN = 3 };
    unsigned word = rocload_image_number(image, 4, 1) == 2 ? 8 : 4; /* EI_CLASS */
    uint64_t type;

    image->format = ROCLOAD_ELF;
    image->word = word;
    image->big_endian = rocload_image_number(image, 5, 1) == 2;
    type = rocload_image_number(image, 16, 2);
    image->program = type == ELF_ET_EXEC;
    image->machine = (unsigned)rocload_image_number(image, 18, 2);
    image->segments = rocload_image_number(image, 24 + word, word);
    image->segment_count = (unsigned)rocload_image_number(image, 32 + 3 * word, 2);
    if (type != ELF_ET_EXEC && type != ELF_ET_DYN)
        return ROCLOAD_FAULT_NOT_SHARED;
    if (rocload_image_number(image, 30 + 3 * word, 2) != 8 + 6 * word) /* e_phentsize */
        return ROCLOAD_FAULT_BAD_ELF_HEADER;
    return ROCLOAD_NO_FAULT;
}

static rocload_fault read_pe_header(rocload_image *image)
{
    enum { SIGNATURE = 0x4550, PE32_PLUS = 0x20b, FILE_IS_DLL = 0x2000 };
    uint64_t at = rocload_image_number(image, 0x3c, 4);

    if (rocload_image_number(image, at, 4) != SIGNATURE)
        return ROCLOAD_FAULT_NO_PE_SIGNATURE;
    image->format = ROCLOAD_PE;
    image->machine = (unsigned)rocload_image_number(image, at + 4, 2);
    image->segment_count = (unsigned)rocload_image_number(image, at + 6, 2);
    image->program = !(rocload_image_number(image, at + 22, 2) & FILE_IS_DLL);
    image->header = at + 24;
    image->segments = image->header + rocload_image_number(image, at + 20, 2);
    image->word = rocload_image_number(image, image->header, 2) == PE32_PLUS ? 8 : 4;
    return ROCLOAD_NO_FAULT;
}

void rocload_image_segment(rocload_image *image, unsigned index, rocload_segment *segment)
{
    /* The offsets of p_vaddr, p_offset and p_filesz or their PE twins, and the header's size. */
    static const unsigned char layouts[][4] = {{8, 4, 16, 32}, {16, 8, 32, 56}, {12, 20, 16, 40}};
    int pe = image->format == ROCLOAD_PE;
    unsigned width = pe ? 4 : image->word;
    const unsigned char *layout = layouts[pe ? 2 : width / 8];
    uint64_t at = image->segments + (uint64_t)index * layout[3];

    segment->type = pe ? (uint32_t)ROCLOAD_PT_LOAD : (uint32_t)rocload_image_number(image, at, 4);
    segment->address = rocload_image_number(image, at + layout[0], width);
    segment->offset = rocload_image_number(image, at + layout[1], width);
    segment->size = rocload_image_number(image, at + layout[2], width);
}

/* Names the text files that end up where a library should be. */
static rocload_fault identify_text(const unsigned char *bytes, size_t length)
{
    /* The first that fits decides. A link's target is one bare word. */
    static const struct {
        const char *pattern;
        rocload_fault fault;
    } signs[] = {{"version http*git-lfs*", ROCLOAD_FAULT_LFS_POINTER},
                 {"*INPUT*", ROCLOAD_FAULT_LINKER_SCRIPT},
                 {"*GROUP*", ROCLOAD_FAULT_LINKER_SCRIPT},
                 {"*GNU ld*", ROCLOAD_FAULT_LINKER_SCRIPT},
                 {"* *", ROCLOAD_FAULT_UNKNOWN_FORMAT},
                 {"*\"*", ROCLOAD_FAULT_UNKNOWN_FORMAT},
                 {"*.so*", ROCLOAD_FAULT_SYMLINK_TEXT},
                 {"*.dll*", ROCLOAD_FAULT_SYMLINK_TEXT}};
    char text[512];

    length = length < sizeof text ? length : sizeof text - 1;
    memcpy(text, bytes, length);
    text[length] = '\0';
    for (size_t i = 0; i < ROCLOAD_COUNT(signs); i++)
        if (rocload_match(signs[i].pattern, text, 0))
            return signs[i].fault;
    return ROCLOAD_FAULT_UNKNOWN_FORMAT;
}

rocload_fault rocload_image_open(rocload_image *image, rocload_reader *read, void *context,
                                 uint64_t size, rocload_cache *cache)
{
    const unsigned char *bytes;
    size_t length;
    rocload_fault fault;

    memset(image, 0, sizeof *image);
    image->read = read;
    image->context = context;
    image->size = size;
    image->cache = cache;
    image->owner = ++cache->owners;
    bytes = rocload_image_bytes(image, 0, &length);
    if (!bytes)
        return size ? ROCLOAD_FAULT_READ_ERROR : ROCLOAD_FAULT_EMPTY;
    if (length >= 4 && memcmp(bytes, "\177ELF", 4) == 0)
        fault = read_elf_header(image);
    else if (length >= 2 && memcmp(bytes, "MZ", 2) == 0)
        fault = read_pe_header(image);
    else
        return identify_text(bytes, length);

    /* dlopen maps a segment without looking at the file's size, and then dies of SIGBUS. */
    for (unsigned i = 0; !fault && i < image->segment_count; i++) {
        rocload_segment segment;

        rocload_image_segment(image, i, &segment);
        if (segment.type == ROCLOAD_PT_LOAD && segment.size &&
            (segment.size > size || segment.offset > size - segment.size))
            image->failed = 1;
        /* So it does of a file that was sized first and never filled. */
        if (segment.type == ROCLOAD_PT_DYNAMIC && segment.size &&
            !rocload_image_number(image, segment.offset, image->word))
            fault = ROCLOAD_FAULT_BLANK_DYNAMIC;
    }
    return image->failed ? ROCLOAD_FAULT_TRUNCATED : fault;
}

const char *rocload_fault_text(rocload_fault fault)
{
    static const char *const texts[] = {/* in the order of the enum */
                                        NULL,
                                        "empty",
                                        "unreadable",
                                        "truncated",
                                        "a Git LFS pointer, not a library",
                                        "a linker script, not a library",
                                        "a symlink saved as text, not a library",
                                        "not a library: it is neither ELF nor PE",
                                        "not a library: it has no PE signature",
                                        "an ELF file, but not a shared library",
                                        "not a library: it has no dynamic section",
                                        "a program, not a library",
                                        "damaged: its ELF header is not valid",
                                        "damaged: its PE header is not valid",
                                        "damaged: its dynamic section is blank",
                                        "damaged: it has no string table",
                                        "damaged: its tables point outside the file"};

    return texts[fault];
}

const char *rocload_machine_name(unsigned machine)
{
    /* ELF and COFF codes do not overlap among these. */
    static const struct {
        unsigned short elf, coff;
        char name[10];
    } machines[] = {{62, 0x8664, "x86-64"}, {3, 0x14c, "x86"},       {183, 0xaa64, "AArch64"},
                    {40, 0x1c4, "ARM"},     {243, 0x5064, "RISC-V"}, {21, 21, "PowerPC64"},
                    {22, 22, "s390"},       {224, 224, "AMDGPU"}};

    for (size_t i = 0; i < ROCLOAD_COUNT(machines); i++)
        if (machines[i].elf == machine || machines[i].coff == machine)
            return machines[i].name;
    return "an unknown machine";
}

uint64_t rocload_binary_offset(rocload_binary *binary, uint64_t address)
{
    rocload_segment *segment = &binary->recent;

    if (address == 0)
        return 0;
    for (unsigned i = 0; !binary->image.failed; i++) {
        if (segment->type == ROCLOAD_PT_LOAD && address >= segment->address &&
            address - segment->address < segment->size)
            return segment->offset + (address - segment->address);
        if (i == binary->image.segment_count)
            break;
        rocload_image_segment(&binary->image, i, segment);
    }
    binary->image.failed = 1;
    return 0;
}

int rocload_binary_string(rocload_binary *binary, uint64_t offset, char *text, size_t size)
{
    size_t used = 0;

    while (offset && used < size) {
        size_t length;
        const unsigned char *bytes = rocload_image_bytes(&binary->image, offset + used, &length);
        const unsigned char *end;

        if (!bytes)
            break;
        length = length < size - used ? length : size - used;
        end = (const unsigned char *)memchr(bytes, 0, length);
        memcpy(text + used, bytes, end ? (size_t)(end - bytes) + 1 : length);
        if (end)
            return 1;
        used += length;
    }
    text[0] = '\0';
    return 0;
}

/* The ELF dynamic section, as far as a preload needs it. */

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
