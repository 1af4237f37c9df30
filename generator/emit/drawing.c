#include "emit.h"

/* An arrow is an edge_kind, or one of these. */
enum { ARROW_MEMBER = EDGE_KINDS, ARROW_NONE, ARROW_COUNT };

/* A dense graph has far more edges than nodes, so the edges to one node share their scopes. */
struct node_views {
    const struct scope *as_target[ARROW_COUNT][2][2]; /* by arrow, `optional` and `folded` */
};

struct sketch {
    const struct graph *graph;
    struct node_views *views;
    bool *shown;
    scope_vector lines;
};

static struct scope *view_node(const struct graph *graph, unsigned number)
{
    const struct library *library = graph_library(graph, number);
    struct scope *scope = NEW(struct scope);

    scope_code(scope, "number", format_string("%u", number));
    scope_text(scope, "name", library->name);
    scope_text(scope, "file", library->file[graph->platform]);
    scope_text(scope, "package", library->package ? library->package->name : NULL);
    scope_flag(scope, "list", library->is_list);
    return scope;
}

/* `edge` is NULL at the top of a tree. */
static const struct scope *view_edge(const struct sketch *sketch, unsigned from,
                                     const struct edge *edge, bool folded)
{
    const struct graph *graph = sketch->graph;
    unsigned to = edge ? edge->to : from;
    int arrow = !edge                                 ? ARROW_NONE
                : graph_library(graph, from)->is_list ? ARROW_MEMBER
                                                      : (int)edge->kind;
    bool optional = (edge && edge->optional) || graph_library(graph, to)->optional == YES;
    const struct scope **shared = &sketch->views[to].as_target[arrow][optional][folded];

    if (!*shared) {
        struct scope *scope = view_node(graph, to);

        scope_flag(scope, "imports", arrow == EDGE_IMPORT);
        scope_flag(scope, "dependency", arrow == EDGE_DEPENDENCY);
        scope_flag(scope, "opens", arrow == EDGE_OPEN);
        scope_flag(scope, "member", arrow == ARROW_MEMBER);
        scope_flag(scope, "optional", optional);
        scope_flag(scope, "folded", folded);
        *shared = scope;
    }
    return *shared;
}

/* The terminal tree */

struct branch {
    unsigned node;
    size_t next_edge;
    const char *indent;
};

/* Returns whether the line's own edges should follow it. */
static bool add_line(struct sketch *sketch, unsigned from, const struct edge *edge,
                     const char *indent, const char *twig)
{
    unsigned to = edge ? edge->to : from;
    struct scope *line = add_scope(&sketch->lines);
    bool repeated = sketch->shown[to];

    line->base =
        view_edge(sketch, from, edge, repeated && sketch->graph->nodes[to].edges.count > 0);
    scope_code(line, "indent", indent);
    scope_code(line, "twig", twig);
    sketch->shown[to] = true;
    return !repeated;
}

static void add_tree(struct sketch *sketch, unsigned top)
{
    enum { DEEPEST_INDENT = 32 }; /* or a long chain's output would grow with its square */
    VECTOR(struct branch) path = {0};

    if (add_line(sketch, top, NULL, "", ""))
        PUSH(path, ((struct branch){top, 0, ""}));
    while (path.count > 0) {
        struct branch branch = path.items[path.count - 1];
        edge_vector edges = sketch->graph->nodes[branch.node].edges;
        size_t i = path.items[path.count - 1].next_edge++;
        bool last = i + 1 == edges.count;

        if (i == edges.count) {
            path.count--;
        } else if (add_line(sketch, branch.node, &edges.items[i], branch.indent,
                            last ? "└── " : "├── ")) {
            if (path.count < DEEPEST_INDENT)
                branch.indent = format_string("%s%s", branch.indent, last ? "    " : "│   ");
            PUSH(path, ((struct branch){edges.items[i].to, 0, branch.indent}));
        }
    }
}

/* With no starts, the tops are what nothing needs, and then whatever a cycle has hidden. */
static void view_trees(struct scope *scope, struct sketch *sketch, number_vector starts,
                       const bool *drawn)
{
    const struct graph *graph = sketch->graph;
    bool *needed = NEW_ARRAY(bool, graph->count);

    FOR_EACH (unsigned, start, starts)
        if (drawn[start])
            add_tree(sketch, start);
    for (unsigned i = 0; i < graph->count; i++)
        FOR_EACH (struct edge, edge, graph->nodes[i].edges)
            needed[edge.to] = true;
    for (int round = 0; round < 2; round++)
        for (unsigned i = 0; i < graph->count; i++)
            if (drawn[i] && !sketch->shown[i] && (round == 1 || !needed[i]))
                add_tree(sketch, i);
    scope_list(scope, "lines", sketch->lines);
}

/* DOT and Mermaid */

/* For a double-quoted label. */
static const char *escape_dot(const char *text, char *out)
{
    if (*text == '"' || *text == '\\')
        return ESCAPE_BYTE(text, out, "\\%c");
    if (*text == '&') /* Graphviz expands entities in any label */
        return ESCAPE_BYTE(text, out, "&#%d;");
    return rocload_escape_terminal(text, out);
}

/* Labels are HTML and Markdown at once, so only the punctuation of file names is trusted. */
static const char *escape_mermaid(const char *text, char *out)
{
    if (strchr("!\"#$%&'()*,/:;<=>?@[\\]^`{|}~", *text))
        return ESCAPE_BYTE(text, out, "#%d;");
    return rocload_escape_terminal(text, out);
}

static void view_groups(struct scope *scope, const struct sketch *sketch, const bool *drawn)
{
    const struct graph *graph = sketch->graph;
    size_t loose = graph->manifest->packages.count; /* the group of what has no package */
    scope_vector *members = NEW_ARRAY(scope_vector, loose + 1);
    scope_vector groups = {0};
    scope_vector sources = {0};

    for (unsigned i = 0; i < graph->count; i++) {
        const struct package *package = graph_library(graph, i)->package;
        scope_vector edges = {0};
        struct scope *source;

        if (!drawn[i])
            continue;
        PUSH(members[package ? package->index : loose], view_node(graph, i));
        FOR_EACH_ADDRESS (const struct edge *, edge, graph->nodes[i].edges)
            PUSH(edges, view_edge(sketch, i, edge, false));
        source = add_scope(&sources);
        scope_code(source, "from", format_string("%u", i));
        scope_list(source, "edges", edges);
    }
    for (size_t i = 0; i <= loose; i++) {
        struct scope *group = NEW(struct scope);

        scope_code(group, "group", format_string("%lu", (unsigned long)groups.count));
        scope_text(group, "package", i < loose ? graph->manifest->packages.items[i]->name : NULL);
        scope_list(group, "nodes", members[i]);
        if (members[i].count)
            PUSH(groups, group);
    }
    scope_list(scope, "groups", groups);
    scope_list(scope, "sources", sources);
}

void emit_drawing(struct graph *graph, number_vector starts, enum drawing drawing,
                  struct buffer *out)
{
    static const struct {
        const char *template;
        rocload_escaper *escape;
    } forms[] = {[DRAW_TREE] = {"graph.txt.in", rocload_escape_terminal},
                 [DRAW_DOT] = {"graph.dot.in", escape_dot},
                 [DRAW_MERMAID] = {"graph.mmd.in", escape_mermaid}};
    bool *drawn = NEW_ARRAY(bool, graph->count);
    struct scope scope = {0};
    struct sketch sketch = {
        graph, NEW_ARRAY(struct node_views, graph->count), NEW_ARRAY(bool, graph->count), {0}};

    graph_closure(graph, starts);
    for (unsigned i = 0; i < graph->count; i++)
        drawn[i] = graph->has[i] && (!starts.count || graph->nodes[i].seen == graph->walk);
    if (drawing == DRAW_TREE)
        view_trees(&scope, &sketch, starts, drawn);
    else
        view_groups(&scope, &sketch, drawn);
    render_embedded(forms[drawing].template, &scope, forms[drawing].escape, out);
}
