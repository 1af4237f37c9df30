"""The benchmark's row for `rocload targets`. It needs ROCLOAD_ROCM_7=1."""

import unittest

from harness.real import debian_rocm_7
from harness.tools import TOOL


def targets(folder):
    """llvm-objdump writes a gigabyte beside its input, so it is given a link in `folder`."""
    from bench.bench import compare, peak_mib, report  # here, since that module imports this

    try:
        rocblas = debian_rocm_7()[0] / "lib/x86_64-linux-gnu/librocblas.so.5"
    except unittest.SkipTest as reason:
        print(f"targets of rocBLAS: {reason}")
        return
    link = folder / rocblas.name
    link.symlink_to(rocblas)
    ours = [TOOL, "targets", rocblas]
    compare("targets of rocBLAS / objdump --offloading", ours,
            ["llvm-objdump-22", "--offloading", link], 0.02, pairs=3)
    peak = peak_mib(ours)
    report("  its memory / 16 MiB", f"{peak:.1f} MiB", "16 MiB", peak / 16, 1)
