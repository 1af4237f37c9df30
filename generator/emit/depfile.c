#include "emit.h"

#include "files.h"

#include <string.h>

static const char *escape_make(const char *text, char *out)
{
    if (*text == '$')
        return ESCAPE_BYTE(text, out, "$%c");
    /* A drive's colon needs no escape, and not every reader accepts one there. */
    if (strchr(" \t#", *text) || (*text == ':' && text[1] != '/'))
        return ESCAPE_BYTE(text, out, "\\%c");
    return rocload_escape_nothing(text, out);
}

/* The command whose target this is; or else its last component. */
static const char *command_for(const char *target)
{
    if (rocload_match("*_table.c", target, 0) || rocload_match("*__init__.py", target, 0))
        return "generate command";
    if (rocload_match("*_stubs.c", target, 0))
        return "stubs command";
    return rocload_match("*.json", target, 0) ? "scan command" : rocload_path_name(target);
}

/* All before the colon of its first line. */
static const char *target_of_rule(const char *text)
{
    const char *line = arena_copy(text, strcspn(text, "\n"));
    const char *colon = strrchr(line, ':');

    return arena_copy(line, colon ? (size_t)(colon - line) : 0);
}

/* Whether this is all that follows the target, in a rule as the template writes it. */
static bool is_list_of_inputs(const char *rest)
{
    static const char next_input[] = " \\\n  ";

    if (*rest++ != ':')
        return false;
    while (strncmp(rest, next_input, strlen(next_input)) == 0) {
        rest = strchr(rest + strlen(next_input), '\n');
        if (!rest)
            return false;
        rest -= rest[1] ? strlen(" \\") : 0;
    }
    return strcmp(rest, "\n") == 0;
}

/* Not every reader allows a comment in a depfile, so only its form can show who wrote it. */
static const char *test_depfile(const void *rule, const char *path)
{
    enum { LARGEST = 64 << 20 };
    const char *text = read_lines(path, LARGEST);
    const char *target = target_of_rule(text);

    if (is_list_of_inputs(text + strlen(target)) &&
        strcmp(command_for(target), command_for(target_of_rule(rule))) == 0)
        return NULL;
    return "it is not a depfile of this command; choose another path";
}

/* Make and Ninja share no escape for any of the characters that are `misread`. */
static void add_path(struct scope *scope, const char *key, const char *path, const char *misread)
{
    const char *found = strpbrk(path, misread);

    if (strpbrk(path, "\r\n"))
        error_at(NOWHERE, "a depfile cannot name %s, which has a line break in it", path);
    else if (found)
        error_at(NOWHERE,
                 "Make would misread the \"%c\" of %s in a depfile; use a path without it, or pass "
                 "--not-for-make if Ninja or CMake will read it",
                 *found, path);
    scope_text(scope, key, portable_path(path));
}

/* To Make, an = in the target or in the first input makes the rule an assignment. */
static void put_plain_input_first(string_vector inputs)
{
    for (size_t i = 1; i < inputs.count && strchr(inputs.items[0], '='); i++) {
        const char *first = inputs.items[0];

        inputs.items[0] = inputs.items[i];
        inputs.items[i] = first;
    }
}

void emit_depfile(const char *path, const char *target, string_vector inputs, bool is_for_make,
                  output_vector *outputs)
{
    struct scope scope = {0};
    scope_vector items = {0};
    struct buffer text = {0};

    add_path(&scope, "target", target, is_for_make ? ";|=%" : "");
    put_plain_input_first(inputs);
    for (size_t i = 0; error_count() == 0 && i < inputs.count; i++)
        add_path(add_scope(&items), "path", inputs.items[i], !is_for_make ? "" : i ? ";|" : ";|=");
    scope_list(&scope, "inputs", items);
    render_embedded("depfile.in", &scope, escape_make, &text);
    PUSH(*outputs, ((struct output){path, text.text, NULL, test_depfile, text.text, false}));
}
