"""One program, built once from the shipped rocm.json with --portable, on real releases."""

import re
from pathlib import Path

import pytest

from harness.objects import compiled
from harness.programs import Program
from harness.real import debian_rocm_7, rocm_prefix, rocm_wheels
from harness.releases import mapped_under
from harness.tools import (DEBIAN_LIBRARIES, MANIFESTS, WARNINGS, assert_mentions, doctor, rocload,
                           run)

SHIPPED = MANIFESTS / "rocm.json"
ROCM = re.compile(r"lib(amd|hip|hsa|roc)")
# Each gives a root, the words that start a program, and the start of HIP's version number.
RELEASES = {
    "debian-5.2.3": lambda: (Path("/usr"), [], 502),
    "system-5.2.3": lambda: (None, [], 502),
    "conda-6.0.2": lambda: (rocm_prefix("6.0.2"), [], 600),
    "conda-6.1.0": lambda: (rocm_prefix("6.1.0"), [], 601),
    "wheels-6.1.0": lambda: (rocm_wheels("6.1.0"), [], 601),
    "conda-6.3.3": lambda: (rocm_prefix(), [], 603),
    "wheels-6.3.3": lambda: (rocm_wheels(), [], 603),
    "debian-7": lambda: (*debian_rocm_7(), 70),
}


@pytest.fixture(scope="module")
def hip_test(tmp_path_factory):
    folder = tmp_path_factory.mktemp("portable") / "bin"
    rocload("generate", SHIPPED, "--portable", "--out", folder)
    run("gcc", *WARNINGS, "-I", folder, Path(__file__).with_name("hip_test.c"), *compiled(folder),
        "-o", folder / "hip_test")
    return folder / "hip_test"


def rocm_files(output):
    return {Path(path) for path in re.findall("^mapped (.*)", output, re.M)
            if ROCM.match(Path(path).name)}


@pytest.mark.parametrize("name", RELEASES)
def test_it_loads_and_compiles(hip_test, name):
    root, start, version = RELEASES[name]()
    env = {"ROCM_PATH": root} if root else {}
    hip = run(*start, hip_test, "amdhip64", env=env).stdout
    assert hip.startswith(f"version {version}")
    outputs = [hip]
    if version not in (600, 601):  # their hiprtc aborts in a compile, however it is loaded
        outputs.append(run(*start, hip_test, "hiprtc", "gfx900", env=env).stdout)
        assert int(re.match(r"code (\d+)\n", outputs[-1])[1]) > 1000
    for output in outputs:
        own = rocm_files(output)
        assert own and all((root or Path("/usr")) in path.parents for path in own)


@pytest.mark.parametrize("name", RELEASES)
def test_it_loads_what_a_fixed_table_does(tmp_path, name):
    root, start, _ = RELEASES[name]()
    flat = next((root or Path("/usr")).glob("lib/x86_64-linux-gnu"), root)
    rocload("scan", flat, "--manifest", SHIPPED, "--imports-only", "--drop-missing", "--platform",
            "linux", "--out", tmp_path / "scanned.json")
    # HIP 5 holds hiprtc, and so a scan finds no file for that name.
    names = ["amdhip64"] if "5.2.3" in name else ["amdhip64", "hiprtc"]

    def loaded(program, root, names):
        _, *preloads, modules = program(("root", root or ""),
                                        *[("preload", each) for each in names],
                                        ("modules",), before=start)
        assert [each.status for each in preloads] == ["OK"] * len(names)
        return {path.resolve() for path in mapped_under(Path("/"), modules)
                if not path.match("/proc/*/fd/*")}  # the helper of an alias

    fixed = Program(tmp_path / "fixed", "linux", tmp_path / "scanned.json", compiler=("gcc",))
    portable = Program(tmp_path / "any", "linux", SHIPPED, compiler=("gcc",), portable=True)
    assert loaded(portable, root, ["amdhip64", "hiprtc"]) == loaded(fixed, flat, names)


def test_hiprtc_from_a_wheel_opens_no_other_hip(hip_test):
    root = rocm_wheels()
    files = rocm_files(run(hip_test, "hiprtc", "", env={"ROCM_PATH": root}, status=None).stdout)
    assert any("amdhip64" in path.name for path in files)
    assert all(root in path.parents for path in files)


def test_a_release_that_needs_a_newer_glibc_gives_way(hip_test):
    newer, older = debian_rocm_7()[0], rocm_prefix()
    result = run(hip_test, "amdhip64",
                 env={"ROCM_PATH": newer, "CONDA_PREFIX": older, "ROCLOAD_TRACE": 1})
    assert result.stdout.startswith("version 603") and str(newer) not in result.stdout
    assert re.search(f"{newer} is passed over: .*GLIBC_", result.stderr)


def test_hip_5_is_refused_in_words_that_need_no_manual(tmp_path):
    manifest = '''{"roots": ["$ROCM_PATH", "@system"], "libraries": [
        {"name": "amdhip64", "title": "HIP",
         "accept": ["libamdhip64.so.7", "libamdhip64.so.6"]}]}'''
    failed = rocload("load", "-", "amdhip64", "--portable", stdin=manifest, status=1)
    assert_mentions(failed.stderr, "found HIP 5 in /usr; this program needs 6 or 7\n")


def test_the_doctor_finds_three_real_releases():
    report = doctor(env={"ROCM_PATH": rocm_wheels(), "CONDA_PREFIX": rocm_prefix("6.1.0")})
    assert [(each["root"], each["version"][0], each["loads"])
            for each in report["installations"]] == [
        (str(rocm_wheels()), "6", True), (str(rocm_prefix("6.1.0")), "6", True),
        (f"@system:{DEBIAN_LIBRARIES}", "5", True)]


def test_the_doctor_knows_which_gpus_real_rocrand_has():
    report = doctor("--root", "/usr", "--gpu", "gfx1030", "--gpu", "gfx1201")
    assert_mentions(report["text"], "has code for gfx1030: rocrand",
                    "cannot run on gfx1201: rocrand")
