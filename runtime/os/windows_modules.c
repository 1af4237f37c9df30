#include "modules.h"
#include "wide.h"

void rocload_host_modules(rocload_module_visitor *visit, void *context)
{
    HMODULE modules[ROCLOAD_WIDE_MODULES];
    size_t count = rocload_list_modules(modules);
    char path[ROCLOAD_PATH_MAX];

    for (size_t i = 0; i < count; i++)
        if (rocload_module_path(modules[i], path))
            visit(context, path, rocload_path_name(path));
}

int rocload_host_system_folder(unsigned index, char *folder)
{
    wchar_t wide[MAX_PATH];
    UINT length = index == 0  ? GetSystemDirectoryW(wide, MAX_PATH)
                  : index < 3 ? GetWindowsDirectoryW(wide, MAX_PATH)
                              : 0;

    return length > 0 && length < MAX_PATH && rocload_narrow_path(wide, folder) &&
           rocload_path_join(folder, folder, index == 1 ? "System" : "");
}
