/* Device code that has been split off into kpack archives, as a rule one for each GPU. */
#include "gpu.h"

#include <stdio.h>
#include <string.h>

/* As much of MessagePack as they need. Any other type than is asked for, and any read past `end`,
 * makes the image fail. */

struct msgpack {
    rocload_image *image;
    uint64_t at, end;
};

enum msgpack_kind { MSGPACK_OTHER, MSGPACK_TEXT, MSGPACK_ARRAY, MSGPACK_MAP };

static void advance(struct msgpack *in, uint64_t count)
{
    if (in->at > in->end || count > in->end - in->at)
        in->image->failed = 1;
    else
        in->at += count;
}

static uint64_t take_big_endian(struct msgpack *in, unsigned width)
{
    uint64_t number = 0;

    for (; width > 0; width--) {
        number = number << 8 | rocload_image_number(in->image, in->at, 1);
        advance(in, 1);
    }
    return in->image->failed ? 0 : number;
}

/* Reads a value's first bytes. `count` is that of its pairs, its items, or else its other bytes. */
static enum msgpack_kind take_header(struct msgpack *in, uint64_t *count)
{
    unsigned tag = (unsigned)take_big_endian(in, 1);

    *count = 0;
    if (tag >= 0x80 && tag < 0xc0) { /* fixmap, fixarray, fixstr */
        *count = tag & (tag < 0xa0 ? 0x0fU : 0x1fU);
        return tag < 0x90 ? MSGPACK_MAP : tag < 0xa0 ? MSGPACK_ARRAY : MSGPACK_TEXT;
    }
    if (tag >= 0xc4 && tag <= 0xc9) { /* bin; ext, which has a type too */
        *count = take_big_endian(in, 1U << (tag - 0xc4) % 3) + (tag >= 0xc7);
    } else if (tag >= 0xca && tag <= 0xd3) { /* float, uint, int */
        *count = 1U << (tag & 3);
    } else if (tag >= 0xd4 && tag <= 0xd8) { /* fixext */
        *count = 1 + (1U << (tag - 0xd4));
    } else if (tag >= 0xd9 && tag <= 0xdb) {
        *count = take_big_endian(in, 1U << (tag - 0xd9));
        return MSGPACK_TEXT;
    } else if (tag >= 0xdc && tag <= 0xdf) {
        *count = take_big_endian(in, tag & 1 ? 4 : 2);
        return tag < 0xde ? MSGPACK_ARRAY : MSGPACK_MAP;
    }
    return MSGPACK_OTHER;
}

/* Returns how many bytes, items or pairs follow. */
static uint64_t expect_kind(struct msgpack *in, enum msgpack_kind kind)
{
    uint64_t count;

    in->image->failed |= take_header(in, &count) != kind;
    return in->image->failed ? 0 : count;
}

/* A text that does not fit is stored as "". */
static void take_text(struct msgpack *in, char *text, size_t size)
{
    uint64_t length = expect_kind(in, MSGPACK_TEXT);
    size_t kept = length < size ? (size_t)length : 0;

    rocload_image_copy(in->image, in->at, text, kept);
    text[kept] = '\0';
    advance(in, length);
}

static void skip_value(struct msgpack *in)
{
    for (uint64_t values = 1, count; values > 0 && !in->image->failed; values--) {
        enum msgpack_kind kind = take_header(in, &count);

        if (kind == MSGPACK_MAP || kind == MSGPACK_ARRAY)
            values += kind == MSGPACK_MAP ? 2 * count : count;
        else
            advance(in, count);
    }
}

/* From the start of a map, goes to the value of `key`. The image fails if there is none. */
static void find_key(struct msgpack *in, const char *key)
{
    for (uint64_t left = expect_kind(in, MSGPACK_MAP); left > 0 && !in->image->failed; left--) {
        char name[32];

        take_text(in, name, sizeof name);
        if (strcmp(name, key) == 0)
            return;
        skip_value(in);
    }
    in->image->failed = 1;
}

/* The archives */

#define ROCLOAD_KPACK_PLACEHOLDER "@GFXARCH@"

enum { KPACK_NAME_MAX = 1024, KPACK_MOST_OPENS = 1024 };

struct archive_search {
    rocload_gpu_reader *reader;
    const rocload_split *split;
    rocload_code *code;
    char kernel_name[KPACK_NAME_MAX];
    const char *pattern; /* the path that is being tried */
    size_t placeholder;  /* where in that it is */
    size_t start;        /* of the part that has it */
    unsigned opens;
    rocload_targets whole; /* what some archive has each bundle for */
    rocload_targets begun; /* and only some bundles for */
};

/* The keys of the table of contents are NAME#0, NAME#1 and so on, one for each bundle. */
static int is_key_of(const char *key, const char *kernel_name)
{
    size_t length = strlen(kernel_name);

    return strncmp(key, kernel_name, length) == 0 && key[length] == '#';
}

/* The keys of a map, or else the items of an array. */
static void read_architectures(struct msgpack *in, enum msgpack_kind kind, rocload_targets *targets)
{
    uint64_t left = expect_kind(in, kind);

    memset(targets, 0, sizeof *targets);
    for (; left > 0 && !in->image->failed; left--) {
        char id[ROCLOAD_TARGET_MAX];
        rocload_target target;

        take_text(in, id, sizeof id);
        if (rocload_parse_target(id, &target))
            rocload_add_target(targets, &target);
        if (kind == MSGPACK_MAP)
            skip_value(in);
    }
}

/* Each bundle may come from another archive. Which bundles each has is not kept. */
static void note_incomplete(struct archive_search *search, const rocload_targets *targets)
{
    rocload_targets shared = search->begun;

    rocload_intersect_targets(&shared, targets);
    if (shared.count > 0)
        search->code->unknown = "the bundles for one GPU are spread over several kpack archives";
    rocload_add_targets(&search->begun, targets);
}

/* `named` is what the archive's own name is for: only those GPUs come to it. */
static void read_contents(struct archive_search *search, rocload_image *image,
                          const rocload_targets *named)
{
    const struct msgpack index = {image, rocload_image_number(image, 8, 8), image->size};
    struct msgpack in = index;
    rocload_targets listed, common;
    uint64_t bundles = 0;

    find_key(&in, "gfx_arches");
    read_architectures(&in, MSGPACK_ARRAY, &listed);
    rocload_intersect_targets(&listed, named);
    common = listed;
    in = index;
    find_key(&in, "toc");
    for (uint64_t left = expect_kind(&in, MSGPACK_MAP); left > 0 && !image->failed; left--) {
        char key[KPACK_NAME_MAX + 32];
        rocload_targets targets;

        take_text(&in, key, sizeof key);
        if (!is_key_of(key, search->kernel_name)) {
            skip_value(&in);
            continue;
        }
        read_architectures(&in, MSGPACK_MAP, &targets);
        rocload_intersect_targets(&targets, &listed);
        rocload_intersect_targets(&common, &targets);
        rocload_add_targets(&search->code->any, &targets);
        bundles++;
    }
    if (bundles > 0 && bundles >= search->split->bundles)
        rocload_add_targets(&search->whole, &common);
    else if (bundles > 0)
        note_incomplete(search, &common);
}

static void read_archive(struct archive_search *search, const char *path, const char *id)
{
    rocload_targets named;
    rocload_os_file file;
    rocload_image image;
    rocload_fault fault;
    char magic[8];

    memset(&named, 0, sizeof named);
    named.count = (size_t)rocload_parse_target(id, named.items);
    if (named.count == 0 || rocload_os_probe(path) == ROCLOAD_OS_ABSENT)
        return;
    if (search->split->visit)
        search->split->visit(search->split->context, path, strcmp(id, ROCLOAD_SPIRV) == 0);
    if (++search->opens > KPACK_MOST_OPENS ||
        rocload_open_gpu_file(search->reader, path, &file, &image, &fault)) {
        search->code->unknown = "one of its kpack archives will not open";
        return;
    }
    rocload_image_copy(&image, 0, magic, sizeof magic);
    image.failed |= memcmp(magic, "KPAK\1\0\0", sizeof magic) != 0;
    read_contents(search, &image, &named);
    if (image.failed)
        search->code->unknown = "one of its kpack archives is damaged, or of a newer format";
    rocload_os_close(&file);
}

/* Takes a name in the folder of the placeholder for what that may stand for. */
static void try_archive_name(void *context, const char *name, rocload_os_kind kind)
{
    struct archive_search *search = (struct archive_search *)context;
    const char *after = search->pattern + search->placeholder + strlen(ROCLOAD_KPACK_PLACEHOLDER);
    size_t before = search->placeholder - search->start;
    size_t around = before + strcspn(after, "/\\");
    char id[ROCLOAD_TARGET_MAX];
    char path[ROCLOAD_PATH_MAX];

    (void)kind;
    if (strlen(name) <= around || strlen(name) - around >= sizeof id ||
        strncmp(name, search->pattern + search->start, before) != 0 ||
        strncmp(name + strlen(name) - (around - before), after, around - before) != 0)
        return;
    snprintf(id, sizeof id, "%.*s", (int)(strlen(name) - around), name + before);
    if (snprintf(path, sizeof path, "%.*s%s%s", (int)search->placeholder, search->pattern, id,
                 after) < (int)sizeof path)
        read_archive(search, path, id);
}

static void try_archive_pattern(struct archive_search *search, const char *pattern, int is_literal)
{
    const char *placeholder = is_literal ? NULL : strstr(pattern, ROCLOAD_KPACK_PLACEHOLDER);
    char folder[ROCLOAD_PATH_MAX];

    if (!search->code->archives[0])
        rocload_path_copy(search->code->archives, pattern);
    if (!placeholder) {
        read_archive(search, pattern, ROCLOAD_SPIRV); /* which rules out no GPU */
        return;
    }
    search->pattern = pattern;
    search->placeholder = (size_t)(placeholder - pattern);
    snprintf(folder, sizeof folder, "%.*s", (int)search->placeholder, pattern);
    search->start = (size_t)(rocload_path_name(folder) - folder);
    rocload_path_up(folder);
    if (!rocload_os_list(*folder ? folder : ".", try_archive_name, search) &&
        rocload_os_probe(folder) != ROCLOAD_OS_ABSENT)
        search->code->unknown = "the folder of its kpack archives cannot be read";
}

/* Returns whether the variable is set. It is a list like PATH, of archives with no placeholder. */
static int try_variable_paths(struct archive_search *search, const char *variable)
{
    char list[ROCLOAD_PATH_MAX];
    size_t length =
        search->reader->is_in_process ? rocload_os_variable(variable, list, sizeof list) : 0;

    if (length >= sizeof list)
        search->code->unknown = "a variable that names its kpack archives is too long";
    for (size_t at = 0; at < length && length < sizeof list; at += strlen(list + at) + 1) {
        list[at + strcspn(list + at, ROCLOAD_OS_WINDOWS ? ";" : ":")] = '\0';
        if (list[at])
            try_archive_pattern(search, list + at, 1);
    }
    return length > 0;
}

/* HIP takes the library's path from /proc/self/maps, where links are followed. One that stays in
 * its folder makes no difference, and then the path is left as the user knows it. */
static const char *mapped_path(const char *path, char *real)
{
    char folder[ROCLOAD_PATH_MAX];
    char real_folder[ROCLOAD_PATH_MAX];

    if (rocload_os_resolve(path, real) <= 0 || !rocload_path_beside(folder, path, ".") ||
        rocload_os_resolve(folder, real_folder) <= 0 || !rocload_path_beside(folder, real, "."))
        return path;
    return strcmp(folder, real_folder) == 0 ? path : real;
}

static void try_own_paths(struct archive_search *search, struct msgpack *in)
{
    enum { MOST_PATHS = 256 };
    char real[ROCLOAD_PATH_MAX];
    const char *library = mapped_path(search->split->path, real);
    uint64_t left;

    find_key(in, "kpack_search_paths");
    left = expect_kind(in, MSGPACK_ARRAY);
    in->image->failed |= left > MOST_PATHS;
    for (; left > 0 && !in->image->failed; left--) {
        char written[KPACK_NAME_MAX];
        char pattern[ROCLOAD_PATH_MAX];

        take_text(in, written, sizeof written);
        if (*written && rocload_path_beside(pattern, library, written))
            try_archive_pattern(search, pattern, 0);
        else
            in->image->failed = 1;
    }
}

void rocload_read_archives(rocload_gpu_reader *reader, rocload_image *image,
                           const rocload_split *split, rocload_code *code)
{
    const struct msgpack reference = {image, split->reference.offset,
                                      split->reference.offset + split->reference.size};
    struct msgpack in = reference;
    struct archive_search search;
    char setting[2];

    memset(&search, 0, sizeof search);
    search.reader = reader;
    search.split = split;
    search.code = code;
    find_key(&in, "kernel_name");
    take_text(&in, search.kernel_name, sizeof search.kernel_name);
    code->is_split = 1;
    code->is_disabled = reader->is_in_process &&
                        rocload_os_variable("ROCM_KPACK_DISABLE", setting, sizeof setting) &&
                        setting[0] != '0';
    if (!image->failed && !code->is_disabled && !try_variable_paths(&search, "ROCM_KPACK_PATH")) {
        in = reference;
        try_variable_paths(&search, "ROCM_KPACK_PATH_PREFIX");
        try_own_paths(&search, &in);
    }
    if (image->failed)
        code->unknown = "its device code is split off, and its .rocm_kpack_ref is damaged";
    if (!code->unknown)
        rocload_add_bundle(code, &search.whole);
}
