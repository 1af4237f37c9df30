/* What a file exports: the kind of each symbol, and whether it is an extension module. */
#include "reader.h"

#include <stdlib.h>
#include <string.h>

/* PE has no symbol types, and hand-written assembly often gives none, so the section tells. */
rocload_export_kind rocload_binary_export_kind(rocload_binary *binary, const rocload_symbol *symbol)
{
    enum { ELF_STT_NOTYPE = 0, ELF_STT_FUNC = 2, ELF_STT_GNU_IFUNC = 10 };

    if (binary->image.format == ROCLOAD_PE && !symbol->target)
        return ROCLOAD_EXPORTS_NOTHING;
    if (binary->image.format == ROCLOAD_PE)
        return rocload_pe_is_forwarder(binary, symbol->target) ||
                       rocload_binary_is_code(binary, symbol->target)
                   ? ROCLOAD_EXPORTS_FUNCTION
                   : ROCLOAD_EXPORTS_DATA;
    if ((symbol->section == ELF_SHN_ABS && !symbol->target) || symbol->is_old_version)
        return ROCLOAD_EXPORTS_NOTHING;
    if (symbol->type != ELF_STT_FUNC && symbol->type != ELF_STT_GNU_IFUNC &&
        !(symbol->type == ELF_STT_NOTYPE && rocload_binary_is_code(binary, symbol->target)))
        return ROCLOAD_EXPORTS_DATA;
    return symbol->binding == ELF_STB_WEAK ? ROCLOAD_EXPORTS_WEAK_FUNCTION
                                           : ROCLOAD_EXPORTS_FUNCTION;
}

/* A library's pattern ends in a star, so that a scan of a program that holds this code does not
 * take it for a run-time load. */
static const rocload_language languages[] = {
    {"Python",
     {"PyInit_", "PyInitU_", "PyModExport_", NULL},
     {"Py", "_Py", NULL},
     {"python3.dll*", "python3t.dll*", "python3_d.dll*", "python36*.dll*", "python37*.dll*",
      "python38*.dll*", "python39*.dll*", "python31*.dll*", "vcruntime140.dll*", NULL},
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

static int uses_symbols_of(rocload_binary *binary, const rocload_language *language)
{
    rocload_symbol symbol;

    for (symbol.cursor = 0; rocload_elf_next_symbol(binary, &symbol);)
        if (has_prefix(symbol.name, language->symbols))
            return 1;
    return 0;
}

/* A name such as boot_device could be any C library's. */
static int is_entry_point(rocload_binary *binary, const char *name,
                          const rocload_language *language)
{
    return has_prefix(name, language->entry_points) &&
           (name[0] < 'a' || binary->image.format == ROCLOAD_PE ||
            uses_symbols_of(binary, language));
}

const rocload_language *rocload_language_of_file(rocload_binary *binary)
{
    rocload_symbol symbol;

    for (symbol.cursor = 0; rocload_binary_next_export(binary, &symbol);)
        for (size_t i = 0; i < ROCLOAD_COUNT(languages); i++)
            if (is_entry_point(binary, symbol.name, &languages[i]))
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

/* The 11 of x.cpython-311-x86_64-linux-gnu.so, x.cp311-win_amd64.pyd, libpython3.11.so and
 * python311.dll; or 0. */
static long python_minor_version(const char *name)
{
    static const char *const marks[] = {".cpython-3", ".cp3", "python3.", "python3"};

    for (size_t i = 0; i < ROCLOAD_COUNT(marks); i++)
        if (strstr(name, marks[i]))
            return strtol(strstr(name, marks[i]) + strlen(marks[i]), NULL, 10);
    return 0;
}

int rocload_is_for_other_version(const char *extension, const char *library)
{
    long own = python_minor_version(extension);
    long other = python_minor_version(library);

    return own && other && own != other;
}
