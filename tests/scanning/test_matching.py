"""Which file an entry or an import means."""

import os
import shutil

import pytest

from harness.tools import TOOL, assert_mentions, entries, rocload, run
from harness.trees import DAMAGES, damage


def test_two_versions_under_one_pattern_are_an_error(linux):
    for version in 6, 7:
        linux.library("core/B", file=f"libB.so.{version}")
    for entry in {"name": "b", "soname": "libB.so*"}, {"name": "b"}:
        assert_mentions(linux.scan([entry], status=1).stderr, "libB.so.6", "libB.so.7")
    assert linux.scan([{"name": "b", "soname": "libB.so.6"}]).manifest
    assert list(entries(linux.scan().manifest)) == ["b-6", "b-7"]


@pytest.mark.parametrize("make", [os.symlink, os.link, shutil.copy])
def test_links_and_copies_are_one_library_named_by_its_soname(linux, make):
    b = linux.library("core/B", file="libB.so.7.1", soname="libB.so.7")
    for name in "libB.so", "libB.so.7":
        make(b.path, b.path.with_name(name))
    expected = {"name": "b", "package": "core", "soname": "libB.so.7"}
    for manifest in None, [{"name": "b"}], [{"name": "b", "soname": "libB.so*"}], [
            {"name": "b", "soname": "libB.so"}]:
        kept = {"soname_pattern": "libB.so*"} if "*" in str(manifest) else {}
        assert linux.scan(manifest).manifest["libraries"] == [{**expected, **kept}]


def test_a_longer_name_is_another_library(windows):
    windows.library("core/hipblaslt", file="libhipblaslt.dll")
    for entry in {"name": "hipblas"}, {"name": "hipblas", "dllname": "libhipblas.dll"}:
        assert_mentions(windows.scan([entry], status=1).stderr, '"hipblas" is missing')


def test_a_stem_never_takes_another_entry_s_file(linux):
    linux.library("core/B", file="libB.so.7")
    manifest = [{"name": "old", "soname": "libB.so.6"}, {"name": "new", "soname": "libB.so.7"}]
    assert_mentions(linux.scan(manifest, status=1).stderr, '"old" is missing')


def test_an_entry_keeps_its_file_when_a_second_version_arrives(linux):
    six = linux.library("core/B", file="libB.so.6")
    middle = linux.library("core/M", [six])
    linux.library("core/A", [middle])
    manifest = linux.scan([{"name": "a"}]).manifest
    linux.library("core/A", [linux.library("core/B", file="libB.so.7"), middle])
    after = entries(linux.scan(manifest).manifest)
    assert (after["b"]["soname"], after["b-7"]["soname"]) == ("libB.so.6", "libB.so.7")


def test_identical_copies_by_directory_then_default_then_depth(tree):
    b = tree.library("core/B", directory="x/y/deep")
    for folder in "z", tree.directory:
        shutil.copytree(b.path.parent, tree.root / "core" / folder)
        found = tree.scan([{"name": "b"}]).manifest["libraries"][0]
        assert found.get("directory") == (None if folder == tree.directory else "z")
    given = tree.scan([{"name": "b", "directory": "x/y/deep"}]).manifest
    assert given["libraries"][0]["directory"] == "x/y/deep"


def test_different_files_of_one_name(tree):
    b = tree.library("core/B")
    tree.library("core/B", directory="other", code="int different;")
    tree.library("core/A", [b])
    tree.library("core/unrelated")
    assert_mentions(tree.scan([{"name": "a"}], status=1).stderr, f"core/other/{b.file}",
                    f"core/{tree.directory}/{b.file}", '"directory"')
    assert tree.scan([{"name": "unrelated"}]).manifest
    assert tree.scan([{"name": "a"}, {"name": "b", "directory": "other"}]).manifest
    everything = tree.scan()
    assert_mentions(everything.stderr, "warning", "different files")
    assert tree.scan(everything.manifest).stdout == everything.stdout


def test_imports_match_in_any_case_only_on_windows(tree):
    b = tree.library("core/B")
    tree.library("core/A", [b])
    b.path.rename(b.path.with_name(b.file.lower()))
    result = tree.scan([{"name": "a"}])
    assert ("b" in entries(result.manifest)) == tree.windows
    assert ("warning" in result.stderr) != tree.windows


def test_system_libraries_never_become_entries(linux):
    vendor = linux.library("core/vendor")
    linux.library("core/c", file="libc.so.6", directory="lib/bundled")
    linux.library("core/A", [vendor], flags=["-lstdc++"])
    manifest = {"system": ["libvend*"], "libraries": [{"name": "a"}]}
    result = linux.scan(manifest)
    assert list(entries(result.manifest)) == ["a"] and "warning" not in result.stderr
    assert list(entries(linux.scan().manifest)) == ["a", "vendor"]
    linux.library("core/stdcxx", file="libstdc++.so.6")
    assert entries(linux.scan(manifest).manifest)["stdc++"]["conflict"] == "reuse"


def test_names_never_resolve_on_the_build_host(linux):
    linux.library("core/A", flags=["-l:libz.so.1"])
    result = linux.scan([{"name": "a"}])
    assert_mentions(result.stderr, "warning", "libz.so.1")
    assert_mentions(linux.check(result.manifest, status=1), "error", "libz.so.1", '"system"')


def test_a_flat_install_is_one_package(tree):
    tree.library("./A")
    tree.library("./B", directory=f"{tree.directory}/llvm")
    assert [(entry["package"], entry.get("directory"), entry.get("derived"))
            for entry in tree.scan().manifest["libraries"]] == [
        ("core", None, None), ("core", f"{tree.directory}/llvm", None)]


def test_site_packages(linux):
    """Other projects' copies, the devel wheel's links and another GPU family are all left alone."""
    hip = linux.library("_rocm_sdk_core/hip", directory="lib/deep")
    linux.library("torch/hip", code="int torchs_own;")
    linux.library("./extension", directory=".", file="extension.so")
    blas = linux.library("_rocm_sdk_libraries_gfx110X_dgpu/blas", [hip])
    linux.library("_rocm_sdk_libraries_gfx1151/blas", code="int other;")
    (linux.root / "_rocm_sdk_devel" / "lib").mkdir(parents=True)
    for library in hip, blas:
        os.link(library.path, linux.root / "_rocm_sdk_devel" / "lib" / library.file)
    assert_mentions(linux.scan([{"name": "blas"}], status=1).stderr, "gfx1151", "gfx110X_dgpu",
                    "--family", "ROCM_SDK_TARGET_FAMILY")
    for result in (linux.scan([{"name": "blas"}], "--family", "gfx110X-dgpu"),
                   linux.scan(env={"ROCM_SDK_TARGET_FAMILY": "gfx110X-dgpu"})):
        assert {name: entry["package"] for name, entry in entries(result.manifest).items()} == {
            "blas": "libraries", "hip": "core"}


@pytest.mark.parametrize("how", [how for how in DAMAGES if how != "machine"])
def test_a_damaged_file_is_named(tree, how):
    b = tree.library("core/B")
    tree.library("core/A", [b])
    damage(tree, b, how)
    assert_mentions(tree.scan([{"name": "b"}], status=1).stderr, b.file, DAMAGES[how])
    assert_mentions(tree.scan([{"name": "a"}]).stderr, "warning", b.file, DAMAGES[how])


def test_fifos_loops_and_other_things_are_skipped(linux, tmp_path):
    folder = linux.library("core/A").path.parent
    os.mkfifo(folder / "libfifo.so")
    (folder / "libpipe.so").symlink_to("libfifo.so")
    (folder / "libloop.so").symlink_to("libloop.so")
    (folder / "libzero.so").symlink_to("/dev/zero")
    (folder / "up").symlink_to("..")
    (folder / "libfolder.so").mkdir()
    shutil.copy("/bin/true", folder / "libprogram.so")
    assert list(entries(linux.scan(timeout=60).manifest)) == ["a"]
    assert_mentions(linux.scan([{"name": "loop"}], status=1).stderr, "libloop.so is unreadable")


@pytest.mark.parametrize("fault", ["openat:error=EACCES", "pread64:error=EIO", "pread64:retval=0",
                                   "pread64:retval=0:when=2+", "pread64:retval=0:when=4+"])
def test_a_file_that_is_unreadable_or_shrinks_meanwhile(linux, tmp_path, fault):
    a = linux.library("core/A",
                      code="#include <dlfcn.h>\nvoid *f(char *x) { return dlopen(x, 1); }")
    result = run("strace", "-o", tmp_path / "log", "-P", a.path, "-e", f"inject={fault}", TOOL,
                 "scan",
                 linux.root, "--manifest", linux.manifest([{"name": "a", "package": "core"}]),
                 status=None, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert result.returncode in (0, 1)
    assert_mentions(result.stderr, f"{a.file} is ")


def test_roots_with_nothing_to_scan(tmp_path):
    assert_mentions(rocload("scan", tmp_path, status=1).stderr, "no library")
    assert_mentions(rocload("scan", tmp_path / "absent", status=1).stderr, "not a folder")


def test_a_wheel_or_its_lib_may_be_a_link(linux, tmp_path):
    real = linux.library("../store/A", directory="real").path.parent
    (real.parent / "lib").symlink_to("real")
    (linux.root / "_rocm_sdk_core").symlink_to(real.parent)
    assert linux.scan([{"name": "a"}]).manifest["libraries"] == [
        {"name": "a", "package": "core", "soname": "libA.so.1"}]


@pytest.mark.parametrize("manifest", [None, [{"name": "a"}]])
def test_somebody_s_folder_named_core_does_not_hide_the_wheel(linux, manifest):
    a = linux.library("_rocm_sdk_core/A")
    linux.library("core/extension", directory=".")
    assert [entry["soname"] for entry in linux.scan(manifest).manifest["libraries"]] == [a.file]


def test_nor_does_it_take_over_a_flat_install(linux):
    a = linux.library("./A")
    linux.library("core/other", directory="x")
    assert linux.check(linux.scan().manifest) == linux.check([linux.entry(a, package="core")]) == ""


def test_no_family_is_needed_for_a_package_that_nothing_uses(tree):
    c = tree.library("_rocm_sdk_core/C")
    for name in "gfx110X", "gfx94X":
        tree.library(f"_rocm_sdk_libraries_{name}/A")
    assert_mentions(tree.check([tree.entry(c, package="core")]), "warning:", "--family")
    assert_mentions(tree.scan([{"name": "a"}], status=1).stderr, 'error: package "libraries"')


def test_a_name_that_is_for_the_other_platform(linux, windows):
    linux.library("core/A")
    windows.library("core/W")
    text = linux.scan([{"name": "a"}, {"name": "w"}], "--platform", "linux", status=1).stderr
    assert_mentions(text, '"soname": null', 'the nearest is "a"')
