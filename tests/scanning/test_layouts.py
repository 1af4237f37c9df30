"""The shipped rocm.json on each layout that ROCm has: it scans, checks and loads, and is quiet."""

import json
import shutil

import pytest

from harness.programs import Program, program_for
from harness.tools import MANIFESTS, assert_mentions, entries, rocload
from harness.trees import Tree, cross_elf, cross_pe, opener
from harness.wheels import CORE, FROM_THE_OS, LIBRARIES, flatten, install_wheels

SHIPPED = json.loads((MANIFESTS / "rocm.json").read_text())


def scan_quietly(tree, *flags, start=SHIPPED):
    manifest = tree.scan(start, "--strict", *flags).manifest
    assert tree.check(manifest, "--strict", "--all") == ""
    assert rocload("generate", tree.manifest(manifest), "--platform", tree.platform,
                   "--out", tree.root.with_name("generated")).stderr == ""
    return {key: value for key, value in manifest.items() if key != "roots"}


def rename_libraries(tree, name):
    (tree.root / LIBRARIES).rename(tree.root / name)


def add_suffixes(tree):
    for package in CORE, LIBRARIES:
        (tree.root / package).rename(tree.root / f"{package}_nightly")


def add_devel_and_profiler(tree):
    shutil.copytree(tree.root / CORE, tree.root / "_rocm_sdk_devel")
    tree.library("_rocm_sdk_devel/for_builds")
    tree.library("_rocm_profiler/profiler", directory="deep")


def flatten_to_lib64(tree):
    flatten(tree)
    if not tree.windows:
        (tree.root / "lib").rename(tree.root / "lib64")


@pytest.mark.parametrize("arrange", [
    lambda tree: None, lambda tree: rename_libraries(tree, f"{LIBRARIES}_gfx120X_all"),
    add_suffixes, add_devel_and_profiler, flatten, flatten_to_lib64],
    ids=["wheels", "family", "suffix", "devel", "flat", "lib64"])
def test_a_whole_release(tree, arrange):
    built = install_wheels(tree)
    arrange(tree)
    manifest = scan_quietly(tree)
    assert entries(manifest)["miopen"][tree.file_key] == built["miopen"].file
    call, *data = program_for(tree, manifest)(
        ("call", "miopen", built["miopen"].function), ("data", "miopen", "db"),
        ("data", "rocblas", "library"), ("data", "hipblaslt", "library"))
    assert [each.status for each in (call, *data)] == ["OK"] * 4


def test_opt_rocm_takes_some_libraries_from_the_os(linux):
    built = install_wheels(linux)
    flatten(linux)
    shipping = scan_quietly(linux)
    assert set(FROM_THE_OS) <= entries(shipping).keys()
    for name in FROM_THE_OS:
        (linux.root / "lib/rocm_sysdeps/lib" / built[name].file).unlink()
    assert_mentions(linux.scan(shipping).stderr, "libnuma.so.1 is no longer in the tree")
    manifest = scan_quietly(linux)
    assert not set(FROM_THE_OS) & entries(manifest).keys()
    del manifest["prerequisites"]
    assert_mentions(linux.check(manifest, status=1), "libnuma.so.1", '"prerequisites"')


def hip_sdk(tree, sdk, driver):
    shutil.rmtree(tree.root)
    comgrs = [tree.library("./comgr", file=file) for file in (f"amd_comgr{sdk}.dll", driver)]
    builtins = tree.library("./builtins", file=f"hiprtc-builtins{sdk}.dll")
    tree.library("./hip", file="amdhip64_6.dll", code=opener("windows", comgrs[1].file))
    tree.library("./hiprtc", file=f"hiprtc{sdk}.dll", code=opener("windows", comgrs[0].file))
    return {"amd_comgr": comgrs[0].file, "amd_comgr-driver": driver,
            "hiprtc-builtins": builtins.file}


def test_the_hip_sdk_has_two_comgrs(windows):
    manifest = SHIPPED
    for release in ("0602", "amd_comgr_2.dll"), ("0604", "amd_comgr_3.dll"):
        files = hip_sdk(windows, *release)
        manifest = scan_quietly(windows, "--drop-missing", start={**manifest, "version": None})
        assert {name: entries(manifest)[name]["dllname"] for name in files} == files
        program = program_for(windows, manifest)
        for name in "amdhip64", "hiprtc":
            assert program(("call", name, "open_it"))[0].text == "1"


def test_an_accepted_file_that_is_another_entry_s(linux):
    linux.library("./amdhip64", file="libamdhip64.so.5")
    hiprtc = {"name": "hiprtc", "optional": True, "accept": ["libhiprtc.so.6", "libamdhip64.so.5"]}
    manifest = linux.scan([hiprtc, {"name": "amdhip64"}]).manifest
    assert manifest["libraries"][0] == hiprtc and linux.check(manifest) == ""


def test_a_pattern_means_the_library_and_not_one_whose_name_starts_with_it(windows):
    for name in "MIOpenCKGroupedConv_gfx1201", "MIOpen", "hipblaslt", "libhipblas":
        windows.library(f"core/{name}")
    found = windows.scan([{"name": "a", "dllname": "MIOpen*.dll"},
                          {"name": "b", "dllname": "*hipblas*.dll"}]).manifest
    assert [entry["dllname"] for entry in found["libraries"]] == ["MIOpen.dll", "libhipblas.dll"]


def test_torch_s_own_folder(linux):
    linux.library("./amdhip64", file="libamdhip64.so", directory=".",
                  needs=[linux.library("./hsa", file="libhsa-runtime64.so", directory=".")])
    manifest = scan_quietly(linux, "--drop-missing")
    assert program_for(linux, manifest)(("call", "amdhip64", "amdhip64_value"))[0].text == "2"


@pytest.mark.parametrize("start", [None, [{"name": "a"}]])
def test_another_machine_s_file_is_no_candidate(tree, start):
    z = tree.library("./z", directory="lib/own")
    tree.library("./A", [z], directory="lib/own")
    for folder, target in ("lib32", "i686"), ("lib/cross", "aarch64"):
        for name in z.file, tree.file_name("A"), tree.file_name(f"only_{target}"):
            if tree.windows:
                cross_pe(tree.root / folder / name, target)
            else:
                cross_elf(tree.root / folder / name, f"{target}-linux-gnu")
    for name in "more", "and_more":
        tree.library(f"./{name}")
    result = tree.scan(start, "--strict")
    found = entries(result.manifest)
    assert found["a"]["directory"] == found["z"]["directory"] == "lib/own"
    assert "only" not in result.stdout and tree.check(result.manifest) == ""


def test_a_cross_compiler_s_runtime_is_not_the_tree_s(linux):
    linux.library("./A", flags=["-lstdc++"])
    cross_elf(linux.root / "aarch64-linux-gnu/lib/libstdc++.so.6", "aarch64-linux-gnu")
    assert list(entries(linux.scan([{"name": "a"}], "--strict").manifest)) == ["a"]
    b = linux.library("../elsewhere/B")
    cross_elf(linux.root / "aarch64-linux-gnu/lib" / b.file, "aarch64-linux-gnu")
    linux.library("./A", [b])
    assert_mentions(linux.scan([{"name": "a"}]).stderr, "for another machine (64-bit AArch64)")


@pytest.mark.parametrize("suffix", ["", "_nightly"])
@pytest.mark.parametrize("family", ["", "gfx1201"])
def test_a_leftover_family_wheel_is_passed_over(tree, tmp_path, suffix, family):
    new = tree.library(f"{LIBRARIES}{suffix}/A")
    manifest = tree.scan([{"name": "a"}]).manifest
    tree.library(f"{LIBRARIES}_gfx1201{suffix}/A", code="int stale;")
    env = {"ROCM_SDK_TARGET_FAMILY": family}
    assert tree.scan(manifest, "--strict", env=env).manifest == manifest
    rocload("check", tree.manifest(manifest), "--root", tree.root, "--strict", env=env)
    for portable in False, True:
        assert program_for(tree, manifest, portable=portable)(
            ("find", "a"), env=env)[0].text == tree.native(new.path)


def test_the_only_wheel_is_of_another_family(linux):
    linux.library(f"{LIBRARIES}_gfx110X_dgpu/A")
    path = linux.manifest(linux.scan([{"name": "a"}]).manifest)
    for command in (["scan", linux.root], ["check", path, "--root", linux.root],
                    ["order", path, "a", "--root", linux.root],
                    ["load", path, "a", "--root", linux.root]):
        assert_mentions(rocload(*command, "--family", "gfx1151").stderr,
                        "warning:", "gfx110X_dgpu", '"gfx1151"')
        assert "warning" not in rocload(*command, "--family", "gfx110X-dgpu").stderr


def test_data_alternatives(tree, tmp_path):
    tree.library("core/A", directory=f"{tree.directory}/own")
    top = tree.root / "core" / tree.directory
    paths = ["share/none", f"{tree.directory}/*/a/*/library", "share/later"]
    start = [{"name": "a", "directory": f"{tree.directory}/own", "data": {"k": paths}}]
    absent = tree.scan(start).manifest
    assert absent["libraries"][0]["data"] == {"k": paths}
    assert_mentions(tree.check(absent), "is absent", *paths)
    assert_mentions(rocload("generate", tree.manifest(absent), "--out", tmp_path / "g").stderr,
                    "no scan has found", "the table has share/none")

    for folder in "own/a/9/library", "own/a/10/library", "own/a/11", "../share/later":
        (top / folder).mkdir(parents=True)
    portable = Program(tmp_path / "any", tree.platform, absent, portable=True)
    (top / "a_other/a/12/library").mkdir(parents=True)
    manifest = tree.scan(start).manifest
    assert manifest["libraries"][0]["data"]["k"][tree.platform].endswith("/own/a/10/library")
    assert tree.check(manifest) == ""
    for program in program_for(tree, manifest), portable:
        assert program(("root", tree.native(tree.root)), ("data", "a", "k"))[1].text == (
            tree.native(top / "own/a/10/library"))

    (top / "own/a/10").rename(top / "own/a/13")
    assert_mentions(tree.check(manifest, status=1), "+k=", "own/a/13/library")
    del manifest["libraries"][0]["data_patterns"]
    (top / "own/a/docs/library").mkdir(parents=True)
    assert_mentions(tree.check(manifest), 'correct "data" to', "own/a/13/library")
    assert_mentions(tree.scan({**manifest, "all": True}).stderr, "+k=", "own/a/13/library")


@pytest.mark.parametrize("major, number", [(4, "4.4.1"), (5, "5"), (0, "44")])
def test_numbered_data_goes_with_its_own_release(linux, tmp_path, major, number):
    top = linux.library("core/a", file=f"liba.so.{major}").path.parent
    for each in "4.4.1", "5", "44":
        (top / "a" / each / "library").mkdir(parents=True)
    start = [{"name": "a", "package": "core", "soname": "liba.so*",
              "data": {"k": "lib/a/*/library"}}]
    manifest = linux.scan(start).manifest
    assert manifest["libraries"][0]["data"]["k"]["linux"] == f"lib/a/{number}/library"
    portable = Program(tmp_path / "any", "linux", {"libraries": start}, portable=True)
    assert portable(("root", linux.root), ("data", "a", "k"))[1].text == str(
        top / "a" / number / "library")


def test_a_star_in_data_goes_by_the_case_of_the_tree_s_platform(tree):
    tree.library("core/a")
    (tree.root / "core/share/DB1").mkdir(parents=True)
    data = tree.scan([{"name": "a", "data": {"k": "share/db*"}}]).manifest["libraries"][0]["data"]
    assert data["k"] == ({"linux": "share/db*", "windows": "share/DB1"} if tree.windows
                         else "share/db*")


@pytest.mark.parametrize("below", ["", "/" + "x" * 247])
def test_a_renumbered_folder_is_named_as_a_manifest_has_it(linux, below):
    """With the longer tail, the higher number makes a path of more than 255 bytes."""
    top = linux.library("core/a").path.parent
    for number in "6", "100":
        (top / f"a/{number}{below}").mkdir(parents=True)
    start = {"all": True, "libraries": [{"name": "a", "data": {"k": f"lib/a/5{below}"}}]}
    data = linux.scan(start).manifest["libraries"][0]["data"]
    assert data["k"]["linux"] == f"lib/a/{6 if below else 100}{below}"


def test_data_is_never_a_path_that_a_manifest_cannot_hold(linux):
    top = linux.library("core/a").path.parent
    for name in "1", "9\n", "8" * 255:
        (top / name / "library").mkdir(parents=True)
    manifest = linux.scan([{"name": "a", "data": {"k": "lib/*/library"}}]).manifest
    assert manifest["libraries"][0]["data"]["k"]["linux"] == "lib/1/library"


def test_debian_s_folders(tmp_path):
    usr = Tree(tmp_path / "usr", "linux")
    folder = "lib/x86_64-linux-gnu"
    usr.library("./rocblas", directory=folder)
    (usr.root / folder / "rocblas/5/library").mkdir(parents=True)
    for tree, path in (usr, f"{folder}/"), (Tree(usr.root / folder, "linux"), ""):
        data = entries(scan_quietly(tree, "--drop-missing"))["rocblas"]["data"]
        assert data["library"]["linux"] == f"{path}rocblas/5/library"
