"""The first rocload_check_gpu() of a process, with a fixed table of real ROCm 7.2.4."""

from pathlib import Path
from statistics import median

from bench.measure import report
from harness.real import debian_rocm_7
from harness.tools import MANIFESTS, rocload, run


def check_gpu(folder):
    root, _ = debian_rocm_7()
    rocload("generate", MANIFESTS / "rocm-7.2.4.json", "--platform", "linux", "--gpu-check",
            "--out", folder)
    run("gcc", "-O2", "-I", folder, Path(__file__).with_suffix(".c"), *folder.glob("*.c"),
        "-o", folder / "check")
    for name, gpu, status in (("rocblas", "gfx1100", "OK"), ("miopen", "gfx1100", "OK"),
                              ("miopen", "gfx1031", "UNSUPPORTED_GPU"),
                              ("hipblaslt", "gfx900", "UNSUPPORTED_GPU")):
        answers = [run(folder / "check", name, gpu, env={"ROCLOAD_ROOT": root}).stdout.split()
                   for _ in range(201)]
        assert {each for each, _ in answers} == {status}
        took = median(float(each) / 1e6 for _, each in answers)
        report(f"check of {name} on {gpu} / 1 ms", f"{took:.2f} ms", "1 ms", took, 1)
