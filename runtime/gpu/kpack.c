/* Device code that has been split off into kpack archives, as a rule one for each GPU. */
#include "gpu.h"
#include "msgpack.h"

#include <stdio.h>
#include <string.h>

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
static void read_architectures(rocload_msgpack *in, int is_map, rocload_targets *targets)
{
    uint64_t left = is_map ? rocload_msgpack_map(in) : rocload_msgpack_array(in);

    memset(targets, 0, sizeof *targets);
    for (; left > 0 && !in->image->failed; left--) {
        char id[ROCLOAD_TARGET_MAX];
        rocload_target target;

        rocload_msgpack_text(in, id, sizeof id);
        if (rocload_parse_target(id, &target))
            rocload_add_target(targets, &target);
        if (is_map)
            rocload_msgpack_skip(in);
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
    const rocload_msgpack index = {image, rocload_image_number(image, 8, 8), image->size};
    rocload_msgpack in = index;
    rocload_targets listed, common;
    uint64_t bundles = 0;

    rocload_msgpack_find(&in, "gfx_arches");
    read_architectures(&in, 0, &listed);
    rocload_intersect_targets(&listed, named);
    common = listed;
    in = index;
    rocload_msgpack_find(&in, "toc");
    for (uint64_t left = rocload_msgpack_map(&in); left > 0 && !image->failed; left--) {
        char key[KPACK_NAME_MAX + 32];
        rocload_targets targets;

        rocload_msgpack_text(&in, key, sizeof key);
        if (!is_key_of(key, search->kernel_name)) {
            rocload_msgpack_skip(&in);
            continue;
        }
        read_architectures(&in, 1, &targets);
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

/* Returns whether the variable is set. It lists archives as PATH does folders, with no placeholder.
 */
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

static void try_own_paths(struct archive_search *search, rocload_msgpack *in)
{
    enum { MOST_PATHS = 256 };
    char real[ROCLOAD_PATH_MAX];
    const char *library = mapped_path(search->split->path, real);
    uint64_t left;

    rocload_msgpack_find(in, "kpack_search_paths");
    left = rocload_msgpack_array(in);
    in->image->failed |= left > MOST_PATHS;
    for (; left > 0 && !in->image->failed; left--) {
        char written[KPACK_NAME_MAX];
        char pattern[ROCLOAD_PATH_MAX];

        rocload_msgpack_text(in, written, sizeof written);
        if (*written && rocload_path_beside(pattern, library, written))
            try_archive_pattern(search, pattern, 0);
        else
            in->image->failed = 1;
    }
}

void rocload_read_archives(rocload_gpu_reader *reader, rocload_image *image,
                           const rocload_split *split, rocload_code *code)
{
    const rocload_msgpack reference = {image, split->reference.offset,
                                       split->reference.offset + split->reference.size};
    rocload_msgpack in = reference;
    struct archive_search search;
    char setting[2];

    memset(&search, 0, sizeof search);
    search.reader = reader;
    search.split = split;
    search.code = code;
    rocload_msgpack_find(&in, "kernel_name");
    rocload_msgpack_text(&in, search.kernel_name, sizeof search.kernel_name);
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
