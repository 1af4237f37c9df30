/* What a failure says where the core's words would not do. Its reader has never heard of rocload.
 */
#include "discovery.h"

#include <stdlib.h>
#include <string.h>

const char *rocload_join_texts(rocload_discovery *discovery, const rocload_list *texts,
                               const char *last_separator)
{
    size_t size = strlen(last_separator) + 1;
    char *joined;
    char *end;

    for (size_t i = 0; i < texts->count; i++)
        size += strlen(rocload_text_at(texts, i)) + strlen(", ");
    end = joined = ROCLOAD_NEW(discovery, char, size);
    for (size_t i = 0; i < texts->count; i++)
        end += snprintf(end, size - (size_t)(end - joined), "%s%s",
                        i == 0                 ? ""
                        : i + 1 < texts->count ? ", "
                                               : last_separator,
                        rocload_text_at(texts, i));
    return joined;
}

static void add_text_once(rocload_discovery *discovery, rocload_list *texts, const char *text)
{
    rocload_charge(discovery, texts->count);
    for (size_t i = 0; i < texts->count; i++)
        if (strcmp(rocload_text_at(texts, i), text) == 0)
            return;
    rocload_push(discovery, texts, text);
}

static const char *title_of(const rocload_discovery *discovery, const rocload_need *need)
{
    return rocload_entry_of(discovery, need->library)->title;
}

/* The file names that would do. */
static rocload_list wanted_names(rocload_discovery *discovery, const rocload_need *need)
{
    const char *const *accept = rocload_entry_of(discovery, need->library)->accept;
    rocload_list names = {NULL, 0, 0};

    if (need->importer || !*accept)
        rocload_push(discovery, &names, need->wanted);
    for (; !need->importer && *accept; accept++)
        rocload_push(discovery, &names, *accept);
    return names;
}

static int compare_lowest_first(const void *a, const void *b)
{
    return rocload_compare_versions(*(const char *const *)a, *(const char *const *)b);
}

/* "" for a pattern. */
static const char *version_in(rocload_discovery *discovery, const char *name)
{
    char *version = ROCLOAD_NEW(discovery, char, ROCLOAD_VERSION_MAX);

    rocload_version_in_name(strchr(name, '*') ? "" : name, version);
    return version;
}

/* "6 or 7"; NULL if one of the names does not give its version. */
static const char *wanted_versions(rocload_discovery *discovery, const rocload_list *names)
{
    rocload_list versions = {NULL, 0, 0};

    for (size_t i = 0; i < names->count; i++) {
        const char *version = version_in(discovery, rocload_text_at(names, i));

        if (!*version)
            return NULL;
        add_text_once(discovery, &versions, version);
    }
    if (versions.count > 1)
        qsort((void *)versions.items, versions.count, sizeof *versions.items, compare_lowest_first);
    return rocload_join_texts(discovery, &versions, " or ");
}

static const char *installation_of(const rocload_folder *folder)
{
    return folder->root->is_system ? folder->home : folder->root->path;
}

static const char *word_other_version(rocload_discovery *discovery, const rocload_need *need)
{
    /* A damaged file has no SONAME to tell its version by. */
    int is_damaged = need->other->status == ROCLOAD_NOT_A_LIBRARY;
    const char *name =
        is_damaged ? rocload_new_text(discovery, "%s (%s)", need->other->name, need->other->reason)
                   : rocload_loader_name(need->other);
    const char *version = is_damaged ? "" : version_in(discovery, name);
    rocload_list names = wanted_names(discovery, need);
    const char *versions = rocload_is_other_major(discovery, need->library, need->other)
                               ? discovery->request->major
                               : wanted_versions(discovery, &names);

    return rocload_new_text(
        discovery, "found %s in %s; %s needs %s",
        *version ? rocload_new_text(discovery, "%s %s", title_of(discovery, need), version) : name,
        installation_of(need->other->folder),
        need->importer ? need->importer->file->name : "this program",
        !versions  ? rocload_join_texts(discovery, &names, " or ")
        : *version ? versions
                   : rocload_new_text(discovery, "%s %s", title_of(discovery, need), versions));
}

static void word_no_installation(rocload_discovery *discovery, const rocload_need *need)
{
    rocload_request *request = discovery->request;

    request->wording =
        rocload_new_text(discovery, "%s is not installed; if it is, set ROCLOAD_ROOT to its folder",
                         title_of(discovery, need));
    if (need->package->hint)
        request->roots_tried =
            rocload_new_text(discovery, "%s; try: %s", request->roots_tried, need->package->hint);
}

rocload_status rocload_word_failure(rocload_discovery *discovery, const void *failure)
{
    rocload_request *request = discovery->request;
    rocload_status status = *(const rocload_status *)failure;
    const rocload_need *need = discovery->attempt ? rocload_current_need(discovery) : NULL;
    rocload_list names;

    if (need && status == ROCLOAD_NO_ROOT)
        word_no_installation(discovery, need);
    if (!need || (status != ROCLOAD_MISSING_FILE && status != ROCLOAD_MISSING_PACKAGE))
        return status;
    if (need->other) {
        request->wording = word_other_version(discovery, need);
        return ROCLOAD_VERSION_MISMATCH;
    }
    names = wanted_names(discovery, need);
    if (need->expected_in)
        request->wording = rocload_new_text(discovery, "there is no %s in %s",
                                            rocload_join_texts(discovery, &names, " or "),
                                            need->expected_in->path);
    else
        request->wording =
            rocload_new_text(discovery, "%s is in package \"%s\", which is not installed in %s",
                             title_of(discovery, need), need->package->name,
                             rocload_folder_of_root(request->error->root));
    return status;
}

void rocload_note_tried(rocload_discovery *discovery, const char *text)
{
    add_text_once(discovery, &discovery->tried, text);
}

/* The attempt's own message, less its target's name and any advice. */
static const char *reason_of_failure(rocload_discovery *discovery, rocload_status status)
{
    rocload_request *request = discovery->request;
    const char *message = request->error->message;

    status = rocload_word_failure(discovery, &status);
    if (status == ROCLOAD_MISSING_PACKAGE || status == ROCLOAD_VERSION_MISMATCH)
        return request->wording;
    rocload_describe(request, status);
    if (request->current == request->target)
        message += strlen(request->target->name) + strlen(": ");
    return rocload_copy_text(discovery, message);
}

void rocload_note_attempt(rocload_discovery *discovery, const char *written, rocload_status status,
                          int is_passed_over)
{
    const rocload_root *root = discovery->attempt->root;
    const rocload_need *need = rocload_current_need(discovery);
    const rocload_file *file = need->file ? need->file : need->other;
    int has_two_names =
        strcmp(written, root->path) != 0 && (written[0] == '$' || !strchr(written, '*'));
    const char *reason;

    if (is_passed_over || (status != ROCLOAD_OK && file && root->is_system))
        reason = reason_of_failure(discovery, status);
    else if (root->unreadable)
        reason = rocload_new_text(discovery, "cannot read %s: %s", root->unreadable, root->reason);
    else
        reason = rocload_new_text(discovery, "no %s there",
                                  title_of(discovery, status != ROCLOAD_OK && need->wanted
                                                          ? need
                                                          : discovery->attempt->target));
    rocload_note_tried(discovery,
                       rocload_new_text(discovery, "%s%s%s (%s)", has_two_names ? written : "",
                                        has_two_names ? " = " : "", root->path, reason));
    if (is_passed_over)
        rocload_push(discovery, &discovery->passed_over,
                     rocload_new_text(discovery, "%s is passed over: %s", root->path, reason));
}
