#include "extensions.h"

#include <string.h>

/* A library's pattern ends in a star, so that a scan of a program that holds this code does not
 * take it for a run-time load. */
static const rocload_language languages[] = {{"Python",
                                              {"PyInit_", "PyInitU_", "PyModExport_", NULL},
                                              {"Py", "_Py", NULL},
                                              {"python3*.dll*", "vcruntime140.dll*", NULL},
                                              "libpython3*"},
                                             {"Perl",
                                              {"boot_", NULL},
                                              {"Perl", "PL_", "perl_", "perlsio_", NULL},
                                              {"perl5*.dll*", NULL},
                                              "libperl.so*"},
                                             {"Java",
                                              {"JNI_OnLoad", "Java_", "Agent_OnLoad", NULL},
                                              {"JNI_", "JVM_", "jio_", NULL},
                                              {"libjvm.so*", "libjava.so*", "jvm.dll*", NULL},
                                              NULL}};

/* A prefix is a whole word: "Py" begins PyFloat_Type, but not Pyramid. */
static int has_prefix(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        size_t length = strlen(*prefixes);

        if (strncmp(name, *prefixes, length) == 0 &&
            (name[length - 1] == '_' || name[length] < 'a' || name[length] > 'z'))
            return 1;
    }
    return 0;
}

const rocload_language *rocload_language_of_file(rocload_binary *binary)
{
    rocload_symbol symbol;

    for (symbol.cursor = 0; rocload_binary_next_export(binary, &symbol);)
        for (size_t i = 0; i < ROCLOAD_COUNT(languages); i++)
            if (has_prefix(symbol.name, languages[i].entry_points))
                return &languages[i];
    return NULL;
}

const rocload_language *rocload_language_of_symbol(const char *name)
{
    for (size_t i = 0; i < ROCLOAD_COUNT(languages); i++)
        if (has_prefix(name, languages[i].symbols))
            return &languages[i];
    return NULL;
}

const rocload_language *rocload_language_of_library(const char *name)
{
    for (size_t i = 0; i < ROCLOAD_COUNT(languages); i++) {
        if (languages[i].shared_build && rocload_match(languages[i].shared_build, name, 0))
            return &languages[i];
        for (const char *const *pattern = languages[i].libraries; *pattern; pattern++)
            if (rocload_match(*pattern, name, 1))
                return &languages[i];
    }
    return NULL;
}
