"""`rocload doctor` on real ROCm 6.3.3."""

from bench.measure import milliseconds, report_time
from harness.real import rocm_prefix, rocm_wheels
from harness.tools import TOOL, assert_mentions, environment, rocload


def doctor(_folder):
    """Its status is 1 where HIP would not load, which depends on the machine."""
    for layout, root in ("wheel", rocm_wheels()), ("conda", rocm_prefix()):
        for how, flags, variables in (("--root", ["--root", root], {}),
                                      ("ROCM_PATH", [], {"ROCM_PATH": root}),
                                      ("--root, --gpu gfx1100",
                                       ["--root", root, "--gpu", "gfx1100"], {})):
            assert_mentions(rocload("doctor", *flags, env=variables, status=None).stdout, root)
            env = environment(variables)
            report_time(f"doctor, {layout} layout, {how}",
                        [milliseconds([TOOL, "doctor", *flags], env, (0, 1)) for _ in range(21)])
