#include "tree.h"

#include <string.h>

char *rocload_join_in(rocload_work *work, char *path, const char *folder, const char *part)
{
    if (!rocload_path_join(path, folder, part))
        rocload_stop(work, ROCLOAD_PATH_TOO_LONG,
                     rocload_asprintf(work, "a path is longer than %d bytes, under %.300s",
                                      ROCLOAD_PATH_MAX - 1, folder));
    return path;
}

char *rocload_join(rocload_work *work, const char *folder, const char *part)
{
    char path[ROCLOAD_PATH_MAX];

    return rocload_strdup(work, rocload_join_in(work, path, folder, part));
}

void rocload_note_unreadable(rocload_work *work, const char *path, const char *reason,
                             const char **problem)
{
    int is_transient = rocload_os_is_transient();
    const char *sentence = rocload_asprintf(work, "cannot read %s: %s", path, reason);

    if (is_transient) /* to go on could end in another installation than at any other time */
        rocload_stop(work, ROCLOAD_UNREADABLE, sentence);
    if (problem && !*problem)
        *problem = sentence;
}

rocload_os_kind rocload_stat(rocload_work *work, const char *path, uintptr_t *identity,
                             const char **problem)
{
    rocload_os_kind kind = rocload_os_stat(path, identity);

    if (kind == ROCLOAD_OS_UNKNOWN)
        rocload_note_unreadable(work, path, rocload_os_reason(), problem);
    rocload_spend(work, 200);
    return kind;
}

rocload_os_kind rocload_probe(rocload_work *work, const char *path, const char **problem)
{
    uintptr_t unused;

    return rocload_stat(work, path, &unused, problem);
}

struct name_listing {
    rocload_work *work;
    rocload_name_test *test;
    const void *context;
    rocload_list names;
    rocload_list paths; /* only of modules */
};

static void collect_name(void *context, const char *name, rocload_os_kind kind)
{
    struct name_listing *listing = (struct name_listing *)context;

    (void)kind;
    if (listing->test(listing->context, name))
        rocload_collect(listing->work, &listing->names, name);
}

/* Shell's sort, since qsort() may take memory from the heap. */
static void sort_highest_first(rocload_work *work, rocload_list *names)
{
    for (size_t gap = names->count; gap > 1;) {
        gap = gap / 3 + 1;
        for (size_t i = gap; i < names->count; i++) {
            void *name = names->items[i];
            size_t at = i;

            for (; at >= gap &&
                   rocload_compare_versions(rocload_text_at(names, at - gap), (char *)name) < 0;
                 at -= gap)
                names->items[at] = names->items[at - gap];
            names->items[at] = name;
        }
        rocload_spend(work, 20 * names->count);
    }
}

rocload_list rocload_list_names(rocload_work *work, const char *folder, rocload_name_test *test,
                                const void *context, const char **problem)
{
    struct name_listing listing = {work, test, context, {NULL, 0, 0}, {NULL, 0, 0}};

    /* A probe that succeeds leaves the listing's error as it is. */
    if (!rocload_os_list(folder, collect_name, &listing) &&
        rocload_probe(work, folder, problem) == ROCLOAD_OS_FOLDER)
        rocload_note_unreadable(work, folder, rocload_os_reason(), problem);
    rocload_spend(work, 1000);
    sort_highest_first(work, &listing.names);
    return listing.names;
}

static void collect_module(void *context, const char *path, const char *name)
{
    struct name_listing *listing = (struct name_listing *)context;

    if (!listing->test || listing->test(listing->context, name)) {
        rocload_collect(listing->work, &listing->names, name);
        rocload_collect(listing->work, &listing->paths, path);
    }
}

rocload_modules rocload_list_modules(rocload_work *work, rocload_name_test *test,
                                     const void *context)
{
    struct name_listing listing = {work, test, context, {NULL, 0, 0}, {NULL, 0, 0}};
    rocload_modules modules;

    rocload_os_modules(collect_module, &listing);
    rocload_spend(work, 0);
    modules.names = listing.names;
    modules.paths = listing.paths;
    return modules;
}

int rocload_fits_pattern(const void *pattern, const char *name)
{
    return rocload_match((const char *)pattern, name, ROCLOAD_OS_WINDOWS);
}

static void add_matches(rocload_work *work, rocload_list *paths, const char *parent,
                        const char *pattern, const char **problem)
{
    size_t start = strcspn(pattern, "*");
    size_t end = start + strcspn(pattern + start, "/");
    rocload_list names;

    if (!pattern[start]) {
        parent = rocload_join(work, parent, pattern);
        if (rocload_probe(work, parent, NULL) != ROCLOAD_OS_ABSENT)
            rocload_append(work, paths, parent);
        return;
    }
    while (start > 0 && pattern[start - 1] != '/')
        start--;
    if (start > 0)
        parent = rocload_join(work, parent,
                              rocload_asprintf(work, "%.*s", (int)start - (start > 1), pattern));
    names = rocload_list_names(work, parent, rocload_fits_pattern,
                               rocload_asprintf(work, "%.*s", (int)(end - start), pattern + start),
                               problem);
    ROCLOAD_FOR_EACH (const char *, name, names)
        add_matches(work, paths, rocload_join(work, parent, name),
                    pattern + end + (pattern[end] == '/'), problem);
}

rocload_list rocload_glob(rocload_work *work, const char *parent, const char *pattern,
                          const char **problem)
{
    rocload_list paths = {NULL, 0, 0};

    add_matches(work, &paths, parent, pattern, problem);
    return paths;
}

size_t rocload_token_length(const char *text, const char *name)
{
    size_t length = strlen(name);
    size_t braces = text[0] == '$' && text[1] == '{';
    char after;

    if (text[0] != '$' || strncmp(text + 1 + braces, name, length) != 0)
        return 0;
    after = rocload_lower(text[1 + braces + length]);
    if (braces)
        return after == '}' ? length + 3 : 0;
    return (after >= 'a' && after <= 'z') || (after >= '0' && after <= '9') || after == '_'
               ? 0
               : length + 1;
}

rocload_list rocload_search_path(rocload_work *work, const char *text, const char *path)
{
    const char *origin = text ? rocload_path_up(rocload_strdup(work, path)) : NULL;
    rocload_list folders = {NULL, 0, 0};

    while (text && *text) {
        int token = (int)rocload_token_length(text, "ORIGIN");
        int length = (int)strcspn(text, ":") - token;
        const char *rest = text + token;

        rocload_append(work, &folders,
                       rocload_asprintf(work, "%s%.*s", token ? origin : "", length, rest));
        text = rest + length + (rest[length] == ':');
    }
    return folders;
}

static void note_wheel(void *has_wheel, const char *name, rocload_os_kind kind)
{
    (void)kind;
    *(int *)has_wheel |= rocload_is_wheel(name);
}

static int has_conda_meta(const char *root, const char *part)
{
    char path[ROCLOAD_PATH_MAX];

    return rocload_path_join(path, root, part) && rocload_os_probe(path) == ROCLOAD_OS_FOLDER;
}

const char *rocload_fit_hint(const char *hint, const char *root, int any_user)
{
    static const char from_distribution[] = "this distribution's packages, by apt, dnf or the like";
    static const struct {
        const char *root, *advice;
    } kinds[] = {{"*/opt/rocm*", "AMD's packages for that release, by apt or dnf"},
                 {"*\\AMD\\ROCm*", "the installer of AMD's HIP SDK"},
                 {"*\\System32", "the installer of AMD's HIP SDK"},
                 {"*/usr", from_distribution},
                 {"/usr/lib*", from_distribution}};
    int has_wheel = 0;

    if (!hint || !strstr(hint, "pip install"))
        return hint;
    if (!root || !*root)
        return any_user ? NULL : hint;
    rocload_os_list(root, note_wheel, &has_wheel);
    if (has_wheel || strstr(root, "site-packages") || strstr(root, "dist-packages"))
        return hint;
    if (has_conda_meta(root, "conda-meta") || has_conda_meta(root, "../conda-meta"))
        return "its package from conda-forge, by conda install";
    for (size_t i = 0; i < ROCLOAD_COUNT(kinds); i++)
        if (rocload_match(kinds[i].root, root, ROCLOAD_OS_WINDOWS))
            return kinds[i].advice;
    return any_user ? NULL : hint;
}

static int is_gap(char c)
{
    return c == '_' || c == '-' || c == '.' || c == '\0';
}

int rocload_family_fit(const char *name, const char *family)
{
    for (const char *start = name; *family && *start; start++) {
        const char *a = start;
        const char *b = family;

        while (*a && *b && (is_gap(*a) ? is_gap(*b) : rocload_lower(*a) == rocload_lower(*b)))
            a++, b++;
        if (!*b && is_gap(*a) && (start == name || is_gap(start[-1])))
            return *a ? 1 : 2;
    }
    return 0;
}

/* The part of a path, or of `directory` itself, where the star of `directory` is. */
static const char *starred_part(rocload_work *work, const char *path, const char *directory)
{
    const char *star = directory + strcspn(directory, "*");
    size_t after = strlen(star + strcspn(star, "/"));

    return rocload_path_name(rocload_asprintf(work, "%.*s", (int)(strlen(path) - after), path));
}

/* Higher is better. A wheel for every GPU comes first, since pip leaves behind those of single
 * families that it replaces. Then the family counts, and then a name that a copy such as NAME_old
 * has not added to. */
static int rank_folder(const char *name, const char *pattern, int family_fit)
{
    return 6 * !rocload_match(ROCLOAD_FAMILY_WHEEL, name, 0) + 2 * family_fit +
           (strlen(name) < strlen(pattern));
}

rocload_status rocload_choose_folder(rocload_work *work, rocload_choice *choice, const char *root,
                                     const char *directory)
{
    const char *unlisted = NULL;
    rocload_list folders = rocload_glob(work, root, directory, &unlisted);
    rocload_status result = unlisted ? ROCLOAD_UNREADABLE : ROCLOAD_MISSING_PACKAGE;
    int best_fit = -1;

    choice->match_count = folders.count;
    choice->problem = unlisted;
    choice->candidates = "";
    for (size_t i = folders.count; i-- > 0;) {
        const char *folder = rocload_text_at(&folders, i);
        const char *name = starred_part(work, folder, directory);
        const char *problem = NULL;
        rocload_status status = choice->holds(choice, folder, &problem);
        int fit = strchr(directory, '*') ? rocload_family_fit(name, choice->family) : 0;

        if (status == ROCLOAD_MISSING_PACKAGE) /* one that cannot be read may be the one meant */
            continue;
        choice->candidates = rocload_asprintf(work, "%s%s%s", choice->candidates,
                                              *choice->candidates ? ", " : "", name);
        choice->family_fits |= fit > 0;
        fit = rank_folder(name, starred_part(work, directory, directory), fit);
        if (fit == best_fit && (status == ROCLOAD_OK || result == ROCLOAD_OK))
            result = ROCLOAD_AMBIGUOUS_FAMILY;
        if (fit > best_fit) {
            best_fit = fit;
            result = status;
            choice->folder = folder;
            choice->problem = problem;
        }
    }
    if (result == ROCLOAD_AMBIGUOUS_FAMILY)
        choice->problem = rocload_asprintf(
            work, "set " ROCLOAD_FAMILY_VARIABLE " to choose among %s in %s%s", choice->candidates,
            root,
            *choice->family ? rocload_asprintf(work, "; \"%s\" does not pick one", choice->family)
                            : "");
    return result;
}
