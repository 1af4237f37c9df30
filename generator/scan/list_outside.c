/* Libraries that are not the tree's to supply. */
#include "stages.h"

#include "files.h"

#include <string.h>

const char *last_component(const char *import)
{
    return strrchr(import, '/') ? strrchr(import, '/') + 1 : import;
}

bool is_system_library(const struct manifest *manifest, enum platform platform, const char *name)
{
    return matches_any(manifest->system, platform, name) ||
           rocload_is_system(format_of(platform), name);
}

bool is_prerequisite(const struct manifest *manifest, enum platform platform, const char *name)
{
    return matches_any(manifest->prerequisites, platform, name);
}

bool is_from_machine(const struct manifest *manifest, enum platform platform, const char *name)
{
    return is_prerequisite(manifest, platform, name) ||
           rocload_is_compiler_runtime(format_of(platform), name) || rocload_is_inbox_dll(name);
}

bool is_from_host(struct binary_reader *reader, const struct binary *importer, const char *file,
                  const char *name)
{
    const rocload_language *language = rocload_language_of_library(name);

    return language && language == read_language(reader, importer) &&
           !rocload_is_for_other_version(file, name);
}

bool is_provided_to_consumer(const struct manifest *manifest, enum platform platform,
                             const char *name)
{
    return is_from_machine(manifest, platform, name) || rocload_language_of_library(name);
}

static bool has_file(const char *folder, const char *rest, const char *name)
{
    return rocload_os_probe(join_path(format_string("%s%s", folder, rest), name)) ==
           ROCLOAD_OS_FILE;
}

bool is_shipped_with(const struct binary *binary, const char *name)
{
    static const char *const origins[] = {"$ORIGIN", "${ORIGIN}"};
    const char *folder = folder_of(binary->path);

    for (const char *path = binary->search_path; path && *path;) {
        const char *element = arena_copy(path, strcspn(path, ":"));

        for (size_t i = 0; i < ROCLOAD_COUNT(origins); i++)
            if (strncmp(element, origins[i], strlen(origins[i])) == 0 &&
                has_file(folder, element + strlen(origins[i]), name))
                return true;
        path += strlen(element) + (path[strlen(element)] == ':');
    }
    return has_file(folder, "", name);
}
