#include "stubs.h"

STUB_EXPORT int comgr_value(void)
{
    return 40;
}
