/* From libraries to all the files and folders of their bundle. Links are followed, so that each
 * becomes a real file or folder in the place where it is looked for. */
#include "stages.h"

#include "device.h"
#include "overlay.h"

#include <string.h>

enum { MAX_ITEMS = 1000000 }; /* links between folders can multiply a small tree without end */

struct listing {
    const struct bundle_request *request;
    bundle_contents folders, data, libraries;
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

    for (size_t i = 0; i < listing->open.count; i++) {
        if (path_inside(listing->open.items[i], real)) {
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
    if (place)
        add_for_any_gpu(search->listing, place, portable_path(path));
    else if (from_library ||
             !search->has_other_end) /* without its archives, a library has no kernels */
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

static void add_data_of(struct listing *listing, const rocload_step *step)
{
    const char *root = listing->request->root;
    const char *package = place_under(root, step->folder);
    const char *tensile = find_absent_tensile(step->path, step->folder, step->library->data);

    if (tensile && find_absent_tensile(real_path(step->path), step->folder, step->library->data)) {
        error_at(NOWHERE, "\"%s\" cannot work without its Tensile folder, and there is no %s",
                 step->library->name, tensile);
        return;
    }
    for (const rocload_data *data = step->library->data; data && data->key; data++) {
        const char *place = join_path(package, data->path);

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

bundle_contents bundle_list(const struct bundle_request *request, step_vector libraries)
{
    struct listing listing = {.request = request,
                              .listed.ignore_case = ROCLOAD_OS_WINDOWS,
                              .visited.ignore_case = ROCLOAD_OS_WINDOWS};
    bundle_contents contents;

    for (size_t i = 0; i < libraries.count; i++)
        add_library(&listing, &libraries.items[i]);
    for (size_t i = 0; i < libraries.count && error_count() == 0; i++)
        add_data_of(&listing, &libraries.items[i]);
    contents = listing.folders;
    PUSH_ALL(contents, listing.data);
    PUSH_ALL(contents, listing.libraries);
    return contents;
}
