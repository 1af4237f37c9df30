/* The DLLs that a PE file names: its imports, its delay imports and its forwarders. */
#ifndef ROCLOAD_PE_IMPORTS_H
#define ROCLOAD_PE_IMPORTS_H

#include "image.h"

/* These two are as rocload_elf_open() and rocload_elf_next_import(). */
ROCLOAD_PRIVATE rocload_fault rocload_pe_open(rocload_binary *binary);
ROCLOAD_PRIVATE int rocload_pe_next_import(rocload_binary *binary, rocload_import *import);

enum { PE_FUNCTION_COUNT = 20, PE_FUNCTIONS = 28 }; /* fields of the export directory */

ROCLOAD_INLINE uint64_t pe_field(rocload_binary *binary, uint64_t offset)
{
    return rocload_image_number(&binary->image, offset, 4);
}

/* The file offset of what the RVA stored at `offset` points to. */
ROCLOAD_INLINE uint64_t pe_follow(rocload_binary *binary, uint64_t offset)
{
    return rocload_binary_offset(binary, pe_field(binary, offset));
}

/* The address of a data directory, and its `*size`. Both are 0 if the header has no such entry. */
ROCLOAD_PRIVATE uint64_t rocload_pe_directory(rocload_binary *binary, unsigned index,
                                              uint64_t *size);
ROCLOAD_PRIVATE int rocload_pe_is_forwarder(const rocload_binary *binary, uint64_t address);
/* Stores a forwarder's DLL and symbol, in ROCLOAD_STRING_MAX bytes each; `symbol` may be NULL.
 * Returns 0 if it is not of the form "DLL.symbol". */
ROCLOAD_PRIVATE int rocload_pe_read_forwarder(rocload_binary *binary, uint64_t address,
                                              char *library, char *symbol);

#endif
