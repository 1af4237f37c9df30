#include "names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rocload_same_name(rocload_format format, const char *a, const char *b)
{
    if (format != ROCLOAD_PE)
        return strcmp(a, b) == 0;
    while (*a && rocload_lower(*a) == rocload_lower(*b))
        a++, b++;
    return *a == *b;
}

int rocload_preload_satisfies(rocload_format format, const char *soname, const char *name)
{
    return format == ROCLOAD_PE || (soname && strcmp(soname, name) == 0);
}

/* Where ".so" or ".so.VERSION" starts, or NULL. */
static const char *find_so(const char *name)
{
    for (const char *at = strstr(name, ".so"); at; at = strstr(at + 1, ".so"))
        if (at[3] == '\0' || at[3] == '.')
            return at;
    return NULL;
}

rocload_format rocload_format_of_name(const char *name)
{
    static const char *const extensions[] = {".dll", ".pyd", ".drv", ".ocx"};
    const char *dot = strrchr(name, '.');

    for (size_t i = 0; dot && i < ROCLOAD_COUNT(extensions); i++)
        if (rocload_same_name(ROCLOAD_PE, extensions[i], dot))
            return ROCLOAD_PE;
    return find_so(name) ? ROCLOAD_ELF : ROCLOAD_NO_FORMAT;
}

const char *rocload_bare_name(const char *name, char *stem)
{
    rocload_format format = rocload_format_of_name(name);
    const char *so = format == ROCLOAD_ELF ? find_so(name) : NULL;
    size_t length = so ? (size_t)(so - name) : strlen(name) - (format == ROCLOAD_PE ? 4 : 0);
    size_t start = length > 3 && rocload_match("lib*", name, 1) ? 3 : 0;
    size_t used = 0;

    while (start < length && used < ROCLOAD_NAME_MAX - 1)
        stem[used++] = rocload_lower(name[start++]);
    stem[used] = '\0';
    return so && so[3] ? so + 4 : "";
}

const char *rocload_find_hash(const char *name, size_t *length)
{
    for (const char *dash = strchr(name, '-'); dash; dash = strchr(dash + 1, '-')) {
        *length = 1 + strspn(dash + 1, "0123456789abcdef");
        if (dash > name && *length > 8 && strchr("-.", dash[*length]))
            return dash;
    }
    return NULL;
}

/* Where the name's last number starts, if that is a version: x-1.2, x_3, x.4 or x0605. Or NULL. */
static char *find_last_version(char *name)
{
    char *start = name + strlen(name);
    char *zero;

    while (start > name && strchr("0123456789.", start[-1]))
        start--;
    if (*start && start > name + 1 && strchr("-_", start[-1]))
        return start - 1;
    if (*start == '.' && start > name)
        return start;
    zero = strchr(start, '0');
    return zero && zero > name && strspn(zero, "0123456789") >= 4 ? zero : NULL;
}

char *rocload_stem(const char *name, char *stem)
{
    const char *hash;
    char *version;
    size_t length;

    rocload_bare_name(name, stem);
    while ((hash = rocload_find_hash(stem, &length)) != NULL)
        memmove(stem + (hash - stem), hash + length, strlen(hash + length) + 1);
    while ((version = find_last_version(stem)) != NULL)
        *version = '\0';
    return stem;
}

int rocload_same_stem(const char *a, const char *b)
{
    char left[ROCLOAD_NAME_MAX];
    char right[ROCLOAD_NAME_MAX];

    return strcmp(rocload_stem(a, left), rocload_stem(b, right)) == 0;
}

/* AMD's own packages end a file's name in the release, as in 6.3.60303, and some in plain 6.3.3.
 * Others put HIP's build number there. */
void rocload_release_in_name(const char *name, char *release)
{
    char *end;
    unsigned long major;
    unsigned long minor;
    unsigned long build;

    rocload_version_in_name(name, release);
    major = strtoul(release, &end, 10);
    minor = *end == '.' ? strtoul(end + 1, &end, 10) : 0;
    if (*end != '.')
        return;
    build = strtoul(end + 1, NULL, 10);
    *end = '\0';
    if (build < 100 || build / 100 == major * 100 + minor)
        snprintf(end, ROCLOAD_VERSION_MAX - (size_t)(end - release), ".%lu", build % 100);
}

int rocload_is_listed(rocload_format format, const char *name, const char *const *elf,
                      const char *const *pe)
{
    /* Testing one letter first spares most of the matching. Nearly all ELF names begin "lib". */
    size_t at = format == ROCLOAD_ELF && strncmp(name, "lib", 3) == 0 ? 3 : 0;
    char letter = (char)(format == ROCLOAD_PE ? rocload_lower(name[at]) : name[at]);

    for (const char *const *pattern = format == ROCLOAD_PE ? pe : elf; *pattern; pattern++)
        if ((*pattern)[at] == letter && rocload_match(*pattern, name, format == ROCLOAD_PE))
            return 1;
    return 0;
}

/* clang-format off */

int rocload_is_libc(const char *name)
{
    static const char *const elf[] = {
        "ld-linux*", "ld-musl-*", "ld.so.*", "ld64.so.*", "linux-vdso*", "linux-gate*", "libc.so*",
        "libc.musl-*", "libm.so.*", "libmvec.so.*", "libdl.so.*", "libpthread.so.*", "librt.so.*",
        "libutil.so.*", "libresolv.so.*", "libanl.so.*", "libnsl.so.1", "libBrokenLocale.so.*",
        "libthread_db.so.*", "libc_malloc_debug.so.*", NULL};

    return rocload_is_listed(ROCLOAD_ELF, name, elf, NULL);
}

int rocload_is_compiler_runtime(rocload_format format, const char *name)
{
    static const char *const elf[] = {
        "libstdc++.so.*", "libgcc_s.so.*", NULL};
    /* The redistributable's files. Debug builds and libomp140 come only with Visual Studio. */
    static const char *const pe[] = {
        "vcruntime140.dll*", "vcruntime140_1.dll*", "vcruntime140_threads.dll*", "msvcp140.dll*",
        "msvcp140_1.dll*", "msvcp140_2.dll*", "msvcp140_atomic_wait.dll*",
        "msvcp140_codecvt_ids.dll*", "concrt140.dll*", "vcomp140.dll*", "vccorlib140.dll*",
        "vcamp140.dll*", NULL};

    return rocload_is_listed(format, name, elf, pe);
}

int rocload_is_common(rocload_format format, const char *name)
{
    static const char *const elf[] = {
        "libz.so.*", "libzstd.so.*", "liblzma.so.*", "libbz2.so.*", "libnuma.so.*", "libelf.so.*",
        "libdrm.so.*", "libdrm_amdgpu.so.*", "libtinfo.so.*", "libgomp.so.*", "libatomic.so.*",
        "libxml2.so.*", "libiconv.so.*", "libicu*", "libffi.so.*", "libexpat.so.*",
        "libsqlite3.so.*", "libomp.so*", "libiomp5.so*", NULL};
    static const char *const pe[] = {
        "zlib.dll*", "zlib1.dll*", "zstd.dll*", "libzstd.dll*", "liblzma.dll*", "libbz2.dll*",
        "sqlite3.dll*", "libstdc++-6.dll*", "libgcc_s_*", "libwinpthread-1.dll*",
        "libomp.dll*", "libomp140*", "libiomp5md.dll*", NULL};

    return rocload_is_compiler_runtime(format, name) ||
           rocload_is_listed(format, name, elf, pe);
}

/* clang-format on */
