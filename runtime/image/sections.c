#include "sections.h"

#include <stdlib.h>
#include <string.h>

enum { SECTION_NAME_MAX = 24 };

void rocload_image_copy(rocload_image *image, uint64_t offset, void *buffer, size_t size)
{
    unsigned char *out = (unsigned char *)buffer;

    for (size_t done = 0, length; done < size; done += length) {
        const unsigned char *bytes = rocload_image_bytes(image, offset + done, &length);

        if (!bytes) {
            memset(out + done, 0, size - done);
            return;
        }
        length = length < size - done ? length : size - done;
        memcpy(out + done, bytes, length);
    }
}

/* The ID of the section whose name is in up to `room` bytes at `name`; or the count of IDs. */
static int identify_section(rocload_image *image, uint64_t name, uint64_t room)
{
    /* By ID: in ELF, and as link.exe and lld-link cut or spell it. */
    static const char names[ROCLOAD_SECTION_COUNT][2][SECTION_NAME_MAX] = {
        {".hip_fatbin", ".hip_fat"},
        {".hipFatBinSegment", ".hipFatB"},
        {".rocm_kpack_ref", ".kpackrf"},
        {".llvm.offloading", ".llvm.of"},
        {".rodata", ".rdata"}};
    char text[SECTION_NAME_MAX] = "";

    rocload_image_copy(image, name, text, room < sizeof text ? (size_t)room : sizeof text - 1);
    for (int id = 0; id < ROCLOAD_SECTION_COUNT; id++)
        for (int spelling = 0; spelling < 2; spelling++) /* one letter spares most comparisons */
            if (text[1] == names[id][spelling][1] && strcmp(text, names[id][spelling]) == 0)
                return id;
    return ROCLOAD_SECTION_COUNT;
}

static rocload_section check_bounds(rocload_image *image, rocload_section section)
{
    image->failed |= section.size > image->size || section.offset > image->size - section.size;
    return section;
}

static rocload_section read_elf_section(rocload_image *image, uint64_t at)
{
    enum { ELF_SHT_NOBITS = 8 };
    uint64_t word = image->word;
    rocload_section section = {0, 0, 1};

    if (rocload_image_number(image, at + 4, 4) != ELF_SHT_NOBITS) {
        section.offset = rocload_image_number(image, at + 8 + 2 * word, image->word);
        section.size = rocload_image_number(image, at + 8 + 3 * word, image->word);
    }
    return section;
}

static int find_elf_sections(rocload_image *image, rocload_section *sections)
{
    enum { ELF_SHN_XINDEX = 0xffff };
    uint64_t word = image->word;
    uint64_t size = 16 + 6 * word;
    uint64_t headers = rocload_image_number(image, 24 + 2 * word, image->word);
    uint64_t count = rocload_image_number(image, 36 + 3 * word, 2);
    uint64_t names_index = rocload_image_number(image, 38 + 3 * word, 2);
    rocload_section names;

    if (!headers || !names_index || rocload_image_number(image, 34 + 3 * word, 2) != size)
        return 0;
    /* Numbers that do not fit the file's header are in the first section's. */
    if (count == 0)
        count = read_elf_section(image, headers).size;
    if (names_index == ELF_SHN_XINDEX)
        names_index = rocload_image_number(image, headers + 8 + 4 * word, 4);
    names = read_elf_section(image, headers + names_index * size);
    read_elf_section(image, headers + (count - 1) * size); /* fails if the table is cut short */
    for (uint64_t i = 1; i < count && !image->failed; i++) {
        uint64_t name = rocload_image_number(image, headers + i * size, 4);
        int id;

        if (name >= names.size)
            return 0;
        id = identify_section(image, names.offset + name, names.size - name);
        if (id < ROCLOAD_SECTION_COUNT)
            sections[id] = check_bounds(image, read_elf_section(image, headers + i * size));
    }
    return names_index < count;
}

static int find_pe_sections(rocload_image *image, rocload_section *sections)
{
    uint64_t symbols = rocload_image_number(image, image->header - 12, 4);
    uint64_t strings = symbols + 18 * rocload_image_number(image, image->header - 8, 4);

    for (unsigned i = 0; i < image->segment_count && !image->failed; i++) {
        uint64_t at = image->segments + (uint64_t)i * 40;
        uint64_t virtual_size = rocload_image_number(image, at + 8, 4);
        rocload_section section = {0, 0, 1};
        char name[9] = "";
        int id;

        section.size = rocload_image_number(image, at + 16, 4);
        section.offset = rocload_image_number(image, at + 20, 4);
        if (virtual_size < section.size) /* the rest is padding */
            section.size = virtual_size;
        rocload_image_copy(image, at, name, 8);
        if (name[0] == '/') { /* GNU ld keeps a long name in the COFF string table */
            at = strings + strtoul(name + 1, NULL, 10);
            if (!symbols || at >= image->size)
                return 0;
        }
        id = identify_section(image, at, name[0] == '/' ? image->size - at : 8);
        if (id < ROCLOAD_SECTION_COUNT)
            sections[id] = check_bounds(image, section);
    }
    return 1;
}

int rocload_find_sections(rocload_image *image, rocload_section *sections)
{
    rocload_image copy = *image;
    int is_whole;

    memset(sections, 0, ROCLOAD_SECTION_COUNT * sizeof *sections);
    is_whole =
        (image->format == ROCLOAD_PE ? find_pe_sections : find_elf_sections)(&copy, sections);
    if (is_whole && !copy.failed)
        return 1;
    memset(sections, 0, ROCLOAD_SECTION_COUNT * sizeof *sections);
    return 0;
}
