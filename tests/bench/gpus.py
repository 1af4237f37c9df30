"""Asking which GPUs Debian's ROCm 7.2.4 is for. These rows need ROCLOAD_ROCM_7=1."""

from pathlib import Path

from bench.measure import compare, report_fact, report_memory, report_time
from harness.real import debian_rocm_7
from harness.tools import MANIFESTS, TOOL, rocload, run

LIBRARIES = "lib/x86_64-linux-gnu"


def targets(folder):
    """llvm-objdump writes a gigabyte beside its input, so it is given a link in `folder`."""
    rocblas = debian_rocm_7()[0] / LIBRARIES / "librocblas.so.5"
    link = folder / rocblas.name
    link.symlink_to(rocblas)
    ours = [TOOL, "targets", rocblas]
    compare("targets of rocBLAS / objdump --offloading", ours,
            ["llvm-objdump-22", "--offloading", link], 0.02, pairs=3)
    report_memory(ours, 16)


def check_gpu(folder):
    """The first rocload_check_gpu() of a process, with the shipped fixed table."""
    root, _ = debian_rocm_7()
    manifest = MANIFESTS / "rocm-7.2.4.json"
    rocload("generate", manifest, "--platform", "linux", "--gpu-check", "--out", folder)
    run("gcc", "-O2", "-I", folder, Path(__file__).with_name("check_gpu.c"), *folder.glob("*.c"),
        "-o", folder / "check")
    for name, gpu, status, why in (("rocblas", "gfx1100", "OK", ""),
                                   ("miopen", "gfx1100", "OK", ""),
                                   ("miopen", "gfx1031", "UNSUPPORTED_GPU", ", with a way out"),
                                   ("hipblaslt", "gfx900", "UNSUPPORTED_GPU", ", no Tensile file")):
        answers = [run(folder / "check", name, gpu, env={"ROCLOAD_ROOT": root}).stdout.split()
                   for _ in range(201)]
        assert {each for each, _ in answers} == {status}
        report_time(f"check of {name} on {gpu}{why}", [float(ns) / 1e6 for _, ns in answers])
    report_fact("  other libraries that miopen needs",
                len(rocload("order", manifest, "miopen", "--root", root).stdout.splitlines()) - 1)
    report_fact("  files in hipblaslt's Tensile folder",
                len(list((root / LIBRARIES / "hipblaslt/library").iterdir())))
