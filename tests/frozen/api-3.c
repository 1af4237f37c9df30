/* Uses what 0.3 has added, with a portable table of format-1-extends.json. It prints each check
 * that fails. */
#include "rocload_gpu.h"
#include "rocload_stubs.h"

#include <stdio.h>
#include <string.h>

#define CHECK(condition) ((condition) ? 0 : printf("%s: %s\n", #condition, error.message))

int calls_number(void);

int main(int argc, char **argv)
{
    const char *plugin = argv[argc - 1];
    rocload_error error = {0};
    rocload_gpu gpu;
    size_t count;

    CHECK(rocload_list_gpus(&gpu, 1, &count, &error) != ROCLOAD_OK || gpu.real_processor[0]);
    CHECK(rocload_check_gpu(plugin, "gfx1030", NULL, &error) == ROCLOAD_OK);
#ifdef ROCLOAD_PORTABLE
    CHECK(rocload_open_file(plugin, NULL, &error) != NULL);
    CHECK(strcmp(error.file, plugin) == 0);
    CHECK(!rocload_open_file(NULL, NULL, &error) && error.status == ROCLOAD_BAD_ARGUMENT);
#else
    puts("the table is not portable");
#endif
    CHECK(rocload_bind("app", NULL, &error) == ROCLOAD_OK);
    CHECK(calls_number() == 7);
    return 0;
}
