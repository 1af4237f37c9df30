"""Bundles of real ROCm. That of 7.2.4 is made on request: ROCLOAD_ROCM_7=1."""

import re
import shutil
from pathlib import Path

import pytest

from harness.objects import compiled
from harness.real import GLIBC, debian_rocm_7, rocm_prefix, rocm_wheels
from harness.tools import MANIFESTS, SOURCE, WARNINGS, rocload, run


def build(folder, manifest, source, program):
    rocload("generate", manifest, "--platform", "linux", "--out", folder)
    run("gcc", *WARNINGS, "-I", folder, SOURCE / "tests/real" / source, *compiled(folder),
        "-o", program)


@pytest.mark.parametrize("root", [rocm_wheels, rocm_prefix])
def test_6_3_3_hiprtc_compiles_from_a_moved_bundle_with_an_empty_environment(tmp_path, root):
    manifest, first = tmp_path / "m.json", tmp_path / "first"
    rocload("scan", root(), "--manifest", "-", "--out", manifest, stdin='[{"name": "hiprtc"}]')
    assert rocload("bundle", manifest, "hiprtc", "--root", root(), "--out", first).stderr == ""
    build(tmp_path / "generated", manifest, "hip_test.c", first / "hip_test")
    moved = first.rename(tmp_path / "some other place")
    output = run("env", "-i", moved / "hip_test", "hiprtc", "gfx1100").stdout
    assert int(re.search(r"^code (\d+)$", output, re.M)[1]) > 1000
    mapped = {Path(path) for path in re.findall("^mapped (.*)", output, re.M)}
    assert {path for path in mapped if not GLIBC.match(path.name)} == set(moved.rglob("*.so*"))
    shutil.rmtree(moved)


def test_7_2_4_rocblas_has_the_sizes_in_the_manual(tmp_path):
    root, _ = debian_rocm_7()
    page = (SOURCE / "docs" / "bundling.md").read_text()
    for flags in [], ["--gpu", "gfx1100"]:
        said = rocload("bundle", MANIFESTS / "rocm-7.2.4.json", "rocblas", "--root", root,
                       "--out", tmp_path / "out", *flags).stdout
        files, size = re.search(r": (\d+) files, (.*);", said).groups()
        assert f"| {int(files):,} | {size} |" in page
    data = tmp_path / "out/lib/x86_64-linux-gnu/rocblas/5/library"
    assert {gpu for path in data.iterdir() for gpu in re.findall("gfx[0-9a-f]+", path.name)} == {
        "gfx1100"}
    shutil.rmtree(tmp_path / "out")


def test_7_2_4_miopen_and_rocblas_answer_from_a_bundle(tmp_path):
    root, start = debian_rocm_7()
    manifest, out = MANIFESTS / "rocm-7.2.4.json", tmp_path / "out"
    rocload("bundle", manifest, "miopen", "hipblaslt", "--root", root, "--out", out,
            "--gpu", "gfx1100")
    build(tmp_path / "generated", manifest, "ask_libraries.c", tmp_path / "ask")
    miopen, rocblas, *data = run(*start, tmp_path / "ask",
                                 env={"ROCLOAD_ROOT": out}).stdout.splitlines()
    assert miopen.startswith("3.") and rocblas.startswith("5.")
    assert len(data) == 3 and all(out in Path(path).parents for path in data)
    shutil.rmtree(out)
