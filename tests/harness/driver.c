/* Calls the runtime as the lines on stdin say. A line is a command and its words, between tabs; the
 * reply is a status, 0x1f, some text and 0x1e. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "rocload_explain.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>

#include <fcntl.h>
#include <io.h>
#include <psapi.h>
#else
#include <dlfcn.h>
#include <link.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

typedef void (*function)(void);

static rocload_options options;
static rocload_error error;
static char text[65536];

static void add_line(const char *first, const char *second)
{
    snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s\n", first, second);
}

#ifdef _WIN32

static const char *load_plainly(const char *path)
{
    wchar_t wide[4096];

    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, 4096);
    if (LoadLibraryExW(wide, NULL, LOAD_WITH_ALTERED_SEARCH_PATH))
        return "OK";
    snprintf(text, sizeof text, "%lu", GetLastError());
    return "FAILED";
}

static function find_function(void *handle, const char *name)
{
    return (function)GetProcAddress(handle, name);
}

static void list_modules(void)
{
    HMODULE modules[512];
    DWORD size = 0;

    K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    for (size_t i = 0; i < size / sizeof(HMODULE); i++) {
        wchar_t wide[4096];
        char path[4096];

        GetModuleFileNameW(modules[i], wide, 4096);
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, sizeof path, NULL, NULL);
        add_line(path, "");
    }
}

#else

/* Without /proc, LeakSanitizer can neither run nor read its options. */
int __lsan_is_turned_off(void) /* NOLINT: the name is the sanitizer's */
{
    return access("/proc/self", F_OK) != 0;
}

static const char *load_plainly(const char *path)
{
    if (dlopen(path, RTLD_NOW))
        return "OK";
    add_line(dlerror(), "");
    return "FAILED";
}

static function find_function(void *handle, const char *name)
{
    void *address = dlsym(handle, name);
    function found;

    memcpy(&found, &address, sizeof found);
    return found;
}

static int add_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    (void)context;
    if (strchr(module->dlpi_name, '/'))
        add_line(module->dlpi_name, "");
    return 0;
}

static void list_modules(void)
{
    dl_iterate_phdr(add_module, NULL);
}

#endif

static void trace(void *context, rocload_event event, const char *name, const char *detail)
{
    static const char *const verbs[] = {"loaded ", "lazy ", "present ", "reused ", "skipped "};

    (void)context;
    (void)detail;
    add_line(verbs[event], name);
}

/* After a success, the text is whatever the call has put there. */
static const char *outcome(rocload_status status)
{
    if (status != error.status)
        return "STATUS_DIFFERS_FROM_ERROR";
    if (status != ROCLOAD_OK)
        snprintf(text, sizeof text, "%s", error.message);
    return rocload_status_name(status);
}

static const char *call_in(void *handle, const char *name)
{
    function found = handle ? find_function(handle, name) : NULL;

    if (found)
        snprintf(text, sizeof text, "%d", ((int (*)(void))found)());
    return handle && !found ? "NO_FUNCTION" : outcome(error.status);
}

static const char *set_option(const char *name, const char *value)
{
    static char root[16384];
    static char family[1024];

    if (strcmp(name, "root") == 0)
        options.root = snprintf(root, sizeof root, "%s", value) ? root : NULL;
    else if (strcmp(name, "family") == 0)
        options.family = snprintf(family, sizeof family, "%s", value) ? family : NULL;
    else if (strcmp(name, "global") == 0)
        options.global = *value == '1';
    else if (strcmp(name, "reuse") == 0)
        options.reuse = *value == '1';
    else
        return "UNKNOWN_COMMAND";
    return "OK";
}

/* The status is the length that it needs. */
static const char *report(const char *name, size_t size)
{
    static char length[24];

    snprintf(length, sizeof length, "%lu",
             (unsigned long)rocload_report(*name ? name : NULL, &options, text, size));
    return length;
}

static const char *obey(const char *verb, const char *first, const char *second)
{
    if (strcmp(verb, "preload") == 0) {
        options.trace = trace;
        rocload_preload(first, &options, &error);
        options.trace = NULL;
        return outcome(error.status);
    }
    if (strcmp(verb, "call") == 0)
        return call_in(rocload_open(first, &options, &error), second);
    if (strcmp(verb, "find") == 0)
        return outcome(rocload_find(first, &options, text,
                                    *second ? strtoul(second, NULL, 10) : sizeof text, &error));
    if (strcmp(verb, "data") == 0)
        return outcome(rocload_find_data(first, second, &options, text, sizeof text, &error));
    if (strcmp(verb, "version") == 0)
        return outcome(rocload_check_version(first, &error));
#ifdef ROCLOAD_PORTABLE
    if (strcmp(verb, "plugin") == 0)
        return call_in(rocload_open_file(first, &options, &error), second);
    if (strcmp(verb, "installed") == 0)
        return outcome(rocload_installed_version(
            &options, text, *first ? strtoul(first, NULL, 10) : sizeof text, &error));
#endif
    if (strcmp(verb, "explain") == 0)
        return rocload_explain(&error, text, sizeof text) == strlen(text) ? "OK" : "CUT";
    if (strcmp(verb, "report") == 0)
        return report(first, *second ? strtoul(second, NULL, 10) : sizeof text);
    if (strcmp(verb, "plain") == 0)
        return load_plainly(first);
#ifndef _WIN32
    if (strcmp(verb, "unload") == 0) { /* gives up the reference of "plain", and this one */
        void *handle = dlopen(first, RTLD_NOW | RTLD_NOLOAD);

        return handle && dlclose(handle) == 0 && dlclose(handle) == 0 ? "OK" : "FAILED";
    }
    if (strcmp(verb, "descriptors") == 0) { /* the limit on open files */
        struct rlimit limit;

        getrlimit(RLIMIT_NOFILE, &limit);
        limit.rlim_cur = strtoul(first, NULL, 10);
        return setrlimit(RLIMIT_NOFILE, &limit) == 0 ? "OK" : "FAILED";
    }
#endif
    if (strcmp(verb, "locale") == 0)
        return setlocale(LC_ALL, first) ? "OK" : "FAILED";
    if (strcmp(verb, "remove") == 0)
        return remove(first) == 0 ? "OK" : "FAILED";
    if (strcmp(verb, "rename") == 0)
        return rename(first, second) == 0 ? "OK" : "FAILED";
    if (strcmp(verb, "visible") == 0)
        return find_function(NULL, first) ? "YES" : "NO";
    if (strcmp(verb, "modules") != 0)
        return set_option(verb, first);
    list_modules();
    return "OK";
}

static char *next_word(char **rest)
{
    char *word = *rest;

    *rest += strcspn(word, "\t\n");
    if (**rest)
        *(*rest)++ = '\0';
    return word;
}

int main(void)
{
    char line[16384];

#ifdef _WIN32
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    while (fgets(line, sizeof line, stdin)) {
        char *rest = line;
        const char *verb = next_word(&rest);
        const char *first = next_word(&rest);
        const char *status;

        text[0] = '\0';
        status = obey(verb, first, next_word(&rest));
        printf("%s\x1f%s\x1e", status, text);
        fflush(stdout);
    }
    return 0;
}
