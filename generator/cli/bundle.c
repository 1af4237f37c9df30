#include "commands.h"

static int run_bundle(const struct arguments *arguments)
{
    return usage_error(arguments->command, "bundle is not built yet");
}

const struct command bundle_command = {
    .name = "bundle",
    .operands = "MANIFEST NAME...",
    .required_operands = 2,
    .flags = HAS(FLAG_ROOT) | HAS(FLAG_OUT) | HAS(FLAG_GPU) | HAS(FLAG_PLATFORM) | HAS(FLAG_FAMILY),
    .required_flags = HAS(FLAG_ROOT) | HAS(FLAG_OUT),
    .summary = "Copy what these names need, with its data, so that the same table loads the copy",
    .example = "mine.json rocblas --root /opt/rocm --out dist/rocm --gpu gfx1100",
    .run = run_bundle,
};
