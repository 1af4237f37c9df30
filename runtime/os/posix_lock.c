/* Threads, and fork() among them. A child has only the thread that forked, so no other may hold a
 * lock at that moment: neither ours, nor one of the loader's, which glibc leaves locked. */
#include "posix.h"

#include <pthread.h>
#include <time.h>

static pthread_mutex_t the_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t loader_gate = PTHREAD_MUTEX_INITIALIZER; /* shut while a fork waits */
static uintptr_t threads_in_loader;
static __thread unsigned loader_depth;

void rocload_os_lock(void)
{
    pthread_mutex_lock(&the_lock);
}

void rocload_os_unlock(void)
{
    pthread_mutex_unlock(&the_lock);
}

uintptr_t rocload_os_get(uintptr_t *word)
{
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

void rocload_os_set(uintptr_t *word, uintptr_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

void rocload_os_pause(void)
{
    const struct timespec millisecond = {0, 1000000};

    nanosleep(&millisecond, NULL);
}

void rocload_enter_loader(void)
{
    if (loader_depth++ > 0)
        return;
    pthread_mutex_lock(&loader_gate);
    __atomic_add_fetch(&threads_in_loader, 1, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&loader_gate);
}

void rocload_leave_loader(void)
{
    if (--loader_depth == 0)
        __atomic_sub_fetch(&threads_in_loader, 1, __ATOMIC_RELEASE);
}

/* A constructor that forks has nothing to wait for: it keeps all others out of dlopen. */
static void before_fork(void)
{
    pthread_mutex_lock(&loader_gate);
    for (int waited = 0;
         waited < ROCLOAD_OS_LONGEST_WAIT && !loader_depth && rocload_os_get(&threads_in_loader);
         waited++)
        rocload_os_pause();
    rocload_os_lock();
}

static void after_fork(void)
{
    rocload_os_unlock();
    pthread_mutex_unlock(&loader_gate);
}

static void after_fork_in_child(void)
{
    threads_in_loader = loader_depth > 0;
    after_fork();
}

/* At start-up, since a first call could itself race with a fork. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
