/* What a bundle has: which libraries, and all their files and folders. Links are followed, so that
 * each becomes a real file or folder in the place where it is looked for. */
#include "bundle.h"

#include "device.h"
#include "files.h"
#include "output.h"
#include "overlay.h"

#include <string.h>

const char *parent_of(const char *path)
{
    return portable_path(folder_of(path));
}

const char *place_under(const char *root, const char *path)
{
    const char *place = path_inside(portable_path(path), root);

    return place && *place ? place : ".";
}

/* Whether it is one of the bundle's own names, or lies in one. */
static bool is_reserved(const char *place)
{
    return rocload_match(".rocload-*", place, 1) || rocload_match(".rocload.lock*", place, 1);
}

bool is_valid_place(const char *place)
{
    if (strlen(place) >= ROCLOAD_PATH_MAX || is_reserved(place) ||
        strpbrk(place, ROCLOAD_OS_WINDOWS ? "\n\\:" : "\n"))
        return false;
    for (const char *part = place;; part++) {
        size_t length = strcspn(part, "/");

        if (leaves_folder(arena_copy(part, length)))
            return false;
        part += length;
        if (!*part)
            return true;
    }
}

/* The libraries. The runtime says where each one is. */

/* False only if the last part of `path` is for none of the request's GPUs. */
static bool is_for_gpus(const struct bundle_request *request, const char *path)
{
    FOR_EACH_ADDRESS (const rocload_target *, gpu, request->gpus)
        if (rocload_name_is_for(rocload_path_name(path), gpu))
            return true;
    return request->gpus.count == 0;
}

/* Another GPU's library is left out, with what only it needs, if a preload can do without it. */
static bool *reach_for_gpus(const struct bundle_request *request, const rocload_step *steps)
{
    const rocload_table *table = request->table;
    bool *is_reached = NEW_ARRAY(bool, table->count);
    number_vector waiting = {0};

    PUSH_ALL(waiting, request->names);
    while (waiting.count > 0) {
        unsigned number = waiting.items[--waiting.count];
        const rocload_library *library = &table->libraries[number];

        if (is_reached[number] || (library->file && !steps[number].path))
            continue;
        is_reached[number] = true;
        for (size_t i = 0; i < library->edge_count; i++) {
            const rocload_edge *edge = &library->edges[i];

            if (!(rocload_edge_flags(table, edge) & (ROCLOAD_IS_OPTIONAL | ROCLOAD_IS_OPENED)) ||
                is_for_gpus(request, table->libraries[edge->library].file))
                PUSH(waiting, edge->library);
        }
    }
    return is_reached;
}

static void list_libraries(struct bundle_request *request)
{
    number_vector order = graph_closure(request->graph, request->names);
    struct resolution found =
        table_resolve(request->table, request->names, request->root, request->family);
    const rocload_step *steps = found.by_node;
    const bool *is_reached = reach_for_gpus(request, steps);

    if (found.failures.count > 0)
        error_at(NOWHERE, "%s", found.failures.items[0]);
    for (size_t i = 0; found.failures.count == 0 && i < order.count; i++)
        if (is_reached[order.items[i]] && steps[order.items[i]].path)
            PUSH(request->libraries, steps[order.items[i]]);
}

/* The files and folders */

enum { MAX_ITEMS = 1000000 }; /* links between folders can multiply a small tree without end */

struct listing {
    const struct bundle_request *request;
    item_vector folders, data, libraries;
    struct map listed;  /* places that have an item */
    struct map visited; /* places that have been looked at as data */
    string_vector open; /* the real paths of the folders that are being listed, outermost first */
};

/* Only a link is resolved: that takes a system call for each part of a path, and data has many. */
static struct bundle_item item_at(const char *place, const char *path)
{
    struct bundle_item item = {.place = place, .source = overlay_source(path)};

    item.status = system_link_status(item.source);
    if (item.status.kind == ROCLOAD_OS_LINK) {
        item.source = system_final_path(overlay_source(real_path(path)));
        item.status = system_status(item.source);
    }
    return item;
}

/* Adds the folders above it too. */
static void add_item(struct listing *listing, struct bundle_item item)
{
    const char *parent = parent_of(item.place);

    if (strcmp(item.place, ".") == 0 || !map_add(&listing->listed, item.place))
        return;
    if (!is_valid_place(item.place)) {
        error_at(NOWHERE, "a bundle cannot have a file named \"%s\"", item.place);
        return;
    }
    if (strcmp(parent, ".") != 0 && !map_get(&listing->listed, parent)) {
        struct bundle_item folder = item_at(parent, join_path(listing->request->root, parent));

        folder.status.kind = ROCLOAD_OS_FOLDER; /* a companion's may be new in the bundle */
        add_item(listing, folder);
    }
    if (item.status.kind == ROCLOAD_OS_FOLDER)
        PUSH(listing->folders, item);
    else if (item.is_library)
        PUSH(listing->libraries, item);
    else
        PUSH(listing->data, item);
}

static void add_data(struct listing *listing, const char *place, const char *path);

/* The recursion ends where a path grows too long, or comes back to an open folder. */
static void add_folder(struct listing *listing, struct bundle_item folder, const char *path)
{
    const char *real = real_path(path);
    folder_listing entries = {0};
    const char *reason;

    FOR_EACH (const char *, outer, listing->open) {
        if (path_inside(outer, real)) {
            warn_at(NOWHERE, "%s is left out: it is a link to a folder that it lies in", path);
            return;
        }
    }
    add_item(listing, folder);
    reason = read_listing(real, &entries);
    if (reason)
        error_at(NOWHERE, "cannot read %s: %s", path, reason);
    PUSH(listing->open, real);
    for (size_t i = 0; i < entries.count && error_count() == 0; i++)
        add_data(listing, join_path(folder.place, entries.items[i].name),
                 join_path(real, entries.items[i].name));
    listing->open.count--;
}

static void add_for_any_gpu(struct listing *listing, const char *place, const char *path)
{
    struct bundle_item item;

    /* The source may itself be a bundle. */
    if (is_reserved(place) || !map_add(&listing->visited, place))
        return;
    item = item_at(place, path);
    if (listing->visited.count > MAX_ITEMS)
        error_at(NOWHERE, "with %s, the bundle has more than %d files", path, MAX_ITEMS);
    else if (item.status.kind == ROCLOAD_OS_FILE)
        add_item(listing, item);
    else if (item.status.kind == ROCLOAD_OS_FOLDER)
        add_folder(listing, item, path);
    else if (item.status.kind == ROCLOAD_OS_UNKNOWN)
        error_at(NOWHERE, "cannot read %s: %s", path, system_error());
    else
        warn_at(NOWHERE, "%s is left out: it is %s", path,
                item.status.kind == ROCLOAD_OS_ABSENT ? "a link to nothing" : "not a regular file");
}

static void add_data(struct listing *listing, const char *place, const char *path)
{
    if (is_for_gpus(listing->request, place))
        add_for_any_gpu(listing, place, path);
}

/* Returns whether anything is there. */
static bool add_if_present(struct listing *listing, const char *place)
{
    const char *path = join_path(listing->request->root, place);
    bool is_present = rocload_os_probe(path) != ROCLOAD_OS_ABSENT;

    if (is_present)
        add_data(listing, place, path);
    return is_present;
}

/* Goes from a place along a path that may hold "..". NULL if that leaves the bundle. */
static const char *follow_from(const char *place, const char *path)
{
    while (place && *path) {
        const char *part = take_component(&path);

        if (strcmp(part, "..") != 0)
            place = join_path(place, part);
        else
            place = strcmp(place, ".") == 0 ? NULL : parent_of(place);
    }
    return place;
}

struct companion_search {
    struct listing *listing;
    const rocload_step *step;
    const char *file;   /* the library's, by the path that its companions are found from */
    bool has_other_end; /* it is a link to another folder, which is searched next */
};

/* A companion keeps its path from the library, which through a link is not that from the root. */
static void add_companion(void *context, const char *path, int is_shared)
{
    const struct companion_search *search = context;
    const struct bundle_request *request = search->listing->request;
    const char *from_library = path_inside(portable_path(path), parent_of(search->file));
    const char *place = parent_of(place_under(request->root, search->step->path));

    if (!is_shared && !is_for_gpus(request, path))
        return;
    place = from_library ? follow_from(place, from_library) : NULL;
    /* A lost archive is an error, since without it a library has no kernels. */
    if (place)
        add_for_any_gpu(search->listing, place, portable_path(path));
    else if (from_library || !search->has_other_end)
        report(rocload_match("*.kpack", path, 0) ? SEVERITY_ERROR : SEVERITY_WARNING, NOWHERE,
               "%s is left out, though \"%s\" uses it: it would lie outside the bundle; scan and "
               "bundle from a root that holds both",
               real_path(path), search->step->library->name);
}

/* If the library is a link to another folder, they may lie beside either end. */
static void add_companions(struct listing *listing, const rocload_step *step)
{
    const char *real = real_path(step->path);
    bool has_other_end = !is_same_path(folder_of(real), folder_of(step->path));

    visit_companions(step->path, add_companion,
                     &(struct companion_search){listing, step, step->path, has_other_end});
    if (has_other_end)
        visit_companions(real, add_companion,
                         &(struct companion_search){listing, step, real, false});
}

/* rocBLAS imports hipBLASLt, and works on GPUs for which no release has any of its data. */
static bool may_lack_data(const struct bundle_request *request, const rocload_step *step)
{
    FOR_EACH (unsigned, name, request->names)
        if (step->library == &request->table->libraries[name])
            return false;
    return rocload_is_for_fewer_gpus(step->path);
}

static void add_data_of(struct listing *listing, const rocload_step *step)
{
    const char *root = listing->request->root;
    const char *package = place_under(root, step->folder);
    const char *tensile = find_absent_tensile(step->path, step->folder, step->library->data);

    if (tensile && find_absent_tensile(real_path(step->path), step->folder, step->library->data)) {
        report(may_lack_data(listing->request, step) ? SEVERITY_WARNING : SEVERITY_ERROR, NOWHERE,
               "\"%s\" cannot work without its Tensile folder, and there is no %s",
               step->library->name, tensile);
        return;
    }
    for (const rocload_data *data = step->library->data; data && data->key; data++) {
        const char *place = join_path(package, data->path);

        /* On Windows MIOpen's lie beside every other DLL, and are picked out as its companions. */
        if (rocload_find_data_rule(step->path, ROCLOAD_MIOPEN_DATABASES) &&
            is_same_path(join_path(root, place), folder_of(step->path)))
            continue;
        if (!add_if_present(listing, place) && is_for_gpus(listing->request, place))
            warn_at(NOWHERE, "the data \"%s\" of \"%s\" is left out: there is no %s", data->key,
                    step->library->name, join_path(root, place));
    }
    add_companions(listing, step);
    /* A scan of the bundle, or a portable table, reads the release from one of these. */
    add_if_present(listing, join_path(package, ".info/version"));
    add_if_present(listing, ".info/version");
}

static void add_library(struct listing *listing, const rocload_step *step)
{
    struct bundle_item item = item_at(place_under(listing->request->root, step->path), step->path);

    item.is_library = true;
    if (item.status.kind == ROCLOAD_OS_FILE)
        add_item(listing, item);
    else
        error_at(NOWHERE, "cannot read %s: %s", step->path,
                 item.status.kind == ROCLOAD_OS_UNKNOWN ? system_error() : "not a regular file");
}

void bundle_list(struct bundle_request *request)
{
    struct listing listing = {.request = request,
                              .listed.ignore_case = ROCLOAD_OS_WINDOWS,
                              .visited.ignore_case = ROCLOAD_OS_WINDOWS};

    list_libraries(request);
    FOR_EACH_ADDRESS (const rocload_step *, step, request->libraries)
        add_library(&listing, step);
    for (size_t i = 0; i < request->libraries.count && error_count() == 0; i++)
        add_data_of(&listing, &request->libraries.items[i]);
    request->contents = listing.folders;
    PUSH_ALL(request->contents, listing.data);
    PUSH_ALL(request->contents, listing.libraries);
}

/* Whether writing a bundle would change its source. Folders are told apart by their inodes, since a
 * bind mount or another letter case gives one folder two real paths. */

struct destination {
    const char *identity; /* NULL if it does not exist yet */
    struct map around;    /* the identities of it and of the folders above it */
};

static const char *identity_at(const char *path)
{
    struct file_status status = system_status(path);

    return status.kind == ROCLOAD_OS_FOLDER ? inode_identity(status.device, status.inode, path)
                                            : NULL;
}

/* NULL above the top. */
static const char *folder_above(const char *path)
{
    const char *folder = parent_of(path);

    return strcmp(folder, path) == 0 ? NULL : folder;
}

static struct destination find_destination(const char *out)
{
    const char *path = target_of(out);
    struct destination destination = {.identity = identity_at(system_final_path(path))};

    while (path && !identity_at(path))
        path = folder_above(path);
    for (path = path ? system_final_path(path) : NULL; path; path = folder_above(path))
        if (identity_at(path))
            map_add(&destination.around, identity_at(path));
    return destination;
}

static bool lies_within(const struct destination *destination, const char *folder)
{
    for (folder = system_final_path(folder); folder; folder = folder_above(folder))
        if (destination->identity && identity_at(folder) &&
            strcmp(identity_at(folder), destination->identity) == 0)
            return true;
    return false;
}

/* With several roots, a folder is in each of those that has it. */
static const char *find_overlap(const struct destination *destination, const char *folder)
{
    string_vector paths = overlay_sources(folder);

    FOR_EACH (const char *, path, paths) {
        const char *identity = identity_at(system_final_path(path));

        if ((identity && map_get(&destination->around, identity)) || lies_within(destination, path))
            return path;
    }
    return NULL;
}

const char *bundle_find_overlap(const struct bundle_request *request)
{
    item_vector contents = request->contents;
    struct destination destination = find_destination(request->out);
    const char *found = find_overlap(&destination, request->root);
    const char *last_folder = "";

    for (size_t i = 0; !found && i < contents.count; i++) {
        const char *source = contents.items[i].source;

        if (contents.items[i].status.kind == ROCLOAD_OS_FOLDER) {
            found = find_overlap(&destination, source);
        } else if (strcmp(folder_of(source), last_folder) != 0) { /* a link may lead anywhere */
            last_folder = folder_of(source);
            found = lies_within(&destination, last_folder) ? source : NULL;
        }
    }
    return found;
}
