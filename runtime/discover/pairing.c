/* HIP and hiprtc are named for their release and belong together, though neither imports the other.
 */
#include "discovery.h"

#include <string.h>

const rocload_library *rocload_row_with_stem(const rocload_portable_table *portable,
                                             const char *stem)
{
    for (size_t i = 0; i < portable->table.count; i++)
        if (strcmp(portable->entries[i].stem, stem) == 0)
            return &portable->table.libraries[i];
    return NULL;
}

const rocload_library *rocload_partner_of(const rocload_discovery *discovery,
                                          const rocload_library *library)
{
    if (rocload_is_row(discovery, library, ROCLOAD_HIP_STEM))
        return rocload_row_with_stem(discovery->portable, ROCLOAD_HIPRTC_STEM);
    if (rocload_is_row(discovery, library, ROCLOAD_HIPRTC_STEM))
        return rocload_row_with_stem(discovery->portable, ROCLOAD_HIP_STEM);
    return NULL;
}
