/* The lists in ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES. */
#include "machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The one GPU whose UUID fits the pattern; or else the count of all. */
static size_t find_by_uuid(const rocload_machine *machine, const char *pattern)
{
    size_t found = machine->count;
    size_t matches = 0;

    for (size_t i = 0; i < machine->count; i++) {
        uint64_t id = machine->gpus[i].unique_id;
        char uuid[32];

        snprintf(uuid, sizeof uuid, "GPU-%08lx%08lx", (unsigned long)(id >> 32),
                 (unsigned long)(id & 0xffffffff));
        if (id && rocload_match(pattern, uuid, 1)) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : machine->count;
}

/* The index of the GPU that the list's first item names; no index at all if that is bad. */
static size_t find_visible(const rocload_machine *machine, const char *list)
{
    const char *item = list + strspn(list, " \t");
    size_t length = strcspn(item, ", \t*");
    const char *rest = item + length + strspn(item + length, " \t");
    char pattern[32];

    if (length == 0 || length + 2 > sizeof pattern || (*rest && *rest != ','))
        return machine->count;
    if (strspn(item, "0123456789") == length)
        return (size_t)strtoul(item, NULL, 10);
    snprintf(pattern, sizeof pattern, "%.*s*", (int)length, item);
    return length > strlen("GPU-") ? find_by_uuid(machine, pattern) : machine->count;
}

void rocload_keep_visible(rocload_machine *machine, const char *list, int skips_repeats)
{
    rocload_machine_gpu kept[ROCLOAD_MOST_NODES];
    unsigned char is_kept[ROCLOAD_MOST_NODES] = {0};
    size_t count = 0;

    for (; list; list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL) {
        size_t index = find_visible(machine, list);

        if (index >= machine->count || (is_kept[index] && !skips_repeats))
            break;
        if (!is_kept[index])
            kept[count++] = machine->gpus[index];
        is_kept[index] = 1;
    }
    memcpy(machine->gpus, kept, count * sizeof *kept);
    machine->count = count;
}
