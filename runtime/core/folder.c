#include "folder.h"

#include <stdio.h>
#include <string.h>

struct folder_search {
    rocload_choice *choice;
    rocload_status status;
    int best_fit;
    const char *pattern; /* the component with the `*` */
    const char *rest;    /* the components after it */
    char parent[ROCLOAD_OS_PATH];
};

static void consider_folder(void *context, const char *name, rocload_os_kind kind)
{
    struct folder_search *search = (struct folder_search *)context;
    rocload_choice *choice = search->choice;
    char folder[ROCLOAD_OS_PATH];
    rocload_status status = ROCLOAD_PATH_TOO_LONG;
    int fit;

    if (kind == ROCLOAD_OS_FILE || search->status == ROCLOAD_PATH_TOO_LONG ||
        !rocload_match(search->pattern, name, ROCLOAD_OS_WINDOWS))
        return;
    if (rocload_path_join(folder, search->parent, name) &&
        rocload_path_join(folder, folder, search->rest))
        status = choice->holds(choice->context, folder);
    if (status == ROCLOAD_PATH_TOO_LONG)
        search->status = status;
    if (status != ROCLOAD_OK && status != ROCLOAD_UNREADABLE) /* which may be the one meant */
        return;

    rocload_add_item(choice->candidates, sizeof choice->candidates, name);
    fit = rocload_family_fit(name, choice->family);
    choice->family_fits |= fit != ROCLOAD_OTHER_FAMILY;
    if (!rocload_match(ROCLOAD_FAMILY_WHEEL, name, 0))
        fit += ROCLOAD_EVERY_FAMILY;
    if (fit == search->best_fit && (status == ROCLOAD_OK || search->status == ROCLOAD_OK))
        search->status = ROCLOAD_AMBIGUOUS_FAMILY;
    if (fit > search->best_fit) {
        search->best_fit = fit;
        search->status = status;
        rocload_path_copy(choice->folder, folder);
    }
}

rocload_status rocload_choose_folder(rocload_choice *choice, const char *root,
                                     const char *directory)
{
    struct folder_search search;
    char pattern[256];
    char *star;
    char *rest;
    char *slash;
    rocload_os_kind kind;

    if ((size_t)snprintf(pattern, sizeof pattern, "%s", directory) >= sizeof pattern)
        return ROCLOAD_PATH_TOO_LONG;
    star = strchr(pattern, '*');
    if (!star) {
        if (!rocload_path_join(choice->folder, root, directory))
            return ROCLOAD_PATH_TOO_LONG;
        return choice->holds(choice->context, choice->folder);
    }

    /* Cut it into the components before the one with the star, that one, and the rest. */
    rest = strchr(star, '/');
    if (rest)
        *rest++ = '\0';
    slash = strrchr(pattern, '/');
    if (slash)
        *slash = '\0';
    if (!rocload_path_join(search.parent, root, slash ? pattern : ""))
        return ROCLOAD_PATH_TOO_LONG;
    search.choice = choice;
    search.status = ROCLOAD_MISSING_PACKAGE;
    search.best_fit = ROCLOAD_NO_FOLDER;
    search.pattern = slash ? slash + 1 : pattern;
    search.rest = rest ? rest : "";
    choice->candidates[0] = '\0';
    if (rocload_os_list(search.parent, consider_folder, &search))
        return search.status;
    choice->reason = rocload_os_reason();
    rocload_path_copy(choice->folder, search.parent);
    kind = rocload_os_probe(search.parent);
    return kind == ROCLOAD_OS_FOLDER || kind == ROCLOAD_OS_UNKNOWN ? ROCLOAD_UNREADABLE
                                                                   : ROCLOAD_MISSING_PACKAGE;
}
