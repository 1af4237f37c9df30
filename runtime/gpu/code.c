/* Where a file keeps its device code, if it has any. */
#include "gpu.h"

#include <string.h>

const char *rocload_open_gpu_file(rocload_gpu_reader *reader, const char *path,
                                  rocload_os_file *file, rocload_image *image, rocload_fault *fault)
{
    enum { FUEL = 50 * 1000 * 1000 }; /* about half a second */
    const char *reason = rocload_os_open(path, file);

    if (reason)
        return reason;
    reader->cache.blocks = reader->blocks;
    reader->cache.count = ROCLOAD_COUNT(reader->blocks);
    reader->cache.fuel = FUEL;
    *fault = rocload_image_open(image, rocload_os_read, file, file->size, &reader->cache);
    return NULL;
}

/* A field of e_flags: 0 if the processor has no such feature, then any, off and on. */
static char feature_in_flags(uint64_t field)
{
    return (char)((field & 3) == 3 ? '+' : (field & 3) == 2 ? '-' : 0);
}

static void read_code_object(rocload_image *image, rocload_code *code)
{
    enum { ELF_EI_ABIVERSION = 8, CODE_OBJECT_V4 = 2 };
    uint64_t flags = rocload_image_number(image, 24 + 3 * (uint64_t)image->word, 4);
    const rocload_processor *known;
    rocload_targets targets;

    for (size_t i = 0; (known = rocload_processor_at(i)) != NULL; i++)
        if (known->mach && known->mach == (flags & 0xff))
            break;
    memset(&targets, 0, sizeof targets);
    if (!known) {
        code->unknown = "it is a code object for a processor that is not known";
        return;
    }
    targets.count = (size_t)rocload_parse_target(known->name, targets.items);
    if (rocload_image_number(image, ELF_EI_ABIVERSION, 1) >= CODE_OBJECT_V4) {
        targets.items[0].xnack = feature_in_flags(flags >> 8);
        targets.items[0].sramecc = feature_in_flags(flags >> 10);
    }
    rocload_add_bundle(code, &targets);
}

/* A split library may keep a .hip_fatbin, but that is all zeros. */
static void read_host_binary(rocload_gpu_reader *reader, rocload_image *image, rocload_split *split,
                             rocload_code *code)
{
    enum { WRAPPER_SIZE = 24 };
    rocload_section sections[ROCLOAD_SECTION_COUNT];
    const rocload_section *wrappers = &sections[ROCLOAD_SECTION_WRAPPERS];
    char magic[5] = "";

    if (!rocload_find_sections(image, sections)) {
        code->unknown = "its section headers are stripped or damaged";
        return;
    }
    if (wrappers->size >= WRAPPER_SIZE)
        rocload_image_copy(image, wrappers->offset, magic, 4);
    split->reference = sections[ROCLOAD_SECTION_KPACK_REF];
    split->bundles = wrappers->size / WRAPPER_SIZE;
    if (strcmp(magic, "HIPK") == 0 || (!*magic && split->reference.is_present))
        rocload_read_archives(reader, image, split, code);
    else if (sections[ROCLOAD_SECTION_FATBIN].is_present)
        rocload_read_bundles(reader, image, &sections[ROCLOAD_SECTION_FATBIN], code);
    else if (wrappers->is_present)
        code->unknown = "it registers device code, but has no .hip_fatbin section";
    else if (sections[ROCLOAD_SECTION_OFFLOADING].size)
        code->unknown = "it has device images for OpenMP, which are not read";
}

void rocload_read_code(rocload_gpu_reader *reader, const char *path, rocload_code *code,
                       rocload_path_visitor *visit, void *context)
{
    rocload_split split = {path, {0, 0, 0}, 0, visit, context};
    rocload_os_file file;
    rocload_image image;
    rocload_fault fault = ROCLOAD_NO_FAULT;

    memset(code, 0, offsetof(rocload_code, archives) + 1);
    code->unknown = rocload_open_gpu_file(reader, path, &file, &image, &fault);
    if (code->unknown)
        return;
    code->is_binary = image.format || rocload_is_bundle(&image, 0);
    if (!image.format && code->is_binary) {
        rocload_section whole = {0, file.size, 1};

        rocload_read_bundles(reader, &image, &whole, code);
    } else if (fault && fault != ROCLOAD_FAULT_NOT_SHARED) { /* an object file has sections too */
        code->fault = fault;
        code->unknown = "it is damaged, or is no binary";
    } else if (image.machine == ELF_EM_AMDGPU) {
        read_code_object(&image, code);
    } else {
        read_host_binary(reader, &image, &split, code);
    }
    rocload_os_close(&file);
    if (code->any.has_overflowed && !code->unknown)
        code->unknown = "it has too many targets";
}
