/* The libraries that are on the disk, whether or not the loader would find them. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

struct tree_walk {
    rocload_analysis *analysis;
    const char *folder;
    rocload_list *paths;
    rocload_list *folders; /* NULL at the deepest level */
    size_t entries;
};

static void collect_entry(void *context, const char *name, rocload_os_kind kind)
{
    struct tree_walk *walk = (struct tree_walk *)context;
    rocload_list *list = kind == ROCLOAD_OS_FOLDER                                ? walk->folders
                         : rocload_format_of_name(name) == walk->analysis->format ? walk->paths
                         : kind == ROCLOAD_OS_UNKNOWN                             ? walk->folders
                                                                                  : NULL;
    char path[ROCLOAD_OS_PATH];

    walk->entries++;
    if (list && rocload_path_join(path, walk->folder, name))
        rocload_collect(walk->analysis, list, path);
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

void rocload_list_libraries(rocload_analysis *analysis, const char *folder, unsigned depth,
                            rocload_list *paths)
{
    /* A root such as / must not use up the analysis: what lies deeper is only a help to the report.
     */
    enum { MOST_ENTRIES = 300000, ENTRY_COST = 50 };
    rocload_list folders = {NULL, 0, 0};
    struct tree_walk walk = {analysis, folder, paths, NULL, 0};
    size_t level_end = 1;

    rocload_append(analysis, &folders, folder);
    for (size_t i = 0; i < folders.count && walk.entries < MOST_ENTRIES; i++) {
        if (i == level_end) {
            level_end = folders.count;
            depth--;
        }
        walk.folder = rocload_text_at(&folders, i);
        walk.folders = depth > 0 ? &folders : NULL;
        rocload_os_list(walk.folder, collect_entry, &walk);
    }
    rocload_spend(analysis, ENTRY_COST * (walk.entries + folders.count));
    if (paths->count > 1)
        qsort(paths->items, paths->count, sizeof *paths->items, compare_paths);
}

static rocload_status is_folder(void *context, const char *path)
{
    (void)context;
    return rocload_os_probe(path) == ROCLOAD_OS_FOLDER ? ROCLOAD_OK : ROCLOAD_MISSING_PACKAGE;
}

/* Another GPU family's copy of a library is no stand-in. The wheel that counts is the chosen
 * family's, or else the subject's own. */
static void drop_other_families(rocload_analysis *analysis)
{
    rocload_choice *choice = (rocload_choice *)rocload_allocate(analysis, sizeof *choice);
    char wheels[ROCLOAD_OS_PATH];
    const char *own;
    size_t start;
    size_t end;
    size_t kept = 0;

    choice->holds = is_folder;
    choice->family = analysis->family;
    own = rocload_choose_folder(choice, analysis->root, "_rocm_sdk_libraries*") == ROCLOAD_OK
              ? choice->folder
              : analysis->subject;
    if (!rocload_path_join(wheels, analysis->root, "_rocm_sdk_libraries") ||
        strncmp(own, wheels, strlen(wheels)) != 0)
        return;
    start = strlen(wheels);
    end = start + strcspn(own + start, "/\\");
    for (size_t i = 0; i < analysis->tree.count; i++) {
        const char *path = rocload_text_at(&analysis->tree, i);

        if (strncmp(path, wheels, start) != 0 ||
            (strncmp(path, own, end) == 0 && path[end] == ROCLOAD_OS_SEPARATOR))
            analysis->tree.items[kept++] = analysis->tree.items[i];
    }
    analysis->tree.count = kept;
}

const rocload_list *rocload_tree(rocload_analysis *analysis)
{
    enum { DEEPEST = 8 };

    if (!analysis->tree_is_read && analysis->root) {
        rocload_list_libraries(analysis, analysis->root, DEEPEST, &analysis->tree);
        drop_other_families(analysis);
    } else if (!analysis->tree_is_read) {
        rocload_list_libraries(analysis, rocload_folder_of(analysis, analysis->subject), 0,
                               &analysis->tree);
    }
    analysis->tree_is_read = 1;
    return &analysis->tree;
}

const char *rocload_find_name(rocload_analysis *analysis, const rocload_list *paths,
                              const char *name)
{
    rocload_spend(analysis, 8 * paths->count);
    for (size_t i = 0; i < paths->count; i++)
        if (rocload_same_name(analysis->format, rocload_path_name(rocload_text_at(paths, i)), name))
            return rocload_text_at(paths, i);
    return NULL;
}

const char *rocload_find_in_tree(rocload_analysis *analysis, const char *name)
{
    const rocload_plan *plan = analysis->plan;

    if (analysis->gate)
        return analysis->gate->find_provider(analysis->gate->context, name, 0);
    for (size_t i = 0; plan && i < plan->count; i++)
        if (plan->steps[i].path &&
            rocload_same_name(analysis->format, plan->steps[i].library->file, name))
            return plan->steps[i].path;
    return rocload_find_name(analysis, rocload_tree(analysis), name);
}
