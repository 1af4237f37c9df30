/* Reading a file before the loader does, which would crash on some and say little of others. */
#ifndef ROCLOAD_INSPECT_H
#define ROCLOAD_INSPECT_H

#include "binary.h"
#include "request.h"

/* Whether an inspection goes on to rocload_elf_open(). */
ROCLOAD_INLINE int rocload_is_inspected_as_elf(const rocload_image *image)
{
    return !ROCLOAD_OS_WINDOWS && image->format == ROCLOAD_ELF;
}

ROCLOAD_INLINE rocload_fault rocload_inspect_dynamic(rocload_binary *binary,
                                                     rocload_file_facts *facts)
{
    rocload_fault fault = rocload_elf_open(binary);
    uint64_t cursor = 0;

    rocload_binary_string(binary, binary->elf.soname, facts->soname, sizeof facts->soname);
    while (rocload_elf_next_stray(binary, &cursor, facts->stray_name, sizeof facts->stray_name) &&
           rocload_os_is_imported(facts->stray_name))
        continue;
    return binary->image.failed ? ROCLOAD_FAULT_BAD_TABLES : fault;
}

/* As rocload_inspect(), for one who has more to read: after OK, `binary` has its image open. */
ROCLOAD_INLINE rocload_status rocload_inspect_open_file(rocload_request *request,
                                                        rocload_os_file *file, rocload_cache *cache,
                                                        rocload_binary *binary,
                                                        rocload_file_facts *facts)
{
    rocload_image *image = &binary->image;
    rocload_fault fault = rocload_image_open(image, rocload_os_read, file, file->size, cache);

    if (!fault && rocload_is_inspected_as_elf(image))
        fault = rocload_inspect_dynamic(binary, facts);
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

#endif
