/* Which of a root's files will do for an entry or for an import, of which release it is, and
 * where its data is. */
#include "contents.h"
#include "discovery.h"
#include "pe_imports.h"
#include "versions.h"

#include <string.h>

static const char *real_path_of(rocload_work *work, const char *path)
{
    char real[ROCLOAD_PATH_MAX];

    rocload_spend(work, 1000);
    return rocload_os_resolve(path, real) > 0 ? rocload_strdup(work, real) : path;
}

int rocload_accepts_file(const rocload_entry *entry, const rocload_facts *file)
{
    char real[ROCLOAD_PATH_MAX];

    return rocload_accepts_name(entry, rocload_path_name(file->path)) ||
           rocload_accepts_name(entry, file->soname) ||
           (rocload_os_resolve(file->path, real) > 0 &&
            rocload_accepts_name(entry, rocload_path_name(real)));
}

/* That which the library must have, or NULL. */
static const char *major_of(const rocload_request *request, const rocload_library *library)
{
    return library && request->is_for_stubs
               ? (const char *)rocload_os_get(&rocload_state_of(request->table, library)->major)
               : NULL;
}

int rocload_is_other_major(const rocload_request *request, const rocload_library *library,
                           const char *soname)
{
    return rocload_has_other_major(soname, major_of(request, library));
}

static rocload_fault read_pe_imports(rocload_work *work, rocload_binary *binary,
                                     rocload_facts *facts)
{
    rocload_fault fault = rocload_pe_open(binary);
    rocload_import import;

    import.kind = ROCLOAD_NEEDED;
    for (import.cursor = 0; !fault && rocload_pe_next_import(binary, &import);) {
        size_t count = facts->imports.count;

        /* Forwarders repeat a name by the thousand. */
        if (count == 0 || strcmp(rocload_text_at(&facts->imports, count - 1), import.name) != 0)
            rocload_append(work, &facts->imports, rocload_strdup(work, import.name));
        if (import.kind == ROCLOAD_NEEDED)
            facts->needed_count = facts->imports.count;
    }
    return fault;
}

rocload_candidate *rocload_read_candidate(rocload_folder *folder, const char *path)
{
    const rocload_layout *layout = folder->layout;
    rocload_work *work = layout->request->work;
    rocload_candidate *file = ROCLOAD_NEW(work, rocload_candidate, 1);

    file->folder = folder;
    file->facts.path = rocload_strdup(work, path);
    file->facts.soname = rocload_path_name(file->facts.path);
    file->facts.problem = rocload_distrust(work, layout->root->trust, layout->root->path, path);
    file->is_untrusted = file->facts.problem != NULL;
    if (file->is_untrusted)
        file->facts.status = ROCLOAD_UNREADABLE;
    else
        rocload_read_facts(work, &file->facts, read_pe_imports);
    return file;
}

/* Whether the file's bytes hold this string, with its NUL. */
static int mentions(rocload_work *work, const rocload_facts *file, const char *name)
{
    enum { WINDOW = 8192 };
    char window[WINDOW];
    size_t size = strlen(name) + 1;
    rocload_os_file opened;
    int is_found = 0;

    if (rocload_os_open(file->path, &opened))
        return 0;
    for (uint64_t offset = 0; !is_found && offset < opened.size; offset += WINDOW - size) {
        const char *end = window + rocload_os_read(&opened, offset, window, WINDOW);

        for (const char *at = window;
             !is_found && (at = (const char *)memchr(at, *name, (size_t)(end - at))) != NULL; at++)
            is_found = size <= (size_t)(end - at) && memcmp(at, name, size) == 0;
    }
    rocload_os_close(&opened);
    rocload_spend(work, (size_t)(opened.size / 32));
    return is_found;
}

struct file_search {
    rocload_layout *layout;
    const rocload_query *query;
    rocload_candidate *best;
    int best_fit;
};

/* 0 for a file that is of use only in a message. */
static int fit_of_file(const struct file_search *search, const rocload_candidate *file)
{
    const rocload_query *query = search->query;
    const char *soname = file->facts.soname;
    const char *ending = strrchr(file->facts.path, '.');
    char major[ROCLOAD_VERSION_MAX];

    if (file->facts.status == ROCLOAD_WRONG_MACHINE || file->is_untrusted ||
        rocload_is_other_major(search->layout->request, query->library, soname))
        return 0;
    rocload_version_in_name(query->partner ? query->partner : "", major);
    return 1 +
           4 * (query->soname && rocload_same_name(ROCLOAD_HOST_FORMAT, soname, query->soname)) +
           2 * !rocload_has_other_major(soname, major) +
           /* and not a copy such as libx.so.1.bak */
           (ending && (strspn(ending, ".0123456789") > 1 || rocload_format_of_name(ending)));
}

/* Returns whether there is a file of this name that is of use. Of equals, the first stays. */
static int consider_file(struct file_search *search, rocload_folder *folder, const char *name)
{
    rocload_work *work = search->layout->request->work;
    const rocload_facts *dependent = search->query->dependent;
    const rocload_facts *best = search->best ? &search->best->facts : NULL;
    char path[ROCLOAD_PATH_MAX];
    uintptr_t identity;
    rocload_os_kind kind = rocload_stat(work, rocload_join_in(work, path, folder->path, name),
                                        &identity, &search->layout->problem);
    rocload_candidate *file;
    int fit;

    if (kind == ROCLOAD_OS_UNKNOWN || kind == ROCLOAD_OS_ABSENT)
        return 0;
    /* A file's full name, libx.so.2.8, sorts first; but it is known by its link, libx.so.2. */
    if (search->best_fit > 0 && identity && identity == best->identity &&
        strcmp(name, best->soname) != 0)
        return 1;
    file = rocload_read_candidate(folder, path);
    fit = fit_of_file(search, file);
    if (fit > search->best_fit ||
        (fit == search->best_fit && fit > 0 &&
         (identity && identity == best->identity
              ? folder == search->best->folder
              : dependent && strcmp(file->facts.soname, best->soname) != 0 &&
                    mentions(work, dependent, file->facts.soname) &&
                    !mentions(work, dependent, best->soname)))) {
        search->best = file;
        search->best_fit = fit;
    }
    return fit > 0;
}

/* Returns whether the folder has a file of use. With a NULL pattern, any version will do. */
static int search_folder(struct file_search *search, rocload_folder *folder, const char *pattern)
{
    const rocload_request *request = search->layout->request;
    const rocload_list *names = NULL;
    int has_file = 0;

    if (pattern && !strchr(pattern, '*'))
        return consider_file(search, folder, pattern);
    names = rocload_names_in(folder);
    ROCLOAD_FOR_EACH (const char *, name, *names)
        if (pattern
                ? rocload_match(pattern, name, ROCLOAD_OS_WINDOWS)
                : rocload_has_stem(rocload_entry_of(request->table, search->query->library), name))
            has_file |= consider_file(search, folder, name);
    if (has_file && search->best->folder == folder && !strchr(search->best->facts.soname, '/') &&
        strcmp(search->best->facts.soname, rocload_path_name(search->best->facts.path)) != 0)
        consider_file(search, folder, search->best->facts.soname);
    return has_file;
}

static int is_of_package(const rocload_folder *folder, const rocload_library *library)
{
    if (!library || !folder->directory || strcmp(folder->directory, ".") == 0)
        return 0;
    for (const char *const *each = library->package->directories; *each; each++)
        if (strcmp(*each, folder->directory) == 0)
            return 1;
    return 0;
}

/* Adds `inside` of each of the `folders`; first, of those of the library's own package. */
static void add_places(rocload_list *places, const rocload_list *folders,
                       const rocload_library *library, const char *inside)
{
    for (int is_own = 1; is_own >= 0; is_own--) {
        ROCLOAD_FOR_EACH (rocload_folder *, folder, *folders) {
            rocload_layout *layout = folder->layout;

            if (is_of_package(folder, library) != is_own)
                continue;
            if (inside)
                folder = rocload_new_folder(
                    folder, rocload_join(layout->request->work, folder->path, inside),
                    &layout->problem);
            if (folder && !rocload_same_folder_in(places, folder))
                rocload_append(layout->request->work, places, folder);
        }
    }
}

static void search_places(struct file_search *search, const rocload_list *places,
                          const char *pattern)
{
    ROCLOAD_FOR_EACH (rocload_folder *, folder, *places)
        if (search_folder(search, folder, pattern))
            return;
}

rocload_candidate *rocload_match_file(rocload_layout *layout, const rocload_query *query)
{
    const rocload_library *library = query->library;
    struct file_search search = {layout, query, NULL, -1};
    rocload_list places = {NULL, 0, 0};

    if (library && library->directory)
        add_places(&places, &layout->packages, library, library->directory);
    add_places(&places, &query->first, NULL, NULL);
    add_places(&places, &layout->folders, library, NULL);
    for (const char *const *pattern = query->patterns; *pattern; pattern++)
        search_places(&search, &places, *pattern);
    /* PyTorch ships libamdhip64.so.6 as libamdhip64.so. Any other is at least worth a message. */
    if (!search.best && library)
        search_places(&search, &places, NULL);
    return search.best;
}

void rocload_read_search_path(rocload_candidate *file)
{
    const rocload_layout *layout = file->folder->layout;
    rocload_layout *outside = layout->outside;
    rocload_work *work = layout->request->work;
    rocload_list paths = rocload_search_path(work, file->facts.search_path, file->facts.path);

    file->search_folders.count = 0; /* two entries may end at one file */
    ROCLOAD_FOR_EACH (const char *, path, paths) {
        /* It is no problem if one is unreadable: the builder's own folders often are. */
        rocload_folder *folder = *path == '/' ? rocload_new_folder(file->folder, path, NULL) : NULL;
        rocload_folder *known = folder ? rocload_same_folder_in(&layout->folders, folder) : NULL;

        known = folder && !known ? rocload_same_folder_in(&outside->folders, folder) : known;
        if (folder && !known) {
            folder->path = real_path_of(work, folder->path);
            known = layout != outside && rocload_is_within(folder->path, layout->root->path)
                        ? folder
                        : rocload_add_folder(outside, &outside->folders, folder->path);
        }
        if (known)
            rocload_append(work, &file->search_folders, known);
    }
}

/* Releases */

/* The first line of .info/version, or "". */
static const char *release_in_info(const rocload_layout *layout, const char *folder)
{
    rocload_work *work = layout->request->work;
    const char *path = rocload_join(work, folder, ".info/version");
    size_t size;
    const char *text = rocload_distrust(work, layout->root->trust, layout->root->path, path)
                           ? ""
                           : rocload_read_start(work, path, 256, &size);
    int length = 0;

    text += strspn(text, "\xef\xbb\xbf \t"); /* a byte order mark too */
    for (int i = 0; (unsigned char)text[i] >= ' '; i++)
        length = text[i] == ' ' ? length : i + 1;
    return rocload_asprintf(work, "%.*s", length, text);
}

const char *rocload_release_of(const rocload_candidate *file, int trusts_name)
{
    const rocload_layout *layout = file->folder->layout;
    rocload_work *work = layout->request->work;
    const char *release = release_in_info(layout, file->folder->package_folder);
    char *in_name = ROCLOAD_NEW(work, char, ROCLOAD_VERSION_MAX);

    if (!*release && *layout->root->path)
        release = release_in_info(layout, layout->root->path);
    if (!*release)
        release = release_in_info(layout,
                                  rocload_prefix_of(work, real_path_of(work, file->folder->path)));
    if (*release || !trusts_name)
        return release;
    rocload_release_in_name(rocload_path_name(real_path_of(work, file->facts.path)), in_name);
    if (!*in_name)
        rocload_release_in_name(file->facts.soname, in_name);
    return in_name;
}

/* Messages */

const char *rocload_list_choices(rocload_work *work, const char *const *texts)
{
    if (!texts[1])
        return texts[0];
    return rocload_asprintf(work, "%s%s%s", texts[0], texts[2] ? ", " : " or ",
                            rocload_list_choices(work, texts + 1));
}

/* "6 or 7"; NULL if one of the names does not give its version. The best name is the highest. */
static const char *list_versions(rocload_work *work, const char *const *names)
{
    rocload_list versions = {NULL, 0, 0};
    size_t count = 0;

    while (names[count])
        count++;
    while (count-- > 0) {
        char version[ROCLOAD_VERSION_MAX];

        rocload_version_in_name(names[count], version);
        if (!*version || strchr(names[count], '*'))
            return NULL;
        if (!versions.count || strcmp(rocload_text_at(&versions, versions.count - 1), version) != 0)
            rocload_append(work, &versions, rocload_strdup(work, version));
    }
    return versions.count ? rocload_list_choices(work, (const char *const *)versions.items) : NULL;
}

const char *rocload_describe_mismatch(const rocload_library *library,
                                      const rocload_candidate *found, const char *importer,
                                      const char *imported)
{
    const rocload_layout *layout = found->folder->layout;
    const rocload_request *request = layout->request;
    rocload_work *work = request->work;
    const rocload_entry *entry = rocload_entry_of(request->table, library);
    const char *const only[] = {imported ? imported : library->file, NULL};
    const char *const *names = imported || !entry->accept[0] ? only : entry->accept;
    const char *wanted = rocload_is_other_major(request, library, found->facts.soname)
                             ? major_of(request, library)
                             : list_versions(work, names);
    const char *name = found->facts.soname;
    char version[ROCLOAD_VERSION_MAX] = "";

    if (found->facts.status == ROCLOAD_NOT_A_LIBRARY) /* it has no SONAME to tell its version by */
        name = rocload_asprintf(work, "%s (%s)", name,
                                found->facts.problem + strlen(found->facts.path) + strlen(" is "));
    else
        rocload_version_in_name(name, version);
    if (wanted && !*version)
        wanted = rocload_asprintf(work, "%s %s", entry->title, wanted);
    return rocload_asprintf(
        work, "found %s in %s; %s needs %s",
        *version ? rocload_asprintf(work, "%s %s", entry->title, version) : name,
        rocload_is_system_root(layout->root) ? found->folder->package_folder
                                             : rocload_prefix_of(work, layout->root->path),
        importer ? importer : "this program", wanted ? wanted : rocload_list_choices(work, names));
}

/* Data */

static const char *find_under(rocload_work *work, const char *folder, const char *pattern,
                              const char *library)
{
    rocload_list paths = rocload_glob(work, folder, pattern, NULL);

    return rocload_choose_data((const char *const *)paths.items, paths.count, folder, library);
}

/* Such as "lib/rocblas/library", which follows its library to lib64, or to a flat folder. */
static int is_beside_libraries(const char *pattern)
{
    return rocload_match("lib/*", pattern, 0) || rocload_match("bin/*", pattern, 0);
}

static const char *match_data_path(const rocload_candidate *file, const char *pattern)
{
    const rocload_folder *folder = file->folder;
    rocload_work *work = folder->layout->request->work;
    const char *library = file->facts.path;
    const char *found = find_under(work, folder->package_folder, pattern, library);

    if (!found && is_beside_libraries(pattern))
        found = find_under(work, folder->path, pattern + strlen("lib/"), library);
    return found ? found
                 : find_under(work, rocload_prefix_of(work, folder->path), pattern, library);
}

const rocload_data *rocload_match_data(const rocload_library *library,
                                       const rocload_candidate *file)
{
    rocload_work *work = file->folder->layout->request->work;
    const rocload_data *declared = library->data;
    rocload_data *found;
    size_t count = 0;

    while (declared && declared[count].key)
        count++;
    found = ROCLOAD_NEW(work, rocload_data, count + 1);
    /* Of a key's alternatives, the first that is there; or else where the first was expected. */
    for (rocload_data *next = found; declared && declared->key; next++) {
        const rocload_data *first = declared;

        for (; declared->key && strcmp(declared->key, first->key) == 0; declared++)
            next->path = next->path ? next->path : match_data_path(file, declared->path);
        next->key = first->key;
        if (!next->path)
            next->path = is_beside_libraries(first->path)
                             ? rocload_join(work, file->folder->path, first->path + strlen("lib/"))
                             : rocload_join(work, file->folder->package_folder, first->path);
    }
    return found;
}
