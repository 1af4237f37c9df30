/* The programs that the runtime's rows compare.
 *
 *   load NAME           preloads NAME (with -DUSE_ROCLOAD); if there is no ROCm, prints the
 *                       nanoseconds that it took
 *   load PATH...        opens each path in turn (without)
 *   load NAME PATH      prints the nanoseconds of a repeated preload, and of a repeated dlopen */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dlfcn.h>
#include <stdio.h>

#ifdef USE_ROCLOAD

#include "nanoseconds.h"
#include "rocload.h"

enum { REPEATS = 200000 };

int main(int argc, char **argv)
{
    rocload_error error;
    double times[3] = {nanoseconds(), 0, 0};
    int failed = rocload_preload(argv[1], NULL, &error) != ROCLOAD_OK;

    if (error.status == ROCLOAD_NO_ROOT)
        printf("%f\n", nanoseconds() - times[0]);
    if (failed || argc < 3)
        return failed;
    times[0] = nanoseconds();
    for (int i = 0; i < REPEATS; i++)
        failed |= rocload_preload(argv[1], NULL, &error) != ROCLOAD_OK;
    times[1] = nanoseconds();
    for (int i = 0; i < REPEATS; i++)
        failed |= !dlopen(argv[2], RTLD_NOW);
    times[2] = nanoseconds();
    printf("%f %f\n", (times[1] - times[0]) / REPEATS, (times[2] - times[1]) / REPEATS);
    return failed;
}

#else

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (!dlopen(argv[i], RTLD_NOW))
            return 1;
    return 0;
}

#endif
