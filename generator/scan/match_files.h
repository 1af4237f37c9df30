/* Which file of the tree a name or an entry means. */
#ifndef MATCH_FILES_H
#define MATCH_FILES_H

#include "list_files.h"

struct match {
    struct file *file;       /* the best, or NULL */
    struct file *other_copy; /* a different library with as good a claim, or NULL */
    struct file *unusable;   /* with no `file`: one of the name that is not a library */
    struct file *elsewhere;  /* with no `file`: one that is in another package */
    bool contested; /* there is a different file of its name, which `directory` ruled out */
};

static inline bool has_any_file(const struct match *match)
{
    return match->file || match->unusable || match->elsewhere;
}

/* The file of exactly this name. `library`, if not NULL, chooses by its package and directory. */
struct match match_name(struct tree *tree, enum platform platform, const char *name,
                        const struct library *library);
/* The file of an entry's exact name, or else of its pattern. */
struct match match_entry(struct tree *tree, enum platform platform, const struct library *library);
/* The file with the stem of the entry's old file or of its name, of those that no entry has yet. */
struct match match_stem(struct tree *tree, enum platform platform, const struct library *library);
/* For an entry with no file name: the best of those that it accepts, and that no entry has yet. */
struct match match_accepted(struct tree *tree, enum platform platform,
                            const struct library *library);

/* All of the tree's, under each of their names and for any machine. */
file_vector libraries_of_platform(const struct tree *tree, enum platform platform);
/* Some library whose name differs from `name` only in its version, or NULL. */
const struct file *find_near_name(struct tree *tree, enum platform platform, const char *name);
/* Whether `name` is `versioned` without its version, as libx.so is for libx.so.1. */
bool is_unversioned_name(const char *name, const char *versioned);
/* The library whose SONAME is `name` with a version; NULL if there is none, or several versions. */
const struct file *find_only_version(struct tree *tree, const char *name);
/* False for a second name of a library: a link or a copy that is not the one to load it by. */
bool is_own_name(struct tree *tree, struct file *file);
/* Words for a match's `unusable` that fit after "FILE is". */
const char *describe_unusable(const struct file *file);

/* Whether one of those could find the entry's file in this folder. */
bool folder_may_hold(struct tree *tree, struct folder *folder, const struct library *library,
                     enum platform platform);

#endif
