/* Section headers. No loader reads them, but only they say where device code is. */
#ifndef ROCLOAD_SECTIONS_H
#define ROCLOAD_SECTIONS_H

#include "image.h"

enum { ELF_EM_AMDGPU = 224 }; /* the machine of a file that is all device code */

/* Where its bytes are in the file. */
typedef struct rocload_section {
    uint64_t offset, size;
    int is_present;
} rocload_section;

typedef enum rocload_section_id {
    ROCLOAD_SECTION_FATBIN,     /* offload bundles */
    ROCLOAD_SECTION_WRAPPERS,   /* what HIP is given for each of them */
    ROCLOAD_SECTION_KPACK_REF,  /* where they are, if they have been split off */
    ROCLOAD_SECTION_OFFLOADING, /* OpenMP's device images */
    ROCLOAD_SECTION_CONSTANTS,
    ROCLOAD_SECTION_COUNT
} rocload_section_id;

/* Fills in `sections`, by ID. Returns 0 if the headers are stripped or damaged, which does not make
 * `image` fail. */
ROCLOAD_PRIVATE int rocload_find_sections(rocload_image *image, rocload_section *sections);

/* Copies `size` bytes at `offset`. Those that cannot be read are zeros. */
ROCLOAD_PRIVATE void rocload_image_copy(rocload_image *image, uint64_t offset, void *buffer,
                                        size_t size);

#endif
