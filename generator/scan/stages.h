/* The stages of a scan: list the files, and then for each platform match the entries, follow their
 * edges, report, and apply. Only the last changes the manifest. */
#ifndef STAGES_H
#define STAGES_H

#include "list_files.h"
#include "scan.h"

/* Which file of the tree a name or an entry means. */
struct match {
    struct file *file;       /* the best, or NULL */
    struct file *other_copy; /* a different library of the same rank, or NULL */
    struct file *unusable;   /* with no `file`: one of the name that is not a library */
    struct file *elsewhere;  /* with no `file`: one that is in another package */
    bool contested; /* there is a different file of its name, which `directory` ruled out */
};

static inline bool has_any_file(const struct match *match)
{
    return match->file || match->unusable || match->elsewhere;
}

/* The binaries that --consumer names for one list. */
struct consumers {
    const char *list;
    VECTOR(const struct binary *) binaries;
    struct map paths;                     /* of those */
    unsigned platforms;                   /* of those */
    struct map own_files[PLATFORM_COUNT]; /* what they ship, and so do not need from the tree */
};
typedef VECTOR(struct consumers *) consumers_vector;

struct found_edge {
    struct record *to;
    enum edge_kind kind;
};

/* What the scan of one platform has learnt of a manifest's entry or list, or of a file that is to
 * get an entry. */
struct record {
    struct library *library; /* NULL for a file that has no entry yet */
    struct match match;
    bool matched;                   /* its file has been looked for */
    bool reached;                   /* it is hand-written, or something needs it */
    const struct record *dependent; /* the first to need it, or NULL */
    VECTOR(struct found_edge) edges;
    const string_vector *opened_names; /* the run-time loads that are to be checked, or NULL */
    struct map opened_by_consumer;     /* the same for a list, by the path of each consumer */
    const struct consumers *consumers; /* of a list whose members they decide, or NULL */
    const char *new_alias;             /* a name by which it is opened, or NULL */
    bool is_alias_asked;               /* by a library that is not `is_unasked` */
    bool is_unasked;                   /* it is reached only for being in the tree */
    bool is_offered;             /* derived, but public in a scan of all: programs may ask for it */
    bool is_declared;            /* a person's `dependencies` or list names it */
    bool has_unsatisfied_import; /* one that a preload by itself may not satisfy */
    bool is_unshipped;           /* a prerequisite that the tree had, and that has been warned of */
    bool is_for_other_gpu;       /* its file is named for a GPU that this build is not for */
    bool has_lost_file;          /* it had a file on this platform, and has none now */
    struct library *same_stem;   /* an entry that could not take its file, or NULL */
};
typedef VECTOR(struct record *) record_vector;

struct platform_scan {
    struct tree *tree;
    const struct manifest *manifest;
    const struct scan_options *options;
    enum platform platform;
    struct map by_library; /* a library's name to its record */
    struct map by_file;    /* a file name, from the manifest or the tree, to its record */
    struct map by_alias;   /* each of the manifest's aliases to its library */
    struct map by_stem;    /* to a derived entry's, which a renamed file can take over */
    struct map by_import;  /* a name that is imported to the file that it means */
    record_vector lists;
    record_vector reached; /* in the order of discovery */
};

/* Of the library or the list of this name. */
static inline struct record *record_of(const struct platform_scan *scan, const char *name)
{
    return map_get(&scan->by_library, name);
}

/* list_packages.c */

/* Mounts several roots as one, and lists the packages. Reports a root that is no folder, or is not
 * what would be installed, and then returns NULL. */
struct tree *read_tree(const struct manifest *manifest, const struct scan_options *options);
/* Adds to the tree's inputs the folder of each link on the way to `path`. */
void add_link_folders(struct tree *tree, const char *path);
/* What the tree's inputs stand for in each of its roots. */
string_vector list_inputs(const struct tree *tree);

/* consumers.c */

consumers_vector list_consumers(struct tree *tree, const struct manifest *manifest,
                                const struct scan_options *options);

/* match_files.c */

/* The file of exactly this name. `library`, if not NULL, chooses by its package and directory. */
struct match match_name(const struct platform_scan *scan, const char *name,
                        const struct library *library);
/* The file of an entry's exact name, or else of its pattern. */
struct match match_entry(const struct platform_scan *scan, const struct library *library);
/* The file with the stem of the entry's old file or of its name, of those that no entry has yet. */
struct match match_stem(const struct platform_scan *scan, const struct library *library);
/* For an entry with no file name: the best of those that it accepts, and that no entry has yet. */
struct match match_accepted(const struct platform_scan *scan, const struct library *library);

/* All of the tree's, under each of their names and for any machine. */
file_vector libraries_of_platform(const struct platform_scan *scan);
/* Some library whose name differs from `name` only in its version, or NULL. */
const struct file *find_near_name(const struct platform_scan *scan, const char *name);
/* Whether `name` is `versioned` without its version, as libx.so is for libx.so.1. */
bool is_unversioned_name(const char *name, const char *versioned);
/* The library whose SONAME is `name` with a version; NULL if there is none, or several versions. */
const struct file *find_only_version(const struct platform_scan *scan, const char *name);
/* False for a second name of a library of the platform: a link or a copy that is not the one to
 * load it by. */
bool is_own_name(const struct platform_scan *scan, struct file *file);
/* Words for a match's `unusable` that fit after "FILE is". */
const char *describe_unusable(const struct file *file);

/* Decides which machine the tree is for, and marks the files of others. */
void match_machine(const struct platform_scan *scan);
/* Whether one of the match functions could find the entry's file in this folder. */
bool folder_may_hold(struct folder *folder, const struct library *library, enum platform platform);

/* match_entries.c */

/* Finds the files of the hand-written entries. A derived one is matched once something needs it. */
void match_entries(struct platform_scan *scan, consumers_vector consumers);
/* The record that an import of `name` means, new if need be; or NULL if the tree lacks it. */
struct record *record_for_name(struct platform_scan *scan, const char *name);
/* The record that a run-time load of `name` means, although that is not its SONAME; or NULL.
 * `named` is what record_for_name() gives. */
struct record *record_for_alias(struct platform_scan *scan, const char *name, struct record *named);
/* Marks it as needed, so that its own edges are followed. */
void reach_record(struct platform_scan *scan, struct record *record,
                  const struct record *dependent);
/* Hands each file that has no entry to a derived one of its stem, if there is one to take it. */
void adopt_renamed_files(struct platform_scan *scan, record_vector unnamed);
const char *stem_of_record(const struct record *record);
/* Its stem, with a mark if its file has a hash. */
const char *key_of_record(const struct record *record);
/* Maps each such key to the record that has it, or to something else if several do. */
struct map owners_of_stems(record_vector records);

/* The file of the first entry that has one, or NULL. All are taken to be for its machine. */
const struct file *first_file(const struct platform_scan *scan);
/* Reports entries whose file is missing, unusable or in doubt. */
void report_files(const struct platform_scan *scan);
/* Reports a match that is one of two, unusable or in another package, and returns whether it is. */
bool report_doubtful_match(const struct platform_scan *scan, const struct record *record);
/* Whether an entry keeps its file name although the tree does not have the file. */
bool may_stay_missing(const struct platform_scan *scan, const struct record *record);
/* Reports that nothing was found for an entry. */
void report_missing(const struct platform_scan *scan, const struct record *record);

/* follow_edges.c */

/* Reaches all that the hand-written entries, the lists and the consumers need. */
void follow_edges(struct platform_scan *scan);

/* list_others.c */

/* Unlike rocload_path_name(), it gives the same on a Windows host. */
const char *last_component(const char *import);
/* The OS's own, which never becomes an entry. */
bool is_system_library(const struct manifest *manifest, enum platform platform, const char *name);
/* One that comes from the machine, unless the tree has it. */
bool is_from_machine(const struct manifest *manifest, enum platform platform, const char *name);
/* That of the interpreter for which the importer, in a file of that name, is an extension. */
bool is_from_host(const struct binary *importer, const char *file, const char *name);
/* The machine's, or any interpreter's: an extension's own libraries may link that too. */
bool is_provided_to_consumer(const struct manifest *manifest, enum platform platform,
                             const char *name);
/* Whether a file of the name lies beside the binary, or where its $ORIGIN leads. */
bool is_shipped_with(const struct binary *binary, const char *name);

#define ONLY_IN_DEVEL                                                                              \
    "%s imports %s, which is only in package \"" DEVEL_PACKAGE "\"; ship it in one that is "       \
    "installed for running programs"

/* Each of the tree's libraries once, by its own name. */
file_vector list_every_library(const struct platform_scan *scan);
/* Those of the SDK's packages. Reports the files that are left out for being unusable. */
file_vector list_other_libraries(const struct platform_scan *scan);
/* It lies where programs link from, and is neither for one GPU nor a copy of a common library. */
bool is_public(const struct platform_scan *scan, const struct file *file);
/* Whether libraries that no entry asks for become derived entries. */
bool takes_other_libraries(const struct manifest *manifest, const struct scan_options *options);
/* Adds a sentence for each package that has public libraries which nothing has asked for. */
void describe_unlisted(const struct platform_scan *scan, string_vector *sentences);

/* apply.c */

/* Writes what was found into `manifest`, the one that the scan has read. */
void apply_scan(struct platform_scan *scan, struct manifest *manifest);
/* After the last platform: removes the entries that have no file left and that nothing keeps. */
void prune_manifest(const struct scan_result *result, const struct manifest *before);
/* Makes the derived entries hand-written ones. */
void keep_all_entries(const struct scan_result *result);

/* data.c: a record that is given to these has a file */

/* For apply.c, in this order. The rest need the data to have been chosen. */
void update_data(const struct platform_scan *scan, const struct record *record);
void update_targets(const struct platform_scan *scan, const struct record *record);
/* Warns of data that is absent. */
void check_data(const struct platform_scan *scan, const struct record *record);
/* Adds the folders whose files decide its targets. */
void add_target_inputs(const struct platform_scan *scan, const struct record *record);
/* Reports each library that cannot run on one of the options' GPUs. */
void check_gpus(const struct platform_scan *scan);

/* manual_edits.c */

/* What a scan writes under a person's keys when it makes the entry for a file. */
void seed_entry(struct library *library, const char *file, enum platform platform);
/* The first key of an entry that a person has set otherwise, or NULL. */
const char *find_edited_key(const struct library *library);

#endif
