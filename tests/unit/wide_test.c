/* Windows only. For each path on stdin, prints what the loader would be given, and that path turned
 * back. Wine accepts paths that Windows does not, so a load cannot show this. */
#include "wide.h"

#include <stdio.h>
#include <string.h>

int main(void)
{
    char path[2 * ROCLOAD_PATH_MAX];

    while (fgets(path, sizeof path, stdin)) {
        wchar_t wide[ROCLOAD_WIDE_PATH];
        char given[2 * ROCLOAD_PATH_MAX];

        path[strcspn(path, "\n")] = '\0';
        if (!rocload_widen_path(path, wide) || !rocload_narrow_path(wide, path)) {
            puts("refused");
            continue;
        }
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, given, sizeof given, NULL, NULL);
        printf("%s\t%s\n", given, path);
    }
    return 0;
}
