"""Several roots count as one tree."""

import json
import shutil

import pytest

from harness.real import windows_generator
from harness.tools import MANIFESTS, assert_mentions, rocload, run, windows_path, wine
from harness.trees import Tree, rpath
from harness.wheels import install_wheels, stage

SHIPPED = ("--manifest", MANIFESTS / "rocm.json")


def as_flags(roots):
    return [f"--root={root}" for root in roots]


def test_staged_folders_scan_as_the_installed_tree(tree, tmp_path):
    install_wheels(tree)
    roots = stage(tree.root, tmp_path / "dest")
    assert len(roots) == 3
    for flags in (), SHIPPED, (*SHIPPED, "--all"):
        installed = rocload("scan", tree.root, *flags).stdout
        for order in roots, [*roots[::-1], roots[0]]:
            assert rocload("scan", *order, *flags, "--strict").stdout == installed
    assert rocload("check", "-", *as_flags(roots), "--strict", stdin=installed).stderr == ""
    assert_mentions(rocload("check", "-", *as_flags(roots[::2]), stdin=installed).stderr,
                    'the data "library" of "rocblas" is absent',
                    *['the data "db" of "miopen" is absent'] * (not tree.windows))


def test_on_a_windows_host(windows, tmp_path):
    install_wheels(windows)
    roots = [windows_path(root) for root in stage(windows.root, tmp_path / "dest")]
    manifest = rocload("scan", windows.root).stdout
    assert wine(windows_generator(), "scan", *roots).stdout == manifest
    wine(windows_generator(), "check", "-", *as_flags(roots), "--strict", stdin=manifest)


def test_a_staging_folder_is_refused_with_the_folders_to_pass(linux, tmp_path):
    install_wheels(linux)
    dest = tmp_path / "dest"
    roots = stage(linux.root, dest)
    shutil.copytree(roots[0], roots[0].parent / "build/lib")
    wanted = ": " + " ".join(map(str, roots)) + "\n"
    for given in ([dest], [root.parent for root in roots], [roots[0].parent, *roots[1:]],
                  [next(root.iterdir()) for root in roots]):
        for flags in (), SHIPPED:
            assert_mentions(rocload("scan", *given, *flags, status=1).stderr, wanted)
    assert_mentions(rocload("check", SHIPPED[1], "--root", dest, status=1).stderr, wanted)
    assert_mentions(rocload("scan", roots[0].parent, status=1).stderr, roots[0])


def test_wheels_that_are_meant_to_lie_below_the_root(linux):
    linux.library("venv/lib/site-packages/_rocm_sdk_core/A")
    assert "_rocm_sdk_core/lib" in linux.scan().stdout
    linux.library("other/_rocm_sdk_libraries/B")
    linux.scan(status=1)
    linux.scan({"packages": {"p": {"directories": "other/_rocm_sdk_libraries"}},
                "libraries": [{"name": "b", "package": "p"}]})


@pytest.mark.parametrize("folder, status", [("_rocm_sdk_core", 0), ("_rocm_sdk_kore", 1)])
def test_search_paths_and_links_lead_from_one_root_into_another(tmp_path, folder, status):
    """Only the members' own search paths can load a cycle with no SONAMEs."""
    one, two = (Tree(tmp_path / name, "linux") for name in ("one", "two"))
    a = one.library("_rocm_sdk_core/A")
    b = two.library("_rocm_sdk_libraries/B", [a], soname=False,
                    flags=rpath(f"$ORIGIN/../../{folder}/lib"))
    a = one.library("_rocm_sdk_core/A", [b], calls=[], soname=False,
                    flags=rpath(f"$ORIGIN/../../{b.package if status == 0 else folder}/lib"))
    a.path.rename(b.path.with_name("real"))
    a.path.symlink_to(f"../../{b.package}/lib/real")
    manifest = rocload("scan", one.root, two.root).stdout
    for roots in (one.root, two.root), (two.root, one.root):
        rocload("check", "-", *as_flags(roots), stdin=manifest, status=status)
    run("cp", "-a", f"{two.root}/.", one.root)
    rocload("load", "-", "a", "--root", one.root, stdin=manifest, status=status)


def test_messages_and_the_depfile_name_files_that_are_there(tmp_path):
    one, two = (Tree(tmp_path / name, "linux") for name in ("one", "two"))
    a = one.library("_rocm_sdk_core/A")
    b = two.library("_rocm_sdk_core/B", flags=["-Wl,-z,nodlopen"])
    out = two.root / "m.json"
    rocload("scan", one.root, two.root, "--out", out, "--depfile", tmp_path / "d")
    assert set((tmp_path / "d").read_text().split()[1:]) == {
        "\\", *map(str, (a.path, a.path.parent, b.path, b.path.parent))}
    assert len(json.loads(out.read_text())["libraries"]) == 2
    assert_mentions(rocload("check", out, *as_flags([one.root, two.root]), status=1).stderr, b.path)


def test_roots_that_cannot_be_one_tree(tmp_path):
    one, two = (Tree(tmp_path / name, "linux") for name in ("one", "two"))
    first, second = one.library("core/A"), two.library("core/A")
    rocload("scan", one.root, two.root)
    two.library("core/A", code="int other;")
    for other, *phrases in [(two.root, first.path, second.path, "different files"),
                            (one.root / "core", "lies in the other"), ("/no/such", "/no/such")]:
        assert_mentions(rocload("scan", one.root, other, status=1).stderr, *phrases)


def test_links_that_clash_or_leave_their_root(tmp_path):
    one, two = Tree(tmp_path / "one", "linux"), Tree(tmp_path / "deep" / "two", "linux")
    for tree, code in (one, ""), (two, "int other;"):
        real = tree.library("./A", file="libA.so.1.0", soname="libA.so.1", code=code)
        real.path.with_name("libA.so.1").symlink_to(real.file)
    assert_mentions(rocload("scan", one.root, two.root, status=1).stderr, "different files")
    real.path.unlink()
    b = two.library("../store/B")
    real.path.with_name(b.file).symlink_to(f"../../store/lib/{b.file}")
    for roots in (one.root, two.root), (two.root, one.root):
        assert b.file in rocload("scan", *roots).stdout
    (one.root / "lib64").symlink_to("lib")
    two.library("./C", directory="lib64")
    assert_mentions(rocload("scan", one.root, two.root, status=1).stderr, "not the same link")


def test_a_link_of_one_root_hides_no_folder_of_another(tmp_path):
    one, two = Tree(tmp_path / "one", "linux"), Tree(tmp_path / "two", "linux")
    one.library("./A").path.with_name("plugins").symlink_to(".")
    two.library("./B", directory="lib/plugins")
    for roots in (one.root, two.root), (two.root, one.root):
        assert_mentions(rocload("scan", *roots, status=1).stderr, "not the same link")


def test_looking_for_staged_wheels_changes_no_walk(linux):
    """A package's own lib may be a link, and no link below that is followed."""
    a, b = linux.library("../a/A"), linux.library("../b/B")
    (linux.root / "core" / "sub").mkdir(parents=True)
    (linux.root / "core" / "lib").symlink_to(a.path.parent)
    (linux.root / "core" / "sub" / "lib").symlink_to(b.path.parent)
    assert [entry["name"] for entry in linux.scan().manifest["libraries"]] == ["a"]
