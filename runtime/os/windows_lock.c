/* Threads. */
#include "wide.h"

static SRWLOCK the_lock = SRWLOCK_INIT;

void rocload_os_lock(void)
{
    AcquireSRWLockExclusive(&the_lock);
}

void rocload_os_unlock(void)
{
    ReleaseSRWLockExclusive(&the_lock);
}

uintptr_t rocload_os_get(uintptr_t *word)
{
    return (uintptr_t)InterlockedCompareExchangePointer((PVOID *)word, NULL, NULL);
}

void rocload_os_set(uintptr_t *word, uintptr_t value)
{
    (void)InterlockedExchangePointer((PVOID *)word, (PVOID)value);
}

uintptr_t rocload_os_thread(void)
{
    return GetCurrentThreadId();
}

void rocload_os_pause(void)
{
    Sleep(ROCLOAD_OS_PAUSE_MS);
}

/* Windows has no fork. */
void rocload_os_hold_forks(void)
{
}

void rocload_os_release_forks(void)
{
}
