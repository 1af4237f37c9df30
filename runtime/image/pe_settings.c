/* What a PE file says about where its imports are to be found. */
#include "binary.h"

unsigned rocload_pe_dependent_load_flags(rocload_binary *binary)
{
    rocload_image *image = &binary->image;
    uint64_t config = rocload_binary_offset(binary, binary->pe.load_config_address);
    unsigned flags_at = image->word == 8 ? 0x4e : 0x36;

    /* Its first field is its size, which has grown with each release of Windows. */
    if (!config || rocload_image_number(image, config, 4) < flags_at + 2)
        return 0;
    return (unsigned)rocload_image_number(image, config + flags_at, 2);
}

/* The file offset of what a resource directory's entry of this ID leads to, or 0. The first
 * numbered entry will do for an ID of 0. */
static uint64_t find_resource(rocload_binary *binary, uint64_t top, uint64_t directory, unsigned id)
{
    rocload_image *image = &binary->image;
    uint64_t named = directory ? rocload_image_number(image, directory + 12, 2) : 0;
    uint64_t numbered = directory ? rocload_image_number(image, directory + 14, 2) : 0;

    for (uint64_t i = named; i < named + numbered; i++)
        if (id == 0 || rocload_image_number(image, directory + 16 + 8 * i, 4) == id)
            return top + (rocload_image_number(image, directory + 20 + 8 * i, 4) & 0x7fffffff);
    return 0;
}

rocload_span rocload_pe_manifest(rocload_binary *binary)
{
    enum { PE_RT_MANIFEST = 24, FOR_PROCESS = 1, FOR_DLL = 2 };
    uint64_t top = rocload_binary_offset(binary, binary->pe.resources_address);
    uint64_t at = find_resource(binary, top, top, PE_RT_MANIFEST);
    rocload_span span = {0, 0};

    at = find_resource(binary, top, at, binary->image.program ? FOR_PROCESS : FOR_DLL);
    at = find_resource(binary, top, at, 0); /* any language */
    if (at) {
        span.offset = rocload_binary_offset(binary, rocload_image_number(&binary->image, at, 4));
        span.size = rocload_image_number(&binary->image, at + 4, 4);
    }
    return span;
}
