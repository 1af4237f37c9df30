"""Real ROCm: 6.3.3 from conda-forge and 5.2.3 from Debian. No GPU is needed."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness.objects import compiled
from harness.real import GLIBC, rocm_prefix, rocm_wheels
from harness.tools import (DEBIAN_LIBRARIES, MANIFESTS, WARNINGS, assert_mentions, entries, rocload,
                           run, write_manifest)

ROOTS = {"wheels": rocm_wheels, "conda": rocm_prefix, "debian": lambda: DEBIAN_LIBRARIES}


def build(folder, root, manifest, *scan_flags, link=()):
    """Scan, generate and compile. Returns a function that runs the program."""
    if not isinstance(manifest, Path):
        manifest = write_manifest(folder / "start.json", manifest)
    rocload("scan", root, "--manifest", manifest, "--out", folder / "m.json", *scan_flags)
    rocload("generate", folder / "m.json", "--platform", "linux", "--out", folder)
    run("gcc", *WARNINGS, "-I", folder, Path(__file__).with_name("hip_test.c"), *compiled(folder),
        "-o", folder / "hip_test", *link)
    return lambda *arguments, **options: run(folder / "hip_test", *arguments,
                                             env={"ROCLOAD_ROOT": root}, **options)


def code_size(result):
    return int(re.search(r"^code (\d+)$", result.stdout, re.M)[1])


def test_6_3_3_from_one_name_maps_nothing_but_glibc_from_outside(tmp_path):
    root = rocm_wheels()
    output = build(tmp_path, root, [{"name": "amdhip64"}])("amdhip64").stdout
    assert output.startswith("version 60342134\n")
    mapped = {Path(path) for path in re.findall("^mapped (.*)", output, re.M)}
    assert root / "_rocm_sdk_core/lib/rocm_sysdeps/lib/libstdc++.so.6" in mapped
    assert [path for path in mapped
            if root not in path.parents and not GLIBC.match(path.name)] == []


def test_6_3_3_hiprtc_compiles_only_with_what_it_opens(tmp_path):
    assert code_size(build(tmp_path, rocm_wheels(), [{"name": "hiprtc"}])("hiprtc",
                                                                          "gfx1100")) > 1000
    without = build(tmp_path, rocm_wheels(), [{"name": "hiprtc"}], "--imports-only")
    assert without("hiprtc", "gfx1100", status=None).returncode not in (0, 2)


def hips_after_a_compile(*command, **options):
    """With no target, hiprtc opens libamdhip64.so to ask for the GPU's. Debian has that name."""
    output = run(*command, "hiprtc", "", status=None, **options).stdout
    return {Path(path).parent for path in re.findall("^mapped (.*/libamdhip64.*)", output, re.M)}


def test_6_3_3_hiprtc_opens_its_own_hip(tmp_path):
    root, program = rocm_wheels(), tmp_path / "hip_test"
    own = Path("_rocm_sdk_core/lib")
    build(tmp_path, root, [{"name": "hiprtc", "ignore": ["libamdhip64.so"]}])
    assert hips_after_a_compile(program, env={"ROCLOAD_ROOT": root}) == {DEBIAN_LIBRARIES}

    build(tmp_path, root, [{"name": "hiprtc"}])
    assert hips_after_a_compile(program, env={"ROCLOAD_ROOT": root}) == {root / own}

    bundle = tmp_path / "bundle"
    rocload("bundle", tmp_path / "m.json", "hiprtc", "--root", root, "--out", bundle)
    assert hips_after_a_compile(shutil.copy(program, bundle)) == {bundle / own}
    shutil.rmtree(bundle)


def test_debian_s_5_2_3_from_one_name(tmp_path):
    program = build(tmp_path, DEBIAN_LIBRARIES, [{"name": "amdhip64"}])
    assert program("amdhip64").stdout.startswith("version 50221153\n")
    assert code_size(program("amdhip64", "gfx900")) > 1000
    hip = entries(json.loads((tmp_path / "m.json").read_text()))["amdhip64"]
    assert hip["opens"] == {"linux": ["amd_comgr"]}


@pytest.mark.parametrize("layout", ROOTS)
def test_the_general_manifest_fits_every_layout(tmp_path, layout):
    root = ROOTS[layout]()
    program = build(tmp_path, root, MANIFESTS / "rocm.json", "--drop-missing")
    assert code_size(program("amdhip64" if layout == "debian" else "hiprtc", "gfx900")) > 1000
    assert program("amdhip64").stdout.startswith("version ")
    rocload("check", tmp_path / "m.json", "--root", root)


def test_the_6_3_3_manifest_is_what_a_scan_gives():
    shipped = MANIFESTS / "rocm-6.3.3.json"
    start = json.loads(shipped.read_text())
    del start["version"]
    start["libraries"] = [{"name": entry["name"]} for entry in start["libraries"]
                          if not entry.get("derived")]
    assert rocload("scan", rocm_prefix(), "--manifest", "-", "--sdk-version", "6.3.3",
                   stdin=json.dumps(start)).stdout == shipped.read_text()


def test_the_host_s_old_libstdcxx_is_named(tmp_path):
    program = build(tmp_path, rocm_wheels(), [{"name": "amdhip64"}],
                    link=["-Wl,--no-as-needed", "-lstdc++"])
    message, report = program("amdhip64", status=2).stderr.split("\n", 1)
    assert_mentions(message, "reused", "libstdc++.so.6")
    assert report.startswith("error: libstdc++.so.6 (already loaded) lacks a symbol version")
    assert_mentions(report, "CXXABI_1.3.15", "lib/x86_64-linux-gnu/libstdc++.so.6")
    assert report.count("error:") == 1


def test_an_older_release_s_hsa_is_named():
    core = rocm_wheels() / "_rocm_sdk_core" / "lib"
    report = json.loads(rocload(
        "explain", core / "libamdhip64.so.6", "--format", "json", "--root", rocm_wheels(),
        "--path", core / "rocm_sysdeps/lib", "--path", core / "llvm/lib", status=1).stdout)
    lacking, = [problem for problem in report["problems"]
                if problem["name"] == "libhsa-runtime64.so.1" and problem["severity"] == "error"]
    assert lacking["path"].endswith("x86_64-linux-gnu/libhsa-runtime64.so.1")
    assert lacking["other_path"] == str(core / "libhsa-runtime64.so.1")


def test_the_version_follows_a_release_that_renames_nothing(tmp_path):
    path = tmp_path / "m.json"
    rocload("scan", rocm_prefix("6.0.2"), "--manifest", "-", "--out", path,
            "--sdk-version", "6.0.2", "--imports-only", stdin='[{"name": "amdhip64"}]')
    newer = rocm_prefix("6.1.0"), "--imports-only"
    assert_mentions(rocload("check", path, "--root", *newer, status=1).stdout, "6.0.2 -> 6.1")
    rocload("scan", *newer, "--manifest", path, "--out", path)
    assert json.loads(path.read_text())["version"] == "6.1"


@pytest.mark.parametrize("files", [[], ["libhsa-amd-aqlprofile64.so.1"],
                                   ["libhsa-amd-aqlprofile64.so.1", "libhsa-amd-aqlprofile64.so"]])
def test_the_profiler_that_the_hsa_runtime_opens(linux, files):
    """A wheel has it under its SONAME only, and a classic installation with a link."""
    shutil.copytree(rocm_wheels(), linux.root, dirs_exist_ok=True, copy_function=os.symlink)
    for file in files[:1]:
        profiler = linux.library("_rocm_sdk_core/aqlprofile", file=file)
    for link in files[1:]:
        profiler.path.with_name(link).symlink_to(profiler.file)
    manifest = linux.scan({"extends": "rocm"}, "--drop-missing").manifest
    assert entries(manifest)["hsa-runtime64"].get("opens") == (
        {"linux": ["hsa-amd-aqlprofile64"]} if files else None)
    assert linux.check(manifest, "--strict") == ""
