"""Bundles of real ROCm. That of 7.2.4 is made on request: ROCLOAD_ROCM_7=1."""

import re
import shutil
from pathlib import Path

import pytest

from harness.objects import compiled
from harness.real import GLIBC, debian_rocm_7, rocm_prefix, rocm_wheels
from harness.tools import MANIFESTS, SOURCE, WARNINGS, rocload, run


def build(folder, manifest, source, program, *flags):
    rocload("generate", manifest, "--platform", "linux", "--out", folder)
    run("gcc", *WARNINGS, "-I", folder, SOURCE / "tests/real" / source, *compiled(folder),
        *flags, "-o", program)


@pytest.mark.parametrize("root", [rocm_wheels, rocm_prefix])
def test_6_3_3_hiprtc_compiles_from_a_moved_bundle_with_an_empty_environment(tmp_path, root):
    manifest, first = tmp_path / "m.json", tmp_path / "first"
    rocload("scan", root(), "--manifest", "-", "--out", manifest, stdin='[{"name": "hiprtc"}]')
    note, = rocload("bundle", manifest, "hiprtc", "--root", root(), "--out", first,
                    "--strict").stderr.splitlines()
    assert "amdgpu.ids" in note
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


def test_7_2_4_opens_nothing_outside_its_bundle_but_what_bundle_has_named(tmp_path):
    """rocBLAS and MIOpen read their data, with stand-ins for a few of HIP's functions. A file that
    is only looked for counts too, since another machine may have it."""
    root, start = debian_rocm_7()
    manifest, out = MANIFESTS / "rocm-7.2.4.json", tmp_path / "out"
    said = rocload("bundle", manifest, "miopen", "--root", root, "--out", out,
                   "--gpu", "gfx906").stderr
    build(tmp_path / "generated", manifest, "use_data.c", tmp_path / "use", "-rdynamic")

    def paths(**env):
        run("strace", "-f", "-y", "-e", "trace=%file,mmap", "-o", tmp_path / "log", *start,
            tmp_path / "use",
            env={"ROCLOAD_ROOT": out, "HOME": tmp_path, "TMPDIR": tmp_path, **env})
        found = re.findall(r'(?:\(|>, )"(/[^"]*)"|mmap.*<(/.*)>', (tmp_path / "log").read_text())
        # For an alias, a preload has the loader search with RTLD_NOLOAD, which maps nothing.
        return {Path("/", (named or mapped).lstrip("/")) for named, mapped in found
                if not named.endswith("/libamdhip64.so")}

    def outside(paths):
        """Without the test's own folder, glibc and the kernel's files."""
        return {path for path in paths if tmp_path not in path.parents and not path.is_dir() and
                not GLIBC.match(path.name) and start[-1] not in path.parents and
                not re.match("/(dev|etc|proc|sys|memfd)", str(path))}

    seen, system, copy = paths(), Path("/usr/share/miopen/db"), out / "share/miopen/db"
    assert out / "lib/x86_64-linux-gnu/rocblas/5/library/TensileLibrary_lazy_gfx906.dat" in seen
    assert f"opens {system}, unless MIOPEN_SYSTEM_DB_PATH" in said
    assert {path if path == system else path.parent for path in outside(seen)} == {system}
    seen = paths(MIOPEN_SYSTEM_DB_PATH=copy)
    assert copy / "gfx906_64.HIP.fdb.txt" in seen and outside(seen) == set()
    shutil.rmtree(out)
