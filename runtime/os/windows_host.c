#include "host.h"
#include "wide.h"

int rocload_host_dll_directory(char *folder)
{
    wchar_t wide[ROCLOAD_WIDE_PATH] = L"";

    return GetDllDirectoryW(ROCLOAD_WIDE_PATH, wide) < ROCLOAD_WIDE_PATH && wide[0] &&
           rocload_narrow_path(wide, folder);
}
