/* What would break a load although every file is there. */
#include "survey.h"

#include "cycles.h"
#include "os.h"
#include "study.h"

#include <string.h>

typedef VECTOR(rocload_member) member_vector;

static void check_search_path(const struct survey *survey, const struct file *file)
{
    const char *path = file->binary->search_path;

    for (const char *element = path && *path ? path : NULL; element;) {
        int length = (int)strcspn(element, ":");

        if (element[0] != '$')
            warn_at(NOWHERE,
                    "%s has %s RPATH element \"%.*s\", so it can load from %s; make it start "
                    "with $ORIGIN, or remove it with patchelf",
                    file_label(survey->tree, file),
                    length == 0         ? "an empty"
                    : element[0] == '/' ? "an absolute"
                                        : "a relative",
                    length, element,
                    element[0] == '/' ? "outside the tree" : "the working directory");
        element = element[length] ? element + length + 1 : NULL;
    }
}

static void check_data(const struct survey *survey, const struct entry *entry)
{
    const struct library *library = entry->library;

    for (size_t i = 0; i < library->data.count; i++) {
        const char *inside = library->data.items[i].path.on[survey->platform];
        const char *path = inside ? join_path(entry->match.file->folder->path, inside) : NULL;

        if (path && rocload_os_probe(path) == ROCLOAD_OS_ABSENT)
            warn_at(library->place,
                    "the data \"%s\" of \"%s\" is absent: there is no %s; install it, or "
                    "correct \"data\"",
                    library->data.items[i].key, library->name, path);
    }
}

static bool is_same_machine(const struct file *a, const struct file *b)
{
    return a->binary->machine == b->binary->machine && a->binary->word == b->binary->word;
}

static void check_file(const struct survey *survey, const struct file *file,
                       const struct file *first)
{
    check_search_path(survey, file);
    if (file->binary->soname && strcmp(file->binary->soname, file->name) != 0)
        warn_at(NOWHERE,
                "%s has the SONAME %s, so a copy that is loaded by that name is not noticed; add a "
                "link of that name beside it",
                file_label(survey->tree, file), file->binary->soname);
    if (!is_same_machine(file, first))
        error_at(
            NOWHERE,
            "mixed machine types: %s is %u-bit %s and %s is %u-bit %s; install one build of both",
            file_label(survey->tree, first), 8 * first->binary->word,
            rocload_machine_name(first->binary->machine), file_label(survey->tree, file),
            8 * file->binary->word, rocload_machine_name(file->binary->machine));
}

/* glibc loads a cycle only if its first member can find the next by itself. */
static bool can_start_cycle(const struct survey *survey, const struct graph *graph,
                            const struct node *first)
{
    const struct file *file = entry_of(survey, first->library)->match.file;

    for (size_t i = 0; file && i < first->edge_count; i++) {
        const struct node *next = &graph->nodes[first->edges[i].to];
        const struct file *other = entry_of(survey, next->library)->match.file;

        if (other && next->group == first->group && first->edges[i].kind == EDGE_IMPORT &&
            !search_path_reaches(file, other))
            return false;
    }
    return true;
}

static void check_cycles(const struct survey *survey)
{
    const struct graph *graph = graph_build(survey->manifest, survey->platform);

    for (unsigned i = 0; survey->platform == PLATFORM_LINUX && i < graph->count; i++) {
        const struct node *node = &graph->nodes[i];

        if (node->in_cycle && node->group == i && !can_start_cycle(survey, graph, node))
            error_at(node->library->place,
                     "no order can load the import cycle %s; give its members a RUNPATH to "
                     "each other, or relink one without the other",
                     describe_import_cycle(graph, i));
    }
}

static void report_finding(const rocload_finding *finding)
{
    struct buffer text = {0};

    buffer_add(&text, finding->message);
    for (size_t i = 0; i < finding->symbols.count; i++)
        buffer_format(&text, "%s%s", i ? ", " : ": ", rocload_text_at(&finding->symbols, i));
    report(finding->is_error ? SEVERITY_ERROR : SEVERITY_WARNING, NOWHERE, "%s%s (%s); %s",
           text.text, finding->more_symbols ? " and more" : "", finding->path, finding->fix);
}

static void add_library(const struct survey *survey, const struct entry *entry,
                        member_vector *members)
{
    string_vector names = library_references(entry->library, EDGE_DEPENDENCY, survey->platform);

    PUSH(*members, ((rocload_member){file_path(entry->match.file), entry->library->global == YES
                                                                       ? ROCLOAD_ROLE_GLOBAL
                                                                       : ROCLOAD_ROLE_LOCAL}));
    for (size_t i = 0; i < names.count; i++) {
        const struct entry *need = map_get(&survey->by_library, names.items[i]);

        if (need->match.file && need->library->global == YES)
            PUSH(*members, ((rocload_member){file_path(need->match.file), ROCLOAD_ROLE_LENDER}));
    }
}

static void add_consumers(const struct survey *survey, member_vector *members)
{
    for (size_t i = 0; i < survey->manifest->lists.count; i++) {
        const struct consumers *consumers =
            map_get(survey->consumers, survey->manifest->lists.items[i]->name);

        for (size_t j = 0; consumers && j < consumers->binaries.count; j++)
            if (consumers->binaries.items[j]->platform == survey->platform)
                PUSH(*members,
                     ((rocload_member){consumers->binaries.items[j]->path, ROCLOAD_ROLE_CONSUMER}));
    }
}

static void check_symbols(member_vector members)
{
    rocload_study *study = rocload_study_new(ROCLOAD_USUAL_FUEL * (1 + members.count / 50));

    if (study) {
        rocload_study_set(study, members.items, members.count);
        for (size_t i = 0; rocload_study_finding(study, i); i++)
            report_finding(rocload_study_finding(study, i));
    }
    if (!study || !rocload_study_is_complete(study))
        warn_at(NOWHERE,
                "not every symbol was checked: the tree reaches the limit of time or memory");
    if (study)
        rocload_study_free(study);
}

void check_health(const struct survey *survey)
{
    const struct file *first = NULL;
    member_vector members = {0};

    for (size_t i = 0; i < survey->reached.count; i++) {
        const struct entry *entry = survey->reached.items[i];
        const struct file *file = entry->match.file;

        if (!file)
            continue;
        first = first ? first : file;
        check_file(survey, file, first);
        check_data(survey, entry);
        if (is_same_machine(file, first))
            add_library(survey, entry, &members);
    }
    check_cycles(survey);
    add_consumers(survey, &members);
    check_symbols(members);
}
