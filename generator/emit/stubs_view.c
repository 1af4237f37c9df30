#include "view.h"

#include "os.h"

#include <string.h>

/* The functions of runtime/stubs/hip_startup.h. */
static const struct stand_in {
    const char *function, *target;
    bool is_relayed;
} stand_ins[] = {
    {"__hipRegisterFatBinary", "hip_register_fat_binary", true},
    {"__hipRegisterFunction", "hip_register_function", true},
    {"__hipRegisterManagedVar", "hip_register_managed_var", true},
    {"__hipRegisterSurface", "hip_register_surface", true},
    {"__hipRegisterTexture", "hip_register_texture", true},
    {"__hipRegisterVar", "hip_register_var", true},
    {"__hipUnregisterFatBinary", "hip_unregister_fat_binary", true},
    {"hipCreateChannelDesc", "hip_create_channel_desc", false},
};

struct stubs_view {
    scope_vector results;
    struct map targets; /* from a result to the function that returns it */
    size_t count;       /* of stubs so far */
    bool has_stand_ins;
};

static const struct stand_in *find_stand_in(const char *function)
{
    for (size_t i = 0; i < ROCLOAD_COUNT(stand_ins); i++)
        if (strcmp(stand_ins[i].function, function) == 0)
            return &stand_ins[i];
    return NULL;
}

/* Stubs with one result share the function that returns it. */
static const char *target_for(struct stubs_view *view, struct result result)
{
    const char *number = result.text ? NULL : result.number ? result.number : "0";
    void **target = map_at(&view->targets, number ? number : format_string("\"%s", result.text));

    if (!*target) {
        const char *index = spell_number(view->results.count);
        struct scope *scope = add_scope(&view->results);

        scope_code(scope, "index", index);
        scope_code(scope, "number", number);
        scope_text(scope, "text", result.text);
        *target = format_string("result_%s", index);
    }
    return *target;
}

static void view_functions(struct stubs_view *view, const struct stubbed_library *stubbed,
                           struct scope *scope)
{
    scope_vector functions = {0};
    bool has_relays = false;

    for (size_t i = 0; i < stubbed->functions.count; i++) {
        const char *name = stubbed->functions.items[i];
        const struct stand_in *stand_in = find_stand_in(name);
        struct scope *function = add_scope(&functions);

        scope_code(function, "function", name);
        scope_code(function, "index", spell_number(view->count++));
        scope_code(function, "target",
                   stand_in ? stand_in->target
                            : target_for(view, unbound_result(stubbed->library, name)));
        scope_flag(function, "is_relayed", stand_in && stand_in->is_relayed);
        has_relays |= stand_in && stand_in->is_relayed;
        view->has_stand_ins |= stand_in != NULL;
    }
    scope_list(scope, "functions", functions);
    scope_flag(scope, "has_relays", has_relays);
}

static void view_library(struct stubs_view *view, const struct stubbed_library *stubbed,
                         struct scope *scope)
{
    string_vector files = {0};
    scope_vector omissions = {0};
    scope_vector majors = {0};

    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        scope_text(add_scope(&majors), "text", stubbed->majors[platform]);
    for (size_t i = 0; i < stubbed->paths.count; i++)
        PUSH(files, rocload_path_name(stubbed->paths.items[i]));
    for (size_t i = 0; i < stubbed->omissions.count; i++) {
        struct scope *omission = add_scope(&omissions);

        scope_text(omission, "symbol", stubbed->omissions.items[i].name);
        scope_text(omission, "reason", stubbed->omissions.items[i].reason);
    }
    scope_text(scope, "name", stubbed->library->name);
    scope_text(scope, "host", stubbed->host);
    scope_text(scope, "files", join_strings(files, " and "));
    scope_code(scope, "first", spell_number(view->count));
    scope_code(scope, "count", spell_number(stubbed->functions.count));
    scope_list(scope, "majors", majors);
    scope_list(scope, "omissions", omissions);
    view_functions(view, stubbed, scope);
}

void view_stubs(stubbed_vector libraries, struct scope *scope)
{
    struct stubs_view view = {0};
    scope_vector scopes = {0};

    for (size_t i = 0; i < libraries.count; i++)
        view_library(&view, &libraries.items[i], add_scope(&scopes));
    scope_list(scope, "libraries", scopes);
    scope_list(scope, "results", view.results);
    scope_flag(scope, "has_stand_ins", view.has_stand_ins);
}
