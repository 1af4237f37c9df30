/* Libraries' names: what they tell, and which a file may pass to dlopen or LoadLibrary. */
#include "reader.h"

#include "sections.h"

#include <string.h>

int rocload_has_hash(const char *name)
{
    size_t length;

    return rocload_find_hash(name, &length) != NULL;
}

void rocload_versioned_stem(const char *name, char *stem)
{
    const char *version = rocload_bare_name(name, stem);
    size_t length = strlen(stem);

    if (*version && length + 1 + strlen(version) < ROCLOAD_NAME_MAX) {
        stem[length] = '-';
        memcpy(stem + length + 1, version, strlen(version) + 1);
    }
}

int rocload_is_inbox_dll(const char *name)
{
    /* clang-format off */
    static const char *const pe[] = {
        "cldapi.dll*", "computecore.dll*", "d3d11on12.dll*", "d3d12core.dll*", "d3d9on12.dll*",
        "directml.dll*", "dsrole.dll*", "evr.dll*", "icu.dll*", "icuin.dll*", "icuuc.dll*",
        "ksuser.dll*", "mfcore.dll*", "mfsensorgroup.dll*", "mi.dll*", "msvfw32.dll*",
        "netutils.dll*", "ninput.dll*", "qwave.dll*", "rtworkq.dll*", "srvcli.dll*", "tbs.dll*",
        "wbemcomn.dll*", "websocket.dll*", "windows.ai.machinelearning.dll*", "winhvplatform.dll*",
        "winsqlite3.dll*", "wkscli.dll*", "xaudio2_9.dll*", "xinput9_1_0.dll*", NULL};
    /* clang-format on */

    return rocload_is_listed(ROCLOAD_PE, name, NULL, pe);
}

/* Windows overlap by a margin on each side, so that every name lies whole in one of them. */
enum { MARGIN = 2 * ROCLOAD_NAME_MAX + 2, STRIDE = 256 };

struct name_search {
    rocload_cache *cache;
    int pe;
    void (*visit)(void *, const char *);
    void *context;
};

/* A character of a string whose units are `width` bytes. Any but ASCII is 0x80 or above. */
static unsigned unit_at(const unsigned char *bytes, ptrdiff_t index, int width)
{
    return bytes[index * width] | (width == 2 ? (unsigned)bytes[index * width + 1] << 8 : 0);
}

/* A window-system or driver library, which must be the machine's own. */
static int is_driver(rocload_format format, const char *name)
{
    /* clang-format off */
    static const char *const elf[] = {
        "libX*", "libxcb*", "libxkbcommon*", "libwayland-*", "libGL*", "libEGL*", "libOpenGL*",
        "libgbm.*", "libvulkan*", "libOpenCL.*", "libva.*", "libva-*", "libvdpau*", "libcuda.*",
        "libnvidia-*", "libdxcore.*", "libd3d12*", NULL};
    static const char *const pe[] = {
        "vulkan-1.dll", "opencl.dll", "nvcuda.dll", "nvml.dll", "atiadl*", "amdxc*", "libegl.dll",
        "libgles*", NULL};
    /* clang-format on */

    return rocload_is_listed(format, name, elf, pe);
}

/* The OS's own libraries and drivers are loaded by name too, but never from a tree. A pattern or a
 * format is no name. */
static int may_be_runtime_load(rocload_format format, const char *name)
{
    return rocload_format_of_name(name) == format && !strpbrk(name, "*%") &&
           !rocload_is_system(format, name) && !is_driver(format, name);
}

/* Visits the string around the dot at `dot`, if it is short enough and ends in a NUL. */
static void visit_string(const struct name_search *search, const unsigned char *dot, int width)
{
    char name[ROCLOAD_NAME_MAX];
    unsigned limit = width == 2 ? 0x7f : 0x100;
    ptrdiff_t start = 0;
    ptrdiff_t end = 0;

    while (end < ROCLOAD_NAME_MAX && unit_at(dot, end, width) - ' ' < limit - ' ')
        end++;
    if (end == ROCLOAD_NAME_MAX || unit_at(dot, end, width) != 0)
        return;
    while (end - start < ROCLOAD_NAME_MAX - 1 && unit_at(dot, start - 1, width) - ' ' < limit - ' ')
        start--;
    for (ptrdiff_t i = start; i <= end; i++)
        name[i - start] = (char)unit_at(dot, i, width);
    /* A byte above ASCII is part of a UTF-8 name, or the end of whatever data comes before it. */
    for (ptrdiff_t i = 0; i < -start; i++)
        if ((i == 0 || (unsigned char)name[i - 1] >= 0x7f) &&
            search->cache->fuel > ROCLOAD_NAME_MAX) {
            search->cache->fuel -= ROCLOAD_NAME_MAX;
            if (may_be_runtime_load(search->pe ? ROCLOAD_PE : ROCLOAD_ELF, name + i))
                search->visit(search->context, name + i);
        }
}

/* Whether ".so", ".d" or a UTF-16 ".d" might start in the next STRIDE bytes. There is no branch in
 * the loops, so that the compiler can use vector instructions. */
static int has_extension(const unsigned char *bytes, int pe)
{
    unsigned char found = 0;

    if (pe)
        for (int i = 0; i < STRIDE; i++)
            found |= (bytes[i] == '.') & (((bytes[i + 1] | 0x20) == 'd') | (bytes[i + 1] == 0));
    else
        for (int i = 0; i < STRIDE; i++)
            found |= (bytes[i] == '.') & (bytes[i + 1] == 's') & (bytes[i + 2] == 'o');
    return found;
}

static void search_window(const struct name_search *search, const unsigned char *bytes, size_t size)
{
    for (size_t start = 0; start < size; start += STRIDE) {
        if (!has_extension(bytes + start, search->pe))
            continue;
        for (size_t i = start; i < start + STRIDE && i < size; i++) {
            int width = search->pe && bytes[i + 1] == 0 ? 2 : 1;

            if (bytes[i] == '.' && (bytes[i + (size_t)width] | 0x20) == (search->pe ? 'd' : 's'))
                visit_string(search, bytes + i, width);
        }
    }
}

static void search_segment(const struct name_search *search, rocload_image *image,
                           const rocload_segment *segment, unsigned char *buffer, size_t size)
{
    size_t step = size - 2 * (size_t)MARGIN;

    for (uint64_t done = 0; done < segment->size && !image->failed; done += step) {
        size_t before = done ? (size_t)MARGIN : 0;
        uint64_t left = segment->size - done;
        size_t count = left < step + MARGIN ? (size_t)left : step + MARGIN;

        if (image->cache->fuel <= count / 16 + ROCLOAD_NAME_MAX) {
            image->failed = 1;
            return;
        }
        image->cache->fuel -= count / 16;
        memset(buffer, 0, MARGIN);
        if (image->read(image->context, segment->offset + done - before, buffer + MARGIN - before,
                        before + count) != before + count)
            image->failed = 1;
        if (count < step + MARGIN)
            memset(buffer + MARGIN + count, 0,
                   count < step ? (size_t)MARGIN : step + MARGIN - count);
        if (!image->failed)
            search_window(search, buffer + MARGIN, count < step ? count : step);
    }
}

/* Device code is most of a ROCm library, and no name in it is for the host to load. */
static void search_around(const struct name_search *search, rocload_image *image,
                          const rocload_segment *segment, const rocload_section *device_code,
                          unsigned char *buffer, size_t size)
{
    uint64_t end = segment->offset + segment->size;
    uint64_t code_end = device_code->offset + device_code->size;
    rocload_segment part = *segment;

    if (device_code->size > 0 && device_code->offset >= segment->offset && code_end <= end) {
        part.size = device_code->offset - segment->offset;
        search_segment(search, image, &part, buffer, size);
        part.offset = code_end;
        part.size = end - code_end;
    }
    search_segment(search, image, &part, buffer, size);
}

static int loads_libraries(rocload_binary *binary)
{
    rocload_import import;
    rocload_symbol symbol;

    memset(&import, 0, sizeof import);
    symbol.cursor = 0;
    if (binary->image.format == ROCLOAD_ELF) {
        while (rocload_elf_next_symbol(binary, &symbol))
            if (strcmp(symbol.name, "dlopen") == 0 || strcmp(symbol.name, "dlmopen") == 0)
                return 1;
        return 0;
    }
    while (rocload_pe_next_import(binary, &import))
        for (symbol.cursor = 0; rocload_pe_next_symbol(binary, &import, &symbol);)
            if (rocload_match("LoadLibrary*", symbol.name, 0))
                return 1;
    return 0;
}

void rocload_binary_find_runtime_loads(rocload_binary *binary, unsigned char *buffer, size_t size,
                                       void (*visit)(void *, const char *), void *context)
{
    struct name_search search = {binary->image.cache, binary->image.format == ROCLOAD_PE, visit,
                                 context};
    int code_is_apart = search.pe;
    rocload_section sections[ROCLOAD_SECTION_COUNT];

    if (!loads_libraries(binary))
        return;
    rocload_find_sections(&binary->image, sections);
    for (unsigned i = 0; i < binary->image.segment_count; i++) {
        rocload_mapping mapping;

        rocload_image_mapping(&binary->image, i, &mapping);
        if (mapping.segment.type != ROCLOAD_PT_LOAD)
            continue;
        /* Older ELF linkers put headers, code and constants in one executable segment. */
        if (mapping.segment.offset == 0 && !mapping.executable)
            code_is_apart = 1;
        if (!mapping.executable || !code_is_apart)
            search_around(&search, &binary->image, &mapping.segment,
                          &sections[ROCLOAD_SECTION_FATBIN], buffer, size);
    }
}
