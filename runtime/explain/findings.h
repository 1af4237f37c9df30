/* Every finding that an analysis can make: its name, its `kind` in JSON, its severity and its
 * advice. An error stops the load, so it becomes a warning if the load can do without the library.
 *
 * Advice may hold {name} (the library as it was asked for), {file} (that without any folder),
 * {importer}, {folder} (of the finding's path), {other} (the file name of its other path) and
 * {package} (with its hint). */
#ifndef ROCLOAD_FINDINGS_H
#define ROCLOAD_FINDINGS_H

#include "folder.h"

/* clang-format off */
#define ROCLOAD_ADVISE_SAME_RELEASE "install both from the same release"
#define ROCLOAD_ADVISE_PRELOAD_FIRST \
    "preload before anything loads this copy, or start the process with the other one"
#define ROCLOAD_ADVISE_OTHER_COPY "preload the other copy, or take this one out of the loader's way"
#define ROCLOAD_ADVISE_PRELOAD "preload it: rocload scan adds it to the manifest, once it is installed"
#define ROCLOAD_ADVISE_SONAME \
    "relink it with -Wl,-soname,{name}, or relink {importer} against it or with a RUNPATH to {folder}"
#define ROCLOAD_ADVISE_NO_PATH \
    "give {file} a SONAME and relink {importer}, or run: " \
    "patchelf --replace-needed {name} {file} {importer}"
#define ROCLOAD_ADVISE_NO_EXECSTACK \
    "relink it with -Wl,-z,noexecstack, or use --clear-execstack of patchelf 0.18"
#define ROCLOAD_ADVISE_REDISTRIBUTABLE \
    "install the Microsoft Visual C++ Redistributable, or ship the DLL with its importer"

#define ROCLOAD_FINDINGS(ROW) \
    /* A library that is not found */ \
    ROW(MISSING, "missing", ERROR, "install the package that ships it") \
    ROW(MISSING_WITHOUT_TREE, "missing", ERROR, \
        "install the package that ships it; --root DIR looks for it in a tree") \
    ROW(MISSING_PACKAGE, "missing", ERROR, "install package {package}") \
    ROW(MISSING_FROM_PACKAGE, "missing", ERROR, "reinstall package {package}") \
    ROW(MISSING_INTERPRETER, "missing", ERROR, "install the C library that it was built for") \
    ROW(UNREACHABLE, "unreachable", ERROR, \
        "preload it (rocload scan adds it to the manifest), or have the loader search {folder}") \
    ROW(MOVED, "unreachable", ERROR, \
        "run rocload scan on this tree, which follows files that have moved, and generate again") \
    ROW(PRELOADED_TOO_LATE, "unreachable", ERROR, \
        "it is preloaded too late: run rocload scan on this tree and generate again") \
    ROW(UNREACHABLE_IN_CYCLE, "unreachable", ERROR, \
        "no order can load this import cycle: give {importer} a RUNPATH to {folder}, or relink " \
        "one member without the other") \
    ROW(OTHER_RELEASE, "near-name", ERROR, \
        "its importer was built against another release: install both from the same one") \
    ROW(TABLE_OF_OTHER_RELEASE, "near-name", ERROR, \
        "the table is for another release: run rocload scan on this tree and generate again") \
    ROW(LOST_SYMLINK, "near-name", ERROR, "in that folder, run: ln -s {other} {name}") \
    ROW(LOST_SYMLINK_OF_TABLE, "near-name", ERROR, \
        "reinstall its package, or run rocload scan on this tree and generate again") \
    ROW(ELF_TOO_EARLY, "too-early", ERROR, \
        "give the program a RUNPATH, or move that code into a library opened after the preload") \
    ROW(PE_TOO_EARLY, "too-early", ERROR, \
        "link the program with /DELAYLOAD, or move that code into a DLL loaded after the preload") \
    ROW(MSVC_RUNTIME, "msvc-runtime", ERROR, ROCLOAD_ADVISE_REDISTRIBUTABLE) \
    ROW(MSVC_RUNTIME_UNSEEN, "msvc-runtime", WARNING, ROCLOAD_ADVISE_REDISTRIBUTABLE) \
    ROW(VISUAL_STUDIO_ONLY, "msvc-runtime", ERROR, \
        "rebuild its importer with a release runtime, and with an OpenMP that can be shipped") \
    ROW(OTHER_LIBC, "musl", ERROR, \
        "install the build for this C library; ROCm is built for glibc only") \
    ROW(MUSL_PROCESS, "musl", ERROR, "use a glibc system, which ROCm needs in any case") \
    /* An import that no preload can satisfy */ \
    ROW(WRONG_SONAME, "soname", ERROR, ROCLOAD_ADVISE_SONAME) \
    ROW(WRONG_SONAME_FOUND, "soname", WARNING, \
        "relink it with -Wl,-soname,{name}, or relink {importer} against it") \
    ROW(ABSOLUTE_IMPORT, "missing", ERROR, ROCLOAD_ADVISE_NO_PATH) \
    ROW(RELATIVE_IMPORT, "working-directory", ERROR, ROCLOAD_ADVISE_NO_PATH) \
    ROW(RELATIVE_IMPORT_FOUND, "working-directory", WARNING, ROCLOAD_ADVISE_NO_PATH) \
    /* A file that the loader refuses */ \
    ROW(UNREADABLE, "unreadable", ERROR, "check the path and its permissions") \
    ROW(WRONG_MACHINE, "wrong-machine", ERROR, "install the build for this machine") \
    ROW(WRONG_OS, "not-a-library", ERROR, "install the build for Linux") \
    ROW(LFS_POINTER, "not-a-library", ERROR, "run git lfs pull") \
    ROW(LINKER_SCRIPT, "not-a-library", ERROR, "name the versioned file that the script stands for") \
    ROW(SYMLINK_TEXT, "not-a-library", ERROR, \
        "unpack or check out again with symbolic links on, or copy the target over it") \
    ROW(PROGRAM, "not-a-library", ERROR, "link it with -shared") \
    ROW(NO_DLOPEN, "not-a-library", ERROR, "relink it without -z nodlopen") \
    ROW(NOT_A_LIBRARY, "not-a-library", ERROR, \
        "check that this is the file you mean, and if so install it again") \
    ROW(DAMAGED, "not-a-library", ERROR, "install it again: the copy is damaged or incomplete") \
    ROW(STACK_REFUSED, "executable-stack", ERROR, ROCLOAD_ADVISE_NO_EXECSTACK) \
    ROW(STACK_ALLOWED, "executable-stack", WARNING, ROCLOAD_ADVISE_NO_EXECSTACK) \
    /* Two files of one name */ \
    ROW(SHADOWED, "shadowed", WARNING, \
        "preload the copy that you mean before anything loads the other, or remove the other") \
    ROW(CONFLICT, "shadowed", ERROR, \
        "preload before that copy is loaded; if it will do, set \"conflict\": \"reuse\" or " \
        "options.reuse") \
    ROW(CONFLICT_WITHIN_PRELOAD, "shadowed", ERROR, \
        "remove that copy, or relink what leads to it: its SONAME, or the RUNPATH of its importer") \
    /* Binding. The provider may be the one meant, a copy that is loaded, or one in the way. */ \
    ROW(NO_VERSION, "missing-version", ERROR, ROCLOAD_ADVISE_SAME_RELEASE) \
    ROW(NO_VERSION_IN_LOADED, "missing-version", ERROR, ROCLOAD_ADVISE_PRELOAD_FIRST) \
    ROW(NO_VERSION_IN_SHADOW, "missing-version", ERROR, ROCLOAD_ADVISE_OTHER_COPY) \
    ROW(NO_SYMBOL, "missing-symbol", ERROR, ROCLOAD_ADVISE_SAME_RELEASE) \
    ROW(NO_SYMBOL_IN_LOADED, "missing-symbol", ERROR, ROCLOAD_ADVISE_PRELOAD_FIRST) \
    ROW(NO_SYMBOL_IN_SHADOW, "missing-symbol", ERROR, ROCLOAD_ADVISE_OTHER_COPY) \
    ROW(NO_UNVERSIONED_SYMBOL, "missing-symbol", ERROR, \
        ROCLOAD_ADVISE_SAME_RELEASE "; if the symbol is another library's or the host program's, " \
        "link or load that first") \
    ROW(NO_EXPORT, "missing-export", ERROR, ROCLOAD_ADVISE_SAME_RELEASE) \
    ROW(NO_EXPORT_IN_LOADED, "missing-export", ERROR, ROCLOAD_ADVISE_PRELOAD_FIRST) \
    ROW(NO_EXPORT_IN_SHADOW, "missing-export", ERROR, ROCLOAD_ADVISE_OTHER_COPY) \
    ROW(UNDEFINED_SYMBOL, "undefined-symbol", ERROR, \
        "install it and its libraries from the same release, or link it to the one that has the " \
        "symbol") \
    ROW(UNDERLINKED, "undefined-symbol", ERROR, \
        "link it to {other}, which has the symbol, or mark that \"global\" and name it in this " \
        "one's \"dependencies\"") \
    /* What loads now, and fails later */ \
    ROW(DELAY_IMPORT, "delay-import", WARNING, ROCLOAD_ADVISE_PRELOAD) \
    ROW(RUNTIME_LOAD, "runtime-load", WARNING, ROCLOAD_ADVISE_PRELOAD) \
    ROW(RUNTIME_LOAD_SKIPPED, "runtime-load", WARNING, \
        "link it, and what it imports, to the libraries whose symbols they use") \
    ROW(RUNTIME_LOAD_NO_PACKAGE, "runtime-load", WARNING, "install package {package}") \
    ROW(RUNTIME_LOAD_NO_FILE, "runtime-load", WARNING, "reinstall package {package}") \
    /* What only the call's status tells */ \
    ROW(INIT_FAILED, "initialiser", ERROR, \
        "look in that library's own log: a missing driver or device is the usual reason") \
    ROW(BLOCKED, "policy", ERROR, \
        "use a signed build, or have it allowed in Smart App Control, AppLocker or the virus " \
        "scanner") \
    ROW(NO_CAUSE, "unknown", ERROR, NULL) \
    ROW(CALL_SKIPPED, "call", ERROR, "treat ROCLOAD_SKIPPED as the feature being absent") \
    ROW(CALL_BAD_ARGUMENT, "call", ERROR, "pass the name of one library, and no NULL") \
    ROW(CALL_UNKNOWN_NAME, "call", ERROR, \
        "check its spelling, or add it to the manifest, scan and generate again") \
    ROW(CALL_VERSION_MISMATCH, "call", ERROR, "scan that release and generate again") \
    ROW(CALL_PATH_TOO_LONG, "call", ERROR, "install in a folder with a shorter path") \
    ROW(CALL_BUFFER_TOO_SMALL, "call", ERROR, "pass one of ROCLOAD_PATH_MAX bytes") \
    ROW(CALL_NO_ROOT, "call", ERROR, "set options.root or ROCLOAD_ROOT to the installation") \
    ROW(CALL_AMBIGUOUS_FAMILY, "call", ERROR, \
        "set options.family or " ROCLOAD_FAMILY_VARIABLE ", or uninstall all but one") \
    ROW(CALL_MISSING_DATA, "call", ERROR, "reinstall the library's package")

#define ROCLOAD_FINDING_ID(id, kind, severity, advice) ROCLOAD_FINDING_##id,
typedef enum rocload_finding_id {
    ROCLOAD_FINDINGS(ROCLOAD_FINDING_ID)
    ROCLOAD_FINDING_COUNT
} rocload_finding_id;
/* clang-format on */

typedef enum rocload_severity { ROCLOAD_SEVERITY_WARNING, ROCLOAD_SEVERITY_ERROR } rocload_severity;

typedef struct rocload_finding_type {
    const char *kind;
    rocload_severity severity;
    const char *advice; /* or NULL */
} rocload_finding_type;

ROCLOAD_PRIVATE const rocload_finding_type *rocload_type_of(rocload_finding_id id);

#endif
