/* Calls that race, each trial in a process of its own.
 *
 *   races roots TRIALS ROOT ROOT REUSE    16 threads preload A, half from each root
 *   races fork TRIALS ROOT                a child preloads while its parent's threads do
 *
 * Prints how many trials went wrong in each way. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "rocload.h"

#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 16 };
enum outcome { FINE, SECOND_COPY, LOST_PIN, WRONG_STATUS, HUNG, OUTCOMES };

struct caller {
    rocload_options options;
    rocload_status status;
};

static pthread_barrier_t start;

static void *preload_once(void *argument)
{
    struct caller *caller = argument;

    pthread_barrier_wait(&start);
    caller->status = rocload_preload("A", &caller->options, NULL);
    return NULL;
}

struct tally {
    const char *root;
    int count;
};

static int count_module(struct dl_phdr_info *module, size_t size, void *context)
{
    struct tally *tally = context;

    (void)size;
    tally->count += strncmp(module->dlpi_name, tally->root, strlen(tally->root)) == 0;
    return 0;
}

static int count_loaded(const char *root)
{
    struct tally tally = {root, 0};

    dl_iterate_phdr(count_module, &tally);
    return tally.count;
}

static enum outcome race_roots(char **arguments)
{
    struct caller callers[THREADS] = {0};
    pthread_t threads[THREADS];
    rocload_error error;
    char path[ROCLOAD_PATH_MAX];
    int winner;

    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        callers[i].options.root = arguments[i % 2];
        callers[i].options.reuse = arguments[2][0] == '1';
        pthread_create(&threads[i], NULL, preload_once, &callers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    winner = count_loaded(arguments[1]) > 0;
    if (winner && count_loaded(arguments[0]) > 0)
        return SECOND_COPY;
    if (rocload_find("A", NULL, path, sizeof path, &error) != ROCLOAD_OK ||
        strcmp(error.root, arguments[winner]) != 0)
        return LOST_PIN;
    for (int i = 0; i < THREADS; i++)
        if (callers[i].status !=
            (i % 2 == winner || callers[i].options.reuse ? ROCLOAD_OK : ROCLOAD_CONFLICT))
            return WRONG_STATUS;
    return FINE;
}

/* "Broken" never loads, so each call does all its work again. */
static void *preload_for_ever(void *options)
{
    for (;;)
        rocload_preload("Broken", options, NULL);
    return NULL;
}

static enum outcome preload_in_child(char **arguments)
{
    rocload_options options = {.root = arguments[0]};

    return rocload_preload("A", &options, NULL) == ROCLOAD_OK ? FINE : WRONG_STATUS;
}

static enum outcome run_trial(enum outcome (*trial)(char **), char **arguments)
{
    pid_t child = fork();
    int status = 0;

    if (child == 0) {
        alarm(20);
        _exit((int)trial(arguments));
    }
    waitpid(child, &status, 0);
    return WIFEXITED(status) && WEXITSTATUS(status) < OUTCOMES ? (enum outcome)WEXITSTATUS(status)
                                                               : HUNG;
}

int main(int argc, char **argv)
{
    static rocload_options options;
    int is_fork = argc > 1 && strcmp(argv[1], "fork") == 0;
    int counts[OUTCOMES] = {0};
    pthread_t thread;

    if (argc != (is_fork ? 4 : 6))
        return 2;
    options.root = argv[3];
    for (int i = 0; is_fork && i < 3; i++)
        pthread_create(&thread, NULL, preload_for_ever, &options);
    for (long left = strtol(argv[2], NULL, 10); left > 0 && !counts[HUNG]; left--)
        counts[run_trial(is_fork ? preload_in_child : race_roots, argv + 3)]++;
    printf("fine %d, second copy %d, lost pin %d, wrong status %d, hung %d\n", counts[FINE],
           counts[SECOND_COPY], counts[LOST_PIN], counts[WRONG_STATUS], counts[HUNG]);
    fflush(stdout);
    _exit(0);
}
