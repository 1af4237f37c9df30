/* caller ROOT: calls a function of MIOpen through its link stub, before and after binding it. */
#include "rocload_stubs.h"

#include <stdio.h>

int miopen_value(void);

int main(int argc, char **argv)
{
    const rocload_options options = {.root = argv[argc - 1]};
    int unbound = miopen_value();
    rocload_status status = rocload_bind("stub_miopen", &options, NULL);

    return printf("unbound %d, %s, %d\n", unbound, rocload_status_name(status), miopen_value()) < 0;
}
