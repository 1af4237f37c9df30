/* Keeping calls to one release, with no lock held across a load. Before a call loads, it takes a
 * share in the pin on its root, so that a constructor or another thread that asks meanwhile gets
 * the same root. And it claims its libraries, so that none that names another root loads a second
 * copy.
 */
#include "request.h"

#include <string.h>

struct pin {
    size_t holders; /* calls that are loading from it, or have loaded something */
    char family[sizeof((rocload_error *)0)->family];
    char root[ROCLOAD_OS_PATH];
};

/* The first is the pinned root. Each of the rest has been named by a call, and moves up if all the
 * holders of the one before it fail. The last is always empty. */
enum { PIN_COUNT = 4 };
static struct pin pins[PIN_COUNT + 1];

void rocload_get_pin(char *path, char *family)
{
    rocload_os_lock();
    rocload_path_join(path, pins->root, "");
    memcpy(family, pins->family, sizeof pins->family);
    rocload_os_unlock();
}

/* The pin on the call's root, or else the first empty one. */
static struct pin *find_pin(const rocload_request *request)
{
    struct pin *pin = pins;

    while (pin->holders && strcmp(pin->root, request->error->root) != 0)
        pin++;
    return pin;
}

/* The first family that has picked a folder is pinned with the root. Returns 0 if there is no room.
 */
static int hold_pin(const rocload_request *request)
{
    struct pin *pin = find_pin(request);

    if (pin == pins + PIN_COUNT)
        return 0;
    pin->holders++;
    rocload_path_join(pin->root, request->error->root, "");
    if (!pin->family[0] && request->choice.family_fits)
        memcpy(pin->family, request->error->family, sizeof pin->family);
    return 1;
}

static void release_pin(const rocload_request *request)
{
    struct pin *pin = find_pin(request);

    if (--pin->holders == 0)
        memmove(pin, pin + 1, (size_t)(pins + PIN_COUNT - pin) * sizeof *pin);
}

/* Stops, and returns 0, at a library that another call has claimed for another folder. Those that
 * nobody has claimed are marked with this call's. */
static int offer_claims(rocload_request *request)
{
    for (size_t step = 0; step < request->target->order_count; step++) {
        rocload_state *state;
        uintptr_t claim;

        if (!(*rocload_set_current(request, step) & ROCLOAD_FOUND))
            continue;
        rocload_locate_package(request);
        claim = rocload_hash(0, request->choice.folder);
        state = rocload_state_of(request->table, request->current);
        if (state->claimants > 0 && state->claim != claim)
            return 0;
        state->claim = claim;
    }
    return 1;
}

static void count_claims(const rocload_request *request, int change)
{
    for (size_t i = 0; i < request->table->count; i++)
        if (request->flags[i] & ROCLOAD_FOUND)
            request->table->states[i].claimants += (uintptr_t)change;
}

/* Takes the claims and the pin, or nothing. A call that names no root must have the pinned one. */
static int try_to_begin(rocload_request *request, int *has_pin)
{
    const char *named = request->options->root;
    int may_begin;

    rocload_os_lock();
    may_begin = ((named && *named) || find_pin(request) == pins) && offer_claims(request);
    if (may_begin) {
        count_claims(request, 1);
        *has_pin = hold_pin(request);
    }
    rocload_os_unlock();
    return may_begin;
}

rocload_status rocload_load_pinned(rocload_request *request)
{
    rocload_status status;
    int has_pin = 0;

    for (int waited = 0;; waited++) {
        status = rocload_choose_root(request);
        if (status != ROCLOAD_OK || request->found == 0)
            return status == ROCLOAD_OK ? ROCLOAD_SKIPPED : status;
        if (try_to_begin(request, &has_pin))
            break;
        if (waited == ROCLOAD_OS_LONGEST_WAIT) {
            rocload_locate(request);
            request->loaded_path[0] = '\0';
            return ROCLOAD_CONFLICT;
        }
        rocload_os_pause();
    }
    status = rocload_load(request);
    rocload_os_lock();
    count_claims(request, -1);
    if (has_pin && status != ROCLOAD_OK && !request->has_loaded)
        release_pin(request);
    rocload_os_unlock();
    return status;
}
