/* From a manifest to its graphs and tables. */
#include "commands.h"

#include "cycles.h"
#include "linking.h"
#include "manifest.h"
#include "portable.h"

bool build_graphs(struct input *input, unsigned platforms, bool warn)
{
    size_t errors = error_count();

    FOR_PLATFORMS (platform, platforms) {
        struct graph *graph = graph_build(input->manifest, platform);

        if (warn)
            warn_of_import_cycles(graph);
        if (error_count() > errors) /* the other platform would most likely repeat them */
            break;
        input->graphs[platform] = graph;
    }
    return error_count() == 0;
}

bool read_input(struct input *input, const char *path, unsigned platforms,
                const struct scan_options *rescan)
{
    input->manifest = manifest_read(path);
    if (!input->manifest)
        return false;
    for (size_t i = 0; rescan && i < rescan->consumers.count; i++)
        manifest_expect_list(input->manifest, rescan->consumers.items[i].list);
    warn_of_package_typos(input->manifest);
    manifest_link(input->manifest, rescan != NULL);
    return build_graphs(input, platforms, !rescan);
}

bool build_tables(struct input *input, const struct arguments *arguments, unsigned platforms,
                  const number_vector *wanted)
{
    bool is_portable = flag_value(arguments, FLAG_PORTABLE);

    if (is_portable) {
        manifest_check_portable(input->manifest);
    } else {
        manifest_require_files(input->manifest, platforms);
        warn_of_lost_roots(input->manifest);
    }
    FOR_PLATFORMS (platform, platforms)
        if (error_count() == 0)
            input->tables[platform] = is_portable
                                          ? portable_table_build(input->manifest, platform, wanted)
                                          : table_build(input->graphs[platform], wanted);
    return error_count() == 0;
}

number_vector named_nodes(const struct manifest *manifest, const struct arguments *arguments)
{
    number_vector nodes = {0};

    for (size_t i = 1; i < arguments->operands.count; i++) {
        const struct library *library = manifest_find(manifest, arguments->operands.items[i]);

        if (library)
            PUSH(nodes, (unsigned)library->index);
        if (library && !library_is_on(library, one_platform(arguments)))
            warn_at(NOWHERE, "\"%s\" is not on %s, so it is skipped", library->name,
                    platform_words[one_platform(arguments)].name);
    }
    return nodes;
}

void check_family(const rocload_table *table, number_vector nodes, const char *root,
                  const char *family)
{
    struct map folders = {0};

    for (size_t i = 0; *family && i < nodes.count; i++) {
        rocload_error error;
        step_vector steps = table_resolve(table, nodes.items[i], root, family, &error);

        for (size_t j = 0; j < steps.count; j++)
            if (steps.items[j].path && map_add(&folders, steps.items[j].folder))
                warn_of_other_family(steps.items[j].folder, family);
    }
}

static const rocload_table *current_table;

void use_table(const rocload_table *table)
{
    current_table = table;
}

/* In a user's program, the generated table defines this. */
const rocload_table *rocload_get_table(void)
{
    return current_table;
}
