/* A system that is neither Linux nor Windows has no ROCm to look for. */
#include "modules.h"

void rocload_host_modules(rocload_module_visitor *visit, void *context)
{
    (void)visit, (void)context;
}

int rocload_host_system_folder(unsigned index, char *folder)
{
    (void)index, (void)folder;
    return 0;
}
