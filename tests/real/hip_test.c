/* hip_test LIBRARY [ARCH]: preloads LIBRARY, prints HIP's version or compiles a kernel for ARCH
 * (for "", the machine's GPU), and then prints the path of every library that is mapped. */
#include "rocload_explain.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static void *library;

/* POSIX lets a function's address travel as a void pointer; ISO C has no cast for it. */
static int find(const char *name, void *function)
{
    void *address = dlsym(library, name);

    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static int print_version(void)
{
    int (*get_version)(int *);
    int version = 0;

    if (!find("hipRuntimeGetVersion", &get_version) || get_version(&version) != 0)
        return 1;
    printf("version %d\n", version);
    return 0;
}

static int compile(const char *architecture)
{
    static const char kernel[] = "extern \"C\" __global__ void twice(float *x) { x[0] *= 2; }";
    int (*create)(void **, const char *, const char *, int, const char **, const char **);
    int (*build)(void *, int, const char **);
    int (*get_size)(void *, size_t *);
    char text[64];
    const char *option = text;
    void *program;
    size_t size = 0;

    snprintf(text, sizeof text, "--offload-arch=%s", architecture);
    if (!find("hiprtcCreateProgram", &create) || !find("hiprtcCompileProgram", &build) ||
        !find("hiprtcGetCodeSize", &get_size) ||
        create(&program, kernel, "twice.hip", 0, NULL, NULL) != 0 ||
        build(program, *architecture != 0, &option) != 0 || get_size(program, &size) != 0)
        return 1;
    printf("code %lu\n", (unsigned long)size);
    return 0;
}

static void print_mapped(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[8192];

    while (maps && fgets(line, sizeof line, maps))
        if (strstr(line, ".so") && strchr(line, '/'))
            printf("mapped %s", strchr(line, '/'));
    if (maps)
        fclose(maps);
}

int main(int argc, char **argv)
{
    rocload_error error;
    int status;

    library = rocload_open(argv[1], NULL, &error);
    if (!library) {
        char text[8192];

        rocload_explain(&error, text, sizeof text);
        fprintf(stderr, "%s\n%s", error.message, text);
        return 2;
    }
    status = argc > 2 ? compile(argv[2]) : print_version();
    print_mapped();
    return status;
}
