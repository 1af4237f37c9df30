#include "template.h"

#include "diag.h"
#include "files.h"

#include <string.h>

struct field {
    const char *key;
    const struct field *next;
    enum { FIELD_TEXT, FIELD_CODE, FIELD_FLAG, FIELD_LIST } kind;
    unsigned count; /* how many times its section is rendered */
    union {
        const char *text;
        const struct scope **items;
    } as;
};

static void add_field(struct scope *scope, struct field field)
{
    field.next = scope->fields;
    scope->fields = NEW(struct field);
    *scope->fields = field;
}

void scope_text(struct scope *scope, const char *key, const char *text)
{
    add_field(scope, (struct field){
                         .key = key, .kind = FIELD_TEXT, .count = text != NULL, .as.text = text});
}

void scope_code(struct scope *scope, const char *key, const char *code)
{
    add_field(scope, (struct field){
                         .key = key, .kind = FIELD_CODE, .count = code != NULL, .as.text = code});
}

void scope_flag(struct scope *scope, const char *key, bool flag)
{
    add_field(scope, (struct field){.key = key, .kind = FIELD_FLAG, .count = flag});
}

void scope_list(struct scope *scope, const char *key, scope_vector items)
{
    add_field(scope, (struct field){.key = key,
                                    .kind = FIELD_LIST,
                                    .count = (unsigned)items.count,
                                    .as.items = items.items});
}

struct scope *add_scope(scope_vector *items)
{
    struct scope *scope = NEW(struct scope);

    PUSH(*items, scope);
    return scope;
}

/* A run of literal text, and the tag that follows it. */
struct piece {
    const char *literal;
    size_t literal_length;
    char kind; /* one of "#^/!", 'v' for a value, or 0 at the end of the template */
    const char *key;
    size_t end; /* a section's closing piece */
};

struct template
{
    const char *name, *text;
    VECTOR(struct piece) pieces;
    rocload_escaper *escape;
    struct buffer *out;
};

static bool fail(const struct template *template, const struct piece *piece, const char *fault)
{
    unsigned line = 1;

    for (const char *c = template->text; c < piece->literal + piece->literal_length; c++)
        line += *c == '\n';
    error_at((struct location){template->name, line, 1}, "{{%s}} %s", piece->key, fault);
    return false;
}

/* Reads one piece from `at`, and returns where the next begins; NULL if its tag is not closed. */
static const char *read_piece(const char *text, const char *at, struct piece *piece)
{
    const char *open = strstr(at, "{{");
    const char *close;
    const char *line_start;

    piece->literal = at;
    piece->literal_length = open ? (size_t)(open - at) : strlen(at);
    if (!open)
        return at + piece->literal_length;
    for (; open[2] == '{'; open++) /* C's brace before a tag */
        piece->literal_length++;
    close = strstr(open, "}}");
    piece->key = "";
    if (!close)
        return NULL;
    piece->kind = (char)(strchr("#^/!", open[2]) ? open[2] : 'v');
    line_start = open;
    open += piece->kind == 'v' ? 2 : 3;
    piece->key = arena_copy(open, (size_t)(close - open));

    /* A tag that writes nothing and is alone on its line takes the line with it. */
    while (line_start > at && line_start[-1] == ' ')
        line_start--;
    if (piece->kind == 'v' || close[2] != '\n' || (line_start > text && line_start[-1] != '\n'))
        return close + 2;
    piece->literal_length = (size_t)(line_start - at);
    return close + 3;
}

static bool parse(struct template *template)
{
    VECTOR(size_t) open = {0};

    for (const char *at = template->text;;) {
        struct piece piece = {0};
        struct piece *section =
            open.count ? &template->pieces.items[open.items[open.count - 1]] : NULL;

        at = read_piece(template->text, at, &piece);
        if (!at)
            return fail(template, &piece, "has no closing braces");
        if (piece.kind == 0 && section)
            return fail(template, section, "opens a section that is never closed");
        if (piece.kind == '/') {
            if (!section || strcmp(section->key, piece.key) != 0)
                return fail(template, &piece, "closes a section that is not open");
            section->end = template->pieces.count;
            open.count--;
        }
        if (piece.kind == '#' || piece.kind == '^')
            PUSH(open, template->pieces.count);
        PUSH(template->pieces, piece);
        if (piece.kind == 0)
            return true;
    }
}

struct frame {
    const struct scope *scope;
    const struct frame *outer;
    bool last;
};

static const struct field *look_up(const struct frame *frame, const char *key)
{
    static const struct field flags[] = {{.kind = FIELD_FLAG}, {.kind = FIELD_FLAG, .count = 1}};

    if (strcmp(key, "last") == 0)
        return &flags[frame->last];
    for (; frame; frame = frame->outer)
        for (const struct scope *scope = frame->scope; scope; scope = scope->base)
            for (const struct field *field = scope->fields; field; field = field->next)
                if (strcmp(field->key, key) == 0)
                    return field;
    return NULL;
}

static bool render(const struct template *template, size_t first, const struct frame *frame);

static bool render_section(const struct template *template, size_t first, const struct field *field,
                           const struct frame *frame)
{
    if (field->kind != FIELD_LIST)
        return field->count == 0 || render(template, first, frame);
    for (unsigned i = 0; i < field->count; i++)
        if (!render(template, first,
                    &(struct frame){field->as.items[i], frame, i + 1 == field->count}))
            return false;
    return true;
}

/* Renders from piece `first` to the end of its section. */
static bool render(const struct template *template, size_t first, const struct frame *frame)
{
    for (size_t i = first;; i++) {
        const struct piece *piece = &template->pieces.items[i];
        const struct field *field;

        buffer_append(template->out, piece->literal, piece->literal_length);
        if (piece->kind == 0 || piece->kind == '/')
            return true;
        if (piece->kind == '!')
            continue;
        field = look_up(frame, piece->key);
        if (!field)
            return fail(template, piece, "is not a known name");
        if (piece->kind != 'v') {
            if (piece->kind == '#' ? !render_section(template, i + 1, field, frame)
                                   : field->count == 0 && !render(template, i + 1, frame))
                return false;
            i = piece->end;
        } else if (field->kind == FIELD_CODE && field->as.text) {
            buffer_add(template->out, field->as.text);
        } else if (field->kind == FIELD_TEXT && field->as.text) {
            buffer_add_escaped(template->out, field->as.text, template->escape);
        } else {
            return fail(template, piece, "has no text");
        }
    }
}

bool template_render(const char *name, const char *text, const struct scope *scope,
                     rocload_escaper *escape, struct buffer *out)
{
    struct template template = {.name = name, .text = text, .escape = escape, .out = out};

    return parse(&template) && render(&template, 0, &(struct frame){scope, NULL, false});
}

bool render_embedded(const char *name, const struct scope *scope, rocload_escaper *escape,
                     struct buffer *out)
{
    const char *path = join_path("templates", name);
    const char *text = embedded_text(path);

    return text && template_render(path, text, scope, escape, out);
}

const char *escape_c(const char *text, char *out)
{
    /* "??" starts a trigraph; a slash beside a star opens or closes a comment. */
    if (*text < ' ' || *text > '~' || (text[0] == '?' && text[1] == '?') ||
        (text[0] == '*' && text[1] == '/') || (text[0] == '/' && text[1] == '*'))
        return ESCAPE_BYTE(text, out, "\\%03o");
    if (*text == '"' || *text == '\\')
        return ESCAPE_BYTE(text, out, "\\%c");
    return rocload_escape_nothing(text, out);
}
