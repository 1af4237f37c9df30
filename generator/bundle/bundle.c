/* The stages of writing a bundle, under the lock of its folder. */
#include "stages.h"

#include "lock.h"
#include "output.h"

#include <string.h>

static bool exists(const char *path)
{
    return system_link_status(path).kind != ROCLOAD_OS_ABSENT;
}

/* A folder that does not exist is staged beside its place, under the lock of the folder above. By
 * the time that is free, another run may have made it. */
static bool take_turn(struct update *update)
{
    const char *parent = folder_of(update->out);
    unsigned long name = hash_string(rocload_path_name(update->out), ROCLOAD_OS_WINDOWS);
    const char *beside = join_path(parent, format_string(STAGING_NAME "-%08lx", name));

    if (!exists(update->out) || exists(beside)) {
        if (!make_folders(parent))
            return false;
        lock_folder(parent);
        update->is_new = !exists(update->out);
        update->staging = beside;
        if (update->is_new)
            return true;
        remove_staging(beside);
        unlock_outputs();
    }
    if (!make_folders(update->out))
        return false;
    lock_folder(update->out);
    update->staging = join_path(update->out, STAGING_NAME);
    return true;
}

static bool is_up_to_date(const struct update *update)
{
    for (size_t i = 0; i < update->tasks.count; i++)
        if (update->tasks.items[i].action == ACTION_WRITE)
            return false;
    return update->record.text && !update->record.is_interrupted &&
           strcmp(update->record.text, record_text(new_entries(update))) == 0;
}

static struct bundle_totals add_up(const struct update *update)
{
    struct bundle_totals totals = {0};
    struct map seen = {0};

    for (size_t i = 0; i < update->tasks.count; i++) {
        const struct bundle_item *item = update->tasks.items[i].item;

        if (item->status.kind != ROCLOAD_OS_FILE)
            continue;
        totals.files++;
        totals.copied += update->tasks.items[i].action == ACTION_WRITE;
        if (map_add(&seen, source_identity(item)))
            totals.bytes += item->status.size;
    }
    for (size_t i = 0; i < update->owned.count; i++)
        totals.removed += strcmp(update->owned.items[i].stamp, FOLDER_STAMP) != 0 &&
                          !map_get(&update->tasks_by_place, update->owned.items[i].place);
    return totals;
}

static bool update_folder(struct update *update, bundle_contents contents)
{
    bool ok;

    if (!read_record(update->out, update->request->force, &update->record) ||
        !compare_with_folder(update, contents))
        return false;
    if (!remove_staging(update->staging) && !is_up_to_date(update)) { /* that of a killed run */
        error_at(NOWHERE, "cannot remove %s: %s", update->staging, system_error());
        return false;
    }
    ok = is_up_to_date(update) ? is_found_in_place(update)
                               : stage_files(update) && commit_files(update);
    if (!remove_staging(update->staging)) /* Windows keeps a DLL that some program has loaded */
        warn_at(NOWHERE, "cannot remove %s: %s", update->staging, system_error());
    return ok;
}

bool bundle_write(const struct bundle_request *request, step_vector libraries,
                  bundle_contents contents, const char *out, struct bundle_totals *totals)
{
    struct update update = {request, libraries, .out = system_final_path(target_of(out))};
    bool ok = take_turn(&update) && update_folder(&update, contents);

    unlock_outputs();
    *totals = add_up(&update);
    return ok;
}
