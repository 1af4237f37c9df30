/* From a file to the set of targets that all of its bundles serve. */
#include "gpu.h"

#include <stdio.h>
#include <string.h>

/* clang's offload bundles, plain and compressed. Only the IDs of their entries are read. */

#define ROCLOAD_PLAIN_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define ROCLOAD_COMPRESSED_MAGIC "CCOB"

static const char damaged_bundle[] = "one of its offload bundles is damaged";

void rocload_add_bundle(rocload_code *code, const rocload_targets *targets)
{
    if (code->bundles++ == 0)
        code->common = *targets;
    rocload_intersect_targets(&code->common, targets);
    rocload_add_targets(&code->any, targets);
}

static int has_magic(rocload_image *image, uint64_t offset, const char *magic)
{
    char bytes[sizeof ROCLOAD_PLAIN_MAGIC];
    size_t length = strlen(magic);

    if (offset > image->size || length > image->size - offset)
        return 0;
    rocload_image_copy(image, offset, bytes, length);
    return memcmp(bytes, magic, length) == 0;
}

static int is_offload_bundle(rocload_image *image, uint64_t offset)
{
    return has_magic(image, offset, ROCLOAD_COMPRESSED_MAGIC) ||
           has_magic(image, offset, ROCLOAD_PLAIN_MAGIC);
}

/* An ID is KIND-TRIPLE-TARGET, and the triple's last part may be empty, "unknown" or left out.
 * Returns 0 if it is for an AMD GPU and cannot be understood. */
static int add_entry_id(rocload_targets *targets, const char *id)
{
    static const char system[] = "-amd-amdhsa-";
    const char *rest = strstr(id, system);
    rocload_target target;

    if (!rest) /* the host's, or another vendor's */
        return strncmp(id, "hip", 3) != 0 || strstr(id, "nvptx");
    rest += strlen(system);
    rest += strncmp(rest, "unknown-", 8) == 0 ? 8 : *rest == '-';
    if (!rocload_parse_target(rest, &target))
        return 0;
    rocload_add_target(targets, &target);
    return 1;
}

/* Returns its size, which no field gives; or 0. It may take up to `room` bytes. */
static uint64_t read_plain(rocload_image *image, uint64_t start, uint64_t room, rocload_code *code)
{
    enum { ENTRY_HEADER = 24, MOST_ENTRIES = 4096 };
    uint64_t count = rocload_image_number(image, start + strlen(ROCLOAD_PLAIN_MAGIC), 8);
    uint64_t used = strlen(ROCLOAD_PLAIN_MAGIC) + 8;
    uint64_t end = 0;
    int has_device_code = 0;
    rocload_targets targets;

    memset(&targets, 0, sizeof targets);
    if (count > MOST_ENTRIES || !has_magic(image, start, ROCLOAD_PLAIN_MAGIC))
        return 0;
    for (; count > 0 && !image->failed; count--) {
        uint64_t offset = rocload_image_number(image, start + used, 8);
        uint64_t size = rocload_image_number(image, start + used + 8, 8);
        uint64_t length = rocload_image_number(image, start + used + 16, 8);
        char id[256] = "";

        if (size > room || offset > room - size || length >= sizeof id)
            return 0;
        rocload_image_copy(image, start + used + ENTRY_HEADER, id, (size_t)length);
        if (!add_entry_id(&targets, id))
            return 0;
        has_device_code |= strncmp(id, "host-", 5) != 0;
        used += ENTRY_HEADER + length;
        end = offset + size > end ? offset + size : end;
    }
    if (image->failed || used > room)
        return 0;
    if (has_device_code)
        rocload_add_bundle(code, &targets);
    return end > used ? end : used;
}

static size_t read_first_block(void *context, uint64_t offset, void *buffer, size_t size)
{
    const rocload_first_block *block = (const rocload_first_block *)context;

    size = size < block->size - offset ? size : (size_t)(block->size - offset);
    memcpy(buffer, block->bytes + offset, size);
    return size;
}

static const char *refuse_compression(const rocload_gpu_reader *reader, uint64_t version,
                                      uint64_t method, rocload_code *code)
{
    enum { ZLIB, ZSTD };

    if (version < 1 || version > 3 || method > ZSTD)
        return "its device code is compressed in a format that is not known";
    if (method == ZLIB)
        return "its device code is compressed with zlib, which is not read";
    code->needs_decoder = !reader->decode;
    return reader->decode
               ? NULL
               : "its device code is compressed with zstd, and this build has no libzstd";
}

/* The same for one that is compressed. Version 1 does not give its own size. */
static uint64_t read_compressed(rocload_gpu_reader *reader, rocload_image *image, uint64_t start,
                                uint64_t room, rocload_code *code)
{
    static const struct {
        unsigned header, width, raw_size_at;
    } layouts[] = {{20, 4, 8}, {24, 4, 12}, {32, 8, 16}};
    uint64_t version = rocload_image_number(image, start + 4, 2);
    uint64_t method = rocload_image_number(image, start + 6, 2);
    uint64_t end, raw_size;
    unsigned header;
    rocload_first_block block;
    rocload_image plain;

    code->unknown =
        image->failed ? damaged_bundle : refuse_compression(reader, version, method, code);
    if (code->unknown && !code->needs_decoder)
        return 0;
    header = layouts[version - 1].header;
    if (!code->hash[0]) /* it ends the header */
        snprintf(code->hash, sizeof code->hash, "%08lx%08lx",
                 (unsigned long)rocload_image_number(image, start + header - 4, 4),
                 (unsigned long)rocload_image_number(image, start + header - 8, 4));
    if (code->needs_decoder)
        return 0;
    end = start + rocload_image_number(image, start + 8, layouts[version - 1].width);
    raw_size = rocload_image_number(image, start + layouts[version - 1].raw_size_at,
                                    layouts[version - 1].width);
    if (!reader->decode(image, start + header, &block, version == 1 ? &end : NULL) ||
        end - start <= header || end - start > room)
        return 0;
    rocload_image_open(&plain, read_first_block, &block, block.size, image->cache);
    return read_plain(&plain, 0, raw_size, code) ? end - start : 0;
}

/* The linker pads between bundles with zeros. Returns where they end. */
static uint64_t skip_padding(rocload_image *image, uint64_t at, uint64_t end)
{
    const unsigned char *bytes;
    size_t length;

    while (at < end && (bytes = rocload_image_bytes(image, at, &length)) != NULL)
        for (size_t i = 0; i < length; i++, at++)
            if (bytes[i] || at == end)
                return at;
    return at;
}

static void read_offload_bundles(rocload_gpu_reader *reader, rocload_image *image,
                                 const rocload_section *section, rocload_code *code)
{
    uint64_t end = section->offset + section->size;
    uint64_t at = section->offset;

    if (section->size == 0 || !is_offload_bundle(image, at)) {
        code->unknown = "its .hip_fatbin section holds no offload bundle";
        return;
    }
    while (at < end) {
        uint64_t size = has_magic(image, at, ROCLOAD_COMPRESSED_MAGIC)
                            ? read_compressed(reader, image, at, end - at, code)
                            : read_plain(image, at, end - at, code);

        if (size == 0) {
            code->unknown = code->unknown ? code->unknown : damaged_bundle;
            return;
        }
        at = skip_padding(image, at + size, end);
    }
}

/* Files */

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
        read_offload_bundles(reader, image, &sections[ROCLOAD_SECTION_FATBIN], code);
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
    code->is_binary = image.format || is_offload_bundle(&image, 0);
    if (!image.format && code->is_binary) {
        rocload_section whole = {0, file.size, 1};

        read_offload_bundles(reader, &image, &whole, code);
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
