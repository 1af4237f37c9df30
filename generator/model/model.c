#include "model.h"

#include "buffer.h"
#include "escape.h"
#include "names.h"
#include "text.h"

#include <string.h>

const struct platform_words platform_words[PLATFORM_COUNT] = {
    {"linux", "soname", LINUX_DIRECTORY}, {"windows", "dllname", WINDOWS_DIRECTORY}};
const char not_on_platform[] = "";

struct package *manifest_package(struct manifest *manifest, const char *name)
{
    void **slot = map_at(&manifest->packages_by_name, name);

    if (!*slot) {
        struct package *package = NEW(struct package);

        package->name = name;
        package->index = manifest->packages.count;
        PUSH(manifest->packages, package);
        *slot = package;
    }
    return *slot;
}

struct library *new_list(const char *name)
{
    struct library *list = NEW(struct library);

    *list = (struct library){.name = name, .is_list = true};
    return list;
}

bool library_has_file(const struct library *library, enum platform platform)
{
    return library->file[platform] && library->file[platform][0];
}

bool library_has_any_file(const struct library *library)
{
    return library_has_file(library, PLATFORM_LINUX) || library_has_file(library, PLATFORM_WINDOWS);
}

bool library_has_pattern(const struct library *library, enum platform platform)
{
    return library->file[platform] && strchr(library->file[platform], '*');
}

bool library_has_exact_file(const struct library *library, enum platform platform)
{
    return library_has_file(library, platform) && !library_has_pattern(library, platform);
}

bool library_has_alias(const struct library *library, const char *name)
{
    return matches_any(library->aliases, PLATFORM_LINUX, name);
}

bool matches_one_of(const char *const *patterns, size_t count, const char *name, bool ignore_case)
{
    for (size_t i = 0; i < count; i++)
        if (rocload_match(patterns[i], name, ignore_case))
            return true;
    return false;
}

bool matches_any(string_vector patterns, enum platform platform, const char *file)
{
    return matches_one_of(patterns.items, patterns.count, file, platform == PLATFORM_WINDOWS);
}

const char *fill_stars(const char *pattern, const char *filling)
{
    struct buffer name = {0};

    for (const char *star; (star = strchr(pattern, '*')) != NULL; pattern = star + 1)
        buffer_format(&name, "%.*s%s", (int)(star - pattern), pattern, filling);
    buffer_add(&name, pattern);
    return name.text;
}

string_vector library_accepted(const struct library *library, enum platform platform)
{
    rocload_format other = platform == PLATFORM_WINDOWS ? ROCLOAD_ELF : ROCLOAD_PE;
    string_vector names = {0};

    FOR_EACH (const char *, name, library->accept)
        if (rocload_format_of_name(fill_stars(name, "")) != other)
            PUSH(names, name);
    return names;
}

bool library_is_on(const struct library *library, enum platform platform)
{
    if (library->file[platform])
        return library->file[platform][0] != '\0';
    return library->accept.count ? library_accepted(library, platform).count > 0
                                 : !library_has_any_file(library);
}

string_vector library_references(const struct library *library, enum edge_kind kind,
                                 enum platform platform)
{
    string_vector names = {0};
    size_t kept = 0;

    FOR_EACH_ADDRESS (const struct reference *, reference, library->references)
        if (reference->kind == kind && (reference->platforms & ONLY(platform)))
            PUSH(names, reference->name);
    SORT(names, compare_strings);
    FOR_EACH (const char *, name, names)
        if (kept == 0 || strcmp(names.items[kept - 1], name) != 0)
            names.items[kept++] = name;
    names.count = kept;
    return names;
}

int compare_libraries(const void *a, const void *b)
{
    return strcmp((*(struct library *const *)a)->name, (*(struct library *const *)b)->name);
}

/* Names */

static size_t space_length(const char *text, size_t length, bool at_end)
{
    static const char *const spaces[] = {" ",        "\t",           "\r",          "\n",
                                         "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf"};

    for (size_t i = 0; i < ROCLOAD_COUNT(spaces); i++) {
        size_t size = strlen(spaces[i]);

        if (size <= length && memcmp(text + (at_end ? length - size : 0), spaces[i], size) == 0)
            return size;
    }
    return 0;
}

char *trim_name(const char *text, size_t *length)
{
    size_t size;

    while ((size = space_length(text, *length, true)) != 0)
        *length -= size;
    /* Only a space is trimmed in front: "\temp" is a path with a forgotten backslash. */
    while (*text != '\t' && *text != '\r' && *text != '\n' &&
           (size = space_length(text, *length, false)) != 0) {
        text += size;
        *length -= size;
    }
    return (char *)text;
}

bool is_printable(const char *text)
{
    uint32_t code;

    for (size_t length; *text; text += length)
        if ((length = rocload_decode(text, &code)) == 0 || rocload_is_control(code))
            return false;
    return true;
}

bool leaves_folder(const char *component)
{
    return component[strspn(component, ". ")] == '\0' || component[1] == ':';
}

bool is_plain_name(const char *name)
{
    size_t length = strlen(name);

    trim_name(name, &length);
    return !name[length] && is_printable(name) && !strpbrk(name, "/\\*") && !leaves_folder(name);
}

bool is_identifier(const char *text)
{
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

    return *text && !text[strspn(text, allowed)] && !(*text >= '0' && *text <= '9');
}
