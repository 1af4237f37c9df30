/* A manifest in memory. It keeps what was written, comments too, so it can be written again. */
#ifndef MODEL_H
#define MODEL_H

#include "diag.h"
#include "layouts.h"
#include "rocload.h"
#include "target.h"

#define PROFILER_PACKAGE "profiler" /* its wheel is not named as the others are */
#define LINUX_DIRECTORY "lib"
#define WINDOWS_DIRECTORY "bin"

enum {
    MANIFEST_FORMAT = 1,
    MAX_ENTRIES = 65536, /* libraries and lists together */
    MAX_NAME = 255,      /* bytes in a name, a file name or a folder */
    MAX_PACKAGE_NAME = MAX_NAME - (sizeof ROCLOAD_SDK_WHEEL_START "*" - 1),
    MAX_TEXT = 1024 /* bytes in any other text but a comment */
};

enum platform { PLATFORM_LINUX, PLATFORM_WINDOWS, PLATFORM_COUNT };
/* Sets of platforms are bit masks. */
#define ONLY(platform) (1U << (platform))
#define ALL_PLATFORMS 3U
#define FOR_PLATFORMS(platform, set)                                                               \
    for (enum platform platform = PLATFORM_LINUX; (platform) < PLATFORM_COUNT; (platform)++)       \
        if (ONLY(platform) & (set))

struct platform_words {
    const char *name, *file_key, *directory;
};
extern const struct platform_words platform_words[PLATFORM_COUNT];

typedef VECTOR(rocload_target) gpu_vector;

/* A key with two values, which may have been left out. */
enum setting { UNSET, NO, YES };

/* The empty file name that is written as null, and not as "". */
extern const char not_on_platform[];

/* Strongest first. */
enum edge_kind { EDGE_IMPORT, EDGE_DEPENDENCY, EDGE_OPEN, EDGE_KINDS };

/* Every `comment` below is JSON text, or NULL. */

struct reference {
    const char *name;
    struct library *target; /* set by manifest_link() */
    const char *comment;
    struct location location;
    enum edge_kind kind;
    unsigned char platforms;
    bool optional;
};
typedef VECTOR(struct reference) reference_vector;

struct platform_path {
    const char *on[PLATFORM_COUNT]; /* NULL where none is given */
    const char *comment;
};

struct platform_names {
    string_vector on[PLATFORM_COUNT];
    const char *comment;
    bool is_given; /* though it may have none */
};

struct data {
    const char *key;
    string_vector on[PLATFORM_COUNT]; /* alternatives, best first, which may hold stars */
    const char *comment;
};

struct data_paths {
    VECTOR(struct data) paths;
    const char *comment;
};

/* What a link stub returns until it is bound: a decimal number, a text, or else null. */
struct result {
    const char *function, *number, *text;
    struct location location;
};

struct results {
    VECTOR(struct result) by_function;
    const char *comment;
};

struct stub_settings {
    const char *comment;
    const char *error; /* the number for a function with no result of its own, or NULL */
    struct results results;
};

struct package {
    const char *name, *hint, *comment;
    struct location location;  /* of its first mention */
    string_vector directories; /* empty for the default */
    string_vector roots;
    bool declared; /* under "packages", and not only named by an entry */
    size_t index;
};
typedef VECTOR(struct package *) package_vector;

/* An entry, or a list: a list has a name and references, and nothing else. */
struct library {
    const char *name, *title, *comment;
    struct location location;
    struct package *package;
    const char *file[PLATFORM_COUNT];    /* NULL: not given. "": not on that platform. */
    const char *pattern[PLATFORM_COUNT]; /* what `file` was until a scan chose one, or NULL */
    string_vector accept;
    string_vector aliases; /* other names by which it is opened on Linux */
    struct platform_path directory;
    reference_vector references;
    const char *reference_comments[EDGE_KINDS];
    string_vector ignore;
    struct data_paths data;
    struct data_paths data_patterns;   /* what a key of `data` had until a scan chose one path */
    const struct stub_settings *stubs; /* or NULL */
    struct platform_names targets;
    struct platform_path code_hash;
    enum setting optional, global, reuse, derived;
    bool is_list;
    size_t index; /* in the manifest's `sorted` */
};
typedef VECTOR(struct library *) library_vector;

struct manifest {
    const char *source;      /* the file's name without its folder */
    bool has_loose_comments; /* of the // kind, which cannot be written again */
    bool is_extension;       /* it has "extends", which is not written again either */
    string_vector bases;     /* the paths of the files that it extends */

    const char *schema, *comment, *checksum, *version, *min_version, *packages_comment,
        *lists_comment;
    package_vector packages;
    string_vector roots, system, prerequisites;
    enum setting all;
    bool has_roots;
    library_vector libraries, lists;
    struct map packages_by_name;

    bool takes_patterns; /* it is for a table whose files may be patterns */
    bool is_portable;    /* and that is a portable one */

    /* Set by manifest_link(). */
    library_vector sorted; /* libraries and lists, by name */
    struct map by_name;
};

/* The package of this name, added if it is new. */
struct package *manifest_package(struct manifest *manifest, const char *name);

/* An empty list, which is in no manifest yet. */
struct library *new_list(const char *name);

/* A name that fits the pattern: it has `filling` for each star. */
const char *fill_stars(const char *pattern, const char *filling);
bool matches_one_of(const char *const *patterns, size_t count, const char *name, bool ignore_case);
/* The same for a file's name, in any letter case on Windows. */
bool matches_any(string_vector patterns, enum platform platform, const char *file);

bool library_has_file(const struct library *library, enum platform platform);
bool library_has_any_file(const struct library *library);
bool library_has_pattern(const struct library *library, enum platform platform);
/* It has a file there, and that is no pattern. */
bool library_has_exact_file(const struct library *library, enum platform platform);
bool library_has_alias(const struct library *library, const char *name);
/* Those of its `accept` that can be files of a platform. */
string_vector library_accepted(const struct library *library, enum platform platform);
/* Whether it counts on a platform: it has or accepts a file there, or is only a name so far, or is
 * a list. */
bool library_is_on(const struct library *library, enum platform platform);
/* The sorted names, each once, of its references of one kind on one platform. */
string_vector library_references(const struct library *library, enum edge_kind kind,
                                 enum platform platform);
/* For SORT on a library_vector. */
int compare_libraries(const void *a, const void *b);

/* Linking: joining a manifest's names up, and the rules that span its entries */

/* Sorts and indexes the entries and finds each reference's target. Reports duplicate names and
 * files, and unknown names. With `rescanning`, an unknown name that a scan wrote is dropped. */
void manifest_link(struct manifest *manifest, bool rescanning);

/* Before linking: adds an empty list for a scan to fill, if another list names it already. */
void manifest_expect_list(struct manifest *manifest, const char *name);

void warn_of_package_typos(const struct manifest *manifest);

/* The library or list of this name. Reports the nearest if there is none. */
struct library *manifest_find(const struct manifest *manifest, const char *name);

/* Reports what only a scan can settle, on these platforms: patterns, and no file or package. */
void manifest_require_files(const struct manifest *manifest, unsigned platforms);

/* A copy whose entries and lists can be changed, and packages added. The manifest must have been
 * linked with no error, and the copy is linked too. */
struct manifest *manifest_copy(const struct manifest *manifest);

/* What may be a name in a manifest. The reader refuses the rest, and a scan never writes it. */

/* Leaves out the spaces around `*length` bytes of text, no-break and zero-width ones too. */
char *trim_name(const char *text, size_t *length);
/* Valid UTF-8 with no control character. */
bool is_printable(const char *text);
/* Whether this path component names no child of its folder: "..", a drive, or dots and spaces that
 * Windows strips down to one of those. */
bool leaves_folder(const char *component);
/* One path component that is not a pattern, and reads back as it was written. */
bool is_plain_name(const char *name);
/* One that any C compiler and assembler takes. */
bool is_identifier(const char *text);

#endif
