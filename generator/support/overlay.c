#include "overlay.h"

#include "diag.h"
#include "files.h"
#include "system.h"

#include <string.h>

/* The os layer is compiled with its own under these names. */
rocload_os_kind rocload_real_stat(const char *path, uintptr_t *identity);
int rocload_real_resolve(const char *path, char *resolved);
int rocload_real_list(const char *folder, rocload_os_visitor *visit, void *context);
const char *rocload_real_open(const char *path, rocload_os_file *file);

/* A place in the union, with no link on the way to it. */
struct node {
    const char *inside;    /* its path from the top, or "." */
    string_vector sources; /* the real paths that exist */
    const char *folder;    /* the mounted one that has the first */
    const char *link;      /* what the first holds, if that is a link */
};

static string_vector mounted;
static struct map nodes;

/* Returns false if it is there already. */
static bool is_new_root(string_vector known, const char *path)
{
    FOR_EACH (const char *, other, known) {
        if (strcmp(path, other) == 0)
            return false;
        if (path_inside(path, other) || path_inside(other, path))
            error_at(NOWHERE, "one of the roots %s and %s lies in the other; leave one out", other,
                     path);
    }
    return true;
}

bool require_root(const char *root)
{
    rocload_os_kind kind = rocload_os_probe(root);

    if (kind != ROCLOAD_OS_FOLDER)
        error_at(NOWHERE, "the root \"%s\" is not a folder%s", root,
                 kind == ROCLOAD_OS_FILE ? "; if it is a wheel or another archive, unpack it" : "");
    return kind == ROCLOAD_OS_FOLDER;
}

string_vector distinct_roots(string_vector roots, string_vector *real)
{
    string_vector given = {0};

    FOR_EACH (const char *, root, roots) {
        if (require_root(root) && is_new_root(*real, real_path(root))) {
            PUSH(given, root);
            PUSH(*real, real_path(root));
        }
    }
    return given;
}

void overlay_mount(string_vector folders)
{
    mounted = folders.count > 1 ? folders : (string_vector){0};
    nodes = (struct map){0};
}

static const struct node *node_at(const char *inside)
{
    struct node *node = map_get(&nodes, inside);

    if (node)
        return node;
    *map_at(&nodes, inside) = node = NEW(struct node);
    node->inside = inside;
    for (size_t i = 0; i < mounted.count; i++) {
        const char *path = join_path(mounted.items[i], inside);
        const char *link = system_read_link(path);

        if (!link && rocload_real_stat(path, &(uintptr_t){0}) == ROCLOAD_OS_ABSENT)
            continue;
        if (node->sources.count == 0) {
            node->folder = mounted.items[i];
            node->link = link;
        } else if (strcmp(link ? link : "", node->link ? node->link : "") != 0) {
            error_at(NOWHERE,
                     "%s and %s are for one place, but are not the same link; leave one out",
                     node->sources.items[0], path);
        }
        PUSH(node->sources, path);
    }
    return node;
}

/* The rest of a path after one of the mounted folders, or NULL. */
static const char *inside_mounted(const char *path)
{
    const char *rest = NULL;

    for (size_t i = 0; !rest && i < mounted.count; i++)
        rest = path_inside(portable_path(path), mounted.items[i]);
    return rest;
}

/* Follows a path a component at a time, since a link or a ".." may lead into another folder's
 * files. Changes it to a real path, unless it is one, and returns its node; NULL if it ends outside
 * or nowhere. */
static const struct node *follow(const char **path)
{
    const char *rest = inside_mounted(*path);
    const struct node *node = rest ? node_at(".") : NULL;
    const char *left = node ? node->folder : NULL; /* the folder that a ".." from the top leaves */

    for (int links = 0; node && *rest && links <= MOST_LINKS;) {
        const char *from_here = rest;
        const char *name = take_component(&rest);
        bool is_up = strcmp(name, "..") == 0;
        const struct node *next;

        if (is_up && strcmp(node->inside, ".") == 0) {
            *path = join_path(left, from_here);
            return NULL;
        }
        next =
            node_at(is_up ? portable_path(folder_of(node->inside)) : join_path(node->inside, name));
        if (!is_up && next->folder)
            left = next->folder;
        if (!next->link) {
            node = next->sources.count ? next : NULL;
            continue;
        }
        links++;
        rest = *rest ? join_path(next->link, rest) : next->link;
        if (rest[0] == '/') {
            *path = rest;
            rest = inside_mounted(rest);
            node = rest ? node_at(".") : NULL;
        }
    }
    if (!node || *rest || node->sources.count == 0)
        return NULL;
    FOR_EACH (const char *, source, node->sources)
        if (strcmp(*path, source) == 0)
            return node;
    *path = node->sources.items[0];
    return node;
}

string_vector overlay_sources(const char *path)
{
    const char *folder = mounted.count ? folder_of(path) : path;
    const struct node *parent = follow(&folder);
    string_vector sources = {0};

    if (parent)
        sources = node_at(join_path(parent->inside, rocload_path_name(path)))->sources;
    else if (inside_mounted(path) && !*inside_mounted(path))
        sources = mounted;
    if (sources.count == 0)
        PUSH(sources, path);
    return sources;
}

const char *overlay_source(const char *path)
{
    return mounted.count ? overlay_sources(path).items[0] : path;
}

rocload_os_kind rocload_os_stat(const char *path, uintptr_t *identity)
{
    follow(&path);
    return rocload_real_stat(path, identity);
}

const char *rocload_os_open(const char *path, rocload_os_file *file)
{
    follow(&path);
    return rocload_real_open(path, file);
}

int rocload_os_resolve(const char *path, char *resolved)
{
    const struct node *node = follow(&path);

    if (!node)
        return rocload_real_resolve(path, resolved);
    return rocload_real_resolve(mounted.items[0], resolved) > 0 &&
                   rocload_path_join(resolved, resolved, node->inside)
               ? 1
               : -1;
}

struct merged_listing {
    const struct node *folder;
    rocload_os_visitor *visit;
    void *context;
    struct map seen;
};

static void visit_once(void *context, const char *name, rocload_os_kind kind)
{
    struct merged_listing *listing = context;

    if (map_add(&listing->seen, arena_string(name)))
        listing->visit(listing->context, name, kind);
    else if (kind == ROCLOAD_OS_FOLDER) /* which reports a link that would hide it */
        node_at(join_path(listing->folder->inside, arena_string(name)));
}

int rocload_os_list(const char *folder, rocload_os_visitor *visit, void *context)
{
    const struct node *node = follow(&folder);
    struct merged_listing listing = {node, visit, context, {.ignore_case = ROCLOAD_OS_WINDOWS}};
    int is_whole = 1;

    if (!node)
        return rocload_real_list(folder, visit, context);
    FOR_EACH (const char *, source, node->sources)
        is_whole &= rocload_real_list(source, visit_once, &listing);
    return is_whole;
}
