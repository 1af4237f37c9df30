"""Systems with no ROCm. zig has their headers and stand-ins for their libc; nothing is run."""

import pytest

from harness.real import conda_prefix
from harness.tools import CACHE, MANIFESTS, SOURCE, WARNINGS, rocload, run


@pytest.mark.parametrize("target", ["aarch64-macos", "x86_64-freebsd", "x86_64-netbsd"])
def test_the_whole_folder_links_with_libc_alone(tmp_path, target):
    zig = conda_prefix("zig", "zig=0.15") / "bin/zig"
    rocload("generate", MANIFESTS / "rocm.json", "--portable", "--gpu-check", "--out", tmp_path)
    run(zig, "cc", "-target", target, "-std=c99", *WARNINGS, "-Wcast-qual",
        "-fno-sanitize=undefined", "-I", tmp_path, SOURCE / "tests/real/hip_test.c",
        *tmp_path.glob("*.c"), "-o", tmp_path / "program",
        env={"ZIG_GLOBAL_CACHE_DIR": CACHE / "zig-cache", "ZIG_LOCAL_CACHE_DIR": tmp_path})
