/* All that is known of AMD's processors. A new one needs only its row. */
#include "target.h"

#include <stdio.h>
#include <string.h>

const rocload_processor *rocload_processor_at(size_t index)
{
    enum { XNACK = ROCLOAD_HAS_XNACK, BOTH = ROCLOAD_HAS_XNACK | ROCLOAD_HAS_SRAMECC };
    /* clang-format off */
    static const rocload_processor processors[] = {
        {"gfx600",          0x20, 0,     NULL,              NULL},
        {"gfx601",          0x21, 0,     NULL,              NULL},
        {"gfx602",          0x3a, 0,     NULL,              NULL},
        {"gfx700",          0x22, 0,     NULL,              NULL},
        {"gfx701",          0x23, 0,     NULL,              NULL},
        {"gfx702",          0x24, 0,     NULL,              NULL},
        {"gfx703",          0x25, 0,     NULL,              NULL},
        {"gfx704",          0x26, 0,     NULL,              NULL},
        {"gfx705",          0x3b, 0,     NULL,              NULL},
        {"gfx801",          0x28, XNACK, NULL,              NULL},
        {"gfx802",          0x29, 0,     NULL,              NULL},
        {"gfx803",          0x2a, 0,     NULL,              NULL},
        {"gfx805",          0x3c, 0,     NULL,              NULL},
        {"gfx810",          0x2b, XNACK, NULL,              NULL},
        {"gfx900",          0x2c, XNACK, "gfx9-generic",    NULL},
        {"gfx902",          0x2d, XNACK, "gfx9-generic",    "gfx900"},
        {"gfx904",          0x2e, XNACK, "gfx9-generic",    NULL},
        {"gfx906",          0x2f, BOTH,  "gfx9-generic",    NULL},
        {"gfx908",          0x30, BOTH,  NULL,              NULL},
        {"gfx909",          0x31, XNACK, "gfx9-generic",    "gfx900"},
        {"gfx90a",          0x3f, BOTH,  NULL,              NULL},
        {"gfx90c",          0x32, XNACK, "gfx9-generic",    "gfx900"},
        {"gfx940",          0x40, BOTH,  NULL,              NULL},
        {"gfx941",          0x4b, BOTH,  NULL,              NULL},
        {"gfx942",          0x4c, BOTH,  "gfx9-4-generic",  NULL},
        {"gfx950",          0x4f, BOTH,  "gfx9-4-generic",  NULL},
        {"gfx1010",         0x33, XNACK, "gfx10-1-generic", NULL},
        {"gfx1011",         0x34, XNACK, "gfx10-1-generic", "gfx1010"},
        {"gfx1012",         0x35, XNACK, "gfx10-1-generic", "gfx1010"},
        {"gfx1013",         0x42, XNACK, "gfx10-1-generic", "gfx1010"},
        {"gfx1030",         0x36, 0,     "gfx10-3-generic", NULL},
        {"gfx1031",         0x37, 0,     "gfx10-3-generic", "gfx1030"},
        {"gfx1032",         0x38, 0,     "gfx10-3-generic", "gfx1030"},
        {"gfx1033",         0x39, 0,     "gfx10-3-generic", "gfx1030"},
        {"gfx1034",         0x3e, 0,     "gfx10-3-generic", "gfx1030"},
        {"gfx1035",         0x3d, 0,     "gfx10-3-generic", "gfx1030"},
        {"gfx1036",         0x45, 0,     "gfx10-3-generic", "gfx1030"},
        {"gfx1100",         0x41, 0,     "gfx11-generic",   NULL},
        {"gfx1101",         0x46, 0,     "gfx11-generic",   "gfx1100"},
        {"gfx1102",         0x47, 0,     "gfx11-generic",   "gfx1100"},
        {"gfx1103",         0x44, 0,     "gfx11-generic",   "gfx1102"},
        {"gfx1150",         0x43, 0,     "gfx11-generic",   NULL},
        {"gfx1151",         0x4a, 0,     "gfx11-generic",   "gfx1150"},
        {"gfx1152",         0x55, 0,     "gfx11-generic",   "gfx1150"},
        {"gfx1153",         0x58, 0,     "gfx11-generic",   "gfx1150"},
        {"gfx1154",         0x57, 0,     "gfx11-generic",   NULL},
        {"gfx1170",         0x5d, 0,     "gfx11-7-generic", NULL},
        {"gfx1171",         0x5e, 0,     "gfx11-7-generic", NULL},
        {"gfx1172",         0x5c, 0,     "gfx11-7-generic", NULL},
        {"gfx1200",         0x48, 0,     "gfx12-generic",   "gfx1201"},
        {"gfx1201",         0x4e, 0,     "gfx12-generic",   "gfx1200"},
        {"gfx1250",         0x49, BOTH,  "gfx12-5-generic", NULL},
        {"gfx1250-strict",  0xeb, BOTH,  NULL,              NULL},
        {"gfx1251",         0x5a, BOTH,  "gfx12-5-generic", NULL},
        {"gfx1310",         0x50, 0,     "gfx13-generic",   NULL},
        {"gfx9-generic",    0x51, XNACK, NULL,              NULL},
        {"gfx9-4-generic",  0x5f, BOTH,  NULL,              NULL},
        {"gfx10-1-generic", 0x52, XNACK, NULL,              NULL},
        {"gfx10-3-generic", 0x53, 0,     NULL,              NULL},
        {"gfx11-generic",   0x54, 0,     NULL,              NULL},
        {"gfx11-7-generic", 0x62, 0,     NULL,              NULL},
        {"gfx12-generic",   0x59, 0,     NULL,              NULL},
        {"gfx12-5-generic", 0x5b, BOTH,  NULL,              NULL},
        {"gfx13-generic",   0x63, 0,     NULL,              NULL},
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

/* Its last two digits are the minor version and the stepping. */
unsigned rocload_generation(const char *processor)
{
    size_t digits = strspn(processor + strlen("gfx"), ROCLOAD_HEX_DIGITS);
    unsigned generation = 0;

    for (size_t i = 0; digits <= 4 && i + 2 < digits; i++)
        generation = 10 * generation + (unsigned)(processor[3 + i] - '0');
    return generation;
}

const char *rocload_target_id(const rocload_target *target, char *text)
{
    const char sramecc[] = {target->sramecc, '\0'};
    const char xnack[] = {target->xnack, '\0'};

    snprintf(text, ROCLOAD_TARGET_MAX, "%s%s%s%s%s", target->processor, *sramecc ? ":sramecc" : "",
             sramecc, *xnack ? ":xnack" : "", xnack);
    return text;
}
