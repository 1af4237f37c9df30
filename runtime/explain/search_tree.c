/* The libraries that are on the disk, whether or not the loader would find them. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

struct tree_walk {
    rocload_analysis *analysis;
    const char *top, *folder;
    rocload_list *paths;
    rocload_list *folders; /* NULL at the deepest level */
    size_t entries;
};

/* The loader follows links to folders, and a package manager may put one at any level. So does the
 * walk, but not to a folder that holds one by which it has come. */
static int leads_to_folder(struct tree_walk *walk, const char *link)
{
    enum { ENTRIES_AS_SLOW = 10 };
    char target[ROCLOAD_PATH_MAX];
    char above[ROCLOAD_PATH_MAX];
    char real[ROCLOAD_PATH_MAX];
    size_t length;

    if (rocload_os_probe(link) != ROCLOAD_OS_FOLDER || rocload_os_resolve(link, target) <= 0)
        return 0;
    rocload_path_copy(above, walk->folder);
    do {
        walk->entries += ENTRIES_AS_SLOW;
        if (rocload_os_resolve(above, real) <= 0 || rocload_is_within(real, target))
            return 0;
        length = strlen(above);
        rocload_path_up(above);
    } while (length > strlen(walk->top) && length > strlen(above));
    return 1;
}

static void collect_entry(void *context, const char *name, rocload_os_kind kind)
{
    struct tree_walk *walk = (struct tree_walk *)context;
    char path[ROCLOAD_PATH_MAX];

    walk->entries++;
    if (!rocload_path_join(path, walk->folder, name))
        return;
    if (kind != ROCLOAD_OS_FOLDER && rocload_format_of_name(name) == walk->analysis->format)
        rocload_collect(walk->analysis->work, walk->paths, path);
    else if (walk->folders && (kind == ROCLOAD_OS_FOLDER || kind == ROCLOAD_OS_UNKNOWN ||
                               (kind == ROCLOAD_OS_LINK && leads_to_folder(walk, path))))
        rocload_collect(walk->analysis->work, walk->folders, path);
}

/* Shorter first, so that the nearest copy is the one that is named. */
static int compare_paths(const void *a, const void *b)
{
    const char *left = *(const char *const *)a;
    const char *right = *(const char *const *)b;

    if (strlen(left) != strlen(right))
        return strlen(left) < strlen(right) ? -1 : 1;
    return strcmp(left, right);
}

/* The paths of what looks like a library in `folder`, down to `depth` more folders, sorted. */
static void list_libraries(rocload_analysis *analysis, const char *folder, unsigned depth,
                           rocload_list *paths)
{
    /* A root such as / must not use up the analysis: what lies deeper only helps the report. */
    enum { MOST_ENTRIES = 300000, ENTRY_COST = 50 };
    rocload_list folders = {NULL, 0, 0};
    struct tree_walk walk = {analysis, folder, folder, paths, NULL, 0};
    size_t level_end = 1;

    rocload_close_files(analysis); /* they may be all the descriptors there are */
    rocload_append(analysis->work, &folders, folder);
    for (size_t i = 0; i < folders.count && walk.entries < MOST_ENTRIES; i++) {
        if (i == level_end) {
            level_end = folders.count;
            depth--;
        }
        walk.folder = rocload_text_at(&folders, i);
        walk.folders = depth > 0 ? &folders : NULL;
        rocload_os_list(walk.folder, collect_entry, &walk);
    }
    rocload_spend(analysis->work, ENTRY_COST * (walk.entries + folders.count));
    if (paths->count > 1)
        qsort(paths->items, paths->count, sizeof *paths->items, compare_paths);
}

struct folder_listing {
    const char *folder;
    rocload_list paths;
};

const rocload_list *rocload_list_folder(rocload_analysis *analysis, const char *folder)
{
    struct folder_listing *listing;

    rocload_spend(analysis->work, 2 * analysis->listings.count);
    ROCLOAD_FOR_EACH (struct folder_listing *, each, analysis->listings)
        if (strcmp(each->folder, folder) == 0)
            return &each->paths;
    listing = ROCLOAD_NEW(analysis->work, struct folder_listing, 1);
    listing->folder = rocload_strdup(analysis->work, folder);
    list_libraries(analysis, listing->folder, 0, &listing->paths);
    rocload_append(analysis->work, &analysis->listings, listing);
    return &listing->paths;
}

/* The subject's folder has had its links followed, perhaps out of the root and into a store. */
static const char *find_subject_in_root(rocload_analysis *analysis)
{
    const char *subject = analysis->subject;
    char real[ROCLOAD_PATH_MAX];

    for (size_t i = 0; i < analysis->tree.count && !rocload_is_within(subject, analysis->root);
         i++) {
        const char *path = rocload_text_at(&analysis->tree, i);

        if (strcmp(rocload_path_name(path), rocload_path_name(subject)) == 0 &&
            rocload_os_resolve(rocload_folder_of(analysis, path), real) > 0 &&
            strcmp(real, rocload_folder_of(analysis, subject)) == 0)
            return path;
    }
    return subject;
}

static rocload_status is_folder(rocload_choice *choice, const char *path, const char **problem)
{
    (void)choice, (void)problem;
    return rocload_os_probe(path) == ROCLOAD_OS_FOLDER ? ROCLOAD_OK : ROCLOAD_MISSING_PACKAGE;
}

/* Another GPU family's copy of a library is no stand-in. The wheel that counts is the chosen
 * family's, or else the subject's own. */
static rocload_list list_other_families(rocload_analysis *analysis)
{
    rocload_choice choice = {is_folder, NULL, analysis->family, 0, 0, NULL, NULL, NULL};
    rocload_list wheels =
        rocload_glob(analysis->work, analysis->root, ROCLOAD_LIBRARIES_WHEEL, NULL);
    const char *own = rocload_choose_folder(analysis->work, &choice, analysis->root,
                                            ROCLOAD_LIBRARIES_WHEEL) == ROCLOAD_OK
                          ? choice.folder
                          : analysis->subject_in_root;
    rocload_list others = {NULL, 0, 0};

    ROCLOAD_FOR_EACH (const char *, wheel, wheels)
        if (!rocload_is_within(own, wheel))
            rocload_append(analysis->work, &others, wheel);
    if (others.count == wheels.count) /* nothing chooses among them */
        others.count = 0;
    return others;
}

static void drop_folders(rocload_analysis *analysis, rocload_list folders)
{
    ROCLOAD_FOR_EACH (const char *, folder, folders) {
        size_t kept = 0;

        rocload_spend(analysis->work, analysis->tree.count);
        ROCLOAD_FOR_EACH (char *, path, analysis->tree)
            if (!rocload_is_within(path, folder))
                analysis->tree.items[kept++] = path;
        analysis->tree.count = kept;
    }
}

const rocload_list *rocload_tree(rocload_analysis *analysis)
{
    enum { DEEPEST = 8 };

    if (!analysis->root)
        return rocload_list_folder(analysis, rocload_folder_of(analysis, analysis->subject));
    if (!analysis->subject_in_root) {
        list_libraries(analysis, analysis->root, DEEPEST, &analysis->tree);
        analysis->subject_in_root = find_subject_in_root(analysis);
        drop_folders(analysis, list_other_families(analysis));
        drop_folders(analysis, rocload_list_other_releases(analysis->work, analysis->root,
                                                           analysis->subject_in_root, NULL));
    }
    return &analysis->tree;
}

/* How many folders a path shares with the subject, from the top down. */
static size_t closeness(const rocload_analysis *analysis, const char *path)
{
    const char *subject = analysis->subject_in_root ? analysis->subject_in_root : analysis->subject;
    size_t count = 0;

    for (; *path && *path == *subject; path++, subject++)
        count += *path == ROCLOAD_OS_SEPARATOR;
    return count;
}

const char *rocload_find_name(rocload_analysis *analysis, const rocload_list *paths,
                              const char *name)
{
    const char *best = NULL;

    rocload_spend(analysis->work, 8 * paths->count);
    ROCLOAD_FOR_EACH (const char *, path, *paths)
        if (rocload_same_name(analysis->format, rocload_path_name(path), name) &&
            (!best || closeness(analysis, path) > closeness(analysis, best)))
            best = path;
    return best;
}

const char *rocload_find_near_in(rocload_analysis *analysis, const rocload_list *paths,
                                 const char *name)
{
    const char *best = NULL;
    unsigned least = 0;

    rocload_spend(analysis->work, 20 * paths->count);
    ROCLOAD_FOR_EACH (const char *, path, *paths) {
        const char *other = rocload_path_name(path);

        if (!rocload_same_stem(name, other) || rocload_same_name(analysis->format, other, name) ||
            rocload_os_probe(path) == ROCLOAD_OS_ABSENT) /* a link to nothing */
            continue;
        if (!best || closeness(analysis, path) > closeness(analysis, best) ||
            (closeness(analysis, path) == closeness(analysis, best) &&
             rocload_distance(name, other) < least)) {
            best = path;
            least = rocload_distance(name, other);
        }
    }
    return best;
}

const char *rocload_find_in_tree(rocload_analysis *analysis, const char *name)
{
    const rocload_plan *plan = analysis->plan;

    if (analysis->check_mode)
        return analysis->check_mode->find_provider(analysis->check_mode->context, name, 0);
    for (size_t i = 0; plan && i < plan->steps.count; i++)
        if (rocload_step_at(&plan->steps, i)->path &&
            rocload_same_name(analysis->format, rocload_step_at(&plan->steps, i)->file, name))
            return rocload_step_at(&plan->steps, i)->path;
    return rocload_find_name(analysis, rocload_tree(analysis), name);
}
