"""The benchmark's row for `rocload targets`. It needs ROCLOAD_ROCM_7=1."""

from bench.measure import compare, peak_mib, report
from harness.real import debian_rocm_7
from harness.tools import TOOL


def targets(folder):
    """llvm-objdump writes a gigabyte beside its input, so it is given a link in `folder`."""
    rocblas = debian_rocm_7()[0] / "lib/x86_64-linux-gnu/librocblas.so.5"
    link = folder / rocblas.name
    link.symlink_to(rocblas)
    ours = [TOOL, "targets", rocblas]
    compare("targets of rocBLAS / objdump --offloading", ours,
            ["llvm-objdump-22", "--offloading", link], 0.02, pairs=3)
    peak = peak_mib(ours)
    report("  its memory / 16 MiB", f"{peak:.1f} MiB", "16 MiB", peak / 16, 1)
