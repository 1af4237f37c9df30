/* The start of a process, and what its loader takes from the machine and the environment. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

static const char *read_variable(rocload_analysis *analysis, const char *name,
                                 size_t (*read)(const char *, char *, size_t))
{
    char first;
    size_t size = read(name, &first, 1) + 1;
    char *value = (char *)rocload_allocate(analysis->work, size);

    return read(name, value, size) < size ? value : "";
}

const char *rocload_search_variable(rocload_analysis *analysis)
{
    const char *name = analysis->format == ROCLOAD_PE ? "PATH" : "LD_LIBRARY_PATH";

    if (!analysis->variable) {
        analysis->variable = read_variable(analysis, name, rocload_host_loader_variable);
        analysis->variable_changed =
            strcmp(analysis->variable, read_variable(analysis, name, rocload_os_variable)) != 0;
    }
    return analysis->is_secure ? "" : analysis->variable;
}

/* The last value that GLIBC_TUNABLES gives `name`, or else `usual`. */
static const char *read_tunable(rocload_analysis *analysis, const char *name, const char *usual)
{
    /* Not the value of the start, in which an older glibc has written NULs. */
    const char *list =
        analysis->is_secure ? "" : read_variable(analysis, "GLIBC_TUNABLES", rocload_os_variable);
    size_t length = strlen(name);

    for (size_t size; *list; list += size + (list[size] != '\0')) {
        size = strcspn(list, ":");
        if (size > length && strncmp(list, name, length) == 0 && list[length] == '=')
            usual = rocload_asprintf(analysis->work, "%.*s", (int)(size - length - 1),
                                     list + length + 1);
    }
    return usual;
}

static uint64_t read_number(rocload_analysis *analysis, const char *name, const char *usual,
                            int is_tunable)
{
    return strtoul(is_tunable ? read_tunable(analysis, name, usual) : usual, NULL, 0);
}

/* glibc's dl-tls.c: by default 1,664 bytes, of which 288 are for each of four namespaces. Before
 * there were tunables, descriptors could take all of it. */
static void find_tls_surplus(rocload_analysis *analysis)
{
    int is_tunable = analysis->glibc.has_tls_tunables;
    uint64_t namespaces = read_number(analysis, "glibc.rtld.nns", "4", is_tunable);
    uint64_t optional = read_number(analysis, "glibc.rtld.optional_static_tls", "512", is_tunable);

    analysis->tls_surplus = 288 * (namespaces >= 1 && namespaces <= 16 ? namespaces : 4) + optional;
    analysis->optional_tls =
        is_tunable || !analysis->glibc.version ? optional : analysis->tls_surplus;
}

static rocload_stack_rule find_stack_rule(rocload_analysis *analysis)
{
    uint64_t value =
        read_number(analysis, "glibc.rtld.execstack", "1", analysis->glibc.has_stack_tunable);

    return value <= ROCLOAD_STACK_ALWAYS ? (rocload_stack_rule)value : ROCLOAD_STACK_ON_REQUEST;
}

void rocload_read_environment(rocload_analysis *analysis)
{
    if (analysis->format != ROCLOAD_ELF)
        return;
    if (analysis->machine == rocload_os_machine() && analysis->word == sizeof(void *))
        rocload_host_glibc(&analysis->glibc, read_tunable(analysis, "glibc.cpu.hwcaps", ""));
    find_tls_surplus(analysis);
    analysis->stack_rule = find_stack_rule(analysis);
    analysis->checks_asan_order =
        !analysis->check_mode && /* a tree that is built with it is meant for such processes */
        !strstr(read_variable(analysis, "ASAN_OPTIONS", rocload_os_variable),
                "verify_asan_link_order=0");
    analysis->binds_now =
        analysis->native && *read_variable(analysis, "LD_BIND_NOW", rocload_host_loader_variable);
}

const char *rocload_read_text(rocload_analysis *analysis, const char *path, size_t *size)
{
    enum { LARGEST = 8 * 1024 * 1024 };

    if (rocload_os_probe(path) == ROCLOAD_OS_FILE)
        rocload_close_files(analysis); /* they may be all the descriptors there are */
    return rocload_read_start(analysis->work, path, LARGEST, size);
}

/* One that cannot be had is left out, with no more than a message. */
static void add_preloads(rocload_module *program, const char *list)
{
    rocload_analysis *analysis = program->analysis;

    for (size_t length; *list; list += length + (list[length] != '\0')) {
        const char *name;
        rocload_module *module = NULL;

        length = strcspn(list, " :\t\n");
        name = length ? rocload_expand(analysis, program, list, length) : NULL;
        if (name && strchr(name, '/'))
            module = rocload_open_module(analysis, name);
        else if (name)
            module = rocload_search(analysis, rocload_import_dirs(program), name, NULL);
        if (!module || module->state != ROCLOAD_READABLE || module->is_mapped)
            continue;
        if (module->via != ROCLOAD_VIA_LOADED)
            module->via = ROCLOAD_VIA_PRELOAD;
        module->is_preloaded_by_name = !strchr(name, '/');
        module->loader = program;
        rocload_add_name(analysis, name, module);
        rocload_map(module, NULL);
        rocload_append(analysis->work, &analysis->globals, module);
    }
}

void rocload_start_process(rocload_module *program)
{
    rocload_analysis *analysis = program->analysis;
    size_t size;

    analysis->is_starting = 1;
    if (program->path)
        rocload_map(program, NULL);
    if (analysis->native && analysis->glibc.version) {
        if (!analysis->is_secure)
            add_preloads(program,
                         read_variable(analysis, "LD_PRELOAD", rocload_host_loader_variable));
        add_preloads(program, rocload_read_text(analysis, "/etc/ld.so.preload", &size));
        if (!program->path)
            rocload_append(analysis->work, &analysis->globals,
                           rocload_map_import(program, "libc.so.6"));
    }
    rocload_map_imports(analysis);
    analysis->is_starting = 0;
}

void rocload_start_empty_process(rocload_analysis *analysis)
{
    rocload_module *program = rocload_new_module(analysis, "", ROCLOAD_ASSUMED);

    rocload_start_process(program);
    rocload_complete_load(program, 0, 1);
}

void rocload_start_program(rocload_module *program)
{
    rocload_analysis *analysis = program->analysis;
    char path[ROCLOAD_PATH_MAX];

    analysis->program = program;
    rocload_append(analysis->work, &analysis->globals, program);
    /* Unlike a library's, a program's $ORIGIN is the folder of a link's target. */
    if (rocload_os_resolve(program->path, path) > 0)
        program->path = rocload_strdup(analysis->work, path);
    if (analysis->format == ROCLOAD_PE)
        rocload_add_name(analysis, program->name, program);
    rocload_start_process(program);
    rocload_complete_load(program, 0, 1); /* without the functions that it can put off */
}
