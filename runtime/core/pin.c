/* Keeping calls to one release, with no lock held across a load. Calls that would load from
 * different roots or families take turns, so that none loads a second copy. Until a root is pinned,
 * that of the turn stands in for it, so a constructor or another thread that asks meanwhile gets
 * the same one. */
#include "request.h"

#include <string.h>

/* Either may be "". The family is the first that has picked a folder in that root. */
struct installation {
    char family[sizeof((rocload_error *)0)->family];
    char root[ROCLOAD_OS_PATH];
    int trust;
};

static struct installation pinned;

static struct {
    size_t calls;     /* that are loading now */
    uintptr_t thread; /* that has made all of them, or else 0 */
    int is_closed;    /* they do not all have the same installation, so no more may join */
    struct installation installation;
} turn;

static const struct installation *usual_installation(void)
{
    return pinned.root[0] ? &pinned : &turn.installation;
}

int rocload_get_pin(char *path, char *family)
{
    int trust;

    rocload_os_lock();
    rocload_path_copy(path, usual_installation()->root);
    trust = *path ? usual_installation()->trust : ROCLOAD_TRUST_ALL;
    rocload_path_copy(family, pinned.family[0] ? pinned.family : turn.installation.family);
    rocload_os_unlock();
    return trust;
}

/* Sets `own` to `wanted` if it is "". Returns whether the two agree. */
static int agree_on(char *own, const char *wanted)
{
    return *own ? strcmp(own, wanted) == 0 : rocload_path_copy(own, wanted);
}

static int agree_with(struct installation *installation, const rocload_request *request)
{
    if (!installation->root[0])
        installation->trust = request->error->trust;
    return agree_on(installation->root, request->error->root) &&
           (!request->choice.family_fits || agree_on(installation->family, request->error->family));
}

/* A call from within another, by a constructor or a trace, cannot wait for that to end. But it
 * races with nothing, as long as no other thread shares the turn. */
static int join_turn(const rocload_request *request)
{
    uintptr_t thread = rocload_os_thread();

    if (turn.calls == 0)
        turn.thread = thread;
    if (!turn.is_closed && agree_with(&turn.installation, request))
        turn.thread = turn.thread == thread ? thread : 0;
    else if (turn.thread == thread)
        turn.is_closed = 1;
    else
        return 0;
    turn.calls++;
    return 1;
}

/* A call that names no root must choose again if another has settled on one since. */
static int try_to_begin(const rocload_request *request)
{
    const char *named = request->options->root;
    const char *usual;
    int may_begin;

    rocload_os_lock();
    usual = usual_installation()->root;
    may_begin = ((named && *named) || !*usual || strcmp(usual, request->error->root) == 0) &&
                join_turn(request);
    rocload_os_unlock();
    return may_begin;
}

static void end_call(const rocload_request *request, int pins_root)
{
    rocload_os_lock();
    if (pins_root)
        agree_with(&pinned, request);
    if (--turn.calls == 0)
        memset(&turn, 0, sizeof turn);
    rocload_os_unlock();
}

rocload_status rocload_load_pinned(rocload_request *request)
{
    rocload_status status;

    for (int pauses = 0;; pauses++) {
        status = rocload_choose_root(request);
        if (status != ROCLOAD_OK || request->found == 0)
            return status == ROCLOAD_OK ? ROCLOAD_SKIPPED : status;
        if (try_to_begin(request))
            break;
        if (pauses == ROCLOAD_OS_MOST_PAUSES) {
            request->loaded_path[0] = '\0';
            return ROCLOAD_CONFLICT;
        }
        rocload_os_pause();
    }
    request->current = request->target;
    for (const char *const *each = request->passed_over; each && *each; each++)
        rocload_trace(request, ROCLOAD_EVENT_SKIPPED, *each);
    status = rocload_finder_of(request) ? rocload_finder_of(request)->load(request)
                                        : rocload_load(request);
    end_call(request, status == ROCLOAD_OK || request->has_loaded);
    return status;
}
