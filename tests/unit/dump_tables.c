/* Prints the tables of manifest keys and of findings, a row a line, with tabs between the fields.
 */
#include "findings.h"
#include "keys.h"

#include <stdio.h>

static void print_keys(const char *object, const struct object_type *type)
{
    FOR_KEYS (key, type) {
        printf("key\t%s\t%s\t%s\t%d", object, key->name,
               key->owner == OWNER_SCAN ? "scan" : "person", key->is_required);
        for (const char *const *item = key->defaults; *item; item++)
            printf("\t%s", *item);
        putchar('\n');
    }
}

int main(void)
{
    print_keys("manifest", &manifest_type);
    print_keys("package", &package_type);
    print_keys("library", &entry_type);
    print_keys("dependency", &dependency_type);
    print_keys("stubs", &stubs_type);
    print_keys("platforms", &by_platform_type);
    for (int id = 0; id < ROCLOAD_FINDING_COUNT; id++) {
        const rocload_finding_type *type = rocload_type_of((rocload_finding_id)id);

        printf("finding\t%s\t%s\t%s\n", type->kind, type->advice ? type->advice : "",
               type->builder_advice ? type->builder_advice : "");
    }
    return 0;
}
