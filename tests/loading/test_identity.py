"""A file is known by its device and inode, and a library by its SONAME too."""

import shutil

import pytest

from harness.loader import NO_FILES
from harness.programs import program_for
from harness.tools import assert_mentions
from harness.trees import Tree, rpath


def upgrade(tree, tmp_path, *libraries):
    """The driver's commands that put new files in the place of these, as pip does."""
    return [command for new in libraries for command in (
        ("rename", tree.native(tree.root / "core" / tree.directory / new.file),
         tree.native(tmp_path / f"old-{new.file}")),
        ("rename", tree.native(new.path),
         tree.native(tree.root / "core" / tree.directory / new.file)))]


@pytest.mark.parametrize("first", ["preload", "plain"])
def test_a_tree_that_is_replaced_in_place_conflicts(tree, tmp_path, first):
    b = tree.library("core/B")
    a = tree.library("core/A", [b])
    newer = Tree(tmp_path / "newer", tree.platform)
    new_b = newer.library("core/B", code="char release_2[8192] = {2};")
    *_, preload, explanation, modules = program_for(tree, [tree.entry(a, [b]), tree.entry(b)])(
        (first, "B" if first == "preload" else tree.native(b.path)),
        *upgrade(tree, tmp_path, new_b, newer.library("core/A", [new_b])),
        ("preload", "A"), ("explain",), ("modules",))
    assert preload.status == "CONFLICT"
    assert_mentions(preload.text, "replaced")
    assert_mentions(explanation.text, f"{b.file} has been replaced", "start the program again")
    assert a.file not in modules.text


def test_so_does_a_copy_with_the_same_bytes(tree, tmp_path):
    b = tree.library("core/B")
    a = tree.library("core/A", [b])
    copy = Tree(tmp_path / "copy", tree.platform).library("core/B")
    shutil.copyfile(b.path, copy.path)
    *_, preload = program_for(tree, [tree.entry(a, [b]), tree.entry(b)])(
        ("preload", "B"), *upgrade(tree, tmp_path, copy), ("preload", "A"))
    assert preload.status == "CONFLICT"


def test_a_file_is_compared_afresh_each_time(linux, tmp_path):
    b = linux.library("core/B")
    a, c = linux.library("core/A", [b]), linux.library("core/C", [b])
    new_b = Tree(tmp_path / "newer", "linux").library("core/B")
    _, same, *_, replaced = program_for(
        linux, [linux.entry(a, [b]), linux.entry(c, [b]), linux.entry(b)])(
        ("plain", b.path), ("preload", "A"), *upgrade(linux, tmp_path, new_b), ("preload", "C"))
    assert (same.text, replaced.status) == ("present B\nloaded A\n", "CONFLICT")


def test_a_new_soname_at_an_old_path_conflicts(linux, tmp_path):
    b = linux.library("core/B", file="libB.so", soname="libB.so.6")
    new_b = Tree(tmp_path / "newer", "linux").library("core/B", file="libB.so", soname="libB.so.7")
    *_, preload = program_for(linux, [linux.entry(b)])(
        ("plain", b.path), *upgrade(linux, tmp_path, new_b), ("preload", "B"))
    assert preload.status == "CONFLICT"


def test_an_unversioned_file_conflicts_with_its_soname(linux, tmp_path):
    hip = linux.library("core/hip", file="libamdhip64.so", soname="libamdhip64.so.6")
    foreign = Tree(tmp_path / "foreign", "linux").library("x/hip", file="libamdhip64.so.6")
    program = program_for(linux, [linux.entry(hip)])
    _, preload, explanation, _, reused, modules = program(
        ("plain", foreign.path), ("preload", "hip"), ("explain",), ("reuse", 1), ("preload", "hip"),
        ("modules",))
    assert (preload.status, reused.text) == ("CONFLICT", "reused hip\n")
    assert_mentions(explanation.text, "shadowed", foreign.path, hip.path)
    assert str(hip.path) not in modules.text


def test_two_files_of_one_soname_in_one_preload(linux):
    first = linux.library("core/A", soname="libsame.so.1")
    second = linux.library("core/B", soname="libsame.so.1")
    manifest = [linux.entry(first), linux.entry(second, [first])]
    assert program_for(linux, manifest)(("preload", "B"))[0].status == "CONFLICT"
    assert_mentions(linux.check(linux.scan(manifest).manifest, status=1), "shadowed")


@pytest.mark.parametrize("named", [False, True])
def test_reuse_is_never_remembered_for_a_call_without_it(tree, tmp_path, named):
    b = tree.library("core/B")
    foreign = Tree(tmp_path / "foreign", tree.platform).library("x/B")
    replies = program_for(tree, [tree.entry(b)])(
        ("plain", tree.native(foreign.path)), ("root", tree.native(tree.root) if named else ""),
        *[command for reuse in (0, 1, 0, 1) for command in (("reuse", reuse), ("preload", "B"))])
    assert [reply.status for reply in replies[3::2]] == ["CONFLICT", "OK", "CONFLICT", "OK"]


@pytest.mark.parametrize("loaded_first", [False, True])
def test_a_foreign_copy_that_an_import_has_reached_by_a_link(linux, tmp_path, loaded_first):
    b = linux.library("core/B")
    elsewhere = Tree(tmp_path / "foreign", "linux")
    foreign = elsewhere.library("x/B", file="libB.so.2")
    foreign.path.with_name(b.file).symlink_to(foreign.file)
    user = elsewhere.library("x/User", [b], flags=rpath("$ORIGIN"))
    *_, preload, modules = program_for(linux, [linux.entry(b)])(
        *[("plain", foreign.path)] * loaded_first, ("plain", user.path), ("preload", "B"),
        ("modules",))
    assert preload.status == "CONFLICT"
    assert str(b.path) not in modules.text


@pytest.mark.parametrize("one_by_one", [False, True])
def test_an_upgrade_in_the_middle_of_a_preload(linux, tmp_path, one_by_one):
    """The new A would give 1, and the old gives 2."""
    new_a = Tree(tmp_path / "newer", "linux").library("core/A")
    b = linux.library("core/B", code=f"""#include <stdio.h>
        __attribute__((constructor)) static void upgrade(void) {{
            rename("{new_a.path}", "{linux.root}/core/lib/{new_a.file}"); }}""")
    a = linux.library("core/A", [b])
    call, modules = program_for(linux, [linux.entry(a, [b]), linux.entry(b)])(
        ("call", "A", a.function), ("modules",), before=NO_FILES * one_by_one)
    assert call.status == ("CONFLICT" if one_by_one else "OK")
    assert_mentions(call.text, *[a.path, "replaced"] if one_by_one else ["2"])
    assert modules.text.count(a.file) == (not one_by_one)
