#include "copy.h"

static library_vector copies_of(library_vector originals, struct library *copies)
{
    library_vector libraries = {0};

    for (size_t i = 0; i < originals.count; i++)
        PUSH(libraries, &copies[originals.items[i]->index]);
    return libraries;
}

/* Each copy is at the `index` of its original, so no name need be looked up or sorted again. */
static struct library *copy_libraries(library_vector sorted)
{
    struct library *copies = NEW_ARRAY(struct library, sorted.count);

    for (size_t i = 0; i < sorted.count; i++) {
        copies[i] = *sorted.items[i];
        copies[i].references = (reference_vector){0};
        for (size_t j = 0; j < sorted.items[i]->references.count; j++) {
            struct reference reference = sorted.items[i]->references.items[j];

            reference.target = &copies[reference.target->index];
            PUSH(copies[i].references, reference);
        }
    }
    return copies;
}

struct manifest *manifest_copy(const struct manifest *manifest)
{
    struct manifest *copy = NEW(struct manifest);
    struct library *libraries = copy_libraries(manifest->sorted);

    *copy = *manifest;
    copy->libraries = copies_of(manifest->libraries, libraries);
    copy->lists = copies_of(manifest->lists, libraries);
    copy->sorted = copies_of(manifest->sorted, libraries);
    copy->by_name = (struct map){0};
    for (size_t i = 0; i < copy->sorted.count; i++)
        *map_at(&copy->by_name, libraries[i].name) = &libraries[i];
    copy->packages = (package_vector){0};
    copy->packages_by_name = (struct map){0};
    PUSH_ALL(copy->packages, manifest->packages);
    for (size_t i = 0; i < copy->packages.count; i++)
        *map_at(&copy->packages_by_name, copy->packages.items[i]->name) = copy->packages.items[i];
    return copy;
}
