#include "commands.h"

#include "emit.h"

static bool has_library_on(const struct manifest *manifest, enum platform platform)
{
    FOR_EACH (struct library *, library, manifest->libraries)
        if (library_is_on(library, platform))
            return true;
    return false;
}

static void print_piece(struct buffer *piece)
{
    fwrite(piece->text, 1, piece->length, stdout);
}

static int run_graph(const struct arguments *arguments)
{
    enum platform platform = one_platform(arguments);
    int format = flag_choice(arguments, FLAG_DRAWING);
    struct input input = {0};
    struct buffer out = {.drain = print_piece};
    number_vector names;

    if (!read_input(&input, arguments->operands.items[0], ONLY(platform), NULL))
        return EXIT_INPUT;
    names = named_nodes(input.manifest, arguments);
    if (error_count() > 0)
        return EXIT_INPUT;
    if (!has_library_on(input.manifest, platform))
        warn_at(NOWHERE, "the manifest has no %s library; try --platform %s",
                platform_words[platform].name, platform_words[!platform].name);
    emit_drawing(input.graphs[platform], names, format < 0 ? DRAW_TREE : (enum drawing)format,
                 &out);
    buffer_drain(&out);
    return EXIT_OK;
}

const struct command graph_command = {
    .name = "graph",
    .operands = "MANIFEST [NAME...]",
    .required_operands = 1,
    .flags = HAS(FLAG_PLATFORM) | HAS(FLAG_DRAWING),
    .summary = "Draw the graph, with the kind of each edge",
    .example = "rocm-6.3.3.json hiprtc --format dot | dot -Tsvg > hiprtc.svg",
    .run = run_graph,
};
