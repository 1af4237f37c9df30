/* The files under a root, by package folder, by name and by stem; and what is in each. */
#ifndef LIST_FILES_H
#define LIST_FILES_H

#include "stubs.h"

#define DEVEL_PACKAGE "devel"

/* What is in a binary */

struct binary {
    const char *path;           /* the first name that it was read by */
    const char *fault;          /* NULL, or words that fit after "FILE is" */
    bool is_linker_script;      /* which is a fault only in a file that is asked for */
    uint64_t size, fingerprint; /* equal for files with the same bytes */
    enum platform platform;
    unsigned machine, word;
    bool is_program;
    const char *soname;        /* or NULL */
    string_vector search_path; /* the elements of its RUNPATH, or else of its RPATH */
    string_vector imports;     /* each once; delay imports and forwarders too */
    size_t needed_count;       /* the first so many are loaded with it */
    struct binary *twin;       /* one that has been found to have the same bytes */
};

/* Reads each file once, by however many names. `files_read` has them by file_identity(). */
struct binary *read_binary(struct map *files_read, const char *path);

/* The strings that could name a library, if the binary can load one at run time. */
string_vector read_runtime_loads(const struct binary *binary);

/* What a program could link to. Reports a file that is damaged. */
export_vector read_exports(const struct binary *binary);

/* The language that the binary is an extension module for, or NULL. */
const rocload_language *read_language(const struct binary *binary);

static inline bool same_machine(const struct binary *a, const struct binary *b)
{
    return a->machine == b->machine && a->word == b->word;
}

bool same_bytes(struct binary *a, struct binary *b);

static inline rocload_format format_of(enum platform platform)
{
    return platform == PLATFORM_WINDOWS ? ROCLOAD_PE : ROCLOAD_ELF;
}

/* The files under a root */

struct file {
    const char *name;
    const char *directory; /* inside its folder, or "." */
    struct folder *folder;
    bool is_link;
    bool is_fallback;      /* in one of a package's `directories` that was not chosen */
    bool is_other_machine; /* than that of the tree */
    bool is_foreign;       /* and so is all of its directory, such as lib32: it is no candidate */
    struct binary *binary; /* NULL until it is read */
    const char *stem;      /* set if it is named like a library */
    struct file *next_of_name, *next_of_stem;
    struct record *record; /* that of the entry which it belongs to, or NULL */
};
typedef VECTOR(struct file *) file_vector;

/* One package's folder, and all below it. */
struct folder {
    struct tree *tree;
    const char *path;
    const char *package;         /* the name of the first that uses it */
    string_vector directories;   /* all that were walked, from "." down */
    file_vector files;           /* sorted within each directory */
    file_vector libraries;       /* those that are named like one, and are one */
    struct map by_name, by_stem; /* to the first of a chain; names in any case */
};

struct tree {
    const char *root;  /* absolute, with "/"; of several, the first, which stands for them all */
    const char *label; /* the roots as they were given, for messages */
    struct map files_read;           /* for read_binary() */
    struct map listings;             /* a path to the names in it */
    VECTOR(struct folder *) folders; /* in the order in which they win */
    struct map by_package;           /* a package's name to its folder */
    string_vector inputs;            /* the files and folders that a result depends on */
    size_t unreadable_folders;
    bool has_rejected_folder; /* which the runtime would take if a new entry had a file there */
    bool is_core_the_root;    /* although the root has a folder named "core" */
};

/* Walks `path`, leaving out the paths in `skipped`. Of links to folders, it follows only a lib, bin
 * or wheel at the top. */
struct folder *read_folder_tree(struct tree *tree, const char *path, const struct map *skipped);

/* Only the files that lie in these directories of the root, and none below. */
struct folder *read_directories(struct tree *tree, string_vector directories);

/* NULL if the tree does not have the package. */
static inline struct folder *package_folder(const struct tree *tree, const struct package *package)
{
    return map_get(&tree->by_package, package->name);
}

/* The package for building against the SDK, which those who only run programs do not install. */
bool is_devel(const struct folder *folder);

/* The names of the folders in a folder, sorted. */
string_vector list_folders(struct tree *tree, const char *path);
/* Whether the root, or its lib, lib64 or bin, holds a file that is named like a library. */
bool is_flat(struct tree *tree);

/* Both are absolute. */
const char *file_directory(const struct file *file);
const char *file_path(const struct file *file);
/* Its path from the root, for messages. */
const char *file_label(const struct file *file);
/* Reads the file if that has not been done. */
struct binary *file_binary(struct file *file);
bool is_library_for(struct file *file, enum platform platform);
/* Whether it is named just as a library of the platform is, unlike libx.so.debug, but is none. */
bool is_damaged_library(const struct file *file, enum platform platform);
const char *stem_of(const char *name);

#endif
