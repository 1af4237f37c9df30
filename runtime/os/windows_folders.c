#include "folders.h"
#include "wide.h"

int rocload_host_program(char *path)
{
    return rocload_module_path(NULL, path);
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
