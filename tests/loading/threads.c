/* 64 threads preload the names in argv, each in an order of its own, while the libraries'
 * constructors call back in. Prints how many calls failed. */
#include "rocload.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 64 };

static char **names;
static int name_count;
static int failures;
static pthread_barrier_t start;

void reenter(const char *name);

void reenter(const char *name)
{
    rocload_error error;

    if (rocload_preload(name, NULL, &error) != ROCLOAD_OK) {
        fprintf(stderr, "%s\n", error.message);
        __atomic_add_fetch(&failures, 1, __ATOMIC_RELAXED);
    }
}

static void *work(void *number)
{
    pthread_barrier_wait(&start);
    for (int i = 0; i < 3 * name_count; i++)
        reenter(names[(*(int *)number + i) % name_count]);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];

    names = argv + 1;
    name_count = argc - 1;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, work, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("failures %d\n", failures);
    return 0;
}
