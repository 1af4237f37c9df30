#include "stubs.h"

#include "host.h"
#include "keys.h"

#include <string.h>

/* A library may export its copy of these, and a stub would take the place of the program's own. */
static bool is_toolchain_symbol(const char *name)
{
    /* clang-format off */
    static const char *const patterns[] = {
        /* the linker's and the start-up code's */
        "_init", "_fini", "_end", "_edata", "_etext", "__bss_*", "main", "DllMain*",
        /* what compiled C calls unasked */
        "malloc", "calloc", "realloc", "free", "memcpy", "memmove", "memset", "memcmp", "__gnu_*",
        /* C++'s: exceptions, new and delete, and the namespaces of its library */
        "__cxa_*", "__gxx_*", "_Unwind_*", "_Znw*", "_Zna*", "_Zdl*", "_Zda*", "_ZSt*", "_ZNS*",
        "_ZNKS*", "_ZN9__gnu_cxx*", "_ZN10__cxxabiv1*"};
    /* clang-format on */

    return matches_one_of(patterns, ROCLOAD_COUNT(patterns), name, false);
}

/* ROCm's names for the function that puts an error into words. It is the next that a program calls
 * after an unbound stub, and a number in place of its text would crash that. */
static bool describes_errors(const char *name)
{
    static const char *const patterns[] = {"*GetErrorString", "*GetErrorName", "*StatusToString",
                                           "*_status_to_string"};

    return matches_one_of(patterns, ROCLOAD_COUNT(patterns), name, false) &&
           !rocload_match("hipDrv*", name, 0); /* they return a status */
}

static const struct result *find_result(const struct library *library, const char *function)
{
    for (size_t i = 0; library->stubs && i < library->stubs->results.by_function.count; i++)
        if (strcmp(library->stubs->results.by_function.items[i].function, function) == 0)
            return &library->stubs->results.by_function.items[i];
    return NULL;
}

struct result unbound_result(const struct library *library, const char *function)
{
    const struct result *given = find_result(library, function);

    if (given)
        return *given;
    if (describes_errors(function))
        return (struct result){.text = format_string("%s is not loaded", library->name)};
    return (struct result){.number = stub_error(library)};
}

bool is_mangled(const char *name)
{
    return rocload_match("_Z*", name, 0);
}

static const char *why_no_stub(const struct exported *symbol)
{
    if (is_toolchain_symbol(symbol->name))
        return "the toolchain's own";
    if (symbol->kind == ROCLOAD_EXPORTS_DATA)
        return "data, which cannot be stubbed";
    if (symbol->kind == ROCLOAD_EXPORTS_WEAK_FUNCTION && is_mangled(symbol->name))
        return "inline or a template's, so the program has its own";
    return is_identifier(symbol->name) ? NULL : "not named by a C identifier";
}

/* ROCm's interfaces are C, but for a few overloads and such namespaces as hipblaslt_ext. Its
 * libraries export much else by accident, or for each other. */
static bool is_cxx_internal(const char *name)
{
    if (!is_mangled(name) || strstr(name, "internal"))
        return is_mangled(name);
    return name[2] == 'N' && strncmp(name + 3 + strspn(name + 3, "K0123456789"), "hip", 3) != 0;
}

bool is_named_for(const char *function, const struct library *library)
{
    const char *name = library->name;

    for (; *name && rocload_lower(*name) == rocload_lower(*function); name++)
        function++;
    return !*name;
}

/* One library's export of a symbol. */
struct definition {
    struct stubbed_library *owner;
    const struct exported *symbol;
    bool is_wanted;
};

/* HIP 6 exports hiprtc's functions too, and HIP 7 does not. So a function goes to the library that
 * it is named for, and else to the first, as with a linker. */
static size_t priority_of(const struct definition *definition)
{
    if (why_no_stub(definition->symbol))
        return 0;
    return is_named_for(definition->symbol->name, definition->owner->library)
               ? 1 + strlen(definition->owner->library->name)
               : 1;
}

/* Maps each name to its definition of the highest priority, and returns the names in order. */
static string_vector gather_definitions(stubbed_vector libraries, struct map *definitions)
{
    string_vector names = {0};

    FOR_EACH_ADDRESS (struct stubbed_library *, stubbed, libraries) {
        FOR_EACH_ADDRESS (const struct exported *, symbol, stubbed->exports) {
            struct definition *definition = NEW(struct definition);
            void **best = map_at(definitions, symbol->name);

            *definition = (struct definition){stubbed, symbol, 0};
            if (!*best)
                PUSH(names, definition->symbol->name);
            if (!*best || priority_of(definition) > priority_of(*best))
                *best = definition;
        }
    }
    SORT(names, compare_strings);
    return names;
}

static struct suggestion nearest_of(string_vector names, const char *word)
{
    struct suggestion suggestion = {.word = word};

    for (size_t i = 0; i < names.count && !errors_capped(); i++)
        suggestion_offer(&suggestion, names.items[i]);
    return suggestion;
}

static void mark_wanted(const struct wanted_function *wanted, const struct map *definitions,
                        string_vector names)
{
    struct definition *definition = map_get(definitions, wanted->name);

    if (wanted->is_import) { /* most are of other libraries */
        if (definition && !why_no_stub(definition->symbol))
            definition->is_wanted |= rocload_host_glibc_has(wanted->name) <= 0;
    } else if (!definition) {
        struct suggestion suggestion = nearest_of(names, wanted->name);

        error_at(wanted->location, "none of these libraries exports \"%s\"%s", wanted->name,
                 suggestion_text(&suggestion));
    } else if (why_no_stub(definition->symbol)) {
        error_at(wanted->location, "%s is %s", wanted->name, why_no_stub(definition->symbol));
    } else {
        definition->is_wanted = true;
    }
}

/* A result may well be for a function of another release. But with a mistyped name, a function that
 * should give a pointer would give the error's number. */
static void warn_of_mistyped_results(const struct stubbed_library *stubbed,
                                     const struct map *definitions)
{
    const struct results *results = &stubbed->library->stubs->results;

    FOR_EACH_ADDRESS (const struct result *, result, results->by_function) {
        struct suggestion suggestion = {0};

        if (!map_get(definitions, result->function))
            suggestion = nearest_of(stubbed->functions, result->function);
        if (suggestion.best && suggestion.distance < 2 &&
            !find_result(stubbed->library, suggestion.best))
            warn_at(result->location, "\"%s\" exports no %s%s", stubbed->library->name,
                    result->function, suggestion_text(&suggestion));
    }
}

static void add_stub(struct stubbed_library *owner, const char *name)
{
    if (rocload_host_glibc_has(name) > 0)
        warn_at(NOWHERE, "the stub for %s of \"%s\" will hide the C library's function", name,
                owner->library->name);
    PUSH(owner->functions, name);
}

void choose_stubs(stubbed_vector libraries, wanted_vector wanted)
{
    struct map definitions = {0};
    string_vector names = gather_definitions(libraries, &definitions);
    bool has_imports = false;

    FOR_EACH_ADDRESS (const struct wanted_function *, function, wanted) {
        mark_wanted(function, &definitions, names);
        has_imports |= function->is_import;
    }
    FOR_EACH (const char *, name, names) {
        struct definition *definition = map_get(&definitions, name);
        const char *reason = why_no_stub(definition->symbol);

        /* With -fgpu-rdc, no object calls these until the link. */
        definition->is_wanted |= has_imports && rocload_match("__hip*egister*", name, 0);
        if (wanted.count > 0 && !definition->is_wanted)
            continue;
        if (!reason && !definition->is_wanted && is_cxx_internal(name))
            reason = "internal to the library; --only can ask for one";
        if (!reason && !definition->is_wanted && rocload_host_glibc_has(name) > 0)
            reason = "also the C library's, which a stub would hide; --only can ask for one";
        if (reason)
            PUSH(definition->owner->omissions, ((struct omission){name, reason}));
        else
            add_stub(definition->owner, name);
    }
    FOR_EACH_ADDRESS (struct stubbed_library *, stubbed, libraries)
        if (stubbed->library->stubs)
            warn_of_mistyped_results(stubbed, &definitions);
}
