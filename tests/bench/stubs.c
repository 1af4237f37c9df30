/* stubs call LIBRARY: prints the nanoseconds of a call of its function, by a stub or by the PLT.
 * stubs bind LIBRARY: prints those of binding it, once it is loaded. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "nanoseconds.h"
#include "rocload_stubs.h"

#include <stdio.h>
#include <string.h>

int A_value(void);

/* Its own alignment keeps the loop's place in a cache line the same in both programs. */
__attribute__((noinline, aligned(64))) static double time_calls(void)
{
    enum { CALLS = 20 * 1000 * 1000 };
    double start = nanoseconds();
    int total = 0;

    for (int i = 0; i < CALLS; i++)
        total += A_value();
    return total == CALLS ? (nanoseconds() - start) / CALLS : -1;
}

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    double start;
    double took;

    if (rocload_preload(name, NULL, NULL) != ROCLOAD_OK)
        return 1;
    start = nanoseconds();
    if (rocload_bind(name, NULL, NULL) != ROCLOAD_OK)
        return 1;
    took = nanoseconds() - start;
    took = strcmp(argv[1], "call") == 0 ? time_calls() : took;
    return took < 0 || printf("%f\n", took) < 0;
}
