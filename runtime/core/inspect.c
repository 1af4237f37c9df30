/* Reading a file before the loader does, which would crash on some and say little of others. */
#include "binary.h"
#include "request.h"

#include <string.h>

static rocload_fault read_dynamic_section(rocload_binary *binary, rocload_file_facts *facts)
{
    rocload_fault fault = rocload_elf_open(binary);
    uint64_t cursor = 0;

    rocload_binary_string(binary, binary->elf.soname, facts->soname, sizeof facts->soname);
    while (rocload_elf_next_stray(binary, &cursor, facts->stray_name, sizeof facts->stray_name) &&
           rocload_os_is_imported(facts->stray_name))
        continue;
    return binary->image.failed ? ROCLOAD_FAULT_BAD_TABLES : fault;
}

static rocload_status inspect_open_file(rocload_request *request, rocload_os_file *file,
                                        rocload_file_facts *facts)
{
    enum { FUEL = 100 * 1000 * 1000 };
    rocload_block blocks[4];
    rocload_cache cache = {blocks, ROCLOAD_COUNT(blocks), FUEL, 0};
    rocload_binary binary;
    rocload_image *image = &binary.image;
    rocload_fault fault;

    for (size_t i = 0; i < ROCLOAD_COUNT(blocks); i++)
        blocks[i].owner = 0;
    fault = rocload_image_open(image, rocload_os_read, file, file->size, &cache);
    if (!fault && !ROCLOAD_OS_WINDOWS && image->format == ROCLOAD_ELF)
        fault = read_dynamic_section(&binary, facts);
    request->reason = "a read failed";
    if (image->is_unreadable)
        return ROCLOAD_UNREADABLE;
    if (fault || image->program) {
        request->reason = rocload_fault_text(fault ? fault : ROCLOAD_FAULT_PROGRAM);
        return ROCLOAD_NOT_A_LIBRARY;
    }
    if (image->machine == rocload_os_machine() && image->word == sizeof(void *))
        return ROCLOAD_OK;
    request->reason = (image->format == ROCLOAD_PE) != ROCLOAD_OS_WINDOWS ||
                              image->machine == rocload_os_machine()
                          ? "another OS or word size"
                          : rocload_machine_name(image->machine);
    return ROCLOAD_WRONG_MACHINE;
}

rocload_status rocload_inspect(rocload_request *request, rocload_file_facts *facts)
{
    rocload_os_file file;
    rocload_status status;

    memset(facts, 0, sizeof *facts);
    request->reason = rocload_os_open(request->path, &file);
    if (request->reason)
        return ROCLOAD_UNREADABLE;
    facts->identity = rocload_os_identity(&file);
    status = inspect_open_file(request, &file, facts);
    rocload_os_close(&file);
    return status;
}
