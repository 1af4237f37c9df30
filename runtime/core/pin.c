/* Keeping calls to one release, with no lock held across a load. Calls that would load from
 * different roots or families take turns, so that none loads a second copy. Until a root is pinned,
 * that of the loads under way stands in for it, so a constructor or another thread that asks
 * meanwhile gets the same one. */
#include "call.h"

#include <string.h>

/* Either may be "". The family is the first that has picked a folder in that root. */
struct installation {
    char family[sizeof((rocload_error *)0)->family];
    char root[ROCLOAD_PATH_MAX];
    int trust;
};

static struct installation pinned;

static struct {
    size_t calls;     /* that are loading now */
    uintptr_t thread; /* that has made all of them, or else 0 */
    int is_closed;    /* they do not all have the same installation, so no more may join */
    struct installation installation;
} under_way;

static const struct installation *usual_installation(void)
{
    return pinned.root[0] ? &pinned : &under_way.installation;
}

int rocload_get_pin(char *root, char *family, int *trust)
{
    int is_provisional;

    rocload_os_lock();
    rocload_path_copy(root, usual_installation()->root);
    rocload_path_copy(family, pinned.family[0] ? pinned.family : under_way.installation.family);
    *trust = *root ? usual_installation()->trust : ROCLOAD_TRUST_ALL;
    is_provisional = *root && !pinned.root[0] && under_way.thread != rocload_os_thread();
    rocload_os_unlock();
    return is_provisional;
}

/* Sets `own` to `wanted` if it is "". Returns whether the two agree. */
static int agree_on(char *own, const char *wanted)
{
    return *own ? strcmp(own, wanted) == 0 : rocload_path_copy(own, wanted);
}

static int agree_with(struct installation *installation, const rocload_plan *plan)
{
    if (!installation->root[0])
        installation->trust = plan->root->trust;
    return agree_on(installation->root, plan->pin) &&
           (!plan->family_fits || agree_on(installation->family, plan->request->options.family));
}

/* A call from within another, by a constructor or a trace, cannot wait for that to end. But it
 * races with nothing, as long as no other thread is loading. */
static int join_loads(const rocload_plan *plan)
{
    uintptr_t thread = rocload_os_thread();

    if (under_way.calls == 0)
        under_way.thread = thread;
    if (!under_way.is_closed && agree_with(&under_way.installation, plan))
        under_way.thread = under_way.thread == thread ? thread : 0;
    else if (under_way.thread == thread)
        under_way.is_closed = 1;
    else
        return 0;
    under_way.calls++;
    return 1;
}

/* A call that has named no root must choose again if another has settled on one since. */
int rocload_begin_load(const rocload_plan *plan)
{
    const char *usual;
    int may_begin;

    rocload_os_lock();
    usual = usual_installation()->root;
    may_begin =
        (plan->request->source == ROCLOAD_BY_OPTION || !*usual || strcmp(usual, plan->pin) == 0) &&
        join_loads(plan);
    rocload_os_unlock();
    return may_begin;
}

void rocload_end_load(const rocload_plan *plan, int pins_root)
{
    rocload_os_lock();
    if (pins_root)
        agree_with(&pinned, plan);
    if (--under_way.calls == 0)
        memset(&under_way, 0, sizeof under_way);
    rocload_os_unlock();
}
