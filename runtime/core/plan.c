/* What both makers of plans need: steps, how much each matters, and the facts of a file. */
#include "plan.h"

#include <string.h>

rocload_step *rocload_add_step(rocload_plan *plan, const rocload_library *library)
{
    rocload_step *step = ROCLOAD_NEW(plan->work, rocload_step, 1);

    if (library) {
        step->library = library;
        step->name = library->name;
        step->file = library->file;
        step->package = library->package;
        step->flags = library->flags;
    }
    if (!library || library->file)
        rocload_append(plan->work, &plan->steps, step);
    return step;
}

void rocload_add_link(rocload_plan *plan, rocload_step *from, rocload_step *to, unsigned flags)
{
    rocload_link *link = ROCLOAD_NEW(plan->work, rocload_link, 1);

    link->to = to;
    link->flags = flags;
    rocload_append(plan->work, &from->links, link);
}

void rocload_fail_plan(rocload_plan *plan, const rocload_step *culprit)
{
    plan->status = culprit->status;
    plan->problem = culprit->problem;
    plan->culprit = culprit;
}

void rocload_lack_package(rocload_plan *plan, rocload_step *step, const rocload_package *package,
                          const char *title)
{
    step->status = ROCLOAD_MISSING_PACKAGE;
    step->package = package;
    step->folder = NULL;
    step->problem =
        rocload_asprintf(plan->work, "%s is in package \"%s\", which is not installed in %s", title,
                         package->name, plan->root->path);
}

/* Wants what a step needs. Returns whether that has added to any step's need. */
static int pass_on_need(const rocload_step *step)
{
    int has_added = 0;

    /* An absent optional library takes along whatever only it needs. */
    if (!step->need || (rocload_is_absent(step) && !(step->need & ROCLOAD_MUST_EXIST)))
        return 0;
    ROCLOAD_FOR_EACH (const rocload_link *, link, step->links) {
        unsigned need = ROCLOAD_WANTED | (step->file ? 0U : (unsigned)ROCLOAD_ASKED_FOR);

        if ((step->need & ROCLOAD_MUST_LOAD) && !(link->flags & ROCLOAD_IS_OPENED))
            need |= link->flags & ROCLOAD_IS_OPTIONAL ? (unsigned)ROCLOAD_MUST_LOAD
                                                      : ROCLOAD_MUST_LOAD | ROCLOAD_MUST_EXIST;
        if (!link->to->need && step->file)
            link->to->dependent = step;
        has_added |= (need & ~link->to->need) != 0;
        link->to->need |= need;
    }
    return has_added;
}

/* A wheel for every GPU has no file that is for one alone: a device wheel adds those to it. */
static void blame_device_wheel(rocload_plan *plan, rocload_step *step)
{
    const char *gpu = strstr(step->file, "_gfx");
    rocload_package *wheel;

    if (!gpu || !rocload_match("*" ROCLOAD_LIBRARIES_WHEEL, step->folder, 0) ||
        strstr(step->folder, ROCLOAD_FAMILY_WHEEL_START))
        return;
    wheel = ROCLOAD_NEW(plan->work, rocload_package, 1);
    wheel->name = rocload_asprintf(plan->work, ROCLOAD_DEVICE_WHEEL_START "%.*s",
                                   (int)strcspn(gpu + 1, "._-"), gpu + 1);
    wheel->hint = rocload_asprintf(plan->work, "pip install %s", wheel->name);
    wheel->directories = step->package->directories;
    rocload_lack_package(plan, step, wheel, step->file);
}

int rocload_select(rocload_plan *plan)
{
    size_t count = 0;
    int found = 0;

    plan->target->need =
        ROCLOAD_WANTED | ROCLOAD_MUST_LOAD | ROCLOAD_ASKED_FOR |
        (plan->target->flags & ROCLOAD_IS_OPTIONAL ? 0U : (unsigned)ROCLOAD_MUST_EXIST);
    /* Backwards, a library comes before what it needs, so only a cycle takes a third round. */
    for (int has_added = pass_on_need(plan->target); has_added;) {
        has_added = 0;
        for (size_t i = plan->steps.count; i-- > 0;)
            has_added |= pass_on_need(rocload_step_at(&plan->steps, i));
    }
    ROCLOAD_FOR_EACH (rocload_step *, step, plan->steps) {
        if (step->need)
            plan->steps.items[count++] = step;
        if (step->status == ROCLOAD_MISSING_FILE && step->folder)
            blame_device_wheel(plan, step);
        if (step->need & ROCLOAD_MUST_LOAD && step->path)
            found++;
        else if (step->need & (rocload_is_absent(step) ? ROCLOAD_MUST_EXIST : ROCLOAD_MUST_LOAD))
            rocload_fail_plan(plan, step); /* the last is the nearest to the target */
    }
    plan->steps.count = count;
    if (plan->status == ROCLOAD_OK && found == 0)
        plan->status = ROCLOAD_SKIPPED;
    return found;
}

const char *rocload_distrust(rocload_work *work, int trust, const char *folder, const char *path)
{
    size_t length = strlen(folder);

    if (trust == ROCLOAD_TRUST_ALL ||
        (trust == ROCLOAD_TRUST_OWNERS &&
         !rocload_os_is_planted(path, strncmp(path, folder, length) == 0 ? length : 1)))
        return NULL;
    return rocload_asprintf(work, "cannot use %s: " ROCLOAD_UNTRUSTED, path);
}

const char *rocload_read_string(rocload_work *work, rocload_binary *binary, uint64_t offset)
{
    /* A search path of Spack's may have hundreds of folders. */
    for (size_t size = 64; offset && !binary->image.failed; size *= 4) {
        char *text = ROCLOAD_NEW(work, char, size);

        if (rocload_binary_string(binary, offset, text, size))
            return text;
    }
    return NULL;
}

void rocload_read_elf_facts(rocload_work *work, rocload_binary *binary, rocload_facts *facts)
{
    rocload_import import;

    if (rocload_binary_string(binary, binary->elf.soname, import.name, sizeof import.name) &&
        *import.name)
        facts->soname = rocload_strdup(work, import.name);
    facts->has_runpath = binary->elf.runpath != 0;
    facts->search_path = rocload_read_string(
        work, binary, facts->has_runpath ? binary->elf.runpath : binary->elf.rpath);
    import.kind = ROCLOAD_NEEDED;
    for (import.cursor = 0; rocload_elf_next_import(binary, &import); facts->needed_count++)
        rocload_append(work, &facts->imports, rocload_strdup(work, import.name));
    for (uint64_t at = 0; rocload_elf_next_versioned(binary, &at, import.name, sizeof import.name);)
        if (!rocload_has_text(&facts->imports, import.name))
            rocload_append(work, &facts->unimported, rocload_strdup(work, import.name));
}

struct file_reading {
    rocload_work *work;
    rocload_facts *facts;
    rocload_pe_reader *read_pe;
    rocload_os_file file;
};

static void read_open_file(void *context)
{
    struct file_reading *reading = (struct file_reading *)context;
    rocload_work *work = reading->work;
    rocload_facts *facts = reading->facts;
    rocload_binary binary;
    rocload_image *image = &binary.image;
    rocload_fault fault = rocload_image_open(image, rocload_os_read, &reading->file,
                                             reading->file.size, &work->cache);
    int is_native = (image->format == ROCLOAD_PE) == ROCLOAD_OS_WINDOWS;

    if (!fault && is_native && (!ROCLOAD_OS_WINDOWS || reading->read_pe)) {
        fault =
            ROCLOAD_OS_WINDOWS ? reading->read_pe(work, &binary, facts) : rocload_elf_open(&binary);
        if (!ROCLOAD_OS_WINDOWS && !fault)
            rocload_read_elf_facts(work, &binary, facts);
        fault = image->failed ? ROCLOAD_FAULT_BAD_TABLES : fault;
    }
    if (image->is_unreadable) {
        rocload_stop(work, ROCLOAD_UNREADABLE,
                     rocload_asprintf(work, "cannot read %s: a read failed", facts->path));
    } else if (fault || image->program) {
        facts->status = ROCLOAD_NOT_A_LIBRARY;
        facts->problem =
            rocload_asprintf(work, "%s is %s", facts->path,
                             rocload_fault_text(fault ? fault : ROCLOAD_FAULT_PROGRAM));
    } else if (image->machine != rocload_os_machine() || image->word != sizeof(void *)) {
        facts->status = ROCLOAD_WRONG_MACHINE;
        facts->problem = rocload_asprintf(
            work, "%s is for another machine (%s); this process is %s", facts->path,
            is_native && image->machine != rocload_os_machine()
                ? rocload_machine_name(image->machine)
                : "another OS or word size",
            rocload_machine_name(rocload_os_machine()));
    }
}

void rocload_read_facts(rocload_work *work, rocload_facts *facts, rocload_pe_reader *read_pe)
{
    struct file_reading reading = {work, facts, read_pe, {0, 0, 0, 0}};
    const char *reason;

    if (!work->cache.blocks) {
        work->cache.count = 4;
        work->cache.blocks = ROCLOAD_NEW(work, rocload_block, work->cache.count);
    }
    facts->soname = rocload_path_name(facts->path);
    reason = rocload_os_open(facts->path, &reading.file);
    if (reason) {
        facts->status = ROCLOAD_UNREADABLE;
        rocload_note_unreadable(work, facts->path, reason, &facts->problem);
        return;
    }
    facts->identity = rocload_os_identity(&reading.file);
    rocload_run(work, read_open_file, &reading);
    rocload_os_close(&reading.file);
    rocload_spend(work, 1000);
}
