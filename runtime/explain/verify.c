/* The loader's reasons to refuse a file that it has found and could read. */
#include "internal.h"

#include <string.h>

static void refuse(rocload_module *module, rocload_finding_id id, const char *fault)
{
    module->state = ROCLOAD_BROKEN;
    module->fault = fault;
    module->fault_id = id;
}

/* AddressSanitizer's initialiser ends a process that did not load it first. */
static int is_late_sanitizer(const rocload_module *module)
{
    const char *name = module->soname ? module->soname : "";

    return !module->analysis->is_starting && module->analysis->checks_asan_order &&
           (rocload_match("libasan.so.*", name, 0) || rocload_match("libclang_rt.asan*", name, 0));
}

static void verify_elf(rocload_module *module)
{
    enum { USUAL_GLIBC = 236, USUAL_PAGE_SIZE = 4096 };
    rocload_analysis *analysis = module->analysis;
    const rocload_glibc *glibc = &analysis->glibc;
    const rocload_elf *elf = &module->binary.elf;
    const char *words =
        rocload_elf_verify(&module->binary, glibc->version ? glibc->version : (unsigned)USUAL_GLIBC,
                           glibc->version ? glibc->page_size : (uint64_t)USUAL_PAGE_SIZE);

    if (words)
        refuse(module, ROCLOAD_FINDING_MALFORMED,
               rocload_asprintf(analysis, "not a valid library: %s", words));
    else if (elf->no_open && !analysis->is_starting)
        refuse(module, ROCLOAD_FINDING_NO_DLOPEN, "marked so that dlopen refuses it");
    else if (glibc->checks_isa_level && elf->isa_level > glibc->isa_level)
        refuse(module, ROCLOAD_FINDING_NEWER_PROCESSOR,
               rocload_asprintf(analysis, "built for x86-64-v%u, and this processor is x86-64-v%u",
                                elf->isa_level, glibc->isa_level));
    else if (analysis->native && rocload_host_is_noexec(module->path))
        refuse(module, ROCLOAD_FINDING_NOEXEC_MOUNT, "on a file system that is mounted noexec");
    else if (is_late_sanitizer(module))
        refuse(module, ROCLOAD_FINDING_LATE_SANITIZER,
               "AddressSanitizer's runtime, which ends a process that has not started with it");
}

static void verify_pe(rocload_module *module)
{
    const char *words = rocload_pe_verify(&module->binary);

    if (words)
        refuse(module, ROCLOAD_FINDING_DAMAGED,
               rocload_asprintf(module->analysis, "damaged: %s", words));
}

/* From 2.41 on, glibc makes the stack executable only as a process starts. */
static void check_stack(const rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    rocload_stack_rule rule = analysis->stack_rule;
    int is_refused = analysis->stack_refused || rule == ROCLOAD_STACK_NEVER;

    if (analysis->is_starting && !is_refused)
        analysis->is_stack_executable = 1;
    if (analysis->is_stack_executable || (rule == ROCLOAD_STACK_ALWAYS && !is_refused))
        return;
    is_refused |= analysis->glibc.has_stack_tunable;
    rocload_add_finding(
        analysis, is_refused ? ROCLOAD_FINDING_STACK_REFUSED : ROCLOAD_FINDING_STACK_ALLOWED,
        module,
        rocload_asprintf(analysis, "%s wants an executable stack, which %s", module->name,
                         is_refused ? "this system refuses" : "glibc 2.41 and later refuse"));
}

void rocload_verify_file(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    int is_elf = module->state == ROCLOAD_READABLE && analysis->format == ROCLOAD_ELF;
    int wants_stack = is_elf && module->binary.elf.executable_stack;

    if (module->via == ROCLOAD_VIA_LOADED) {
        analysis->is_stack_executable |= wants_stack && analysis->is_starting;
        return;
    }
    /* A DLL may import from its host program, but nothing can load one. */
    if (module->state == ROCLOAD_READABLE && module->binary.image.program &&
        module != analysis->program && (is_elf || module->is_by_path))
        rocload_set_fault(module, ROCLOAD_FAULT_PROGRAM);
    else if (module->state == ROCLOAD_READABLE && module->is_checked)
        (is_elf ? verify_elf : verify_pe)(module);
    if (module->fault)
        rocload_report_unusable(module);
    else if (wants_stack)
        check_stack(module);
}

/* A version record finds its library by a name that was asked for, which a SONAME alone is not. */
static int is_asked_for(const rocload_module *module, const char *name)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_module *named = rocload_find_module(analysis, name);

    if (rocload_is_always_loaded(name) || (analysis->in_process && rocload_os_is_imported(name)) ||
        (strcmp(name, "libm.so.6") == 0 && rocload_host_language(module)))
        return 1;
    if (named && named->is_preloaded_by_name && !analysis->plan)
        return 1;
    /* The core looks at a cycle's members before it has loaded anything. */
    if (module->library && (module->library->flags & ROCLOAD_IS_IN_CYCLE))
        return 0;
    for (size_t i = 0; i < analysis->mapped.count; i++) {
        rocload_module *other = rocload_module_at(&analysis->mapped, i);

        if (other->state == ROCLOAD_READABLE && rocload_elf_imports(&other->binary, name))
            return 1;
    }
    return 0;
}

void rocload_verify_version_records(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    char name[ROCLOAD_NAME_MAX];

    for (uint64_t cursor = 0;
         rocload_elf_next_stray(&module->binary, &cursor, name, sizeof name);) {
        rocload_spend(analysis, analysis->mapped.count);
        if (!is_asked_for(module, name))
            rocload_add_finding(
                analysis, ROCLOAD_FINDING_STRAY_VERSIONS, module,
                rocload_asprintf(analysis,
                                 "%s wants symbol versions of %s, which it does not "
                                 "import; the loader would end the process",
                                 module->name, name));
    }
}
