/* Loads the stub of MIOpen and prints what its function returns.
 *
 *     loader plain FILE      with the OS's loader alone
 *     loader preload ROOT    with the table; a failure is explained on standard output
 */
#include "rocload_explain.h"

#include <stdio.h>
#include <string.h>

typedef void (*function)(void);

#ifdef _WIN32

#include <windows.h>

static void *load_plainly(const char *path)
{
    char full[4096] = "";
    HMODULE library;

    GetFullPathNameA(path, sizeof full, full, NULL);
    library = LoadLibraryExA(full, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    if (!library)
        printf("Windows error %lu\n", GetLastError());
    return library;
}

static function find_function(void *library, const char *name)
{
    return (function)GetProcAddress(library, name);
}

#else

#include <dlfcn.h>

static void *load_plainly(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);

    if (!library)
        puts(dlerror());
    return library;
}

static function find_function(void *library, const char *name)
{
    void *address = dlsym(library, name);
    function found;

    memcpy(&found, &address, sizeof found);
    return found;
}

#endif

static void *preload(const char *root)
{
    static rocload_error error;
    static char report[8192];
    rocload_options options = {.root = root};
    void *library = rocload_open("stub_miopen", &options, &error);

    if (!library) {
        rocload_explain(&error, report, sizeof report);
        printf("%s\n%s", rocload_status_name(error.status), report);
    }
    return library;
}

int main(int argc, char **argv)
{
    void *library;
    function value;

    if (argc != 3)
        return 2;
    library = strcmp(argv[1], "plain") == 0 ? load_plainly(argv[2]) : preload(argv[2]);
    value = library ? find_function(library, "miopen_value") : NULL;
    if (!value)
        return 1;
    printf("value %d\n", ((int (*)(void))value)());
    return 0;
}
