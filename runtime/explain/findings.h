/* Every finding that an analysis can make: its name, its `kind` in JSON, its severity, its advice,
 * and the advice that takes the place of that for a reader who has the manifest.
 *
 * An error stops the load, so it becomes a warning if the load can do without the library. A cause
 * is an error that others follow from, and so it comes first.
 *
 * Advice may hold {name} (the library as it was asked for), {file} (that without any folder),
 * {importer}, {path} and {folder} (of the finding), {other}, {other path} and {other folder} (the
 * same of its other path), {package} (with its hint) and {paths} (of all findings of its kind).
 * In a command, write {word FIELD} for a word of the shell's, and {preload FIELD} for the variables
 * that make a program start with those files. */
#ifndef ROCLOAD_FINDINGS_H
#define ROCLOAD_FINDINGS_H

#include "tree.h"

/* clang-format off */
#define ROCLOAD_ADVISE_SAME_RELEASE "install both from the same release"
#define ROCLOAD_ADVISE_OWN_RELEASE \
    "install the release that this program was built for, or a build of the program for this one"
#define ROCLOAD_ADVISE_SCAN "run rocload scan on this tree and generate again"
#define ROCLOAD_ADVISE_INTERPRETER "load it into the interpreter that it was built for, in that version"
#define ROCLOAD_ADVISE_REPORT "tell this program's maker"
#define ROCLOAD_ADVISE_LATER "have the loader search its folder, or have the program preload it"
#define ROCLOAD_ADVISE_PRELOAD "preload it: rocload scan adds it to the manifest, once it is installed"
#define ROCLOAD_ADVISE_NO_PATH \
    "give {file} a SONAME and relink {importer}, or run: " \
    "patchelf --replace-needed {word name} {word file} {word importer}"
#define ROCLOAD_ADVISE_NO_EXECSTACK \
    "relink it with -Wl,-z,noexecstack, or use --clear-execstack of patchelf 0.18"
#define ROCLOAD_ADVISE_REDISTRIBUTABLE \
    "install the Microsoft Visual C++ Redistributable, or ship the DLL with its importer"
#define ROCLOAD_ADVISE_BESIDE "put the DLLs beside the program, where Windows looks first"
#define ROCLOAD_ADVISE_STUBS "call it through link stubs (rocload stubs)"
#define ROCLOAD_ADVISE_STATIC_TLS \
    "start the program with {preload paths}; its maker can build it without " \
    "-ftls-model=initial-exec"

#define ROCLOAD_FINDINGS(ROW) \
    /* A library that is not found */ \
    ROW(MISSING, "missing", ERROR, "install the package that ships it", NULL) \
    ROW(MISSING_WITHOUT_TREE, "missing", ERROR, \
        "install the package that ships it; --root DIR looks for it in a tree", NULL) \
    ROW(MISSING_PACKAGE, "missing", ERROR, "install package {package}", NULL) \
    ROW(MISSING_FROM_PACKAGE, "missing", ERROR, "reinstall package {package}", NULL) \
    ROW(MISSING_LOADER, "missing", CAUSE, "install the C library that it was built for", NULL) \
    ROW(UNREACHABLE, "unreachable", ERROR, "preload it, or have the loader search {folder}", NULL) \
    ROW(NO_DEFAULT_FOLDERS, "unreachable", ERROR, \
        "start the program with {preload name}; its maker can relink {importer} without " \
        "-z nodefaultlib", "relink {importer} without -z nodefaultlib") \
    ROW(NOT_IN_TABLE, "unreachable", ERROR, ROCLOAD_ADVISE_OWN_RELEASE, \
        "preload it (rocload scan adds it to the manifest), or have the loader search {folder}") \
    ROW(MOVED, "unreachable", ERROR, ROCLOAD_ADVISE_OWN_RELEASE, \
        "run rocload scan on this tree, which follows files that have moved, and generate again") \
    ROW(BELOW_ROOT, "unreachable", ERROR, \
        "an installation lies further down, with {path}: name its own top folder as the root", \
        NULL) \
    ROW(PRELOADED_TOO_LATE, "unreachable", ERROR, ROCLOAD_ADVISE_OWN_RELEASE, \
        "it is preloaded too late: " ROCLOAD_ADVISE_SCAN) \
    ROW(OTHER_RELEASE, "near-name", ERROR, \
        "its importer was built against another release: install both from the same one", NULL) \
    ROW(TABLE_OF_OTHER_RELEASE, "near-name", ERROR, \
        "this is another release: " ROCLOAD_ADVISE_OWN_RELEASE, \
        "the table is for another release: " ROCLOAD_ADVISE_SCAN) \
    ROW(LOST_SYMLINK, "near-name", ERROR, \
        "in that folder, run: ln -s {word other} {word name}", NULL) \
    ROW(LOST_SYMLINK_OF_TABLE, "near-name", ERROR, "reinstall its package", \
        "reinstall its package, or " ROCLOAD_ADVISE_SCAN) \
    ROW(ELF_TOO_EARLY, "too-early", ERROR, \
        "start the program with {folder} in LD_LIBRARY_PATH; its maker can give it a RUNPATH, or " \
        ROCLOAD_ADVISE_STUBS, NULL) \
    ROW(PE_TOO_EARLY, "too-early", ERROR, \
        ROCLOAD_ADVISE_BESIDE "; its maker can link it with /DELAYLOAD, or " \
        ROCLOAD_ADVISE_STUBS, NULL) \
    ROW(MSVC_RUNTIME, "msvc-runtime", ERROR, ROCLOAD_ADVISE_REDISTRIBUTABLE, NULL) \
    ROW(MSVC_RUNTIME_UNSEEN, "msvc-runtime", WARNING, ROCLOAD_ADVISE_REDISTRIBUTABLE, NULL) \
    ROW(VISUAL_STUDIO_ONLY, "msvc-runtime", ERROR, \
        "use a build of its importer with a release runtime, and with an OpenMP that can be " \
        "shipped", NULL) \
    ROW(OTHER_LIBC, "musl", CAUSE, \
        "install the build for this C library; ROCm is built for glibc only", NULL) \
    ROW(MUSL_PROCESS, "musl", CAUSE, "use a glibc system, which ROCm needs in any case", NULL) \
    ROW(MISSING_FROM_INTERPRETER, "missing", ERROR, ROCLOAD_ADVISE_INTERPRETER, NULL) \
    ROW(INTERPRETER_LIBRARY, "missing", WARNING, \
        "load it into an interpreter that is built with {name}, or install that library", NULL) \
    /* An import that no preload can satisfy */ \
    ROW(WRONG_SONAME, "soname", ERROR, \
        "start the program with {folder} in LD_LIBRARY_PATH; its maker can relink it with " \
        "-Wl,-soname,{word name}", \
        "relink it with -Wl,-soname,{word name}, or relink {importer} against it or with a " \
        "RUNPATH to {folder}") \
    ROW(WRONG_SONAME_FOUND, "soname", WARNING, \
        "its maker can relink it with -Wl,-soname,{word name}", \
        "relink it with -Wl,-soname,{word name}, or relink {importer} against it") \
    ROW(ABSOLUTE_IMPORT, "missing", ERROR, ROCLOAD_ADVISE_NO_PATH, NULL) \
    ROW(RELATIVE_IMPORT, "working-directory", ERROR, ROCLOAD_ADVISE_NO_PATH, NULL) \
    ROW(RELATIVE_IMPORT_FOUND, "working-directory", WARNING, ROCLOAD_ADVISE_NO_PATH, NULL) \
    /* A file that the loader refuses */ \
    ROW(UNREADABLE, "unreadable", ERROR, "check the path and its permissions", NULL) \
    ROW(UNREADABLE_THEN, "unreadable", CAUSE, \
        "check the permissions of that path, and the limit on open files", NULL) \
    ROW(UNTRUSTED, "unreadable", CAUSE, \
        "if you trust those files, set the variable ROCLOAD_ROOT to their root; if not, move the " \
        "program to a folder of your own", NULL) \
    ROW(NOEXEC_MOUNT, "unreadable", CAUSE, "install it on another file system", NULL) \
    ROW(WRONG_MACHINE, "wrong-machine", ERROR, "install the build for this machine", NULL) \
    ROW(NEWER_PROCESSOR, "wrong-machine", CAUSE, "install a build for older processors", NULL) \
    ROW(NEWER_KERNEL, "wrong-machine", CAUSE, "use a newer kernel", NULL) \
    ROW(WRONG_OS, "not-a-library", ERROR, "install the build for Linux", NULL) \
    ROW(LFS_POINTER, "not-a-library", ERROR, "run git lfs pull", NULL) \
    ROW(LINKER_SCRIPT, "not-a-library", ERROR, \
        "name the versioned file that the script stands for", NULL) \
    ROW(SYMLINK_TEXT, "not-a-library", ERROR, \
        "unpack or check out again with symbolic links on, or copy the target over it", NULL) \
    ROW(PROGRAM, "not-a-library", ERROR, "use a build that is linked with -shared", NULL) \
    ROW(NO_DLOPEN, "not-a-library", ERROR, \
        "start the program with {preload path}; its maker can relink it without -z nodlopen", \
        "relink it without -z nodlopen") \
    ROW(NOT_A_LIBRARY, "not-a-library", ERROR, \
        "check that this is the file you mean, and if so install it again", NULL) \
    ROW(DAMAGED, "not-a-library", ERROR, \
        "install it again: the copy is damaged or incomplete", NULL) \
    ROW(IN_PLACE_OF_SYSTEM, "not-a-library", ERROR, \
        "remove that file, which is found before Windows' own", NULL) \
    ROW(MALFORMED, "not-a-library", ERROR, \
        "use a copy that no tool has edited: strip after patchelf is the usual cause", NULL) \
    ROW(UNIMPORTED_VERSIONS, "not-a-library", ERROR, \
        "use a copy whose imports have not been edited, or rename them with patchelf " \
        "--replace-needed, which renames the version record too", NULL) \
    ROW(STACK_REFUSED, "executable-stack", ERROR, \
        "start the program with GLIBC_TUNABLES=glibc.rtld.execstack=2; or " \
        ROCLOAD_ADVISE_NO_EXECSTACK, ROCLOAD_ADVISE_NO_EXECSTACK) \
    ROW(STACK_ALLOWED, "executable-stack", WARNING, ROCLOAD_ADVISE_NO_EXECSTACK, NULL) \
    ROW(LATE_SANITIZER, "initialiser", CAUSE, "start the program with {preload path}", NULL) \
    ROW(STATIC_TLS, "static-tls", ERROR, ROCLOAD_ADVISE_STATIC_TLS, NULL) \
    ROW(STATIC_TLS_TIGHT, "static-tls", WARNING, ROCLOAD_ADVISE_STATIC_TLS, NULL) \
    /* Two files of one name. What the winner lacks, and a conflict with it, have the same advice. */ \
    ROW(SHADOWED, "shadowed", WARNING, \
        "take that copy's folder out of the search path, or have the other copy loaded first", NULL) \
    ROW(SHADOWED_BY_SYSTEM32, "shadowed", WARNING, \
        "put the other copy beside its importer, or have it loaded first; leave System32 alone", \
        NULL) \
    ROW(SHADOWED_BY_PRELOAD, "shadowed", WARNING, "take {path} out of LD_PRELOAD", NULL) \
    ROW(SHADOWED_BY_LOADED, "shadowed", WARNING, \
        "load this before whatever loads that copy, or take that out of the process", \
        "preload before that copy is loaded; if it will do, set \"conflict\": \"reuse\" or " \
        "options.reuse") \
    ROW(SHADOWED_IN_ELF_PROGRAM, "shadowed", WARNING, \
        "start the program with {preload other path}; its maker can give it an RPATH to " \
        "{other folder}", NULL) \
    ROW(SHADOWED_IN_CXX_PROGRAM, "shadowed", WARNING, \
        "start the program with {preload other path}; its maker can link it with " \
        "-static-libstdc++ -static-libgcc, or give it an RPATH to {other folder}", NULL) \
    ROW(SHADOWED_IN_PE_PROGRAM, "shadowed", WARNING, ROCLOAD_ADVISE_BESIDE, NULL) \
    ROW(CONFLICT, "shadowed", CAUSE, NULL, NULL) \
    ROW(CONFLICT_WITHIN_PRELOAD, "shadowed", CAUSE, "remove that copy", \
        "remove that copy, or relink what leads to it: its SONAME, or the RUNPATH of its importer") \
    ROW(REPLACED, "shadowed", CAUSE, "start the program again", NULL) \
    ROW(TWO_COPIES, "two-copies", WARNING, \
        "install builds of their importers that use the same one", NULL) \
    ROW(OWN_COPY, "two-copies", WARNING, \
        "build against the root's copy and ship none, or give this one another name", NULL) \
    /* Binding */ \
    ROW(NO_VERSION, "missing-version", ERROR, ROCLOAD_ADVISE_SAME_RELEASE, NULL) \
    ROW(NEWER_GLIBC, "missing-version", CAUSE, \
        "it needs a newer distribution; or install a build for this one, since glibc cannot be " \
        "replaced by itself", NULL) \
    ROW(NEWER_RUNTIME, "missing-version", ERROR, \
        "it needs a newer C++ runtime than this machine's: install one, or a newer distribution", \
        NULL) \
    ROW(NEWER_THAN_CONSUMER, "missing-version", WARNING, NULL, NULL) \
    ROW(NO_SYMBOL, "missing-symbol", ERROR, ROCLOAD_ADVISE_SAME_RELEASE, NULL) \
    ROW(NO_UNVERSIONED_SYMBOL, "missing-symbol", ERROR, \
        ROCLOAD_ADVISE_SAME_RELEASE "; if the symbol is another library's or the host program's, " \
        "link or load that first", NULL) \
    ROW(NO_EXPORT, "missing-export", ERROR, ROCLOAD_ADVISE_SAME_RELEASE, NULL) \
    ROW(UNDEFINED_SYMBOL, "undefined-symbol", ERROR, \
        "install it and its libraries from the same release, or link it to the one that has the " \
        "symbol", NULL) \
    ROW(INTERPRETER_SYMBOL, "undefined-symbol", ERROR, ROCLOAD_ADVISE_INTERPRETER, NULL) \
    ROW(UNDERLINKED, "undefined-symbol", ERROR, \
        "start the program with {preload other path}; its maker can link it to {other}, which " \
        "has the symbol", \
        "link it to {other}, which has the symbol, or mark that \"global\" and name it in this " \
        "one's \"dependencies\"") \
    /* What loads now, and fails later */ \
    ROW(DELAY_IMPORT, "delay-import", WARNING, ROCLOAD_ADVISE_LATER, ROCLOAD_ADVISE_PRELOAD) \
    ROW(RUNTIME_LOAD, "runtime-load", WARNING, ROCLOAD_ADVISE_LATER, ROCLOAD_ADVISE_PRELOAD) \
    ROW(RUNTIME_LOAD_OTHER_NAME, "runtime-load", WARNING, \
        "if {path} is meant, give it a link called {name} in a folder that the loader searches", \
        "if {path} is meant, add {name} to the \"aliases\" of its entry") \
    ROW(RUNTIME_LOAD_OTHER_COPY, "runtime-load", WARNING, \
        "have the loader find a link called {name} to {other path} first", NULL) \
    ROW(RUNTIME_LOAD_FOREIGN, "runtime-load", WARNING, \
        "install it in the tree, or take {folder} out of that search path", NULL) \
    ROW(RUNTIME_LOAD_NO_PACKAGE, "runtime-load", WARNING, "install package {package}", NULL) \
    ROW(RUNTIME_LOAD_NO_FILE, "runtime-load", WARNING, "reinstall package {package}", NULL) \
    ROW(PASSED_OVER, "passed-over", WARNING, \
        "if that is the installation you mean, set ROCLOAD_ROOT to it, and repair what then " \
        "fails", NULL) \
    /* What only the call's status tells */ \
    ROW(INIT_FAILED, "initialiser", ERROR, \
        "look in that library's own log: a missing driver or device is the usual reason", NULL) \
    ROW(BLOCKED, "policy", CAUSE, \
        "use a signed build, or have it allowed in Smart App Control, AppLocker or the virus " \
        "scanner", NULL) \
    ROW(NO_CAUSE, "unknown", ERROR, NULL, NULL) \
    ROW(CALL_SKIPPED, "call", ERROR, "install it, if it is made for this platform", \
        "treat ROCLOAD_SKIPPED as the feature being absent") \
    ROW(CALL_BAD_ARGUMENT, "call", ERROR, \
        ROCLOAD_ADVISE_REPORT ", who must pass the name of one library, and no NULL", NULL) \
    ROW(CALL_UNKNOWN_NAME, "call", ERROR, \
        "check its spelling, or use a build of the program that has it", \
        "check its spelling, or add it to the manifest, scan and generate again") \
    ROW(CALL_VERSION_MISMATCH, "call", ERROR, ROCLOAD_ADVISE_OWN_RELEASE, \
        "scan that release and generate again") \
    ROW(CALL_PATH_TOO_LONG, "call", ERROR, "install in a folder with a shorter path", NULL) \
    ROW(CALL_BUFFER_TOO_SMALL, "call", ERROR, \
        ROCLOAD_ADVISE_REPORT ", who must pass one of ROCLOAD_PATH_MAX bytes", NULL) \
    ROW(CALL_NO_ROOT, "call", ERROR, "set the variable ROCLOAD_ROOT to the installation", \
        "set options.root or ROCLOAD_ROOT to the installation") \
    ROW(CALL_NOT_INSTALLED, "call", ERROR, \
        "install it, or set the variable ROCLOAD_ROOT to the folder that it is in", NULL) \
    ROW(CALL_OTHER_RELEASE, "call", ERROR, \
        "install a release that the message names, or a build of the program for this one", NULL) \
    ROW(CALL_SECOND_VERSION, "call", ERROR, \
        "remove one of the two releases, or set the variable ROCLOAD_ROOT to a whole one", NULL) \
    ROW(CALL_AMBIGUOUS_FAMILY, "call", ERROR, \
        "set the variable " ROCLOAD_FAMILY_VARIABLE ", or uninstall all but one", \
        "set options.family or " ROCLOAD_FAMILY_VARIABLE ", or uninstall all but one") \
    ROW(CALL_MISSING_DATA, "call", ERROR, "reinstall the library's package", NULL) \
    ROW(CALL_UNSUPPORTED_GPU, "call", ERROR, NULL, NULL) \
    ROW(CALL_NO_GPU, "call", ERROR, NULL, NULL) \
    ROW(CALL_CANNOT_TELL, "call", WARNING, "load the library, and see whether it runs", NULL)

#define ROCLOAD_FINDING_ID(id, kind, severity, advice, builder_advice) ROCLOAD_FINDING_##id,
typedef enum rocload_finding_id {
    ROCLOAD_FINDINGS(ROCLOAD_FINDING_ID)
    ROCLOAD_FINDING_COUNT
} rocload_finding_id;
/* clang-format on */

typedef enum rocload_severity {
    ROCLOAD_SEVERITY_WARNING,
    ROCLOAD_SEVERITY_ERROR,
    ROCLOAD_SEVERITY_CAUSE
} rocload_severity;

typedef struct rocload_finding_type {
    const char *kind;
    rocload_severity severity;
    const char *advice, *builder_advice; /* either may be NULL */
} rocload_finding_type;

ROCLOAD_PRIVATE const rocload_finding_type *rocload_type_of(rocload_finding_id id);

#endif
