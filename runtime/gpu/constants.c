/* Looking for a text among a library's constants, which tells how it was built. */
#include "gpu.h"

static int search_constants(rocload_image *image, const char *text)
{
    rocload_section sections[ROCLOAD_SECTION_COUNT];
    const rocload_section *constants = &sections[ROCLOAD_SECTION_CONSTANTS];
    const unsigned char *bytes;
    size_t length;
    size_t matched = 0;

    rocload_find_sections(image, sections);
    for (uint64_t done = 0; done < constants->size; done += length) {
        bytes = rocload_image_bytes(image, constants->offset + done, &length);
        if (!bytes)
            break;
        for (size_t i = 0; i < length; i++) {
            matched = (char)bytes[i] == text[matched] ? matched + 1 : (char)bytes[i] == text[0];
            if (!text[matched])
                return 1;
        }
    }
    return 0;
}

int rocload_has_constant(rocload_gpu_reader *reader, const char *path, const char *text)
{
    rocload_os_file file;
    rocload_image image;
    rocload_fault fault;
    int has_text;

    if (rocload_open_gpu_file(reader, path, &file, &image, &fault))
        return 0;
    has_text = !fault && search_constants(&image, text);
    rocload_os_close(&file);
    return has_text;
}
