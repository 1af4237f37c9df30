/* What is loaded already. */
#include "posix.h"

#include <string.h>

struct dynamic_walk {
    const ElfW(Dyn) * tag; /* NULL if the module has no dynamic section */
    uintptr_t strings;
};

static struct dynamic_walk walk_dynamic(const struct dl_phdr_info *module)
{
    struct dynamic_walk walk = {NULL, 0};

    for (unsigned i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            walk.tag = (const ElfW(Dyn) *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    for (const ElfW(Dyn) *each = walk.tag; each && each->d_tag != DT_NULL; each++)
        if (each->d_tag == DT_STRTAB)
            walk.strings = each->d_un.d_ptr;
    /* glibc relocates DT_STRTAB in place, except where the dynamic section is read-only. */
    if (walk.strings < module->dlpi_addr)
        walk.strings += module->dlpi_addr;
    return walk;
}

/* The string of the next entry of this kind; NULL at the end. */
static const char *next_string(struct dynamic_walk *walk, int kind)
{
    while (walk->tag && walk->tag->d_tag != DT_NULL) {
        const ElfW(Dyn) *tag = walk->tag++;

        if (tag->d_tag == kind)
            return (const char *)walk->strings + tag->d_un.d_val;
    }
    return NULL;
}

/* Its SONAME, or else its file's name. */
static const char *name_in_memory(const struct dl_phdr_info *module)
{
    struct dynamic_walk walk = walk_dynamic(module);
    const char *soname = next_string(&walk, DT_SONAME);

    return soname ? soname : rocload_path_name(module->dlpi_name);
}

/* Returns whether the name's bit was set, and sets it if `is_loaded`. */
static int touch_name(rocload_os_census *census, const char *name, int is_loaded)
{
    uintptr_t bit = rocload_hash(0, name) % (8 * sizeof census->names);
    int was_set = census->names[bit / 8] >> bit % 8 & 1;

    census->names[bit / 8] |= (unsigned char)(is_loaded << bit % 8);
    return was_set;
}

struct census_walk {
    rocload_os_census *census;
    size_t position;
};

/* New modules come last in the list, so only an unload makes it start again. */
static int count_module(struct dl_phdr_info *module, size_t size, void *context)
{
    struct census_walk *walk = (struct census_walk *)context;
    rocload_os_census *census = walk->census;

    (void)size;
    if (walk->position == 0) {
        if (module->dlpi_subs != census->unloads)
            census->counted = 0;
        else if (module->dlpi_adds == census->loads)
            return 1;
        census->loads = module->dlpi_adds;
        census->unloads = module->dlpi_subs;
    }
    if (walk->position++ == census->counted) {
        struct dynamic_walk imports = walk_dynamic(module);

        touch_name(census, module->dlpi_name, 1);
        touch_name(census, rocload_path_name(module->dlpi_name), 1);
        for (const char *name = name_in_memory(module); name;
             name = next_string(&imports, DT_NEEDED))
            touch_name(census, name, 1);
        census->counted++;
    }
    return 0;
}

static int may_be_loaded(const rocload_os_query *query, rocload_os_census *census)
{
    struct census_walk walk = {census, 0};

    dl_iterate_phdr(count_module, &walk);
    return touch_name(census, query->name, 0) || touch_name(census, query->soname, 0) ||
           touch_name(census, query->path, 0);
}

/* One that was loaded from the same path counts whatever its name: dlopen would give that one. */
static int match_module(struct dl_phdr_info *module, size_t size, void *context)
{
    rocload_os_query *query = (rocload_os_query *)context;
    const char *name = name_in_memory(module);

    (void)size;
    return (strcmp(name, query->name) == 0 || strcmp(name, query->soname) == 0 ||
            strcmp(module->dlpi_name, query->path) == 0) &&
           rocload_path_copy(query->loaded, module->dlpi_name);
}

/* The handle of the very file that is at the query's path now, or NULL. The loader goes by device
 * and inode, but only for a path whose text it has not seen, and the file may have been replaced
 * since. So the path gets a prefix of "/" and "./" that spells out the file's identity. */
static void *open_if_loaded(const rocload_os_query *query)
{
    char path[ROCLOAD_OS_PATH];
    size_t length = 0;

    for (uintptr_t bits = query->identity; bits; bits >>= 1) {
        path[length++] = '/';
        if (bits & 1)
            path[length++] = '.';
    }
    path[length] = '\0';
    return dlopen(rocload_path_join(path, path, query->path) ? path : query->path,
                  RTLD_LAZY | RTLD_NOLOAD);
}

/* The loader also knows a module by each name that it was asked for, such as that of a link. */
static void *open_namesake(rocload_os_query *query)
{
    void *handle = dlopen(query->soname, RTLD_LAZY | RTLD_NOLOAD);

    if (!handle && dl_iterate_phdr(match_module, query))
        handle = dlopen(query->loaded, RTLD_LAZY | RTLD_NOLOAD);
    return handle;
}

rocload_os_copy rocload_os_find_loaded(rocload_os_query *query, rocload_os_census *census)
{
    void *first = query->known;
    const struct link_map *map;

    if (!first && may_be_loaded(query, census))
        first = open_namesake(query);
    if (!first || dlinfo(first, RTLD_DI_LINKMAP, &map) != 0)
        return ROCLOAD_OS_NOT_LOADED;
    rocload_path_copy(query->loaded, map->l_name);
    if (open_if_loaded(query) == first)
        return ROCLOAD_OS_SAME_FILE;
    if (!query->known)
        dlclose(first); /* only the reference just taken, so that its owner can still unload it */
    return ROCLOAD_OS_OTHER_FILE;
}

static int imports_name(struct dl_phdr_info *module, size_t size, void *name)
{
    struct dynamic_walk walk = walk_dynamic(module);
    const char *needed;

    (void)size;
    do
        needed = next_string(&walk, DT_NEEDED);
    while (needed && strcmp(needed, (const char *)name) != 0);
    return needed != NULL;
}

int rocload_os_is_imported(const char *name)
{
    return dl_iterate_phdr(imports_name, (void *)name);
}
