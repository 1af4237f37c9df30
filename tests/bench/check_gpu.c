/* check_gpu NAME TARGET: prints the status and the nanoseconds of a process's first check. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "nanoseconds.h"
#include "rocload_gpu.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    double start = nanoseconds();
    rocload_status status = rocload_check_gpu(argv[1], argv[argc - 1], NULL, NULL);
    double took = nanoseconds() - start;

    return printf("%s %f\n", rocload_status_name(status), took) < 0;
}
