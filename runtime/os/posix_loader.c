/* Asking the loader for a library. */
#include "posix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__
#define ROCLOAD_LIBC_NOTE ""
#else
#define ROCLOAD_LIBC_NOTE " (musl never reuses a preloaded library by name, and ROCm needs glibc)"
#endif

int rocload_os_is_shadowed(const char *name, const char *path)
{
    char other[ROCLOAD_OS_PATH];

    /* RTLD_NOLOAD gives an error only if the search finds nothing, whatever the variable says now.
     */
    if (!dlopen(name, RTLD_LAZY | RTLD_NOLOAD) && dlerror())
        return 0;
    for (const char *list = secure_getenv("LD_LIBRARY_PATH"); list && *list;) {
        int length = (int)strcspn(list, ":;");
        uintptr_t theirs;

        snprintf(other, sizeof other, length ? "%.*s/%s" : "%.*s%s", length, list, name);
        theirs = rocload_identify(other);
        if (theirs)
            return theirs != rocload_identify(path);
        list += length + (list[length] != '\0');
    }
    return 0;
}

/* dlerror's text, in the C locale, is all the evidence there is. */
static rocload_os_cause cause_of_words(const char *words)
{
    static const struct {
        const char *phrase;
        rocload_os_cause cause;
    } signs[] = {{": undefined symbol: ", ROCLOAD_OS_NO_SYMBOL},
                 {": version `", ROCLOAD_OS_NO_VERSION},
                 {"executable stack as", ROCLOAD_OS_EXECUTABLE_STACK},
                 {"No such file or directory", ROCLOAD_OS_NO_DEPENDENCY},
                 {"Too many open files", ROCLOAD_OS_UNREADABLE},
                 {"Permission denied", ROCLOAD_OS_UNREADABLE}};

    for (size_t i = 0; i < ROCLOAD_COUNT(signs); i++)
        if (strstr(words, signs[i].phrase))
            return signs[i].cause;
    return ROCLOAD_OS_UNEXPLAINED;
}

void *rocload_os_load(const char *path, int global, int lazy, rocload_os_failure *failure)
{
    void *handle =
        dlopen(path, (lazy ? RTLD_LAZY : RTLD_NOW) | (global ? RTLD_GLOBAL : RTLD_LOCAL));
    locale_t own_locale;

    if (handle)
        return handle;
    own_locale = uselocale(rocload_c_locale());
    snprintf(failure->words, sizeof failure->words, "%s" ROCLOAD_LIBC_NOTE, dlerror());
    failure->cause = cause_of_words(failure->words);
    failure->code = 0;
    uselocale(own_locale);
    return NULL;
}

/* The search path is fixed when the process starts. */
void *rocload_os_add_folder(const char *folder)
{
    (void)folder;
    return NULL;
}

void rocload_os_remove_folder(void *cookie)
{
    (void)cookie;
}
