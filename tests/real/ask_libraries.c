/* Loads MIOpen and rocBLAS, asks each for its version, and prints where their data is. */
#include "rocload.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rocload_error error;

static void fail(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    exit(1);
}

static void find(const char *library, const char *name, void *function)
{
    void *handle = rocload_open(library, NULL, &error);
    void *address = handle ? dlsym(handle, name) : NULL;

    if (!address)
        fail(handle ? dlerror() : error.message);
    memcpy(function, &address, sizeof address);
}

static void print_data(const char *library, const char *key)
{
    char path[ROCLOAD_PATH_MAX];

    if (rocload_find_data(library, key, NULL, path, sizeof path, &error) != ROCLOAD_OK)
        fail(error.message);
    puts(path);
}

int main(void)
{
    int (*miopen_version)(size_t *, size_t *, size_t *);
    int (*rocblas_version)(char *, size_t);
    size_t major = 0, minor = 0, patch = 0;
    char text[256] = "";

    find("miopen", "miopenGetVersion", &miopen_version);
    find("rocblas", "rocblas_get_version_string", &rocblas_version);
    if (miopen_version(&major, &minor, &patch) != 0 || rocblas_version(text, sizeof text) != 0)
        fail("a call failed");
    printf("%lu.%lu.%lu\n%s\n", (unsigned long)major, (unsigned long)minor, (unsigned long)patch,
           text);
    print_data("miopen", "db");
    print_data("rocblas", "library");
    print_data("hipblaslt", "library");
    return 0;
}
