#include "inspect.h"

#include <string.h>

rocload_status rocload_inspect(rocload_request *request, rocload_file_facts *facts)
{
    enum { FUEL = 100 * 1000 * 1000 };
    rocload_block blocks[4];
    rocload_cache cache = {blocks, ROCLOAD_COUNT(blocks), FUEL, 0};
    rocload_binary binary;
    rocload_os_file file;
    rocload_status status;

    memset(facts, 0, sizeof *facts);
    request->reason = rocload_os_open(request->path, &file);
    if (request->reason)
        return ROCLOAD_UNREADABLE;
    facts->identity = rocload_os_identity(&file);
    for (size_t i = 0; i < ROCLOAD_COUNT(blocks); i++)
        blocks[i].owner = 0;
    status = rocload_inspect_open_file(request, &file, &cache, &binary, facts);
    rocload_os_close(&file);
    return status;
}
