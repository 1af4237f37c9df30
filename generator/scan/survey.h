/* The scan of one platform. It finds files and edges first, and only then changes the manifest. */
#ifndef SURVEY_H
#define SURVEY_H

#include "consumers.h"
#include "match.h"

struct found_edge {
    struct entry *to;
    enum edge_kind kind;
};

/* What the survey has learnt of one library or list. */
struct entry {
    struct library *library; /* NULL for a file that has no entry yet */
    struct match match;
    bool matched;             /* its file has been looked for */
    bool reached;             /* it is given, or something needs it */
    bool is_declared;         /* a person's `dependencies` or list names it */
    bool is_rewritten;        /* a list whose members come from consumers */
    bool is_taken_off;        /* it had a file on this platform, and has none now */
    const struct entry *user; /* the first to need it, or NULL */
    VECTOR(struct found_edge) edges;
};
typedef VECTOR(struct entry *) entry_vector;

struct survey {
    struct tree *tree;
    struct manifest *manifest;
    const struct scan_options *options;
    const struct map *consumers; /* a list's name to its struct consumers */
    enum platform platform;
    struct map by_library; /* a library's name to its entry */
    struct map by_file;    /* a file name, from the manifest or the tree, to its entry */
    struct map by_stem;    /* to a derived entry that a renamed file can take over */
    entry_vector reached;  /* in the order of discovery */
};

/* Scan warns of what would break a load; check refuses it. */
static inline enum severity load_severity(const struct survey *survey)
{
    return survey->options->checking ? SEVERITY_ERROR : SEVERITY_WARNING;
}

/* survey.c */

/* Finds the files of the given entries. */
void begin_survey(struct survey *survey);
struct entry *entry_of(const struct survey *survey, const struct library *library);
/* The entry that an import of `name` means, new if need be; NULL if the tree has no such library.
 */
struct entry *entry_for_name(struct survey *survey, const char *name);
/* Marks an entry as needed, so that its own edges are followed. */
void reach_entry(struct survey *survey, struct entry *entry, const struct entry *user);
/* Hands each file that has no entry to a derived one of its stem, if there is one to take it. */
void adopt_renamed_files(struct survey *survey, entry_vector unnamed);
const char *stem_of_entry(const struct entry *entry);
/* Maps each stem to the entry that has it, or to something else if several do. */
struct map owners_of_stems(entry_vector entries);

/* edges.c */

/* Reaches all that the given entries, the lists and the consumers need. */
void follow_edges(struct survey *survey);

/* verdict.c */

/* Reports entries whose file is missing, unusable or in doubt. */
void report_files(const struct survey *survey);
/* Whether an entry keeps its file name although the tree does not have the file. */
bool may_stay_missing(const struct survey *survey, const struct entry *entry);
/* Reports that nothing was found for an entry that has no file name on any platform. */
void report_nameless(const struct survey *survey, const struct library *library);

/* update.c */

/* Writes what was found into the manifest. */
void update_manifest(struct survey *survey);
/* Removes the entries that have no file left and nothing that keeps them. */
void prune_manifest(struct manifest *manifest, const struct survey *surveys, unsigned platforms);

/* health.c */

/* Reports what would break a load. It needs the updated manifest, linked. */
void check_health(const struct survey *survey);

#endif
