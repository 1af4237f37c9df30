#include "stubs.h"

int comgr_value(void);

STUB_EXPORT int miopen_value(void)
{
    return comgr_value() + 2;
}
