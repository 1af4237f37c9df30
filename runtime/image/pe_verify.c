/* What makes Windows refuse a PE file, or fault as it starts it, whatever else is loaded. */
#include "binary.h"

static uint64_t header_field(rocload_binary *binary, unsigned offset)
{
    return rocload_image_number(&binary->image, binary->image.header + offset, 4);
}

static const char *verify_sections(rocload_binary *binary, uint64_t image_size)
{
    enum { SECTION_ALIGNMENT = 32, FILE_ALIGNMENT = 36, SMALLEST_PAGE = 4096 };
    uint64_t alignment = header_field(binary, SECTION_ALIGNMENT);

    for (unsigned i = 0; i < binary->image.segment_count; i++) {
        rocload_segment section;

        rocload_image_mapping(&binary->image, i, &section);
        if (section.address + section.memory_size > image_size)
            return "a section lies outside its image";
        /* Below the page size, the file is mapped as it lies. */
        if (alignment < SMALLEST_PAGE && (alignment != header_field(binary, FILE_ALIGNMENT) ||
                                          (section.size && section.address != section.offset)))
            return "its sections are not aligned to the page size";
    }
    return NULL;
}

/* A copy that was sized first and never filled has zeros where something must be. */
static int is_blank(rocload_binary *binary, uint64_t address)
{
    for (unsigned i = 0; address && i < binary->image.segment_count; i++) {
        rocload_segment section;
        uint64_t within;

        rocload_image_segment(&binary->image, i, &section);
        within = address - section.address;
        if (address >= section.address && within + 8 <= section.size)
            return rocload_image_number(&binary->image, section.offset + within, 8) == 0;
    }
    return 0;
}

const char *rocload_pe_verify(rocload_binary *binary)
{
    enum { ENTRY_POINT = 16, SIZE_OF_IMAGE = 56, PAGE_MASK = 4095 };
    uint64_t image_size = (header_field(binary, SIZE_OF_IMAGE) + PAGE_MASK) & ~(uint64_t)PAGE_MASK;
    uint64_t entry_point = header_field(binary, ENTRY_POINT);
    const char *words = verify_sections(binary, image_size);

    if (words)
        return words;
    if (entry_point >= image_size || binary->pe.tls_address >= image_size)
        return "its start-up code lies outside its image";
    if (is_blank(binary, entry_point) || is_blank(binary, binary->pe.relocations_address))
        return "a part of it is blank";
    return NULL;
}
