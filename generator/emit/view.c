/* Tables and stubs as the templates see them. */
#include "emit.h"

#include "files.h"

#include <stdlib.h>
#include <string.h>

/* The preload lists are also for a loader that has no graph, such as one in another language. It
 * goes through a list once. Where it comes to an optional or an opened library whose file is there,
 * it goes through that one's own list, which has the indirect ones. */
enum need {
    NEED_REQUIRED,
    NEED_OPTIONAL, /* it may be absent */
    NEED_OPENED,   /* it may be absent, or fail */
    NEED_INDIRECT, /* only an optional or an opened library leads to it */
    NEED_COUNT
};
static const char *const need_names[NEED_COUNT] = {"required", "optional", "opened", "indirect"};

/* Returns whether that has made any of them required. */
static bool classify_edges(const rocload_table *table, const rocload_library *from,
                           enum need *needs)
{
    bool has_added = false;

    for (size_t i = 0; i < from->edge_count; i++) {
        unsigned flags = rocload_edge_flags(table, &from->edges[i]);
        enum need *old = &needs[from->edges[i].library];
        enum need need = flags & ROCLOAD_IS_OPENED     ? NEED_OPENED
                         : flags & ROCLOAD_IS_OPTIONAL ? NEED_OPTIONAL
                                                       : NEED_REQUIRED;

        if (need < *old) {
            *old = need;
            has_added |= need == NEED_REQUIRED;
        }
    }
    return has_added;
}

/* Sets `needs`, which has an item for each row of the table, for the steps of the target's list.
 * The target itself is required. */
static void classify_steps(const rocload_table *table, const rocload_library *target,
                           enum need *needs)
{
    bool has_added = true;

    for (size_t i = 0; i < target->order_count; i++)
        needs[target->order[i]] = NEED_INDIRECT;
    needs[rocload_index_of(table, target)] = NEED_REQUIRED;
    classify_edges(table, target, needs);
    /* Backwards, a library comes before what it needs, so only a cycle takes a third round. */
    while (has_added) {
        has_added = false;
        for (size_t i = target->order_count; i-- > 0;)
            if (needs[target->order[i]] == NEED_REQUIRED)
                has_added |= classify_edges(table, &table->libraries[target->order[i]], needs);
    }
}

struct view {
    const struct manifest *manifest;
    enum platform platform;
    const rocload_table *table;
    const char *macro_prefix;
    bool is_scanned;         /* for pure Python */
    struct scope *libraries; /* one for each row, shared by every list that names it */
    struct scope *steps;     /* for each row and each need, filled in when it is first used */
    enum need *needs;        /* for each row, in the list that is being filled in */
};

/* By bit, up to a NULL */
static const char *const row_flags[] = {"OPTIONAL", "OPENED", "GLOBAL", "REUSABLE",
                                        "IN_CYCLE", "LIST",   NULL};
static const char *const entry_flags[] = {"DERIVED", "STRICT", NULL};

static const char *spell_flags(const struct view *view, const char *const *names, unsigned flags)
{
    struct buffer text = {0};

    for (size_t bit = 0; names[bit]; bit++)
        if (flags & 1U << bit)
            buffer_format(&text, "%s%s_IS_%s", text.length ? " | " : "", view->macro_prefix,
                          names[bit]);
    return flags ? text.text : "0";
}

static const char *spell_number(size_t number)
{
    return format_string("%lu", (unsigned long)number);
}

static void add_strings(struct scope *scope, const char *key, const char *const *strings)
{
    scope_vector items = {0};

    for (; strings && *strings; strings++)
        scope_text(add_scope(&items), "text", *strings);
    scope_list(scope, key, items);
}

/* Only the packages that have a library here, in the order of their first one. */
static void add_packages(const struct view *view, struct scope *scope)
{
    scope_vector packages = {0};
    struct map by_name = {0};

    for (size_t i = 0; i < view->table->count; i++) {
        const rocload_package *package = view->table->libraries[i].package;
        void **slot = package ? map_at(&by_name, package->name) : NULL;

        if (slot && !*slot) {
            struct scope *item = *slot = add_scope(&packages);

            scope_text(item, "package", package->name);
            scope_code(item, "package_number", spell_number(packages.count - 1));
            scope_text(item, "hint", package->hint);
            add_strings(item, "directories", package->directories);
        }
        view->libraries[i].base = slot ? *slot : NULL;
    }
    scope_list(scope, "packages", packages);
}

static void add_edges(const struct view *view, struct scope *scope, const rocload_library *row)
{
    scope_vector edges = {0};

    for (size_t i = 0; i < row->edge_count; i++) {
        const struct scope *target = &view->libraries[row->edges[i].library];

        if (row->edges[i].flags) {
            struct scope *flagged = add_scope(&edges);

            flagged->base = target;
            scope_code(flagged, "edge_flags", spell_flags(view, row_flags, row->edges[i].flags));
            scope_code(flagged, "edge_need",
                       row->edges[i].flags & ROCLOAD_IS_OPENED ? "OPENED" : "OPTIONAL");
        } else {
            PUSH(edges, target);
        }
    }
    scope_list(scope, "edges", edges);
    scope_code(scope, "edge_count", edges.count ? spell_number(edges.count) : NULL);
}

static void add_data(struct scope *scope, const rocload_data *data)
{
    scope_vector items = {0};

    for (; data && data->key; data++) {
        struct scope *item = add_scope(&items);

        scope_text(item, "key", data->key);
        scope_text(item, "path", data->path);
    }
    scope_list(scope, "data", items);
    scope_flag(scope, "has_data", items.count > 0);
}

static void add_entry(const struct view *view, struct scope *scope, const rocload_entry *entry)
{
    scope_text(scope, "title", entry->title);
    scope_text(scope, "stem", entry->stem);
    add_strings(scope, "accept", entry->accept);
    add_strings(scope, "package_roots", entry->roots);
    scope_code(scope, "entry_flags", spell_flags(view, entry_flags, entry->flags));
}

static void add_order(const struct view *view, struct scope *scope, const rocload_library *row)
{
    scope_vector order = {0};

    classify_steps(view->table, row, view->needs);
    for (size_t i = 0; i < row->order_count; i++) {
        size_t number = row->order[i];
        struct scope *step = &view->steps[number * NEED_COUNT + view->needs[number]];

        if (!step->base) {
            step->base = &view->libraries[number];
            scope_code(step, "need", need_names[view->needs[number]]);
        }
        PUSH(order, step);
    }
    scope_list(scope, "order", order);
    scope_code(scope, "order_count", order.count ? spell_number(order.count) : NULL);
}

/* The places in its package where a library may lie, in order. */
static void add_paths(const struct view *view, struct scope *scope, const rocload_library *row)
{
    scope_vector paths = {0};
    const char *directory;

    for (size_t i = 0;
         row->file &&
         (directory = rocload_directory_at(row->directory, view->table->directory, i)) != NULL;
         i++) {
        const char *path = join_path(directory, row->file);

        if (i == 0)
            scope_text(scope, "path", path);
        scope_text(add_scope(&paths), "text", path);
    }
    scope_list(scope, "paths", paths);
}

/* The flags in the manifest's words. */
static void add_flag_words(struct scope *scope, unsigned flags)
{
    static const struct {
        unsigned flag;
        const char *word;
    } words[] = {{ROCLOAD_IS_OPTIONAL, "optional"},
                 {ROCLOAD_IS_GLOBAL, "global"},
                 {ROCLOAD_IS_REUSABLE, "reuse"},
                 {ROCLOAD_IS_IN_CYCLE, "cycle"}};
    scope_vector items = {0};

    for (size_t i = 0; i < ROCLOAD_COUNT(words); i++)
        if (flags & words[i].flag)
            scope_code(add_scope(&items), "text", words[i].word);
    scope_list(scope, "flag_words", items);
}

static void add_targets(struct scope *scope, const struct library *library, enum platform platform)
{
    const char *hash = library->code_hash.on[platform];

    if (library->targets.on[platform].count == 0)
        return;
    scope_flag(scope, "has_targets", true);
    scope_text(scope, "code_hash", hash ? hash : "");
    add_strings(scope, "targets", terminated(library->targets.on[platform]));
}

static void add_patterns(struct scope *scope, string_vector patterns)
{
    scope_flag(scope, "has_patterns", patterns.count > 0);
    add_strings(scope, "patterns", terminated(patterns));
}

static void fill_library(const struct view *view, size_t number)
{
    const rocload_library *row = &view->table->libraries[number];
    const struct library *library = view->manifest->sorted.items[number];
    struct scope *scope = &view->libraries[number];

    add_flag_words(scope, row->flags);
    scope_flag(scope, "is_list", row->flags & ROCLOAD_IS_LIST);
    add_order(view, scope, row);
    add_edges(view, scope, row);
    add_data(scope, row->data);
    add_strings(scope, "aliases", row->aliases);
    if (view->manifest->takes_patterns && row->file)
        add_patterns(scope, wheel_patterns(library, view->platform, view->is_scanned));
    scope_flag(scope, "has_aliases", row->aliases);
    if (as_portable(view->table))
        add_entry(view, scope, &as_portable(view->table)->entries[number]);
    else /* only a fixed table is of one release */
        add_targets(scope, library, view->platform);
    scope_code(scope, "flags", spell_flags(view, row_flags, row->flags));
    scope_text(scope, "directory", row->directory);
    scope_text(scope, "file", row->file);
    add_paths(view, scope, row);
    scope_code(scope, "number", spell_number(number));
    scope_text(scope, "name", row->name);
}

static void add_libraries(const struct view *view, struct scope *scope)
{
    const rocload_table *table = view->table;
    scope_vector all = {0};
    scope_vector present = {0};

    for (size_t i = 0; i < table->count; i++) {
        fill_library(view, i);
        PUSH(all, &view->libraries[i]);
        if (table->libraries[i].file || (table->libraries[i].flags & ROCLOAD_IS_LIST))
            PUSH(present, &view->libraries[i]);
    }
    scope_list(scope, "libraries", all);
    scope_list(scope, "present", present);
    scope_code(scope, "count", all.count ? spell_number(all.count) : NULL);
}

/* `table` is NULL for a platform that was left out. */
static const struct scope *view_table(const struct manifest *manifest, const rocload_table *table,
                                      enum platform platform, const char *macro_prefix)
{
    struct scope *scope = NEW(struct scope);
    struct view view = {.manifest = manifest, platform, table, macro_prefix};

    scope_text(scope, "platform", platform_words[platform].name);
    scope_flag(scope, "windows", platform == PLATFORM_WINDOWS);
    scope_flag(scope, "included", table != NULL);
    if (!table)
        return scope;
    view.libraries = NEW_ARRAY(struct scope, table->count);
    view.steps = NEW_ARRAY(struct scope, NEED_COUNT * table->count);
    view.needs = NEW_ARRAY(enum need, table->count);
    view.is_scanned = manifest->takes_patterns && is_scanned(manifest, platform);
    scope_text(scope, "default_directory", table->directory);
    scope_code(scope, "edge_flags", "0");
    scope_code(scope, "edge_need", "REQUIRED");
    scope_flag(scope, "has_targets", false);
    scope_flag(scope, "has_patterns", false);
    scope_flag(scope, "is_scanned", view.is_scanned);
    add_strings(scope, "roots", table->roots);
    if (as_portable(table)) {
        add_strings(scope, "all_directories", as_portable(table)->directories);
        add_strings(scope, "system", as_portable(table)->system);
        scope_text(scope, "min_version", as_portable(table)->min_version);
    }
    add_packages(&view, scope);
    add_libraries(&view, scope);
    return scope;
}

/* A hash of the table's text, which names the generator's version too. It fits an int. */
static const char *digest_table(const struct scope *scope)
{
    struct buffer text = {0};

    if (!render_embedded("rocload_table.c.in", scope, escape_c, &text))
        return NULL;
    return format_string("0x%08lx", (unsigned long)(hash_string(text.text, false) >> 1));
}

/* The generator's version as one number, so that files of two versions do not compile together. */
static const char *table_format(void)
{
    char *end;
    size_t number = strtoul(ROCLOAD_GENERATOR_VERSION, &end, 10);

    while (*end == '.')
        number = number * 100 + strtoul(end + 1, &end, 10);
    return spell_number(number);
}

/* What the templates of the C files need, but for the table's. */
static struct scope *view_common(const struct manifest *manifest,
                                 const struct folder_options *options)
{
    struct scope *scope = NEW(struct scope);

    scope_text(scope, "source", manifest->source);
    scope_code(scope, "generator", ROCLOAD_GENERATOR_VERSION);
    scope_code(scope, "table_format", table_format());
    scope_code(scope, "PREFIX", upper_case(options->prefix));
    scope_code(scope, "prefix", options->prefix);
    scope_flag(scope, "native", options->python);
    scope_flag(scope, "portable", options->portable);
    scope_flag(scope, "gpu", options->gpu);
    scope_flag(scope, "with_linux", true);
    scope_flag(scope, "with_windows", true);
    return scope;
}

static void add_hand_written(struct scope *scope, const struct manifest *manifest)
{
    scope_vector items = {0};

    FOR_EACH (const struct library *, library, manifest->libraries) {
        struct scope *item;

        if (library->derived == YES)
            continue;
        item = add_scope(&items);
        scope_text(item, "name", library->name);
        scope_text(item, "package", library->package ? library->package->name : "core");
        scope_code(item, "optional", library->optional == YES ? "True" : "False");
    }
    scope_list(scope, "hand_written", items);
}

struct scope *view_folder(const struct manifest *manifest, const rocload_table *const *tables,
                          const struct folder_options *options)
{
    struct scope *scope = view_common(manifest, options);
    const char *macro_prefix = upper_case(options->prefix);
    scope_vector platforms = {0};
    scope_vector included = {0};

    FOR_PLATFORMS (platform, ALL_PLATFORMS) {
        PUSH(platforms, view_table(manifest, tables[platform], platform, macro_prefix));
        if (tables[platform])
            PUSH(included, platforms.items[platform]);
    }
    scope_list(scope, "included_platforms", included);
    scope_list(scope, "platforms", platforms);
    scope_flag(scope, "with_linux", tables[PLATFORM_LINUX]);
    scope_flag(scope, "with_windows", tables[PLATFORM_WINDOWS]);
    scope_code(scope, "LICENSE", embedded_text("LICENSE"));
    if (options->python || options->only_python)
        add_hand_written(scope, manifest);
    scope_text(scope, "version", manifest->version ? manifest->version : "");
    scope_code(scope, "digest", NULL);
    if (options->python)
        scope_code(scope, "digest", digest_table(scope));
    return scope;
}

/* The link stubs */

/* The functions of runtime/stubs/hip_startup.c. */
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
    struct map targets;              /* from a result to the function that returns it */
    size_t count;                    /* of stubs so far */
    const char *device_count_target; /* what hipGetDeviceCount returns by, or NULL */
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

    FOR_EACH (const char *, name, stubbed->functions) {
        const struct stand_in *stand_in = find_stand_in(name);
        struct scope *function = add_scope(&functions);
        const char *target =
            stand_in ? stand_in->target : target_for(view, unbound_result(stubbed->library, name));

        if (strcmp(name, "hipGetDeviceCount") == 0) {
            view->device_count_target = target;
            target = "count_no_devices";
        }
        scope_code(function, "function", name);
        scope_code(function, "index", spell_number(view->count++));
        scope_code(function, "target", target);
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
    FOR_EACH (const char *, path, stubbed->paths)
        PUSH(files, rocload_path_name(path));
    FOR_EACH (struct omission, omitted, stubbed->omissions) {
        struct scope *omission = add_scope(&omissions);

        scope_text(omission, "symbol", omitted.name);
        scope_text(omission, "reason", omitted.reason);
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

const struct scope *view_stubs(const struct manifest *manifest, stubbed_vector libraries,
                               const struct folder_options *options)
{
    struct scope *scope = view_common(manifest, options);
    struct stubs_view view = {0};
    scope_vector scopes = {0};

    FOR_EACH_ADDRESS (const struct stubbed_library *, stubbed, libraries)
        view_library(&view, stubbed, add_scope(&scopes));
    scope_list(scope, "libraries", scopes);
    scope_list(scope, "results", view.results);
    scope_code(scope, "device_count_target", view.device_count_target);
    scope_flag(scope, "has_stand_ins", view.has_stand_ins);
    return scope;
}
