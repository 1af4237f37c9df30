/* What a scan knows of one file's content. */
#include "list_files.h"

#include "files.h"

#include <string.h>

enum { CACHE_BLOCKS = 32, MOST_IMPORTS = 65536 };

static rocload_fault open_binary(rocload_os_file *file, rocload_binary *opened)
{
    static rocload_block blocks[CACHE_BLOCKS];
    static rocload_cache cache = {blocks, CACHE_BLOCKS, 0, 0};
    rocload_fault fault;

    cache.fuel = (uint64_t)200 * 1000 * 1000; /* for each file: a second or two */
    fault = rocload_image_open(&opened->image, rocload_os_read, file, file->size, &cache);
    return fault ? fault : rocload_binary_open(opened);
}

static const char *read_string(rocload_binary *opened, uint64_t offset)
{
    static char text[64 * 1024]; /* a search path may have hundreds of folders */

    return rocload_binary_string(opened, offset, text, sizeof text) ? arena_string(text) : NULL;
}

static void read_imports(struct binary *binary, rocload_binary *opened)
{
    struct map seen = {.ignore_case = binary->platform == PLATFORM_WINDOWS};
    rocload_import import = {.kind = ROCLOAD_NEEDED};

    while (rocload_binary_next_import(opened, &import)) {
        opened->image.failed |= binary->imports.count == MOST_IMPORTS;
        if (!map_get(&seen, import.name)) { /* forwarders repeat a few names by the thousand */
            const char *name = arena_string(import.name);

            map_add(&seen, name);
            PUSH(binary->imports, name);
        }
        if (import.kind == ROCLOAD_NEEDED)
            binary->needed_count = binary->imports.count;
    }
}

static void read_facts(struct binary *binary, rocload_os_file *file)
{
    rocload_binary opened;
    rocload_fault fault = open_binary(file, &opened);

    binary->fault = rocload_fault_text(fault);
    binary->is_linker_script = fault == ROCLOAD_FAULT_LINKER_SCRIPT;
    if (binary->fault)
        return;
    binary->platform = opened.image.format == ROCLOAD_PE ? PLATFORM_WINDOWS : PLATFORM_LINUX;
    binary->machine = opened.image.machine;
    binary->word = opened.image.word;
    binary->is_program = opened.image.program;
    binary->soname = read_string(&opened, opened.elf.soname);
    binary->search_path = split_string(
        read_string(&opened, opened.elf.runpath ? opened.elf.runpath : opened.elf.rpath), ':');
    read_imports(binary, &opened);
    if (opened.image.failed)
        binary->fault = rocload_fault_text(ROCLOAD_FAULT_BAD_TABLES);
}

struct binary *read_binary(struct map *files_read, const char *path)
{
    struct binary *binary = NEW(struct binary);
    rocload_os_file file;
    const char *reason = rocload_os_open(path, &file);
    void **known;

    binary->path = path;
    if (reason) {
        binary->fault = format_string("unreadable: %s", reason);
        return binary;
    }
    known = map_at(files_read, inode_identity(file.device, file.inode, path));
    if (!*known) {
        *known = binary;
        read_facts(binary, &file);
    }
    rocload_os_close(&file);
    return *known;
}

/* For a second look at a binary. If this succeeds, the caller closes `file`. */
static bool reopen_binary(const struct binary *binary, rocload_os_file *file,
                          rocload_binary *opened)
{
    if (rocload_os_open(binary->path, file))
        return false;
    if (open_binary(file, opened) == ROCLOAD_NO_FAULT)
        return true;
    rocload_os_close(file);
    return false;
}

static void add_name(void *names, const char *name)
{
    PUSH(*(string_vector *)names, arena_string(name));
}

string_vector read_runtime_loads(const struct binary *binary)
{
    static unsigned char window[128 * 1024];
    string_vector names = {0};
    rocload_os_file file;
    rocload_binary opened;
    bool is_open = reopen_binary(binary, &file, &opened);

    if (is_open) {
        rocload_binary_find_runtime_loads(&opened, window, sizeof window, add_name, &names);
        rocload_os_close(&file);
    }
    if (!is_open || opened.image.failed)
        warn_at(NOWHERE,
                "%s is damaged, or changed during the scan; its run-time loads are not known",
                binary->path);
    return names;
}

export_vector read_exports(const struct binary *binary)
{
    export_vector exports = {0};
    rocload_symbol symbol = {0};
    rocload_os_file file;
    rocload_binary opened;
    bool is_open = reopen_binary(binary, &file, &opened);

    while (is_open && rocload_binary_next_export(&opened, &symbol)) {
        rocload_export_kind kind = rocload_binary_export_kind(&opened, &symbol);
        const char *name = format_string(symbol.is_cut ? "%.80s..." : "%s", symbol.name);

        if (kind != ROCLOAD_EXPORTS_NOTHING)
            PUSH(exports, ((struct exported){name, kind}));
    }
    if (is_open)
        rocload_os_close(&file);
    if (!is_open || opened.image.failed)
        error_at(NOWHERE, "the exports of %s cannot be read; install it again", binary->path);
    return exports;
}

const rocload_language *read_language(const struct binary *binary)
{
    const rocload_language *language;
    rocload_os_file file;
    rocload_binary opened;

    if (!reopen_binary(binary, &file, &opened))
        return NULL;
    language = rocload_language_of_file(&opened);
    rocload_os_close(&file);
    return language;
}

static struct binary *first_twin(struct binary *binary)
{
    while (binary->twin)
        binary = binary->twin;
    return binary;
}

bool same_bytes(struct binary *a, struct binary *b)
{
    a = first_twin(a);
    b = first_twin(b);
    if (a != b && files_are_equal(a->path, b->path))
        b->twin = a;
    return first_twin(b) == a;
}
