"""Libraries that no entry reaches: --all, and --strict."""

import shutil

import pytest

from harness.programs import program_for
from harness.tools import assert_mentions, entries, rocload
from harness.trees import Tree, cross_elf, damage, rpath

START = [{"name": "a"}]


@pytest.fixture
def a(tree):
    return tree.library("_rocm_sdk_core/A")


@pytest.mark.parametrize("fault", ["import", "truncated", "empty", "lfs", "machine", "symbol"])
@pytest.mark.parametrize("where", ["plugins", None])
def test_a_plugin_that_cannot_load(tree, a, fault, where):
    helper = tree.library("_rocm_sdk_core/helper", directory="private")
    plugin = tree.library("_rocm_sdk_libraries/conv_gfx942", [a, helper], directory=where)
    manifest = tree.scan(START).manifest
    assert tree.check(manifest, "--all", "--strict") == ""
    if fault == "import":
        helper.path.unlink()
    elif fault == "symbol":
        tree.library("_rocm_sdk_core/renamed", file=helper.file, directory="private")
    else:
        damage(tree, plugin, fault)
    assert tree.check(manifest) == ""
    assert_mentions(tree.check(manifest, "--all", "--strict", status=1), plugin.file)
    if fault not in ("machine", "symbol"):  # those may be meant, or be met by its host
        tree.check(manifest, "--all", status=1)
    manifest["system"] = [plugin.file]
    assert tree.check(manifest, "--all", "--strict") == ""


def test_a_new_public_library_is_mentioned(tree, a):
    manifest = tree.scan(START).manifest
    new = tree.library("_rocm_sdk_core/hiptensor", [a])
    quiet = [tree.library("_rocm_sdk_core/private", directory="deep"),
             tree.library("_rocm_sdk_core/conv_gfx942"), tree.library("_rocm_sdk_devel/tool")]
    result = tree.scan(manifest, "--strict")
    assert result.manifest == manifest
    assert_mentions(result.stderr, f'package "core" has no entry for {new.file};')
    assert not any(each.file in result.stderr for each in quiet)
    assert tree.check(manifest, "--strict") == ""
    assert_mentions(tree.check(manifest, "--all"), "warning", new.file)
    tree.check(manifest, "--all", "--strict", status=1)


def test_a_manifest_of_all_follows_each_release(tree, a):
    old = tree.library("_rocm_sdk_core/old", [a])
    tree.library("_rocm_sdk_devel/tool")
    tree.library("numpy/blas")
    manifest = tree.scan(START, "--all").manifest
    assert list(entries(manifest)) == ["a", "old"] and manifest["all"]
    assert tree.check(manifest) == tree.check(manifest, "--all") == ""
    assert tree.scan(manifest).manifest == manifest

    old.path.unlink()
    new = tree.library("_rocm_sdk_libraries/new", [a])
    assert_mentions(tree.check(manifest, status=1), f"+ new ({new.file})", "- old")
    manifest = tree.scan(manifest, "--strict").manifest
    assert program_for(tree, manifest)(("call", "new", new.function))[0].text == "2"
    del manifest["all"]
    assert list(entries(tree.scan(manifest).manifest)) == ["a"]


def test_a_name_survives_a_move_that_each_platform_s_scan_sees_in_turn(tmp_path):
    trees = [Tree(tmp_path / platform, platform) for platform in ("linux", "windows")]
    manifest = START
    for package in "_rocm_sdk_core", "_rocm_sdk_libraries":
        for tree in trees:
            shutil.rmtree(tree.root)
            tree.library("_rocm_sdk_core/A")
            tree.library(f"{package}/B")
            manifest = tree.scan(manifest, "--all", "--strict").manifest
    assert list(entries(manifest)) == ["a", "b"]
    assert [tree.check(manifest) for tree in trees] == ["", ""]


def test_all_still_sees_drift_in_what_is_asked_for(tree, a):
    b = tree.library("_rocm_sdk_core/B")
    manifest = tree.scan(START).manifest
    tree.library("_rocm_sdk_core/A", [b])
    assert_mentions(tree.check(manifest, "--all", status=1), "+ b")
    manifest = tree.scan(manifest).manifest
    tree.library("_rocm_sdk_core/A")
    assert_mentions(tree.check(manifest, "--all", status=1), "- b")


def test_files_that_are_not_for_loading(linux):
    a = linux.library("_rocm_sdk_core/A")
    a.path.with_name("libA.so").symlink_to(a.file)
    a.path.with_name("libscript.so").write_text("INPUT(libA.so.1)\n")
    a.path.with_name("libA.so.1-gdb.py").write_text("pass\n")
    cross_elf(a.path.parent / "clang/libclang_rt.asan-i386.so", "i686-linux-gnu")
    manifest = linux.scan(START, "--all", "--strict").manifest
    assert list(entries(manifest)) == ["a"] and linux.check(manifest) == ""


def test_a_private_library_is_checked_with_the_plugin_that_it_counts_on(linux):
    linux.library("_rocm_sdk_core/A")
    plugin = linux.library("_rocm_sdk_core/plugin", directory="deep")
    helper = linux.library("_rocm_sdk_core/helper", calls=[plugin], directory="deep")
    linux.library("_rocm_sdk_core/plugin", [helper], calls=[], directory="deep")
    assert linux.check(linux.scan(START).manifest, "--all") == ""


def test_strict(linux, tmp_path):
    linux.library("core/A", flags=rpath("/build/tree"))
    manifest = linux.scan(START).manifest
    assert_mentions(linux.check(manifest), "warning")
    assert_mentions(linux.check(manifest, "--strict", status=1), "1 warning, and --strict")
    linux.library("core/A", [linux.library("../elsewhere/B")])
    rocload("scan", linux.root, "--out", tmp_path / "m.json", "--strict", status=1)
    assert not (tmp_path / "m.json").exists()
    typo = '[{"name": "a", "package": "core"}, {"name": "b", "package": "Core"}]'
    rocload("check", "-", stdin=typo)
    rocload("check", "-", "--strict", stdin=typo, status=1)
    rocload("check", "-", "--all", stdin=typo, status=2)


def test_a_public_library_must_load_without_its_importer(linux):
    a = linux.library("_rocm_sdk_core/A")
    new = linux.library("_rocm_sdk_core/new", calls=[a])
    linux.library("_rocm_sdk_core/A", [new], calls=[])
    assert linux.check(linux.scan(START).manifest) == ""
    assert_mentions(linux.check(linux.scan(START, "--all").manifest, status=1), new.file, "A_value")


def test_files_that_all_cannot_take_are_named(linux):
    a = linux.library("_rocm_sdk_core/A")
    linux.library("_rocm_sdk_core/plugin", directory="one")
    manifest = linux.scan(START, "--all").manifest
    linux.library("_rocm_sdk_core/plugin", directory="two", code="int other;")
    a.path.with_name("libconv_gfx942.so").symlink_to("/build/tree/libconv_gfx942.so")
    assert_mentions(linux.check(manifest, "--strict", status=1), "two/libplugin.so.1 is left out",
                    "libconv_gfx942.so is a link to nothing")
    Tree(linux.root, "windows").library("_rocm_sdk_core/pe", file="libpe.so", directory="lib")
    assert_mentions(linux.check(manifest, status=1), "libpe.so is a library for the other platform")
