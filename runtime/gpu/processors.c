/* All that is known of AMD's processors. A new one needs only its row. */
#include "target.h"

#include <string.h>

const rocload_processor *rocload_processor_at(size_t index)
{
    enum { XNACK = ROCLOAD_HAS_XNACK, BOTH = ROCLOAD_HAS_XNACK | ROCLOAD_HAS_SRAMECC };
    /* clang-format off */
    static const rocload_processor processors[] = {
        {"gfx600",          0x20, 0,     NULL},
        {"gfx601",          0x21, 0,     NULL},
        {"gfx602",          0x3a, 0,     NULL},
        {"gfx700",          0x22, 0,     NULL},
        {"gfx701",          0x23, 0,     NULL},
        {"gfx702",          0x24, 0,     NULL},
        {"gfx703",          0x25, 0,     NULL},
        {"gfx704",          0x26, 0,     NULL},
        {"gfx705",          0x3b, 0,     NULL},
        {"gfx801",          0x28, XNACK, NULL},
        {"gfx802",          0x29, 0,     NULL},
        {"gfx803",          0x2a, 0,     NULL},
        {"gfx805",          0x3c, 0,     NULL},
        {"gfx810",          0x2b, XNACK, NULL},
        {"gfx900",          0x2c, XNACK, "gfx9-generic"},
        {"gfx902",          0x2d, XNACK, "gfx9-generic"},
        {"gfx904",          0x2e, XNACK, "gfx9-generic"},
        {"gfx906",          0x2f, BOTH,  "gfx9-generic"},
        {"gfx908",          0x30, BOTH,  NULL},
        {"gfx909",          0x31, XNACK, "gfx9-generic"},
        {"gfx90a",          0x3f, BOTH,  NULL},
        {"gfx90c",          0x32, XNACK, "gfx9-generic"},
        {"gfx940",          0x40, BOTH,  NULL},
        {"gfx941",          0x4b, BOTH,  NULL},
        {"gfx942",          0x4c, BOTH,  "gfx9-4-generic"},
        {"gfx950",          0x4f, BOTH,  "gfx9-4-generic"},
        {"gfx1010",         0x33, XNACK, "gfx10-1-generic"},
        {"gfx1011",         0x34, XNACK, "gfx10-1-generic"},
        {"gfx1012",         0x35, XNACK, "gfx10-1-generic"},
        {"gfx1013",         0x42, XNACK, "gfx10-1-generic"},
        {"gfx1030",         0x36, 0,     "gfx10-3-generic"},
        {"gfx1031",         0x37, 0,     "gfx10-3-generic"},
        {"gfx1032",         0x38, 0,     "gfx10-3-generic"},
        {"gfx1033",         0x39, 0,     "gfx10-3-generic"},
        {"gfx1034",         0x3e, 0,     "gfx10-3-generic"},
        {"gfx1035",         0x3d, 0,     "gfx10-3-generic"},
        {"gfx1036",         0x45, 0,     "gfx10-3-generic"},
        {"gfx1100",         0x41, 0,     "gfx11-generic"},
        {"gfx1101",         0x46, 0,     "gfx11-generic"},
        {"gfx1102",         0x47, 0,     "gfx11-generic"},
        {"gfx1103",         0x44, 0,     "gfx11-generic"},
        {"gfx1150",         0x43, 0,     "gfx11-generic"},
        {"gfx1151",         0x4a, 0,     "gfx11-generic"},
        {"gfx1152",         0x55, 0,     "gfx11-generic"},
        {"gfx1153",         0x58, 0,     "gfx11-generic"},
        {"gfx1200",         0x48, 0,     "gfx12-generic"},
        {"gfx1201",         0x4e, 0,     "gfx12-generic"},
        {"gfx1250",         0x49, 0,     NULL},
        {"gfx1250-strict",  0x00, 0,     NULL},
        {"gfx1251",         0x5a, 0,     NULL},
        {"gfx9-generic",    0x51, XNACK, NULL},
        {"gfx9-4-generic",  0x5f, BOTH,  NULL},
        {"gfx10-1-generic", 0x52, XNACK, NULL},
        {"gfx10-3-generic", 0x53, 0,     NULL},
        {"gfx11-generic",   0x54, 0,     NULL},
        {"gfx12-generic",   0x59, 0,     NULL},
    };
    /* clang-format on */

    return index < ROCLOAD_COUNT(processors) ? &processors[index] : NULL;
}

const rocload_processor *rocload_processor_named(const char *name)
{
    const rocload_processor *processor;

    for (size_t i = 0; (processor = rocload_processor_at(i)) != NULL; i++)
        if (strcmp(processor->name, name) == 0)
            break;
    return processor;
}
